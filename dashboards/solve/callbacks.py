"""The Solve page's callbacks. It stays loaded behind the others, so a solve outlasts a visit."""

from io import BytesIO
from typing import Any

from dash import ALL, MATCH, Dash, Input, Output, State, ctx, no_update
from dash.exceptions import PreventUpdate
from flask import Response, abort, send_file

from dashboards.solve import view
from dashboards.solve.request import MAX_MEGABYTES, Request, upload_of
from dashboards.solve.solving import SolveRunner
from tardy_core.errors import TardyError
from tardy_core.warehouse import Workspace

_MAX_ENCODED = MAX_MEGABYTES * 2**20 * 4 // 3 + 1_000
"""The largest file, in characters of base 64 with their prefix."""
_MAX_REQUEST = 2 * _MAX_ENCODED
"""In bytes: the file, and as much again for the rest of the form."""

_TAKE_FILE = f"""(contents, name) => contents
    ? [contents.length > {_MAX_ENCODED} ? {{name}} : {{name, contents}}, null]
    : dash_clientside.no_update"""
"""A file that is too large never leaves the browser. Clearing the field lets one come twice."""

_GONE = "This schedule is no longer kept; solve the file again."

_REVEAL = """() => { setTimeout(() => document.querySelector("#solve .card")
    ?.scrollIntoView({block: "nearest", behavior: "smooth"})); }"""


def register(app: Dash, workspace: Workspace) -> None:
    """Give the app the page's callbacks, and the address of its downloads."""
    runner = SolveRunner(workspace)
    _take_files(app)
    _solve(app, runner)
    _offer_downloads(app, runner)
    _feed_the_inbox(app, runner)


def _take_files(app: Dash) -> None:
    app.server.config["MAX_CONTENT_LENGTH"] = _MAX_REQUEST
    app.clientside_callback(
        _TAKE_FILE,
        Output("file", "data"),
        Output("upload", "contents"),
        Input("upload", "contents"),
        State("upload", "filename"),
        prevent_initial_call=True,
    )

    @app.callback(
        Output("file", "data", allow_duplicate=True),
        Output("problem", "value"),
        Input({"example": ALL}, "n_clicks"),
        prevent_initial_call=True,
    )
    def take_example(clicks: list[int | None]) -> tuple[dict[str, Any], str]:
        problem = ctx.triggered_id["example"]
        return {"example": problem, "clicks": clicks}, problem


def _solve(app: Dash, runner: SolveRunner) -> None:
    app.clientside_callback(_REVEAL, Input("fault", "children"), prevent_initial_call=True)

    @app.callback(
        Output("answer", "children"),
        Output("fault", "children"),
        Output("again", "hidden"),
        inputs={
            "file": Input("file", "data"),
            "clicks": [
                Input("again", "n_clicks"),
                Input("insist", "n_clicks", allow_optional=True),
            ],
        },
        state={
            "problem": State("problem", "value"),
            "time_limit": State("time-limit", "value"),
            "names": State({"option": ALL}, "id"),
            "values": State({"option": ALL}, "value"),
            "marked": State("required", "value", allow_optional=True),
            "narrow": State("narrow", "data"),
        },
        running=[(Output("busy", "hidden"), False, True)],
        prevent_initial_call=True,
    )
    def solve(
        file: dict[str, Any],
        clicks: list[int | None],
        problem: str,
        time_limit: int,
        names: list[dict[str, str]],
        values: list[str | None],
        marked: list[str] | None,
        narrow: bool,
    ) -> tuple[Any, Any, bool]:
        """A new file clears the marks. If the marks clash, the schedule before them stays."""
        if not any(each["value"] for each in ctx.triggered):
            raise PreventUpdate
        fresh = "file.data" in ctx.triggered_prop_ids
        required = [] if fresh else marked or []
        options = {name["option"]: text for name, text in zip(names, values, strict=True) if text}
        try:
            request = Request(upload_of(file), problem, time_limit, options, required)
            token, solved = runner.solve(request)
        except TardyError as error:
            return no_update if required else [], view.fault(str(error), bool(required)), False
        return view.answer(request.upload.name, solved, required, token, narrow), [], False


def _feed_the_inbox(app: Dash, runner: SolveRunner) -> None:
    @app.callback(
        Output({"inbox": "note", "token": MATCH}, "children"),
        Input({"inbox": "add", "token": MATCH}, "n_clicks"),
        prevent_initial_call=True,
    )
    def add(clicks: int | None) -> str:
        solved = runner.find(ctx.triggered_id["token"])
        if not (clicks and solved and solved.add_to_inbox):
            return _GONE * bool(clicks)
        try:
            return f"The next night takes in {solved.add_to_inbox().name}."
        except (TardyError, OSError) as error:
            return f"It is not in the inbox: {error}."


def _offer_downloads(app: Dash, runner: SolveRunner) -> None:
    def download(token: str, kind: str) -> Response:
        if not (solved := runner.find(token)) or kind not in view.DOWNLOADS:
            abort(404, _GONE)
        try:
            file = BytesIO(solved.encode(f".{kind}"))
        except TardyError as error:
            abort(400, str(error))
        return send_file(file, as_attachment=True, download_name=f"schedule.{kind}")

    app.server.add_url_rule("/schedule/<token>.<kind>", view_func=download)
