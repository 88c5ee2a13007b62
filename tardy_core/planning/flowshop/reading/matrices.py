"""Reads benchmark files: the numbers of jobs and machines, and then a matrix of durations."""

import re
from collections import deque
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from tardy_core.arrays import Ints
from tardy_core.errors import InputError
from tardy_core.flowshop.model import MAX_OPERATIONS
from tardy_core.planning.flowshop.shop import Rows, Shop, ShopReading, how_read, numbered_machines
from tardy_core.planning.limits import MAX_VALUES, check_limit
from tardy_core.planning.tables.table import Column
from tardy_core.planning.values.clocks import NumberClock
from tardy_core.planning.values.durations import read_durations
from tardy_core.planning.values.scaling import on_one_clock
from tardy_core.planning.values.units import unit_of_option

_LINES_OF_SIZES = re.compile(r"^[ \t]*(\d+(?:[ \t]+\d+)*)[ \t]*$", re.MULTILINE)
_LINE_OF_NUMBERS = re.compile(r"\s*[-+]?\.?\d")
_COUNT = re.compile(r"0*[1-9][0-9]{0,17}")
_HEAD_CHARACTERS = 5_000
"""A file is a benchmark file only if its first sizes lie within so many characters."""


class Line(NamedTuple):
    """A line that begins with a number."""

    number: int
    cells: list[str]


class Sizes(NamedTuple):
    """What stands above a matrix."""

    line: int
    jobs: int
    machines: int
    rows: Rows | None
    """What the rows are in the layout that gives its sizes in this way, if only one does."""


def read_matrices(name: str, text: str, reading: ShopReading) -> list[Shop]:
    """Each instance in the text, or none if it is rather a table. Lines of words are skipped."""
    if (first := _first_sizes("\n".join(text[:_HEAD_CHARACTERS].splitlines()))) is None:
        return []
    if reading.machines or any(reading.columns.values()):
        raise InputError(f"{name} has no header, so --machine and --column have nothing to name")
    for option in ("start", "calendar", "zone", "dates", "weights"):
        if getattr(reading, option) not in (None, {}):
            raise InputError(f"{name} is a benchmark file, which has no dates; drop --{option}")
    check_limit(name, pl.Series([text]).str.count_matches(r"\S+").item(), MAX_VALUES, "values")
    lines = deque(
        Line(number, line.split())
        for number, line in enumerate(text.splitlines()[first:], start=first + 1)
        if _LINE_OF_NUMBERS.match(line)
    )
    shops = []
    while lines:
        shops.append(_shop(name, _sizes(name, lines), lines, reading))
    if len(shops) == 1:
        return shops
    return [replace(shop, instance=number) for number, shop in enumerate(shops, start=1)]


def _first_sizes(head: str) -> int | None:
    """How many lines precede the first sizes. A table's first row of numbers is not taken so."""
    if not (found := _LINES_OF_SIZES.search(head)):
        return None
    above, count = head[: found.start()], len(found[1].split())
    before, after = above.strip().rpartition("\n")[2], head[found.end() :].lstrip()
    follows = after.partition("\n")[0]
    if count > 2:
        is_sizes = "seed" in before.lower() or (not before and count == 5 != len(follows.split()))
    else:
        is_header = len(before.split("\t")) == count == len(follows.split()) > 1
        is_sizes = not is_header and not re.search(r"[;|]|,\S*,|\d,\D|\D,\d", follows)
    return above.count("\n") if is_sizes else None


def _sizes(name: str, lines: deque[Line]) -> Sizes:
    number, cells = lines.popleft()
    rows: Rows | None = "machines" if len(cells) == 5 else None  # Taillard adds a seed and bounds.
    if len(cells) == 1 and lines:
        cells, rows = cells + lines.popleft().cells, "jobs"
    if len(cells) not in (2, 5) or not all(map(_COUNT.fullmatch, cells[:2])):
        raise InputError(
            f'{name}, line {number}: "{" ".join(cells)[:40]}" is past the end of the matrix above, '
            "or does not give the numbers of jobs and machines of the one below"
        )
    jobs, machines = map(int, cells[:2])
    check_limit(name, jobs * machines, MAX_OPERATIONS, "operations")
    return Sizes(number, jobs, machines, rows)


def _shop(name: str, sizes: Sizes, lines: deque[Line], reading: ShopReading) -> Shop:
    if route := _route(lines, sizes):
        rows: Rows = "jobs"
        matrix = _without_machines(name, _take(name, sizes, lines, rows, 2))
    else:
        rows = reading.rows or _orientation(name, sizes, lines)
        matrix = _take(name, sizes, lines, rows, 1)
    clock, times, notes = _times(name, matrix, reading)
    return Shop(
        name,
        (times if rows == "jobs" else times.T).copy(),
        pl.int_range(sizes.jobs, eager=True),
        numbered_machines(route or range(sizes.machines)),
        clock,
        (how_read(rows, named=False), *notes),
    )


def _times(
    name: str, matrix: list[Line], reading: ShopReading
) -> tuple[NumberClock, Ints, tuple[str, ...]]:
    places = pl.Series([f"line {line.number}" for line in matrix])
    places = places.cast(pl.Categorical).repeat_by(len(matrix[0].cells)).explode()
    text = pl.Series("text", [cell for line in matrix for cell in line.cells])
    durations = read_durations(Column("a duration", text, name, places), reading.decimal)
    unit = unit_of_option(reading.unit)
    clock, ticks, notes = on_one_clock({"all": durations}, {"all": unit}, unit)
    return clock, ticks["all"].to_numpy().reshape(len(matrix), -1), notes


def _route(lines: deque[Line], sizes: Sizes) -> list[int]:
    """The machines that rows of `machine duration` pairs visit, or none if the rows are not such.

    With twice as many jobs as machines, a machine's row is as wide; only the height tells.
    """
    width, machines = 2 * sizes.machines, sizes.machines
    if not lines or len(lines[0].cells) != width:
        return []
    if sizes.jobs == width and (len(lines) < width or len(lines[machines].cells) != width):
        return []
    named = lines[0].cells[::2]
    every = [{str(first + k) for k in range(machines)} for first in (0, 1)]
    return list(map(int, named)) if set(named) in every else []


def _without_machines(name: str, pairs: list[Line]) -> list[Line]:
    for number, cells in pairs:
        if cells[::2] != pairs[0].cells[::2]:
            raise InputError(
                f"{name}, line {number}: this job visits the machines in another order than the "
                "first; in a flow shop all jobs take one route, and other shops are for tardy solve"
            )
    return [Line(number, cells[1::2]) for number, cells in pairs]


def _orientation(name: str, sizes: Sizes, lines: deque[Line]) -> Rows:
    if lines and sizes.jobs != sizes.machines:
        width = len(lines[0].cells)
        return "machines" if abs(width - sizes.jobs) < abs(width - sizes.machines) else "jobs"
    if lines and sizes.jobs > 1 and not sizes.rows:
        raise InputError(
            f"{name}, line {sizes.line}: with {sizes.jobs} jobs and {sizes.jobs} machines, each "
            "row could be either; give --rows jobs or --rows machines"
        )
    return sizes.rows or "jobs"


def _take(name: str, sizes: Sizes, lines: deque[Line], rows: Rows, each: int) -> list[Line]:
    """The matrix's lines, which have `each` numbers for an operation."""
    height, width = (sizes.jobs, sizes.machines) if rows == "jobs" else (sizes.machines, sizes.jobs)
    promised = f"line {sizes.line} gives {sizes.jobs} jobs and {sizes.machines} machines"
    matrix = [lines.popleft() for _ in range(min(height, len(lines)))]
    for number, cells in matrix:
        if len(cells) != each * width:
            raise InputError(
                f"{name}, line {number} has {len(cells)} numbers; {promised}, so a "
                f"{rows[:-1]}'s row needs {each * width}"
            )
    if len(matrix) < height:
        raise InputError(f"{name} ends after {len(matrix)} rows of {height}; {promised}")
    return matrix
