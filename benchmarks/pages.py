"""How long each page of the dashboard takes to draw over a million evaluations.

A time runs from the change of address to the last chart drawn in Chromium. The server opens the
warehouse afresh for each, as it does after a new run.
"""

from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Annotated

import typer
from playwright.sync_api import Page

from dashboards.pages.catalogue import DETAILS, PAGES
from dashboards.pages.experiments import THESIS
from dashboards.query_cache import reader
from tardy_core.pipeline.evaluate import evaluate
from tardy_core.pipeline.resample import resample
from tardy_core.pipeline.runs import start_run
from tardy_core.pipeline.settings import Entrant, Evaluation, Generation, Resampling
from tardy_core.warehouse import Workspace
from tardy_core.warehouse.reading import query
from tests.dashboard import filling
from tests.dashboard.browser import chromium, served, wait_for
from tests.pipeline.support import validated

SIZES = range(6, 16)
REPEATS = 3

_WORST = """
SELECT run_id, instance_id FROM evaluations JOIN runs USING (run_id)
WHERE flow = 'pipeline' AND name = 'edd' ORDER BY gap DESC, instance_id LIMIT 1
"""
_GO = """address => {
    history.pushState(null, "", address);
    dispatchEvent(new PopStateEvent("popstate"));
}"""


def fill(workspace: Workspace, evaluations: int) -> None:
    """So many evaluations in a run of the pipeline, and as many in the thesis's experiments."""
    each = evaluations // len(SIZES) // len(filling.RULES)
    filling.run_night(workspace, seed=1)
    filling.run_flow_shop_studies(workspace, problems=100)
    with start_run(workspace, "pipeline", evaluations) as run:
        labelling = validated(run, Generation(dict.fromkeys(SIZES, each)))
        resample(run, [labelling], Resampling(cap=each))
        few = Entrant("ilp", "highs", per_size=2), Entrant("auto", per_size=100)
        evaluate(run, [labelling], [*filling.RULES, *few], Evaluation(None, None))
    per_size = each // len(THESIS)
    for name in THESIS:
        filling.run_experiment(workspace, name, ("gap", "intervals"), labelling, per_size)


def addresses(workspace: Workspace) -> list[str]:
    """Every page, with the details of EDD's worst instance."""
    (worst,) = query(workspace, _WORST).to_pylist()
    point = f"run_id={worst['run_id']}&name=edd"
    return [
        *PAGES,
        *(f"/experiments?experiment={name}" for name in ("5.1", "flowshop")),
        f"/methods/instances?{point}",
        f"/methods/instance?{point}&instance_id={worst['instance_id']}",
    ]


def seconds_for(page: Page, address: str) -> float:
    """The time to go to this address from the Solve page, with no query cached."""
    page.evaluate(_GO, "/solve")
    wait_for(page, "Solve")
    reader.cache_clear()
    began = perf_counter()
    page.evaluate(_GO, address)
    wait_for(page, (PAGES | DETAILS)[address.partition("?")[0]].title)
    return perf_counter() - began


def main(
    evaluations: int = 1_000_000,
    keep: Annotated[Path | None, typer.Option(help="A workspace to fill, and to reuse.")] = None,
) -> None:
    """Fill a workspace with so many evaluations, and print each page's median time."""
    with TemporaryDirectory() as folder:
        workspace = Workspace.open(keep or Path(folder), create=True)
        if not workspace.names():
            fill(workspace, evaluations)
        with served(workspace) as site, chromium() as browser:
            page = browser.new_page(viewport={"width": 1366, "height": 800})
            began = perf_counter()
            page.goto(site)
            wait_for(page, "Overview")
            print(f"The first visit, which loads the scripts, took {perf_counter() - began:.1f} s.")
            print("\n| page | charts | seconds |\n|---|---|---|")
            for address in addresses(workspace):
                seconds = median(seconds_for(page, address) for _ in range(REPEATS))
                charts = page.locator(".chart").count()
                print(f"| `{address.partition('?run_id')[0]}` | {charts} | {seconds:.2f} |")


if __name__ == "__main__":
    typer.run(main)
