"""Applies changes to a profile, refuses unknown names and bad values, and shows the result."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import is_dataclass, replace
from difflib import get_close_matches
from textwrap import wrap
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from flows.profiles import PROFILES, Plan, Profile
from tardy_core.errors import InputError
from tardy_core.system.forms import descriptions, stated_fields

Settings = TypeVar("Settings")


def plan_for(profile: Profile, seed: int, changes: Mapping[str, Any] | None = None) -> Plan:
    """The profile's plan, with this seed in every stage and then the `changes` made.

    The profile's learned entrant stands for the run's model, so it follows the trained method.
    Whoever chooses a labeller or its back end gets Gurobi's labels only by asking for them too.
    """
    base = PROFILES[profile].seeded(seed)
    if {"labeller", "backend"} & {*(changes or {}).get("labelling", ())}:
        base = replace(base, labelling=replace(base.labelling, gurobi=None))
    plan = changed(base, changes or {})
    if "entrants" in (changes or {}):
        return plan
    usual, method = (each.training.architecture.method for each in (base, plan))
    entrants = (replace(e, method=method) if e.method == usual else e for e in plan.entrants)
    return replace(plan, entrants=tuple(entrants))


def changed(settings: Settings, changes: Mapping[str, Any]) -> Settings:
    """A dataclass with changes of its own shape, such as `{"training": {"steps": 500}}`."""
    adapter = TypeAdapter(type(settings))
    known = adapter.dump_python(settings)
    try:
        return adapter.validate_python(merged(known, changes), extra="forbid")
    except ValidationError as error:
        raise InputError("; ".join(_explained(each, known) for each in error.errors())) from None


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Groups of settings merge; a value replaces, and so do the counts by size."""
    both = dict(base)
    for name, value in changes.items():
        grouped = isinstance(value, Mapping) and isinstance(base.get(name), Mapping)
        both[name] = merged(base[name], value) if grouped and name != "counts" else value
    return both


def _explained(error: Mapping[str, Any], known: Mapping[str, Any]) -> str:
    where = ".".join(map(str, error["loc"]))
    if error["type"] == "unexpected_keyword_argument":
        return f"there is no setting {where}; {_suggestion(error['loc'], known)}"
    if error["type"] == "value_error":
        return f"{where}: {error['ctx']['error']}"
    return f"the setting {where} is {error['input']!r}: {error['msg'].lower()}"


def _suggestion(place: Sequence[Any], known: Mapping[str, Any]) -> str:
    """The settings of a like name in any group, or else all those of the same group."""
    names, (*group, wrong) = [name for name, _ in flattened(known)], place
    if isinstance(group[-1] if group else None, int):
        return f"an entrant has {', '.join(known['entrants'][0])}"
    last = {name.rpartition(".")[2] for name in names} | {*known}
    alike = get_close_matches(str(wrong), sorted(last), cutoff=0.7)
    prefix = "".join(f"{each}." for each in group)
    near = [name for name in (*known, *names) if name.rpartition(".")[2] in alike]
    if near := [name for name in near if name.startswith(prefix)] or near:
        return f"did you mean {' or '.join(dict.fromkeys(near))}?"
    own = (name.removeprefix(prefix).partition(".")[0] for name in names if name.startswith(prefix))
    return f"choose from {', '.join(dict.fromkeys(own))}"


def flattened(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each setting's dotted name, with its value."""
    for name, value in settings.items():
        if isinstance(value, Mapping) and name != "counts":
            yield from flattened(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def as_toml(settings: object) -> str:
    """Text that `--settings` reads, with what each setting means above it."""
    return "\n".join(_lines(settings, "")).lstrip() + "\n"


def _lines(settings: Any, prefix: str) -> Iterator[str]:
    meanings = descriptions(type(settings))[1]
    for name, value in vars(settings).items():
        if is_dataclass(value):
            yield from ("", *_lines(value, f"{prefix}{name}."))
            continue
        yield from wrap(meanings.get(name, ""), 100, initial_indent="# ", subsequent_indent="# ")
        yield (
            f"# {prefix}{name} is not set" if value is None else f"{prefix}{name} = {_toml(value)}"
        )


def _toml(value: Any) -> str:
    value = stated_fields(value) if is_dataclass(value) else value
    if isinstance(value, Mapping):
        pairs = (f"{name} = {_toml(each)}" for name, each in value.items() if each is not None)
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, tuple) and any(map(is_dataclass, value)):
        return "".join(["[\n", *(f"    {_toml(each)},\n" for each in value), "]"])
    return json.dumps(value).replace("Infinity", "inf")
