"""Measures and calibrates probabilities by temperature scaling, after Guo et al. (2017)."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from tardy_core.arrays import Flags, Floats, Ints


class Scaling(NamedTuple):
    """A map of logits that keeps their order, and so changes no schedule."""

    temperature: float = 1.0
    shift: float = 0.0

    def probability(self, logit: Floats) -> Floats:
        """The scaled probabilities."""
        probability: Floats = expit(logit / self.temperature + self.shift)
        return probability


class Bins(NamedTuple):
    """A reliability diagram: one entry for each band of probability that has jobs."""

    confidence: Floats
    """The mean predicted probability."""
    frequency: Floats
    """The share of the jobs that are tardy."""
    jobs: Ints


def fit_scaling(logit: Floats, tardy: Flags, *, shifted: bool = False) -> Scaling:
    """The likeliest temperature; with `shifted`, also the shift that undoes a class weight."""

    def log_loss(values: Floats) -> float:
        scaled = logit / np.exp(values[0]) + values[1:].sum()
        return float(np.mean(np.logaddexp(0, scaled) - tardy * scaled))

    values = minimize(log_loss, np.zeros(1 + shifted)).x
    return Scaling(float(np.exp(values[0])), float(values[1:].sum()))


def reliability(probability: Floats, tardy: Flags, bands: int = 10) -> Bins:
    """Group the jobs into equal bands of probability."""
    band = np.minimum(probability * bands, bands - 1).astype(np.int64)
    _, member, jobs = np.unique(band, return_inverse=True, return_counts=True)
    return Bins(np.bincount(member, probability) / jobs, np.bincount(member, tardy) / jobs, jobs)
