"""Finds a model's files in a workspace, and packs them for another machine."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from tardy_core.pipeline.datasets import require
from tardy_core.warehouse import Workspace

MODEL = "model"
"""The subfolder of a model's part that holds its weights and settings."""


def model_path(workspace: Workspace, model_id: str) -> Path:
    """The folder of weights and settings that `solve` takes as its `model`, verified."""
    require(workspace, model_id)
    workspace.verify(file for file in workspace.listing([model_id]) if not file.table)
    return workspace.part(model_id) / MODEL


@dataclass(frozen=True, repr=False)
class ModelFiles:
    """A model that can travel with a shard to a machine that does not see the workspace."""

    folder: Path
    contents: dict[str, bytes]

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        """The model's own folder if this machine has the same there, and else a temporary copy."""
        if self.folder.is_dir() and _contents(self.folder) == self.contents:
            yield self.folder
            return
        with TemporaryDirectory() as folder:
            for name, content in self.contents.items():
                Path(folder, name).write_bytes(content)
            yield Path(folder)


def model_files(workspace: Workspace, model_id: str) -> ModelFiles:
    """A stored model, read into memory."""
    folder = model_path(workspace, model_id)
    return ModelFiles(folder, _contents(folder))


def _contents(folder: Path) -> dict[str, bytes]:
    return {file.name: file.read_bytes() for file in folder.iterdir()}
