"""The schedule as the bytes of a file, in which users' text stays text."""

import io
from collections.abc import Callable
from pathlib import Path

import polars as pl

from tardy_core.errors import TardyError
from tardy_core.files import replacing
from tardy_core.planning.clocks import DateClock
from tardy_core.planning.document import to_json
from tardy_core.planning.formats.frames import as_text
from tardy_core.planning.numbers import number_text
from tardy_core.planning.plan import Plan
from tardy_core.planning.tabulating import results, schedule_table, typed_table


def encode(plan: Plan, suffix: str) -> bytes:
    """The schedule as a file of the kind that has this suffix."""
    buffer = io.BytesIO()
    FORMATS[suffix.lower()](plan, buffer)
    return buffer.getvalue()


def write_whole(path: Path, data: bytes) -> None:
    """Write the file, or else leave what was there."""
    try:
        with replacing(path.resolve()) as draft:
            draft.write_bytes(data)
    except OSError as error:
        raise TardyError(f"{path} cannot be written: {error.strerror}") from None


def _csv(plan: Plan, file: io.BytesIO, separator: str = ",") -> None:
    table = schedule_table(plan, results(plan, plan.jobs.orders.clock.text))
    table = pl.DataFrame(_as_written(column) for column in table)
    headers = pl.select(_defused(pl.lit(pl.Series(table.columns)))).to_series()
    table = table.select(_defused(pl.col(pl.String))).rename(
        dict(zip(table.columns, headers, strict=True))
    )
    text = table.write_csv(separator=separator)
    file.write(text.encode("utf-8" if text.isascii() else "utf-8-sig"))  # Excel needs the mark.


def _as_written(column: pl.Series) -> pl.Series:
    text = column.cast(pl.String) if column.dtype.is_numeric() else as_text(column)
    return text.alias(column.name)


def _defused(text: pl.Expr) -> pl.Expr:
    """A spreadsheet would run a cell that begins like a formula, unless a ' comes first."""
    harmless = text.str.contains(r"^[-+]?[\d.,: ]*(?:[eE][-+]?\d+)?$")
    return pl.when(harmless).then(text).otherwise(text.str.replace(r"^(\s*[-+=@]|[\t\r])", "'$1"))


def _xlsx(plan: Plan, file: io.BytesIO) -> None:
    from xlsxwriter import Workbook

    clock = plan.jobs.orders.clock
    added = results(plan, clock.axis if isinstance(clock, DateClock) else clock.values)
    table = pl.DataFrame(_for_a_sheet(column) for column in typed_table(plan, added))
    options = {"strings_to_formulas": False, "strings_to_urls": False, "nan_inf_to_errors": True}
    with Workbook(file, options | {"in_memory": True}) as workbook:
        sheet = workbook.add_worksheet("Schedule")
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))  # Even {=A1}.
        table.write_excel(
            workbook,
            sheet,
            dtype_formats={pl.Datetime: "yyyy-mm-dd hh:mm:ss", (pl.Int64, pl.Float64): "General"},
            column_widths=140,
            freeze_panes=(1, 0),
        )


def _for_a_sheet(column: pl.Series) -> pl.Series:
    """A sheet has no zones, and keeps 15 digits."""
    kind = column.dtype
    if isinstance(kind, pl.Datetime):
        return column.dt.replace_time_zone(None)
    if kind.is_integer() or kind.is_decimal():
        text = number_text(column)
        fits = (text.str.count_matches(r"\d") <= 15).all()
        return column.cast(pl.Int64 if kind.is_integer() else pl.Float64) if fits else text
    return column if kind.is_float() or kind in (pl.Boolean, pl.Date) else _as_written(column)


def _parquet(plan: Plan, file: io.BytesIO) -> None:
    typed_table(plan, results(plan, plan.jobs.orders.clock.values)).write_parquet(file)


def _json(plan: Plan, file: io.BytesIO) -> None:
    file.write(to_json(plan).encode())


FORMATS: dict[str, Callable[[Plan, io.BytesIO], None]] = {
    ".csv": _csv,
    ".tsv": lambda plan, file: _csv(plan, file, "\t"),
    ".xlsx": _xlsx,
    ".parquet": _parquet,
    ".json": _json,
}
