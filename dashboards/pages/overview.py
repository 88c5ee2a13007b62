"""The champion, the last night, and the two headline charts."""

from dashboards.blocks import Block, Card
from dashboards.pages.nights import standing
from dashboards.pages.scores import NOTHING_COMPARED, entrants, headlines, scores
from dashboards.visit import Visit, among


def overview(visit: Visit) -> list[Block]:
    """The charts are of the pipeline's latest run; failing that, of whatever was evaluated last."""
    cards: list[Card] = standing(visit)
    if not (entered := entrants(visit)):
        return [*cards, NOTHING_COMPARED]
    run_id = entered[0]["run_id"]
    shown = [row for row in entered if row["run_id"] == run_id]
    gap, time = headlines(scores(among("run_id", [run_id])), shown)
    if not any(row["method"] == "ilp" for row in shown):
        return [*cards, NOTHING_COMPARED, *visit.charts(gap)]
    return [*cards, *visit.charts(gap, time)]
