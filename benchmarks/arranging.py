"""Measures the arranging of plans: `python -m benchmarks.arranging [PART ...] [--seconds 30]`."""

import argparse
from collections.abc import Iterator
from itertools import pairwise, product
from math import inf
from time import perf_counter
from typing import NamedTuple

import numpy as np
import polars as pl

from tardy_core import Instance, Result, solve
from tardy_core.planning import Jobs, Plan, Reading, Upload, make_plan, read_jobs
from tardy_core.planning.output.files import encode

SEED, LOAD, FAMILIES = 83_077, 1.3, 4
SHOPS = {"1 machine": (1, False), "3 machines": (3, False), "2 with set-ups": (2, True)}


class Book(NamedTuple):
    """An order book in minutes. A third of the jobs have a release, and a few are overdue."""

    size: int
    shop: str
    weighted: bool
    seed: int = 0

    def table(self) -> pl.DataFrame:
        rng = np.random.default_rng([SEED, self.size, self.weighted, self.seed])
        duration = rng.integers(1, 33, self.size) * 15
        span = duration.sum() / SHOPS[self.shop][0] / LOAD
        due = (rng.uniform(-0.05, 1.1, self.size) * span).astype(int)
        release = due * rng.uniform(0, 0.7, self.size) * (rng.random(self.size) < 1 / 3)
        columns = {"release": release.clip(0).astype(int), "duration": duration, "due": due}
        return pl.DataFrame(columns).with_columns(
            job=pl.format("J{}", pl.int_range(self.size)),
            weight=rng.integers(1, 11 if self.weighted else 2, self.size),
            family=rng.integers(FAMILIES, size=self.size),
        )

    def jobs(self, table: pl.DataFrame | None = None, **options: object) -> Jobs:
        machines, has_setups = SHOPS[self.shop]
        times = np.random.default_rng(SEED).integers(1, 7, (FAMILIES, FAMILIES)) * 15
        rows = (f"{a},{b},{time * (a != b)}" for (a, b), time in np.ndenumerate(times))
        setups = Upload("setups.csv", "\n".join(["from,to,duration", *rows]).encode())
        reading = Reading(machines=machines, changeovers=setups if has_setups else None, **options)
        return read_jobs(self.table() if table is None else table, reading)


def timed_plan(jobs: Jobs, time_limit: float = 2) -> tuple[Plan, float]:
    """The plan, and the seconds that it took beyond the solve."""
    solving = []

    def solver(instance: Instance) -> Result:
        began, result = perf_counter(), solve(instance, time_limit=time_limit)
        solving.append(perf_counter() - began)
        return result

    began, plan = perf_counter(), make_plan(jobs, solver, time_limit=time_limit)
    return plan, perf_counter() - began - sum(solving)


def cpsat(
    instance: Instance, hint: Result, most: int | None, seconds: float
) -> tuple[float, float]:
    """CP-SAT's weighted lateness with at `most` this late weight, and its bound."""
    from ortools.sat.python import cp_model

    model, jobs = cp_model.CpModel(), range(len(instance))
    release, duration, due, weight = (
        getattr(instance, name).tolist() for name in ("release", "duration", "due", "weight")
    )
    horizon = max(release) + sum(duration) + len(instance) * int(instance.setups.max(initial=0))
    start = [model.new_int_var(release[job], horizon, "") for job in jobs]
    lateness = [model.new_int_var(0, 2 * horizon, "") for _ in jobs]
    late = [model.new_bool_var("") for _ in jobs]
    for job in jobs:
        model.add(lateness[job] >= start[job] + duration[job] - due[job])
        model.add(lateness[job] == 0).only_enforce_if(~late[job])
        model.add_hint(start[job], int(hint.start[job]))
        model.add_hint(late[job], bool(hint.tardy[job]))
        model.add_hint(lateness[job], max(int(hint.end[job]) - due[job], 0))
    runs = [model.new_fixed_size_interval_var(start[job], duration[job], "") for job in jobs]
    model.add_cumulative(runs, [1] * len(runs), instance.machines)
    if instance.setups.any():
        order = np.argsort(hint.start)
        routes = (order[hint.machine[order] == each] for each in range(instance.machines))
        hinted = {pair for route in routes for pair in pairwise([-1, *route, -1])}
        pairs = [pair for pair in product([-1, *jobs], repeat=2) if pair[0] != pair[1]]
        arcs = {pair: model.new_bool_var("") for pair in pairs}
        for (one, other), follows in arcs.items():
            model.add_hint(follows, (one, other) in hinted)
            if min(one, other) >= 0:
                gap = duration[one] + int(instance.setups[*instance.family[[one, other]]])
                model.add(start[other] >= start[one] + gap).only_enforce_if(follows)
        model.add_multiple_circuit([(a + 1, b + 1, arc) for (a, b), arc in arcs.items()])
        model.add(sum(arcs[-1, job] for job in jobs) <= instance.machines)
    if most is not None:
        model.add(cp_model.LinearExpr.weighted_sum(late, weight) <= most)
    model.minimize(cp_model.LinearExpr.weighted_sum(lateness, weight))
    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds, solver.parameters.num_workers = seconds, 8
    found = solver.solve(model) in (cp_model.OPTIMAL, cp_model.FEASIBLE)
    return solver.objective_value if found else inf, solver.best_objective_bound


def lateness(seconds: float) -> Iterator[str]:
    yield "| jobs | shop | weights | added s | lateness over CP-SAT's |"
    for size, (turn, shop) in product((25, 60, 200), enumerate(SHOPS)):
        book = Book(size, shop, weighted=bool((turn + size // 60) % 2))
        plan, added = timed_plan(jobs := book.jobs())
        hint = solve(jobs.instance, time_limit=2)
        hint = plan.result if hint.objective > plan.result.objective else hint
        peer = cpsat(jobs.instance, hint, plan.result.objective, seconds)[0]
        ratio = float(plan.weighted_lateness) / peer
        yield f"| {size} | {shop} | {'1-10' if book.weighted else 1} | {added:.2f} | {ratio:.3f} |"


def tardiness(seconds: float) -> Iterator[str]:
    yield "| jobs | shop | s | gap | objective over CP-SAT's | CP-SAT's gap |"
    for size, shop in product((15, 40, 200), SHOPS):
        jobs = Book(size, shop, weighted=True).jobs(objective="tardiness")
        plan = timed_plan(jobs, time_limit=1)[0]
        peer, bound = cpsat(jobs.instance, solve(jobs.instance, "greedy"), None, seconds / 3)
        gap, ratio = 1 - plan.lower_bound / plan.objective, float(plan.objective) / peer
        figures = f"{plan.result.seconds:.2f} | {gap:.1%} | {ratio:.3f} | {1 - bound / peer:.0%}"
        yield f"| {size} | {shop} | {figures} |"


def rush(_: float) -> Iterator[str]:
    yield "| shop | proven | mean moved | most moved | moved with nothing changed |"
    for shop in SHOPS:
        moved, idle, proven = [], [], 0
        for seed in range(12):
            book = Book(120, shop, bool(seed % 2), seed)
            previous = Upload("plan.csv", encode(timed_plan(book.jobs(), 1)[0], ".csv"))
            table, due = book.table(), int(book.table()["due"].quantile(0.1 + seed / 20) or 0)
            order = {"job": pl.lit("RUSH"), "release": 0, "duration": 360, "due": due, "weight": 20}
            table = pl.concat([table, table.head(1).with_columns(**order)], how="vertical_relaxed")
            plan = timed_plan(book.jobs(table, previous=previous), 1)[0]
            moved.append(plan.moved.sum())
            idle.append(timed_plan(book.jobs(previous=previous), 1)[0].moved.sum())
            proven += plan.status == "optimal"
        yield f"| {shop} | {proven}/12 | {np.mean(moved):.1f} | {max(moved)} | {max(idle)} |"


def scale(_: float) -> Iterator[str]:
    yield "| jobs | shop | added s | lateness over the bare solve's |"
    for size, shop in product((2_000, 15_000, 100_000), SHOPS):
        plan, added = timed_plan(jobs := Book(size, shop, weighted=True).jobs())
        instance = jobs.instance
        bare = instance.weight @ (solve(instance, time_limit=2).end - instance.due).clip(0)
        yield f"| {size:,} | {shop} | {added:.2f} | {float(plan.weighted_lateness) / bare:.2f} |"


PARTS = {part.__name__: part for part in (lateness, tardiness, rush, scale)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--seconds", type=float, default=30, help="CP-SAT's time limit")
    arguments = parser.parse_args()
    timed_plan(Book(9, "3 machines", weighted=True).jobs(objective="tardiness"))
    for name in arguments.parts:
        for row in PARTS[name](arguments.seconds):
            print(row, flush=True)
