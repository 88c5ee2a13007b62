"""Collects a stage's files out of the views' sight, and publishes them as one part."""

import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tardy_core.warehouse.parquet import write_parquet
from tardy_core.warehouse.schema import Rows, Table
from tardy_core.warehouse.workspace import Workspace


class Part:
    """`folder` starts empty and gets published; `scratch` outlives a kill, to resume from."""

    def __init__(self, name: str, draft: Path) -> None:
        self.name = name
        self.folder = draft / "part"
        self.scratch = draft / "scratch"
        self._written: Counter[Table] = Counter()
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True)
        self.scratch.mkdir(exist_ok=True)

    def write(self, table: Table, rows: Rows) -> None:
        """Add the table's next file."""
        write_parquet(table.conform(rows), self.folder / table.file_name(self._written[table]))
        self._written[table] += 1


@contextmanager
def staging(workspace: Workspace, name: str) -> Iterator[Part | None]:
    """The part to fill, published if the block ends well; None if it is published already.

    Whoever comes second to the same name waits for the first, and so finds the work done.
    """
    with workspace.lock(name):
        if workspace.has(name):
            yield None
        else:
            part = Part(name, workspace.draft(name))
            yield part
            workspace.publish(part.folder, name)
        shutil.rmtree(workspace.draft(name), ignore_errors=True)
