"""What a flow-shop method hands back, and what the caller gets."""

from dataclasses import dataclass
from typing import NamedTuple

from tardy_core.arrays import Ints
from tardy_core.result import Outcome


class Answer(NamedTuple):
    """A method's part of a result; `solve` times the operations."""

    order: Ints
    backend: str = "tardy"
    lower_bound: int | None = None
    """A proven bound. With None, `solve` reports the simple bound."""
    timed_out: bool = False


@dataclass(frozen=True, eq=False)
class Result(Outcome):
    """An order of the jobs; the objective is its makespan."""

    order: Ints
    """The jobs, counted from 0, as every machine takes them."""
    start: Ints
    """`start[job][machine]`, with the jobs in input order."""
