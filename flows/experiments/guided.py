"""How the shipped weights of `guided` are made, and what they are held against."""

from flows.experiments.design import Data, Experiment, Net, contest
from flows.experiments.scales import NO_CAP, Scale
from tardy_core.learning.settings import GUIDE, Training
from tardy_core.pipeline.settings import Entrant, Generation, Labelling, Resampling

COUNTS = {20: 54_400, 35: 272_000, 50: 272_000, 70: 81_600, 100: 54_400}
"""The training instances of each size, at the thesis's scale."""


def guided(scale: Scale) -> Experiment:
    """Train `guided`, and set it against its untrained self and the greedy rules."""
    counts = {size: scale.amount(count) for size, count in COUNTS.items()}
    data = Data(Generation(counts, "assorted"), Labelling(time_limit=scale.time_limit / 20))
    steps = 4 * scale.training.steps
    training = Training(GUIDE, steps, batch_size=24, learning_rate=2e-3, validations=4)
    net = Net("guided", data, Resampling(NO_CAP), training)
    untrained = net.trained("untrained", steps=1, learning_rate=1e-30, validations=1)
    test = scale.test((20, 50, 100), "dps-weighted")
    return contest("The guided network", [net, untrained], test, Entrant("noisy-greedy"))
