"""Stage 1: draw instances from a family, or take in a user's."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial
from hashlib import sha256
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tardy_core.errors import ClashError, InputError, UndecidedError
from tardy_core.model.batch import Batch, batched, features_of
from tardy_core.model.features import refuse_unsupported
from tardy_core.model.instance import Instance
from tardy_core.pipeline.columns import instance_columns, with_constants
from tardy_core.pipeline.datasets import INSTANCES_LOCK, store
from tardy_core.pipeline.families import FAMILIES, family_named
from tardy_core.pipeline.identity import as_ids, hashes_of, splits_of
from tardy_core.pipeline.runs import Run, key
from tardy_core.pipeline.settings import Generation, Split
from tardy_core.pipeline.shards import Shard, run_shards, save
from tardy_core.solving import solve
from tardy_core.system.forms import stated_fields
from tardy_core.system.own_code import is_own
from tardy_core.warehouse import staging
from tardy_core.warehouse.tables.data import STORED_FEATURES

GENERATED = "generated"
"""The `source` of generated instances."""

FIXED, _FIXED_CYCLES = "test set", 2
"""That of a family's fixed test set, which is drawn so many cycles of the cells at a time."""

_PROBED_SIZES = (10, 100)

SHARD_JOBS = 1_000_000
"""About how many jobs one shard draws, and so one stored file holds."""

SHOP_SHARD_JOBS = 100_000
"""The same for a family of shops, which take more room and are drawn one by one."""


class Draw(NamedTuple):
    """One call of a family's generator."""

    size: int
    instances: int
    earlier: int
    """The instances of this size in earlier draws: a whole number of cycles of the cells."""


def draws_digest(name: str) -> tuple[str, ...]:
    """A hash of some of an own family's instances, which tells when its code draws others."""
    if name in FAMILIES:
        return ()
    family = family_named(name)
    drawn = (family.generate(size, len(family.cells)).batch for size in _PROBED_SIZES)
    return (sha256(b"".join(hashes_of(each).tobytes() for each in drawn)).hexdigest()[:12],)


def dataset_name(settings: Generation) -> str:
    """The name under which `generate` publishes these settings' instances."""
    return f"generate-{key(settings, *draws_digest(settings.family))}"


def generate(run: Run, settings: Generation) -> str:
    """Draw instances and store them; return the data set's name.

    Args:
        run: The run to work in, from `start_run`.
        settings: The family, the counts by size, and the seed.
    """
    name = dataset_name(settings)
    with run.workspace.lock(INSTANCES_LOCK), staging(run.workspace, name) as part:
        if part:
            shards = (
                Shard(sum(draw.instances for draw in draws), partial(_drawn, settings, draws))
                for draws in _plan(settings)
            )
            total = sum(settings.counts.values())
            store(run, part, run_shards(run, part, shards, total), _described(settings))
    return name


def ingest(
    run: Run,
    instances: Sequence[Instance],
    names: Sequence[str],
    splits: Sequence[Split],
    arrived_at: Sequence[datetime],
    source: str = "inbox",
) -> str:
    """Store a user's instances, and return the data set's name. Known ones keep their split.

    Args:
        run: The run to work in, from `start_run`.
        instances: They are stored whole, with their machines, windows and set-ups.
        names: One for each instance, such as its file's.
        splits: `train`, `validation` or `test`, for each instance.
        arrived_at: When each arrived; nights split the inbox by this.
        source: Where they came from. Resampling caps each source by itself.

    Raises:
        InputError: There are none; or one has a feature that the warehouse cannot store, or
            required jobs for which no schedule is found.
    """
    refuse_unsupported(features_of(instances), STORED_FEATURES, "the warehouse")
    if not len(instances := batched(instances)):
        raise InputError("there are no instances to take in")
    if not isinstance(instances, Batch):
        require_schedules(instances, names)
    hashes = hashes_of(instances)
    name = f"ingest-{key(source, hashes.tolist())}"
    columns = {"instance_id": as_ids(hashes), **instance_columns(instances)}
    rows = pa.table(columns | {"name": names, "split": splits, "arrived_at": arrived_at})
    rows = with_constants(rows, {"source": source, "family": source, "alpha": None, "beta": None})
    with run.workspace.lock(INSTANCES_LOCK), staging(run.workspace, name) as part:
        if part:
            save(rows, shard := part.scratch / "0.arrow")
            store(run, part, [shard], None)
    return name


def require_schedules(instances: Sequence[Instance], names: Sequence[str]) -> None:
    """An instance with no schedule can get no label, and would hold up its whole data set."""
    for instance, name in zip(instances, names, strict=True):
        try:
            if instance.required.any():
                solve(instance, "greedy")
        except (ClashError, UndecidedError) as error:
            raise InputError(f"{name}: {error}") from None


def _described(settings: Generation) -> dict[str, object]:
    """With all that validation needs of a user's family, which it may not import."""
    own = draws_digest(settings.family)
    cells = {"cells": family_named(settings.family).cells, "code": own}
    return stated_fields(settings) | (cells if is_own(settings.family) else {})


def _plan(settings: Generation) -> Iterator[list[Draw]]:
    """The draws of each shard. Small ones share a shard, so that a run makes few files."""
    family = family_named(settings.family)
    cells, most = len(family.cells), SHOP_SHARD_JOBS if family.features else SHARD_JOBS
    shard: list[Draw] = []
    jobs = 0
    for size, count in sorted(settings.counts.items()):
        step = cells * max(1, most // (size * cells))
        step = cells * _FIXED_CYCLES if settings.fixed else step
        for earlier in range(0, count, step):
            draw = Draw(size, min(step, count - earlier), earlier)
            if shard and jobs + size * draw.instances > most:
                yield shard
                shard, jobs = [], 0
            shard.append(draw)
            jobs += size * draw.instances
    yield shard


def _drawn(settings: Generation, draws: list[Draw]) -> pa.Table:
    """All the settings seed each draw, so that two data sets meet only by chance.

    A fixed set's draws are seeded by its family alone, and cut short only afterwards.
    """
    family, fixed = family_named(settings.family), settings.fixed
    entropy, whole = (
        int(key(settings.family if fixed else settings, *draws_digest(settings.family)), 16),
        len(family.cells) * _FIXED_CYCLES,
    )
    drawn = (
        [
            each[:count]
            for each in family.generate(size, whole if fixed else count, (entropy, earlier))
        ]
        for size, count, earlier in draws
    )
    batches, alphas, betas = zip(*drawn, strict=True)
    instances = list(chain(*batches)) if family.features else Batch.join(batches)
    refuse_unsupported(features_of(instances), STORED_FEATURES, "the warehouse")
    hashes = hashes_of(instances)
    splits = pa.repeat("test", len(hashes)) if fixed else splits_of(hashes)
    columns = {"instance_id": as_ids(hashes), "split": splits}
    cells = {"alpha": np.concatenate(alphas), "beta": np.concatenate(betas)}
    kind = {"source": FIXED if fixed else GENERATED, "family": settings.family}
    return with_constants(
        pa.table(columns | cells | instance_columns(instances)),
        {**kind, "name": None, "arrived_at": None},
    )
