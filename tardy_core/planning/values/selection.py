"""Chooses the rows that count: those that meet `--where`, and are neither done nor cancelled."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime

import polars as pl

from tardy_core.planning.reading import Reading
from tardy_core.planning.tables.columns import header_named
from tardy_core.planning.tables.headers import CANCELLED, DONE, RUNNING, key
from tardy_core.planning.tables.table import Column, Table
from tardy_core.planning.values.dates import LIKE_A_DATE
from tardy_core.planning.values.weights import yes_or_no
from tardy_core.planning.values.where import conditions

_WORDS = {
    "cancelled": f"{CANCELLED}|cancel|void(ed)?|rejected|declined|withdrawn|abandoned|aborted"
    "|obsolete|scrapped|duplicate|won ?t (do|fix)|storno|verworfen|abgelehnt|annulée?",
    "done": f"{DONE}|complete|to close|ended|invoiced|produced|reported as finished|terminée?"
    "|(technically|fully) (completed?|confirmed)|technisch abgeschlossen|fertig ?gemeldet"
    "|fertiggestellt|(end)?rückgemeldet",
    "in_progress": f"{RUNNING}|(work )?in (progress|process|production)|wip|ongoing|under ?way"
    "|in (arbeit|bearbeitung|produktion)|läuft|en cours",
    "on_hold": "(on )?hold|paused|suspended|stopped|blocked|interrupted|unterbrochen|gesperrt",
}
"""What a whole cell says for each state. "Confirmed" is not among them: in Odoo it is yet to do."""
_CODES = {"cancelled": "dlfl|dlt|lövm|lökz", "done": "cnf|teco|dlv|clsd|rück|tabg|glft|abgs"}
"""SAP lists several codes in a cell. PCNF and PDLV, which mean partly, are others than these."""
_HEADERS = {"cancelled": CANCELLED, "done": DONE, "in_progress": RUNNING}
NO_DATE = r"^0+[-./]0+[-./]0+\b"


@dataclass(frozen=True)
class LeftOut:
    """How many rows are no jobs, as they are `done`, `cancelled` or `excluded` by `--where`."""

    done: int
    cancelled: int
    excluded: int
    done_names: pl.Series
    cancelled_names: pl.Series
    """Each name once, whatever `--where` says, unless a row that counts has it too."""
    tested: tuple[str, ...]
    """The headers that `--where` names."""

    @property
    def counts(self) -> dict[str, int]:
        """The three counts, by name."""
        return {"done": self.done, "cancelled": self.cancelled, "excluded": self.excluded}


@dataclass(frozen=True)
class Selection:
    """The `table` of the rows that count, with their `names`, and which are `in_progress`.

    That is null for a row that is on hold.
    """

    table: Table
    names: pl.Series
    in_progress: pl.Series
    closed: Table
    """The rows that are left out for their status alone."""
    absent: pl.Series
    """The names of all the rows that are left out."""
    left_out: LeftOut


def select_rows(
    whole: Table, headers: Mapping[str, str], reading: Reading, now: datetime
) -> Selection:
    """The rows that count. `headers` has the columns of their names and status, if there are any.

    Rows keep their numbers in the file, and jobs with no names those that all rows would have.
    """
    numbers = pl.int_range(1, len(whole.rows) + 1, eager=True)
    names = whole.names(headers["job"]) if "job" in headers else numbers.cast(pl.String)
    status = [header for role, header in headers.items() if role.startswith("status")]
    cancelled, done, running, held = (numbers < 0 for _ in _WORDS)
    for state in (states(whole.column(header)) for header in status):
        cancelled, done = cancelled | state["cancelled"], done | state["done"]
        running, held = running | state["in_progress"], held | state["on_hold"]
    running = running.set(held, None)
    done, wanted, tested = done & ~cancelled, numbers > 0, []
    for condition in conditions(reading.where):
        tested.append(header_named(whole, condition.name))
        wanted &= condition.holds(whole, tested[-1], reading, now.astimezone().date())
    keep = wanted & ~(done | cancelled)

    def gone(rows: pl.Series) -> pl.Series:
        found = names.filter(rows).unique(maintain_order=True)
        return found.filter(~found.is_in(names.filter(keep).implode())) if len(found) else found

    left_out = LeftOut(
        done=int((wanted & done).sum()),
        cancelled=int((wanted & cancelled).sum()),
        excluded=int((~wanted).sum()),
        done_names=gone(done),
        cancelled_names=gone(cancelled),
        tested=tuple(tested),
    )
    table = replace(_rows(whole, keep), notes=(*whole.notes, *_notes(left_out, status)))
    closed = _rows(whole, wanted & ~keep)
    return Selection(
        table, names.filter(keep), running.filter(keep), closed, names.filter(~keep), left_out
    )


def states(column: Column) -> pl.DataFrame:
    """Whether each cell says `cancelled`, `done`, `in_progress` or `on_hold`.

    Under a header that is itself a state, as Done or Actual finish is, yes or a date says so.
    """
    headed = state_in_header(column.name)

    def read(cells: pl.Series) -> pl.DataFrame:
        said = cells.str.to_lowercase().str.replace_all(r"[\W_\d]+", " ").str.strip_chars()
        found = {state: said.str.contains(f"^({words})$") for state, words in _WORDS.items()}
        for state, codes in _CODES.items():
            found[state] |= said.str.contains(rf"\b({codes})\b")
        if headed:
            dated = cells.str.contains(LIKE_A_DATE) & ~cells.str.contains(NO_DATE)
            found[headed] |= dated | yes_or_no(Column(column.name, cells))
        return pl.DataFrame(found).fill_null(False)

    return column.by_distinct(read)


def state_in_header(header: str) -> str | None:
    """The state that a header such as Done or "Cancelled on" is."""
    fitting = (
        s for s, words in _HEADERS.items() if re.fullmatch(f"({words})(on|am)?", key(header))
    )
    return next(fitting, None)


def _rows(table: Table, keep: pl.Series) -> Table:
    if keep.all():
        return table
    return replace(table, cells=table.cells.filter(keep), rows=table.rows.filter(keep))


def _notes(left_out: LeftOut, status: list[str]) -> list[str]:
    notes = []
    if left_out.tested:
        notes.append(f"Rows left out by --where: {left_out.excluded:,}.")
    closed = {"done": left_out.done, "cancelled": left_out.cancelled}
    if counts := ", ".join(f"{count:,} {state}" for state, count in closed.items() if count):
        by = ", ".join(status)
        notes.append(f"Rows left out by {by}: {counts}; --column status= plans them too.")
    return notes
