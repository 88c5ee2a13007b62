"""Says, in the user's names and times, which pins and required jobs cannot all be kept."""

import numpy as np
import polars as pl

from tardy_core.errors import ClashError
from tardy_core.model.instance import ANY
from tardy_core.planning.jobs import Jobs
from tardy_core.planning.tables.table import printable


def display_names(jobs: Jobs) -> pl.Series:
    """What to call each job, and then each period of downtime, in a sentence."""
    start, end = map(jobs.orders.clock.text, jobs.orders.shop.downtime["start", "end"])
    rows = jobs.windows.head(len(jobs))
    held = pl.when("running").then(pl.lit("running at")).when("frozen").then(pl.lit("frozen at"))
    pin = pl.format(
        " ({} {})", held.otherwise(pl.lit("pinned to")), jobs.orders.clock.text(rows["pin"])
    )
    named = rows.select(printable(pl.col("name")) + pin.fill_null("")).to_series()
    return pl.concat([named, "the downtime from " + start + " to " + end])


def check_pins(jobs: Jobs) -> None:
    """Refuse a required job that its pin makes late, unless it is overdue or running."""
    for job in jobs.held_late.filter("required", ~pl.col("overdue"), ~pl.col("running"))["job"]:
        raise with_names(jobs, ClashError([job]))


def with_names(jobs: Jobs, clash: ClashError) -> ClashError:
    """The same clash, with a message for the user."""
    names = display_names(jobs)[[*clash.jobs, *(len(jobs) + row for row in clash.downtime)]]
    message = (
        f"these required jobs cannot all be on time, though any fewer could: {', '.join(names)}"
    )
    if (
        len(names) == 1
        and jobs.pinned[list(clash.jobs)].all()
        and np.isin(clash.jobs, jobs.instance.after[:, 0]).all()
    ):
        message = f"{names[0]} cannot start then, as what it follows cannot be done in time"
    elif len(names) == 1:
        message = f"{names[0]} is required, but cannot be on time in any schedule"
    elif jobs.pinned[list(clash.jobs)].all():
        changeover = ", or leave no room for a changeover" * jobs.orders.shop.has_setups
        remedy = "move a pin, or say in a column Pause that the downtime may pause a job"
        steps = ", or for the steps before them" * bool(len(jobs.instance.after))
        message = f"{' and '.join(names)} overlap{changeover}{steps}"
        message += f"; {remedy if clash.downtime else 'move or drop a pin'}"
    if jobs.windows["frozen"][list(clash.jobs)].any():
        message += "; a shorter --freeze frees a frozen job"
    if len(jobs.machines) > 1:
        used = jobs.windows.filter(pl.col("job").is_in(clash.jobs))["machine"].unique().sort()
        where = "any machine" if ANY in used else " or ".join(jobs.machines.named(used))
        message += f" (on {where})"
    return ClashError(clash.jobs, message, clash.downtime)
