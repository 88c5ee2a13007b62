"""The Solve page's form, and its answer."""

from collections.abc import Sequence

from dash import dcc, html
from dash.development.base_component import Component

from dashboards.figures.schedules import MOST_BARS
from dashboards.solve.request import EXAMPLES, FLOW_SHOP, JOBS, MAX_MEGABYTES, TIME_LIMITS
from dashboards.solve.solving import Solved
from dashboards.style import escaped, titled
from dashboards.ui.blocks import Card, Table, Tone
from dashboards.ui.rendering import card, field, plot, table

DOWNLOADS = {"xlsx": "Excel", "csv": "CSV", "json": "JSON"}
SHOWN_JOBS = 100
"""The most jobs in the schedule's table, and in the list of reasons."""

_OPTIONS = {
    "column": "due=Promised, job=Order",
    "unit": "s, min, h or d",
    "decimal": "point or comma",
    "sheet": "Orders",
    "encoding": "cp1252",
    "weights": "High=5, Normal=2, Low=1",
    "dates": "day-first or month-first",
    "zone": "Europe/Berlin",
    "start": "2027-03-08 06:00",
    "calendar": "Mon-Fri 08:00-16:00",
    "machines": "3, or L1, L2, L3",
    "changeovers": "30min",
    "rows": "flow shops: jobs or machines",
    "instance": "flow shops: 1",
}
"""Named as the commands name them, since the reader's messages do."""


def form() -> list[Component]:
    """The place to drop a file, the options, and empty places for an error and for the answer."""
    hint = f"Excel, CSV, Parquet or JSON, up to {MAX_MEGABYTES} MB. It stays on this machine."
    prompt = [html.Strong("Drop a spreadsheet here, or choose one"), html.P(hint)]
    drop = dcc.Upload(prompt, id="upload", className="drop", className_active="drop active")
    limits = [{"label": f"{seconds} s", "value": seconds} for seconds in TIME_LIMITS]
    examples = [html.Button(problem, id={"example": problem}) for problem in EXAMPLES]
    choices = [
        field("The file holds", dcc.RadioItems([JOBS, FLOW_SHOP], JOBS, id="problem", inline=True)),
        field("Search for up to", dcc.RadioItems(limits, 10, id="time-limit", inline=True)),
        field("Or try an example", html.Div(examples, className="buttons")),
    ]
    inputs = {name: dcc.Input(id={"option": name}, placeholder=_OPTIONS[name]) for name in _OPTIONS}
    options = [html.Label([f"--{name}", box], className="field") for name, box in inputs.items()]
    reading = [html.Summary("How to read the file"), html.Div(options, className="filters")]
    again = html.Button("Solve again", id="again", className="primary", hidden=True)
    controls = [drop, html.Div(choices, className="filters"), html.Details(reading), again]
    return [
        html.Section(controls, className="form"),
        html.Div("Solving…", id="busy", role="status", hidden=True),
        html.Div(id="fault", className="blocks", role="alert"),
        html.Div(id="answer", className="blocks"),
        dcc.Store(id="file"),
    ]


def fault(message: str, earlier_stays: bool) -> Component:
    """Why a solve failed; `earlier_stays` if the schedule from before is still shown below."""
    lines = ["Below is the schedule from before."] * earlier_stays
    return card(Card("Not solved", message, lines, tone="alarming"))


def answer(
    name: str, solved: Solved, required: Sequence[str], token: str, narrow: bool
) -> list[Component]:
    """The summary, Gantt chart, reasons and schedule for the file of this `name`.

    `required` are the ticked jobs, `token` finds the downloads, and `narrow` is for a phone.
    """
    headline, *lines = solved.summary
    links = [html.A(text, href=f"/schedule/{token}.{kind}") for kind, text in DOWNLOADS.items()]
    downloads = html.Nav([html.Span("Download"), *links], className="links downloads")
    tone: Tone = "good" if solved.optimal else "plain"
    actions = html.Div([downloads, *_inbox_button(token) * bool(solved.add_to_inbox)])
    sections = [card(Card(name, headline.removesuffix("."), lines, tone=tone), actions)]
    if solved.figure:
        figure = titled(solved.figure, "Gantt chart", f"The schedule of {escaped(name)}.")
        sections.append(html.Div(plot(figure, narrow, "gantt"), className="blocks"))
    else:
        lines = ["The commands' --gantt option draws more."]
        sections.append(card(Card("Gantt chart", f"Over {MOST_BARS:,} bars", lines)))
    if solved.reasons or required:
        sections.append(_reasons(solved, required))
    note = f"In the order that the jobs run.{_cut(len(solved.timetable))}"
    rows = solved.timetable.head(SHOWN_JOBS).to_arrow()
    return [*sections, table(Table("Schedule", note, rows))]


def _inbox_button(token: str) -> list[Component]:
    purpose = "Nights learn from the tables in the inbox, so that later plans are better."
    button = html.Button("Add to the inbox", id={"inbox": "add", "token": token}, title=purpose)
    note = html.Span(id={"inbox": "note", "token": token}, role="status")
    return [html.Div([button, note], className="buttons")]


def _reasons(solved: Solved, required: Sequence[str]) -> Component:
    """Jobs that were marked stay in the list, so that the mark can be taken off."""
    jobs = dict.fromkeys(required, "marked as required, and now on time.")
    jobs |= dict(list(solved.reasons.items())[:SHOWN_JOBS])
    options = [{"label": f"{name}: {reason}", "value": name} for name, reason in jobs.items()]
    note = "The promised dates hold all together. Tick the jobs that must be on time."
    content = [
        html.H2("Why jobs are late"),
        html.P(note + _cut(len(solved.reasons))),
        dcc.Checklist(options, list(required), id="required", className="reasons"),
        html.Button("Solve with these required", id="insist", className="primary"),
    ]
    return html.Section(content, className="table")


def _cut(count: int) -> str:
    if count <= SHOWN_JOBS:
        return ""
    return f" These are the first {SHOWN_JOBS} of {count:,}; a download has all."
