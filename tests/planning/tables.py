"""Shorthand for tests that begin with the text of a table."""

import io

import numpy as np
import polars as pl
import xlsxwriter

from tardy_core.planning import Reading, Upload, make_plan, read_jobs


def upload(table):
    return Upload("jobs.csv", table if isinstance(table, bytes) else table.encode())


def jobs_of(table, **options):
    return read_jobs(upload(table), Reading(**options))


def plan_of(table, **options):
    return make_plan(jobs_of(table, **options))


def read(table, **options):
    """Each row as it was understood: name, release, duration, due."""
    orders = jobs_of(table, **options).orders
    rows, clock = orders.rows, orders.clock
    times = clock.text(rows["release"]), clock.lengths(rows["duration"]), clock.text(rows["due"])
    return list(zip(rows["name"], *times, strict=True))


def runs(plan):
    """Each job's start and end, by name."""
    start, end = (plan.jobs.orders.clock.text(plan.rows[edge]) for edge in ("start", "end"))
    return dict(zip(plan.rows["name"], zip(start, end, strict=True), strict=True))


def workbook(sheets, **options):
    """An xlsx file. A cell is a value, or (value, number format); "#N/A" is that error."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, options) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for y, row in enumerate(rows):
                for x, cell in enumerate(row):
                    if isinstance(cell, tuple):
                        sheet.write(y, x, cell[0], book.add_format({"num_format": cell[1]}))
                    elif cell == "#N/A":
                        sheet.write_formula(y, x, "=NA()", None, cell)
                    else:
                        sheet.write(y, x, cell)
    return file.getvalue()


def as_tables(instance, **options):
    """The shop as a planner would give it. A row's number is its window's, plus 1."""

    def table(header, rows):
        return Upload("shop.csv", "\n".join([header, *rows]).encode())

    (job, release, duration, due), (waits, before) = instance.windows, instance.after.T
    frame = pl.DataFrame(
        {
            "job": job,
            "r": release,
            "p": duration,
            "d": due,
            "w": instance.weight[job],
            "required": instance.required[job],
            "family": instance.family[job],
            "predecessor": [";".join(map(str, before[waits == each])) for each in job],
            "machine": [f"M{each}" if each >= 0 else "" for each in instance.window_machine],
        }
    )
    setups = np.broadcast_to(instance.setups, (instance.machines, *instance.setups.shape[-2:]))
    changeovers = [f"M{m},{a},{b},{time}" for (m, a, b), time in np.ndenumerate(setups)]
    states = [f"M{m},{'' if a < 0 else a},{time}" for m, a, time in instance.initial_state]
    stops = [f"M{m},{start},{end}" for m, start, end in instance.downtime]
    return frame, Reading(
        alternatives=True,
        machines=[f"M{each}" for each in range(instance.machines)],
        changeovers=table("machine,from,to,duration", changeovers) if changeovers else None,
        initial_state=table("machine,family,free", states),
        downtime=table("machine,start,end", stops),
        **options,
    )
