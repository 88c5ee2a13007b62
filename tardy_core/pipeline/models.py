"""Where a workspace keeps its models."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from tardy_core.pipeline.datasets import require
from tardy_core.warehouse import Workspace

MODEL = "model"


def model_path(workspace: Workspace, model_id: str) -> Path:
    """The folder of weights and settings that `solve` takes as its `model`."""
    require(workspace, model_id)
    return workspace.part(model_id) / MODEL


@dataclass(frozen=True, repr=False)
class ModelFiles:
    """A model that can travel with a shard to a machine that does not see the workspace."""

    folder: Path
    contents: dict[str, bytes]

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        if self.folder.is_dir():
            yield self.folder
            return
        with TemporaryDirectory() as folder:
            for name, content in self.contents.items():
                Path(folder, name).write_bytes(content)
            yield Path(folder)


def model_files(workspace: Workspace, model_id: str) -> ModelFiles:
    folder = model_path(workspace, model_id)
    return ModelFiles(folder, {file.name: file.read_bytes() for file in folder.iterdir()})
