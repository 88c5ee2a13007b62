"""Opens a path, an upload or a frame, and tells its format by its content, not its name."""

from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import chardet
import polars as pl

from tardy_core.errors import InputError
from tardy_core.planning.limits import MAX_MEGABYTES, check_limit
from tardy_core.planning.reading import TableReading, Upload
from tardy_core.planning.tables import delimited, frames, records
from tardy_core.planning.tables.grid import Grid, Score

if TYPE_CHECKING:
    import pandas as pd

MAX_BYTES = MAX_MEGABYTES * 2**20

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
"""A table has too few words to tell code pages apart: any other, if listed, takes Western text."""


Source: TypeAlias = "str | Path | Upload | pl.DataFrame | pd.DataFrame"


def read_file(path: Path) -> Upload:
    """The file's content, if it is within the limit."""
    try:
        check_limit(str(path), path.stat().st_size / 2**20, MAX_MEGABYTES, "MB")
        with path.open("rb") as file:
            return Upload(str(path), file.read(MAX_BYTES + 1))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from None


def read_text(upload: Upload, encoding: str | None = None) -> str:
    """The content as text, in the encoding given or else the one that it appears to have."""
    name, data = upload
    guess = chardet.detect(data, max_bytes=MAX_BYTES, include_encodings=_ENCODINGS)["encoding"]
    try:
        return data.decode(encoding or guess or "utf-8").removeprefix("\ufeff")
    except (LookupError, UnicodeError) as error:
        raise InputError(
            f"{name} cannot be read as text ({error}); give CSV, Excel, Parquet or JSON, "
            "or name the text's --encoding"
        ) from None


def read_content(
    source: Source, reading: TableReading, score: Score
) -> tuple[str, str | Grid | pl.DataFrame]:
    """What to call the source, and its text, a workbook's cells, or its typed columns."""
    if isinstance(source, str | Path):
        source = read_file(Path(source))
    if isinstance(source, Upload):
        return source.name, _unpacked(source, reading, score)
    return "the frame", source if isinstance(source, pl.DataFrame) else frames.from_pandas(source)


def split_text(name: str, text: str, score: Score) -> Grid:
    """The cells of JSON or of delimited text."""
    if records.LIKE_JSON.match(text):
        return records.read_records(name, text, score)
    return delimited.read_delimited(name, text, score)


def _unpacked(upload: Upload, reading: TableReading, score: Score) -> str | Grid | pl.DataFrame:
    name, data = upload
    check_limit(name, len(data) / 2**20, MAX_MEGABYTES, "MB")
    if data.startswith(b"PAR1"):
        return frames.read_parquet(name, data)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from tardy_core.planning.tables.workbook import read_workbook

        return read_workbook(name, data, reading.sheet, score)
    text = read_text(upload, reading.encoding)
    if not text.strip(",; \t\r\n"):
        raise InputError(f"{name} is empty")
    return text
