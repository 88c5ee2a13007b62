"""Lists the pages by address."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from dashboards.pages.data import data
from dashboards.pages.experiments import experiments
from dashboards.pages.instances import instance, instances
from dashboards.pages.methods import methods
from dashboards.pages.nights import nights
from dashboards.pages.overview import overview
from dashboards.ui.blocks import Block
from dashboards.visit import Visit


class Page(NamedTuple):
    """A title, a line under it, and the function that makes the page's blocks."""

    title: str
    purpose: str
    blocks: Callable[[Visit], Sequence[Block]]


PAGES = {
    "/": Page("Overview", "How near the optimum each method comes, and how fast.", overview),
    "/methods": Page(
        "Methods", "Compare any of them. Click a point to see the instances behind it.", methods
    ),
    "/experiments": Page("Experiments", "The papers' claims, measured here.", experiments),
    "/nights": Page("Nights", "Each night a challenger is trained, and tried.", nights),
    "/data": Page("Data", "What the networks learn from, and the checks on it.", data),
}

DETAILS = {
    "/methods/instances": Page("Instances", "Choose one to see its schedules.", instances),
    "/methods/instance": Page("Schedules", "One instance, and the best for it.", instance),
}
"""Where a click on a point leads."""
