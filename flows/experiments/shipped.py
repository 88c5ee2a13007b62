"""How the weights in `tardy_core/learning/weights` are made."""

from flows.experiments.design import Experiment, Net, contest
from flows.experiments.scales import NO_CAP, Scale
from tardy_core.learning.settings import Training
from tardy_core.pipeline.settings import Entrant, Resampling

COUNTS = dict.fromkeys(range(5, 51, 5), 90_000) | dict.fromkeys(range(60, 101, 10), 18_000)
"""The training instances of each size, at the thesis's scale."""


def weights(scale: Scale) -> Experiment:
    """Train the shipped Transformer and LSTM, and set them against EDD and greedy."""
    training = Training(steps=8 * scale.training.steps, batch_size=32, validations=4)
    transformer = Net("transformer", scale.data(COUNTS), Resampling(NO_CAP), training)
    lstm = transformer.shaped("lstm", kind="lstm", layers=2)
    nets = [transformer, lstm.trained("lstm", steps=training.steps // 3, learning_rate=6e-3)]
    return contest("The shipped weights", nets, scale.test(), Entrant("edd"))
