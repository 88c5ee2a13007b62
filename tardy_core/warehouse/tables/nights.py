"""What nightly retraining took in, found and decided."""

from tardy_core.warehouse.schema import FLAG, INTEGER, INTEGERS, MOMENT, REAL, TEXT, Table, column
from tardy_core.warehouse.tables.data import DATASETS, INSTANCE_ID, SOURCE, SPLIT
from tardy_core.warehouse.tables.runs import RUN_ID

_METHOD = column("method", TEXT, "auto or a learned method; each has a champion of its own.")
_KIND = column("kind", TEXT, "For auto, the kind of shop: machines, changeovers or steps.", True)
_GAPS = [
    column("instances", INTEGER, "How many unseen instances the three solved."),
    column("champion_gap", REAL, "The mean gap of the champion that the night began with."),
    column("challenger_gap", REAL, "The mean gap of the night's challenger."),
    column("greedy_gap", REAL, "The mean gap of greedy, which needs no network."),
]

INBOX_FILES = Table(
    "inbox_files",
    "Each file that a night found in the inbox, and what became of it.",
    [
        RUN_ID,
        column("name", TEXT, "Its path inside the inbox."),
        column("outcome", TEXT, "taken, rejected or waiting."),
        column("reason", TEXT, "Why it was rejected, waits, or is not learnt from."),
        column("jobs", INTEGER, "How many jobs it has, if it was taken."),
        column("sha256", TEXT, "A hash of its content."),
        column("moved_to", TEXT, "Where in the inbox it lies now."),
        column("modified_at", MOMENT, "When it was last written; this orders the inbox's splits."),
        column("job_hashes", INTEGERS, "Hashes of a few of its jobs, to tell shared ones.", True),
    ],
)

AGENDAS = Table(
    "agendas",
    "For each night, whether it tunes auto and whether it retrains a network, and why.",
    [
        RUN_ID,
        _METHOD,
        _KIND,
        column("learns", FLAG, "Whether the night makes a challenger for this method."),
        column("reason", TEXT, "Why, or why not."),
    ],
)

PAIRED_RUNS = Table(
    "paired_runs",
    "The trials for auto: the late weight of each side, on one table with one time limit.",
    [
        RUN_ID,
        INSTANCE_ID,
        column("independent_group", INTEGER, "Tables that share most of their jobs have the same."),
        column("time_limit", REAL, "The seconds that each side had."),
        column("weight", INTEGER, "The weight of all the table's jobs."),
        column("champion", INTEGER, "The late weight with the champion."),
        column("challenger", INTEGER, "The late weight with the challenger."),
        column("greedy", INTEGER, "The late weight of greedy."),
        column("best_known", INTEGER, "The least late weight in the trial or in a label."),
    ],
)

SPLIT_MOVES = Table(
    "split_moves",
    "A user's instances move from test to validation to train as later ones arrive; never back.",
    [INSTANCE_ID, SPLIT, RUN_ID, column("moved_at", MOMENT, "When it entered this split.")],
)

DRIFT = Table(
    "drift",
    "For each night and feature, how the latest inbox instances differ from the training data.",
    [
        RUN_ID,
        column("feature", TEXT, "A number for each instance that ignores the unit of time."),
        column("inbox_instances", INTEGER, "How many of the inbox's held-out instances there are."),
        column("training_instances", INTEGER, "How many training instances they are set against."),
        column("inbox_median", REAL, "The feature's median in the inbox."),
        column("training_median", REAL, "Its median in the training data."),
        column("distance", REAL, "Kolmogorov and Smirnov's: 0 is alike, 1 is no overlap."),
        column("p_value", REAL, "The chance of such a distance between like samples."),
        column("drifted", FLAG, "Whether the distance is both large and beyond noise."),
    ],
)

VERDICTS = Table(
    "verdicts",
    "One row for each challenger of a night: whether it became the champion, and why.",
    [
        RUN_ID,
        _METHOD,
        column("champion", TEXT, "The champion that the night began with, if there was one."),
        column("challenger", TEXT, "The model that the night trained."),
        column("promoted", FLAG, "Whether the challenger became the champion."),
        column("outcome", TEXT, "A few words, such as better, not better or not enough evidence."),
        column("reason", TEXT, "The verdict as a sentence."),
        *_GAPS,
        column("p_value", REAL, "The chance of so large a gain if the two were equally good."),
        column("decided_at", MOMENT, "When it was decided."),
        column(
            "independent_groups", INTEGER, "The evidence: tables that share jobs are one.", True
        ),
        _KIND,
        column(
            "time_limit", REAL, "For auto, the seconds that the next two are measured at.", True
        ),
        column(
            "time_share", REAL, "The share of them that gives the champion's late weight.", True
        ),
        column("late_weight_saved", REAL, "The share of that late weight that is saved.", True),
    ],
)

COMPARISONS = Table(
    "comparisons",
    "Each night's trial, by source and size.",
    [
        RUN_ID,
        SOURCE,
        column("size", INTEGER, "The number of jobs; NULL for all the sizes of the source."),
        *_GAPS,
        column("clearly_worse", FLAG, "Whether the challenger is worse here beyond noise."),
        column("method", TEXT, "As in `verdicts`; NULL if Tardy 0.1.0 held the trial.", True),
    ],
)

PROMOTIONS = Table(
    "promotions",
    "Each change of a champion, appended and never changed; `champions` has the latest.",
    [
        column("number", INTEGER, "The change's place in the order of all changes, from 1."),
        _METHOD,
        column("model_id", TEXT, "The champion after this change."),
        column("action", TEXT, "promoted, rolled back, pinned or unpinned."),
        column("reason", TEXT, "Why."),
        column("run_id", TEXT, "The night that made the change; NULL if a person did."),
        column("happened_at", MOMENT, "When it happened."),
    ],
)

DROPPED_DATASETS = Table(
    "dropped_datasets",
    "Generated sets that retention deleted. Their settings generate them again.",
    DATASETS.columns,
)
