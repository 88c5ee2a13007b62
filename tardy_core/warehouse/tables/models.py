"""The tables of models and of their training curves."""

from tardy_core.warehouse.schema import INTEGER, MOMENT, REAL, TEXT, Table, column
from tardy_core.warehouse.tables.data import SAMPLE
from tardy_core.warehouse.tables.runs import RUN_ID

MODEL_ID = column("model_id", TEXT, "The model's part; its files are in parts/MODEL_ID/model.")
ACCURACIES = [
    column("tardiness_accuracy", REAL, "The thesis's accuracy of tardy flags, on validation."),
    column("value_accuracy", REAL, "The same, of the tardy count; for guided, of the weight."),
]

MODELS = Table(
    "models",
    "One row a trained network or tuned search, with all that it was made from.",
    [
        MODEL_ID,
        RUN_ID,
        column("name", TEXT, "The name that the run gave it."),
        column("method", TEXT, "The method that runs it: auto, guided, transformer or lstm."),
        column("parent", TEXT, "The model whose weights it started from."),
        SAMPLE,
        column("instances", INTEGER, "How many instances it was trained on."),
        column("min_size", INTEGER, "The fewest jobs in a training instance."),
        column("max_size", INTEGER, "The most jobs in a training instance."),
        column("parameters", INTEGER, "How many weights or parameters it has."),
        column("steps", INTEGER, "Training steps done, or rounds of tuning."),
        *ACCURACIES,
        column("seconds", REAL, "Time spent training."),
        column("device", TEXT, "What it was trained on, such as cpu or cuda."),
        column("seed", INTEGER, "The training's seed."),
        column("settings", TEXT, "The network's and the training's settings, as JSON."),
        column("code_version", TEXT, "Tardy's version, and a hash of its library's source."),
        column("created_at", MOMENT, "When the training ended."),
    ],
)

TRAINING_CURVES = Table(
    "training_curves",
    "Each validation during a model's training.",
    [
        MODEL_ID,
        column("step", INTEGER, "Training steps done so far."),
        column("loss", REAL, "The mean training loss since the last validation."),
        *ACCURACIES,
        column("validation_loss", REAL, "The mean loss on a sample of the validation split.", True),
        column("validation_gap", REAL, "The mean of the thesis's gap on that sample.", True),
    ],
)
