"""Reads a file or a folder as records, a few at a time."""

from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from io import BytesIO
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.json
import pyarrow.parquet as pq

from tardy_core.errors import InputError
from tardy_core.pipeline.columns import with_constants
from tardy_core.pipeline.own_data.long_tables import long_records
from tardy_core.pipeline.own_data.records import FACTS, SPLITS, record_of
from tardy_core.planning.jobs import Jobs, read_jobs
from tardy_core.planning.reading import Reading
from tardy_core.planning.tables.folders import tables_in
from tardy_core.planning.tables.headers import key
from tardy_core.planning.tables.table import read_table

LINES = (".jsonl", ".ndjson")
KNOWN = "best.csv"
"""In a folder of tables: a row for each, with its `name` and any of the other `FACTS`."""

_BYTES_AT_ONCE, _RECORDS_AT_ONCE, _TABLES_AT_ONCE = 2**24, 20_000, 200


def records_in(path: Path, reading: Reading, scratch: Path, others: set[str]) -> Iterator[pa.Table]:
    """Each has a `name`. `others` gets the columns of a long table that are not used."""
    if not path.is_dir():
        yield from _records(path, reading, scratch, others)
        return
    files = tables_in(path, reading, [path / KNOWN])
    for file in (each for each in files if each.suffix.lower() in LINES):
        for records in _lines(file):
            split = _split_of(file.relative_to(path))
            unsaid = split and "split" not in records.column_names
            yield with_constants(records, {"split": split}) if unsaid else records
    tables = [each for each in files if each.suffix.lower() not in LINES]
    facts = _facts(path, [each.relative_to(path) for each in tables], others)
    for first in range(0, len(tables), _TABLES_AT_ONCE):
        rows = [_table(each, path, reading, facts) for each in tables[first:][:_TABLES_AT_ONCE]]
        yield pa.table({name: [row.get(name) for row in rows] for name in set().union(*rows)})


def _records(file: Path, reading: Reading, scratch: Path, others: set[str]) -> Iterator[pa.Table]:
    if file.suffix.lower() in LINES:
        yield from _lines(file)
    elif file.suffix.lower() == ".parquet" and any(
        map(pa.types.is_nested, pq.read_schema(file).types)
    ):
        with pq.ParquetFile(file) as parquet:
            for number, batch in enumerate(parquet.iter_batches(_RECORDS_AT_ONCE)):
                yield _named(pa.Table.from_batches([batch]), file, number * _RECORDS_AT_ONCE)
    else:
        yield from long_records(file, reading, scratch, others)


def _lines(file: Path) -> Iterator[pa.Table]:
    done = 0
    with file.open("rb") as stream:
        while text := stream.read(_BYTES_AT_ONCE) + stream.readline():
            if not text.strip():
                continue
            whole = pyarrow.json.ReadOptions(block_size=len(text) + 1)
            try:
                records = pyarrow.json.read_json(BytesIO(text), whole)
            except pa.ArrowInvalid as error:
                raise InputError(f"{error}, counting from 0 at record {done + 1}") from None
            yield _named(records, file, done)
            done += len(records)


def _named(records: pa.Table, file: Path, before: int) -> pa.Table:
    """Fields are in lower case, and a record with no name has its file's and its number."""
    fields = [name.lower() for name in records.column_names]
    if twice := [name for name in fields if fields.count(name) > 1]:
        raise InputError(f"the field {twice[0]} is written in two ways; choose one")
    records = records.rename_columns(fields)
    given = records["name"].cast(pa.string()) if "name" in records.column_names else None
    if given is not None and not given.null_count:
        return records
    names = pa.array(f"{file.stem}-{before + row + 1}" for row in range(len(records)))
    if given is not None:
        records, names = records.drop_columns("name"), given.fill_null(names)
    return records.append_column("name", names)


def _split_of(path: Path) -> str | None:
    return SPLITS.get(path.parts[0].lower())


def _facts(folder: Path, tables: list[Path], others: set[str]) -> dict[Path, dict[str, str | None]]:
    """A row names one table: by its path or its name, with its ending or without."""
    if not (folder / KNOWN).exists():
        return {}
    table = read_table(folder / KNOWN, Reading(), lambda row: len({*map(key, row)} & {*FACTS}))
    first, *headers = table.cells.columns
    columns = {
        key(each): table.column(each).optional().text for each in headers if key(each) in FACTS
    }
    others |= {each for each in headers if key(each) not in FACTS}
    called: dict[str, set[Path]] = defaultdict(set)
    for path in tables:
        for name in (path.as_posix(), path.with_suffix("").as_posix(), path.name, path.stem):
            called[name].add(path)
    facts = {}
    for row, name in enumerate(table.column(first).text):
        if len(called[name]) != 1:
            raise InputError(f"{KNOWN} has {name!r}, which names {len(called[name])} of the tables")
        facts[min(called[name])] = {fact: values[row] for fact, values in columns.items()}
    return facts


def _table(
    file: Path, folder: Path, reading: Reading, facts: dict[Path, dict[str, str | None]]
) -> dict[str, Any]:
    """Its split is that of its subfolder, if that is named like one."""
    jobs, path = read_jobs(file, reading), file.relative_to(folder)
    record = record_of(jobs.instance) | {"name": path.as_posix()}
    if "setups" in record and jobs.instance.setups.ndim == 2:
        record["setups"] = [record["setups"]]
    record["split"] = _split_of(path)
    for fact, text in facts.get(path, {}).items():
        if text is not None:
            record[fact] = text if fact in ("name", "split") else _in_ticks(text, jobs, file)
    return record


def _in_ticks(text: str, jobs: Jobs, file: Path) -> int:
    """A late weight in the table's units, as an objective of its instance."""
    try:
        ticks = Fraction(text) * jobs.orders.weight_scale.ticks
    except ValueError:
        raise InputError(f"{KNOWN} has {text!r} for {file.name}; give a number") from None
    return round(ticks) - int(jobs.held_late["weight"].sum())
