"""Why is this late? What can be promised? What would it cost to insist?"""

from dataclasses import dataclass, replace
from decimal import Decimal
from time import monotonic

import numpy as np
import polars as pl

from tardy_core.errors import ClashError
from tardy_core.instance import Instance
from tardy_core.options import DEFAULT_TIME_LIMIT
from tardy_core.planning import reasons
from tardy_core.planning.jobs import Jobs
from tardy_core.planning.orders import find_names
from tardy_core.planning.plan import PINNED_LATE, Plan, Solver, labels, make_plan
from tardy_core.planning.promises import bring_forward
from tardy_core.solving import solve

_NAMED = 8
"""How many competitors a sentence names."""

_SENTENCES = {
    reasons.TOO_SHORT: "it takes {duration}, but has only {room} between {release} and {due}",
    reasons.BLOCKED: "between {release} and {due} no stretch of {duration} is clear of {names}",
    reasons.OVERLOADED: "from {from} to {to} there is {length}, of which {work} must go to {names}; "
    "it needs {duration}",
    reasons.FRAGMENTED: "from {from} to {to} no order of it and {names} has them all on time",
    reasons.UNPROVEN: "no room was found between {release} and {due}, where {names} run",
    PINNED_LATE: "it is pinned to a start from which it ends after {due}",
    "due first": "it is due at {due}, but cannot start before {release}",
}


def explain(plan: Plan, time_limit: float = DEFAULT_TIME_LIMIT) -> Plan:
    """The plan with its late jobs brought forward to their promised dates, and `why` filled in.

    What the time limit cuts short is still true, and is marked as unproven.
    """
    began, jobs = monotonic(), plan.jobs
    result, earliest = bring_forward(jobs.instance, plan.result, began + time_limit / 2)
    kept = replace(plan, result=result, drop_late=False)
    late = kept.rows.filter("tardy")
    found = reasons.find_reasons(jobs, result, began + time_limit)
    pinned = late.filter(outcome=PINNED_LATE).select(
        window=pl.col("job").cast(pl.Int64),
        cause=pl.lit(PINNED_LATE),
        first="pin",
        last="pin",
        work=pl.lit(0, pl.Int64),
    )
    each = _in_words(jobs, pl.concat([found, pinned], how="diagonal"))
    sentence = pl.when(pl.len() > 1).then(pl.format("row {}: {}", "row", "text")).otherwise("text")
    grouped = each.group_by("job").agg(
        reason=sentence.str.join(". Or "),
        windows=pl.struct("row", "cause", "from", "to", "competitors", "more"),
    )
    why = late.select("job", promise="end", earliest=pl.Series(earliest[late["job"].to_numpy()]))
    return replace(plan, result=result, why=why.join(grouped, on="job", maintain_order="left"))


def _in_words(jobs: Jobs, found: pl.DataFrame) -> pl.DataFrame:
    """The reasons on the user's clock and under the user's names, each with its sentence."""
    clock, rows, named = jobs.orders.clock, jobs.windows[found["window"]], labels(jobs)
    _, release, _, due = (column[found["window"].to_numpy()] for column in jobs.instance.windows)
    positions = pl.col("competitors").fill_null([])
    names = positions.list.head(_NAMED).list.eval(
        pl.element().replace_strict(
            pl.int_range(len(named), eager=True), named, return_dtype=pl.String
        )
    )
    others = pl.when(pl.col("more") | (positions.list.len() > _NAMED)).then(pl.lit(" and others"))
    spans = found.select(
        pl.col("cause").is_in([reasons.OVERLOADED, reasons.FRAGMENTED])
    ).to_series()
    parts = found.select(
        "cause",
        job=rows["job"],
        row=jobs.orders.table.rows[rows["row"]],
        release=clock.text(rows["release"]),
        due=clock.text(rows["due"]),
        duration=clock.lengths(rows["duration"]),
        room=clock.lengths(pl.Series(np.maximum(due - release, 0))),
        length=clock.lengths((found["last"] - found["first"]).clip(lower_bound=0)),
        work=clock.lengths(found["work"]),
        names=pl.concat_str(names.list.join(", "), others, ignore_nulls=True),
        competitors=positions.list.eval(
            pl.element().replace_strict(
                pl.int_range(len(named), eager=True), named, return_dtype=pl.String
            )
        ),
        more=pl.col("more").fill_null(False),
        kind=pl.when(pl.lit(rows["due"] <= rows["release"]), cause=reasons.TOO_SHORT)
        .then(pl.lit("due first"))
        .otherwise("cause"),
        to=clock.text(jobs.ending(found["last"].to_numpy()).zip_with(spans, rows["due"])),
        **{
            "from": clock.text(
                jobs.starting(found["first"].to_numpy()).zip_with(spans, rows["release"])
            )
        },
    )
    sentences = (pl.when(kind=kind).then(pl.format(text)) for kind, text in _SENTENCES.items())
    return parts.with_columns(text=pl.coalesce(sentences))


@dataclass(frozen=True)
class Insistence:
    """What it would cost to have one job on time. Without a `cost`, the `clash` says why it cannot be."""

    job: str
    cost: Decimal | None = None
    """The rise in late weight."""
    proven: bool = True
    """Whether the plans with and without the job are both optimal, so that the cost is exact."""
    late: tuple[str, ...] = ()
    on_time: tuple[str, ...] = ()
    """The other jobs that would become `late`, and that would be `on_time` in turn."""
    clash: str | None = None


def insist(plan: Plan, name: str, solver: Solver = solve) -> Insistence:
    """Solve again with the named job required, and compare."""
    jobs, old = plan.jobs, plan.jobs.instance
    name = find_names(jobs.names, [name])[0]
    chosen = pl.col("name") == name
    if not plan.rows.filter(chosen)["tardy"].item():
        return Insistence(name, Decimal(0))
    windows = jobs.windows.with_columns(pl.col("required") | chosen)
    required = old.required | windows.head(len(old))["required"].fill_null(True).to_numpy()
    instance = Instance(old.release, old.duration, old.due, old.weight, required, old.alternatives)
    try:
        other = make_plan(replace(jobs, instance=instance, windows=windows), solver)
    except ClashError as clash:
        return Insistence(name, clash=str(clash))
    changed = other.rows.filter(pl.col("tardy") != plan.rows["tardy"], ~chosen)
    return Insistence(
        name,
        cost=other.objective - plan.objective,
        proven=plan.status == other.status == "optimal",
        late=tuple(changed.filter("tardy")["name"]),
        on_time=tuple(changed.filter(tardy=False)["name"]),
    )
