"""Makes the shipped model of `auto`, by tuning on all the families of each kind of shop together.

    python -m benchmarks.search_tuning [KIND ...] [--minutes 10]

It goes on from the shipped values, and rewrites them. Its last rounds see few shops, so check the
temperatures and prices that they give on every family before you ship them.
"""

import argparse

import numpy as np

from benchmarks import shops
from benchmarks.plants import PLANTS, UNSEEN_PLANTS
from benchmarks.routings import routed
from tardy_core import Instance, solve_many
from tardy_core.learning.search_parameters import plain_parameters
from tardy_core.learning.tuning import Tuner
from tardy_core.model.options import DEFAULT_TIME_LIMIT
from tardy_core.model.tuned import KINDS, SHIPPED, Kind, Tuned, kind_of, read_model, write_model

SEED, EACH, AT_ONCE = 40_961, 10, 4
"""There are so many shops of each family, and so many in a round."""


def hard_shops(kind: Kind) -> list[Instance]:
    """Shops of every family and plant of this kind, but for those that are proven at once."""
    rng = np.random.default_rng(SEED)

    def drawn(family: shops.Family, least: int, most: int) -> list[Instance]:
        sizes = np.geomspace(least, most, EACH).astype(int)
        return [family(rng, jobs, int(jobs**0.25) + rng.integers(-1, 4)) for jobs in sizes]

    plants = (plant for name, plant in PLANTS.items() if name not in UNSEEN_PLANTS)
    found = [each for plant in plants for each in plant.instances(EACH, SEED)]
    for family in (*shops.WITHOUT_SETUPS, shops.factory, shops.batches):
        found += drawn(family, 150, 1500)
    found += drawn(shops.order_acceptance, 100, 400) + drawn(shops.tours, 100, 400)
    found += [routed(orders, case, SEED) for orders in (30, 60, 120, 300) for case in range(6)]
    found = [each for each in found if kind_of(each.features) == kind]
    proven = solve_many(found, time_limit=0.2).proven
    return [each for each, easy in zip(found, proven, strict=True) if not easy]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=KINDS)
    parser.add_argument("--minutes", type=float, default=10)
    options = parser.parse_args()
    for kind in options.kinds:
        model, hard = read_model(SHIPPED), hard_shops(kind)
        tuner = Tuner(kind, hard, 60 * options.minutes, DEFAULT_TIME_LIMIT, SEED, AT_ONCE)
        start = plain_parameters(kind)._asdict() | model[kind].parameters
        for values, seconds in tuner.rounds(start):
            print(f"{kind}, {seconds:.0f} s: {values}", flush=True)
        sizes = list(map(len, hard))
        write_model(SHIPPED, model | {kind: Tuned(values, min(sizes), max(sizes))})


if __name__ == "__main__":
    main()
