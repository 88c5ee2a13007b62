"""A pipeline small enough to run many times, and ways to compare what it leaves."""

import os
import subprocess
import sys
from pathlib import Path

from tardy_core.learning.settings import Architecture, Hardware, Training
from tardy_core.pipeline.evaluate import evaluate
from tardy_core.pipeline.generate import generate
from tardy_core.pipeline.label import label
from tardy_core.pipeline.resample import resample
from tardy_core.pipeline.settings import Entrant, Evaluation, Generation, Labelling, Resampling
from tardy_core.pipeline.train import train
from tardy_core.warehouse.reading import query

GENERATION = Generation({5: 90, 8: 63})
LABELLING = Labelling(cross_checks=1)
RESAMPLING = Resampling(cap=54)
TRAINING = Training(Architecture(width=8, layers=1, heads=2), steps=12, batch_size=8, validations=3)
CPU = Hardware("cpu")

TINY = """
generation.counts = {5 = 90, 10 = 63}
labelling.cross_checks = 1
resampling.cap = 54
training = {steps = 30, validations = 3}
evaluation.per_size = 3
hardware.accelerator = "cpu"
"""
"""Changes that make the smoke profile take seconds."""

_STEADY = [
    "SELECT * EXCLUDE (run_id) FROM stored.instances",
    "SELECT * EXCLUDE (run_id, seconds) FROM labels",
    "FROM samples",
    "SELECT * EXCLUDE (run_id) FROM counts_by_size",
    "SELECT model_id, sample, instances, steps FROM models",
    "SELECT model_id, step FROM training_curves",
    "SELECT instance_id, name, backend, optimum FROM evaluations",
    "SELECT instance_id, name, start FROM evaluations WHERE model_id IS NULL AND method != 'ilp'",
    "SELECT name, size, instances FROM gap_by_size",
]


def validated(run, generation=GENERATION, labelling=LABELLING):
    from validation.validate import validate

    name = label(run, generate(run, generation), labelling)
    validate(run, name)
    return name


def all_stages(run, generation=GENERATION):
    from dashboards.reports import write_charts

    labelling = validated(run, generation)
    model = train(run, resample(run, [labelling], RESAMPLING), TRAINING, hardware=CPU)
    entrants = [Entrant("transformer", "tardy", model), Entrant("edd"), Entrant("auto")]
    evaluation = evaluate(run, [labelling], entrants, Evaluation(per_size=4))
    run.report("publish", 0, 1)
    write_charts(run.workspace, [evaluation], run.run_id)


def rows(workspace, sql, *parameters):
    table = query(workspace, sql, parameters)
    return list(zip(*(column.to_pylist() for column in table.columns), strict=True))


def column(workspace, sql):
    return query(workspace, sql)[0].to_pylist()


def steady_rows(workspace):
    """All that two runs of the same settings must have in common."""
    return {sql: rows(workspace, f"{sql} ORDER BY ALL") for sql in _STEADY}


def environment():
    """Without any Prefect server of the user's, or of another test's."""
    return {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}


def background(*arguments):
    return subprocess.Popen(
        [Path(sys.executable).with_name("tardy"), *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=environment(),
        start_new_session=True,
    )


def tardy(*arguments):
    with background(*arguments) as process:
        stdout, stderr = process.communicate(timeout=600)
    return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)


def tiny_run(workspace):
    """The arguments of a `tardy run` that takes seconds."""
    settings = workspace.with_suffix(".toml")
    settings.write_text(TINY)
    return ["run", "--profile", "smoke", "--settings", settings, "--workspace", workspace]


def until(process, text):
    """Read the process's progress up to the first line that starts so."""
    before = []
    for line in process.stderr:
        if line.startswith(text):
            return
        before.append(line)
    raise AssertionError("".join(before))
