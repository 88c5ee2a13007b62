"""Reads, checks and writes the files that a command is given."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tardy_core.errors import InputError
from tardy_core.planning.output.files import FORMATS, write_whole
from tardy_core.planning.reading import Upload
from tardy_core.planning.tables.sources import MAX_BYTES, read_file

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

STANDARD_INPUT = Path("-")


def read_source(file: Path) -> Upload:
    """The content of a file, or of standard input."""
    if file == STANDARD_INPUT:
        return Upload("standard input", sys.stdin.buffer.read(MAX_BYTES + 1))
    return read_file(file)


def check_outputs(inputs: Sequence[Path | None], table: Path | None, chart: Path | None) -> None:
    """Refuse, before any work, a `table` or `chart` that cannot be written or that is an input."""
    for path in filter(None, (table, chart)):
        if any(_is_same(path, source) for source in filter(None, inputs)):
            raise InputError(f"{path} is an input, and would be overwritten; choose another name")
        if not path.resolve().parent.is_dir():
            raise InputError(f"{path} cannot be written, as there is no folder {path.parent}")
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a plain file; name one to write")
    if table and table.suffix.lower() not in FORMATS:
        raise InputError(f"{table} must end in one of {', '.join(FORMATS)}")
    if table and chart and table.resolve() == chart.resolve():
        raise InputError(f"{table} cannot hold both the schedule and the chart")


def write_chart(path: Path, figure: "Figure") -> None:
    """Write the chart as a page."""
    from tardy_core.system.offline_charts import page

    write_whole(path, page(figure).encode())


def _is_same(path: Path, source: Path) -> bool:
    try:
        read = os.fstat(sys.stdin.fileno()) if source == STANDARD_INPUT else source.stat()
        if not read.st_ino:  # Some of Windows's shares number no files.
            return path.resolve() == source.resolve()
        return os.path.samestat(path.stat(), read)
    except OSError:
        return False
