"""Planners' tables, clocks and calendars in; schedules and explanations out.

sources, formats/ -> table -> orders -> jobs -> plan -> report, output, chart
bytes                text     integers  instance
"""

from tardy_core.planning.explanations.explain import explain
from tardy_core.planning.explanations.what_if import insist
from tardy_core.planning.jobs import Jobs, read_jobs
from tardy_core.planning.output.schedule_table import schedule_table
from tardy_core.planning.plan import Insistence, Plan, make_plan
from tardy_core.planning.planner import Planning, plan_table, schedule
from tardy_core.planning.reading import Reading, Upload

__all__ = [
    "Insistence",
    "Jobs",
    "Plan",
    "Planning",
    "Reading",
    "Upload",
    "explain",
    "insist",
    "make_plan",
    "plan_table",
    "read_jobs",
    "schedule",
    "schedule_table",
]
