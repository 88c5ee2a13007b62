"""Learns the flow-shop search's parameters for each class of size, by Bayesian optimisation.

    python -m benchmarks.tuning [CLASS ...]

First the parameters of the beam's estimate are learned, on beams alone, and then those of the
search, on whole searches. Each set is written to the package's `learned.json` only if, on unseen
shops, it shortens the makespan by more than twice the standard error. Searches are given work, not
time, so this repeats exactly. All classes take about a quarter of an hour.
"""

import json
import sys
from functools import partial
from math import inf

import numpy as np
from numpy.random import Generator

from tardy_core.arrays import Floats, Ints
from tardy_core.flowshop.bayesian.optimiser import minimise
from tardy_core.flowshop.bounds import simple_bound
from tardy_core.flowshop.generators import uniform
from tardy_core.flowshop.initial_solution import beam_order
from tardy_core.flowshop.iterated_greedy.restarts import RestartSearch
from tardy_core.flowshop.parameters import LEARNED, EstimateParameters, Parameters
from tardy_core.flowshop.schedule import makespan
from tardy_core.flowshop.shop import shop_of
from tardy_core.runtime.budget import ENDLESS, Deadline

CLASSES = [f"{jobs}x{machines}" for machines in (50, 20, 10) for jobs in (400, 120, 50)]
SHOPS, UNSEEN_SEEDS = 16, 1000
"""How many shops are learned on, and as many tried; and the first seed of those that are tried."""
ESTIMATE_ROUNDS, ESTIMATE_OBSERVATIONS, OBSERVATION_WORK, LEAST_SHOPS = 10, 40, 40_000_000, 4
"""For the estimate: the rounds, the observations in each, and the work and shops of one."""
MARGIN, LEAST_SOFTNESS = 15, 0.5
"""How far a beam's target is below the known makespan; and the floor on a candidate's softness."""
SEARCH_OBSERVATIONS, SEARCH_SHOPS = 30, 3
"""For the search: the observations, and the shops of each."""

STEPS = EstimateParameters(0.4, 0.08, 0.15, 0.1, 0.4, 0.3, 0.06, 0.05, 0.12, 0.06, 0.15, 0.15, 0.0)
"""The standard deviation of the estimate's candidates, around the best point so far."""
RANGES = {
    "temperature": (0.01, 0.12),
    "removed": (1, 5),
    "window_share": (0.3, 0.95),
    "window": (20, 90),
    "groups": (2, 12),
    "restart_share": (0.2, 0.9),
    "target_margin": (0.3, 2),
}
"""The least and most of each of the search's parameters; candidates are log-uniform in them."""


def searched(times: Ints, parameters: Parameters, work: int) -> int:
    """The makespan after this much work, with no proof."""
    search, budget = RestartSearch(shop_of(times), parameters, [0]), Deadline(inf).budget()
    goal = simple_bound(times)
    search.construct(work, goal, budget)
    for _ in range(20):
        search.run(work // 20, goal, budget)
    return search.makespan


def learn_estimate(shops: list[Ints], known: list[int], rng: Generator) -> EstimateParameters:
    """Search in rounds, each near the last one's best. `known` has each shop's makespan to beat."""
    beams = OBSERVATION_WORK // shop_of(shops[0]).beam_work
    count = int(np.clip(beams // LEAST_SHOPS, LEAST_SHOPS, SHOPS))
    groups, best = max(beams // count, 1), EstimateParameters()

    def near(centre: EstimateParameters, point: Floats) -> EstimateParameters:
        values = (centre + np.multiply(STEPS, 5 * point - 2.5)).round(3).tolist()
        moved = EstimateParameters(*values)
        return moved._replace(softness=max(moved.softness, LEAST_SOFTNESS))

    def excess(centre: EstimateParameters, chosen: Ints, point: Floats) -> float:
        estimate, budget, ratios = near(centre, point), Deadline(inf).budget(), []
        for i in chosen:
            order = beam_order(shops[i], groups, known[i] - MARGIN, ENDLESS, estimate, rng, budget)
            ratios.append(makespan(shops[i], order) / known[i])
        return float(np.mean(ratios))

    def candidates(rng: Generator, count: int) -> Floats:
        return rng.normal(0.5, 0.17, (count, len(best)))

    for _ in range(ESTIMATE_ROUNDS):
        objective = partial(excess, best, rng.choice(SHOPS, count, replace=False))
        best = near(best, minimise(objective, candidates, ESTIMATE_OBSERVATIONS, rng).best)
    return best


def learn_search(
    shops: list[Ints], known: list[int], work: int, base: Parameters, rng: Generator
) -> Parameters:
    """`base`, with the best values within `RANGES` for searches of this much `work`."""
    low, high = np.array(list(RANGES.values())).T

    def at(point: Floats) -> Parameters:
        values = (low * (high / low) ** point).round(3).tolist()
        return base._replace(**dict(zip(RANGES, values, strict=True)))

    def excess(point: Floats) -> float:
        ratios = [searched(shops[i], at(point), work) / known[i] for i in range(SEARCH_SHOPS)]
        return float(np.mean(ratios))

    def candidates(rng: Generator, count: int) -> Floats:
        return rng.random((count, len(RANGES)))

    return at(minimise(excess, candidates, SEARCH_OBSERVATIONS, rng).best)


def learn(name: str) -> dict:
    """What wins for one class; prints its row."""
    (jobs, machines), rng = map(int, name.split("x")), np.random.default_rng(0)
    work = min(jobs * machines * 80_000, 300_000_000)
    shops = [uniform(jobs, machines, seed) for seed in range(SHOPS)]
    unseen = [uniform(jobs, machines, UNSEEN_SEEDS + seed) for seed in range(SHOPS)]
    known = [searched(times, Parameters(), work) for times in shops]
    kept, learned, row = Parameters(), {}, f"| {name} |"
    spans = np.array([searched(times, kept, work) for times in unseen])

    for stage in ("estimate", "search"):
        if stage == "estimate":
            trial = Parameters(estimate=learn_estimate(shops, known, rng))
            values = trial.estimate._asdict()
        else:
            trial = learn_search(shops, known, work, kept, rng)
            values = {field: getattr(trial, field) for field in RANGES}
        new = np.array([searched(times, trial, work) for times in unseen])
        gain = 100 * (1 - new / spans)
        error = gain.std(ddof=1) / SHOPS**0.5
        if wins := gain.mean() > 2 * error:
            kept, spans, learned[stage] = trial, new, values
        row += f" {gain.mean():.2f} ± {error:.2f}%{', kept' if wins else ''} |"
    print(row, flush=True)
    return learned


def main(names: list[str]) -> None:
    """Learn the classes of these `names`, and rewrite their entries in `learned.json`."""
    print("| class | the estimate's gain | the search's gain |\n|---|---|---|")
    for name in names:
        won = learn(name)
        learned = json.loads(LEARNED.read_bytes()) | {name: won}
        LEARNED.write_text(json.dumps(dict(sorted(learned.items())), indent=1) + "\n")


if __name__ == "__main__":
    main(sys.argv[1:] or CLASSES)
