"""Bayesian optimisation of a noisy function: a Gaussian process, and expected improvement."""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Sum, WhiteKernel
from threadpoolctl import ThreadpoolController

from tardy_core.arrays import Floats

Domain = Callable[[np.random.Generator, int], Floats]
"""Draws this many points, a row each. Every coordinate should span about 0 to 1."""

RANDOM_START = 10
"""The observations at random points, before the Gaussian process chooses any."""
CANDIDATES = 200
"""The random points among which it chooses each next one."""

_PRIOR = ConstantKernel(0.5, (0.01, 10)) * RBF(0.5, (0.1, 3)) + WhiteKernel(0.5, (1e-4, 2))
"""Signal and noise, as shares of the variance of the values."""

_BLAS = ThreadpoolController()
"""Kept to one thread: on matrices this small, more only wait for each other."""


class Tuning(NamedTuple):
    """The observations, in order, and what they point to."""

    points: Floats
    values: Floats
    best: Floats
    """The observed point of least expected value. That of least observed value may be luck."""
    expected: Floats
    """The value at each point, without its noise."""


def simplex(terms: int) -> Domain:
    """Points of `terms` coordinates that are not negative and add up to 1, drawn uniformly."""
    return lambda rng, count: rng.dirichlet(np.ones(terms), count)


def minimise(
    objective: Callable[[Floats], float],
    domain: Domain,
    observations: int,
    rng: np.random.Generator,
    stop: Callable[[], bool] = lambda: False,
) -> Tuning:
    """Observe `objective` at `observations` points of `domain`, or until `stop()`; at least once.

    Fitting the covariance is the costly step, so it is done only when the observations double.
    """
    points, values = np.empty((0, 0)), np.empty(0)
    start, covariance, refit_at = domain(rng, RANDOM_START), _PRIOR, RANDOM_START
    while not len(values) or (len(values) < observations and not stop()):
        with _BLAS.limit(limits=1):
            if len(values) == refit_at:
                covariance, refit_at = _fitted(points, values), 2 * refit_at
            if len(values) < RANDOM_START:
                points = start[: len(values) + 1]
            else:
                chosen = _most_promising(covariance, points, values, domain(rng, CANDIDATES))
                points = np.vstack([points, chosen])
        values = np.append(values, objective(points[-1]))
    expected = _posterior(covariance, points, values).predict(points)
    return Tuning(points, values, points[expected.argmin()], expected)


def _fitted(points: Floats, values: Floats) -> Sum:
    """The likeliest covariance. Where all is noise it lies at a bound, which is no fault."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return GaussianProcessRegressor(_PRIOR, normalize_y=True).fit(points, values).kernel_


def _posterior(covariance: Sum, points: Floats, values: Floats) -> GaussianProcessRegressor:
    """What is known of the function without its noise."""
    signal, noise = covariance.k1, covariance.k2.noise_level
    process = GaussianProcessRegressor(signal, alpha=noise, optimizer=None, normalize_y=True)
    return process.fit(points, values)


def _most_promising(covariance: Sum, points: Floats, values: Floats, candidates: Floats) -> Floats:
    """The candidate of greatest expected improvement on the best expected value so far."""
    process = _posterior(covariance, points, values)
    mean, spread = process.predict(np.vstack([candidates, points]), return_std=True)
    count = len(candidates)
    z = (mean[count:].min() - mean[:count]) / spread[:count]
    improvement = spread[:count] * (z * ndtr(z) + np.exp(-z * z / 2) / np.sqrt(2 * np.pi))
    return np.asarray(candidates[improvement.argmax()])
