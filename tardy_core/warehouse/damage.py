"""Says which part a damaged file belongs to, and what to do about it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tardy_core.errors import TardyError

_AFTER_DELETING = {
    "ingest": "take its tables in again: copy those of the inbox back from inbox/taken, "
    "keeping their times, and run `tardy night`",
    "intake": "run `tardy night`, which splits the inbox again",
    "train": "run again; if it was the champion, the one before it takes its place",
    "promotions": "see in `tardy models` whether the champion is still the one that you want",
    "verdict": "see in `tardy models` whether the champion is still the one that you want",
}
"""By the first word of a part's name. For any other, it is enough to run again."""


class DamagedError(TardyError):
    """A file is not what was written."""


def remedy(part: Path) -> str:
    """What makes the workspace sound again, if this part is not."""
    then = _AFTER_DELETING.get(part.name.partition("-")[0], "run again")
    return f"Restore it from a backup, or delete {part} and {then}."


def damaged(part: Path, file: str, fault: str) -> DamagedError:
    """The error for a `file` of the part; `fault` is such as "is missing"."""
    return DamagedError(f"the part {part.name} is damaged: {file} {fault}. {remedy(part)}")


@contextmanager
def expecting(part: Path, file: str) -> Iterator[None]:
    """Around a read of the file: it is damage if that is gone, but not if its whole part is."""
    try:
        yield
    except FileNotFoundError:
        if not part.exists():
            raise
        raise damaged(part, file, "is missing") from None
