"""Finds why a late job cannot use a window on a machine, given the on-time jobs that run there.

Those stay in the windows that they use. All causes but one leave set-ups aside, and so hold with
them too.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import takewhile
from time import monotonic
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from tardy_core.arrays import Flags, Ints
from tardy_core.errors import UndecidedError
from tardy_core.model.instance import ANY, Instance
from tardy_core.model.result import Result
from tardy_core.planning.clashes import display_names
from tardy_core.planning.explanations.overload import worst_periods
from tardy_core.planning.explanations.sequencing import on_time_order
from tardy_core.planning.jobs import Jobs
from tardy_core.planning.plan import PINNED_LATE, has_room
from tardy_core.planning.sequences import Machine, by_machine, machines_of, runs_of
from tardy_core.single.downtime import downtime_as_jobs
from tardy_core.single.exact.feasibility import on_time_starts

TOO_SHORT = "too short"
"""The job is longer than its window."""
BLOCKED = "blocked"
"""Downtime or pinned jobs, its competitors, leave it no room."""
OVERLOADED = "overloaded"
"""The job and its competitors need more time than the period that holds their windows has."""
FRAGMENTED = "fragmented"
"""The time would do, but no order of the job and its competitors has them all on time."""
CHANGEOVERS = "changeovers"
"""The machine has time for the job, but no order of it and its competitors has room for set-ups."""
UNPROVEN = "unproven"
"""Nothing was proven in time; the competitors are the jobs that run in its window."""

_SENTENCES = {
    TOO_SHORT: "it takes {duration}, but its window from {first} to {by} has {length}",
    BLOCKED: "from {first} to {by} no stretch of {duration} is clear of {names}",
    OVERLOADED: "from {first} to {by} there is {length}, of which {work} must go to {names}; "
    "it needs {duration}",
    FRAGMENTED: "from {first} to {by} no order of it and {names} has them all on time",
    CHANGEOVERS: "from {first} to {by} there is time for it and {names}, but not for the "
    "changeovers",
    UNPROVEN: "the search found no room from {first} to {by}, when the on-time jobs are {names}",
    PINNED_LATE: "it is pinned to a start from which it ends after {by}",
}
_DUE_FIRST = "it is due by {by}, but cannot start before {first}"
_NO_PERIOD = "it may not pause, and from {first} to {by} no working period has {duration}"
_TRADED = "the weighted lateness is less if other jobs go first"
_FIRST_SETUP = "from {first} to {by} there is time for it, but not for its changeover"
_WAIT = "the wait for the machine"
"""What to call the time before a machine's state at the start holds."""

_MOST_REASONS, _LEAST_REASONS = 200_000, 6
"""How many pairs of a window and a machine are tried in all, and at least for each job."""
_NAMED = 8
"""How many competitors a sentence names."""
_MOST_LISTED, _LEAST_LISTED = 2_000_000, 10
"""How many competitors may be listed in all, though each window may always list so many."""
_MOST_MINIMISED = 30
"""A set of competitors up to this size is cut down to a minimal one."""
_TEST_SHARES, _LEAST_TEST_SECONDS = 10, 0.1
"""An exact test gets one of so many shares of the time left, but at least so many seconds."""


class _OnTime(NamedTuple):
    """The on-time jobs that use the machine, and the downtime, in the order that they run."""

    job: Ints
    window: Ints
    """-1 for downtime."""
    release: Ints
    duration: Ints
    due: Ints
    start: Ints
    end: Ints

    def take(self, chosen: Flags | Ints) -> "_OnTime":
        """The chosen jobs alone."""
        return _OnTime(*(column[chosen] for column in self))

    def running(self, first: ArrayLike, last: ArrayLike) -> tuple[Ints, Ints]:
        """The positions, from and up to, of the jobs that run in each period."""
        low = np.searchsorted(self.end, np.atleast_1d(first), side="right")
        return low, np.searchsorted(self.start, np.atleast_1d(last), side="left")


def find_reasons(jobs: Jobs, result: Result, missed: Flags, time_limit: float) -> pl.DataFrame:
    """For each `missed` job's `window` and `machine`: `cause`, `first`, `last`, `competitors`.

    In an overloaded period `work` is the competitors' in all. `more` says that their list is cut,
    and `cut` that the job has windows or machines that were not tried.
    """
    deadline, instance = monotonic() + time_limit, jobs.instance
    machines, allowed = machines_of(instance), instance.window_machine
    late, cut, tried = _asked(machines, missed)
    pairs = np.where(allowed[late] == ANY, tried, 1).sum()
    most = max(_MOST_LISTED // max(int(pairs), 1), _LEAST_LISTED)
    busy = np.flatnonzero(~result.tardy & (result.end > result.start))
    found: list[pl.DataFrame] = []
    for machine, own in zip(
        machines, by_machine(busy, result.machine, result.start, len(machines)), strict=True
    ):
        asked = late[np.isin(allowed[late], [machine.index] + [ANY] * (machine.index < tried))]
        if len(asked) or not found:
            share = (deadline - monotonic()) / (len(machines) - machine.index)
            reasons = _on_machine(jobs, machine, asked, _on_time(machine, result, own), most, share)
            found.append(reasons.with_columns(machine=pl.lit(machine.index, pl.Int64)))
    reasons = pl.concat(found).sort("window", "machine")
    return reasons.with_columns(cut=cut[machines[0].windows.job[reasons["window"]]])


def _asked(machines: list[Machine], missed: Flags) -> tuple[Ints, Flags, int]:
    """The late jobs' windows to try, which jobs have more, and how many machines stand for any."""
    job, allowed = machines[0].windows.job, machines[0].instance.window_machine
    late, cut = np.flatnonzero(missed[job]), np.zeros_like(missed)
    if len(machines) == 1:
        return late, cut, 1
    most = max(_MOST_REASONS // max(int(missed.sum()), 1), _LEAST_REASONS)
    tried, shared = min(most, len(machines)), allowed[late] == ANY
    pairs = pl.DataFrame({"job": job[late], "pairs": np.where(shared, tried, 1)})
    kept = pairs.select(pl.col("pairs").cum_sum().over("job") <= most).to_series().to_numpy()
    cut[job[late[~kept | (shared & (tried < len(machines)))]]] = True
    return late[kept], cut, tried


def _on_time(machine: Machine, result: Result, jobs: Ints) -> _OnTime:
    """These jobs; and numbered after all the jobs, the downtime and the wait for the machine."""
    instance, first = machine.instance, machine.windows.release.min(initial=machine.free)
    periods = np.r_[instance.downtime[machine.downtime, 1:], [[first, machine.free]]]
    stops = downtime_as_jobs(Instance([], [], [], downtime=np.insert(periods, 0, 0, axis=1)))
    number = len(instance) + np.r_[machine.downtime, len(instance.downtime)]
    _, release, duration, due = (column[result.window[jobs]] for column in machine.windows)
    runs = jobs, result.window[jobs], release, duration, due, result.start[jobs], result.end[jobs]
    times = stops.release, stops.duration, stops.due, stops.release, stops.due
    waits = number, np.full_like(number, -1), *times
    ran = _OnTime(*map(np.concatenate, zip(runs, waits, strict=True)))
    order = np.argsort(ran.start)
    return ran.take(order[ran.duration[order] > 0])


def _on_machine(
    jobs: Jobs, machine: Machine, asked: Ints, ran: _OnTime, most: int, seconds: float
) -> pl.DataFrame:
    fixed = ran.take(~np.isin(ran.job, np.flatnonzero(~jobs.pinned)))
    reasons = _by_counting(machine, asked, ran, fixed.window[fixed.window >= 0])
    reasons = pl.concat(
        [
            _with_competitors(reasons.filter(cause=BLOCKED), fixed, most),
            _with_competitors(reasons.filter(pl.col("cause") != BLOCKED), ran, most),
        ]
    )
    unproven = reasons.filter(cause=UNPROVEN)["window"]
    found = _by_search(unproven, machine, ran, most, monotonic() + seconds)
    searched = pl.DataFrame(list(found), reasons.drop("work").schema, orient="row")
    return reasons.update(searched, on="window")


def in_words(jobs: Jobs, reasons: pl.DataFrame) -> pl.DataFrame:
    """The `reasons` that `find_reasons` gave, in the user's times and names, with their `text`."""
    clock, machine = jobs.orders.clock, reasons["machine"].to_numpy()
    rows = jobs.on_machines(reasons["window"].to_numpy(), machine)
    first, last, work = (each.fill_null(0).to_numpy() for each in reasons["first", "last", "work"])
    wider = reasons["cause"].is_in([OVERLOADED, FRAGMENTED, CHANGEOVERS])  # Than its window.
    wider |= rows["uninterrupted"] & (reasons["cause"] != TOO_SHORT) & rows["pin"].is_null()
    until = pl.Series(jobs.working.ending(last, machine)).zip_with(wider, rows["due"])
    name_of = dict(enumerate(display_names(jobs)))
    named = pl.element().replace_strict(name_of, default=_WAIT, return_dtype=pl.String)
    fields = reasons.select(
        "cause",
        "cut",
        machine=jobs.machines.named(reasons["machine"]),
        job=rows["job"],
        row=jobs.orders.table.rows[rows["row"]],
        first=clock.text(
            pl.Series(jobs.working.starting(first, machine)).zip_with(wider, rows["release"])
        ),
        last=clock.text(until),
        by=clock.deadlines(until),
        length=clock.lengths(pl.Series(np.maximum(last - first, 0))),
        duration=clock.lengths(rows["duration"]),
        work=clock.lengths(pl.Series(work)),
        competitors=pl.col("competitors").fill_null([]).list.eval(named),
        more=pl.col("more").fill_null(False),
    )
    competitors = pl.col("competitors").list
    others = pl.when(pl.col("more") | (competitors.len() > _NAMED)).then(pl.lit(" and others"))
    names = pl.concat_str(competitors.head(_NAMED).list.join(", "), others, ignore_nulls=True)
    text = pl.coalesce(
        pl.when(rows["due"] <= rows["release"], cause=TOO_SHORT).then(pl.format(_DUE_FIRST)),
        pl.when(rows["uninterrupted"], cause=TOO_SHORT).then(pl.format(_NO_PERIOD)),
        pl.when(jobs.reading.objective == "tardiness", cause=UNPROVEN).then(pl.lit(_TRADED)),
        pl.when(competitors.len() == 0, cause=CHANGEOVERS).then(pl.format(_FIRST_SETUP)),
        *(pl.when(cause=cause).then(pl.format(words)) for cause, words in _SENTENCES.items()),
    )
    names = names.str.replace("^ and others$", "others").replace("", "none")
    return fields.with_columns(names=names).with_columns(text=text)


def _by_counting(machine: Machine, rows: Ints, ran: _OnTime, pins: Ints) -> pl.DataFrame:
    """The causes that need no search; the other `rows` of the windows are unproven so far."""
    _, release, duration, due = (column[rows] for column in machine.windows)
    first, last, excess = worst_periods(ran.release, ran.duration, ran.due, release, due)
    tests = [release + duration > due, ~has_room(machine, rows, pins), excess + duration > 0]
    cause = np.select(tests, [TOO_SHORT, BLOCKED, OVERLOADED], UNPROVEN)
    overloaded = cause == OVERLOADED
    work = np.where(overloaded, excess + last - first, 0)
    first, last = np.where(overloaded, first, release), np.where(overloaded, last, due)
    return pl.DataFrame(
        {"window": rows, "cause": cause, "first": first, "last": last, "work": work}
    )


def _with_competitors(reasons: pl.DataFrame, ran: _OnTime, most: int) -> pl.DataFrame:
    """The jobs that run in each period; in an overloaded one, only those that must."""
    low, high = ran.running(reasons["first"], reasons["last"])
    high = np.where(reasons["cause"] == TOO_SHORT, low, high)
    positions = pl.int_ranges(pl.Series(low), pl.Series(np.minimum(high, low + most)))
    must = (pl.col("release") >= pl.col("first")) & (pl.col("due") <= pl.col("last"))
    on_time = pl.DataFrame(ran._asdict()).drop("window").with_row_index("position")
    listed = (
        reasons.with_columns(position=positions)
        .explode("position")
        .join(on_time, "position", maintain_order="left")
        .filter(must | (pl.col("cause") != OVERLOADED))
        .group_by("window")
        .agg(competitors="job", listed=pl.col("duration").sum())
    )
    more = pl.when(cause=OVERLOADED).then(pl.col("listed").fill_null(0) < pl.col("work"))
    return (
        reasons.join(listed, on="window", how="left", maintain_order="left")
        .with_columns(
            pl.col("competitors").fill_null([]), more=more.otherwise(pl.Series(high > low + most))
        )
        .drop("listed")
    )


def _by_search(
    rows: pl.Series, machine: Machine, ran: _OnTime, most: int, deadline: float
) -> Iterator[tuple[object, ...]]:
    """The reasons that an exact test gives for these windows, as far as the time goes."""
    with suppress(KeyboardInterrupt):
        for row in takewhile(lambda _: monotonic() < deadline, rows):
            _, release, _, due = (int(column[row]) for column in machine.windows)
            with suppress(UndecidedError):
                for cause, test in _TESTS[: 1 + machine.setups.any()]:
                    if near := _conflict_set(
                        partial(test, machine, row, deadline), release, due, ran
                    ):
                        first, last = near.release.min(initial=release), near.due.max(initial=due)
                        listed, more = near.job[:most].tolist(), len(near.job) > most
                        yield row, cause, first, last, listed, more
                        break


def _conflict_set(
    clash: Callable[[_OnTime], bool], release: int, due: int, ran: _OnTime
) -> _OnTime | None:
    """Jobs that cannot all be on time with a late one, sought in ever wider circles around it."""
    (low,), (high,) = ran.running(release, due)
    while not clash(ran.take(near := np.arange(low, high))):
        if len(near) == len(ran.job):
            return None
        low, high = max(low - len(near) - 1, 0), min(high + len(near) + 1, len(ran.job))
    with suppress(UndecidedError):
        for position in near if len(near) <= _MOST_MINIMISED else ():
            if clash(ran.take(fewer := near[near != position])):
                near = fewer
    return ran.take(near)


def _clash(machine: Machine, row: int, deadline: float, near: _OnTime) -> bool:
    """Whether no order has a window's job and those `near` on time, even with no set-ups."""
    _, release, duration, due = (column[row] for column in machine.windows)
    columns = np.r_[near.release, release], np.r_[near.duration, duration], np.r_[near.due, due]
    return on_time_starts(*columns, _share(deadline)) is None


def _clash_with_setups(machine: Machine, row: int, deadline: float, near: _OnTime) -> bool:
    """The same with them, and all the machine's downtime, whichever jobs serve as shortcuts."""
    runs = runs_of(machine, np.r_[near.window[near.window >= 0], row])
    return on_time_order(machine, runs, monotonic() + _share(deadline), shortcuts=True) is None


_TESTS = (FRAGMENTED, _clash), (CHANGEOVERS, _clash_with_setups)


def _share(deadline: float) -> float:
    """A test's share of the seconds left, lest one hard set use them all."""
    left = deadline - monotonic()
    if left <= 0:
        raise UndecidedError
    return max(left / _TEST_SHARES, min(left, _LEAST_TEST_SECONDS))
