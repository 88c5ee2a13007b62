"""Reads planners' tables of jobs, solves them, and explains and writes the schedules.

`plan_table`, in `planner`, is the one entry point. The data goes one way:

    file -> cells  -> values  -> Instance -> solve, arrange -> explain       -> output
            tables/   values/    jobs        arrangement/      explanations/    output/

`jobs` pins what is `under_way`, and lays out the `windows` as `working_windows`, in each machine's
`working_times`, with their `precedences`. `plan` adds the `setups`, with `sequences` to time them;
`changes` compares it with the one before, and `clashes` says why there is none. `reading` has the
options for the steps up to the instance, and `limits` the sizes that are refused. `solve_folder`
plans every table in a folder. `flowshop/` takes flow shops the same way.
"""

from tardy_core.planning.explanations.explain import explain
from tardy_core.planning.explanations.what_if import insist, insisting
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
    "insisting",
    "make_plan",
    "plan_table",
    "read_jobs",
    "schedule",
    "schedule_table",
]
