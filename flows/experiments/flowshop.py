"""The experiments of the flow-shop paper, each as the list of its stages."""

from pathlib import Path

from prefect.artifacts import create_table_artifact

from dashboards.figures.flowshop import FIGURES
from dashboards.flowshop_tables import tables
from dashboards.reports import write_chart
from flows.stages import stage
from tardy_core.pipeline.runs import Run
from tardy_core.studies.flowshop import table_1, tunings, uniformity, unseen
from tardy_core.studies.flowshop.settings import Study
from tardy_core.warehouse.reading import query

repeat = stage(table_1.repeat)
tune = stage(tunings.tune)
compare = stage(uniformity.compare)
transfer = stage(unseen.transfer)


def first_table(run: Run, study: Study) -> list[Path]:
    """The paper's Table 1: the Bayesian heuristic beside a MILP."""
    repeat(run, study)
    return publish(run)


def learning(run: Run, study: Study) -> list[Path]:
    """Tune on many problems, test the optima against noise, and try them on unseen problems."""
    tuned = tune(run, study)
    compare(run, tuned)
    transfer(run, study, tuned)
    return publish(run)


@stage
def publish(run: Run) -> list[Path]:
    """Make the run's tables artifacts, and draw the figures that it has rows for."""
    for title, rows in tables(run.workspace, run.run_id).items():
        create_table_artifact(rows.to_pylist(), key="results", description=title)
    return [
        write_chart(run.workspace, run.run_id, name, drawing.draw(rows))
        for name, drawing in FIGURES.items()
        if len(rows := query(run.workspace, drawing.of_run(run.run_id).sql))
    ]
