"""Proves the least weighted lateness of a few jobs, by trying every way to put them in order.

The machine that is free first takes a job or no more, so each schedule is met once. Under
precedences that machine may have to wait for another, so there the jobs come in order of their
ends.
"""

from math import inf

import numpy as np

from tardy_core.arranging.lagrangian import ROUNDING, Prices, bucket_of, cheapest, paid_until
from tardy_core.arranging.problem import NONE, Placement, Problem, arcs_of, moment_of
from tardy_core.arranging.sequences import Sequences, append, clear, store
from tardy_core.arrays import Flags, Floats
from tardy_core.model.instance import ANY
from tardy_core.runtime.budget import WORK, Budget, spent
from tardy_core.runtime.jit import kernel, leaf
from tardy_core.shop.machines import FOREVER

MOST_JOBS = 60
_WORK_A_NODE, _WORK_A_JOB = 100, 2
_WORK_AN_ENTRY, _MOST_ENTRIES = 500, 2**21
"""The table of partial schedules has an entry for so much work, and at most so many."""
_SCATTER = 0x61C8864680B583EB

_LEVEL = np.dtype(
    [(name, np.int64) for name in ("choice", "job", "machine", "done", "moment")]
    + [("cost", np.float64)]
)
"""A node: the jobs that are `done`, as bits, their `cost`, and the last `job`, which ends at that
`moment`; or `NONE`, if it closes its `machine`. `choice` numbers its next child."""
_ENTRY = np.dtype([(name, np.int64) for name in ("done", "family", "end")] + [("cost", np.float64)])


@kernel
def branch_and_bound(
    problem: Problem,
    sequences: Sequences,
    relaxed: Problem,
    prices: Prices,
    best: Placement,
    least: float,
    work: int,
    budget: Budget,
) -> bool:
    """Put any schedule that costs under `least` into `best`; true if none is left untried.

    Costs are whole numbers, so a branch must promise a whole unit less. The `prices` are for the
    `relaxed` problem.
    """
    nodes, jobs, machines = sequences.nodes, len(best.end), len(problem.machines.each)
    until, linked = budget[WORK] + work, len(problem.successors.job) > 0
    pays = np.empty((len(prices.edges), jobs))
    for bucket, edge in enumerate(prices.edges):
        for job in range(jobs):
            pays[bucket, job] = cheapest(relaxed, prices, job, edge, budget)[0]
    levels, closed, depth = np.zeros(jobs + machines + 1, _LEVEL), np.zeros(machines, np.bool_), 0
    seen = np.zeros(min(work // _WORK_AN_ENTRY + 1, _MOST_ENTRIES) | 1, _ENTRY)
    levels[0]["moment"], choices = -FOREVER, len(problem.windows) * (machines if linked else 1)
    clear(problem, sequences)
    while not spent(budget, until):
        level, child, machine = levels[depth], levels[depth + 1], _first_free(sequences, closed)
        choice, level["choice"] = level["choice"], level["choice"] + 1
        budget[WORK] += _WORK_A_JOB * machines
        if choice > choices - linked or machine == NONE:
            if not depth:
                return True
            _take_back(sequences, closed, level["job"], level["machine"])
            depth -= 1
            continue
        job, machine = NONE, choice // len(problem.windows) if linked else machine
        child["done"], child["cost"], child["choice"], allowed = (
            level["done"],
            level["cost"],
            0,
            True,
        )
        if choice == choices:
            closed[machine] = True
        else:
            window = problem.windows[choice % len(problem.windows)]
            job = window["job"]
            if window["machine"] not in (ANY, machine) or not _is_next(problem, level["done"], job):
                continue
            append(problem, nodes, job, choice % len(problem.windows), machine, False)
            node = nodes[job]
            child["done"], child["cost"] = (
                level["done"] | 1 << job,
                level["cost"] + node["lateness"],
            )
            child["moment"] = moment_of(problem.clocks, node["period"], node["end"])
            in_turn = (child["moment"], job) > (level["moment"], level["job"])
            allowed = not node["violation"] and (in_turn or not linked)
        child["job"], child["machine"] = job, machine
        budget[WORK] += _WORK_A_NODE + _WORK_A_JOB * jobs
        if allowed and child["done"] == (1 << jobs) - 1:
            if child["cost"] < least:
                least = child["cost"]
                store(sequences, best)
        elif (
            allowed
            and child["cost"] + _to_come(sequences, prices, pays, closed, child["done"])
            <= least - 1
        ):
            last = nodes[nodes[jobs]["before"]]
            key = np.uint64(child["done"] * _SCATTER + last["family"])
            entry = seen[key % np.uint64(len(seen))]
            same = entry["done"] == child["done"] and entry["family"] == last["family"]
            dominated = same and entry["end"] <= last["end"] and entry["cost"] <= child["cost"]
            if machines > 1 or linked or not dominated:
                entry["done"], entry["family"] = child["done"], last["family"]
                entry["end"], entry["cost"], depth = last["end"], child["cost"], depth + 1
                continue
        _take_back(sequences, closed, job, machine)
    return False


@leaf
def _is_next(problem: Problem, done: int, job: int) -> bool:
    """Whether a job is not done, and all its predecessors are."""
    for arc in arcs_of(problem.predecessors, job):
        if not done >> problem.predecessors.job[arc] & 1:
            return False
    return not done >> job & 1


@leaf
def _first_free(sequences: Sequences, closed: Flags) -> int:
    nodes, first, time = sequences.nodes, NONE, FOREVER
    for machine in range(len(closed)):
        end = nodes[nodes[len(nodes) - len(closed) + machine]["before"]]["end"]
        if end < time and not closed[machine]:
            first, time = machine, end
    return first


@leaf
def _to_come(sequences: Sequences, prices: Prices, pays: Floats, closed: Flags, done: int) -> float:
    """A bound on the jobs that are not done: what they pay, less the time that is left."""
    nodes, jobs, first, left = sequences.nodes, pays.shape[1], len(prices.edges), 0.0
    for machine in range(len(closed)):
        if not closed[machine]:
            end, pool = nodes[nodes[jobs + machine]["before"]]["end"], prices.pool[machine]
            bucket = bucket_of(prices.edges, end)
            first = min(first, bucket)
            left += prices.paid[pool, -1] - paid_until(prices, pool, bucket, end)
    if first == len(prices.edges):
        return inf
    priced = 0.0
    for job in range(jobs):
        if not done >> job & 1:
            priced += pays[first, job]
    error = ROUNDING * (left + jobs * prices.paid[0, -1])
    return float(max(priced * (1 - ROUNDING) - left - error, 0.0))


@leaf
def _take_back(sequences: Sequences, closed: Flags, job: int, machine: int) -> None:
    nodes = sequences.nodes
    if job == NONE:
        closed[machine] = False
    elif nodes[job]["before"] != NONE:
        nodes[nodes[job]["before"]]["after"] = nodes[job]["after"]
        nodes[nodes[job]["after"]]["before"] = nodes[job]["before"]
