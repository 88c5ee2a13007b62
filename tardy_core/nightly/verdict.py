"""Publishes a trial's verdict. It and the promotion are one part: both hold, or neither."""

from typing import Any, NamedTuple

from tardy_core.nightly.champion import CHAMPION_LOCK, VERDICT, Champion, champion_of, change
from tardy_core.pipeline.runs import Run, now
from tardy_core.warehouse import staging
from tardy_core.warehouse.tables.nights import COMPARISONS, PROMOTIONS, VERDICTS


class Contest(NamedTuple):
    """A `method`'s champion, if it has one, and the model that challenges it."""

    method: str
    champion: str | None
    challenger: str


class Judgement(NamedTuple):
    """Whether the challenger `wins`, with the `outcome` and `reason` that `verdicts` stores."""

    wins: bool
    outcome: str
    reason: str
    p_value: float | None = None


def verdict_name(run: Run, method: str) -> str:
    """The part that `publish` makes; a night that has it does not learn for that method again."""
    return VERDICT + run.run_id + ".auto" * (method == "auto")


def publish(
    run: Run,
    contest: Contest,
    judgement: Judgement,
    scores: dict[str, Any],
    comparisons: list[dict[str, Any]],
) -> None:
    """Store the verdict, and promote a challenger that wins, if the champion may change."""
    workspace, stamp = run.workspace, {"run_id": run.run_id, "method": contest.method}
    name = verdict_name(run, contest.method)
    with workspace.lock(CHAMPION_LOCK), staging(workspace, name) as part:
        if part:
            judgement = _allowed(judgement, champion_of(workspace, contest.method), contest)
            part.write(VERDICTS, [stamp | contest._asdict() | scores | _columns(judgement)])
            part.write(COMPARISONS, [stamp | row for row in comparisons])
            if judgement.wins:
                winner, reason = contest.challenger, judgement.reason
                part.write(PROMOTIONS, [change(workspace, winner, "promoted", reason, run.run_id)])


def _allowed(judgement: Judgement, present: Champion, contest: Contest) -> Judgement:
    if judgement.wins and present.model_id != contest.champion:
        reason = (
            f"{present.model_id} became the champion during the night, and was not in the trial."
        )
        return judgement._replace(wins=False, outcome="champion changed", reason=reason)
    if judgement.wins and present.pinned:
        reason = f"{judgement.reason} But the champion is pinned."
        return judgement._replace(wins=False, outcome="pinned", reason=reason)
    return judgement


def _columns(judgement: Judgement) -> dict[str, Any]:
    columns = judgement._asdict()
    return {"promoted": columns.pop("wins"), **columns, "decided_at": now()}
