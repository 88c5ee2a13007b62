"""Encodes a plan as a file of any format, and writes a file whole or not at all."""

from pathlib import Path

from tardy_core.errors import TardyError
from tardy_core.planning.output.json_document import to_json
from tardy_core.planning.output.schedule_table import results, schedule_table, typed_table
from tardy_core.planning.output.writers import WRITERS
from tardy_core.planning.plan import Plan
from tardy_core.planning.values.clocks import DateClock
from tardy_core.system.files import replacing

FORMATS = (*WRITERS, ".json")


def encode(plan: Plan, suffix: str) -> bytes:
    """The schedule as a file of the kind that has this suffix."""
    clock, suffix = plan.jobs.orders.clock, suffix.lower()
    match suffix:
        case ".json":
            return to_json(plan).encode()
        case ".csv" | ".tsv":
            table = schedule_table(plan, results(plan, clock.text))
        case ".xlsx" if isinstance(clock, DateClock):
            table = typed_table(plan, results(plan, clock.axis))
        case _:
            table = typed_table(plan, results(plan, clock.values))
    return WRITERS[suffix](table)


def write_whole(path: Path, data: bytes) -> None:
    """Write the file, or else leave what was there."""
    try:
        with replacing(path.resolve()) as draft:
            draft.write_bytes(data)
    except OSError as error:
        raise TardyError(f"{path} cannot be written: {error.strerror}") from None
