"""Finds the step and the machine that hold up each late job that has predecessors."""

import numpy as np
import polars as pl

from tardy_core.arrays import Flags, Ints
from tardy_core.planning.clashes import display_names
from tardy_core.planning.plan import IMPOSSIBLE, OVERDUE, Plan

HELD_UP = "held up"
"""One of its steps waits for a machine; the competitors run there meanwhile."""
LONG_ROUTE = "long route"
"""Its steps, one after another, take more time than it has."""

_NAMED, _MOST_LISTED = 8, 50
_WAITS = "{step} is ready at {first}, and waits {wait} for {machine}, which is busy with {names}"
_CLOSED = "{step} is ready at {first}, and waits {wait} for {machine} to be up and set up"
_DROPPED = "its steps do not fit among the others; the hardest to place is {step}, on {machine}"
_TOO_LONG = (
    "its steps take {work} in a row, too long from {since} to {by}; "
    "the longest is {step}, on {machine}"
)
_PAST = "it is due by {by}, which has passed"
_DUE_FIRST = "it is due by {by}, but {step} cannot start before {since}"
_NO_WAIT = "no step waits for a machine, but on those that they have they take {work} from {since}"


def by_route(plan: Plan) -> Flags:
    """Which late jobs are explained here: with precedences, all but those that fail alone."""
    after = plan.jobs.instance.after
    alone = plan.rows["outcome"].is_in([IMPOSSIBLE, OVERDUE]) & ~plan.rows["job"].cast(
        pl.Int64
    ).is_in(pl.Series(after[:, 0]).implode())
    return (pl.Series(plan.missed) & ~alone & bool(len(after))).to_numpy()


def hold_ups(plan: Plan) -> pl.DataFrame:
    """For each late `job`: the `step` on its way that waits longest, and that step's `machine`.

    Its way leads back through the predecessors that end last, as far as a release or a pin.
    The step is `ready` at one moment and
    starts at another; `work` is that of the whole way, which is released at `since`. For a job that
    is dropped or impossible, the step is the one that takes longest, or adds most to a machine's
    load.
    """
    jobs, result = plan.jobs, plan.result
    rows = jobs.timed(result.window, result.machine, result.start)
    times = rows.select(pl.coalesce("pin", "release"), "start", "end", "duration")
    release, start, end, duration = times.to_numpy().T
    job, before = jobs.instance.after[np.argsort(end[jobs.instance.after[:, 1]], kind="stable")].T
    last, ready = np.full(len(rows), -1), release.copy()
    last[job] = before
    np.maximum.at(ready, job, end[before])
    last[ready == release] = -1
    wait = (result.start - jobs.working.elapsed(ready, result.machine)).clip(0)
    late = np.flatnonzero(by_route(plan))
    outcome, load = plan.rows["outcome"].to_numpy()[late], np.bincount(result.machine, duration)
    by_length = (outcome == IMPOSSIBLE) | plan.dropped[late]
    length = duration * np.where(plan.dropped, load[result.machine], 1)
    step, current, work, since = (
        late.copy(),
        late.copy(),
        duration[late].copy(),
        release[late].copy(),
    )
    while len(going := np.flatnonzero(last[current] >= 0)):
        current[going] = other = last[current[going]]
        longer = np.where(
            by_length[going], length[other] > length[step[going]], wait[other] > wait[step[going]]
        )
        step[going[longer]], work[going], since[going] = (
            other[longer],
            work[going] + duration[other],
            release[other],
        )
    found = {
        "ready": ready[step],
        "start": start[step],
        "wait": wait[step],
        "work": work,
        "since": since,
    }
    return pl.DataFrame({"job": late, "step": step, "machine": result.machine[step], **found})


def route_reasons(plan: Plan) -> pl.DataFrame:
    """Each late `job` with its `reason`, and its one entry of `windows`."""
    jobs, clock, found = plan.jobs, plan.jobs.orders.clock, hold_ups(plan)
    late, names = plan.rows[found["job"]], display_names(jobs)
    listed = [names[each].to_list() for each in _competitors(plan, found)]
    machine = jobs.machines.named(found["machine"])
    fields = found.select(
        "job",
        row=jobs.orders.table.rows[plan.rows["row"][found["step"]]],
        step=names[found["step"]],
        machine=machine.str.replace(r"^\d+$", "machine $0")
        if jobs.machines.names
        else pl.lit("the machine"),
        cause=pl.when(late["outcome"] == IMPOSSIBLE)
        .then(pl.lit(LONG_ROUTE))
        .otherwise(pl.lit(HELD_UP)),
        first=clock.text(found["ready"]),
        last=clock.text(found["start"]),
        since=clock.text(found["since"]),
        by=clock.deadlines(late["due"]),
        wait=clock.lengths(found["wait"]),
        work=clock.lengths(found["work"]),
        competitors=pl.Series(listed, dtype=pl.List(pl.String)),
    )
    competitors = pl.col("competitors").list
    others = pl.when(competitors.len() > _NAMED).then(pl.lit(" and others")).otherwise(pl.lit(""))
    sentence = pl.coalesce(
        pl.when(late["outcome"] == IMPOSSIBLE, found["since"] >= late["due"]).then(
            pl.format(_DUE_FIRST)
        ),
        pl.when(late["outcome"] == IMPOSSIBLE).then(pl.format(_TOO_LONG)),
        pl.when(late["start"].is_null()).then(pl.format(_DROPPED)),
        pl.when(late["outcome"] == OVERDUE).then(pl.format(_PAST)),
        pl.when(found["wait"] == 0).then(pl.format(_NO_WAIT)),
        pl.when(competitors.len() > 0).then(pl.format(_WAITS)),
        pl.format(_CLOSED),
    )
    period = pl.col("first").alias("from"), pl.col("last").alias("to")
    more = (competitors.len() == _MOST_LISTED).alias("more")
    window = pl.struct(
        "row", "step", machine.alias("machine"), "cause", *period, "competitors", more
    )
    fields = fields.with_columns(names=competitors.head(_NAMED).list.join(", ") + others)
    return fields.select("job", reason=sentence, windows=pl.concat_list(window))


def _competitors(plan: Plan, found: pl.DataFrame) -> list[Ints]:
    """For each step that waits, the first jobs that its machine runs meanwhile."""
    runs = plan.rows.filter(pl.col("duration") > 0).drop_nulls("start").sort("machine", "start")
    job, on, start, end = runs["job", "machine", "start", "end"].cast(pl.Int64).to_numpy().T
    edges, listed = np.searchsorted(on, np.arange(len(plan.jobs.machines) + 1)), []
    for machine, ready, begins in found["machine", "ready", "start"].rows():
        own = slice(edges[machine], edges[machine + 1])
        low, high = np.searchsorted(end[own], ready, "right"), np.searchsorted(start[own], begins)
        listed.append(job[own][low : min(high, low + _MOST_LISTED)])
    return listed
