"""The flow-shop solver's peers. Each takes durations and seconds, and returns an order."""

from itertools import pairwise
from time import perf_counter

import numpy as np
from numba import njit

from benchmarks.peers import WORKERS

REMOVED, TEMPERATURE = 4, 0.4
"""Ruiz and Stützle's d and T: the jobs taken out, and the temperature in tenths of a duration."""


def iterated_greedy(times: np.ndarray, time_limit: float) -> np.ndarray:
    """Ruiz and Stützle's (EJOR 177, 2007), with local search and Taillard's acceleration.

    It shares no code with the solver. It may overrun the limit by one iteration.
    """
    end, times = perf_counter() + time_limit, times.astype(np.int32)
    jobs, machines = times.shape
    room = np.zeros((2, jobs + 1, machines), np.int32)
    current = np.argsort(-times.sum(axis=1), kind="stable")
    spans = np.full(2, _start(times, current, room))
    best, batch = current.copy(), max(1_000_000 // (jobs * times.size), 1)
    while perf_counter() < end:
        _iterate(times, current, best, spans, room, batch)
    return best


@njit
def _start(times, order, room):
    np.random.seed(0)
    for length in range(len(order)):
        span = _insert(times, order, length, room)
    return _local_search(times, order, span, room)


@njit
def _iterate(times, current, best, spans, room, iterations):
    jobs, temperature = len(current), TEMPERATURE * times.mean() / 10
    for _ in range(iterations):
        order = current.copy()
        for gone in range(REMOVED):
            _to_end(order, np.random.randint(jobs - gone))
        for length in range(jobs - REMOVED, jobs):
            span = _insert(times, order, length, room)
        span = _local_search(times, order, span, room)
        if np.random.random() <= np.exp((spans[0] - span) / temperature):
            current[:], spans[0] = order, span
        if span < spans[1]:
            best[:], spans[1] = order, span


@njit
def _local_search(times, order, span, room):
    improved = True
    while improved:
        improved = False
        for job in np.random.permutation(len(order)):
            _to_end(order, np.argmax(order == job))
            new = _insert(times, order, len(order) - 1, room)
            span, improved = new, improved or new < span
    return span


@njit
def _to_end(order, place):
    job = order[place]
    for index in range(place, len(order) - 1):
        order[index] = order[index + 1]
    order[-1] = job


@njit
def _insert(times, order, length, room):
    """Move the job at `length` to its best place among those before it; return the makespan."""
    heads, tails, machines, job = room[0], room[1], times.shape[1], order[length]
    for count in range(length):
        first, last, head, tail = times[order[count]], times[order[length - 1 - count]], 0, 0
        for machine in range(machines):
            mirror = np.uint64(machines - 1 - machine)
            head = max(head, heads[count, machine]) + first[machine]
            tail = max(tail, tails[count, mirror]) + last[mirror]
            heads[count + 1, machine], tails[count + 1, mirror] = head, tail
    best, least, own = 0, 2**62, times[job]
    for place in range(length + 1):
        before, after, end, span = heads[place], tails[length - place], 0, 0
        for machine in range(machines):
            end = max(end, before[machine]) + own[machine]
            span = max(span, end + after[machine])
        if span < least:
            best, least = place, span
    for index in range(length, best, -1):
        order[index] = order[index - 1]
    order[best] = job
    return least


def pyjobshop(times: np.ndarray, time_limit: float) -> np.ndarray | None:
    """PyJobShop's permutation flow shop on CP-SAT; None if it finds no schedule."""
    from pyjobshop import Model

    model = Model()
    machines = [model.add_machine() for _ in range(times.shape[1])]
    for durations in times.tolist():
        job = model.add_job()
        tasks = [model.add_task(job) for _ in machines]
        for task, machine, duration in zip(tasks, machines, durations, strict=True):
            model.add_mode(task, machine, duration)
        for before, after in pairwise(tasks):
            model.add_end_before_start(before, after)
    for before, after in pairwise(machines):
        model.add_same_sequence(before, after)
    found = model.solve(time_limit=time_limit, display=False, num_workers=WORKERS).best.tasks
    return np.argsort([task.start for task in found[:: len(machines)]]) if found else None
