"""The methods `transformer` and `lstm`: a network's prediction, then the repair."""

from functools import lru_cache
from pathlib import Path

from tardy_core.backends.repair import repair
from tardy_core.batch import Batch
from tardy_core.errors import InputError
from tardy_core.instance import Instance
from tardy_core.learning import store
from tardy_core.learning.card import CARD
from tardy_core.learning.networks import Network
from tardy_core.learning.prediction import predict
from tardy_core.options import Options
from tardy_core.result import Answer
from tardy_core.search.meter import Deadline

SHIPPED = Path(__file__).with_name("weights")
MAX_JOBS = 1000


def transformer(instance: Instance, options: Options) -> Answer:
    """The thesis's Transformer. It does not see weights."""
    return _predict_and_repair("transformer", instance, options)


def lstm(instance: Instance, options: Options) -> Answer:
    """The thesis's LSTM encoder-decoder. It does not see weights."""
    return _predict_and_repair("lstm", instance, options)


def _predict_and_repair(method: str, instance: Instance, options: Options) -> Answer:
    deadline = Deadline(options.time_limit)
    if len(instance) > MAX_JOBS:
        raise InputError(
            f"{method} takes up to {MAX_JOBS:,} jobs, and this instance has {len(instance):,}; "
            "use the method auto"
        )
    network = _network(method, Path(options.model or SHIPPED / method))
    times = Instance(instance.release, instance.duration, instance.due)
    prediction = predict(network, Batch.of([times]))
    return repair(instance, prediction.logit, int(prediction.tardy_count[0]), deadline, options)


def _network(method: str, directory: Path) -> Network:
    card = directory / CARD
    network = _cached(directory.absolute(), card.stat().st_mtime_ns if card.is_file() else None)
    if (kind := network.architecture.method) != method:
        raise InputError(f"{directory} holds a model for the method {kind}, not for {method}")
    return network


@lru_cache(maxsize=8)
def _cached(directory: Path, written: int | None) -> Network:
    """`written` is part of the key, so that a model trained anew in the same folder is read."""
    return store.load(directory)
