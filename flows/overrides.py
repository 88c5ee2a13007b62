"""Applies a user's changes to a profile, and refuses unknown names and bad values."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from flows.profiles import PROFILES, Plan, Profile
from tardy_core.errors import InputError

Settings = TypeVar("Settings")


def plan_for(profile: Profile, seed: int, changes: Mapping[str, Any] | None = None) -> Plan:
    """The profile's plan, with this seed in every stage and then the `changes` made.

    The profile's learned entrant stands for the run's model, so it follows the trained method.
    """
    base = PROFILES[profile].seeded(seed)
    plan = changed(base, changes or {})
    if "entrants" in (changes or {}):
        return plan
    usual, method = (each.training.architecture.method for each in (base, plan))
    entrants = (replace(e, method=method) if e.method == usual else e for e in plan.entrants)
    return replace(plan, entrants=tuple(entrants))


def changed(settings: Settings, changes: Mapping[str, Any]) -> Settings:
    """A dataclass with changes of its own shape, such as `{"training": {"steps": 500}}`."""
    adapter = TypeAdapter(type(settings))
    try:
        merged = _merged(adapter.dump_python(settings), changes)
        return adapter.validate_python(merged, extra="forbid")
    except ValidationError as error:
        raise InputError("; ".join(map(_explained, error.errors()))) from None


def _merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Groups of settings merge; a value replaces, and so do the counts by size."""
    merged = dict(base)
    for name, value in changes.items():
        grouped = isinstance(value, Mapping) and isinstance(base.get(name), Mapping)
        merged[name] = _merged(base[name], value) if grouped and name != "counts" else value
    return merged


def _explained(error: Mapping[str, Any]) -> str:
    where = ".".join(map(str, error["loc"]))
    if error["type"] == "unexpected_keyword_argument":
        return f"there is no setting {where}"
    if error["type"] == "value_error":
        return f"{where}: {error['ctx']['error']}"
    return f"the setting {where} is {error['input']!r}: {error['msg'].lower()}"
