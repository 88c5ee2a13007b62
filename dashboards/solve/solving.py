"""Solves the page's requests one at a time, and keeps the last few schedules for downloading."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from secrets import token_urlsafe
from threading import Lock
from typing import NamedTuple

import plotly.graph_objects as go
import polars as pl

from dashboards.figures.schedules import MOST_BARS
from dashboards.solve.request import FLOW_SHOP, Request
from tardy_core import flowshop
from tardy_core.errors import InputError, TardyError
from tardy_core.model.options import Options
from tardy_core.nightly.inbox import add_to_inbox
from tardy_core.nightly.planning import with_champion
from tardy_core.planning import Planning, plan_table
from tardy_core.planning.flowshop import chart as shop_chart
from tardy_core.planning.flowshop import output as shop_output
from tardy_core.planning.flowshop import plan_shop, read_shops
from tardy_core.planning.flowshop import report as shop_report
from tardy_core.planning.output import chart, files, report
from tardy_core.warehouse import Workspace

THREADS = max(Options().workers - 1, 1)
"""A core is left over for the other pages."""
KEPT = 8
"""How many of the latest schedules can be downloaded."""


class Solved(NamedTuple):
    """What the page shows of a schedule, for either kind of problem."""

    summary: list[str]
    optimal: bool
    timetable: pl.DataFrame
    figure: go.Figure | None
    """None where there are too many bars to draw."""
    reasons: dict[str, str]
    """Why each late job is late, by its name."""
    encode: Callable[[str], bytes]
    """The schedule as a file with the given suffix."""
    add_to_inbox: Callable[[], Path] | None = None
    """Nights learn nothing from a flow shop."""


class SolveRunner:
    """Runs one solve at a time, and keeps its answer under a token that cannot be guessed."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._busy = Lock()
        self._kept: dict[str, Solved] = {}

    def solve(self, request: Request) -> tuple[str, Solved]:
        """The token and the answer.

        A second request is refused, as waiting ones would use up the threads that serve pages.
        """
        if not self._busy.acquire(blocking=False):
            raise TardyError("another solve is under way; solve again when it has ended")
        try:
            token, answer = token_urlsafe(), solve_request(request, self._workspace)
            self._kept[token] = answer
            if len(self._kept) > KEPT:
                del self._kept[next(iter(self._kept))]
            return token, answer
        finally:
            self._busy.release()

    def find(self, token: str) -> Solved | None:
        """The answer with this token, if it is still kept."""
        return self._kept.get(token)


def solve_request(request: Request, workspace: Workspace) -> Solved:
    """Read the file and schedule it, as a table of jobs or as a flow shop."""
    return _flow_shop(request) if request.problem == FLOW_SHOP else _job_table(request, workspace)


def _job_table(request: Request, workspace: Workspace) -> Solved:
    planning = Planning(time_limit=request.time_limit, threads=THREADS, explain=True)
    plan = plan_table(request.upload, request.reading, with_champion(planning, workspace.root))
    return Solved(
        report.summary(plan).splitlines() + report.bottlenecks(plan),
        plan.status == "optimal",
        report.running_order(plan),
        chart.chart(plan) if len(plan.jobs) <= MOST_BARS else None,
        dict(report.reasons(plan).rows()),
        partial(files.encode, plan),
        partial(add_to_inbox, workspace, request.upload.name, plan.jobs),
    )


def _flow_shop(request: Request) -> Solved:
    read = read_shops(request.upload, request.shop_reading)
    shops = {str(number): shop for number, shop in enumerate(read, 1)}
    if (number := request.options.get("instance", "1")) not in shops:
        raise InputError(f"{request.upload.name} has no instance {number}; it holds {len(shops)}")
    solver = partial(flowshop.solve, time_limit=request.time_limit, threads=THREADS)
    plan = plan_shop(shops[number], solver)
    others = [f"The file holds {len(shops)} instances; --instance chooses one."] * (len(shops) > 1)
    return Solved(
        shop_report.summary(plan).splitlines() + others,
        plan.status == "optimal",
        shop_report.running_order(plan),
        shop_chart.chart(plan) if plan.shop.times.size <= MOST_BARS else None,
        {},
        partial(shop_output.encode, [plan]),
    )
