"""The pages behind a point of a chart: its instances, and the schedules of one of them."""

from functools import partial

from dashboards.figures.curves import POINT
from dashboards.figures.schedules import MOST_BARS, schedule_chart
from dashboards.figures.shop_schedules import shop_chart
from dashboards.ui.blocks import Block, Card, ChartQuery, Link, Links, Row
from dashboards.ui.formatting import format_cell
from dashboards.visit import Visit, address, sql_in
from tardy_core.pipeline.columns import INSTANCE_COLUMNS, instance_of

_GONE = Card("Instances", "None here", ["This workspace has none that fit the address."])
_TOO_LARGE = Card("Gantt charts", f"Over {MOST_BARS:,} jobs", ["SQL has the starts of them all."])
_DROPPED = Card(
    "Gantt charts", "No longer kept", ["The set that held these jobs has been deleted."]
)

_WORST_FIRST = """SELECT
    instance_id AS instance, gap, objective AS "late weight", optimum, seconds AS time,
    timed_out AS "timed out", size AS jobs, name, model_id AS model
FROM evaluations WHERE {where}
ORDER BY gap DESC NULLS LAST, excess DESC, seconds DESC, instance_id"""

_EVALUATION = """
SELECT * EXCLUDE (start, tardy, machine, window_id) FROM evaluations WHERE {where}
ORDER BY gap DESC LIMIT 1
"""

_SCHEDULE = """WITH schedules AS (
    SELECT
        (SELECT any_value(start) FROM evaluations WHERE {evaluation}) AS found,
        (SELECT arg_min(start, objective) FROM labels WHERE {instance}) AS best
)
SELECT job, release, duration, due, weight, found[job + 1] AS start, best[job + 1] AS best_start
FROM jobs, schedules WHERE {instance} AND best IS NOT NULL
ORDER BY release, due, job"""

_SHOP = f"""
SELECT {", ".join(INSTANCE_COLUMNS)} FROM stored.instances
WHERE {{instance}} AND features IS NOT NULL AND NOT duplicate
"""

_SHOP_SCHEDULE = """WITH two AS (
    (SELECT 'found' AS which, machine, window_id, start, tardy FROM evaluations WHERE {evaluation})
    UNION ALL
    (
        SELECT 'best', machine, window_id, start, tardy FROM labels WHERE {instance}
        ORDER BY objective, labelling, role DESC LIMIT 1
    )
), runs AS (SELECT which, unnest(COLUMNS(* EXCLUDE which)) FROM two)
SELECT
    job, runs.machine, release, duration, due, weight, start, tardy,
    min(least(release, start)) OVER () AS first, max(start + duration) OVER () AS horizon
FROM runs
JOIN (FROM windows WHERE {instance}) USING (window_id)
JOIN (SELECT job, weight FROM jobs WHERE {instance}) USING (job)
QUALIFY which = '{which}' ORDER BY start, job"""


def instances(visit: Visit) -> list[Block]:
    """The instances of the point in the address, worst first."""
    note = "Worst first: by the gap, and then by the time."
    sql = _WORST_FIRST.format(where=_point(visit))
    table = visit.table(f"Instances of {_described(visit)}", note, sql)
    if not len(table.rows):
        return [_GONE]
    return [table._replace(leads_to=partial(_address_of, visit))]


def instance(visit: Visit) -> list[Block]:
    """A method's schedule for one instance, beside the best known."""
    this = sql_in("instance_id", [visit.choice("instance_id")])
    found = visit.rows(_EVALUATION.format(where=f"{this} AND {_point(visit)}"))
    if not found:
        return [_GONE]
    (row,) = found
    back = address("/methods/instances", {column: visit.chosen(column) for column in POINT})
    blocks: list[Block] = [Links("", [Link("← All of the point's instances", back)]), _verdict(row)]
    if row["size"] > MOST_BARS:
        return [*blocks, _TOO_LARGE]
    key = ("instance_id", "evaluation", "name", "backend")
    exact = " AND ".join(sql_in(column, [row[column]]) for column in key)
    best = "The label, not proven optimal" if row["optimum"] is None else "The optimum"
    charts = visit.charts(*_gantt_charts(visit, this, exact, (row["name"], best)))
    return [*blocks, *charts] if charts else [*blocks, _DROPPED]


def _gantt_charts(
    visit: Visit, instance: str, evaluation: str, makers: tuple[str, str]
) -> list[ChartQuery]:
    """The evaluation's schedule and the best label. The two SQL conditions say of what."""
    where = {"instance": instance, "evaluation": evaluation}
    if shops := visit.rows(_SHOP.format_map(where)):
        draw = partial(shop_chart, instance=instance_of(shops[0]))
        return [
            ChartQuery(_SHOP_SCHEDULE.format(which=which, **where), partial(draw, who=who))
            for which, who in zip(("found", "best"), makers, strict=True)
        ]
    return [
        ChartQuery(_SCHEDULE.format_map(where), partial(schedule_chart, start=start, who=who))
        for start, who in zip(("start", "best_start"), makers, strict=True)
    ]


def _point(visit: Visit) -> str:
    given = {column: visit.chosen(column) for column in (*POINT, "model_id")}
    given["size"] = [str(visit.number("size") or 0)] if given["size"] else []
    return " AND ".join(sql_in(*each) for each in given.items() if each[1]) or "true"


def _described(visit: Visit) -> str:
    words = {"name": "{}", "size": "{} jobs", "family": "family {}", "run_id": "run {}"}
    given = (each.format(value) for name, each in words.items() for value in visit.chosen(name))
    return ", ".join(given) or "all runs"


def _address_of(visit: Visit, row: Row) -> str:
    point = {column: visit.chosen(column) for column in POINT}
    chosen = {"instance_id": row["instance"], "name": row["name"], "model_id": row["model"]}
    return address("/methods/instance", point | chosen)


def _verdict(row: Row) -> Card:
    if row["optimum"] is None:
        headline = "The optimum is not known"
    elif row["optimal"]:
        headline = f"{row['name']} found an optimum"
    else:
        headline = "{name} is {excess:,} above the optimum: a gap of {gap:.1%}".format_map(row)
    took = f"{format_cell('time', row['seconds'])}{', when its time ran out' * row['timed_out']}"
    line = "{instance_id} has {size:,} jobs, of the family {family}.".format_map(row)
    lines = [f"{line} The solve took {took}."]
    return Card("Instance", headline, lines, tone="good" if row["optimal"] else "plain")
