"""What the flow-shop experiments measure."""

from tardy_core.warehouse.schema import FLAG, INTEGER, REAL, TEXT, Table, column
from tardy_core.warehouse.tables.runs import RUN_ID

_X = [column(f"x{n}", REAL, f"The share of the degree of greed {n}.") for n in range(3)]

OBSERVATIONS = Table(
    "flowshop_observations",
    "Each point that the Bayesian optimiser tried.",
    [
        RUN_ID,
        column("series", TEXT, "problems, or noise for a function that ignores the point."),
        column("tuning", INTEGER, "Its number in the series, which is also the problem's seed."),
        column("observation", INTEGER, "0 for the tuning's first point."),
        *_X,
        column("value", REAL, "One drawn order's makespan over the optimum, or the noise."),
        column("chosen", FLAG, "Whether this point has the tuning's least expected value."),
        column("record", FLAG, "Whether it has the tuning's least observed value."),
    ],
)

TRIALS = Table(
    "flowshop_trials",
    "The makespans that parameters, and rival methods, reach on a problem.",
    [
        RUN_ID,
        column("series", TEXT, "table for the paper's Table 1, or unseen."),
        column("problem", INTEGER, "The problem's seed."),
        column("name", TEXT, "The method, or where the parameters come from."),
        column("orders", INTEGER, "How many drawn orders the best is taken of."),
        *_X,
        column("makespan", REAL, "On unseen problems, a mean over draws. NULL if none was found."),
        column("optimum", INTEGER, "The problem's least makespan, proven."),
    ],
)

TESTS = Table(
    "flowshop_tests",
    "Permutation tests of whether two sets of optimal parameters have one distribution.",
    [
        RUN_ID,
        column("optimal", TEXT, "Which point of a tuning counts: chosen, or record."),
        column("series", TEXT, "problems or noise."),
        column("against", TEXT, "noise, or uniform for points drawn evenly on the simplex."),
        column("distance", REAL, "The energy distance between the two sets."),
        column("p_value", REAL, "The chance of so great a distance if they have one distribution."),
    ],
)
