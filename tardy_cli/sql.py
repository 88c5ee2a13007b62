"""`tardy sql`: query the warehouse."""

import sys
from typing import Annotated, Literal

import typer

from tardy_cli.shared.options import DEFAULT_WORKSPACE, Workspace

TABLE_ROWS = 1_000
"""A table for people stops after so many rows; CSV and JSON have all."""

_VIEWS = """
SELECT view_name AS view, comment FROM duckdb_views()
WHERE NOT internal AND schema_name = 'main' ORDER BY ALL
"""


def sql(
    query: Annotated[
        str,
        typer.Argument(help="DuckDB's SQL. Without it, the views are listed.", show_default=False),
    ] = _VIEWS,
    output: Annotated[
        Literal["table", "csv", "json"], typer.Option("--format", help="How to print the rows.")
    ] = "table",
    as_csv: Annotated[bool, typer.Option("--csv", help="The same as --format csv.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="The same as --format json.")] = False,
    workspace: Workspace = DEFAULT_WORKSPACE,
) -> None:
    """Query the warehouse's views, while runs go on and without holding its database file."""
    from tardy_cli.shared.tables import print_table
    from tardy_core.warehouse import adhoc
    from tardy_core.warehouse.database import open_workspace

    opened = open_workspace(workspace)
    if as_json or output == "json":
        sys.stdout.writelines(adhoc.as_json(opened, query))
    elif as_csv or output == "csv":
        sys.stdout.writelines(adhoc.as_csv(opened, query))
    else:
        rows = adhoc.first_rows(opened, query, TABLE_ROWS + 1)
        if rows.num_columns:
            print_table(rows.slice(0, TABLE_ROWS))
        if len(rows) > TABLE_ROWS:
            typer.echo(f"These are the first {TABLE_ROWS:,} rows; --csv prints all.", err=True)
