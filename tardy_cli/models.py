"""`tardy models`: list, trace, promote, roll back and pin the workspace's models."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tardy_cli.shared.options import DEFAULT_WORKSPACE, Workspace
from tardy_core.errors import InputError

if TYPE_CHECKING:
    from tardy_core import warehouse

models = typer.Typer(help="List the models; promote, roll back or pin the champion.")

Model = Annotated[str, typer.Argument(help="A model's id, or the start of it.")]
Method = Annotated[str | None, typer.Option(help="Whose champion, if several methods have one.")]
OwnWorkspace = Annotated[
    Path | None,
    typer.Option("--workspace", help="The folder that holds all state.", show_default=False),
]

_MODELS = """
SELECT
    model_id AS model,
    name,
    models.method,
    CASE
        WHEN pinned THEN 'champion, pinned'
        WHEN NOT pinned THEN 'champion'
        WHEN model_id IN (SELECT model_id FROM promotions) THEN 'past champion'
        ELSE ''
    END AS standing,
    coalesce(outcome, '') AS verdict,
    coalesce(format('{:.1f}%', 100 * challenger_gap), '') AS gap,
    coalesce(parent, '') AS parent,
    steps,
    strftime(created_at, '%Y-%m-%d %H:%M') AS "created (UTC)"
FROM models
LEFT JOIN champions USING (model_id)
LEFT JOIN verdicts ON challenger = model_id
ORDER BY created_at
"""

_LINEAGE = """
WITH RECURSIVE line(model_id, depth) AS (
    SELECT ?, 0
    UNION ALL
    SELECT parent, depth + 1 FROM line JOIN models USING (model_id) WHERE parent IS NOT NULL
)
SELECT model_id AS model, seed, code_version, dataset, source, instances, kept
FROM line JOIN lineage USING (model_id) ORDER BY depth, source, dataset
"""


@models.callback(invoke_without_command=True)
def _group(context: typer.Context, workspace: Workspace = DEFAULT_WORKSPACE) -> None:
    context.obj = workspace
    if not context.invoked_subcommand:
        list_(context)


@models.command("list")
def list_(context: typer.Context, workspace: OwnWorkspace = None) -> None:
    """Every model, oldest first, with its night's verdict."""
    from tardy_cli.shared.tables import print_table
    from tardy_core.warehouse.reading import query

    if len(rows := query(_opened(context, workspace), _MODELS)):
        print_table(rows, right=("gap",))
    else:
        print("There are no models yet; `tardy run` and `tardy night` train one.")


@models.command()
def show(context: typer.Context, model: Model, workspace: OwnWorkspace = None) -> None:
    """A model's settings, and the data, seed and code of it and of each model before it."""
    from tardy_cli.shared.tables import print_table
    from tardy_core.warehouse.reading import query

    opened = _opened(context, workspace)
    model_id = _resolved(opened, model)
    print(query(opened, "SELECT settings FROM models WHERE model_id = ?", [model_id])[0][0])
    print_table(query(opened, _LINEAGE, [model_id]))


@models.command()
def promote(context: typer.Context, model: Model, workspace: OwnWorkspace = None) -> None:
    """Make a model its method's champion, with no trial."""
    from tardy_core.nightly import champion

    opened = _opened(context, workspace)
    champion.promote(opened, model_id := _resolved(opened, model))
    print(f"{model_id} is the champion.")


@models.command()
def rollback(context: typer.Context, method: Method = None, workspace: OwnWorkspace = None) -> None:
    """Return to the champion before this one."""
    from tardy_core.nightly import champion

    opened = _opened(context, workspace)
    print(f"{champion.roll_back(opened, _method(opened, method))} is the champion again.")


@models.command()
def pin(
    context: typer.Context,
    model: Annotated[str | None, typer.Argument(help="By default, the champion.")] = None,
    method: Method = None,
    workspace: OwnWorkspace = None,
) -> None:
    """Keep a model as the champion, whatever the nights find."""
    from tardy_core.nightly import champion

    opened = _opened(context, workspace)
    model = model or champion.champion_of(opened, _method(opened, method)).history[-1]
    champion.pin(opened, model_id := _resolved(opened, model))
    print(f"{model_id} is the champion, and pinned.")


@models.command()
def unpin(context: typer.Context, method: Method = None, workspace: OwnWorkspace = None) -> None:
    """Let the nights replace the champion again."""
    from tardy_core.nightly import champion

    opened = _opened(context, workspace)
    print(f"{champion.unpin(opened, _method(opened, method))} is no longer pinned.")


def _opened(context: typer.Context, workspace: Path | None) -> "warehouse.Workspace":
    """`--workspace` may come before the subcommand or after it."""
    from tardy_core.warehouse.database import open_workspace

    return open_workspace(workspace or context.obj)


def _resolved(workspace: "warehouse.Workspace", model: str) -> str:
    found = workspace.names(f"train-{model.removeprefix('train-')}")
    if len(found) != 1:
        count = f"{len(found)} models' ids begin" if found else "no model's id begins"
        raise InputError(f"{count} with {model!r}; `tardy models` lists them")
    return found[0]


def _method(workspace: "warehouse.Workspace", method: str | None) -> str:
    from tardy_core.nightly.champion import champions

    methods = sorted(champions(workspace))
    if not methods:
        raise InputError("there is no champion yet; `tardy models promote MODEL` makes one")
    if method not in methods and (method or len(methods) > 1):
        raise InputError(f"give --method, as one of those with a champion: {', '.join(methods)}")
    return method or methods[0]
