"""`tardy night`: run one night now, with no server to start."""

from typing import Annotated

import typer

from flows.profiles import Profile
from tardy_cli.shared.options import (
    DEFAULT_WORKSPACE,
    Set,
    Settings,
    ShowSettings,
    Workspace,
    read_changes,
)
from tardy_core.errors import TardyError


def night(
    profile: Annotated[
        Profile,
        typer.Option(help="smoke takes half a minute, demo up to 20 minutes, thesis hours."),
    ] = "demo",
    seed: Annotated[int, typer.Option(help="Another seed gives other nights.")] = 0,
    settings: Settings = None,
    set_: Set = None,
    show_settings: ShowSettings = False,
    workspace: Workspace = DEFAULT_WORKSPACE,
) -> None:
    """Take in the inbox, tune auto or retrain a network on it, and promote what is better."""
    from flows.hosting.ephemeral import local_engine
    from flows.night_profiles import night_for
    from flows.overrides import as_toml
    from tardy_core.nightly import health
    from tardy_core.warehouse.database import open_workspace

    changes = read_changes(settings, set_)
    asked = night_for(profile, seed, changes)  # Bad settings are refused before anything starts.
    if show_settings:
        print(as_toml(asked), end="")
        return
    opened = open_workspace(workspace, create=True)
    with local_engine(opened):
        from flows.nightly import SKIPPED, nightly

        state = nightly(profile, seed, False, changes, opened.root, return_state=True)
        if state.name == SKIPPED:
            raise TardyError(state.message)
        print(f"Night {state.result()} finished.")
    print(*health.night_lines(health.last_night(opened) or {}), sep="\n")
