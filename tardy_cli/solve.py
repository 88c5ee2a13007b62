"""`tardy solve`: schedule a job table."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from tardy_cli.shared import planning as shared
from tardy_cli.shared.options import DEFAULT_WORKSPACE
from tardy_cli.shared.planning import in_answer, in_search, in_table, option
from tardy_core.methods import METHODS
from tardy_core.model.options import DEFAULT_TIME_LIMIT

if TYPE_CHECKING:
    from tardy_core.planning import Plan

in_machine = partial(option, "The machines")
in_plan = partial(option, "Planning again")


def solve(
    file: Annotated[
        Path, typer.Argument(help="CSV, TSV, Excel, Parquet or JSON; - for stdin.", readable=False)
    ],
    column: Annotated[
        list[str] | None, in_table("A column's role, as in due=Promised.", "ROLE=NAME")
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
    alternatives: Annotated[
        bool, in_table("Rows that share a name are one job's windows.", None, "--alternatives")
    ] = False,
    where: Annotated[
        list[str] | None, in_table('Which rows count, as in "Status!=Done".', "CONDITION")
    ] = None,
    require: Annotated[list[str] | None, in_table("A job that must be on time.", "JOB")] = None,
    machines: Annotated[
        str | None, in_machine("How many, or their names (default: the table's).", "N|NAME,...")
    ] = None,
    changeovers: Annotated[
        str | None,
        in_machine("Rows (from, to, duration), a square table, or one time.", "FILE|TIME"),
    ] = None,
    initial_state: Annotated[
        Path | None, in_machine("A table (machine, family, free) of how each begins.")
    ] = None,
    start: Annotated[
        str | None, in_machine("When the plan starts (default: now, or 0).", "TIME")
    ] = None,
    calendar: Annotated[
        list[str] | None,
        in_machine('Working hours, as in "Mon-Fri 08:00-16:00".', "[MACHINE=]HOURS"),
    ] = None,
    downtime: Annotated[
        Path | None, in_machine("Periods with no work (start, end, machine, pause).")
    ] = None,
    pin: Annotated[list[str] | None, in_machine("Fix a job's start.", "JOB=TIME[@MACHINE]")] = None,
    previous: Annotated[
        Path | None, in_plan("An earlier --output; as few jobs as can be are moved.", "PLAN")
    ] = None,
    freeze: Annotated[
        str | None, in_plan("Hold so much of that plan fixed, as in 8h.", "TIME")
    ] = None,
    objective: Annotated[
        str, in_search("late: the late jobs' weight; tardiness: weight times lateness.")
    ] = "late",
    method: Annotated[str, in_search(f"One of {', '.join(METHODS)}.")] = "auto",
    time_limit: shared.TimeLimit = DEFAULT_TIME_LIMIT,
    seed: shared.Seed = 0,
    threads: shared.Threads = None,
    backend: Annotated[
        str | None, in_search("The solver behind ilp, cp or a learned method.")
    ] = None,
    model: Annotated[Path | None, in_search("A model's folder; by default the champion.")] = None,
    workspace: Annotated[
        Path, in_search("Whose champion is used, if it has one.", envvar="TARDY_WORKSPACE")
    ] = DEFAULT_WORKSPACE,
    json: shared.Json = False,
    output: shared.Output = None,
    gantt: shared.Gantt = None,
    drop_late: Annotated[
        bool, in_answer("Leave late jobs unscheduled.", None, "--drop-late")
    ] = False,
    explain: Annotated[
        bool, in_answer("Say why jobs are late, and what can be promised.", None, "--explain")
    ] = False,
    insist: Annotated[
        str | None, in_answer("Say what it would cost to have a job on time.", "JOB")
    ] = None,
) -> None:
    """Schedule a table of jobs so that as few as can be, by weight, are late."""
    from tardy_cli.shared.files import check_outputs, read_source, write_chart
    from tardy_core import planning
    from tardy_core.nightly.planning import with_champion
    from tardy_core.planning import limits
    from tardy_core.planning.output import json_document
    from tardy_core.planning.output.files import encode, write_whole
    from tardy_core.planning.reading import pairs, roles
    from tardy_core.single.warmup import warm_up

    reading = planning.Reading(
        columns=roles(column),
        weights=pairs("--weights", [pair for text in weights or () for pair in text.split(",")]),
        unit=unit,
        start=start,
        zone=zone,
        calendar="; ".join(sorted(calendar, key=lambda text: "=" in text)) if calendar else None,
        downtime=downtime,
        machines=machines,
        changeovers=changeovers,
        initial_state=initial_state,
        alternatives=alternatives,
        pins=pairs("--pin", pin),
        required=require or (),
        where=where or (),
        dates=cast(Any, dates),
        previous=previous,
        freeze=freeze,
        objective=cast(Any, objective),
        decimal=cast(Any, decimal),
        sheet=sheet,
        encoding=encoding,
    )
    check_outputs([file, *reading.files], output, gantt)
    asked = planning.Planning(
        method=method,
        time_limit=time_limit,
        seed=seed,
        threads=threads,
        backend=backend,
        model=model,
        drop_late=drop_late,
        explain=explain,
        insist=insist,
    )
    if workspace != DEFAULT_WORKSPACE or (workspace / "workspace.json").exists():
        asked = with_champion(asked, workspace)

    def on_read(jobs: planning.Jobs) -> None:
        if gantt:
            limits.check_chart(len(jobs))
        warm_up(lazily=True)

    plan = planning.plan_table(
        read_source(file), reading, asked, on_read=on_read, progress=shared.show_progress
    )
    if (output or gantt) and plan.what_if:
        plan = planning.insisting(plan, time_limit)
    if output:
        write_whole(output, encode(plan, output.suffix))
    if gantt:
        from tardy_core.planning.output.chart import chart

        write_chart(gantt, chart(plan))
    shared.print_result(json_document.to_json(plan) if json else _in_words(plan, output, gantt))


def _in_words(plan: "Plan", output: Path | None, gantt: Path | None) -> str:
    from tardy_core.planning.output import report

    sections = [report.summary(plan)]
    if not output:
        sections.append(report.timetable(plan))
    if plan.why is not None:
        sections.append(report.explanations(plan))
    if plan.what_if:
        sections.append(report.what_if(plan.what_if))
    return shared.paragraphs(sections, output, gantt)
