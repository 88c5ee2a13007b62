"""Says which parameters the search for each kind of shop has, without loading any kernel."""

from pathlib import Path
from typing import Any

from tardy_core.jobshop.parameters import Parameters as StepParameters
from tardy_core.model.tuned import Kind, Tuned, read_model, with_values
from tardy_core.shop.heuristics.parameters import Parameters as ShopParameters


def plain_parameters(kind: Kind) -> Any:
    """The untuned parameters of the search for this kind of shop."""
    return StepParameters() if kind == "steps" else ShopParameters()


def checked_model(folder: Path) -> dict[Kind, Tuned]:
    """The model in a folder, once the searches are known to take all its values."""
    for kind, tuned in (model := read_model(folder)).items():
        with_values(plain_parameters(kind), tuned.parameters, folder)
    return model
