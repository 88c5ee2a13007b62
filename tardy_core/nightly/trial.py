"""Evaluates the champion, the challenger and the greedy rules on unseen instances."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tardy_core.nightly.data import inbox_labellings
from tardy_core.nightly.settings import Night
from tardy_core.pipeline.columns import plain, rank_by_size
from tardy_core.pipeline.evaluate import evaluate_rows
from tardy_core.pipeline.labelled import labelled
from tardy_core.pipeline.runs import Run, key
from tardy_core.pipeline.settings import MAX_SIZE, Entrant
from tardy_core.warehouse import Workspace


def trial(run: Run, night: Night, fresh: str, champion: str | None, challenger: str) -> str:
    """Solve the plain test instances of the `fresh` labelling and the inbox; return the part."""
    models = {"champion": champion, "challenger": challenger}
    entrants = [
        Entrant(night.method, night.trial.backend, model, name, night.trial.time_limit)
        for name, model in models.items()
        if model
    ]
    small = pc.field("size") <= (night.resampling.max_size or MAX_SIZE)
    latest = labelled(run.workspace, inbox_labellings(run.workspace), "test")
    unseen = [*_first(run.workspace, fresh, night.trial.per_size), *latest]
    name = f"evaluate-{key(entrants)}.{run.run_id}"
    rows = pa.concat_tables(unseen).filter(small)
    rows = rows.filter(plain(rows))
    return evaluate_rows(run, name, rows, [*entrants, Entrant("greedy"), Entrant("noisy-greedy")])


def _first(workspace: Workspace, labelling: str, per_size: int) -> Iterator[pa.Table]:
    seen: Counter[int] = Counter()
    for rows in labelled(workspace, [labelling], "test"):
        yield rows.filter(rank_by_size(np.asarray(rows["size"]), seen) < per_size)
