"""The methods `auto` and `greedy`, for jobs with predecessors."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib import import_module
from itertools import islice
from math import inf
from time import perf_counter

import numpy as np

from tardy_core.arranging.instances import stated
from tardy_core.arranging.problem import Placement
from tardy_core.arrays import Ints
from tardy_core.backends.cp.method import better_than, cp_shop
from tardy_core.errors import ClashError, InputError, UndecidedError
from tardy_core.jobshop.annealing import Annealing, improved, is_long
from tardy_core.jobshop.bound import Bound
from tardy_core.jobshop.construction import dispatched, nothing
from tardy_core.jobshop.parameters import Parameters
from tardy_core.jobshop.slices import groups_of, slices_of
from tardy_core.jobshop.targets import targets_of
from tardy_core.model.instance import Instance
from tardy_core.model.options import Options, Progress
from tardy_core.model.result import Answer
from tardy_core.model.tuned import parameters_for
from tardy_core.runtime.budget import Deadline, ThreadDeadline, deadline_for, nanoseconds
from tardy_core.runtime.interrupts import search_until_interrupted

_SECONDS_TO_FINISH_A_JOB, _NO_TIME = 4e-6, 1e-9
_SHARES_LEFT_OUT = (0, 0.1, 0.2, 0.3, 0.45, 0.6)
"""The first schedule is the best of those without these shares of the least worthwhile targets,
and of that with the required ones alone."""
_FIRST_SECONDS_A_JOB, _LONGEST_TRY = 1e-5, 200
"""The first search for the required jobs; the next ones double, up to so many times it."""
_SHARE_WITH_CUTS = 0.65
_FIRST_CYCLES = 5
"""So many cycles or passes come first. Only what they leave open is worth loading CP-SAT for."""
_BOUND_WORK_A_JOB, _BOUND_SHARE = 100_000, 0.1
"""The bound's work after each cycle, and its share of the time between passes."""


def auto(instance: Instance, options: Options) -> Answer:
    """Anneal, and prove by the Lagrangian bound or by CP-SAT."""
    solver = _Solver(instance, options, parameters_for(Parameters(), instance, options.model))
    with ThreadPoolExecutor(options.workers) as pool:
        long = is_long(solver.whole.problem)
        rounds = solver.passes(pool) if long else solver.cycles(pool)
        solver.run(lambda: list(islice(rounds, _FIRST_CYCLES)))
        if long:
            solver.run(lambda: list(rounds))
        elif not solver.over:
            solver.load_cpsat()
            solver.run(lambda: solver.prove_beside(rounds))
    return solver.answer()


def greedy(instance: Instance, options: Options) -> Answer:
    """Insert targets by weight over work, each with its predecessors."""
    solver = _Solver(instance, options, Parameters())
    if not is_long(solver.whole.problem):
        solver.searches[0].cool(solver.deadline.budget(), 1)
    return solver.answer()._replace(timed_out=solver.deadline.passed())


def annealed(instance: Instance, options: Options, parameters: Parameters) -> int:
    """The late weight that `auto` reaches in so much processor time, with no work on a proof."""
    solver = _Solver(instance, replace(options, threads=1), parameters)
    deadline = ThreadDeadline(options.time_limit)
    if is_long((search := solver.leader).problem):
        list(search.passes(deadline, 1, map))
    while not deadline.passed():
        search.cool(deadline.budget())
    return solver.late


class _Solver:
    """Holds the best schedule and bound so far, which another thread may read at any time."""

    def __init__(self, instance: Instance, options: Options, parameters: Parameters) -> None:
        self.loading, self.began = -perf_counter(), perf_counter()
        _warm_up()
        self.loading += perf_counter()
        self.instance, self.options = instance, options
        finishing = _SECONDS_TO_FINISH_A_JOB * len(instance)
        self.deadline = deadline_for(options.time_limit, finishing)
        self.whole = stated(instance)
        problem, targets = self.whole.problem, targets_of(self.whole.problem)
        self.bound, self.proven, self._proving = Bound(problem, targets), 0, False
        self.searches = [
            Annealing(problem, targets, nothing(problem), (options.seed, chain), parameters)
            for chain in range(1 if is_long(problem) else options.workers)
        ]
        if len(
            impossible := self.whole.order[
                instance.required[self.whole.order] & (targets.worth == 0)
            ]
        ):
            raise ClashError(impossible[:1])
        merit = targets.worth / targets.work
        for least in (*np.quantile(np.r_[merit[merit > 0], 0], _SHARES_LEFT_OUT), inf):
            self.searches[0].follow(dispatched(problem, targets, merit, least))
        if options.initial is not None:
            self.follow(options.initial, options.initial_machine)
        self.keep_required()

    @property
    def leader(self) -> Annealing:
        return max(self.searches, key=lambda search: search.value[:2])

    @property
    def late(self) -> int:
        return int(self.instance.weight.sum()) - int(self.leader.value.weight)

    @property
    def feasible(self) -> bool:
        return bool(self.leader.value.kept == self.instance.required.sum())

    @property
    def least(self) -> int:
        return max(self.bound.least, self.proven)

    @property
    def over(self) -> bool:
        return (self.feasible and self.late <= self.least) or self.deadline.passed()

    def standing(self) -> Progress:
        return Progress(perf_counter() - self.began - self.loading, self.late, self.least)

    def answer(self) -> Answer:
        if not self.feasible:
            raise UndecidedError
        answer = self.whole.answer(self.leader.best)
        return answer._replace(
            lower_bound=self.least, timed_out=self.late > self.least, loading=self.loading
        )

    def run(self, search: Callable[[], object]) -> None:
        search_until_interrupted(search, self.deadline, self.standing, self.options.progress)

    def follow(self, starts: Ints, machines: Ints | None) -> None:
        """Offer a schedule; each job takes a window on its machine that it fits."""
        (job, release, duration, due), tied = self.instance.windows, self.instance.window_machine
        machine = np.zeros_like(job) if machines is None else machines[job]
        start, elsewhere = starts[job], (tied >= 0) & (tied != machine)
        order = np.lexsort((duration, start + duration > due, start < release, elsewhere, job))
        window = order[np.unique(job[order], return_index=True)[1]]
        machine = np.where(tied >= 0, tied, machine.clip(0, self.instance.machines - 1))[window]
        self.searches[0].follow(self.whole.placement(Answer(starts, window, machine=machine)))

    def cycles(self, pool: Executor) -> Iterator[None]:
        """Cool the whole schedule on each thread that is free, again and again."""
        while not self.over:
            for search in self.searches:
                if search.value.kept < self.leader.value.kept:
                    search.follow(self.leader.best.copy())
            searches = self.searches[: max(len(self.searches) - self._proving, 1)]
            list(pool.map(lambda search: search.cool(self.deadline.budget()), searches))
            if self.feasible:
                work = _BOUND_WORK_A_JOB * len(self.instance)
                self.bound.improve(self.late, work, self.deadline.budget())
            yield

    def passes(self, pool: Executor) -> Iterator[None]:
        """Cool a long schedule in slices until the deadline."""
        spent, began = 0.0, perf_counter()
        for _ in self.searches[0].passes(self.deadline, self.options.workers, pool.map):
            owed = _BOUND_SHARE * ((now := perf_counter()) - began) - spent
            if self.feasible and owed > 0:
                self.bound.improve(self.late, nanoseconds(owed), self.deadline.budget())
                spent += perf_counter() - now
            if self.over:
                return
            yield

    def keep_required(self) -> None:
        """Search for the required jobs alone. If that fails, CP-SAT does it, or names a clash."""
        problem, search = self.whole.problem, self.searches[0]
        windows, seconds = problem.windows.copy(), _FIRST_SECONDS_A_JOB * len(self.instance)
        windows["weight"], most = 0, min(self.deadline.left() / 3, _LONGEST_TRY * seconds)
        while not self.feasible and seconds <= most:
            search.follow(improved(problem._replace(windows=windows), search.best, seconds))
            seconds *= 2
        if self.feasible or self.deadline.passed():
            return
        self.load_cpsat()
        weightless = self.instance.replace(weight=np.zeros_like(self.instance.weight))
        options = Options(self.deadline.left() or _NO_TIME, self.options.seed, backend="cpsat")
        with suppress(InputError):  # It is too large for that model.
            search.follow(self.whole.placement(cp_shop(weightless, options, False)))

    def load_cpsat(self) -> None:
        """The time that this takes is not counted."""
        began, left = perf_counter(), self.deadline.left()
        import_module("tardy_core.backends.cp.cpsat")
        self.deadline, self.loading = Deadline(left), self.loading + perf_counter() - began

    def prove_beside(self, cycles: Iterator[None]) -> None:
        """CP-SAT looks for better than the best, and starts again whenever the cycles find it."""
        self._proving = True
        with ThreadPoolExecutor(1) as beside:
            while not self.over:
                late, own = self.late, Deadline(self.deadline.left())
                proof = beside.submit(self._prove, late, own)
                while self.late == late and not (self.over or (proof.done() and proof.result())):
                    next(cycles, None)
                own.expire()
                if found := proof.result():
                    self.searches[0].follow(found)

    def _prove(self, late: int, deadline: Deadline) -> Placement | None:
        """With cuts and then without: each way proves what the other takes far longer over."""
        options = Options(seed=self.options.seed, threads=1, backend="cpsat")
        for with_cuts in (True, False):
            limit = replace(
                options, time_limit=deadline.left() * _SHARE_WITH_CUTS**with_cuts or _NO_TIME
            )
            try:
                found, bound = better_than(self.instance, late, with_cuts, deadline, limit)
            except InputError:  # It is too large for that model.
                break
            self.proven = max(self.proven, bound)
            if bound == late or (found and not found.timed_out):
                self.deadline.expire()
            if found or bound == late or deadline.passed():
                return self.whole.placement(found) if found else None
        return None


@cache
def _warm_up() -> None:
    """Call each kernel that the solver calls from Python; the others come with their callers."""
    problem, budget = (
        stated(Instance([0, 0], [1, 1], [2, 2], after=[(1, 0)])).problem,
        Deadline(inf).budget(),
    )
    targets = targets_of(problem)
    search = Annealing(problem, targets, dispatched(problem, targets, targets.work, 0), (0, 0))
    search.cool(budget, 1)
    list(slices_of(problem, targets, search.best, groups_of(problem), 2, np.random.default_rng(0)))
    Bound(problem, targets).improve(1, 1, budget)
