"""The table of runs' starts and ends."""

from tardy_core.warehouse.schema import MOMENT, TEXT, Table, column

RUN_ID = column("run_id", TEXT, "The run that wrote this row.")

RUN_EVENTS = Table(
    "run_events",
    "Each start and end of a run, appended and never changed; `runs` sums them up.",
    [
        column("run_id", TEXT, "The flow's name, a hash of its settings, and a count."),
        column("flow", TEXT, "What was run: the pipeline, one stage, a night or an experiment."),
        column("event", TEXT, "started, finished, failed or removed."),
        column("happened_at", MOMENT, "When it happened."),
        column("message", TEXT, "Why the run failed."),
        column("settings", TEXT, "All the run's settings, as JSON."),
        column("code_version", TEXT, "Tardy's version, and a hash of its library's source."),
    ],
)
