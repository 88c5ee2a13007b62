"""Turns records, which have an instance a row and its jobs in lists, into rows of `instances`."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tardy_core.arrays import Ints, integers, offsets_of
from tardy_core.errors import InputError, TardyError
from tardy_core.model.batch import Batch, batched
from tardy_core.model.features import COLUMNS
from tardy_core.model.instance import Instance
from tardy_core.pipeline.columns import instance_columns
from tardy_core.pipeline.generate import require_schedules
from tardy_core.pipeline.identity import as_ids, hashes_of, splits_of

FIELDS = [field.name for field in fields(Instance)]
FACTS = ("name", "split", "best", "bound", "optimum")
"""What a record may say about its instance."""
LABEL = ("instance_id", "solver", "start", "tardy", "ran_on", "window_id")
"""What an export adds, and an import passes over."""

_WINDOWS = "windows"
SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test"}
SPLITS |= dict.fromkeys(("validation", "valid", "val", "dev"), "validation")


def unused(records: pa.Table) -> set[str]:
    """The fields that are not read. A list might be about the jobs, so it is refused."""
    others = {*records.column_names} - {*FIELDS, *FACTS, *LABEL, _WINDOWS}
    for name in sorted(others):
        if pa.types.is_nested(records[name].type):
            known = ", ".join([*FIELDS, _WINDOWS])
            raise InputError(f"{name} is no field of an instance; those are {known}")
    return others


def stored_rows(records: pa.Table) -> pa.Table:
    """The columns of `instances` that depend on the records alone, each of which has a `name`."""
    given = [name for name in (*FIELDS, _WINDOWS) if _is_used(records, name)]
    names = records["name"].cast(pa.string())
    instances: Sequence[Instance] = ({*given} <= {*COLUMNS} and _batch(records)) or ()
    if not instances:
        rows = zip(names.to_pylist(), records.select(given).to_pylist(), strict=True)
        instances = batched([_instance(*each) for each in rows])
        require_schedules(instances, names.to_pylist())
    hashes = hashes_of(instances)
    columns = {"instance_id": as_ids(hashes), "name": names, **instance_columns(instances)}
    columns["split"] = pc.coalesce(_splits(records), splits_of(hashes))
    return pa.table(columns | _known(records))


def record_of(instance: Instance) -> dict[str, Any]:
    """The fields that the instance uses, as lists."""
    names = [*COLUMNS, *(feature.name.lower() for feature in instance.features)]
    names += ["family"] * ("setups" in names)
    return {name: np.asarray(getattr(instance, name)).tolist() for name in names}


def _is_used(records: pa.Table, name: str) -> bool:
    if name not in records.column_names or records[name].null_count == len(records):
        return False
    return not pa.types.is_nested(records[name].type) or len(pc.list_flatten(records[name])) > 0


def _batch(records: pa.Table) -> Batch | None:
    """None if anything is amiss, so that the instance at fault is found and named."""
    try:
        sizes = _sizes(records["duration"])
        columns = dict.fromkeys(COLUMNS, np.ones(sizes.sum(), np.int64))
        columns["release"] = columns["release"] - 1
        for name in (each for each in COLUMNS if each == "due" or each in records.column_names):
            if not np.array_equal(_sizes(records[name]), sizes):
                return None
            columns[name] = integers(np.asarray(pc.list_flatten(records[name])), name)
        return Batch(offsets_of(sizes), **columns) if sizes.all() else None
    except (KeyError, InputError, pa.ArrowException):
        return None


def _sizes(lists: pa.ChunkedArray) -> Ints:
    return np.asarray(pc.list_value_length(lists).fill_null(0), np.int64)


def _instance(name: str, record: Mapping[str, Any]) -> Instance:
    given = {key: value for key, value in record.items() if value is not None}
    try:
        for field, value in given.items():
            if field != "machines" and not isinstance(value, list):
                raise InputError(f"{field} is {value!r}; it must be a list")
        if given.get(_WINDOWS):
            given = _from_windows(given.pop(_WINDOWS), given)
        given.pop(_WINDOWS, None)
        if not (given.get("duration") and given.get("due")):
            raise InputError("it needs a duration and a due date for each job, or windows")
        if np.ndim(given.get("setups", [])[:1]) == 3 and len(given["setups"]) == 1:
            (given["setups"],) = given["setups"]
        given.setdefault("release", [0] * len(given["duration"]))
        return Instance(**given)
    except (TardyError, TypeError, ValueError) as error:
        raise InputError(f"{name}: {error}") from None


def _from_windows(rows: list[list[int]], given: dict[str, Any]) -> dict[str, Any]:
    """Rows (job, machine, release, duration, due), of which each job's first is its own."""
    windows = integers(rows, _WINDOWS)
    if twice := {"release", "duration", "due", "machine", "alternatives"} & {*given}:
        raise InputError(f"it has both windows and {min(twice)}; give one")
    if windows.shape[1:] != (5,):
        raise InputError("windows must be rows (job, machine, release, duration, due)")
    jobs, own = np.unique(windows[:, 0], return_index=True)
    if not np.array_equal(jobs, np.arange(len(jobs))):
        raise InputError("windows must number the jobs from 0, and have a row for each")
    times = zip(("machine", "release", "duration", "due"), windows[own, 1:].T.tolist(), strict=True)
    return given | dict(times) | {"alternatives": np.delete(windows, own, 0)[:, [0, 2, 3, 4, 1]]}


def _splits(records: pa.Table) -> pa.Array:
    if "split" not in records.column_names:
        return pa.nulls(len(records), pa.string())
    said = pc.utf8_lower(pc.utf8_trim_whitespace(records["split"].cast(pa.string())))
    known = pa.array(SPLITS.values()).take(pc.index_in(said, pa.array(SPLITS.keys())))
    _refuse(
        records,
        pc.and_(known.is_null(), pc.not_equal(said, "")),
        "split",
        "train, validation or test",
    )
    return known


def _known(records: pa.Table) -> dict[str, Any]:
    values = dict.fromkeys(("best", "bound", "optimum"), pa.nulls(len(records), pa.int64()))
    for name in (each for each in values if each in records.column_names):
        try:
            values[name] = records[name].cast(pa.int64())
        except pa.ArrowException as error:
            raise InputError(f"{name} must be a whole number: {error}") from None
        _refuse(records, pc.less(values[name], 0), name, "0 or more")
    _refuse(records, pc.greater(values["optimum"], values["best"]), "optimum", "at most its best")
    _refuse(records, pc.less(values["optimum"], values["bound"]), "optimum", "at least its bound")
    best, bound = (pc.coalesce(values["optimum"], values[name]) for name in ("best", "bound"))
    _refuse(records, pc.greater(bound, best), "bound", "at most its best")
    return {"known_best": best, "known_bound": bound}


def _refuse(records: pa.Table, wrong: pa.Array, field: str, right: str) -> None:
    for record in records.filter(wrong).slice(0, 1).to_pylist():
        raise InputError(f"{record['name']}: {field} is {record.get(field)!r}; it must be {right}")
