from functools import cache, partial

from tardy_core import Batch, solve_many
from tardy_core.generators import FAMILIES
from tardy_core.learning import store
from tardy_core.learning.examples import Examples
from tardy_core.learning.settings import Architecture, Hardware, Training
from tardy_core.learning.training import train

TINY = Training(Architecture(width=16, layers=1, heads=2), steps=12, batch_size=16, validations=4)
CPU = Hardware("cpu")


@cache
def examples(seed, count=40):
    batch = Batch.join(FAMILIES["thesis"].generate(size, count, seed).batch for size in (5, 6, 8))
    return Examples(batch, solve_many(batch).tardy)


def run(directory, training=TINY, hardware=CPU, **options):
    shards = [partial(examples, 1), partial(examples, 2)]
    return train(training, shards, examples(0), directory, hardware=hardware, **options)


def weights(directory):
    return (directory / store.WEIGHTS).read_bytes()


def power_cut(point, step=6):
    """As `progress`, ends a training at this step's validation."""
    if point.step == step:
        raise OSError("power cut")
