"""The flow-shop paper's six figures. Its x₁ to x₃ are x0 to x2 here."""

from functools import partial

import plotly.graph_objects as go
import polars as pl
import pyarrow as pa
from plotly.subplots import make_subplots

from dashboards.style import INK, titled
from dashboards.ui.blocks import ChartQuery

_DENSITY_DECAY = 15
"""How fast a point's weight in a density falls with its distance."""

_SMOOTHED = """
WITH grid AS (
    SELECT i / 50 AS across, j / 50 AS up FROM range(51) a(i), range(51) b(j) WHERE i + j <= 50
), weighed AS (
    SELECT *, exp(-{decay} * sqrt(({across} - across) ** 2 + ({up} - up) ** 2)) AS weight
    FROM grid, flowshop_observations WHERE run_id = $run_id AND {points}
)
SELECT series, across, up, {height} AS height, count(*) AS points
FROM weighed GROUP BY ALL ORDER BY series DESC, across, up
"""


def surface_chart(
    axes: tuple[str, str], title: str, subtitle: str, scale: str, rows: pa.Table
) -> go.Figure:
    """Rows of a smoothed surface over the simplex: a panel for each series, on one colour scale.

    `axes` names the two parameters, `scale` is one of Plotly's colour scales, and `{}` in the
    `subtitle` stands for the number of points.
    """
    panels = pl.DataFrame(rows).partition_by("series", maintain_order=True)
    names = [f"on {panel['series'][0]}" for panel in panels] if len(panels) > 1 else None
    figure = make_subplots(cols=max(len(panels), 1), subplot_titles=names, shared_yaxes=True)
    for column, panel in enumerate(panels, 1):
        surface = go.Heatmap(
            x=panel["across"],
            y=panel["up"],
            z=panel["height"],
            coloraxis="coloraxis",
            hoverongaps=False,
            hovertemplate=f"{axes[0]} %{{x}}, {axes[1]} %{{y}}: %{{z:.3f}}<extra></extra>",
        )
        figure.add_trace(surface, 1, column)
        figure.update_xaxes(scaleanchor=f"y{column}".removesuffix("1"), col=column)
    figure.update_xaxes(title_text=axes[0], showgrid=False, constrain="domain")
    figure.update_yaxes(showgrid=False, constrain="domain").update_yaxes(title_text=axes[1], col=1)
    figure.update_annotations(font={"size": 13, "color": INK})
    figure.update_layout(coloraxis={"colorscale": scale, "colorbar": {"thickness": 12}})
    return titled(figure, title, subtitle.format(panels[0]["points"][0] if panels else 0))


def _density(number: int, across: str, up: str) -> ChartQuery:
    """The paper's T(x), beside the same for the optimiser on noise."""
    mean = "avg(weight)"
    sql = _SMOOTHED.format(decay=_DENSITY_DECAY, across=across, up=up, points="chosen", height=mean)
    title = f"Figure {number}: density of the optimal {across} and {up}"
    subtitle = "From {} flow shops, and as many tunings of pure noise. Darker is denser."
    return ChartQuery(sql, partial(surface_chart, (across, up), title, subtitle, "Blues"))


def _objective(number: int, problem: int, decay: int) -> ChartQuery:
    """The paper's F(x), as the weighted mean of which it prints the reciprocal."""
    points = f"series = 'problems' AND tuning = {problem}"
    mean = "sum(weight * value) / sum(weight)"
    sql = _SMOOTHED.format(decay=decay, across="x0", up="x1", points=points, height=mean)
    title = f"Figure {number}: the objective of problem {problem}"
    subtitle = "Makespan over the optimum, from {} orders of one flow shop. Lighter is better."
    return ChartQuery(sql, partial(surface_chart, ("x0", "x1"), title, subtitle, "Oranges"))


FIGURES = {
    "figure-1": _density(1, "x0", "x1"),
    "figure-2": _density(2, "x0", "x2"),
    "figure-3": _density(3, "x1", "x2"),
    "figure-4": _objective(4, problem=0, decay=22),
    "figure-5": _objective(5, problem=1, decay=18),
    "figure-6": _objective(6, problem=2, decay=22),
}
