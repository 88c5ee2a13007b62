"""Sets a challenger for `auto` against the champion, in paired runs on unseen tables.

The two solve each table at the same moment, each on half of the cores, so that a busy machine
holds up both alike.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from tardy_core.model.checker import check
from tardy_core.model.instance import Instance
from tardy_core.model.options import Options
from tardy_core.model.tuned import why_unsuited
from tardy_core.nightly.search.tables import HardTables, HeldOut, load
from tardy_core.nightly.settings import LEAST_GROUPS, TIME_SHARES, Tuning
from tardy_core.nightly.verdict import Contest
from tardy_core.pipeline import shards
from tardy_core.pipeline.columns import with_constants
from tardy_core.pipeline.models import ModelFiles, model_files
from tardy_core.pipeline.runs import Run, key
from tardy_core.solving import solve
from tardy_core.warehouse import staging
from tardy_core.warehouse.tables.nights import PAIRED_RUNS

_TRIAL_SHARE, _MOST_TABLES = 0.35, 48
"""The trial takes this share of a tuning's time, for up to so many tables."""


def affordable(tables: HardTables, tuning: Tuning, seconds: float) -> tuple[list[HeldOut], float]:
    """The tables of a trial that has its share of these `seconds`, and the seconds left."""
    each = sum(TIME_SHARES) * tuning.time_limit
    chosen = tables.held_out[
        : np.clip(int(_TRIAL_SHARE * seconds / each), LEAST_GROUPS, _MOST_TABLES)
    ]
    return chosen, max(seconds - each * len(chosen), _TRIAL_SHARE * seconds)


def trial(run: Run, tuning: Tuning, contest: Contest, tables: Sequence[HeldOut]) -> str:
    """Store the rows of `paired_runs`, and return their part."""
    with staging(run.workspace, name := f"trial-{key(contest)}") as part:
        if part:
            models = [model_files(run.workspace, each) for each in contest[1:] if each]
            instances = (load(run.workspace, [each.instance_id])[0] for each in tables)
            work = (
                shards.Shard(1, partial(_paired, table, instance, models, tuning.time_limit))
                for table, instance in zip(tables, instances, strict=True)
            )
            rows = shards.joined(map(shards.load, shards.run_shards(run, part, work, len(tables))))
            part.write(PAIRED_RUNS, with_constants(rows, {"run_id": run.run_id}))
    return name


def _paired(table: HeldOut, instance: Instance, models: list[ModelFiles], limit: float) -> pa.Table:
    from tardy_core.learning.tuning import start_for  # Takes a second.

    start, rows = start_for(instance), []
    greedy = (start or solve(instance, "greedy", limit)).objective
    threads = max(Options().workers // 2, 1)

    def late_weight(seconds: float, folder: Path) -> int:
        model = None if why_unsuited(folder, instance) else folder
        result = solve(instance, "auto", seconds, 0, threads, model=model, initial=start)
        check(instance, result)
        return result.objective

    with ExitStack() as stack, ThreadPoolExecutor(2) as pool:
        folders = [stack.enter_context(each.on_disk()) for each in models]
        for seconds in np.multiply(TIME_SHARES, limit).tolist():
            champion, challenger = pool.map(partial(late_weight, seconds), folders)
            rows.append({"time_limit": seconds, "champion": champion, "challenger": challenger})
    best = min(table.label, greedy, *(min(row["champion"], row["challenger"]) for row in rows))
    facts = {"instance_id": table.instance_id, "independent_group": table.group}
    facts |= {"weight": int(instance.weight.sum()), "greedy": greedy, "best_known": best}
    return pa.Table.from_pylist([facts | row for row in rows])
