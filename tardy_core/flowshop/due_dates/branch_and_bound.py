"""Searches depth first for an order whose cost is within limits, adding jobs to a prefix.

For the late weight it is enough to order the jobs that are on time, as the others can follow them.
For the makespan the search is *complete*: it places the late jobs too.
"""

from typing import NamedTuple

import numpy as np

from tardy_core.arrays import Floats, Ints
from tardy_core.flowshop.due_dates.problem import Cost, Problem, weight_if_late
from tardy_core.flowshop.model import NEVER
from tardy_core.flowshop.schedule import advance_from
from tardy_core.runtime.budget import WORK, Budget, spent
from tardy_core.runtime.jit import inlined, leaf
from tardy_core.runtime.sorting import pop, push

MAX_JOBS = 62
"""A set of jobs is the bits of one integer."""
_OPEN, _FOUND, _EXHAUSTED = range(3)
_DEPTH, _REMEMBERED, _MOST_LATE_WEIGHT, _MOST_MAKESPAN = range(4)
"""`Tree.state`."""
_WAITING, _LATE_WEIGHT, _NEXT, _FIRST_END = range(4)
"""A node: the jobs to be placed, the weight that is late so far, the next job to try, and the
soonest that a waiting job can be done. In the memory, `_NEXT` is the bucket's next node."""
_FRONT = 3
"""In the memory, the column at which a node's front begins."""
_BUCKETS, _MEMORY_BYTES = 262_139, 64_000_000
"""A prime number of buckets, and the room for the nodes that are remembered."""
_ROUNDING = 1e-9
"""As a share of all the weight, more than floating point can add to a bound."""


class BranchAndBound:
    """Looks for orders that cost no more than `most` in both measures."""

    def __init__(self, problem: Problem, most: Cost, complete: bool) -> None:
        self._problem, self._tree = problem, _tree_of(problem, complete)
        self.exhausted = False
        self.tighten(most)

    def tighten(self, most: Cost) -> None:
        """Go on with limits that are no higher than before."""
        self._tree.state[_MOST_LATE_WEIGHT], self._tree.state[_MOST_MAKESPAN] = most

    def run(self, work: int, budget: Budget) -> Ints | None:
        """Search for up to about this much `work`; the jobs in their turn, if it finds an order."""
        tree = self._tree
        outcome = _explore(self._problem, tree, budget[WORK] + work, budget)
        self.exhausted = outcome == _EXHAUSTED
        return tree.nodes[: tree.state[_DEPTH] + 1, _NEXT] - 1 if outcome == _FOUND else None


class Tree(NamedTuple):
    """A search that can be stopped and carried on."""

    complete: bool
    state: Ints
    nodes: Ints
    fronts: Ints
    """A node and its front for each depth."""
    head: Ints
    tail: Ints
    """`[machine, job]`: the job's earliest start there, and its work on the later machines."""
    by_head: Ints
    by_deadline: Ints
    """For each machine, the jobs by falling head, and by the latest that they can leave it."""
    rank: Ints
    """`[machine, job]`: 0 for the job with the least weight for its time there."""
    buckets: Ints
    memory: Ints
    """The nodes that have been entered, from row 1 on."""
    heap: Ints
    kept: Ints
    raised: Ints
    """These three are room for `_least_late_weight` and `_enter`."""


def _tree_of(problem: Problem, complete: bool) -> Tree:
    times, (jobs, machines) = problem.times.T, problem.times.shape
    head = problem.release + times.cumsum(axis=0) - times
    tail = times.sum(axis=0) - times.cumsum(axis=0)
    density: Floats = np.divide(
        problem.weight, times, out=np.full(times.shape, np.inf), where=times > 0
    )
    nodes = np.zeros((jobs + 1, 4), np.int64)
    waiting = range(jobs) if complete else problem.by_due.tolist()
    nodes[0, _WAITING], nodes[0, _FIRST_END] = sum(1 << job for job in waiting), NEVER
    keys = -head, problem.due - tail, density.argsort(axis=1)
    by_head, by_deadline, rank = (np.ascontiguousarray(each.argsort(axis=1)) for each in keys)
    width = _FRONT + machines
    return Tree(
        complete=complete,
        state=np.zeros(4, np.int64),
        nodes=nodes,
        fronts=np.zeros((jobs + 1, machines), np.int64),
        head=np.ascontiguousarray(head),
        tail=np.ascontiguousarray(tail),
        by_head=by_head,
        by_deadline=by_deadline,
        rank=rank,
        buckets=np.zeros(_BUCKETS, np.int64),
        memory=np.empty((_MEMORY_BYTES // (8 * width), width), np.int64),
        heap=np.zeros(jobs + 1, np.int64),
        kept=np.zeros(jobs, np.int64),
        raised=np.zeros(machines, np.int64),
    )


@leaf
def _explore(problem: Problem, tree: Tree, until: int, budget: Budget) -> int:
    """A job is not tried if another could be done before its release: that one loses nothing."""
    state, jobs = tree.state, len(problem.times)
    while state[_DEPTH] >= 0 and not spent(budget, until):
        node = tree.nodes[state[_DEPTH]]
        job = node[_NEXT]
        node[_NEXT] += 1
        if job == jobs:
            state[_DEPTH] -= 1
        elif (
            _has(node[_WAITING], job)
            and problem.release[job] <= node[_FIRST_END]
            and _enter(problem, tree, job, budget)
        ):
            if not tree.nodes[state[_DEPTH] + 1, _WAITING]:
                return _FOUND
            state[_DEPTH] += 1
    return _OPEN if state[_DEPTH] >= 0 else _EXHAUSTED


@inlined
def _has(jobs: int, job: int) -> bool:
    return bool(jobs >> job & 1)


@leaf
def _enter(problem: Problem, tree: Tree, job: int, budget: Budget) -> bool:
    """Write the child that adds the job, and say whether it may lead to an order within limits.

    Its front is raised to the earliest start of any waiting job, which changes no schedule.
    """
    depth, raised, most_late_weight = tree.state[_DEPTH], tree.raised, tree.state[_MOST_LATE_WEIGHT]
    node, child, front = tree.nodes[depth], tree.nodes[depth + 1], tree.fronts[depth + 1]
    makespan = advance_from(problem.release[job], tree.fronts[depth], problem.times[job], front)
    late_weight = node[_LATE_WEIGHT] + weight_if_late(problem, job, makespan)
    waiting, hopeful, doomed, first_end = node[_WAITING] & ~(1 << job), 0, 0, NEVER
    for machine in range(len(front)):
        raised[machine] = NEVER
    for other in range(len(problem.times)):
        if not _has(waiting, other):
            continue
        end = advance_from(problem.release[other], front, problem.times[other], tree.fronts[-1])
        budget[WORK] += 3 * len(front) + 6
        if end <= problem.due[other]:
            hopeful |= 1 << other
        elif tree.complete:
            doomed += problem.weight[other]
        else:
            waiting, late_weight = waiting & ~(1 << other), late_weight + problem.weight[other]
            continue
        makespan, first_end = max(makespan, end), min(first_end, end)
        for machine in range(len(front)):
            start = tree.fronts[-1, machine] - problem.times[other, machine]
            raised[machine] = min(raised[machine], start)
    budget[WORK] += 2 * len(problem.times) + 20
    child[_WAITING], child[_LATE_WEIGHT] = waiting, late_weight
    child[_NEXT], child[_FIRST_END] = 0, first_end
    room = most_late_weight - late_weight - doomed
    if room < 0 or makespan > tree.state[_MOST_MAKESPAN]:
        return False
    if not waiting:
        return True
    for machine in range(len(front)):
        front[machine] = raised[machine]
    for machine in range(len(front) * tree.complete):
        budget[WORK] += 2 * len(problem.times)
        least = _least_makespan(problem, tree, machine, front[machine], waiting)
        if least > tree.state[_MOST_MAKESPAN]:
            return False
    room_and_rounding = room + _ROUNDING * sum(problem.weight)
    for machine in range(len(front)):
        budget[WORK] += 8 * len(problem.times)
        if _least_late_weight(problem, tree, machine, front[machine], hopeful) > room_and_rounding:
            return False
    return _remember(tree, child, front, budget)


@inlined
def _least_makespan(problem: Problem, tree: Tree, machine: int, free: int, waiting: int) -> int:
    """The jobs that reach a machine from some moment on all run there, and the last has a tail."""
    least, work, tail = 0, 0, NEVER
    for job in tree.by_head[machine]:
        if _has(waiting, job):
            work, tail = work + problem.times[job, machine], min(tail, tree.tail[machine, job])
            least = max(least, max(free, tree.head[machine, job]) + work + tail)
    return least


@inlined
def _least_late_weight(problem: Problem, tree: Tree, machine: int, free: int, jobs: int) -> float:
    """The weight that one machine loses if all these jobs are there, and may be on time in part.

    Up to each deadline the work must fit, and it is cheapest to give up the least dense so far.
    """
    heap, kept, rank = tree.heap, tree.kept, tree.rank[machine]
    size, end, lost = 0, free, 0.0
    for job in tree.by_deadline[machine]:
        if not (_has(jobs, job) and problem.weight[job] and problem.times[job, machine]):
            continue
        kept[job] = problem.times[job, machine]
        size, end = push(heap, size, rank, job), end + kept[job]
        deadline = problem.due[job] - tree.tail[machine, job]
        while end > deadline and size:
            cheapest = heap[0]
            part = min(kept[cheapest], end - deadline)
            lost += part / problem.times[cheapest, machine] * problem.weight[cheapest]
            kept[cheapest] -= part
            end -= part
            if not kept[cheapest]:
                size = pop(heap, size, rank)
    return lost


@inlined
def _remember(tree: Tree, node: Ints, front: Ints, budget: Budget) -> bool:
    """False if an earlier node had the same jobs waiting, no more late weight and no later front.

    That node is no ancestor, so all that could follow it has been searched.
    """
    bucket = node[_WAITING] % _BUCKETS
    row = tree.buckets[bucket]
    while row:
        other = tree.memory[row]
        dominates = other[_WAITING] == node[_WAITING] and other[_LATE_WEIGHT] <= node[_LATE_WEIGHT]
        for machine in range(len(front)):
            dominates &= other[_FRONT + machine] <= front[machine]
        if dominates:
            return False
        row = other[_NEXT]
        budget[WORK] += len(front) + 20
    if tree.state[_REMEMBERED] + 1 < len(tree.memory):
        tree.state[_REMEMBERED] += 1
        new = tree.memory[tree.state[_REMEMBERED]]
        new[_WAITING], new[_LATE_WEIGHT] = node[_WAITING], node[_LATE_WEIGHT]
        new[_NEXT], tree.buckets[bucket] = tree.buckets[bucket], tree.state[_REMEMBERED]
        for machine in range(len(front)):
            new[_FRONT + machine] = front[machine]
    return True
