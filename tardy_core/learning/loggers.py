"""Makes the Lightning loggers that a setting names. Each writes to a folder, and sends nothing."""

import os
from collections.abc import Collection
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from tardy_core.errors import InputError

if TYPE_CHECKING:
    from lightning.pytorch.loggers import Logger

LoggerName = Literal["tensorboard", "mlflow", "csv"]


def require_loggers(names: Collection[LoggerName]) -> None:
    """Refuse a logger whose package is missing, before any work is done."""
    for name in names:
        if not find_spec(name):
            raise InputError(f"the logger {name} is not installed; pip install 'tardy[loggers]'")


def loggers_in(folder: Path, names: Collection[LoggerName], model_id: str) -> list["Logger"]:
    """MLflow's goes to the server in `MLFLOW_TRACKING_URI`, if the user has set that."""
    from lightning.pytorch.loggers import CSVLogger, MLFlowLogger, TensorBoardLogger

    require_loggers(names)
    loggers: list[Logger] = []
    for name in names:
        (own := folder / name).mkdir(parents=True, exist_ok=True)
        if name == "mlflow":
            os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
            store = os.environ.get("MLFLOW_TRACKING_URI", f"sqlite:///{own / 'mlflow.db'}")
            artifacts = None if "MLFLOW_TRACKING_URI" in os.environ else own.as_uri()
            loggers.append(MLFlowLogger("tardy", model_id, store, artifact_location=artifacts))
        else:
            loggers.append((CSVLogger if name == "csv" else TensorBoardLogger)(own, model_id))
    return loggers
