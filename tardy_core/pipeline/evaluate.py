"""Stage 6: have each entrant solve the same labelled instances, and sum up how it did."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tardy_core.arrays import Flags, Ints
from tardy_core.errors import InputError
from tardy_core.methods import method_named
from tardy_core.model.features import named
from tardy_core.pipeline.columns import INSTANCE_COLUMNS, features_in, rank_by_size, with_constants
from tardy_core.pipeline.generate import FIXED
from tardy_core.pipeline.labelled import LabelledFile, labelled_files, moves_in
from tardy_core.pipeline.models import model_files
from tardy_core.pipeline.runs import Run, key
from tardy_core.pipeline.scoring import scored, summary
from tardy_core.pipeline.settings import Entrant, Evaluation
from tardy_core.pipeline.shards import Shard, coalesced, cut_rows, load, run_shards
from tardy_core.pipeline.shipped import store_shipped
from tardy_core.warehouse import Workspace, staging
from tardy_core.warehouse.tables.evaluations import EVALUATIONS, SCORES

_READ = [
    "instance_id",
    "size",
    "family",
    "source",
    "split",
    "objective",
    "proven",
    "known_best",
    "known_bound",
    *INSTANCE_COLUMNS,
]
"""The columns of a labelled instance that solving and scoring need."""


class _Chosen(NamedTuple):
    """The instances of one file that are to be solved; `read` loads them."""

    read: Callable[[], pa.Table]
    sizes: Ints
    rank: Ints
    """How many chosen instances of the same size come earlier."""
    features: pa.Table
    """Their column `features`."""

    def given_to(self, entrant: Entrant) -> Flags:
        """Which of them are within the entrant's own limits."""
        given = (self.sizes <= (entrant.max_size or np.inf)) & (
            self.rank < (entrant.per_size or np.inf)
        )
        if entrant.where_allowed:
            supported = {*method_named(entrant.method).supports}
            given &= [{*named(each or ())} <= supported for each in self.features[0].to_pylist()]
        return given


def evaluate(
    run: Run, labellings: Sequence[str], entrants: Sequence[Entrant], settings: Evaluation
) -> str:
    """Store each checked schedule and the summaries by size; return the evaluation's name.

    Args:
        run: The run to work in, from `start_run`.
        labellings: Names that `label` returned; the gaps are measured against their labels.
        entrants: The methods to compare. A learned one with no `model` gets the shipped weights,
            which are then stored as a model.
        settings: Which of the instances they solve.

    Raises:
        InputError: A labelling or a model is missing, two entrants share a name and back end, or
            one cannot take the features of its instances.
        ScheduleError: A schedule fails the checker, or contradicts a label.
    """
    files = labelled_files(run.workspace, labellings)
    name = _prefix(labellings, entrants, settings) + run.run_id
    if moves := moves_in(files):
        name += f".{key(moves)}"
    return _evaluate(run, name, _chosen(files, settings), entrants, settings.seed)


def evaluate_rows(run: Run, name: str, rows: pa.Table, entrants: Sequence[Entrant]) -> str:
    """As `evaluate`, on the labelled instances in `rows`, into the part `name`."""
    sizes = np.asarray(rows["size"])
    rank = rank_by_size(sizes, Counter())
    chosen = _Chosen(lambda: rows.select(_READ), sizes, rank, rows.select(["features"]))
    return _evaluate(run, name, [chosen], entrants, seed=0)


def _evaluate(
    run: Run, name: str, choice: Iterable[_Chosen], entrants: Sequence[Entrant], seed: int
) -> str:
    _check_names(entrants)
    with staging(run.workspace, name) as part:
        if part:
            chosen = list(choice)
            for entrant in entrants:
                given = (each.features.filter(each.given_to(entrant)) for each in chosen)
                entrant.refuse_unsupported(set().union(*map(features_in, given)))
            total = sum(int(each.given_to(one).sum()) for each in chosen for one in entrants)
            shards = _shards(run.workspace, chosen, [_with_model(run, e) for e in entrants], seed)
            names: dict[str, object] = {"run_id": run.run_id, "evaluation": name}
            solved = filter(len, map(load, run_shards(run, part, shards, total)))
            written = False
            for rows in coalesced(solved):
                part.write(EVALUATIONS, with_constants(rows, names))
                written = True
            part.write(SCORES, summary(part) if written else [])
    return name


def latest_evaluation(
    workspace: Workspace,
    labellings: Sequence[str],
    entrants: Sequence[Entrant],
    settings: Evaluation,
) -> str:
    """The name of the last evaluation that any run made with these arguments."""
    scores = workspace.read(SCORES, workspace.names(_prefix(labellings, entrants, settings)))
    if not len(scores):
        raise InputError(f"{workspace.root} has no such evaluation; run the stage evaluate first")
    return str(scores.sort_by("evaluated_at")["evaluation"][-1])


def _prefix(labellings: Sequence[str], entrants: Sequence[Entrant], settings: Evaluation) -> str:
    """How the names of all such evaluations begin. Each run times its entrants afresh."""
    return f"evaluate-{key(labellings, entrants, settings)}."


def _check_names(entrants: Sequence[Entrant]) -> None:
    curves = Counter((each.name or each.method, each.backend) for each in entrants)
    for (name, _), count in curves.items():
        if count > 1:
            raise InputError(f"{count} entrants are called {name!r}; give each a name of its own")


def _with_model(run: Run, entrant: Entrant) -> Entrant:
    """So that each result of a learned method names its weights."""
    if entrant.model or not method_named(entrant.method).learned:
        return entrant
    return replace(entrant, model=store_shipped(run, entrant.method))


def _chosen(files: list[LabelledFile], settings: Evaluation) -> Iterator[_Chosen]:
    seen: dict[str, Counter[int]] = defaultdict(Counter)
    for file in files:
        rows = file.read(["size", "split", "features", "source"])
        positions = np.arange(len(rows))
        if settings.split:
            positions = positions[np.asarray(pc.equal(rows["split"], settings.split))]
        sizes = np.asarray(rows["size"])[positions]
        shared = len(rows) and rows["source"][0].as_py() == FIXED  # One set, in several parts.
        rank = rank_by_size(sizes, seen[FIXED if shared else file.labelling])
        wanted = (rank < (settings.per_size or np.inf)) & np.isin(sizes, settings.sizes or sizes)
        if wanted.any():
            features = rows.select(["features"]).take(kept := positions[wanted])
            yield _Chosen(partial(_read, file, kept), sizes[wanted], rank[wanted], features)


def _read(file: LabelledFile, positions: Ints) -> pa.Table:
    return file.read(_READ).take(positions)


def _shards(
    workspace: Workspace, chosen: list[_Chosen], entrants: Sequence[Entrant], seed: int
) -> Iterator[Shard]:
    models = [model_files(workspace, each.model) if each.model else None for each in entrants]
    for each in chosen:
        rows = each.read()
        for entrant, model in zip(entrants, models, strict=True):
            for piece in cut_rows(rows.filter(each.given_to(entrant)), entrant.method):
                yield Shard(len(piece), partial(scored, piece, entrant, model, seed))
