"""Measures how well a model's probabilities are calibrated, before and after scaling."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tardy_core.arrays import Floats
from tardy_core.learning.examples import Examples
from tardy_core.learning.thesis.calibration import Scaling, fit_scaling, reliability
from tardy_core.pipeline.columns import with_constants
from tardy_core.pipeline.examples import examples_of
from tardy_core.pipeline.labelled import labelled
from tardy_core.pipeline.models import model_path
from tardy_core.pipeline.runs import Run, key
from tardy_core.solving import solve_many
from tardy_core.warehouse import staging
from tardy_core.warehouse.tables.experiments import RELIABILITY


def calibrate(run: Run, labellings: Sequence[str], model_id: str) -> str:
    """Fit scalings on the validation split, and test on the rest; return the part's name.

    `labellings` name the parts that hold the labels, whose instances must be new to the model.
    """
    name = f"calibrate-{key(labellings, model_id)}.{run.run_id}"
    with staging(run.workspace, name) as part:
        if part:
            rows = pa.concat_tables(labelled(run.workspace, labellings)).filter(pc.field("proven"))
            held_out = pc.field("split") == "validation"
            fit, test = examples_of(rows.filter(held_out)), examples_of(rows.filter(~held_out))
            curves = _curves(model_path(run.workspace, model_id), fit, test)
            origin: dict[str, object] = {"run_id": run.run_id, "model_id": model_id}
            part.write(RELIABILITY, with_constants(pa.concat_tables(curves), origin))
    return name


def _curves(model: Path, fit: Examples, test: Examples) -> Iterator[pa.Table]:
    from tardy_core.learning import store  # torch takes seconds.
    from tardy_core.learning.thesis import prediction  # torch takes seconds.

    def curve(name: str, probability: Floats, scaling: Scaling) -> pa.Table:
        bins = pa.table(reliability(probability, test.tardy)._asdict())
        return with_constants(bins, {"name": name, **scaling._asdict()})

    network = store.load(model)
    known, logit = (prediction.predict(network, each.batch).logit for each in (fit, test))
    for name, scaling in (
        ("as trained", Scaling()),
        ("temperature", fit_scaling(known, fit.tardy)),
        ("temperature and shift", fit_scaling(known, fit.tardy, shifted=True)),
    ):
        yield curve(name, scaling.probability(logit), scaling)
    yield curve("greedy", solve_many(test.batch, "greedy").tardy.astype(np.float64), Scaling())
