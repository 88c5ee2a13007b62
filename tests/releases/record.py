"""What a release's workspace holds, in a form that a later release can be held to."""

import hashlib
import json

import duckdb
import torch

from tardy_core import Batch, Instance
from tardy_core.learning import store
from tardy_core.learning.guided.decoding import score
from tardy_core.learning.guided.passes import Passes
from tardy_core.learning.thesis import prediction
from tardy_core.runtime.budget import Deadline
from tardy_core.single.problem import problem_of

RECORD, FLOW_SHOP_MODEL = "record.json", "flowshop-model.json"

INSTANCE = Instance(
    release=[0, 1, 2, 4, 5, 7],
    duration=[4, 3, 5, 2, 6, 3],
    due=[6, 7, 11, 9, 14, 13],
    weight=[3, 1, 4, 1, 5, 2],
)

NIGHT = {
    "generation": {"counts": {6: 27}, "family": "thesis"},
    "labelling": {"cross_checks": 0},
    "training": {"steps": 4, "batch_size": 8, "validations": 2},
    "hardware": {"accelerator": "cpu"},
    "keep_nights": 1,
}
"""The least of nights. It continues the champion of `guided`."""


def views(workspace):
    """A user's own connection to the workspace."""
    connection = duckdb.connect(workspace.database, read_only=True)
    return connection.execute("SET TimeZone = 'UTC'")


def rows_as_text(connection, view, columns):
    """Sorted, as a view has no order."""
    rows = connection.table(view).select(*columns).to_arrow_table().to_pylist()
    return sorted(json.dumps(row, default=str) for row in rows)


def view_facts(connection, view, columns):
    """Of these columns alone, as a later release may add others."""
    rows = rows_as_text(connection, view, columns)
    digest = hashlib.sha256("\n".join(rows).encode()).hexdigest()
    return {"columns": columns, "rows": len(rows), "sha256": digest}


@torch.inference_mode()
def outputs(model):
    """A network's number for each job of `INSTANCE`. They move if its features change meaning."""
    network = store.load(model)
    if network.architecture.kind != "guided":
        return prediction.predict(network, Batch.of([INSTANCE])).logit.tolist()
    problem = problem_of(INSTANCE)
    passes = Passes(problem, problem.job[:0], Deadline(float("inf")).budget())
    return score(network, [passes])[0].tolist()
