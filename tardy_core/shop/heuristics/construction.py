"""Builds first schedules: by greedy insertion, by dispatching, and from a caller's own starts."""

import numpy as np

from tardy_core.arrays import Flags, Ints
from tardy_core.model.instance import ANY
from tardy_core.runtime.budget import Budget, out_of_time
from tardy_core.runtime.jit import inlined, kernel
from tardy_core.runtime.sorting import argsort, pop, push
from tardy_core.shop.heuristics.insertion import Costs, best_place
from tardy_core.shop.heuristics.routes import insert, routes_of, schedule_of
from tardy_core.shop.machines import FOREVER, earliest_end, setup
from tardy_core.shop.problem import Problem, Schedule, eligible, empty_schedule

_GREEDY_COSTS = Costs(waiting=0.2, slack=-0.01, noise=0.0, places=64)

_SETUP_PENALTY = 2
"""In dispatching, a set-up counts this many times, beside the time at which the job would end."""


def greedy_schedule(problem: Problem, kept: Schedule, budget: Budget) -> Schedule:
    """`kept` with each job inserted that fits: the required first, then by weight for its time."""
    jobs = np.flatnonzero(np.diff(problem.first))
    shortest = np.minimum.reduceat(problem.windows["duration"], problem.first[jobs])
    order = jobs[np.lexsort((-problem.weight[jobs] / shortest, ~problem.required[jobs]))]
    room = 8 * len(jobs) // len(problem.machines.each) + 500
    return _inserted(problem, kept, order[kept.window[order] < 0], room, budget)


@kernel
def _inserted(problem: Problem, kept: Schedule, order: Ints, room: int, budget: Budget) -> Schedule:
    routes, random = routes_of(problem, kept, room), np.zeros(1, np.uint64)
    every = np.ones(len(routes.size), np.bool_)
    for job in order:
        place = best_place(problem, routes, job, every, _GREEDY_COSTS, random, budget)
        if place.window >= 0:
            insert(problem, routes, place.machine, place.position, place.window, budget)
        if out_of_time(budget):
            break
    return schedule_of(routes, len(problem.weight))


@kernel
def dispatched(problem: Problem, chosen: Flags) -> Schedule:
    """Append the released `chosen` job that is due first, each time, where it ends soonest."""
    jobs, each = len(chosen), problem.machines.each.copy()
    release, due = np.full(jobs, FOREVER), np.zeros(jobs, np.int64)
    for window in problem.windows:
        job = window["job"]
        if chosen[job] and window["weight"] == problem.weight[job]:
            release[job], due[job] = (
                min(release[job], window["release"]),
                max(due[job], window["due"]),
            )
    schedule, by_release, heap = empty_schedule(jobs), argsort(release), np.empty(jobs, np.int64)
    time = waiting = arrived = 0
    while waiting or (arrived < jobs and release[by_release[arrived]] < FOREVER):
        time = time if waiting else max(time, release[by_release[arrived]])
        while arrived < jobs and release[by_release[arrived]] <= time:
            waiting, arrived = push(heap, waiting, due, by_release[arrived]), arrived + 1
        job = heap[0]
        waiting = pop(heap, waiting, due)
        time = max(time, _append(problem, each, schedule, job, ANY, FOREVER))
    return schedule


@kernel
def followed(problem: Problem, start: Ints, machine: Ints) -> Schedule:
    """The jobs in the order of these starts, on these machines or any, as far as they fit."""
    each, schedule = problem.machines.each.copy(), empty_schedule(len(start))
    for job in argsort(start):
        _append(problem, each, schedule, job, machine[job], start[job])
    return schedule


@inlined
def _append(
    problem: Problem, each: Ints, schedule: Schedule, job: int, wanted: int, start: int
) -> int:
    """Run the job after those so far, on the machine `wanted`, in a window that holds `start`.

    `each` has the machines' states. With `FOREVER` for `start`, the job runs only if on time.
    Returns about when the next of its machines is free.
    """
    least, soonest, second = (FOREVER, FOREVER), FOREVER, FOREVER
    family = finish = 0
    for index in range(problem.first[job], problem.first[job + 1]):
        window = problem.windows[index]
        release, duration, due = window["release"], window["duration"], window["due"]
        if not (
            release <= start <= due - duration
            if start < FOREVER
            else window["weight"] == problem.weight[job]
        ):
            continue
        for machine in eligible(window["machine"], len(each)):
            free = each[machine]["free"]
            soonest, second = min(soonest, free), min(second, max(soonest, free))
            pause = setup(problem.machines, machine, each[machine]["family"], window["family"])
            end = earliest_end(problem.machines, machine, free, pause, release, duration)
            cost = -window["weight"], end + _SETUP_PENALTY * pause
            if end <= due and (wanted < 0 or wanted == machine) and cost < least:
                least, family, finish = cost, window["family"], end
                schedule.window[job], schedule.machine[job] = index, machine
                schedule.start[job] = end - duration
    if schedule.window[job] < 0:
        return 0
    own = each[schedule.machine[job]]
    following = second if own["free"] == soonest else soonest
    own["free"], own["family"] = finish, family
    return min(following, finish)
