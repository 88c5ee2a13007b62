"""Solves a table's jobs, and gives each its times on the clock and its outcome.

A late job is *impossible* if no schedule has room for it, and *crowded out* if others have it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import numpy as np
import polars as pl

from tardy_core.arrays import Flags, Ints, merged
from tardy_core.errors import ClashError
from tardy_core.model.checker import check
from tardy_core.model.instance import ANY, Instance
from tardy_core.model.result import Result, Status
from tardy_core.planning.jobs import Jobs
from tardy_core.planning.late_jobs import place_by_the_clock
from tardy_core.planning.sequences import Machine, first_fit, machines_of
from tardy_core.planning.setups import set_ups, without_late
from tardy_core.planning.tables.table import printable
from tardy_core.solving import solve

Solver = Callable[[Instance], Result]

ON_TIME = "on time"
CROWDED_OUT = "crowded out"
IMPOSSIBLE = "impossible"
PINNED_LATE = "pinned late"


@dataclass(frozen=True)
class Insistence:
    """What `insist` finds: the cost of having a job on time. With no `cost`, `clash` says why."""

    job: str
    cost: Decimal | None = None
    """The rise in late weight."""
    proven: bool = True
    """Whether the plans with and without the job are both optimal, so that the cost is exact."""
    late: tuple[str, ...] = ()
    on_time: tuple[str, ...] = ()
    """The other jobs that would become `late`, and that would be `on_time` in turn."""
    clash: str | None = None
    machine: str | None = None
    bottleneck: tuple[str, ...] = ()
    """With several machines: the `machine` that it would run on, and those that the jobs that would
    become late now run on."""


@dataclass(frozen=True)
class Plan:
    """A checked schedule. With `drop_late`, late jobs get no start, but for pins and shortcuts."""

    jobs: Jobs
    result: Result
    drop_late: bool = False
    why: pl.DataFrame | None = None
    """What `explain` found: a row for each late job."""
    what_if: Insistence | None = None
    """What insisting on a job would cost, if that was asked."""

    def __post_init__(self) -> None:
        check(self.jobs.instance, self.result)

    @property
    def status(self) -> Status:
        """`optimal` only where no schedule can have less late weight."""
        return self.result.status

    @property
    def objective(self) -> Decimal:
        """The weight of the late jobs."""
        return self.jobs.late_weight(self.result.objective)

    @property
    def lower_bound(self) -> Decimal:
        """Proven: no schedule has less late weight."""
        return self.jobs.late_weight(self.result.lower_bound)

    @cached_property
    def room(self) -> pl.DataFrame:
        """Each late `job` with every `machine` that could have it on time, but for the others."""
        instance, pairs = self.jobs.instance, [np.empty((0, 2), np.int64)]
        machines, allowed = machines_of(instance), instance.window_machine
        job = machines[0].windows.job
        late = np.flatnonzero(self.result.tardy[job])
        fixed = self.jobs.pinned & (np.bincount(job, minlength=len(instance)) == 1)
        for machine in machines:
            asked = late[np.isin(allowed[late], (ANY, machine.index))]
            pins = fixed & ((instance.machine == machine.index) | (len(machines) == 1))
            room = has_room(machine, asked, np.flatnonzero(pins), set_up=True)
            own = np.flatnonzero(np.bincount(job[asked[room]]))
            pairs.append(np.c_[own, np.full_like(own, machine.index)])
        return pl.DataFrame(np.concatenate(pairs), ["job", "machine"], orient="row")

    @cached_property
    def rows(self) -> pl.DataFrame:
        """Each job's window and `machine`, its `start` and `end` in ticks, `tardy` and `outcome`.

        With changeovers it has `setup`, a length, which runs from `setup_start` to `setup_end`.
        """
        jobs, result = self.jobs, self.result
        start, kept = result.start, np.ones(len(jobs), np.bool_)
        if self.drop_late:
            start, kept = without_late(jobs.instance, result)
        rows, planned = (
            jobs.timed(result.window, result.machine, start),
            ["start", "end", "machine"],
        )
        if jobs.has_changeovers:
            length, begin = set_ups(jobs.instance, result, start, kept)
            needed = pl.when(pl.Series(length > 0))
            rows = rows.with_columns(
                setup=pl.when(pl.Series(kept)).then(pl.Series(length)),
                setup_start=needed.then(pl.Series(jobs.working.starting(begin, result.machine))),
                setup_end=needed.then(
                    pl.Series(jobs.working.ending(begin + length, result.machine))
                ),
            )
        possible = np.zeros(len(jobs), np.bool_)
        possible[self.room["job"]] = True
        outcome = (
            pl.when(~pl.col("tardy"))
            .then(pl.lit(ON_TIME))
            .when(pl.col("pin").is_not_null())
            .then(pl.lit(PINNED_LATE))
            .when(pl.Series(possible))
            .then(pl.lit(CROWDED_OUT))
            .otherwise(pl.lit(IMPOSSIBLE))
        )
        return rows.with_columns(pl.when(pl.Series(kept)).then(pl.col(planned)), outcome=outcome)

    @cached_property
    def loads(self) -> pl.DataFrame:
        """For each `machine`: its `jobs`, their `load`, their `changeover` time and their `end`."""
        setup = pl.col("setup") if self.jobs.has_changeovers else pl.col("duration") * 0
        loads = self.rows.group_by("machine").agg(
            jobs=pl.len(), load=pl.sum("duration"), changeover=setup.sum(), end=pl.max("end")
        )
        machines = pl.DataFrame({"machine": range(len(self.jobs.machines))})
        loads = machines.join(loads, "machine", "left", maintain_order="left")
        return loads.with_columns(pl.exclude("end").fill_null(0))


def make_plan(jobs: Jobs, solver: Solver = solve, *, drop_late: bool = False) -> Plan:
    """Solve the jobs, and check the schedule.

    Args:
        jobs: What `read_jobs` gave.
        solver: Solves `jobs.instance`; `partial(solve, time_limit=5)` sets an option.
        drop_late: Give late jobs no start, unless they are pinned or an on-time job needs them as a
            shortcut between two families.

    Raises:
        ClashError: Names a minimal set of required jobs that cannot all be on time.
    """
    for job in jobs.pinned_late.filter("required")["job"]:
        raise _with_names(jobs, ClashError([job]))
    try:
        return Plan(jobs, place_by_the_clock(jobs, solver(jobs.instance)), drop_late)
    except ClashError as clash:
        raise _with_names(jobs, clash) from None


def display_names(jobs: Jobs) -> pl.Series:
    """What to call each job, and then each period of downtime, in a sentence."""
    start, end = map(jobs.orders.clock.text, jobs.orders.shop.downtime["start", "end"])
    rows = jobs.windows.head(len(jobs))
    pin = (" (pinned to " + jobs.orders.clock.text(rows["pin"]) + ")").fill_null("")
    named = rows.select(printable(pl.col("name"))).to_series() + pin
    return pl.concat([named, "the downtime from " + start + " to " + end])


def _with_names(jobs: Jobs, clash: ClashError) -> ClashError:
    names = display_names(jobs)[[*clash.jobs, *(len(jobs) + row for row in clash.downtime)]]
    message = (
        f"these required jobs cannot all be on time, though any fewer could: {', '.join(names)}"
    )
    if len(names) == 1:
        message = f"{names[0]} is required, but cannot be on time in any schedule"
    if len(jobs.machines) > 1:
        used = jobs.windows.filter(pl.col("job").is_in(clash.jobs))["machine"].unique().sort()
        where = "any machine" if ANY in used else " or ".join(jobs.machines.named(used))
        message += f" (on {where})"
    return ClashError(clash.jobs, message, clash.downtime)


def has_room(machine: Machine, windows: Ints, pins: Ints, *, set_up: bool = False) -> Flags:
    """Which `windows` could hold their job if the machine had only its downtime and `pins`.

    The pins are windows too. With `set_up`, the time to leave its first family counts as well.
    """
    job, release, duration, due = (column[windows] for column in machine.windows)
    pinned = machine.windows.release[pins], machine.windows.due[pins]
    opens, closes = merged(*map(np.concatenate, zip(machine.stops, pinned, strict=True)))
    ready = np.full_like(release, machine.free)
    if set_up and machine.family != ANY and len(windows):
        ready += machine.least_setups(machine.family)[machine.instance.family[job]]
    start = np.where(duration > 0, np.maximum(release, ready), release)
    return first_fit(opens, closes, start, duration) + duration <= due
