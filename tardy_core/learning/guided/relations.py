"""Which windows compete with which: the graph that the network of `guided` passes messages on."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import threshold

PAIR_TRAITS = 6
UNRELATED = -30.0
FAINT = 1e-6
"""Smaller shares are dropped: their products are subnormal numbers, which slow a CPU."""
ROUNDING = 1e-4


class Relations(NamedTuple):
    """What the pairs of a problem's windows tell."""

    shares: Tensor
    """(problems, RELATIONS, windows, windows): how much each window hears of each other."""
    traits: Tensor
    """(problems, windows, PAIR_TRAITS)"""


def relations(facts: Tensor, present: Tensor) -> Relations:
    """A window hears those that overlap it, open or close near it, rival it or clash with it.

    A window that is left out rivals one on time in its tightest period that is as long as the
    room it lacks. Two windows clash if they cannot both be on time.
    """
    release, due, opens, closes, duration, lack, weight, on_time = facts[..., None].unbind(2)
    absent = ~present[:, None]
    frees = (opens <= release.mT) & (due.mT <= closes) & (duration.mT >= lack - ROUNDING)
    gain = (weight - weight.mT).clamp_(-4, 4).masked_fill_(~frees | (on_time >= on_time.mT), -4)
    gain = torch.maximum(gain, gain.mT).masked_fill_(absent, -4)
    closeness = [
        UNRELATED * ((release >= due.mT) | (release.mT >= due)),
        *(-2 * (time - time.mT).abs() for time in (release, due)),
        8 * gain,
    ]
    means = torch.stack(closeness, 1).clamp_(UNRELATED, 8).masked_fill_(absent[:, None], -torch.inf)
    late = release + duration + duration.mT > due.mT + ROUNDING
    clash = (late & late.mT).masked_fill_(absent, False).float()
    clash.diagonal(dim1=1, dim2=2).zero_()
    blocking, waiting = clash * on_time.mT, clash * (1 - on_time.mT)
    sums = torch.stack([blocking, waiting / (1 + waiting.sum(2, keepdim=True)).sqrt()], 1)
    traits = [(4 * gain.amax(2, keepdim=True)).asinh(), *_stakes(clash, weight, on_time)]
    return Relations(
        torch.cat([threshold(means.softmax(3), FAINT, 0), sums], 1), torch.cat(traits, 2)
    )


def _stakes(clash: Tensor, weight: Tensor, on_time: Tensor) -> list[Tensor]:
    """The number and weight of the windows that each clashes with, and of those it keeps out."""
    summed = clash @ torch.cat([on_time, on_time * weight, torch.ones_like(weight), weight], 2)
    blockers, blockers_weight, clashes, clashes_weight = summed.split(1, 2)
    kept_out = clash @ ((1 - on_time) * weight / blockers_weight.clamp(min=0.05))
    return [
        blockers.clamp(max=4),
        (4 * (weight - blockers_weight)).asinh(),
        clashes.log1p(),
        weight / (weight + clashes_weight + ROUNDING),
        kept_out.log1p(),
    ]
