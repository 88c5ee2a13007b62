"""A workspace with a little of everything, made by the real stages."""

from contextlib import suppress
from unittest.mock import patch

from flows.experiments.design import Experiment
from flows.night_profiles import night_for
from tardy_core.errors import TardyError
from tardy_core.nightly import data
from tardy_core.nightly.inbox import take_in
from tardy_core.nightly.network.drift import measure_drift
from tardy_core.nightly.network.incumbent import starting_point
from tardy_core.nightly.network.trial import decide, trial
from tardy_core.pipeline.evaluate import evaluate
from tardy_core.pipeline.label import label
from tardy_core.pipeline.resample import resample
from tardy_core.pipeline.runs import start_run
from tardy_core.pipeline.settings import Entrant, Evaluation
from tardy_core.pipeline.train import train
from tardy_core.planning.tables import folders
from tardy_core.studies.calibration import calibrate
from tardy_core.studies.flowshop import table_1, tunings
from tardy_core.studies.flowshop.settings import Study
from tests.operations.support import TINY, drop_books
from tests.pipeline.support import CPU, RESAMPLING, TRAINING, validated
from validation.validate import validate

RULES = (Entrant("edd"), Entrant("greedy"))


def run_pipeline(workspace):
    with start_run(workspace, "pipeline", {}) as run:
        labelling = validated(run)
        model = train(run, resample(run, [labelling], RESAMPLING), TRAINING, hardware=CPU)
        others = Entrant("transformer", "tardy", model), Entrant("ilp", "highs", per_size=1)
        evaluate(run, [labelling], [*RULES, *others, Entrant("auto")], Evaluation(None, 25))
    return labelling, model


def run_experiment(workspace, name, figures, labelling, per_size=None, model=None):
    plan = Experiment(f"About {name}", (), (), RULES, figures)
    with start_run(workspace, f"experiment-{name}-quick", (plan, 1)) as run:
        evaluate(run, [labelling], RULES, Evaluation(None, per_size))
        if model:
            calibrate(run, [labelling], model)


def run_flow_shop_studies(workspace, problems=4, observations=12):
    study = Study(jobs=5, machines=3, observations=observations, repeats=2, problems=problems)
    for name, stage in (("table", table_1.repeat), ("learning", tunings.tune)):
        with start_run(workspace, f"experiment-flowshop-{name}-quick", study) as run:
            stage(run, study)


def run_night(workspace, seed, changes=TINY):
    """A night's stages, with twenty order books in the inbox."""
    night = night_for("smoke", seed, changes)
    drop_books(workspace.root / "inbox", 20, seed)
    with start_run(workspace, data.NIGHTLY, seed) as run:
        with patch.object(folders, "QUIET_SECONDS", 0.0):
            take_in(run)
        for dataset in data.unchecked_inbox(workspace):
            validate(run, label(run, dataset, data.inbox_labelling(night)))
        fresh = validated(run, night.of_run(run.run_id).generation, night.labelling)
        measure_drift(run, sample := data.balance(run, night))
        champion, parent, training = starting_point(run, night)
        challenger = train(run, sample, training, run.run_id, parent, CPU)
        decide(run, night, trial(run, night, fresh, champion, challenger), champion, challenger)
        data.retain(run, night)


def fail_a_night(workspace, message):
    with suppress(TardyError), start_run(workspace, data.NIGHTLY, message):
        raise TardyError(message)
