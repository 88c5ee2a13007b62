"""Removes a data set or a run, with what depends on the one or was made only for the other."""

import shutil
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pyarrow.parquet as pq

from tardy_core.errors import InputError
from tardy_core.pipeline.datasets import INSTANCES_LOCK, dataset_of
from tardy_core.pipeline.runs import is_running, record_event
from tardy_core.warehouse import Workspace
from tardy_core.warehouse.parquet import read_parquet
from tardy_core.warehouse.reading import query

_NAMING_PARTS = ("dataset", "labelling", "sample", "model_id", "parent", "champion", "challenger")
"""The columns whose values are parts that a row needs."""
_LASTING = (
    "ingest",
    "import",
    "intake",
    "agenda",
    "drift",
    "trial",
    "verdict",
    "promotions",
    "dropped",
)
"""The kinds of part that hold users' data, or the nights' history. No run's removal takes them."""
_DERIVED = ("label", "validate", "quality_checks", "resample")
"""Those that go with their data set unasked."""
_RECORD = "run_events"

_EVALUATED = """
SELECT DISTINCT evaluation, dataset
FROM evaluations JOIN (SELECT instance_id, dataset FROM instances) USING (instance_id)
"""
_BORROWED = """
SELECT DISTINCT copied.dataset, original.dataset AS holder
FROM (
    SELECT instance_id, dataset FROM stored.instances WHERE duplicate AND source != 'generated'
) AS copied
JOIN (SELECT instance_id, dataset FROM instances) AS original USING (instance_id)
"""
_RUNS = "SELECT run_id, flow, status FROM runs"


class Removal(NamedTuple):
    """The `parts` and other `folders` that go. A run's parts that others need are `kept`."""

    parts: list[str]
    folders: list[Path]
    kept: list[str]
    size: int
    """The bytes that this frees."""


class _Graph(NamedTuple):
    """For each part: the run that `made` it, if one did, and the parts that it `needs`."""

    made: dict[str, str | None]
    needs: dict[str, set[str]]

    def needed_by(self, parts: Collection[str]) -> set[str]:
        """These parts, and all that they need."""
        found, new = set(), set(parts)
        while new:
            found |= new
            new = {each for part in new for each in self.needs[part]} - found
        return found


def kind_of(part: str) -> str:
    """What made a part, such as `label`."""
    return part.partition("-")[0]


def remove_dataset(workspace: Workspace, dataset: str, with_results: bool, dry: bool) -> Removal:
    """Its labels, checks and samples go too; its models and evaluations only `with_results`."""
    with _at_rest(workspace):
        graph = _graph(workspace)
        parts = sorted(part for part in graph.made if dataset in graph.needed_by([part]))
        results = [each for each in parts if each != dataset and kind_of(each) not in _DERIVED]
        if held := [each for each in results if kind_of(each) in (*_LASTING, "generate")]:
            raise InputError(f"that data set stays, as {held[0]} needs it or shares its instances")
        if kind_of(dataset) == "ingest":
            raise InputError("that data set came from the inbox or from a program, and stays")
        if results and not (with_results or dry):
            raise InputError(
                f"models or results depend on that data set, such as {results[0]}; see all with "
                "--dry-run, and remove them too with --with-results"
            )
        if kind_of(dataset) == "import":  # Its run made nothing else.
            parts = sorted(
                {*parts, *(k for k, run in graph.made.items() if run == graph.made[dataset])}
            )
        return _removed(workspace, parts, _drafts(workspace, [dataset]), [], dry)


def remove_run(workspace: Workspace, run_id: str, dry: bool) -> Removal:
    """What other runs still need is kept, and goes with the last of them."""
    with _at_rest(workspace):
        runs = {row["run_id"]: row for row in query(workspace, _RUNS).to_pylist()}
        if run_id not in runs:
            raise InputError(f"there is no run {run_id!r}; `tardy status` lists the latest")
        graph = _graph(workspace)
        lasting = [
            part for part, run in graph.made.items() if run == run_id and kind_of(part) in _LASTING
        ]
        if lasting:
            raise InputError(
                f"{run_id} stays, as {lasting[0]} holds your data or a night's history"
            )
        gone = {run_id} | {each for each, row in runs.items() if row["status"] == "removed"}
        own = {
            part
            for part, run in graph.made.items()
            if run in gone and kind_of(part) not in _LASTING
        }
        kept = own & graph.needed_by({*graph.made} - own)
        kept |= _last_checks(graph, own - kept)
        still = {graph.made[part] for part in kept}
        records = {part for part in own if kind_of(part) == _RECORD and graph.made[part] in still}
        unfinished = {
            each for each, row in runs.items() if row["status"] in ("failed", "unfinished")
        }
        parts = sorted(own - kept - records)
        folders = _drafts(workspace, [run_id, *parts] if unfinished - gone else [""])
        folders += filter(Path.is_dir, [workspace.root / "charts" / run_id])
        if not dry and run_id in still and runs[run_id]["status"] != "removed":
            record_event(workspace, run_id, runs[run_id]["flow"], "removed")
        mine = sorted(each for each in kept if graph.made[each] == run_id)
        return _removed(workspace, parts, folders, mine, dry)


@contextmanager
def _at_rest(workspace: Workspace) -> Iterator[None]:
    """A run that is under way may need parts that none of its own names yet."""
    with workspace.lock(INSTANCES_LOCK):
        for run in query(workspace, _RUNS).to_pylist():
            if run["status"] == "unfinished" and is_running(workspace, run["run_id"]):
                raise InputError(f"{run['run_id']} is under way; remove nothing until it has ended")
        yield


def _graph(workspace: Workspace) -> _Graph:
    graph = _Graph(dict.fromkeys(workspace.names()), defaultdict(set))
    for file in (each for each in workspace.listing() if each.table):
        part, names = Path(file.part).name, {*pq.read_schema(file.path).names}
        rows = read_parquet(file.path, [*names & {"run_id", *_NAMING_PARTS}])
        for name in rows.column_names:
            values = {*rows[name].unique().drop_null().to_pylist()}
            if name == "run_id":
                graph.made[part] = graph.made[part] or min(values, default=None)
            elif kind_of(part) != "dropped":
                graph.needs[part] |= values & {*graph.made}
    for evaluation, dataset in zip(*query(workspace, _EVALUATED).to_pydict().values(), strict=True):
        graph.needs[evaluation] |= {dataset, *(k for k in graph.made if dataset_of(k) == dataset)}
    for dataset, holder in zip(*query(workspace, _BORROWED).to_pydict().values(), strict=True):
        graph.needs[dataset].add(holder)
    for labelling in workspace.names("label-"):
        graph.needs[labelling].add(dataset_of(labelling))
    return graph


def _last_checks(graph: _Graph, going: set[str]) -> set[str]:
    """Those of these parts that are all the validation of a labelling which stays."""
    checks = {part for part in graph.made if kind_of(part) == "validate"}
    covered = going.union(*(graph.needs[part] for part in checks - going))
    return {part for part in checks & going if graph.needs[part] - covered}


def _drafts(workspace: Workspace, endings: Collection[str]) -> list[Path]:
    drafts = sorted((workspace.root / "staging").iterdir())
    return [each for each in drafts if each.name.endswith(tuple(endings))]


def _removed(
    workspace: Workspace, parts: list[str], folders: list[Path], kept: list[str], dry: bool
) -> Removal:
    """A model's logs go with it."""
    folders = folders + [
        each for each in workspace.root.glob("logs/*/train-*") if each.name in parts
    ]
    files = (file for each in (*map(workspace.part, parts), *folders) for file in each.rglob("*"))
    removal = Removal(parts, folders, kept, sum(each.stat().st_size for each in files))
    if not dry:
        workspace.remove(parts)
        for folder in folders:
            shutil.rmtree(folder)
    return removal
