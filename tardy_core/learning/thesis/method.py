"""The methods `transformer` and `lstm`: a network's prediction, then the repair."""

from tardy_core.errors import InputError
from tardy_core.learning.store import network_for
from tardy_core.learning.thesis.prediction import predict
from tardy_core.learning.thesis.repair import repair
from tardy_core.model.batch import Batch
from tardy_core.model.instance import Instance
from tardy_core.model.options import Options
from tardy_core.model.result import Answer
from tardy_core.runtime.budget import Deadline

MAX_JOBS = 1000
"""Attention compares every pair of jobs, and the repair tests them all together."""


def transformer(instance: Instance, options: Options) -> Answer:
    """The thesis's Transformer. It does not see weights."""
    return predict_and_repair("transformer", instance, options)


def lstm(instance: Instance, options: Options) -> Answer:
    """The thesis's LSTM encoder-decoder. It does not see weights."""
    return predict_and_repair("lstm", instance, options)


def predict_and_repair(method: str, instance: Instance, options: Options) -> Answer:
    """With the model that the options name, or else the shipped one of this method."""
    if len(instance) > MAX_JOBS:
        raise InputError(
            f"{method} takes up to {MAX_JOBS:,} jobs, and this instance has {len(instance):,}; "
            "use the method auto"
        )
    deadline, network = Deadline(options.time_limit), network_for(method, options.model)
    times = Instance(instance.release, instance.duration, instance.due)
    prediction = predict(network, Batch.of([times]))
    return repair(instance, prediction.logit, int(prediction.tardy_count[0]), deadline, options)
