"""Writes this release's folder here, for later ones to open: `python -m tests.releases.make`.

The folder is a workspace less `tardy.duckdb`, which names the machine's paths and is made again
when the workspace is opened. Beside its parts lie a flow-shop model, and a record of both.
"""

import json
import re
import shutil
from dataclasses import replace
from getpass import getuser
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

from tardy_core.flowshop.bayesian.model import learn
from tardy_core.flowshop.generators import uniform
from tardy_core.learning.settings import Architecture, Kind
from tardy_core.nightly.champion import promote
from tardy_core.pipeline.evaluate import evaluate
from tardy_core.pipeline.models import model_path
from tardy_core.pipeline.resample import resample
from tardy_core.pipeline.runs import start_run
from tardy_core.pipeline.settings import Entrant, Evaluation, Generation, Labelling
from tardy_core.pipeline.train import train
from tardy_core.studies.flowshop import tunings, uniformity, unseen
from tardy_core.studies.flowshop.settings import Study
from tardy_core.warehouse.database import open_workspace
from tardy_core.warehouse.definitions import public_views
from tardy_core.warehouse.workspace import MARKER
from tests.dashboard import filling
from tests.pipeline.support import CPU, RESAMPLING, TRAINING, validated
from tests.releases import record


def main():
    target = Path(__file__).with_name(version("tardy"))
    with TemporaryDirectory() as folder:
        workspace = open_workspace(Path(folder), create=True)
        models = _fill(workspace)
        recorded = {"views": _views(workspace), "models": _models(workspace, models)}
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(workspace.parts, target / "parts")
        shutil.copy(workspace.root / MARKER, target)
    shop_model = learn([uniform(6, 3, seed=0)], observations=3, repetitions=3)
    shop_model.save(target / record.FLOW_SHOP_MODEL)
    recorded["flowshop_parameters"] = shop_model.parameters
    (target / record.RECORD).write_text(json.dumps(recorded, indent=1) + "\n")
    print(target)


def _fill(workspace):
    """Returns a model of each kind. The second night's retention drops the first one's set."""
    labelling, models = _run_pipeline(workspace)
    figures = ("gap", "intervals", "reliability")
    filling.run_experiment(workspace, "calibration", figures, labelling, 2, models["transformer"])
    _run_flow_shop_study(workspace)
    promote(workspace, models["guided"])
    for seed in range(2):
        filling.run_night(workspace, seed, record.NIGHT)
    return models


def _run_pipeline(workspace):
    with start_run(workspace, "pipeline", {}) as run:
        checked = Labelling(backend="highs", cross_checks=1)
        labelling = validated(run, Generation({5: 27, 8: 27}), checked)
        sample, models = resample(run, [labelling], RESAMPLING), {}
        for kind in get_args(Kind):
            tiny = Architecture(kind, width=6, layers=1, heads=2)
            training = replace(TRAINING, architecture=tiny, steps=4, validations=2)
            models[kind] = train(run, sample, training, hardware=CPU)
        learned = (Entrant(kind, "tardy", models[kind]) for kind in ("guided", "transformer"))
        entrants = [*filling.RULES, *learned, Entrant("ilp", "highs"), Entrant("auto")]
        evaluate(run, [labelling], entrants, Evaluation(per_size=2))
    return labelling, models


def _run_flow_shop_study(workspace):
    study = Study(jobs=5, machines=3, observations=4, problems=3)
    with start_run(workspace, "experiment-flowshop-learning-quick", study) as run:
        uniformity.compare(run, tuned := tunings.tune(run, study))
        unseen.transfer(run, study, tuned)


def _views(workspace):
    """Each must have rows, and none that tells of this machine."""
    private = re.compile(rf"{re.escape(str(workspace.root))}|{re.escape(str(Path.cwd()))}")
    user = re.compile(rf"\b{re.escape(getuser())}\b")
    facts = {}
    with record.views(workspace) as connection:
        for view in public_views():
            columns = connection.table(view.name).columns
            text = "\n".join(record.rows_as_text(connection, view.name, columns))
            assert text, f"{view.name} has no rows"
            assert not private.search(text), f"{view.name} holds a path"
            assert not user.search(text), f"{view.name} holds the user's name"
            facts[view.name] = record.view_facts(connection, view.name, columns)
    return facts


def _models(workspace, models):
    return {
        kind: {"model_id": model_id, "outputs": record.outputs(model_path(workspace, model_id))}
        for kind, model_id in models.items()
    }


if __name__ == "__main__":
    main()
