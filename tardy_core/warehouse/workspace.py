"""The folder that holds all state.

workspace.json   the format version
parts/NAME/      what one stage published, with its checksums, by one rename; never changed
staging/NAME/    a stage's unfinished work, which no view reads
scraps/          files that last for moments
locks/NAME       held by whoever works on NAME; the system frees it when a process dies
tardy.duckdb     views over the parts, and any tables of the user's own
"""

import errno
import json
import shutil
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from uuid import uuid4

import pyarrow as pa
import pyarrow.dataset as ds
from filelock import FileLock

from tardy_core.errors import InputError, TardyError
from tardy_core.system.files import sync, write_text
from tardy_core.warehouse import checksums
from tardy_core.warehouse.checksums import Listed
from tardy_core.warehouse.parquet import write_parquet
from tardy_core.warehouse.schema import Rows, Table

PLAIN_FORMAT = 1
"""A workspace's format while all its instances are plain, so that Tardy 0.1.0 still opens it."""

FORMAT = 2
"""Its format once an instance has a feature, which 0.1.0 would ignore. A higher one is refused."""

MARKER = "workspace.json"
SCRAP_SECONDS = 86_400
"""How long an untouched scrap is kept: a day."""

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
"""The errors of a full disk, a spent quota or a file too large."""


@dataclass(frozen=True)
class Workspace:
    """A workspace's folder: its paths, its locks and its parts."""

    root: Path

    @classmethod
    def open(cls, path: Path, create: bool = False) -> Self:
        """The workspace at `path`, once its format is known to be readable."""
        workspace = cls(path.expanduser().resolve())
        marker = workspace.root / MARKER
        if "\\" in workspace.root.as_posix():
            raise InputError(f"{workspace.root} has a backslash, which DuckDB reads as a slash")
        if marker.exists():
            _readable_format(marker)
        elif not create:
            raise InputError(f"there is no workspace at {workspace.root}; `tardy run` makes one")
        try:
            for folder in ("parts", "staging", "scraps", "locks"):
                (workspace.root / folder).mkdir(parents=True, exist_ok=True)
            if not marker.exists():
                write_text(json.dumps({"format": PLAIN_FORMAT}), marker)
        except OSError as error:
            kind = TardyError if error.errno in NO_ROOM else InputError
            raise kind(f"cannot keep a workspace at {workspace.root}: {error.strerror}") from None
        return workspace

    def raise_format(self, needed: int) -> None:
        """Keep out the versions of Tardy that would misread what is about to be published."""
        with self.lock(MARKER):
            if _readable_format(self.root / MARKER) < needed:
                write_text(json.dumps({"format": needed}), self.root / MARKER)

    @property
    def database(self) -> Path:
        """The DuckDB file with the views."""
        return self.root / "tardy.duckdb"

    @property
    def parts(self) -> Path:
        """The folder of all published parts."""
        return self.root / "parts"

    def part(self, name: str) -> Path:
        """A published part's folder."""
        return self.parts / name

    def draft(self, name: str) -> Path:
        """Where a part's unfinished work lies."""
        return self.root / "staging" / name

    def scrap(self) -> Path:
        """A fresh path for something short-lived; `sweep` clears it if its process is killed."""
        return self.root / "scraps" / uuid4().hex

    def sweep(self) -> None:
        """Delete the scraps that nobody has touched for a day."""
        for scrap in (self.root / "scraps").iterdir():
            with suppress(FileNotFoundError):
                if scrap.stat().st_mtime < time.time() - SCRAP_SECONDS:
                    shutil.rmtree(scrap)

    def has(self, name: str) -> bool:
        """Whether a part of this name is published."""
        return self.part(name).is_dir()

    def names(self, prefix: str = "") -> list[str]:
        """The published parts whose names begin so."""
        return sorted(part.name for part in self.parts.iterdir() if part.name.startswith(prefix))

    def listing(self, names: Iterable[str] | None = None) -> list[Listed]:
        """The files that the named parts, or all, should have; none of them is verified yet."""
        parts, chosen = str(self.parts), self.names() if names is None else names
        return [file for name in chosen for file in checksums.listing(f"{parts}/{name}")]

    def verify(self, files: Iterable[Listed]) -> None:
        """Raise `DamagedError` unless these files are as they were published."""
        checksums.verify(files, self.root / "locks" / "files.verified")

    def files(self, table: Table, names: Iterable[str] | None = None) -> list[Path]:
        """A table's files in the named parts, or in all, once they are verified."""
        files = [file for file in self.listing(names) if file.table == table.name]
        self.verify(files)
        return [file.path for file in files]

    def read(self, table: Table, names: Iterable[str] | None = None) -> pa.Table:
        """All the rows of a small table. Read a large one file by file, or with SQL."""
        files = [str(file) for file in self.files(table, names)]
        return ds.dataset(files, schema=table.schema, format="parquet").to_table()

    def lock(self, name: str) -> FileLock:
        """A lock among all the processes and threads that use this workspace."""
        return FileLock(self.root / "locks" / name)

    def publish(self, folder: Path, name: str) -> None:
        """Make a finished folder a part, all at once."""
        checksums.write_checksums(folder)
        for path in (*folder.rglob("*"), folder):
            sync(path)
        folder.rename(self.part(name))
        sync(self.parts)

    def append(
        self, table: Table, rows: Rows, name: str | None = None, texts: Mapping[str, str] = {}
    ) -> str:
        """Publish rows, such as an event, as a part with these further files; return its name."""
        folder = self.scrap()
        name = name or f"{table.name}-{folder.name}"
        folder.mkdir()
        try:
            write_parquet(table.conform(rows), folder / table.file_name(0))
            for file, text in texts.items():
                write_text(text, folder / file)
            self.publish(folder, name)
        finally:
            shutil.rmtree(folder, ignore_errors=True)
        return name

    def remove(self, names: Iterable[str]) -> None:
        """Delete parts. They leave the views in one burst of renames, and the disk afterwards."""
        bin_ = self.scrap()
        bin_.mkdir()
        for name in names:
            self.part(name).rename(bin_ / name)
        shutil.rmtree(bin_)


def _readable_format(marker: Path) -> int:
    try:
        found = int(json.loads(marker.read_bytes())["format"])
    except (ValueError, KeyError, TypeError):
        raise InputError(f'{marker} is damaged; it should hold {{"format": {FORMAT}}}') from None
    if found > FORMAT:
        raise InputError(
            f"the workspace {marker.parent} has format {found}, and this version of Tardy reads "
            f"up to format {FORMAT}; upgrade Tardy"
        )
    return found
