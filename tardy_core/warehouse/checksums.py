"""Lists a part's files with their checksums, and verifies each file once.

A part's `SHA256SUMS` is in the form of `sha256sum`. It names the files too, so a missing one shows.
"""

import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from hashlib import file_digest
from pathlib import Path
from typing import NamedTuple

from tardy_core.warehouse.damage import damaged, expecting
from tardy_core.warehouse.parquet import read_parquet
from tardy_core.warehouse.schema import all_tables

CHECKSUMS = "SHA256SUMS"

SETTLED_SECONDS = 2.0
"""The coarsest tick of a file system's clock. A younger file could change and keep its times."""

_LINE = re.compile(r"^([0-9a-f]{64})  ([\w./-]+)$", re.MULTILINE)
_TABLE_FILE = re.compile(r"(\w+)\.([0-9]{6})\.parquet")
_UNLISTED = "unlisted"

_TABLES_IN_0_1_0 = {
    "generate": ("datasets", "instances"),
    "ingest": ("datasets", "instances"),
    "label": ("labels",),
    "validate": ("quality_checks",),
    "resample": ("samples", "counts_by_size"),
    "train": ("models",),
    "evaluate": ("scores",),
    "intake": ("inbox_files", "split_moves"),
    "verdict": ("verdicts", "comparisons"),
    "promotions": ("promotions",),
    "run_events": ("run_events",),
}
"""The tables that each kind of part always has; Tardy 0.1.0 wrote no `SHA256SUMS` to say so."""


class Listed(NamedTuple):
    """A file that a part should have. Paths are text, as a reader lists many thousands."""

    part: str
    name: str
    checksum: str | None
    """None in a part that has no checksums."""

    @property
    def path(self) -> Path:
        """Where it should be."""
        return Path(self.part, self.name)

    @property
    def table(self) -> str | None:
        """The table whose rows it holds, if any."""
        return match[1] if (match := _TABLE_FILE.fullmatch(self.name)) else None


def sha256_of(file: Path) -> str:
    """The hash of a file's content, in hexadecimal."""
    with file.open("rb") as content:
        return file_digest(content, "sha256").hexdigest()


def write_checksums(folder: Path) -> None:
    """Give a finished folder its `SHA256SUMS`."""
    files = sorted(filter(Path.is_file, folder.rglob("*")))
    lines = (f"{sha256_of(file)}  {file.relative_to(folder).as_posix()}\n" for file in files)
    (folder / CHECKSUMS).write_bytes("".join(lines).encode())


def listing(part: str) -> list[Listed]:
    """The files that a part's folder should have, and those that a view would read besides."""
    try:
        names = os.listdir(part)  # noqa: PTH208
        found = list(filter(None, map(_TABLE_FILE.fullmatch, names)))
        if CHECKSUMS not in names:
            return [Listed(part, name, None) for name in sorted(_implied(part, found))]
        with open(f"{part}/{CHECKSUMS}", encoding="ascii", errors="replace") as file:  # noqa: PTH123
            checksums = {name: checksum for checksum, name in _LINE.findall(file.read())}
    except (FileNotFoundError, NotADirectoryError):  # Deleted meanwhile, or a stray file.
        return []
    checksums = {match[0]: _UNLISTED for match in found} | checksums
    return [Listed(part, *each) for each in sorted(checksums.items())]


def _implied(part: str, found: list[re.Match[str]]) -> set[str]:
    """The files that are there, the one before each in its table, and those of the part's kind."""
    kind = os.path.basename(part).partition("-")[0]  # noqa: PTH119
    files = [(table, 0) for table in _TABLES_IN_0_1_0.get(kind, ())]
    files += [(match[1], max(int(match[2]) - back, 0)) for match in found for back in (0, 1)]
    return {f"{table}.{number:06}.parquet" for table, number in files}


def verify(files: Iterable[Listed], record: Path) -> None:
    """Check the files, but for those that `record` has as sound and that are untouched since.

    Raises:
        DamagedError: One is missing, or is not what was written.
        FileNotFoundError: Its whole part has been deleted.
    """
    sound, added = _recorded(record), []
    for file in files:
        try:
            stat = os.stat(f"{file.part}/{file.name}")  # noqa: PTH116
        except FileNotFoundError:
            check(file)
            continue
        stamp = (
            f"{file.checksum} {stat.st_ino} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
        )
        if stamp not in sound:
            settled = stat.st_ctime < time.time() - SETTLED_SECONDS
            check(file)
            added += [stamp] * settled
    if added:
        sound.update(added)
        with suppress(OSError), record.open("a") as lines:  # A reader may lack the right or room.
            lines.write("\n".join(added) + "\n")


@lru_cache(maxsize=8)
def _recorded(record: Path) -> set[str]:
    """Read once a process; `verify` adds to it."""
    try:
        return set(record.read_text(errors="replace").splitlines())
    except OSError:
        return set()


def check(file: Listed) -> None:
    """Read the whole file now, and raise as `verify` does."""
    part = Path(file.part)
    with expecting(part, file.name):
        if file.checksum is None:
            _check_pages(file)
        elif sha256_of(file.path) != file.checksum:
            raise damaged(part, file.name, f"does not match {CHECKSUMS}")


def _check_pages(file: Listed) -> None:
    """Parquet's own checksums cover the values. Of its footer, the columns' names can be told."""
    columns = set(read_parquet(file.path).column_names)
    for table in all_tables():
        if table.name == file.table and (odd := columns - set(table.schema.names)):
            raise damaged(Path(file.part), file.name, f"has an unknown column {min(odd)!r}")
