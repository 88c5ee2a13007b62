"""What only the experiments measure."""

from tardy_core.warehouse.schema import INTEGER, REAL, TEXT, Table, column
from tardy_core.warehouse.tables.runs import RUN_ID

RELIABILITY = Table(
    "reliability",
    "Jobs grouped by their predicted probability of being tardy, and how many of them are.",
    [
        RUN_ID,
        column("model_id", TEXT, "The model that was calibrated."),
        column("name", TEXT, "How its logits were scaled; or greedy, whose flags are 0 or 1."),
        column("temperature", REAL, "What the logits were divided by."),
        column("shift", REAL, "What was then added to them."),
        column("confidence", REAL, "The mean predicted probability of the group's jobs."),
        column("frequency", REAL, "The share of them that their labels make tardy."),
        column("jobs", INTEGER, "How many jobs the group has."),
    ],
)
