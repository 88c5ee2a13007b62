"""Solves a table's jobs, and gives each its times on the clock and its outcome.

A late job is *overdue* if its due date has passed when the plan starts, *impossible* if no schedule
has room for it, and *crowded out* if others have it.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal, localcontext
from functools import cached_property

import numpy as np
import polars as pl

from tardy_core.arranging.instances import stated
from tardy_core.arranging.phases import SEARCHES
from tardy_core.arrays import Flags, Ints, merged
from tardy_core.errors import InputError
from tardy_core.model.checker import check
from tardy_core.model.instance import ANY, Instance
from tardy_core.model.options import DEFAULT_TIME_LIMIT, Options
from tardy_core.model.result import Result, Status
from tardy_core.planning.arrangement.schedule import Effort, Solver, schedule_of
from tardy_core.planning.jobs import Jobs
from tardy_core.planning.sequences import Machine, first_fit, machines_of
from tardy_core.planning.setups import set_ups
from tardy_core.planning.values.clocks import Clock, DateClock
from tardy_core.planning.values.numbers import Scale
from tardy_core.solving import solve

ON_TIME = "on time"
CROWDED_OUT = "crowded out"
IMPOSSIBLE = "impossible"
OVERDUE = "overdue"
PINNED_LATE = "pinned late"

_MOST_DIGITS, _PLACES = 60, 4
"""A weighted lateness that is no exact decimal is rounded to so many places."""


@dataclass(frozen=True)
class Insistence:
    """What `insist` finds: the cost of having a job on time. With no `cost`, `clash` says why."""

    job: str
    cost: Decimal | None = None
    """The rise in the objective."""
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
    plan: "Plan | None" = field(default=None, repr=False, compare=False)
    """The plan that insists."""


@dataclass(frozen=True)
class Plan:
    """A checked schedule. With `drop_late`, late jobs get no start, but for pins and shortcuts."""

    jobs: Jobs
    result: Result
    drop_late: bool
    dropped: Flags
    moved: Flags
    """The fewest jobs that have left their machine or their turn in the previous plan."""
    lateness_bound: int | None
    why: pl.DataFrame | None = None
    """What `explain` found: a row for each late job."""
    what_if: Insistence | None = None
    """What insisting on a job would cost, if that was asked."""

    def __post_init__(self) -> None:
        check(self.jobs.instance, self.result)

    @property
    def by_lateness(self) -> bool:
        """Whether the objective is the weighted lateness, and not the late weight."""
        return self.jobs.reading.objective == "tardiness"

    @property
    def status(self) -> Status:
        """`optimal` only where no schedule can have a smaller objective."""
        if self.by_lateness:
            return "optimal" if self._lateness == self.lateness_bound else "feasible"
        return self.result.status

    @property
    def objective(self) -> Decimal:
        """The `late_weight`, or the `weighted_lateness` if that was asked for."""
        return self.weighted_lateness if self.by_lateness else self.late_weight

    @property
    def lower_bound(self) -> Decimal:
        """Proven: no schedule has a smaller objective."""
        if self.by_lateness:
            return _weighted_time(self.jobs, self.lateness_bound or 0)
        return self.jobs.late_weight(self.result.lower_bound)

    @property
    def late_weight(self) -> Decimal:
        """The weight of the late jobs."""
        return self.jobs.late_weight(self.result.objective)

    @property
    def weighted_lateness(self) -> Decimal:
        """The sum of weight times lateness, over the jobs that run; beside dates, in hours."""
        return _weighted_time(self.jobs, self._lateness)

    @cached_property
    def _lateness(self) -> int:
        lateness = (pl.col("end") - pl.col("due")).cast(pl.Int128) * pl.col("weight")
        return int(self.rows.filter("tardy").select(lateness.sum()).item())

    @cached_property
    def missed(self) -> Flags:
        """Which jobs the solver leaves late: so none that has a pin, or has no due date."""
        dated = self.jobs.windows["due"].head(len(self.jobs)).is_not_null()
        return (dated & pl.Series(self.result.tardy)).to_numpy()

    @cached_property
    def room(self) -> pl.DataFrame:
        """Each late `job` with every `machine` that could have it on time, but for the others."""
        instance, pairs = self.jobs.instance, [np.empty((0, 2), np.int64)]
        machines, allowed = machines_of(instance), instance.window_machine
        job = machines[0].windows.job
        late = np.flatnonzero(self.missed[job])
        if len(instance.after):
            late = late[_could_be_on_time(instance)[job[late]]]
        fixed = self.jobs.pinned & ~self.jobs.windows["frozen"].head(len(instance)).to_numpy()
        fixed &= np.bincount(job, minlength=len(instance)) == 1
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

        With changeovers it has `setup`, a length, which runs from `setup_start` to `setup_end`. An
        order's steps all have the outcome of its last, which alone can be tardy.
        """
        jobs, result, kept = self.jobs, self.result, ~self.dropped
        rows = jobs.timed(result.window, result.machine, result.start)
        if jobs.has_changeovers:
            length, begin = set_ups(jobs.instance, result, kept)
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
            .when("overdue")
            .then(pl.lit(OVERDUE))
            .when(pl.col("pin").is_not_null())
            .then(pl.lit(PINNED_LATE))
            .when(pl.Series(possible))
            .then(pl.lit(CROWDED_OUT))
            .otherwise(pl.lit(IMPOSSIBLE))
        )
        rows = rows.with_columns(
            pl.when(pl.Series(kept)).then(pl.col("start", "end", "machine")), outcome=outcome
        )
        if not rows["order"].count():
            return rows
        of_order = pl.col("outcome").filter(pl.col("due").is_not_null()).first().over("order")
        return rows.with_columns(
            outcome=pl.coalesce(pl.when(pl.col("order").is_not_null()).then(of_order), "outcome")
        )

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


def make_plan(
    jobs: Jobs,
    solver: Solver = solve,
    *,
    drop_late: bool = False,
    time_limit: float = DEFAULT_TIME_LIMIT,
    seed: int = 0,
    threads: int | None = None,
    progress: Callable[[float, Decimal, Decimal], None] | None = None,
) -> Plan:
    """Solve the jobs, arrange the schedule, and check it.

    Args:
        jobs: What `read_jobs` gave.
        solver: Solves the jobs' instance; `partial(solve, time_limit=5)` sets an option. It is
            given the jobs in an order that does not depend on the rows'.
        drop_late: Give late jobs no start, unless they are pinned or an on-time job needs them as a
            shortcut between two families.
        time_limit: Seconds for the objective `tardiness`, for which the solver only gives a start.
        seed: For that search too.
        threads: For it and for arranging; by default two. The plan is the same on any.
        progress: That search gives it the seconds, the objective and the bound twice a second.

    Raises:
        ClashError: Names a minimal set of required jobs that cannot all be on time.
        InputError: Late jobs are dropped, though their lateness is the objective.
    """
    if drop_late and jobs.reading.objective == "tardiness":
        raise InputError("a dropped job has no lateness; leave out --drop-late or --objective")

    def report(seconds: float, *amounts: int) -> None:
        if progress:
            progress(seconds, *(_weighted_time(jobs, amount) for amount in amounts))

    Options(time_limit, seed, threads)
    effort = Effort(time_limit, seed, threads or SEARCHES, report)
    return Plan(**schedule_of(jobs, solver, drop_late, effort)._asdict(), drop_late=drop_late)


def _weighted_time(jobs: Jobs, ticks: int) -> Decimal:
    return weighted_time(jobs.orders.clock, jobs.orders.weight_scale, ticks)


def weighted_time(clock: Clock, weight_scale: Scale, ticks: int) -> Decimal:
    """Weight times time in the table's units; beside dates or times of day, in hours."""
    hour = 3_600 if isinstance(clock, DateClock) or clock.hours_and_minutes else 1
    amount = ticks / (clock.scale.ticks * hour * weight_scale.ticks)
    with localcontext(prec=_MOST_DIGITS):
        number = Decimal(amount.numerator) / amount.denominator
        return Decimal(f"{(number if number == amount else round(number, _PLACES)).normalize():f}")


def _could_be_on_time(instance: Instance) -> Flags:
    """Which jobs could be, if they and all before them had the machines to themselves."""
    from tardy_core.jobshop.targets import targets_of

    whole = stated(instance.replace(weight=None))
    return targets_of(whole.problem).worth[np.argsort(whole.order)] > 0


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
