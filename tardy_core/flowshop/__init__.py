"""The permutation flow shop: the order of jobs in which a line of machines finishes soonest."""

from tardy_core.flowshop.checker import check
from tardy_core.flowshop.model import Result
from tardy_core.flowshop.solving import solve

__all__ = ["Result", "check", "solve"]
