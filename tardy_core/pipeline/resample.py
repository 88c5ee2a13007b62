"""Stage 4: choose a sample of labelled instances, with a cap on each size and source."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tardy_core.arrays import Flags, Ints, offsets_of
from tardy_core.errors import InputError
from tardy_core.pipeline.columns import features_in, plain, with_constants
from tardy_core.pipeline.datasets import dataset_of, describe, require_valid
from tardy_core.pipeline.labelled import LabelledFile, labelled_files, moves_in
from tardy_core.pipeline.runs import Run, key
from tardy_core.pipeline.settings import Resampling, refuse_to_train
from tardy_core.pipeline.shards import coalesced
from tardy_core.pipeline.splits import Moves
from tardy_core.warehouse import Workspace, staging
from tardy_core.warehouse.tables.data import COUNTS_BY_SIZE, SAMPLES


def sample_name(
    labellings: Sequence[str],
    settings: Resampling,
    moves: Moves | None = None,
    caps: Mapping[str, int] | None = None,
) -> str:
    """The name under which `resample` publishes; `moves` are those of the labelled instances."""
    return f"resample-{key(sorted(set(labellings)), settings, moves or {}, caps or {})}"


def resample(
    run: Run,
    labellings: Sequence[str],
    settings: Resampling,
    *,
    caps: Mapping[str, int] | None = None,
) -> str:
    """Store which instances are kept, of the plain ones with a proven label; return the sample.

    Each keeps the split that it has now; once any has moved on, the same call makes a new sample.

    Args:
        run: The run to work in, from `start_run`.
        labellings: Names that `label` returned, each of which has passed validation.
        settings: The cap, the largest size and the seed.
        caps: By source, a cap that replaces that of `settings`.

    Raises:
        InputError: A labelling is missing or has not been validated, or no instance is plain.
        ValidationError: One failed its latest validation.
    """
    files = labelled_files(run.workspace, sorted(set(labellings)))
    require_valid(run.workspace, labellings)
    name = sample_name(labellings, settings, moves_in(files), caps)
    with staging(run.workspace, name) as part:
        if part:
            if not any(plain(file.read(["features"])).any() for file in files):
                used = set().union(*(features_in(file.read(["features"])) for file in files))
                refuse_to_train(used, "add a data set of plain instances")
            run.report("resample", 0, 1)
            flags = _chosen(run.workspace, files, settings, caps or {})
            chosen = list(zip(files, flags, strict=True))
            for rows in coalesced(_kept(file, kept) for file, kept in chosen):
                part.write(SAMPLES, with_constants(rows, {"sample": name}))
            counts = _summed(pa.concat_tables(_counts(file, kept) for file, kept in chosen))
            names: dict[str, object] = {"sample": name, "run_id": run.run_id}
            part.write(COUNTS_BY_SIZE, with_constants(counts, names))
            run.report("resample", 1, 1)
    return name


def cap_groups(group: Ints, cap: int, seed: int = 0) -> Ints:
    """The sorted positions of at most `cap` members of each group, drawn without replacement.

    `group` has each member's group. With one seed, a smaller cap draws a subset of what a larger
    one draws.
    """
    if cap < 1:
        raise InputError(f"the cap is {cap}; give 1 or more")
    order = np.lexsort((np.random.default_rng(seed).random(len(group)), group))
    place_in_group = np.arange(len(group)) - np.searchsorted(group[order], group[order])
    return np.sort(order[place_in_group < cap])


def _chosen(
    workspace: Workspace, files: list[LabelledFile], settings: Resampling, caps: Mapping[str, int]
) -> list[Flags]:
    """For each file, which instances are kept. This holds a few numbers an instance in memory."""
    by_file = [_eligible_sizes(file, settings) for file in files]
    sizes, lengths = np.concatenate(by_file), list(map(len, by_file))
    kept = np.zeros(len(sizes), np.bool_)
    sources = [describe(workspace, dataset_of(file.labelling))["source"] for file in files]
    for source in set(sources):
        own = np.repeat([each == source for each in sources], lengths)
        eligible = np.flatnonzero(own & (sizes > 0))
        cap = caps.get(source, settings.cap)
        kept[eligible[cap_groups(sizes[eligible], cap, settings.seed)]] = True
    return np.split(kept, offsets_of(lengths)[1:-1])


def _eligible_sizes(file: LabelledFile, settings: Resampling) -> Ints:
    """Each instance's size, or 0 if nothing is to be learnt from it."""
    rows = file.read(["size", "proven", "features"])
    sizes, learnable = np.asarray(rows["size"]), np.asarray(rows["proven"]) & plain(rows)
    return np.where(learnable & (sizes <= (settings.max_size or np.inf)), sizes, 0)


def _kept(file: LabelledFile, kept: Flags) -> pa.Table:
    rows = file.read(["instance_id", "size", "source", "split"]).filter(kept)
    return with_constants(rows, {"labelling": file.labelling, "file": file.number})


def _counts(file: LabelledFile, kept: Flags) -> pa.Table:
    """The file's share of `counts_by_size`."""
    rows = file.read(["size", "source", "split", "proven"])
    flags = {"labelled": np.ones_like(kept), "proven": rows["proven"], "kept": kept}
    for split in ("train", "validation", "test"):
        flags[split] = pc.and_(pc.equal(rows["split"], split), kept)
    return _summed(pa.table({"size": rows["size"], "source": rows["source"], **flags}))


def _summed(rows: pa.Table) -> pa.Table:
    """The other columns summed by the first two, the size and the source."""
    keys, counted = rows.column_names[:2], rows.column_names[2:]
    sums = rows.group_by(keys).aggregate([(name, "sum") for name in counted])
    return sums.rename_columns({f"{name}_sum": name for name in counted}).sort_by("size")
