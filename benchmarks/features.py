"""Lists what `benchmarks.breadth` times: for each feature, a function from a size to the work."""

import io
import shlex
import subprocess
import sysconfig
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
import psutil

from tardy_core import Batch, Instance, flowshop, planning, solve, solve_many
from tardy_core.flowshop.generators import uniform
from tardy_core.generators import FAMILIES
from tardy_core.planning.flowshop import ShopPlan, plan_shop, read_shops
from tardy_core.planning.flowshop import output as shop_output
from tardy_core.planning.output import files

Work = Callable[[], object]
Prepare = Callable[[int, Path], Work]

SEED = 90_210
"""Used for nothing else, so that nothing has been tuned to these inputs."""
LIMIT = 1.0
"""Each solve's time limit, in seconds."""
OPEN = {"ilp": "highs", "milp": "highs", "cp": "cpsat", "transformer": "cpsat", "lstm": "cpsat"}
"""The back ends whose times may be published."""
CALENDAR = "Mon-Fri 06:00-22:00 break 12:00-12:30"
INSTANCES = 9_000
"""The size of the workspaces that the flows make, and that the commands and queries read."""
POLL_SECONDS = 0.02
"""How often a command's memory is looked at."""


class Feature(NamedTuple):
    """A row of the report: `prepare` gives the work at a `size`, and `peer` what to compare."""

    interface: str
    name: str
    size: int
    unit: str
    prepare: Prepare
    peer: tuple[str, Prepare] | None = None


@dataclass
class Command:
    """A run of `tardy`, and the most bytes that it or a child of it was seen to hold."""

    arguments: str
    folder: Path
    peak: int = 0

    def __call__(self) -> None:
        """Run the command to its end."""
        program = Path(sysconfig.get_path("scripts"), "tardy")
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with psutil.Popen([program, *shlex.split(self.arguments)], cwd=self.folder, **quiet) as run:
            while run.poll() is None:
                with suppress(psutil.Error):
                    held = (each.memory_info().rss for each in [run, *run.children(recursive=True)])
                    self.peak = max(self.peak, *held)
                time.sleep(POLL_SECONDS)
        if run.returncode:
            raise RuntimeError(f"tardy {self.arguments} ended with {run.returncode}")


def instance(jobs: int, family: str = "shop") -> Instance:
    """One instance of the family."""
    return FAMILIES[family].generate(jobs, 1, SEED).batch[0]


def orders(jobs: int) -> pl.DataFrame:
    """An order book as a planner would export it."""
    book, number = instance(jobs), pl.int_range(jobs)
    ready, due = (
        pl.from_epoch(pl.Series(minutes) * 60 + 1_800_000_000).dt.to_string("%d.%m.%Y %H:%M")
        for minutes in (book.release, book.due)
    )
    return pl.select(
        Order=pl.format("WO-{}", number),
        Customer=pl.format("Müller {}", number % 97),
        Ready=ready,
        Duration=pl.format("{} min", pl.Series(book.duration)),
        Due=due,
        Weight=pl.Series(book.weight) * 1.5,
    )


def line(jobs: int) -> pl.DataFrame:
    """A flow shop of 20 machines, in minutes with a decimal."""
    times = pl.DataFrame(uniform(jobs, 20, SEED) / 10, [f"Station {k}" for k in range(20)])
    return times.select(pl.format("WO-{}", pl.int_range(jobs)).alias("Order"), pl.all())


def saved(table: pl.DataFrame, kind: str) -> bytes:
    """The table as a file that Polars writes; `kind` is csv, json, parquet or excel."""
    getattr(table, f"write_{kind}")(file := io.BytesIO())
    return file.getvalue()


def plan(jobs: int) -> planning.Plan:
    """A greedy plan for an order book."""
    return planning.make_plan(planning.read_jobs(orders(jobs)), partial(solve, method="greedy"))


def shop_plan(jobs: int) -> ShopPlan:
    """An NEH plan for a flow shop."""
    return plan_shop(read_shops(line(jobs))[0], partial(flowshop.solve, method="neh"))


def of(make: Callable[[int], object], use: Callable[..., object]) -> Prepare:
    """Time `use` on what `make` gives for the size."""
    return lambda size, _: partial(use, make(size))


def solving(method: str, jobs: int, family: str = "shop") -> Feature:
    """Solving one machine by a method, on one thread."""
    use = partial(solve, method=method, time_limit=LIMIT, threads=1, backend=OPEN.get(method))
    prepare = of(partial(instance, family=family), use)
    return Feature("API", f"`solve`, {method}", jobs, "jobs", prepare)


def sequencing(method: str, jobs: int) -> Feature:
    """Solving a flow shop of 20 machines by a method, on one thread."""
    backend = OPEN.get(method)
    use = partial(flowshop.solve, method=method, time_limit=LIMIT, threads=1, backend=backend)
    prepare = of(lambda size: uniform(size, 20, SEED), use)
    return Feature("API", f"`flowshop.solve`, {method}", jobs, "× 20", prepare)


def reading(name: str, table: Callable[[int], pl.DataFrame], kind: str, rows: int) -> Feature:
    """Reading a `table` that is `saved` as `kind`, beside Polars reading it."""
    read = read_shops if table is line else planning.read_jobs

    def data(size: int) -> bytes:
        return saved(table(size), kind)

    prepare = of(data, lambda content: read(planning.Upload("table", content)))
    peer = of(data, lambda content: getattr(pl, f"read_{kind}")(io.BytesIO(content)))
    return Feature("API", f"read {name}, {kind}", rows, "rows", prepare, ("Polars", peer))


def writing(suffix: str, kind: str, jobs: int) -> Feature:
    """Writing a plan in the format of `suffix`, beside Polars writing it as `kind`."""
    prepare = of(plan, partial(files.encode, suffix=suffix))
    peer = of(lambda size: planning.schedule_table(plan(size)), partial(saved, kind=kind))
    return Feature("API", f"write a plan, {kind}", jobs, "jobs", prepare, ("Polars", peer))


def charting(made: planning.Plan | ShopPlan) -> str:
    """The plan's Gantt chart, as a page."""
    from tardy_core.planning.flowshop import chart as shop_chart
    from tardy_core.planning.output import chart
    from tardy_core.system.offline_charts import page

    return page(shop_chart.chart(made) if isinstance(made, ShopPlan) else chart.chart(made))


def matrix(jobs: int) -> planning.Upload:
    """A benchmark file of a flow shop with 20 machines."""
    file = io.BytesIO()
    np.savetxt(file, uniform(jobs, 20, SEED), "%d", header=f"{jobs} 20", comments="")
    return planning.Upload("matrix", file.getvalue())


def on_file(table: Callable[[int], pl.DataFrame], arguments: str) -> Prepare:
    """Time `tardy` with these arguments on a `table` that is saved as CSV."""

    def prepare(size: int, folder: Path) -> Work:
        table(size).write_csv(folder / "table.csv")
        return Command(f"{arguments} table.csv --time-limit {LIMIT}", folder)

    return prepare


def flow(command: str) -> Prepare:
    """The smoke profile with this many instances, which leaves a workspace named by that number."""

    def prepare(size: int, folder: Path) -> Work:
        counts = ", ".join(f"{jobs} = {size // 3}" for jobs in (10, 15, 20))
        settings = f"[generation]\ncounts = {{ {counts} }}\n[training]\nsteps = 50\n"
        (folder / "settings.toml").write_text(settings)
        options = f"--profile smoke --settings settings.toml --seed {SEED} --workspace {size}"
        return Command(f"{command} {options}", folder)

    return prepare


def in_workspace(arguments: str) -> Prepare:
    """Time `tardy` with these arguments on the workspace that `flow` left."""
    return lambda size, folder: Command(f"{arguments} --workspace {size}", folder)


def querying(name: str, sql: str) -> Feature:
    """A query through the library, beside the same on the workspace's database file."""

    def own(size: int, folder: Path) -> Work:
        from tardy_core.warehouse import Workspace, reading

        return partial(reading.query, Workspace.open(folder / str(size)), sql)

    def shell(size: int, folder: Path) -> Work:
        from benchmarks.warehouse import in_shell
        from tardy_core.warehouse import Workspace

        return partial(in_shell, Workspace.open(folder / str(size)), sql)

    return Feature("SQL", name, INSTANCES, "instances", own, ("`tardy.duckdb`", shell))


def batch(count: int) -> Batch:
    """So many instances of 20 jobs."""
    return FAMILIES["shop"].generate(20, count, SEED).batch


def what_if(made: planning.Plan) -> planning.Insistence:
    """Insist on the first late job."""
    solver = partial(solve, time_limit=LIMIT, threads=1)
    return planning.insist(made, made.rows.filter("tardy")["name"][0], solver)


_with_calendar = partial(planning.read_jobs, reading=planning.Reading(calendar=CALENDAR))
_shop_csv = partial(shop_output.encode, suffix=".csv")

FEATURES = [
    *(solving(method, 10_000) for method in ("edd", "greedy")),
    *(solving(method, 100) for method in ("auto", "guided", "transformer", "lstm")),
    solving("cp", 15),
    solving("ilp", 10, "thesis"),
    Feature("API", "`solve_many`", 2_000, "× 20 jobs", of(batch, solve_many)),
    *(sequencing(method, 100) for method in ("neh", "auto")),
    *(sequencing(method, 10) for method in ("bayesian", "milp")),
    *(reading("orders", orders, kind, 10_000) for kind in ("csv", "json", "parquet")),
    reading("orders", orders, "excel", 2_000),
    reading("a flow shop", line, "csv", 500),
    Feature("API", "read a flow shop, benchmark file", 500, "× 20", of(matrix, read_shops)),
    Feature("API", "read orders with a calendar", 10_000, "rows", of(orders, _with_calendar)),
    Feature("API", "`explain`", 500, "jobs", of(plan, planning.explain)),
    Feature("API", "`insist`", 100, "jobs", of(plan, what_if)),
    writing(".csv", "csv", 10_000),
    writing(".json", "json", 10_000),
    writing(".xlsx", "excel", 1_000),
    Feature("API", "write a flow shop, csv", 100, "× 20", of(lambda n: [shop_plan(n)], _shop_csv)),
    Feature("API", "Gantt chart", 1_000, "jobs", of(plan, charting)),
    Feature("API", "Gantt chart of a flow shop", 100, "× 20", of(shop_plan, charting)),
    Feature("command", "`solve`", 100, "jobs", on_file(orders, "solve")),
    Feature(
        "command",
        "`solve`, explained, with xlsx and chart",
        100,
        "jobs",
        on_file(orders, "solve --explain -o plan.xlsx --gantt plan.html"),
    ),
    Feature("command", "`flowshop --json`", 20, "× 20", on_file(line, "flowshop --json")),
    # The rows below read the workspaces that this one leaves.
    Feature("flow", "pipeline", INSTANCES, "instances", flow("run")),
    Feature("flow", "night", INSTANCES, "instances", flow("night")),
    Feature("command", "`status`", INSTANCES, "instances", in_workspace("status")),
    Feature("command", "`sql`", INSTANCES, "instances", in_workspace("sql 'FROM gap_by_size'")),
    Feature("page", "export", INSTANCES, "instances", in_workspace("dashboard --export all.html")),
    querying("a summary", "FROM gap_by_size"),
    querying(
        "a join",
        "SELECT i.size, avg(l.objective) FROM instances i JOIN labels l USING (instance_id) "
        "GROUP BY ALL",
    ),
]
