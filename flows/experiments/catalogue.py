"""The experiments by name."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from flows.experiments import future, guided, shipped, thesis
from flows.experiments.design import Experiment
from flows.experiments.scales import SCALES, Scale, ScaleName, ThesisFamily
from tardy_core.errors import InputError

EXPERIMENTS: dict[str, Callable[[Scale], Experiment]] = {
    "5.1": thesis.sizes,
    "5.2": thesis.amounts,
    "5.3": thesis.normalisations,
    "5.4": thesis.time,
    "5.5": thesis.networks,
    "calibration": future.calibration,
    "cosine": future.cosine,
    "shift": future.shift,
    "balanced": future.balanced,
    "labels": future.labels,
    "targets": future.targets,
    "decoder": future.decoder,
    "repair-time": future.repair_time,
    "weights": shipped.weights,
    "guided": guided.guided,
}


class StudyEntry(NamedTuple):
    """A flow-shop experiment, named by its path so that listing it does not import Prefect."""

    title: str
    code: str
    """`module:function`, from a run and a `Study` to the charts' paths."""


STUDIES = {
    "flowshop-table": StudyEntry(
        "Flow shops: the Bayesian heuristic beside a MILP", "flows.experiments.flowshop:first_table"
    ),
    "flowshop-learning": StudyEntry(
        "Flow shops: whether learning helps", "flows.experiments.flowshop:learning"
    ),
}
"""The flow-shop paper's experiments, which train no network."""

NAMES = [*EXPERIMENTS, *STUDIES]


def design(name: str, scale: ScaleName = "quick", family: ThesisFamily = "thesis") -> Experiment:
    """The experiment of this name."""
    if name not in EXPERIMENTS:
        raise InputError(f"there is no experiment {name!r}; choose from {', '.join(NAMES)}")
    return EXPERIMENTS[name](replace(SCALES[scale], family=family))
