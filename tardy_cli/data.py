"""`tardy data`: import, list, export and remove data sets; and remove runs."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tardy_cli.shared.options import DEFAULT_WORKSPACE, Workspace
from tardy_core.errors import InputError

if TYPE_CHECKING:
    from tardy_core.pipeline.removal import Removal

data = typer.Typer(help="Import, list, export and remove data sets.", no_args_is_help=True)

_NAME = "An imported set's name, or any set's id."

_SETS = """
SELECT
    CASE WHEN source = 'imported' THEN family ELSE dataset END AS name,
    source,
    family,
    instances,
    coalesce(sizes, '') AS jobs,
    coalesce(train, 0) AS train,
    coalesce(validation, 0) AS validation,
    coalesce(test, 0) AS test,
    coalesce(proven, 0) AS proven,
    strftime(created_at, '%Y-%m-%d %H:%M') AS "created (UTC)"
FROM datasets
LEFT JOIN (
    SELECT
        dataset,
        concat(min(size), ' to ' || nullif(max(size), min(size))) AS sizes,
        count(*) FILTER (split = 'train') AS train,
        count(*) FILTER (split = 'validation') AS validation,
        count(*) FILTER (split = 'test') AS test
    FROM instances GROUP BY ALL
) USING (dataset)
LEFT JOIN (
    SELECT dataset, count(DISTINCT instance_id) AS proven FROM labels WHERE proven GROUP BY ALL
) USING (dataset)
ORDER BY created_at
"""


@data.command("import")
def import_(
    file: Annotated[
        Path, typer.Argument(exists=True, help="JSON Lines, Parquet, a long table, or a folder.")
    ],
    name: Annotated[str, typer.Option(help="What to call the data set.")],
    column: Annotated[
        list[str] | None,
        typer.Option(help="A table's column for a role, as in instance=Case.", metavar="ROLE=NAME"),
    ] = None,
    workspace: Workspace = DEFAULT_WORKSPACE,
) -> None:
    """Store your own instances, for `tardy run --dataset NAME`."""
    from tardy_core.pipeline.own_data.importing import import_data
    from tardy_core.pipeline.runs import start_run
    from tardy_core.planning.output.wording import counted, joined
    from tardy_core.planning.reading import Reading, roles
    from tardy_core.planning.tables.folders import reading_of
    from tardy_core.warehouse.database import open_workspace

    reading = reading_of(file) if file.is_dir() else Reading()
    reading = replace(reading, columns={**reading.columns, **roles(column)})
    with start_run(open_workspace(workspace, create=True), "import", {"name": name}) as run:
        stored, unused = import_data(run, file, name, reading)
    lines = [f"{name} has {counted(stored['instances'], 'instance')}."]
    if stored["duplicates"]:
        lines.append(f"Left out, as repeated or stored already: {stored['duplicates']:,}.")
    lines += [f"Not used: {', '.join(unused)}."] * bool(unused)
    print(joined([*lines, f"Next: tardy run --dataset {name}"]))


@data.command("list")
def list_(workspace: Workspace = DEFAULT_WORKSPACE) -> None:
    """Every data set, with its splits and how many of its instances have a proven label."""
    from tardy_cli.shared.tables import print_table
    from tardy_core.warehouse.database import open_workspace
    from tardy_core.warehouse.reading import query

    if len(rows := query(open_workspace(workspace), _SETS)):
        print_table(rows)
    else:
        print("There are no data sets yet; `tardy data import` and `tardy run` make one.")


@data.command()
def export(
    name: Annotated[str, typer.Argument(help=_NAME)],
    file: Annotated[Path, typer.Argument(help="A .parquet or .jsonl file.")],
    workspace: Workspace = DEFAULT_WORKSPACE,
) -> None:
    """Write a data set with its splits and labels, an instance a row."""
    from tardy_core.pipeline.own_data.exporting import export_data
    from tardy_core.pipeline.own_data.importing import dataset_named
    from tardy_core.planning.output.wording import counted
    from tardy_core.warehouse.database import open_workspace

    opened = open_workspace(workspace)
    count, labelled = export_data(opened, dataset_named(opened, name), file)
    print(f"{file} has {counted(count, 'instance')}, {'with' if labelled else 'without'} labels.")


@data.command()
def remove(
    name: Annotated[str | None, typer.Argument(help=_NAME)] = None,
    run: Annotated[
        str | None, typer.Option(help="Remove this run instead, and what only it used.")
    ] = None,
    with_results: Annotated[
        bool, typer.Option("--with-results", help="Also the set's models and evaluations.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")] = False,
    workspace: Workspace = DEFAULT_WORKSPACE,
) -> None:
    """Remove a data set with its labels, or a run."""
    from tardy_core.pipeline import removal
    from tardy_core.pipeline.own_data.importing import dataset_named
    from tardy_core.warehouse.database import open_workspace

    opened = open_workspace(workspace)
    if name and not run:
        found = removal.remove_dataset(opened, dataset_named(opened, name), with_results, dry_run)
    elif run and not name:
        found = removal.remove_run(opened, run, dry_run)
    else:
        raise InputError("give either a data set's name or --run RUN")
    _print_removal(found, "Would remove" if dry_run else "Removed")


def _print_removal(removal: "Removal", verb: str) -> None:
    parts = [each for each in removal.parts if not each.startswith("run_events")]
    print(f"{verb} {removal.size / 2**20:,.1f} MB:", *parts, *removal.folders, sep="\n  ")
    if removal.kept:
        print("Kept, until nothing else needs them:", *removal.kept, sep="\n  ")
