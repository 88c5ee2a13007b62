"""Puts a flow shop's plan in words, for a planner at a terminal."""

import polars as pl

from tardy_core.planning.flowshop.plan import ShopPlan
from tardy_core.planning.output.report import outcome_counts
from tardy_core.planning.output.wording import aligned, counted, joined, verdict
from tardy_core.planning.values.clocks import DateClock

_AS_FEW = {True: "as little late weight", False: "as few late jobs"}
"""The orders that the makespan's bound is about, with weights and without."""


def headline(plan: ShopPlan) -> str:
    """The shop's size, and how many jobs have each outcome."""
    shop = plan.shop
    size = f"{counted(len(shop.names), 'job')} on {counted(len(shop.machines), 'machine')}"
    if shop.has_due_dates:
        return f"{size}: {outcome_counts(plan.jobs['outcome'])}"
    return f"Instance {shop.instance}: {size}" if shop.instance else size


def summary(plan: ShopPlan) -> str:
    """The late weight and the makespan, how good they are, and how the file was read."""
    shop = plan.shop
    headers = shop.dates.headers if shop.dates else {}
    used = [h if h.lower() == role else f"{h} as {role}" for role, h in headers.items()]
    return joined(
        [
            f"{headline(plan)}.",
            *(_with_due_dates(plan) if shop.has_due_dates else [_makespan(plan)]),
            *_span(plan),
            f"Machines, in order: {', '.join(shop.machines)}.",
            *([f"Columns used: {', '.join(used)}."] if used else []),
            *([f"Columns not used: {', '.join(shop.unused)}."] if shop.unused else []),
            *shop.notes,
        ]
    )


def _makespan(plan: ShopPlan) -> str:
    result = plan.result
    amounts = (result.makespan, result.makespan_bound, result.makespan - result.makespan_bound)
    return verdict("Makespan", result, not amounts[-1], *map(plan.shop.amount, amounts))


def _with_due_dates(plan: ShopPlan) -> list[str]:
    """Each measure with what is proven of it; only both together make the plan optimal."""
    shop, result, clock = plan.shop, plan.result, plan.shop.clock
    weighted = shop.dates is not None and "weight" in shop.dates.headers
    measure, excess = "Late weight" if weighted else "Late jobs", plan.objective - plan.lower_bound
    amounts = (f"{each:,f}" for each in (plan.objective, plan.lower_bound, excess))
    late = f"{measure}: {plan.objective:,f}. Proven least."
    if excess:
        late = verdict(measure, result, False, *amounts)
    makespan = _makespan(plan).replace("no schedule", f"no schedule with {_AS_FEW[weighted]}")
    if excess and result.makespan == result.makespan_bound:
        makespan = (
            f"Makespan: {shop.amount(result.makespan)}. Proven least with {_AS_FEW[weighted]}."
        )
    unit = " in hours" * (isinstance(clock, DateClock) or clock.hours_and_minutes)
    lateness = f"{'Weighted' if weighted else 'Total'} lateness{unit}: {plan.weighted_lateness:,f}."
    return [late, makespan, *[lateness] * bool(plan.weighted_lateness)]


def _span(plan: ShopPlan) -> list[str]:
    if (dates := plan.shop.dates) is None or not dates.start:
        return []
    start, end = plan.shop.clock.text(pl.Series([dates.working.opening[0], plan.jobs["end"].max()]))
    time = "working time" if len(dates.working.opening) > 1 else "time"
    return [f"The makespan is the {time} from {start} to {end}."]


def timetable(plan: ShopPlan) -> str:
    """The running order, in columns."""
    return aligned(running_order(plan))


def running_order(plan: ShopPlan) -> pl.DataFrame:
    """The jobs in the order that they run, with when each enters and leaves the line."""
    jobs, clock = plan.jobs[plan.result.order], plan.shop.clock
    columns = {"job": jobs["job"].cast(pl.String)}
    columns |= {edge: clock.text(jobs[edge]) for edge in ("start", "end")}
    if plan.shop.has_due_dates:
        columns |= {
            "due": clock.deadlines(jobs["due"]),
            "late by": clock.lengths(jobs["lateness"]),
            "outcome": jobs["outcome"],
        }
    return pl.DataFrame(columns)
