"""Depth-first branch and bound: is there an order with a makespan below a limit?

A node is a prefix and a suffix. On each machine, any order that completes it takes at least the
prefix's front, all the work left, and the suffix's front. A job may come next on a side only if
that sum stays below the limit on every machine. Every completion has some job next on each side,
so branching on either loses nothing; the search takes the side whose children have less slack.
"""

from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from tardy_core.arrays import Floats, Ints
from tardy_core.flowshop.bounds import least_heads
from tardy_core.flowshop.shop import Times
from tardy_core.runtime.budget import WORK, Budget, spent
from tardy_core.runtime.jit import inlined, leaf
from tardy_core.runtime.simd import BYTES, below, broadcast, lanes_of, load, lowest_bit, store

OPEN, FOUND, EXHAUSTED = range(3)
_DEPTH, _SUBTREE = range(2)
"""`Tree.state`: where the search stands, and how many shared-out subtrees it has met."""
_SIDE, _JOB, _NEXT, _END = range(4)
_SUBTREES_A_WORKER = 4096
"""The tree is shared out in about this many subtrees a worker, so that all get as much to do."""


class DecisionSearch:
    """Decides whether an order has a makespan below `limit`; `workers` threads share the tree."""

    def __init__(self, line: Times, limit: int, workers: int) -> None:
        self.limit, columns = limit, columns_of(line)
        self._trees = [tree_of(line, columns, limit, worker, workers) for worker in range(workers)]
        self._states, self._work = [OPEN] * workers, [0] * workers
        self._history = [(0, 0.0)]

    def run(self, worker: int, work: int, budget: Budget) -> int:
        """Search one worker's subtrees for about this much `work`; return the work that it took."""
        began = budget[WORK]
        if self._states[worker] == OPEN:
            self._states[worker] = explore(self._trees[worker], began + work, budget)
        self._work[worker] += (done := int(budget[WORK] - began))
        return done

    @property
    def work(self) -> int:
        """The most that a worker has spent on it."""
        return max(self._work)

    @property
    def refuted(self) -> bool:
        """Whether it is proven that there is no such order."""
        return all(state == EXHAUSTED for state in self._states)

    def orders(self) -> list[Ints]:
        """The orders below the limit that the workers have found."""
        pairs = zip(self._trees, self._states, strict=True)
        return [order_found(tree) for tree, state in pairs if state == FOUND]

    def work_left(self) -> float:
        """An estimate, from the slowest worker's pace in the later half of the search so far."""
        progress = min(float(tree.progress[0]) for tree in self._trees)
        work, earlier = self._history[bisect_right(self._history, (self.work // 2, 2.0)) - 1]
        self._history.append((self.work, progress))
        return abs(1 - progress) * (self.work - work) / max(progress - earlier, 1e-30)


class Tree(NamedTuple):
    """One worker's share of a search, which can be stopped and carried on."""

    line: Times
    columns: Times
    limit: int
    worker: int
    workers: int
    state: Ints
    path: Ints
    """For each depth: the side, the job being tried, and its siblings' range in `children`."""
    children: Ints
    waiting: Ints
    """The jobs that are left, as bits: a word for each pair of vectors."""
    bounds: Times
    fronts: Times
    behind: Times
    """`[depth, side, machine]`: the work left, plus the other side's front."""
    share: Floats
    """For each depth, each child's share of the tree, if siblings were of equal size."""
    progress: Floats
    """The share of the tree that is done."""


def columns_of(line: Times) -> Times:
    """The durations as `[side, machine, job]`, padded, as vectors read past the last job."""
    room = np.zeros(line.size + 2 * BYTES, line.dtype)
    room[: line.size] = line.transpose(0, 2, 1).ravel()
    return room[: line.size].reshape(2, line.shape[2], -1)


def tree_of(line: Times, columns: Times, limit: int, worker: int, workers: int) -> Tree:
    """The root for one `worker`. They share out the nodes at which shares first become small."""
    (_, jobs, machines), pair = line.shape, 2 * BYTES // line.itemsize
    fronts, behind = np.zeros((2, jobs + 1, 2, machines), line.dtype)
    fronts[0] = [least_heads(times) for times in line]
    behind[0] = line.sum(axis=1) + fronts[0, ::-1, ::-1]
    waiting = [2 ** min(pair, jobs - first) - 1 for first in range(0, jobs, pair)]
    return Tree(
        line=line,
        columns=columns,
        limit=limit,
        worker=worker,
        workers=workers,
        state=np.zeros(2, np.int64),
        path=np.full((jobs + 1, 4), -1),
        children=np.empty(jobs * (jobs + 5) // 2, np.int64),
        waiting=np.array(waiting, np.int64),
        bounds=np.zeros(pair, line.dtype),
        fronts=fronts,
        behind=behind,
        share=np.ones(jobs + 1),
        progress=np.zeros(1),
    )


@leaf
def explore(tree: Tree, until: int, budget: Budget) -> int:
    """Search until an order is `FOUND`, the tree is `EXHAUSTED`, or work reaches `until`."""
    path, depth, jobs = tree.path, tree.state[_DEPTH], tree.line.shape[1]
    small = 1 / (_SUBTREES_A_WORKER * tree.workers)
    while 0 <= depth < jobs and not spent(budget, until):
        above = tree.share[depth - 1] if depth else 1.0
        if path[depth, _NEXT] < 0:
            count = _branch(tree, depth, budget)
            tree.share[depth] = above / max(count, 1)
            tree.progress[0] += above * (count == 0)
        else:
            _toggle(tree, path[depth, _JOB])
        if tree.share[depth] < small <= above:
            _skip_others(tree, depth)
        if path[depth, _NEXT] == path[depth, _END]:
            depth -= 1
        else:
            _descend(tree, depth)
            depth += 1
    tree.state[_DEPTH] = depth
    return EXHAUSTED if depth < 0 else FOUND if depth == jobs else OPEN


def order_found(tree: Tree) -> Ints:
    """The order at the end of the path."""
    side, job = tree.path[:-1, _SIDE], tree.path[:-1, _JOB]
    return np.concatenate([job[side == 0], job[side == 1][::-1]])


@inlined
def _branch(tree: Tree, depth: int, budget: Budget) -> int:
    """List the node's children on the side with less slack, and return how many there are."""
    first = tree.path[depth - 1, _END] if depth else 0
    side = tree.path[depth - 1, _SIDE] if depth else 0
    end, slack = _list_children(tree, depth, side, first)
    if end > first:
        other_end, other_slack = _list_children(tree, depth, 1 - side, end)
        if other_slack < slack:
            for index in range(other_end - end):
                tree.children[first + index] = tree.children[end + index]
            side, end = 1 - side, first + other_end - end
    tree.path[depth, _SIDE], tree.path[depth, _NEXT], tree.path[depth, _END] = side, first, end
    budget[WORK] += (len(tree.waiting) + 1) * (tree.line.shape[2] + 8) * 2
    return end - first


@inlined
def _list_children(tree: Tree, depth: int, side: int, end: int) -> tuple[int, float]:
    """Add the jobs that may come next on this side; return the list's end, and their slack."""
    columns, front, behind = tree.columns[side], tree.fronts[depth, side], tree.behind[depth, side]
    lanes, limit, slack = lanes_of(columns), broadcast(columns, tree.limit), 0.0
    for word in range(len(tree.waiting)):
        if not tree.waiting[word]:
            continue
        low_end = high_end = low_bound = high_bound = broadcast(columns, 0)
        for machine in range(len(front)):
            free, after = broadcast(columns, front[machine]), broadcast(columns, behind[machine])
            low, high = max(low_end, free), max(high_end, free)
            low_bound, high_bound = max(low_bound, low + after), max(high_bound, high + after)
            low_end = low + load(columns[machine], 2 * word * lanes)
            high_end = high + load(columns[machine], (2 * word + 1) * lanes)
        store(tree.bounds, 0, low_bound)
        store(tree.bounds, lanes, high_bound)
        within_limit = below(low_bound, limit) | below(high_bound, limit) << lanes
        open_jobs = within_limit & tree.waiting[word]
        while open_jobs:
            index = lowest_bit(open_jobs)
            tree.children[end] = 2 * word * lanes + index
            end, slack = end + 1, slack + (tree.limit - tree.bounds[index])
            open_jobs &= open_jobs - 1
    return end, slack


@inlined
def _skip_others(tree: Tree, depth: int) -> None:
    """Pass over the children that are other workers'. All workers meet them in the same order."""
    while tree.path[depth, _NEXT] < tree.path[depth, _END]:
        tree.state[_SUBTREE] += 1
        if tree.state[_SUBTREE] % tree.workers == tree.worker:
            break
        tree.path[depth, _NEXT] += 1
        tree.progress[0] += tree.share[depth]


@inlined
def _descend(tree: Tree, depth: int) -> None:
    """Place the next child's job."""
    side, job = tree.path[depth, _SIDE], tree.children[tree.path[depth, _NEXT]]
    tree.path[depth, _JOB], tree.path[depth + 1, _NEXT] = job, -1
    tree.path[depth, _NEXT] += 1
    _toggle(tree, job)
    durations, end = tree.line[side, job], 0
    front, new_front = tree.fronts[depth, side], tree.fronts[depth + 1, side]
    behind, new_behind = tree.behind[depth, side], tree.behind[depth + 1, side]
    far, new_far = tree.fronts[depth, 1 - side], tree.fronts[depth + 1, 1 - side]
    far_behind, new_far_behind = tree.behind[depth, 1 - side], tree.behind[depth + 1, 1 - side]
    for machine in range(len(front)):
        start, mirror = max(end, front[machine]), np.uint64(len(front) - 1 - machine)
        end = start + durations[machine]
        new_far_behind[mirror] = far_behind[mirror] + start - front[machine]
        new_front[machine], new_far[machine] = end, far[machine]
        new_behind[machine] = behind[machine] - durations[machine]


@inlined
def _toggle(tree: Tree, job: int) -> None:
    """Take a job from those that are left, or give it back."""
    pair = 2 * lanes_of(tree.line)
    tree.waiting[job // pair] ^= 1 << job % pair
