"""Measures how the user's latest plain instances differ from the challenger's training data."""

from typing import Any

import numpy as np
import pyarrow as pa
from scipy.stats import ks_2samp

from tardy_core.nightly.splits import INBOX
from tardy_core.pipeline.runs import Run
from tardy_core.warehouse import staging
from tardy_core.warehouse.reading import query
from tardy_core.warehouse.tables.nights import DRIFT

MOST_INSTANCES = 5_000
"""How many instances of each side are compared, at most."""

LEAST_DISTANCE = 0.2
"""The smallest Kolmogorov-Smirnov distance that counts as drift."""

SIGNIFICANCE = 0.01
"""The chance that noise alone makes any one of the features drift."""


_WORK = "greatest(list_sum(duration), 1)"
_FEATURES = {
    "jobs": "size",
    "load: work / horizon": "list_sum(duration) / greatest(list_max(due) - list_min(release), 1)",
    "spread of releases / work": f"(list_max(release) - list_min(release)) / {_WORK}",
    "mean window / work": f"(list_sum(due) - list_sum(release)) / size / {_WORK}",
    "variation of durations": f"list_stddev_pop(duration) * size / {_WORK}",
    "variation of weights": "list_stddev_pop(weight) * size / greatest(list_sum(weight), 1)",
}

_MEASURED = f"""
SELECT {", ".join(f'({sql})::DOUBLE AS "{name}"' for name, sql in _FEATURES.items())}
FROM stored.instances
WHERE NOT duplicate AND instance_id IN ({{}} ORDER BY instance_id LIMIT {MOST_INSTANCES})
"""
_LATEST = """
SELECT instance_id FROM instances WHERE source = ? AND split != 'train' AND len(features) = 0
"""
_TRAINING = "SELECT instance_id FROM samples WHERE sample = ? AND split = 'train'"


def measure_drift(run: Run, sample: str) -> list[dict[str, Any]]:
    """Store and return a row of `drift` for each feature; none if the inbox is empty."""
    name = f"drift-{run.run_id}"
    with staging(run.workspace, name) as part:
        if part:
            latest = query(run.workspace, _MEASURED.format(_LATEST), [INBOX])
            training = query(run.workspace, _MEASURED.format(_TRAINING), [sample])
            features = _FEATURES if len(latest) and len(training) else {}
            stamp = {"run_id": run.run_id}
            part.write(DRIFT, [stamp | _compared(each, latest, training) for each in features])
    rows: list[dict[str, Any]] = run.workspace.read(DRIFT, [name]).to_pylist()
    return rows


def _compared(feature: str, latest: pa.Table, training: pa.Table) -> dict[str, Any]:
    inbox, trained = np.asarray(latest[feature]), np.asarray(training[feature])
    distance, p_value = map(float, ks_2samp(inbox, trained))
    return {
        "feature": feature,
        "inbox_instances": len(inbox),
        "training_instances": len(trained),
        "inbox_median": np.median(inbox),
        "training_median": np.median(trained),
        "distance": distance,
        "p_value": p_value,
        "drifted": distance >= LEAST_DISTANCE and p_value < SIGNIFICANCE / len(_FEATURES),
    }
