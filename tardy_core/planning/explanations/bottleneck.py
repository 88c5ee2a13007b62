"""Names the machines that the crowded-out jobs are most short of."""

from typing import NamedTuple

import numpy as np
import polars as pl

from tardy_core.planning.explanations.routes import hold_ups
from tardy_core.planning.plan import Plan


class Bottleneck(NamedTuple):
    """Of the `crowded_out` jobs, so many `may_run` on the `machines`, and so many `only` there."""

    machines: list[str]
    crowded_out: int
    may_run: int
    only: int


def bottleneck(plan: Plan) -> Bottleneck | None:
    """The machines with the most late weight, if there are several and a job is crowded out.

    Each crowded-out job's weight is shared equally among the machines that could have it on time.
    With predecessors it goes to the machine that holds the job up.
    """
    room, jobs = plan.room, plan.jobs
    if len(jobs.instance.after):
        room = hold_ups(plan).join(room, "job", "semi").select("job", "machine")
    if len(jobs.machines) == 1 or room.is_empty():
        return None
    job, machine = room.to_numpy().T
    share = jobs.instance.weight[job] / np.bincount(job)[job]
    wanted = np.unique(machine)
    weight = np.bincount(machine, share)[wanted]
    worst = pl.Series(wanted[np.isclose(weight, weight.max(), rtol=1e-9, atol=0)])
    there = pl.col("machine").is_in(worst.implode())
    counts = room.group_by("job").agg(may_run=there.any(), only=there.all())
    names = jobs.machines.named(worst).to_list()
    return Bottleneck(names, len(counts), int(counts["may_run"].sum()), int(counts["only"].sum()))
