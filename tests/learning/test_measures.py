import numpy as np
import pytest
from scipy.special import expit

from tardy_core import Batch, Instance, solve_many
from tardy_core.generators import FAMILIES
from tardy_core.learning.examples import Examples
from tardy_core.learning.thesis.calibration import fit_scaling, reliability
from tardy_core.learning.thesis.optima import with_other_optima
from tardy_core.learning.thesis.prediction import Prediction, accuracy, tardy_jobs
from tardy_core.pipeline.resample import cap_groups
from tests.brute import optimum


def test_the_accuracies_count_whole_instances():
    batch = Batch.of([Instance([0] * 3, [1] * 3, [2] * 3)] * 3)
    prediction = Prediction(np.tile([-3.0, -1.0, -2.0], 3), np.array([1, 1, 2]))
    assert tardy_jobs(prediction, batch).tolist() == [0, 1, 0, 0, 1, 0, 0, 1, 1]
    first, second = np.array([[0, 1, 0, 1, 0, 0, 0, 1, 0], [0, 1, 0] * 3], bool)
    assert accuracy(prediction, Examples(batch, first)) == (1 / 3, 2 / 3)
    assert accuracy(prediction, Examples(batch, np.stack([first, second], 1))) == (2 / 3, 2 / 3)


def test_a_cap_draws_without_replacement_and_spares_small_groups():
    sizes = np.random.default_rng(0).permutation(np.repeat([5, 9, 40], [100, 30, 4]))
    kept = cap_groups(sizes, 20, seed=1)
    assert np.unique(sizes[kept], return_counts=True)[1].tolist() == [20, 20, 4]
    assert kept.tolist() == sorted(set(kept)) == cap_groups(sizes, 20, seed=1).tolist()
    assert set(kept) != set(cap_groups(sizes, 20, seed=2))
    assert set(cap_groups(sizes, 10, seed=1)) < set(kept)


def test_scaling_recovers_a_known_distortion():
    rng = np.random.default_rng(0)
    truth = rng.normal(0, 2, 50_000)
    tardy = rng.random(len(truth)) < expit(truth)
    assert fit_scaling(3 * truth, tardy) == pytest.approx((3, 0), abs=0.1)
    scaling = fit_scaling(3 * (truth + 1), tardy, shifted=True)
    assert scaling == pytest.approx((3, -1), abs=0.1)
    bins = reliability(scaling.probability(3 * (truth + 1)), tardy)
    assert bins.frequency == pytest.approx(bins.confidence, abs=0.03)
    assert bins.jobs.sum() == len(truth)


def test_other_optima_are_optimal_and_not_all_the_same():
    batch = FAMILIES["thesis"].generate(7, 18).batch
    labels = with_other_optima(Examples(batch, solve_many(batch).tardy), 4).tardy.reshape(18, 7, 4)
    for instance, flags in zip(batch, labels, strict=True):
        for tardy in flags.T:
            kept = Instance(instance.release, instance.duration, instance.due, required=~tardy)
            assert optimum(kept) == tardy.sum() == optimum(instance)
    assert (labels != labels[..., :1]).any()
