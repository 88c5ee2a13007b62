from datetime import datetime

import polars as pl

from tardy_core.planning import Upload
from tardy_core.planning.output.chart import chart
from tardy_core.planning.output.gantt import gantt
from tardy_core.system.offline_charts import page
from tests.planning.tables import plan_of

HOUR = 3_600_000


def test_the_chart_shows_windows_lateness_downtime_and_pauses():
    plan = plan_of(
        "job,r,p,d\n<b>,2027-03-01 14:00,3h,2027-03-01 16:00\nB,2027-03-01,1h,2027-03-01\n",
        calendar="8-16",
        downtime=Upload("down.csv", b"start,end\n2027-03-01 10:00,2027-03-01 11:00\n"),
    )
    figure = chart(plan)
    traces = {trace.name: trace for trace in figure.data}
    assert set(traces) == {"window", "on time", "late", "lateness", "downtime", "closed"}
    lateness = traces["lateness"]
    assert (lateness.y, lateness.base, lateness.x) == (
        ("&lt;b&gt;",),
        (datetime(2027, 3, 1, 16),),
        (17 * HOUR,),
    )
    assert traces["downtime"].x == (HOUR,)
    assert "<script src=" not in page(figure)


def test_any_bars_can_be_drawn():
    bars = pl.DataFrame(
        {"lane": ["M2", "M1"], "start": [0, 2], "end": [2, 5], "kind": "A", "hover": ""}
    )
    figure = gantt(bars, "Two machines")
    assert (figure.data[0].x, figure.layout.yaxis2.categoryarray) == ((2, 3), ("M2", "M1"))
