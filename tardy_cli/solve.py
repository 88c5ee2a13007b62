"""`tardy solve`: schedule a job table."""

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from tardy_core import Progress, solving
from tardy_core.errors import InputError
from tardy_core.methods import METHODS
from tardy_core.options import DEFAULT_TIME_LIMIT
from tardy_core.search.loading import load

if TYPE_CHECKING:
    from tardy_core.planning import Insistence, Jobs, Plan


def _option(panel: str, text: str, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel=panel)


_table, _machine = partial(_option, "The table"), partial(_option, "The machine")
_search, _answer = partial(_option, "The search"), partial(_option, "The answer")


def solve(
    file: Annotated[
        Path, typer.Argument(help="CSV, TSV, xlsx, Parquet or JSON; - for stdin.", readable=False)
    ],
    column: Annotated[
        list[str] | None, _table("A column's role, as in due=Promised.", "ROLE=NAME")
    ] = None,
    weights: Annotated[
        list[str] | None, _table("As in High=5,Normal=2,Low=1.", "WORD=N,...")
    ] = None,
    unit: Annotated[str | None, _table("The unit of bare durations: s, min, h, d.")] = None,
    zone: Annotated[str | None, _table("The time zone, as in Europe/Berlin.")] = None,
    dates: Annotated[
        str | None, _table("If unclear: day-first, month-first, serial, epoch, yyyymmdd or none.")
    ] = None,
    decimal: Annotated[str | None, _table("The decimal mark, if unclear: point or comma.")] = None,
    sheet: Annotated[str | None, _table("The workbook's sheet.")] = None,
    encoding: Annotated[str | None, _table("The text's encoding, as in cp1252.")] = None,
    alternatives: Annotated[
        bool, _table("Rows that share a name are one job's windows.", None, "--alternatives")
    ] = False,
    require: Annotated[list[str] | None, _table("A job that must be on time.", "JOB")] = None,
    start: Annotated[str | None, _machine("When it is free (default: now, or 0).", "TIME")] = None,
    calendar: Annotated[
        list[str] | None, _machine('Working hours, as in "Mon-Fri 08:00-16:00".')
    ] = None,
    downtime: Annotated[
        Path | None, _machine("A table of periods (start, end) with no work.")
    ] = None,
    pin: Annotated[list[str] | None, _machine("Fix a job's start.", "JOB=TIME")] = None,
    method: Annotated[str, _search(f"One of {', '.join(METHODS)}.")] = "auto",
    time_limit: Annotated[
        float, _search("Stop searching after this long.", "SECONDS")
    ] = DEFAULT_TIME_LIMIT,
    seed: Annotated[int, _search("Seeds the search's random choices.")] = 0,
    threads: Annotated[int | None, _search("Default: one a core.")] = None,
    backend: Annotated[
        str | None, _search("The solver behind ilp, cp or a learned method.")
    ] = None,
    model: Annotated[Path | None, _search("A learned method's folder of weights.")] = None,
    workspace: Annotated[
        Path | None,
        typer.Option(
            envvar="TARDY_WORKSPACE",
            help="A learned method uses this workspace's champion.",
            rich_help_panel="The search",
        ),
    ] = None,
    json: Annotated[bool, _answer("Print JSON.", None, "--json")] = False,
    output: Annotated[
        Path | None,
        _answer("Write a .csv, .tsv, .xlsx, .parquet or .json file.", None, "--output", "-o"),
    ] = None,
    gantt: Annotated[Path | None, _answer("Write a Gantt chart, as an HTML page.")] = None,
    drop_late: Annotated[
        bool, _answer("Leave late jobs unscheduled.", None, "--drop-late")
    ] = False,
    explain: Annotated[
        bool, _answer("Say why jobs are late, and what can be promised.", None, "--explain")
    ] = False,
    insist: Annotated[
        str | None, _answer("Say what it would cost to have a job on time.", "JOB")
    ] = None,
) -> None:
    """Schedule a table of jobs so that as few as can be, by weight, are late."""
    from tardy_cli.files import check_outputs, read_source
    from tardy_core import planning
    from tardy_core.planning import document, limits

    reading = planning.Reading(
        columns={role.lower(): name for role, name in _pairs("--column", column).items()},
        weights=_pairs("--weights", [pair for text in weights or () for pair in text.split(",")]),
        unit=unit,
        start=start,
        zone=zone,
        calendar="; ".join(calendar) if calendar else None,
        downtime=downtime,
        alternatives=alternatives,
        pins=_pairs("--pin", pin),
        required=require or (),
        dates=cast(Any, dates),
        decimal=cast(Any, decimal),
        sheet=sheet,
        encoding=encoding,
    )
    check_outputs([file, downtime], output, gantt)
    jobs = planning.read_jobs(read_source(file), reading)
    if gantt:
        limits.check_chart(len(jobs))
    load(sparingly=True)
    solver = partial(
        solving.solve,
        method=method,
        time_limit=time_limit,
        seed=seed,
        threads=threads,
        backend=backend,
        model=model or _champion(workspace, method),
        progress=partial(_show_progress, jobs),
    )
    plan = planning.make_plan(jobs, solver, drop_late=drop_late)
    plan = planning.explain(plan, time_limit) if explain else plan
    insistence = None if insist is None else planning.insist(plan, insist, solver)
    _write_files(plan, output, gantt)
    printed = (
        document.to_json(plan, insistence) if json else _in_words(plan, insistence, output, gantt)
    )
    sys.stdout.buffer.write(printed.encode(errors="replace"))


def _in_words(
    plan: "Plan", insistence: "Insistence | None", output: Path | None, gantt: Path | None
) -> str:
    from tardy_core.planning import report

    parts = [
        report.summary(plan),
        f"The schedule is in {output}." if output else report.timetable(plan),
    ]
    if plan.why is not None:
        parts.append(report.explanations(plan))
    if insistence:
        parts.append(report.price(insistence))
    if gantt:
        parts.append(f"The chart is in {gantt}.")
    return "\n\n".join(parts) + "\n"


def _pairs(option: str, texts: list[str] | None) -> dict[str, str]:
    pairs = [text.partition("=") for text in texts or ()]
    for text, equals, _ in pairs:
        if not equals:
            raise InputError(f'{option} has "{text}"; it takes NAME=VALUE')
    return {name.strip(): value.strip() for name, _, value in pairs}


def _champion(workspace: Path | None, method: str) -> Path | None:
    if workspace is None or method not in METHODS or not METHODS[method].learned:
        return None
    from tardy_core.nightly.champion import champion_path

    path = champion_path(workspace, method)
    used = (
        f"the champion, {path}" if path else f"the shipped weights, as {workspace} has no champion"
    )
    print(f"Using {used}.", file=sys.stderr)
    return path


def _show_progress(jobs: "Jobs", progress: Progress) -> None:
    objective, bound = map(jobs.late_weight, (progress.objective, progress.lower_bound))
    gap = (objective - bound) / objective if objective else 0
    line = f"{progress.seconds:6.1f} s  objective {objective:,f}  bound {bound:,f}  gap {gap:.2%}"
    print(line, file=sys.stderr, flush=True)


def _write_files(plan: "Plan", output: Path | None, gantt: Path | None) -> None:
    from tardy_core.planning.output import encode, write_whole

    if output:
        write_whole(output, encode(plan, output.suffix))
    if gantt:
        from tardy_core.pages import page
        from tardy_core.planning.chart import chart

        write_whole(gantt, page(chart(plan)).encode())
