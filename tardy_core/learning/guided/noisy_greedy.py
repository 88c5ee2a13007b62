"""The baseline for `guided`: as many passes, in greedy's order with noise."""

import numpy as np
from numpy.random import Generator

from tardy_core.arrays import Floats, Ints
from tardy_core.model.instance import Instance
from tardy_core.model.options import Options
from tardy_core.model.result import Answer
from tardy_core.runtime.budget import Deadline
from tardy_core.single.heuristics.insertion import greedy_order, insert_in_order
from tardy_core.single.problem import Problem, problem_of, value_of
from tardy_core.single.required import required_sequence
from tardy_core.single.schedules import placed

PASSES = 8
"""Insertion passes in one solve, counting greedy's."""
SHARPNESS = 15.0
"""Scales greedy's scores against the noise; about the best for 50 to 100 jobs with weights."""


def noisy_greedy(instance: Instance, options: Options) -> Answer:
    """The best of greedy's pass and seven noisy ones."""
    deadline, rng = Deadline(options.time_limit), np.random.default_rng(options.seed)
    problem = problem_of(instance)
    required, budget = required_sequence(problem, deadline), deadline.budget()
    scores = greedy_scores(problem)
    best = insert_in_order(problem, required, greedy_order(problem), budget)
    for _ in range(PASSES - 1):
        if deadline.passed():
            break
        sequence = insert_in_order(problem, required, noisy_order(scores, rng), budget)
        best = max(best, sequence, key=lambda each: value_of(problem, each))
    return Answer(*placed(instance.windows, problem, best), timed_out=deadline.passed())


def greedy_scores(problem: Problem) -> Floats:
    """Rising with weight per unit of duration, and about 0 for a median window in any units."""
    density = problem.weight[problem.job] / problem.duration
    scores: Floats = SHARPNESS * np.log(density / positive_median(density) + 1e-9)
    return scores


def positive_median(values: Floats | Ints) -> float:
    """The upper median of the values above 0, which a few huge ones do not move; 1 if none is."""
    positive = np.sort(values[values > 0])
    return float(positive[len(positive) // 2]) if len(positive) else 1.0


def noisy_order(scores: Floats, rng: Generator) -> Ints:
    """Windows by falling score, once each score is given logistic noise."""
    return np.argsort(rng.logistic(size=len(scores)) - scores)
