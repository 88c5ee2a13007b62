"""Measures the flow-shop solver on Taillard's and the VRF instances, beside its peers.

    python -m benchmarks.flowshop SHARED [WORK ...]

Each solve has one thread, and as many run at once as there are cores; only PyJobShop runs alone,
on 8 workers. A distance is the percentage above the best known makespan.
"""

import argparse
import csv
import resource
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from benchmarks.flowshop_peers import iterated_greedy, pyjobshop
from tardy_core import flowshop
from tardy_core.flowshop.generators import uniform
from tardy_core.flowshop.schedule import makespan
from tardy_core.planning.flowshop import read_shops

PEERS = {"iterated greedy": iterated_greedy, "PyJobShop": pyjobshop}


class Case(NamedTuple):
    """A shop, and its best known makespan."""

    times: np.ndarray
    best: int


class Work(NamedTuple):
    """A benchmark: some cases, and the solvers that get them."""

    cases: list[Case]
    limits: dict[str, Callable[[int], float]]
    """For each solver, its seconds for so many operations."""


def cases_in(folder: Path, file: Callable[[dict], str], each: int) -> list[Case]:
    """The cases in `best_known.csv`; `file` names a row's file, which holds `each` shops."""
    rows = list(csv.DictReader((folder / "best_known.csv").read_text().splitlines()))
    shops = [shop for row in rows[::each] for shop in read_shops(folder / file(row))]
    return [Case(shop.times, int(row["best_known"])) for shop, row in zip(shops, rows, strict=True)]


def works(shared: Path) -> dict[str, Work]:
    """The benchmarks by name, with their data read from the folder `shared`."""
    folder = shared / "data/flowshop"
    taillard = cases_in(folder / "taillard", "tai{jobs}_{machines}.txt".format_map, 10)
    vrf = cases_in(folder / "vrf", "{name}_Gap.txt".format_map, 1)
    equal = dict.fromkeys(("Tardy", "iterated greedy"), lambda operations: operations * 0.003)
    return {
        "taillard-3": Work(taillard, equal),
        "taillard-30": Work(taillard[::5], {"Tardy": lambda operations: operations * 0.03}),
        "proofs": Work(taillard, {"Tardy": lambda operations: min(operations * 0.045, 18)}),
        "vrf": Work(vrf, equal),
        "pyjobshop": Work(taillard[::10], {"Tardy": lambda _: 0.6, "PyJobShop": lambda _: 60}),
    }


def solved(solver: str, case: Case, time_limit: float) -> dict:
    """One solve's row. Tardy's schedule and bound are checked; a peer is warmed up first."""
    jobs, machines = case.times.shape
    row = {"solver": solver, "jobs": jobs, "machines": machines, "proven": False}
    if solver == "Tardy":
        result = flowshop.solve(case.times, time_limit=time_limit, threads=1)
        flowshop.check(case.times, result)
        if result.lower_bound > case.best:
            raise AssertionError(f"the bound {result.lower_bound} is above {case.best}")
        order, row["proven"] = result.order, result.status == "optimal"
    else:
        PEERS[solver](uniform(5, 2, seed=0), 0.01)
        order = PEERS[solver](case.times, time_limit)
    distance = None if order is None else 100 * (makespan(case.times, order) / case.best - 1)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    return row | {"distance": distance, "megabytes": megabytes}


def measured(work: Work) -> Iterator[dict]:
    """A row a solve. Where several run at once the largest go first, so that they end together."""
    for solver, limit in work.limits.items():
        alone = solver == "PyJobShop"
        cases = sorted(work.cases, key=lambda case: case.times.size, reverse=not alone)
        limits = [limit(case.times.size) for case in cases]
        with ProcessPoolExecutor(1 if alone else None, get_context("spawn")) as pool:
            for row in pool.map(partial(solved, solver), cases, limits):
                print(*row.values(), file=sys.stderr, flush=True)
                yield row


def report(name: str, rows: pl.DataFrame) -> None:
    """Print the figures for each size and solver, and for each solver."""
    distance, count = pl.mean("distance").round(3), pl.len().alias("of")
    figures = distance, pl.sum("proven"), count, pl.max("megabytes")
    sizes = rows.group_by("solver", "jobs", "machines").agg(figures)
    sizes = sizes.sort("jobs", "machines", "solver")
    with pl.Config(tbl_formatting="MARKDOWN", tbl_rows=-1, tbl_hide_column_data_types=True):
        print(name, sizes, rows.group_by("solver").agg(figures), sep="\n", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("names", nargs="*", metavar="WORK")
    arguments = parser.parse_args()
    known = works(arguments.shared)
    for name in arguments.names or known:
        report(name, pl.DataFrame(list(measured(known[name])), infer_schema_length=None))
