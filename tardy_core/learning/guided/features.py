"""The input features of the guided network, by name.

Each table maps a feature's name to its formula, which gives a value for each window. Times count in
mean durations and weights in median weights, so that neither their units nor the origin of time
matter. The numbers in a formula bring its values to about 1. Trained weights depend on those
numbers, and on the order of the rows.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from tardy_core.arrays import Flags, Floats, Ints
from tardy_core.learning.guided.kernels import earlier_open, idle_times, tightest_periods
from tardy_core.learning.guided.noisy_greedy import positive_median
from tardy_core.single.bounds.preemptive import Prices
from tardy_core.single.problem import Problem

MAX_SLACK_FEATURE = 6
"""The features of slack pass through arcsinh, and are then clipped to this size."""


class Scaled:
    """A problem's windows, in its own units.

    By the preemptive bound, `cost` is the least that a job pays to run in the window, `price` is
    that for a unit of time, and `share` is how much of the job the bound runs there.
    """

    def __init__(self, problem: Problem, prices: Prices) -> None:
        self.problem, weight = problem, problem.weight[problem.job]
        self.time_unit, self.weight_unit = problem.duration.mean(), positive_median(weight)
        self.release, self.due = problem.release / self.time_unit, problem.due / self.time_unit
        self.duration, self.weight = problem.duration / self.time_unit, weight / self.weight_unit
        self.slack = (problem.due - problem.release - problem.duration) / self.time_unit
        self.price = prices.cost / self.weight_unit / self.duration
        self.cost, self.share = self.price * self.duration, prices.amount / problem.duration


WINDOW_FEATURES: dict[str, Callable[[Scaled], Floats | Flags]] = {
    "log_duration": lambda w: np.log(w.duration),
    "log_weight": lambda w: np.log(w.weight + 0.01).clip(max=4),
    "duration": lambda w: np.minimum(w.duration, 4) - 1,
    "weight": lambda w: np.minimum(w.weight, 4) - 1,
    "log_slack": lambda w: np.log(w.slack + 0.1) / 2,
    "price": lambda w: np.arcsinh(w.price),
    "weight_less_cost": lambda w: np.arcsinh(4 * (w.weight - w.cost)),
    "weight_over_cost": lambda w: np.tanh(3 * np.log((w.weight + 1e-3) / (w.cost + 1e-3))),
    "share_in_bound": lambda w: 2 * w.share - 1,
    "fractional_in_bound": lambda w: (w.share > 0) & (w.share < 1),
    "required": lambda w: w.problem.required[w.problem.job],
    "free_of_cost": lambda w: w.price == 0,
}
"""A window's size, and its worth at the bound's prices."""


class End:
    """Where each window opens, among the others; with time mirrored, where it closes.

    `lead` is the time since the first opens, `to_next` the time until the next does, and `earlier`
    the number that are open already.
    """

    def __init__(self, opens: Floats, price: Floats, earlier: Ints) -> None:
        rising = np.sort(opens)
        following = np.append(rising[1:], rising[-1])[np.searchsorted(rising, opens)]
        self.lead, self.to_next = opens - rising[0], following - opens
        self.price, self.earlier = price, earlier


END_FEATURES: dict[str, Callable[[End], Floats]] = {
    "few_others_open": lambda end: 1 / np.sqrt(1 + end.earlier),
    "near_first_in_time": lambda end: np.exp(-end.lead),
    "near_first_in_cost": lambda end: np.exp(-4 * end.lead * end.price),
    "cost_of_time_to_next": lambda end: np.arcsinh(4 * end.to_next * end.price),
}
"""For both ends of a window. Time that few windows cover is lost unless one of those runs."""


def static_features(scaled: Scaled) -> Floats:
    """(windows, features): those that no pass changes."""
    release, due = scaled.problem.release, scaled.problem.due
    opening = End(scaled.release, scaled.price, earlier_open(release, due))
    closing = End(-scaled.due, scaled.price, earlier_open(-due, -release))
    columns = [feature(scaled) for feature in WINDOW_FEATURES.values()]
    columns += [feature(end) for end in (opening, closing) for feature in END_FEATURES.values()]
    return np.stack(columns, axis=1)


class Slack:
    """The time that a sequence leaves free for each window, in the problem's own units.

    See `Tightest` and `Idle`. A window that is `left_out` has its duration as `needed`, and any
    other 0; `lack` is that less the slack of its tightest period.
    """

    def __init__(self, scaled: Scaled, sequence: Ints) -> None:
        problem, unit = scaled.problem, scaled.time_unit
        tightest = tightest_periods(problem, sequence)
        self.opens, self.closes, self.slack = (times / unit for times in tightest)
        self.widest, self.before, self.after = (t / unit for t in idle_times(problem, sequence))
        self.stretch = (tightest.closes - tightest.opens) / (problem.due - problem.release)
        self.left_out = np.ones(len(problem.job))
        self.left_out[sequence] = 0
        self.needed = scaled.duration * self.left_out
        self.lack = self.needed - self.slack


SLACK_FEATURES: dict[str, Callable[[Scaled, Slack], Floats]] = {
    "slack": lambda w, s: 4 * s.slack,
    "cost_of_slack": lambda w, s: 4 * s.slack * w.price,
    "lack": lambda w, s: 4 * s.lack,
    "lack_over_duration": lambda w, s: s.lack / w.duration,
    "weight_less_cost_of_lack": lambda w, s: 4 * (w.weight - s.lack * w.price) * s.left_out,
    "widest_idle_time": lambda w, s: 4 * s.widest,
    "lack_of_idle_time": lambda w, s: 4 * (s.needed - s.widest),
    "idle_after_release": lambda w, s: 4 * s.before,
    "idle_before_due": lambda w, s: 4 * s.after,
    "period_over_window": lambda w, s: s.stretch - 1,
}
"""What a window has to spare or lacks beside the best sequence, in time and in cost."""

PAIR_INPUTS: dict[str, Callable[[Scaled, Slack], Floats]] = {
    "release": lambda w, s: w.release,
    "due": lambda w, s: w.due,
    "opens": lambda w, s: s.opens,
    "closes": lambda w, s: s.closes,
    "duration": lambda w, s: w.duration,
    "lack": lambda w, s: s.lack,
    "weight": lambda w, s: w.weight.clip(max=100),
    "on_time": lambda w, s: 1 - s.left_out,
}
"""What the network compares windows by, on its device, to make its graph and `PAIR_FEATURES`."""


def sequence_features(scaled: Scaled, sequence: Ints) -> tuple[Floats, NDArray[np.float32]]:
    """The `SLACK_FEATURES` and the `PAIR_INPUTS` for a sequence, each with a row a window."""
    slack = Slack(scaled, sequence)
    features = np.arcsinh([feature(scaled, slack) for feature in SLACK_FEATURES.values()])
    inputs = np.array([column(scaled, slack) for column in PAIR_INPUTS.values()], "f4")
    return features.T.clip(-MAX_SLACK_FEATURE, MAX_SLACK_FEATURE), inputs.T


class History:
    """How the passes so far compare with the best of them.

    Args:
        tried: For each pass, the windows that it put on time.
        best: The same for the best pass.
        stalled: The passes since the last that improved.
        shortfall: How far the latest pass fell short of the best, in median weights.
        gap: How far the best falls short of the bound, in median weights.
    """

    def __init__(
        self, tried: list[Flags], best: Flags, stalled: int, shortfall: float, gap: float
    ) -> None:
        self.best, self.stalled, self.shortfall, self.gap = best, stalled, shortfall, gap
        self.differed = np.array(tried) != best
        self.in_vain = self.differed[len(tried) - stalled :].sum(axis=0)

    def features(self) -> Floats:
        """(windows, HISTORY_FEATURES)"""
        features = np.empty((len(self.best), len(HISTORY_FEATURES)))
        for column, feature in enumerate(HISTORY_FEATURES.values()):
            features[:, column] = feature(self)
        return features


HISTORY_FEATURES: dict[str, Callable[[History], Floats | Flags | float]] = {
    "on_time": lambda h: 2.0 * h.best - 1,
    "differed_in_first_pass": lambda h: h.differed[0],
    "differed_in_latest_pass": lambda h: h.differed[-1],
    "share_of_passes_that_differed": lambda h: h.differed.mean(axis=0),
    "differed_in_vain": lambda h: h.in_vain > 0,
    "times_differed_in_vain": lambda h: h.in_vain / 2,
    "passes_made": lambda h: len(h.differed) / 4 - 1,
    "passes_stalled": lambda h: h.stalled / 3,
    "shortfall": lambda h: np.tanh(h.shortfall),
    "gap": lambda h: np.tanh(h.gap),
}
"""Where earlier passes differed from the best; then, alike for all windows, how the search goes."""

FEATURES = (*WINDOW_FEATURES, *END_FEATURES, *END_FEATURES, *SLACK_FEATURES, *HISTORY_FEATURES)
"""The columns of an observation's `features`, in order."""
