"""Rows of `gap_by_size` or `time_by_size`, divided into curves. No curve mixes two back ends."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import cycle
from typing import Any
from urllib.parse import urlencode

import plotly.graph_objects as go
import pyarrow as pa

from dashboards.style import DASHES, SYMBOLS, colours, escaped, occurrences

_CURVE_KEY = ("name", "backend", "family", "run_id", "model_id", "time_limit")

POINT = ("run_id", "evaluation", "name", "backend", "family", "size")
"""The columns of `evaluations` that say which instances lie behind a point."""


@dataclass(frozen=True)
class Curve:
    """One entrant's rows, by size, with its name in the legend and its look."""

    name: str
    method: str
    colour: str
    dash: str
    symbol: str
    rows: list[dict[str, Any]]

    def __getitem__(self, column: str) -> list[Any]:
        return [row[column] for row in self.rows]

    def line(
        self, column: str, hover: str, over: str = "proven", in_legend: bool = True
    ) -> go.Scatter:
        """The column against size; `hover` is its d3 format, and `over` counts its instances."""
        return go.Scatter(
            x=self["size"],
            y=self[column],
            text=[f"{count:,}" for count in self[over]],
            customdata=[point(row) for row in self.rows],
            name=self.name,
            legendgroup=self.name,
            showlegend=in_legend,
            mode="lines+markers",
            line={"color": self.colour, "width": 2, "dash": self.dash},
            marker={"symbol": self.symbol, "size": 7},
            hovertemplate=f"%{{x}} jobs: %{{y:{hover}}}, from %{{text}} instances",
        )


def point(row: Mapping[str, Any]) -> str:
    """A point's `customdata`: the query string that finds its instances."""
    return urlencode({column: row[column] for column in POINT if row.get(column) is not None})


def curves(rows: pa.Table) -> list[Curve]:
    """A curve for each entrant, family and run, in order of name."""
    groups: dict[tuple[Any, ...], list[dict[str, Any]]] = {}
    for row in rows.sort_by([("name", "ascending"), ("size", "ascending")]).to_pylist():
        groups.setdefault(tuple(row[column] for column in _CURVE_KEY), []).append(row)
    firsts = [group[0] for group in groups.values()]
    methods = [first["method"] for first in firsts]
    dashes = (DASHES[nth % len(DASHES)] for nth in occurrences(methods))
    looks = zip(colours(methods), dashes, cycle(SYMBOLS))
    return [
        Curve(_legend_name(group[0], firsts), group[0]["method"], *look, group)
        for group, look in zip(groups.values(), looks, strict=True)
    ]


def _legend_name(row: dict[str, Any], others: list[dict[str, Any]]) -> str:
    """The name and back end, and whatever else tells this curve from one of the same name."""
    notes = [] if row["backend"] == "tardy" else [row["backend"]]
    alike = [each for each in others if all(each[name] == row[name] for name in _CURVE_KEY[:2])]
    for column in _CURVE_KEY[2:]:
        if any(each[column] != row[column] for each in alike):
            notes.append(row[column])
            alike = [each for each in alike if each[column] == row[column]]
    return escaped(f"{row['name']} ({', '.join(map(str, notes))})" if notes else row["name"])
