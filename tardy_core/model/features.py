"""What an instance can have beyond plain jobs, and the refusal of what a consumer does not support.

Every method and store lists the features that it supports. So a feature that is added later is
refused by name until each has learnt it, and never ignored.
"""

from collections.abc import Collection, Iterable
from enum import Enum

from tardy_core.errors import InputError

COLUMNS = ("release", "duration", "due", "weight")
"""The fields of `Instance` that every consumer takes. Each other field is a `Feature`."""


class Feature(Enum):
    """Named after its field of `Instance`; the value is what a message calls it."""

    REQUIRED = "required or pinned jobs"
    ALTERNATIVES = "several windows for a job"
    DOWNTIME = "downtime"
    MACHINES = "several machines"
    MACHINE = "jobs that are tied to a machine"
    FAMILY = "product families"
    SETUPS = "set-up times"
    INITIAL_STATE = "a machine's initial state"
    AFTER = "predecessors"
    PAUSES = "working hours that differ by machine"


SHOP_FEATURES = (
    Feature.MACHINES,
    Feature.MACHINE,
    Feature.FAMILY,
    Feature.SETUPS,
    Feature.INITIAL_STATE,
    Feature.AFTER,
    Feature.PAUSES,
)
"""An instance with any of these is a *shop*: the one-machine solver cannot take it."""


def named(fields: Iterable[str]) -> list[Feature]:
    """The features of these fields of `Instance`."""
    return [Feature[field.upper()] for field in fields]


def refuse_unsupported(
    used: Collection[Feature], supported: Collection[Feature], consumer: str, remedy: str = ""
) -> None:
    """Raise `InputError`, naming the `consumer` and each `used` feature that is not `supported`."""
    if names := [each.value for each in used if each not in supported]:
        refusal = f"{consumer} cannot take {' or '.join(sorted(names))}"
        raise InputError(f"{refusal}; {remedy}" if remedy else refusal)
