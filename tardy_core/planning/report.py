"""The plan in words, for a planner at a terminal."""

import polars as pl

from tardy_core.planning.insisting import Insistence
from tardy_core.planning.plan import CROWDED_OUT, IMPOSSIBLE, ON_TIME, PINNED_LATE, Plan
from tardy_core.planning.table import printable

_OUTCOMES = {
    ON_TIME: "on time",
    CROWDED_OUT: "crowded out",
    IMPOSSIBLE: "impossible in any schedule",
    PINNED_LATE: "pinned to a late start",
}
_WIDEST = 40


def headline(plan: Plan) -> str:
    """How many jobs have each outcome."""
    counts = dict(plan.rows["outcome"].value_counts().rows())
    shares = ", ".join(
        f"{counts[key]:,} {words}" for key, words in _OUTCOMES.items() if key in counts
    )
    return f"{len(plan.jobs):,} job{'s' * (len(plan.jobs) != 1)}: {shares or 'nothing to do'}"


def summary(plan: Plan) -> str:
    """How many jobs are on time, how good that is, and how the table was read."""
    orders = plan.jobs.orders
    used = (h if h.lower() == role else f"{h} as {role}" for role, h in orders.headers.items())
    lines = [
        f"{headline(plan)}.",
        _verdict(plan),
        f"Columns used: {', '.join(used)}.",
        *([f"Columns not used: {', '.join(orders.unused)}."] if orders.unused else []),
        *orders.notes,
    ]
    return _joined(pl.Series(lines))


def _verdict(plan: Plan) -> str:
    measure = "Late weight" if "weight" in plan.jobs.orders.headers else "Late jobs"
    opening, took = f"{measure}: {plan.objective:,f}", f"{plan.result.seconds:.2f} s"
    if plan.status == "optimal":
        return f"{opening}. Proven best: this is optimal ({took})."
    excess = plan.objective - plan.lower_bound
    cut_short = "; more time may help" if plan.result.timed_out else ""
    return (
        f"{opening}. At most {excess:,f} above the best, as no schedule has under "
        f"{plan.lower_bound:,f} ({took}{cut_short})."
    )


def timetable(plan: Plan) -> str:
    """The jobs in the order that they run."""
    clock, rows = (
        plan.jobs.orders.clock,
        plan.rows.sort("start", "end", nulls_last=True, maintain_order=True),
    )
    lateness = (rows["end"] - rows["due"]).set(~rows["tardy"], None)
    columns = {
        "job": rows.select(printable(pl.col("name"))).to_series(),
        "start": clock.text(rows["start"]),
        "end": clock.text(rows["end"]),
        "due": clock.text(rows["due"]),
        "late by": clock.lengths(lateness),
        "outcome": rows["outcome"],
    }
    padded = []
    for header, cells in columns.items():
        text = pl.lit(pl.concat([pl.Series([header]), cells.fill_null("")]))
        padded.append(text.str.pad_end(text.str.len_chars().max().clip(upper_bound=_WIDEST)))
    return _joined(
        pl.select(pl.concat_str(padded, separator="  ").str.strip_chars_end()).to_series()
    )


def explanations(plan: Plan) -> str:
    """For each late job of an explained plan, the reason and the date that can be promised."""
    if plan.why is None or plan.why.is_empty():
        return "No job is late."
    lines = plan.why.select(
        pl.format(
            "{}: {}. It can be promised for {}{}.",
            plan.jobs.names[plan.why["job"]],
            "reason",
            plan.jobs.orders.clock.text(plan.why["promise"]),
            pl.when("earliest").then(pl.lit("")).otherwise(pl.lit(", or perhaps earlier")),
        )
    )
    return (
        f"Why jobs are late (the promised dates hold all together):\n{_joined(lines.to_series())}"
    )


def price(insistence: Insistence) -> str:
    """What insisting on a job would cost."""
    opening = f"Insisting on {insistence.job}"
    if insistence.cost is None:
        return _joined(pl.Series([f"{opening} is impossible: {insistence.clash}."]))
    changes = {"late": insistence.late, "on time": insistence.on_time}
    effects = [f"{', '.join(names)} would be {state}" for state, names in changes.items() if names]
    hedge = "" if insistence.proven else "about "
    cost = (
        f"adds {hedge}{insistence.cost:,f} to the late weight"
        if insistence.cost
        else f"costs {hedge}nothing"
    )
    return _joined(
        pl.Series([f"{opening} {cost}: {'; '.join(effects) or 'no other job changes'}."])
    )


def _joined(lines: pl.Series) -> str:
    return str(pl.select(printable(pl.lit(lines)).str.join("\n")).item())
