"""Gathers the subcommands into `tardy`, and turns errors into messages and exit statuses.

Subcommands import what is heavy inside their functions, to start quickly.
"""

import sys

import typer

from tardy_cli.compare import compare
from tardy_cli.dashboard import dashboard
from tardy_cli.data import data
from tardy_cli.experiment import experiment
from tardy_cli.flowshop import flowshop
from tardy_cli.models import models
from tardy_cli.night import night
from tardy_cli.run import run
from tardy_cli.solve import solve
from tardy_cli.sql import sql
from tardy_cli.status import status
from tardy_cli.up import up
from tardy_core.errors import TardyError

app = typer.Typer(
    help="One machine, more work than time: pick the jobs to finish on time, and prove it best.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(solve)
app.command()(flowshop)
app.command()(run)
app.command()(experiment)
app.add_typer(data, name="data")
app.command()(compare)
app.command()(sql)
app.command()(up)
app.command()(night)
app.command()(status)
app.add_typer(models, name="models")
app.command()(dashboard)


def main() -> None:
    """Run the command; an error of Tardy's own becomes a message and its exit status."""
    try:
        app()
    except TardyError as error:
        print(f"tardy: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
