"""Which windows compete with which: the graph that the guided network passes messages on."""

from collections.abc import Callable
from types import SimpleNamespace

import torch
from torch import Tensor
from torch.nn.functional import threshold

from tardy_core.learning.guided.features import PAIR_INPUTS

MAX_GAIN = 4
"""The most weight that one exchange of rivals counts for, either way, in median weights."""
NEARNESS, RIVALRY = 2, 8
"""What a unit of time between two windows takes from their logit, and a unit of gain adds."""
MIN_LOGIT, MAX_LOGIT = -30.0, 8
"""The range of a pair's logit. Unrelated windows have the least."""
MIN_EDGE_WEIGHT = 1e-6
"""Lighter edges are dropped: their products are subnormal numbers, which slow a CPU."""
ROUNDING = 1e-4
"""Allowed for in comparing scaled times, and added to a divisor that may be 0."""


class Pairs:
    """Each window of some problems, compared with each other.

    A window that is left out rivals one on time in its tightest period that is as long as the time
    it lacks; `gain` is the weight won by exchanging them. Two windows `clash` if they cannot both
    be on time. A window's `blockers` are those on time that it clashes with.

    Args:
        inputs: (problems, windows, PAIR_INPUTS)
        present: (problems, windows): False where the inputs are padding.
    """

    def __init__(self, inputs: Tensor, present: Tensor) -> None:
        w = SimpleNamespace(**dict(zip(PAIR_INPUTS, inputs[..., None].unbind(2), strict=True)))
        self.windows, self.weight, self.absent = w, w.weight, ~present[:, None]
        inside = (w.opens <= w.release.mT) & (w.due.mT <= w.closes)
        rivals = inside & (w.duration.mT >= w.lack - ROUNDING) & (w.on_time < w.on_time.mT)
        gain = (w.weight - w.weight.mT).clamp_(-MAX_GAIN, MAX_GAIN).masked_fill_(~rivals, -MAX_GAIN)
        self.gain = torch.maximum(gain, gain.mT).masked_fill_(self.absent, -MAX_GAIN)
        late = w.release + w.duration + w.duration.mT > w.due.mT + ROUNDING
        self.clash = (late & late.mT).masked_fill_(self.absent, False).float()
        self.clash.diagonal(dim1=1, dim2=2).zero_()
        terms = [w.on_time, w.on_time * w.weight, torch.ones_like(w.weight), w.weight]
        sums = (self.clash @ torch.cat(terms, 2)).split(1, 2)
        self.blockers, self.blockers_weight, self.clashes, self.clashes_weight = sums
        self.blocked = (1 - w.on_time) * w.weight / self.blockers_weight.clamp(min=0.05)

    def adjacency(self) -> Tensor:
        """(problems, RELATIONS, windows, windows): the weight of each edge in each relation.

        Four relations take a weighted mean: overlap, near releases, near due dates and rivalry. Two
        take a sum: clashes with windows that are on time, and with those that are not.
        """
        w = self.windows
        overlap = MIN_LOGIT * ((w.release >= w.due.mT) | (w.release.mT >= w.due))
        near = (-NEARNESS * (time - time.mT).abs() for time in (w.release, w.due))
        logits = torch.stack([overlap, *near, RIVALRY * self.gain], 1).clamp_(MIN_LOGIT, MAX_LOGIT)
        means = logits.masked_fill_(self.absent[:, None], -torch.inf).softmax(3)
        blocking, waiting = self.clash * w.on_time.mT, self.clash * (1 - w.on_time.mT)
        sums = torch.stack([blocking, waiting / (1 + waiting.sum(2, keepdim=True)).sqrt()], 1)
        return torch.cat([threshold(means, MIN_EDGE_WEIGHT, 0), sums], 1)


PAIR_FEATURES: dict[str, Callable[[Pairs], Tensor]] = {
    "best_gain": lambda p: (4 * p.gain.amax(2, keepdim=True)).asinh(),
    "blockers": lambda p: p.blockers.clamp(max=4),
    "weight_less_blockers": lambda p: (4 * (p.weight - p.blockers_weight)).asinh(),
    "clashes": lambda p: p.clashes.log1p(),
    "share_of_clashing_weight": lambda p: p.weight / (p.weight + p.clashes_weight + ROUNDING),
    "weight_kept_out": lambda p: (p.clash @ p.blocked).log1p(),
}
"""Each is (problems, windows, 1), and follows the columns of `features.FEATURES`."""
