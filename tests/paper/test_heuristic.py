"""The drawn orders against equations 1 to 3, worked out in full."""

from collections import Counter
from itertools import permutations

import numpy as np
import pytest
from scipy.stats import chisquare

from tardy_core.flowshop.bayesian.optimiser import minimise, simplex
from tardy_core.flowshop.bayesian.sampler import Sampler
from tardy_core.flowshop.generators import uniform
from tardy_core.flowshop.schedule import makespan
from tardy_core.runtime.budget import Deadline


def probability(order, lengths, x):
    chance = 1.0
    for position in range(len(order)):
        left = np.array([lengths[job] for job in order[position:]], float)
        h = (left - left.min()) / np.ptp(left) if np.ptp(left) else np.ones(len(left))
        chance *= sum(share * h[0] ** n / (h**n).sum() for n, share in enumerate(x))
    return chance


def drawn_order(times, x, rng):
    sampler = Sampler(times, rng)
    sampler.draw(np.array(x), 1)
    return tuple(sampler.order.tolist())


@pytest.mark.parametrize(
    ("lengths", "x"),
    [
        ([7, 0, 20, 12], [0.3, 0.3, 0.4]),
        ([7, 0, 20, 12], [1.0]),
        ([7, 0, 20, 12], [0.0, 0.5, 0.0, 0.0, 0.0, 0.5]),
        ([5, 9, 5, 5], [0.0, 0.0, 1.0]),
        ([0, 0, 0], [0.2, 0.8]),
    ],
)
def test_each_order_comes_as_often_as_the_paper_says(lengths, x):
    rng, draws = np.random.default_rng(0), 5000
    seen = Counter(drawn_order(np.array(lengths)[:, None], x, rng) for _ in range(draws))
    chances = {order: probability(order, lengths, x) for order in permutations(range(len(lengths)))}
    possible = [order for order, chance in chances.items() if chance]
    assert set(seen) <= set(possible)
    expected = [draws * chances[order] for order in possible]
    assert chisquare([seen[order] for order in possible], expected).pvalue > 0.001


def test_f_k_is_the_least_of_k_and_tends_to_the_optimum():
    times, x = uniform(5, 4, 0, least=0), np.full(3, 1 / 3)
    sampler = Sampler(times, np.random.default_rng(0))
    optimum = min(makespan(times, np.array(order)) for order in permutations(range(5)))
    assert sampler.best_of(x, 1) > sampler.best_of(x, 5000) == optimum
    assert makespan(times, sampler.order) == optimum


@pytest.mark.parametrize("domain", [simplex(3), lambda rng, count: rng.random((count, 3))])
def test_the_optimiser_finds_the_bottom_of_a_noisy_bowl(domain):
    rng, bottom = np.random.default_rng(0), np.array([0.2, 0.1, 0.7])
    tuning = minimise(lambda x: ((x - bottom) ** 2).sum() + rng.normal(0, 0.03), domain, 60, rng)
    distances = np.linalg.norm(tuning.points - bottom, axis=1)
    assert len(tuning.values) == 60
    assert np.linalg.norm(tuning.best - bottom) < 0.15
    assert np.median(distances[30:]) < np.median(distances[:10]) / 2


def test_the_optimiser_takes_a_constant_and_stops_when_told():
    rng = np.random.default_rng(0)
    assert minimise(lambda x: 7, simplex(1), 25, rng).best == pytest.approx([1])
    assert len(minimise(lambda x: 7, simplex(3), 25, rng, stop=lambda: True).values) == 1


def test_the_deadline_cuts_an_order_short_and_leaves_it_whole():
    jobs = 100_000
    times = np.arange(jobs).reshape(-1, 1)
    sampler = Sampler(times, np.random.default_rng(0), Deadline(0))
    assert len(sampler.draw(np.ones(1), 1)) == 1
    assert sorted(sampler.order) == list(range(jobs))
    assert (sampler.order == np.arange(jobs)).mean() > 0.5
