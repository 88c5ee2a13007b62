"""Learns the flow-shop search's parameters for each class of size, by Bayesian optimisation.

    python -m benchmarks.tuning [CLASS ...]

First the beam's guide is learned, on beams alone, and then the chain's parameters, on whole
searches. Each is written to the package's `learned.json` only if, on unseen shops, it shortens the
makespan by more than twice the standard error. Searches are given work, not time, so this repeats
exactly. All classes take about a quarter of an hour.
"""

import json
import sys
from collections.abc import Callable
from functools import partial
from math import inf

import numpy as np

from tardy_core.flowshop.bayesian.optimiser import minimise
from tardy_core.flowshop.beam.estimate import Guide
from tardy_core.flowshop.bounds import simple_bound
from tardy_core.flowshop.generators import uniform
from tardy_core.flowshop.initial_solution import beam_order
from tardy_core.flowshop.iterated_greedy.restarts import Improver
from tardy_core.flowshop.parameters import LEARNED, Tuning
from tardy_core.flowshop.schedule import makespan
from tardy_core.flowshop.shop import shop_of
from tardy_core.runtime.budget import ENDLESS, Deadline

CLASSES = [f"{jobs}x{machines}" for machines in (50, 20, 10) for jobs in (400, 120, 50)]
SHOPS, UNSEEN_SEEDS = 16, 1000

GUIDE_STEPS = Guide(0.4, 0.08, 0.15, 0.1, 0.4, 0.3, 0.06, 0.05, 0.12, 0.06, 0.15, 0.15, 0.0)
"""The standard deviation of the candidates, around the best point so far."""
CHAIN_RANGES = {
    "temperature": (0.01, 0.12),
    "removed": (1, 5),
    "window_share": (0.3, 0.95),
    "window": (20, 90),
    "groups": (2, 12),
    "restart_share": (0.2, 0.9),
    "aim": (0.3, 2),
}


def searched(times: np.ndarray, tuning: Tuning, work: int) -> int:
    """The makespan after this much work, with no proof."""
    improver, budget = Improver(shop_of(times), tuning, [0]), Deadline(inf).budget()
    goal = simple_bound(times)
    improver.open(work, goal, budget)
    for _ in range(20):
        improver.run(work // 20, goal, budget)
    return improver.makespan


def learn_guide(shops: list[np.ndarray], known: list[int], random: np.random.Generator) -> Guide:
    """Each round searches around the last one's best, on other shops."""
    jobs, machines = shops[0].shape
    beams = 40_000_000 // (jobs * (jobs // 2 + 30) * (machines + 8))
    count = int(np.clip(beams // 4, 4, SHOPS))
    groups, guide = max(beams // count, 1), Guide()

    def near(centre: Guide, point: np.ndarray) -> Guide:
        moved = Guide(*(centre + np.multiply(GUIDE_STEPS, 5 * point - 2.5)).round(3).tolist())
        return moved._replace(softness=max(moved.softness, 0.5))

    def excess(centre: Guide, chosen: np.ndarray, point: np.ndarray) -> float:
        beam = partial(
            beam_order, guide=near(centre, point), random=random, budget=Deadline(inf).budget()
        )
        spans = [
            makespan(shops[i], beam(shops[i], groups, known[i] - 15, ENDLESS)) / known[i]
            for i in chosen
        ]
        return float(np.mean(spans))

    def candidates(rng: np.random.Generator, count: int) -> np.ndarray:
        return rng.normal(0.5, 0.17, (count, len(guide)))

    for _ in range(10):
        objective = partial(excess, guide, random.choice(SHOPS, count, replace=False))
        guide = near(guide, minimise(objective, candidates, 40, random).best)
    return guide


def learn_chain(
    excess: Callable[[Tuning], float], base: Tuning, random: np.random.Generator
) -> Tuning:
    low, high = np.array(list(CHAIN_RANGES.values())).T

    def at(point: np.ndarray) -> Tuning:
        values = (low * (high / low) ** point).round(3).tolist()
        return base._replace(**dict(zip(CHAIN_RANGES, values, strict=True)))

    def candidates(rng: np.random.Generator, count: int) -> np.ndarray:
        return rng.random((count, len(CHAIN_RANGES)))

    return at(minimise(lambda point: excess(at(point)), candidates, 30, random).best)


def learn(name: str) -> dict:
    """What wins for one class; prints its row."""
    (jobs, machines), random = map(int, name.split("x")), np.random.default_rng(0)
    work = min(jobs * machines * 80_000, 300_000_000)
    shops = [uniform(jobs, machines, seed) for seed in range(SHOPS)]
    unseen = [uniform(jobs, machines, UNSEEN_SEEDS + seed) for seed in range(SHOPS)]
    known = [searched(times, Tuning(), work) for times in shops]
    kept, learned, row = Tuning(), {}, f"| {name} |"
    spans = np.array([searched(times, kept, work) for times in unseen])

    def excess(tuning: Tuning) -> float:
        return float(np.mean([searched(shops[i], tuning, work) / known[i] for i in range(3)]))

    for part in ("guide", "chain"):
        if part == "guide":
            trial = Tuning(guide=learn_guide(shops, known, random))
            values = trial.guide._asdict()
        else:
            trial = learn_chain(excess, kept, random)
            values = {field: getattr(trial, field) for field in CHAIN_RANGES}
        new = np.array([searched(times, trial, work) for times in unseen])
        gain = 100 * (1 - new / spans)
        error = gain.std(ddof=1) / SHOPS**0.5
        if wins := gain.mean() > 2 * error:
            kept, spans, learned[part] = trial, new, values
        row += f" {gain.mean():.2f} ± {error:.2f}%{', kept' if wins else ''} |"
    print(row, flush=True)
    return learned


def main(names: list[str]) -> None:
    print("| class | the guide's gain | the chain's gain |\n|---|---|---|")
    for name in names:
        won = learn(name)
        learned = json.loads(LEARNED.read_bytes()) | {name: won}
        LEARNED.write_text(json.dumps(dict(sorted(learned.items())), indent=1) + "\n")


if __name__ == "__main__":
    main(sys.argv[1:] or CLASSES)
