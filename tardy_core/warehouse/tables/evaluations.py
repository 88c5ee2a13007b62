"""How each method did on each instance, and the summaries that are stored beside that."""

from tardy_core.warehouse.schema import FLAG, INTEGER, MOMENT, REAL, TEXT, Table, column
from tardy_core.warehouse.tables.data import FAMILY, INSTANCE_ID, SCHEDULE, SIZE, SOURCE, SPLIT
from tardy_core.warehouse.tables.runs import RUN_ID

CURVE = [
    RUN_ID,
    column("evaluation", TEXT, "The part that holds the evaluations."),
    column("name", TEXT, "The entrant's name on a chart: by default, its method."),
    column("method", TEXT, "The method, as `solve` names it."),
    column("backend", TEXT, "What did the work: tardy, gurobi, highs, cpoptimizer or cpsat."),
    column("model_id", TEXT, "The model of a learned method, also if it is a shipped one."),
    column("time_limit", REAL, "The seconds allowed for each instance."),
    FAMILY,
    SOURCE,
    SIZE,
]
"""The columns that tell one point of a chart's curve from another; `scores` groups by them."""


EVALUATIONS = Table(
    "evaluations",
    "One method's checked schedule for one instance, set against the instance's label.",
    [
        INSTANCE_ID,
        *CURVE,
        SPLIT,
        column("optimum", INTEGER, "The label's objective; NULL where the label is not proven."),
        column("excess", INTEGER, "objective - optimum."),
        column("gap", REAL, "The thesis's gap: excess / objective, and 0 where both are 0."),
        column("relative_gap", REAL, "The usual gap: excess / optimum; NULL where optimum is 0."),
        column("optimal", FLAG, "Whether the objective equals the optimum."),
        *SCHEDULE,
    ],
)

SCORES = Table(
    "scores",
    "Evaluations summed up by entrant, back end, family and size, as each run stored them.",
    [
        *CURVE,
        column("instances", INTEGER, "How many instances were solved."),
        column("proven", INTEGER, "How many have a proven optimum; the gaps are over these."),
        column("mean_gap", REAL, "The mean of the thesis's gap."),
        column("median_gap", REAL, "The median of the thesis's gap."),
        column("mad_gap", REAL, "The median absolute deviation of the gap from its median."),
        column("stddev_gap", REAL, "The sample standard deviation of the gap."),
        column("mean_relative_gap", REAL, "The mean of the usual gap, where that exists."),
        column("mean_excess", REAL, "The mean tardy weight above the optimum."),
        column("share_optimal", REAL, "The share of schedules that are optimal."),
        column("mean_seconds", REAL, "The mean solve time; a time-out counts as what it took."),
        column("median_seconds", REAL, "The median solve time."),
        column("max_seconds", REAL, "The longest solve time."),
        column("time_outs", INTEGER, "How many solves the time limit cut short."),
        column("evaluated_at", MOMENT, "When the evaluation ended."),
    ],
)
