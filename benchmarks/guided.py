"""How near `guided` comes to the optimum, beside its baselines, on instances it has never seen.

    python -m benchmarks.guided

A cell is the total tardy weight above the best known, in percent of that, with a 95% interval.
"""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import numpy as np
import typer

from benchmarks.cases import SEED
from tardy_core import Batch, solve_many
from tardy_core.arrays import Ints
from tardy_core.generators import FAMILIES
from tardy_core.learning import store
from tardy_core.learning.card import SHIPPED, read_card
from tardy_core.learning.networks import build
from tardy_core.learning.thesis.method import MAX_JOBS

SETS = (
    ("dps-weighted", 50, 960),
    ("dps-weighted", 100, 480),
    ("thesis", 50, 450),
    ("thesis", 100, 270),
    ("dps-weighted", 1000, 16),
    ("thesis", 1000, 9),
    ("seconds", 50, 90),
    ("mixed", 50, 90),
    ("repeated", 50, 90),
    ("correlated", 50, 45),
    ("dps", 50, 160),
    ("shop", 100, 180),
)
"""The family, the jobs in an instance and the instances of each row."""
COLUMNS = ("greedy", "noisy-greedy", "untrained", "guided", "transformer")


def write_untrained(folder: Path) -> None:
    """The shipped model's card, with the weights that its training started from."""
    card = read_card(SHIPPED / "guided")
    checkpoint = store.Checkpoint(card, {}, build(card.training.architecture).state_dict(), {})
    store.save_checkpoint(folder, checkpoint)
    store.finish(folder, checkpoint)


def excess(found: Ints, best: Ints) -> str:
    """The weight `found` above the `best`, with the interval of a ratio of two means."""
    share = (found - best).sum() / best.sum()
    margin = 1.96 * (found - best - share * best).std() * np.sqrt(len(best)) / best.sum()
    return f"{100 * share:.2f} ± {100 * margin:.2f}"


def row(batch: Batch, untrained: Path, model: Path | None, seconds: float) -> list[str]:
    """The cells; `untrained` and `model` are folders for `guided`, and `auto` has `seconds`.

    The thesis's Transformer sees no weights, so it runs only where there are none.
    """
    runs = {name: (name, None) for name in ("greedy", "noisy-greedy")}
    runs |= {"untrained": ("guided", untrained), "guided": ("guided", model)}
    if batch.weight.max() == 1 and batch.sizes.max() < MAX_JOBS:
        runs["transformer"] = ("transformer", None)
    found = {
        name: solve_many(batch, method, threads=1, backend="tardy", model=folder).objective
        for name, (method, folder) in runs.items()
    }
    exact = solve_many(batch, time_limit=seconds, threads=1)
    best = np.min([exact.objective, *found.values()], axis=0)
    cells = [excess(found[name], best) if name in found else "" for name in COLUMNS]
    return [f"{(best == exact.lower_bound).sum()}/{len(batch)}", *cells]


def main(
    model: Annotated[Path | None, typer.Option(help="In place of the shipped weights.")] = None,
    seconds: Annotated[float, typer.Option(help="For the solver, on each instance.")] = 1.0,
) -> None:
    """Print a row of the table for each set of instances."""
    print(f"| family | jobs | proven | {' | '.join(COLUMNS)} |\n|---|{'--:|' * (len(COLUMNS) + 2)}")
    with TemporaryDirectory() as folder:
        write_untrained(Path(folder))
        for family, size, count in SETS:
            batch = FAMILIES[family].generate(size, count, SEED).batch
            cells = row(batch, Path(folder), model, seconds)
            print(f"| `{family}` | {size:,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
