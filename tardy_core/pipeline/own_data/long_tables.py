"""Reads a table with a row a job and a column that names its instance, in bounded memory."""

import glob
from collections.abc import Iterator
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tardy_core.errors import InputError
from tardy_core.model.features import COLUMNS
from tardy_core.pipeline.columns import lists
from tardy_core.pipeline.own_data.records import FACTS
from tardy_core.planning.reading import Reading
from tardy_core.planning.tables.columns import JOBS
from tardy_core.planning.tables.headers import key, names_instances
from tardy_core.planning.tables.table import read_table
from tardy_core.planning.values.units import UNITS, words
from tardy_core.warehouse.definitions import OFFLINE, literal

_ROWS_AT_ONCE, _MEMORY = 1_000_000, "500MB"
_LARGEST_SAVED_BY_HAND = 2**24
"""A file up to this size is read as a planner's is, whatever its encoding, title or format."""


def long_records(
    file: Path, reading: Reading, scratch: Path, others: set[str]
) -> Iterator[pa.Table]:
    """Records in the order of their names. `others` gets the columns that are not used."""
    settings = {**OFFLINE, "temp_directory": str(scratch), "memory_limit": _MEMORY}
    try:
        with duckdb.connect(config=settings) as connection:
            rows = _opened(connection, file, reading)
            headers = _headers(rows.columns, reading)
            others |= {*rows.columns} - {*headers.values()}
            rows.create_view("jobs")
            ordered = connection.sql(_sorting(headers)).to_arrow_reader(_ROWS_AT_ONCE)
            yield from _by_instance(ordered)
    except (duckdb.Error, OSError) as error:
        raise InputError(str(error).splitlines()[0].removeprefix("Invalid Input Error: ")) from None


def _opened(
    connection: duckdb.DuckDBPyConnection, file: Path, reading: Reading
) -> duckdb.DuckDBPyRelation:
    if file.suffix.lower() == ".parquet":
        return connection.read_parquet(glob.escape(str(file)), hive_partitioning=False)
    if file.stat().st_size > _LARGEST_SAVED_BY_HAND:
        return connection.read_csv(glob.escape(str(file)), header=True, all_varchar=True)
    table = read_table(file, reading, lambda row: JOBS.score(row, reading.columns))
    return connection.from_arrow(
        pa.table({name: table.column(name).text.to_arrow() for name in table.cells.columns})
    )


def _headers(columns: list[str], reading: Reading) -> dict[str, str]:
    """The header of the instances' names, of each of `COLUMNS`, and of each of the `FACTS`."""
    found = {role: header for role, header in reading.columns.items() if header}
    for header in (each for each in columns if each not in found.values()):
        fact = key(header) if key(header) in FACTS[1:] else None
        role = "instance" if names_instances(header) else fact or JOBS.role_of(header)
        if role in found and role not in (*reading.columns, "job"):
            raise InputError(
                f"{role} could be {found[role]} or {header}; choose with --column {role}=NAME"
            )
        if role and role not in reading.columns:
            found[role] = header
    found.pop("job", None)
    for role, header in found.items():
        if header not in columns:
            raise InputError(f"there is no column {header}; the columns are {', '.join(columns)}")
        if role not in ("instance", *COLUMNS, *FACTS):
            raise InputError(
                f"{header} would be read as {role}, which a long table cannot have; give JSON "
                f"Lines or a folder of tables, or --column {role}= to ignore it"
            )
    for role in {"instance", "duration", "due"} - {*found}:
        raise InputError(
            f"no column is the {role}; give --column {role}=NAME, of {', '.join(columns)}"
        )
    times = [found[role] for role in ("release", "duration", "due") if role in found]
    if len({UNITS[word] for each in times for word in words(each)[1:] if word in UNITS}) > 1:
        raise InputError(f"{' and '.join(times)} are in different units; give all in one")
    return found


def _sorting(headers: dict[str, str]) -> str:
    quoted = {role: '"{}"'.format(header.replace('"', '""')) for role, header in headers.items()}
    name = f"nullif(trim({quoted.pop('instance')}::VARCHAR), '')"
    columns = [f"coalesce({name}, error('a row has no instance')) AS name"]
    for role, column in quoted.items():
        said = f"'instance ' || {name} || ': ' || {literal(headers[role])} || ' is '"
        fault = f"error({said} || coalesce({column}::VARCHAR, 'empty') || '; give digits alone')"
        thousands = f"typeof({column}) = 'VARCHAR' AND {column}::VARCHAR LIKE '%.000'"
        right = (
            f"TRY_CAST({column} AS DOUBLE) % 1 = 0 AND NOT ({thousands})"
            + f" OR {column} IS NULL" * (role in FACTS)
        )
        whole = f"CASE WHEN {right} THEN {column}::BIGINT ELSE {fault} END"
        columns.append(f"{column if role == 'split' else whole} AS {role}")
    filled = " OR ".join(f"{each} IS NOT NULL" for each in (name, *quoted.values()))
    numbered = (
        f"SELECT {', '.join(columns)}, row_number() OVER () AS place FROM jobs WHERE {filled}"
    )
    return f"SELECT * EXCLUDE (place) FROM ({numbered}) ORDER BY name, place"


def _by_instance(ordered: pa.RecordBatchReader) -> Iterator[pa.Table]:
    """The last instance of a batch may go on in the next."""
    held = ordered.schema.empty_table()
    for batch in ordered:
        rows = pa.concat_tables([held, pa.Table.from_batches([batch])])
        last = pc.equal(rows["name"], rows["name"][-1])
        rows, held = rows.filter(pc.invert(last)), rows.filter(last)
        yield from [_records(rows)] if len(rows) else []
    yield from [_records(held)] if len(held) else []


def _records(rows: pa.Table) -> pa.Table:
    ends = np.asarray(pc.run_end_encode(rows["name"].combine_chunks()).run_ends)
    offsets, records = np.r_[0, ends], {}
    for name in rows.column_names:
        if name in COLUMNS:
            records[name] = lists(offsets, np.asarray(rows[name]))
            continue
        owner = np.repeat(np.arange(len(ends)), np.diff(offsets))
        given = np.asarray(rows[name].is_valid())
        place = offsets[:-1].copy()
        place[owner[given]] = np.flatnonzero(given)
        records[name] = rows[name].take(place)
        for each in rows["name"].filter(pc.not_equal(rows[name], records[name].take(owner)))[:1]:
            raise InputError(f"the rows of instance {each} differ in {name}")
    return pa.table(records)
