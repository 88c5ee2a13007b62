"""Compares a plan with the previous one."""

from typing import NamedTuple

import polars as pl

from tardy_core.planning.plan import Plan

KINDS = ("new", "moved", "newly late", "rescued")


class Changes(NamedTuple):
    """For each of the `jobs`, its `name`, a flag for each of the `KINDS`, and `shift` in ticks.

    `unreported` flags a job that was to be under way by now, and whose progress the table does not
    give.
    """

    jobs: pl.DataFrame
    gone: pl.Series
    """The names that only the previous plan has."""

    def named(self, kind: str) -> pl.Series:
        """The names of the jobs that have this flag."""
        return self.jobs.filter(kind)["name"]

    @property
    def column(self) -> pl.Series:
        """Each job's kinds of change, in words."""
        words = pl.concat_list(pl.when(kind).then(pl.lit(kind)) for kind in KINDS)
        return self.jobs.select(change=words.list.drop_nulls().list.join(", ").replace("", None))[
            "change"
        ]


def changes(plan: Plan) -> Changes | None:
    """What has changed since the previous plan, if there is one."""
    previous, start = plan.jobs.previous, plan.jobs.orders.start
    if previous is None:
        return None
    rows = plan.rows.join(previous, "name", "left", suffix=" before", maintain_order="left")
    was_late, late = pl.col("tardy before"), pl.col("tardy")
    flags = was_late.is_null(), pl.lit(pl.Series(plan.moved)), late & ~was_late, was_late & ~late
    jobs = rows.select(
        "name",
        *(flag.fill_null(False).alias(kind) for kind, flag in zip(KINDS, flags, strict=True)),
        shift=pl.col("start") - pl.col("start before"),
        unreported=(pl.col("start before") < start)
        & (pl.col("start") >= start)
        & pl.col("remaining").is_null(),
    )
    return Changes(jobs, previous.join(rows, "name", "anti", maintain_order="left")["name"])
