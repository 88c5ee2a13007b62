"""Chooses what nights learn from: all of the inbox, and the last few nights' generated sets."""

from dataclasses import replace

from tardy_core.nightly.settings import Night
from tardy_core.nightly.splits import INBOX, PLAIN, current_splits
from tardy_core.pipeline.datasets import INSTANCES_LOCK, dataset_of
from tardy_core.pipeline.generate import GENERATED
from tardy_core.pipeline.resample import resample
from tardy_core.pipeline.runs import Run
from tardy_core.pipeline.settings import Labelling
from tardy_core.warehouse import Workspace
from tardy_core.warehouse.reading import query
from tardy_core.warehouse.tables.data import DATASETS
from tardy_core.warehouse.tables.nights import DROPPED_DATASETS

NIGHTLY = "nightly"
"""The flow's name in `runs`."""

LEAST_GENERATED = 1000
"""Of each size, so that a small inbox does not make a network forget all else."""

_DATASETS = f"""
SELECT dataset FROM datasets
WHERE source = ? AND instances > 0 AND run_id IN (SELECT run_id FROM runs WHERE flow = '{NIGHTLY}')
ORDER BY created_at
"""

_VALID = """
SELECT labelling
FROM (FROM quality_checks QUALIFY checked_at = max(checked_at) OVER (PARTITION BY labelling))
GROUP BY ALL HAVING bool_and(passed)
"""


def unchecked_inbox(workspace: Workspace) -> list[str]:
    """The inbox's data sets that have no labels yet which passed validation."""
    valid = _valid_labellings(workspace)
    return [each for each in _datasets(workspace, INBOX) if each not in valid]


def inbox_labelling(night: Night) -> Labelling:
    """How to label the inbox. No cross-check: the time-indexed ILP cannot take fine time units."""
    return replace(night.labelling, labeller="auto", cross_checks=0)


def inbox_labellings(workspace: Workspace) -> list[str]:
    """A validated labelling of each of the inbox's data sets that has one, oldest first."""
    return _labellings(workspace, _datasets(workspace, INBOX))


def balance(run: Run, night: Night) -> str:
    """Store a sample with like numbers of each generated size, and of each source; return it."""
    generated = _datasets(run.workspace, GENERATED)[-night.keep_nights :]
    labellings = _labellings(run.workspace, generated) + inbox_labellings(run.workspace)
    splits, cap = current_splits(run.workspace)[PLAIN], night.resampling.cap
    if "train" in splits.values():
        cap = min(cap, max(len(splits) // len(night.generation.counts), LEAST_GENERATED))
    return resample(run, labellings, night.resampling, caps={GENERATED: cap})


def retain(run: Run, night: Night) -> list[str]:
    """Delete the generated instances and labels of older nights, and return the sets' names."""
    workspace = run.workspace
    with workspace.lock(INSTANCES_LOCK):
        old = _datasets(workspace, GENERATED)[: -night.keep_nights]
        for dataset in old:
            if not workspace.has(record := f"dropped-{dataset}"):
                workspace.append(DROPPED_DATASETS, workspace.read(DATASETS, [dataset]), record)
        labellings = [each for each in workspace.names("label-") if dataset_of(each) in old]
        workspace.remove(labellings + old)
    return old


def _datasets(workspace: Workspace, source: str) -> list[str]:
    """What nights stored from this source, oldest first."""
    names: list[str] = query(workspace, _DATASETS, [source])["dataset"].to_pylist()
    return names


def _labellings(workspace: Workspace, datasets: list[str]) -> list[str]:
    valid = _valid_labellings(workspace)
    return [valid[dataset] for dataset in datasets if dataset in valid]


def _valid_labellings(workspace: Workspace) -> dict[str, str]:
    """For each data set that has one, a labelling that passed its latest validation."""
    passed = sorted(query(workspace, _VALID)["labelling"].to_pylist())
    return {dataset_of(each): each for each in passed if workspace.has(each)}
