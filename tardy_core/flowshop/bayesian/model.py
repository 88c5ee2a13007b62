"""The paper's learning mode: tunes parameters once on a set of shops, and keeps them as JSON."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from math import isclose
from numbers import Integral
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from tardy_core.arrays import Floats
from tardy_core.errors import InputError
from tardy_core.flowshop.bayesian.optimiser import minimise, simplex
from tardy_core.flowshop.bayesian.sampler import OBSERVATIONS, REPETITIONS, TERMS, Sampler
from tardy_core.flowshop.bounds import simple_bound
from tardy_core.flowshop.model import checked
from tardy_core.model.options import Options
from tardy_core.system.files import write_text

FORMAT = 1
"""The version of a model's file; any other is refused."""


@dataclass(frozen=True)
class Model:
    """Learned parameters of the randomised heuristic.

    Args:
        parameters: The share of each degree of greed, from 0 up; they add up to 1.

    Raises:
        InputError: A share is negative, or they do not add up to 1.
    """

    parameters: tuple[float, ...]

    def __post_init__(self) -> None:
        shares = self.parameters
        if not (all(share >= 0 for share in shares) and isclose(sum(shares), 1, abs_tol=0.01)):
            raise InputError(
                f"the parameters are {list(shares)}; give numbers from 0 that add up to 1"
            )

    def save(self, path: Path | str) -> None:
        """Write the file that `model=` and `--model` take.

        Args:
            path: The JSON file, which is replaced if it exists.

        Raises:
            InputError: It cannot be written.
        """
        try:
            write_text(json.dumps({"format": FORMAT, **asdict(self)}, indent=2) + "\n", Path(path))
        except OSError as error:
            raise InputError(f"{path} cannot be written: {error.strerror}") from None


def load(path: Path) -> Model:
    """Read a model.

    Args:
        path: A JSON file, as `Model.save` writes it.

    Raises:
        InputError: It cannot be read, is not a model, or is of another format.
    """
    try:
        fields = json.loads(path.read_bytes())
        if (version := fields["format"]) != FORMAT:
            raise InputError(f"its format is {version!r} and this Tardy reads {FORMAT}; upgrade")
        return Model(tuple(fields["parameters"]))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
        raise InputError(
            f'{path} is not a flow-shop model, which is JSON with "format" and "parameters"'
        ) from None


def learn(
    shops: Iterable[ArrayLike],
    seed: int = 0,
    *,
    terms: int = TERMS,
    observations: int = OBSERVATIONS,
    repetitions: int = REPETITIONS,
) -> Model:
    """Find the parameters that minimise f_K, the least makespan of K drawn orders, on average.

    A makespan counts as a ratio to its shop's lower bound, so that every shop weighs alike.

    Args:
        shops: Each a `times[job][machine]`, of any size.
        seed: The same seed gives the same model.
        terms: The paper's N: the number of parameters, one for each degree of greed.
        observations: The paper's R: how many points the optimiser tries.
        repetitions: The paper's K: the orders drawn for each shop at each point.

    Raises:
        InputError: A count is below 1, a shop is not valid, or none has any work in it.
    """
    counts = {"terms": terms, "observations": observations, "repetitions": repetitions}
    for name, count in counts.items():
        if not (isinstance(count, Integral) and count > 0):
            raise InputError(f"{name} is {count!r}; give 1 or more")
    rng = np.random.default_rng(Options(seed=seed).seed)
    tables = [times for times in map(checked, shops) if times.any()]
    if not tables:
        raise InputError("there is nothing to learn from; give at least one shop with work in it")
    samplers = [(Sampler(times, rng), simple_bound(times)) for times in tables]

    def mean_ratio(parameters: Floats) -> float:
        ratios = [each.best_of(parameters, repetitions) / bound for each, bound in samplers]
        return float(np.mean(ratios))

    return Model(tuple(minimise(mean_ratio, simplex(terms), observations, rng).best.tolist()))
