"""Orders with several steps: the solver beside CP-SAT and PyJobShop, with every schedule checked.

    python -m benchmarks.routings [--orders 12 30 200 2000] [--cases 6] [--seconds 2] [--seed N]

The peers get ten times as long, and 8 workers.
"""

import argparse
from collections.abc import Callable
from contextlib import suppress
from time import perf_counter

import numpy as np

from benchmarks.peers import SOLVERS, WORKERS
from benchmarks.shops import of_windows
from tardy_core import InputError, Instance, Result, check, solve

SEED, LOADS, PEER_TIMES = 61_211, (1.0, 1.2, 1.4), 10


def routed(orders: int, case: int, seed: int = SEED) -> Instance:
    """Orders of 3 to 5 steps, each on one or two of 4 to 8 machines.

    The load is the work over the machines' time up to the last due dates. Even cases are released
    over that time, and due in 1.3 to 3 times their work; odd ones are all there from the start.
    """
    rng = np.random.default_rng([seed, orders, case])
    machines, steps = rng.integers(4, 9), rng.integers(3, 6, orders)
    order, last = np.arange(orders).repeat(steps), np.cumsum(steps) - 1
    duration = rng.integers(10, 121, len(order))
    work, span = np.bincount(order, duration), duration.sum() / machines / LOADS[case // 2 % 3]
    allowed = work * rng.uniform(1.3, 3, orders)
    release = rng.random(orders) * (span - allowed).clip(0) * (case % 2 == 0)
    due = (
        release + allowed if case % 2 == 0 else np.maximum(rng.uniform(0.3, 1, orders) * span, work)
    )
    machine = rng.integers(machines, size=len(order))
    times = release.astype(int)[order], duration, due.astype(int)[order]
    windows = np.column_stack([np.arange(len(order)), machine, *times])
    others = windows[rng.random(len(order)) < 0.5]
    others[:, 1] = (others[:, 1] + rng.integers(1, machines, len(others))) % machines
    others[:, 3] = others[:, 3] * rng.uniform(1, 1.3, len(others)) ** (case % 4 > 1)
    weight = np.zeros_like(order)
    weight[last] = rng.integers(1, 11, orders)
    later = np.flatnonzero(np.diff(order, prepend=-1) == 0)
    return of_windows(
        np.r_[windows, others], weight, machines=machines, after=np.c_[later, later - 1]
    )


def pyjobshop(instance: Instance, time_limit: float) -> tuple[float, bool]:
    """PyJobShop's late weight, and whether it is proven. A last step carries its order."""
    from pyjobshop import Model, SolveStatus

    model, last = Model(), np.flatnonzero(instance.weight)
    machines = [model.add_machine() for _ in range(instance.machines)]
    columns = instance.weight[last], instance.release[last], instance.due[last]
    orders = [
        model.add_job(weight=weight, release_date=release, due_date=due)
        for weight, release, due in np.column_stack(columns).tolist()
    ]
    tasks = [model.add_task(orders[each]) for each in np.searchsorted(last, range(len(instance)))]
    job, _, duration, _ = instance.windows
    for each, machine, length in np.c_[job, instance.window_machine, duration].tolist():
        model.add_mode(tasks[each], machines[machine], length)
    for each, before in instance.after.tolist():
        model.add_end_before_start(tasks[before], tasks[each])
    model.set_objective(weight_tardy_jobs=1)
    found = model.solve(time_limit=time_limit, display=False, num_workers=WORKERS)
    return found.objective, found.status == SolveStatus.OPTIMAL


def checked(solver: Callable[..., Result], instance: Instance, time_limit: float) -> Result:
    check(instance, result := solver(instance, time_limit=time_limit))
    return result


def cpsat(instance: Instance, time_limit: float) -> tuple[float, bool]:
    """The method `cp`, whose model leaves the late orders out. It refuses the largest shops."""
    with suppress(InputError):
        result = checked(SOLVERS["CP-SAT"], instance, time_limit)
        return result.objective, result.status == "optimal"
    return np.inf, False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--orders", type=int, nargs="+", default=[12, 30, 200, 2000])
    parser.add_argument("--cases", type=int, default=6)
    parser.add_argument("--seconds", type=float, default=2)
    parser.add_argument("--seed", type=int, default=SEED)
    options = parser.parse_args()
    solve(routed(12, 0, 0), time_limit=0.5)
    print("| orders | case | weight | Tardy | bound | s | CP-SAT | s | PyJobShop | s |")
    for orders in options.orders:
        for case in range(options.cases):
            ours = checked(solve, instance := routed(orders, case, options.seed), options.seconds)
            cells = [
                orders,
                case,
                instance.weight.sum(),
                ours.objective,
                ours.lower_bound,
                f"{ours.seconds:.2f}",
            ]
            for peer in (cpsat, pyjobshop):
                began, (late, proven) = perf_counter(), peer(instance, PEER_TIMES * options.seconds)
                if late < ours.lower_bound:
                    raise SystemExit(
                        f"the bound {ours.lower_bound} lies above a schedule of {late}"
                    )
                cells += [f"{late:.0f}{'*' * proven}", f"{perf_counter() - began:.1f}"]
            print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main()
