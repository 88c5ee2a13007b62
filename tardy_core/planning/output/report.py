"""Puts a plan in words, for a planner at a terminal."""

from collections.abc import Sequence

import polars as pl

from tardy_core.planning.changes import KINDS, changes
from tardy_core.planning.explanations.bottleneck import bottleneck
from tardy_core.planning.output.wording import aligned, counted, joined, listed, verdict
from tardy_core.planning.plan import (
    CROWDED_OUT,
    IMPOSSIBLE,
    ON_TIME,
    OVERDUE,
    PINNED_LATE,
    Insistence,
    Plan,
)
from tardy_core.planning.values.clocks import DateClock

_OUTCOMES = {
    ON_TIME: "on time",
    CROWDED_OUT: "crowded out",
    OVERDUE: "overdue",
    IMPOSSIBLE: "impossible in any schedule",
    PINNED_LATE: "pinned to a late start",
}


def headline(plan: Plan) -> str:
    """How many jobs, or orders, have each outcome."""
    rows = plan.rows
    if not rows["order"].count():
        return f"{counted(len(rows), 'job')}: {outcome_counts(rows['outcome'])}"
    outcomes = rows.unique("order")["outcome"]
    book = f"{counted(len(outcomes), 'order')} in {counted(len(rows), 'step')}"
    return f"{book}: {outcome_counts(outcomes)}"


def outcome_counts(outcomes: pl.Series) -> str:
    """As in "8 on time, 3 crowded out"."""
    counts = dict(outcomes.value_counts().rows())
    shares = ", ".join(
        f"{counts[key]:,} {words}" for key, words in _OUTCOMES.items() if key in counts
    )
    return shares or "nothing to do"


def summary(plan: Plan) -> str:
    """How many jobs are on time, how good that is, and how the table was read."""
    orders = plan.jobs.orders
    used = (h if h.lower() == role else f"{h} as {role}" for role, h in orders.headers.items())
    lines = [
        f"{headline(plan)}.",
        *_verdict(plan),
        *_changes(plan),
        *_holds(plan),
        *_loads(plan),
        *_shortcuts(plan),
        f"Columns used: {', '.join(used)}.",
        *([f"Columns not used: {', '.join(orders.unused)}."] if orders.unused else []),
        *orders.notes,
    ]
    return joined(lines)


def _verdict(plan: Plan) -> list[str]:
    """The objective and how good it is; and the other measure, if any job runs late."""
    weighted, clock = "weight" in plan.jobs.orders.headers, plan.jobs.orders.clock
    unit = " in hours" * (isinstance(clock, DateClock) or clock.hours_and_minutes)
    measures = [
        ("Late weight" if weighted else "Late jobs", plan.late_weight),
        (f"{'Weighted' if weighted else 'Total'} lateness{unit}", plan.weighted_lateness),
    ]
    (measure, _), (other, value) = reversed(measures) if plan.by_lateness else measures
    amounts = (plan.objective, plan.lower_bound, plan.objective - plan.lower_bound)
    first = verdict(
        measure, plan.result, plan.status == "optimal", *(f"{each:,f}" for each in amounts)
    )
    return [first, f"{other}: {value:,f}."] if plan.weighted_lateness else [first]


def _changes(plan: Plan) -> list[str]:
    if not (found := changes(plan)):
        return []
    named = {kind: found.named(kind) for kind in KINDS} | {"done or gone": found.gone}
    told = [
        f"{len(names):,} {kind} ({listed(names)})" for kind, names in named.items() if len(names)
    ]
    told += ["nothing moved"] * named["moved"].is_empty()
    lines = [f"Since the previous plan: {'; '.join(told)}."]
    shifts = found.jobs.filter(~pl.col("moved"), pl.col("shift") != 0)["shift"].abs()
    if len(shifts):
        most = plan.jobs.orders.clock.lengths(shifts.top_k(1))[0]
        lines.append(
            f"In their order, but earlier or later by up to {most}: {counted(len(shifts), 'job')}."
        )
    if len(names := found.named("unreported")):
        lines.append(
            f"Due to have begun, but planned whole, as no progress is given: {listed(names)}."
        )
    return lines


def _holds(plan: Plan) -> list[str]:
    over = pl.col("running") & (pl.col("end") < plan.jobs.orders.start)
    kinds = {
        "Running": pl.col("running") & ~over,
        "Taken to have ended, as no remaining time is given": over,
        "Frozen": pl.col("frozen"),
    }
    named = {kind: plan.rows.filter(held).sort("start")["name"] for kind, held in kinds.items()}
    return [f"{kind}: {listed(names)}." for kind, names in named.items() if len(names)]


def _loads(plan: Plan) -> list[str]:
    if not (plan.jobs.machines.names or plan.jobs.has_changeovers):
        return []
    clock, loads, lines = plan.jobs.orders.clock, plan.loads, []
    texts = (
        clock.lengths(loads["load"]),
        clock.lengths(loads["changeover"]),
        clock.text(loads["end"]),
    )
    names = plan.jobs.machines.names or ("The machine",)
    for name, count, load, changeover, end in zip(names, loads["jobs"], *texts, strict=True):
        changeovers = f", changeovers {changeover}" if plan.jobs.has_changeovers else ""
        work = f"{counted(count, 'job')}, load {load}{changeovers}, done at {end}"
        lines.append(f"{'Machine ' * name.isdigit()}{name}: {work if count else 'no jobs'}.")
    return lines


def _shortcuts(plan: Plan) -> list[str]:
    kept = plan.rows.filter(plan.missed & ~plan.dropped)
    if not plan.drop_late or kept.is_empty():
        return []
    names = ", ".join(kept["name"])
    why = "to shorten a changeover that an on-time job needs"
    if len(plan.jobs.instance.after):
        why = "as a job that runs needs them"
    return [f"Late, but kept {why}: {names}."]


def timetable(plan: Plan) -> str:
    """The running order, in columns."""
    return aligned(running_order(plan))


def running_order(plan: Plan) -> pl.DataFrame:
    """The jobs in the order that they run, machine by machine, as text."""
    clock, machines = plan.jobs.orders.clock, plan.jobs.machines
    rows = plan.rows.sort("machine", "start", "end", nulls_last=True, maintain_order=True)
    lateness = (rows["end"] - rows["due"]).set(~rows["tardy"], None)
    columns = {"machine": machines.named(rows["machine"])} if machines.names else {}
    columns["job"] = rows["name"]
    if plan.jobs.has_changeovers:
        columns["set-up"] = clock.lengths(rows["setup"].replace(0, None))
        columns["set-up starts"] = clock.text(rows["setup_start"])
    columns |= {
        "start": clock.text(rows["start"]),
        "end": clock.text(rows["end"]),
        "due": clock.deadlines(rows["due"]),
        "late by": clock.lengths(lateness),
        "outcome": rows["outcome"],
    }
    if changed := changes(plan):
        columns["change"] = changed.column.gather(rows["job"])
    return pl.DataFrame(columns)


def explanations(plan: Plan) -> str:
    """The reasons, a line a job."""
    lines = reasons(plan).select(pl.format("{}: {}", "job", "reason")).to_series()
    if lines.is_empty():
        return "No job is late."
    apart = len(plan.jobs.machines) > 1 and not len(plan.jobs.instance.after)
    given = ", with the others on their machines" * apart
    together = " (the promised dates hold all together)" * (not plan.drop_late)
    why = f"Why jobs are late{given}{together}:\n{joined(lines)}"
    return "\n".join([*bottlenecks(plan), why])


def bottlenecks(plan: Plan) -> list[str]:
    """A sentence on the machines that the crowded-out jobs are most short of, if there are any."""
    if not (found := bottleneck(plan)):
        return []
    if len(found.machines) == len(plan.jobs.machines):
        return ["All the machines are equally a bottleneck."]
    counts = f"{found.may_run:,} could go there, and {found.only:,} nowhere else"
    if len(plan.jobs.instance.after):
        counts = f"{found.may_run:,} wait{'s' * (found.may_run == 1)} longest there"
    return [
        f"{_blamed(found.machines)}: of {counted(found.crowded_out, 'crowded-out job')}, {counts}."
    ]


def _blamed(machines: Sequence[str]) -> str:
    return f"The {'bottlenecks are' if len(machines) > 1 else 'bottleneck is'} {_called(machines)}"


def _called(machines: Sequence[str]) -> str:
    return ", ".join("machine " * name.isdigit() + name for name in machines)


def reasons(plan: Plan) -> pl.DataFrame:
    """Each late `job` of an explained plan, with its `reason` and the date that can be promised."""
    if plan.why is None or plan.why.is_empty():
        return pl.DataFrame(schema={"job": pl.String, "reason": pl.String})
    promise = plan.jobs.orders.clock.text(plan.why["promise"])
    promised = (" It can be promised for " + promise + ".").fill_null("")
    return plan.why.select(
        job=plan.jobs.names[plan.why["job"]],
        reason=pl.format("{}.{}", "reason", promised),
    )


def what_if(insistence: Insistence) -> str:
    """What insisting on a job would cost."""
    other = insistence.plan
    subject = f"Insisting on {insistence.job}"
    if insistence.cost is None or other is None:
        return joined([f"{subject} is impossible: {insistence.clash}."])
    changes = {"late": insistence.late, "on time": insistence.on_time}
    effects = [f"{', '.join(names)} would be {state}" for state, names in changes.items() if names]
    hedge = "" if insistence.proven else "about "
    measure = "weighted lateness" if other.by_lateness else "late weight"
    rise = f"adds {hedge}{insistence.cost:,f} to the {measure}"
    free = "costs nothing" if insistence.proven else "seems to cost nothing"
    cost = rise if insistence.cost else free
    unchanged = "no other outcome changes" if other.by_lateness else "no other job changes"
    where = f" It would run on {_called([insistence.machine])}." if insistence.machine else ""
    for end in other.jobs.orders.clock.text(
        other.rows.filter(name=insistence.job, tardy=True)["end"]
    ):
        where += f" It is overdue, and would end at {end}."
    where += f" {_blamed(insistence.bottleneck)}." if insistence.bottleneck else ""
    return joined([f"{subject} {cost}: {'; '.join(effects) or unchanged}.{where}"])
