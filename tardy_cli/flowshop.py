"""`tardy flowshop`: sequence a flow shop."""

import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from tardy_cli.shared import planning as shared
from tardy_cli.shared.planning import in_search, in_table, option
from tardy_core.errors import InputError
from tardy_core.methods import FLOWSHOP_METHODS
from tardy_core.model.options import DEFAULT_TIME_LIMIT, Progress

if TYPE_CHECKING:
    from tardy_core.planning.flowshop import Shop, ShopPlan

in_line = partial(option, "The line")


def flowshop(
    files: Annotated[
        list[Path],
        typer.Argument(
            help="A table of jobs by machines, or a benchmark file; - for stdin.",
            metavar="FILE",
            readable=False,
        ),
    ],
    rows: Annotated[str | None, in_table("What each row is, if unclear: jobs or machines.")] = None,
    machine: Annotated[
        list[str] | None, in_table("Use only these columns, in this order.", "NAME")
    ] = None,
    column: Annotated[
        list[str] | None, in_table("A column's role, as in job=Order.", "ROLE=NAME")
    ] = None,
    instance: Annotated[
        int | None, in_table("In a file of several, solve only this one; the first is 1.", "N")
    ] = None,
    weights: Annotated[
        list[str] | None, in_table("As in High=5,Normal=2,Low=1.", "WORD=N,...")
    ] = None,
    unit: shared.Unit = None,
    zone: Annotated[str | None, in_table("The time zone, as in Europe/Berlin.")] = None,
    dates: Annotated[
        str | None, in_table("If unclear: day-first, month-first, serial, epoch, yyyymmdd or none.")
    ] = None,
    decimal: shared.Mark = None,
    sheet: shared.Sheet = None,
    encoding: shared.Encoding = None,
    start: Annotated[
        str | None, in_line("When the plan starts (default: now, or 0).", "TIME")
    ] = None,
    calendar: Annotated[
        list[str] | None, in_line('Working hours, as in "Mon-Fri 08:00-16:00".', "HOURS")
    ] = None,
    method: Annotated[str, in_search(f"One of {', '.join(FLOWSHOP_METHODS)}.")] = "auto",
    time_limit: shared.TimeLimit = DEFAULT_TIME_LIMIT,
    seed: shared.Seed = 0,
    threads: shared.Threads = None,
    backend: Annotated[str | None, in_search("The solver behind milp.")] = None,
    model: Annotated[Path | None, in_search("Parameters that bayesian has learned.")] = None,
    learn: Annotated[
        Path | None, in_search("Solve nothing; learn a --model from one or more FILEs.", "MODEL")
    ] = None,
    json: shared.Json = False,
    output: shared.Output = None,
    gantt: shared.Gantt = None,
) -> None:
    """Order the jobs on a line of machines: as few late as can be, and then done soonest."""
    from tardy_cli.shared.files import check_outputs, read_source, write_chart
    from tardy_core.flowshop import solve
    from tardy_core.planning.flowshop import ShopReading, plan_shop, read_shops
    from tardy_core.planning.flowshop.output import encode, to_json
    from tardy_core.planning.output.files import write_whole
    from tardy_core.planning.reading import pairs, roles

    reading = ShopReading(
        rows=cast(Any, rows),
        machines=machine or (),
        columns=roles(column),
        weights=pairs("--weights", [pair for text in weights or () for pair in text.split(",")]),
        start=start,
        zone=zone,
        calendar="; ".join(calendar) if calendar else None,
        dates=cast(Any, dates),
        unit=unit,
        decimal=cast(Any, decimal),
        sheet=sheet,
        encoding=encoding,
    )
    if learn and (json or output or gantt or model):
        raise InputError("--learn solves nothing; drop --json, --output, --gantt and --model")
    if len(files) > 1 and not learn:
        raise InputError(f"there are {len(files)} files; give one, unless they are to --learn from")
    check_outputs([*files, model], output, gantt or learn)
    shops = [
        shop for file in files for shop in _chosen(read_shops(read_source(file), reading), instance)
    ]
    if learn:
        _learn(shops, seed, learn)
        return
    if gantt:
        _check_chart(shops)
    solver = partial(
        solve,
        method=method,
        time_limit=time_limit,
        seed=seed,
        threads=threads,
        backend=backend,
        model=model,
    )
    plans = []
    for shop in shops:
        if len(shops) > 1:
            print(f"Instance {shop.instance} of {len(shops)}", file=sys.stderr, flush=True)
        plans.append(plan_shop(shop, partial(solver, progress=partial(_show_progress, shop))))
    if output:
        write_whole(output, encode(plans, output.suffix))
    if gantt:
        from tardy_core.planning.flowshop.chart import chart

        write_chart(gantt, chart(plans[0]))
    shared.print_result(to_json(plans) if json else _in_words(plans, output, gantt))


def _chosen(shops: list["Shop"], instance: int | None) -> list["Shop"]:
    if instance is None:
        return shops
    if not 1 <= instance <= len(shops):
        raise InputError(f"--instance is {instance}, but {shops[0].source} holds {len(shops)}")
    return [shops[instance - 1]]


def _learn(shops: Sequence["Shop"], seed: int, path: Path) -> None:
    from tardy_core.flowshop.bayesian.model import learn
    from tardy_core.planning.output.wording import counted

    learn((shop.times for shop in shops), seed).save(path)
    shared.print_result(
        f"Learned from {counted(len(shops), 'instance')}; "
        f"use it with --method bayesian --model {path}\n"
    )


def _check_chart(shops: Sequence["Shop"]) -> None:
    from tardy_core.planning.limits import check_chart

    if len(shops) > 1:
        raise InputError(
            f"{shops[0].source} holds {len(shops)} instances; choose one to chart with --instance"
        )
    check_chart(shops[0].times.size, "operations")


def _show_progress(shop: "Shop", progress: Progress) -> None:
    seconds, objective, bound = progress
    if shop.has_due_dates:
        shared.show_progress(seconds, shop.objective(objective), shop.objective(bound))
    else:
        shared.show_progress(seconds, objective, bound, shop.amount)


def _in_words(plans: Sequence["ShopPlan"], output: Path | None, gantt: Path | None) -> str:
    from tardy_core.planning.flowshop import report

    sections = [report.summary] if output else [report.summary, report.timetable]
    return shared.paragraphs([tell(plan) for plan in plans for tell in sections], output, gantt)
