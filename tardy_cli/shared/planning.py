"""Holds the options and the printing that `tardy solve` and `tardy flowshop` share."""

import sys
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

Amount = TypeVar("Amount", int, Decimal)


def option(panel: str, text: str, metavar: str | None = None, *names: str, **more: Any) -> Any:
    """An option whose help `text` is shown under the heading `panel`; the rest is as in Typer."""
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel=panel, **more)


in_table = partial(option, "The table")
in_search = partial(option, "The search")
in_answer = partial(option, "The answer")

Unit = Annotated[str | None, in_table("The unit of bare durations: s, min, h, d.")]
Mark = Annotated[str | None, in_table("The decimal mark, if unclear: point or comma.")]
Sheet = Annotated[str | None, in_table("The workbook's sheet.")]
Encoding = Annotated[str | None, in_table("The text's encoding, as in cp1252.")]
TimeLimit = Annotated[float, in_search("Stop searching after this long.", "SECONDS")]
Seed = Annotated[int, in_search("Seeds the search's random choices.")]
Threads = Annotated[int | None, in_search("Default: one a core.")]
Json = Annotated[bool, in_answer("Print JSON.", None, "--json")]
Output = Annotated[
    Path | None,
    in_answer("Write a .csv, .tsv, .xlsx, .parquet or .json file.", None, "--output", "-o"),
]
Gantt = Annotated[Path | None, in_answer("Write a Gantt chart, as an HTML page.")]


def show_progress(
    seconds: float,
    objective: Amount,
    bound: Amount,
    written: Callable[[Amount], str] = "{:,f}".format,
) -> None:
    """Print one line on standard error; `written` puts an amount in the user's unit."""
    gap = (objective - bound) / objective if objective else 0
    line = f"{seconds:6.1f} s  objective {written(objective)}  bound {written(bound)}"
    print(f"{line}  gap {gap:.2%}", file=sys.stderr, flush=True)


def paragraphs(sections: Sequence[str], output: Path | None, gantt: Path | None) -> str:
    """The result in words, ending with where the `output` and `gantt` files are."""
    files = {"schedule": output, "chart": gantt}
    written = "\n".join(f"The {what} is in {path}." for what, path in files.items() if path)
    return "\n\n".join(filter(None, [*sections, written])) + "\n"


def print_result(text: str) -> None:
    """Print in UTF-8, whatever the terminal's encoding is thought to be."""
    sys.stdout.buffer.write(text.encode(errors="replace"))
