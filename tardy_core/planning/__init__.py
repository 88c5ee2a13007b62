"""Planners' tables, clocks and calendars in; schedules and explanations out.

sources, formats/ -> table -> orders -> jobs -> plan -> report, output, chart
bytes                text     integers  instance
"""

from tardy_core.planning.explaining import explain
from tardy_core.planning.insisting import Insistence, insist
from tardy_core.planning.jobs import Jobs, read_jobs
from tardy_core.planning.plan import Plan, make_plan
from tardy_core.planning.reading import Reading, Upload
from tardy_core.planning.scheduling import schedule
from tardy_core.planning.tabulating import schedule_table

__all__ = [
    "Insistence",
    "Jobs",
    "Plan",
    "Reading",
    "Upload",
    "explain",
    "insist",
    "make_plan",
    "read_jobs",
    "schedule",
    "schedule_table",
]
