"""A model for `auto`: the parameters of its search, for each kind of shop, as a JSON file."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar, cast, get_args

from tardy_core.errors import InputError
from tardy_core.model.features import SHOP_FEATURES, Feature
from tardy_core.model.instance import Instance
from tardy_core.model.ranges import ranges_of

FORMAT = 1
"""The version of the file that this Tardy reads and writes."""
FILE = "search.json"
SHIPPED = Path(__file__).parent
"""The folder of the model that serves wherever no other does."""

_SIZE_FACTOR = 4
"""Parameters serve tables up to this many times smaller or larger than those they were tuned on."""

Kind = Literal["machines", "changeovers", "steps"]
KINDS: tuple[Kind, ...] = get_args(Kind)
Parameters = TypeVar("Parameters", bound=tuple[float, ...])


class Tuned(NamedTuple):
    """The `parameters` for one kind of shop, and the sizes of the tables that gave them."""

    parameters: Mapping[str, float]
    least_jobs: int
    most_jobs: int


def kind_of(features: list[Feature]) -> Kind | None:
    """The kind of a shop with these features. One machine's solver has nothing to tune."""
    if Feature.AFTER in features:
        return "steps"
    if Feature.SETUPS in features:
        return "changeovers"
    return "machines" if any(each in SHOP_FEATURES for each in features) else None


def why_unsuited(folder: Path, instance: Instance) -> str | None:
    """Why the model in this folder is passed over for the instance; None if it is used."""
    model, kind = read_model(folder), kind_of(instance.features)
    if kind not in model:
        here = f"one with {kind}" if kind else "one machine"
        return f"it was tuned on shops with {' or '.join(model) or 'nothing'}, and this is {here}"
    _, least, most = model[kind]
    if not least / _SIZE_FACTOR <= len(instance) <= most * _SIZE_FACTOR:
        return f"it was tuned on {least:,} to {most:,} jobs, and there are {len(instance):,}"
    return None


def parameters_for(plain: Parameters, instance: Instance, folder: Path | None) -> Parameters:
    """`plain` with the shipped values for the instance's kind, and then those of a model for it."""
    kind = kind_of(instance.features) or "machines"
    parameters = with_values(plain, _shipped()[kind].parameters, SHIPPED)
    if folder is None or why_unsuited(folder, instance):
        return parameters
    return with_values(parameters, read_model(folder)[kind].parameters, folder)


def read_model(folder: Path) -> dict[Kind, Tuned]:
    """The model in a folder, or an `InputError` that says what is wrong with it."""
    path = folder / FILE
    try:
        fields = json.loads(path.read_bytes())
        if (version := fields.pop("format")) != FORMAT:
            raise InputError(
                f"{path} has format {version!r} and this Tardy reads {FORMAT}; upgrade"
            )
        return {KINDS[KINDS.index(kind)]: _tuned(**values) for kind, values in fields.items()}
    except OSError as error:
        raise InputError(f"{folder} holds no model for auto: {FILE}: {error.strerror}") from None
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError):
        raise InputError(f"{path} is damaged; restore it, or leave the model out") from None


def write_model(folder: Path, model: Mapping[Kind, Tuned]) -> None:
    """Write the file that `read_model` reads."""
    fields = {"format": FORMAT} | {kind: model[kind]._asdict() for kind in KINDS if kind in model}
    folder.mkdir(exist_ok=True)
    (folder / FILE).write_text(json.dumps(fields, indent=1) + "\n")


def _tuned(parameters: Mapping[str, float], least_jobs: int, most_jobs: int) -> Tuned:
    return Tuned({k: float(v) for k, v in parameters.items()}, int(least_jobs), int(most_jobs))


@cache
def _shipped() -> dict[Kind, Tuned]:
    return read_model(SHIPPED)


def with_values(parameters: Parameters, values: Mapping[str, float], folder: Path) -> Parameters:
    """The parameters with these values, which a message blames on the model in `folder`."""
    ranges = ranges_of(parameters)
    for name, value in values.items():
        if name not in ranges:
            raise InputError(f"{folder / FILE}: there is no parameter {name!r}; upgrade Tardy")
        least, most = ranges[name]
        if not least <= value <= most:
            raise InputError(f"{folder / FILE}: {name} is {value}; it must be {least} to {most}")
    return cast(Parameters, cast(Any, parameters)._replace(**values))
