"""A search's parameters are a named tuple of floats, each annotated with its `Range`."""

from math import log
from typing import NamedTuple, get_type_hints


class Range(NamedTuple):
    """The values that tuning may give a parameter. None of them can make a schedule invalid."""

    least: float
    most: float

    def at(self, share: float) -> float:
        """The value this `share` of the way up; on a logarithmic scale, if all are above 0."""
        if self.least > 0:
            return float(self.least * (self.most / self.least) ** share)
        return self.least + share * (self.most - self.least)

    def share_of(self, value: float) -> float:
        """The inverse of `at`."""
        if self.least > 0:
            return log(value / self.least) / log(self.most / self.least)
        return (value - self.least) / (self.most - self.least)


def ranges_of(parameters: object) -> dict[str, Range]:
    """The range of each of these parameters, by its name."""
    hints = get_type_hints(type(parameters), include_extras=True)
    return {name: hint.__metadata__[0] for name, hint in hints.items()}
