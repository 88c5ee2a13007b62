"""Tunes a challenger for `auto` from its champion. A killed tuning goes on from its last round."""

import json
from collections.abc import Mapping
from typing import Any

from tardy_core.learning.search_parameters import plain_parameters
from tardy_core.model.tuned import Kind, Tuned, parameters_for, read_model, write_model
from tardy_core.nightly.champion import first_champion
from tardy_core.nightly.search.tables import HardTables, load
from tardy_core.nightly.settings import Night
from tardy_core.nightly.verdict import Contest
from tardy_core.pipeline.models import MODEL, model_path
from tardy_core.pipeline.runs import Run, as_json, code_version, key, now
from tardy_core.system.files import write_text
from tardy_core.warehouse import Part, staging
from tardy_core.warehouse.tables.models import MODELS


def tune(run: Run, night: Night, tables: HardTables, seconds: float) -> Contest:
    """Store the champion's model with new parameters for these tables' kind of shop."""
    champion = first_champion(run, "auto", lambda: _store_shipped(run))
    model_id, folder = f"train-{key(run.run_id, champion)}", model_path(run.workspace, champion)
    with staging(run.workspace, model_id) as part:
        if part:
            from tardy_core.learning.tuning import Tuner  # Takes a second.

            shops, kind, seed = (
                load(run.workspace, tables.training),
                tables.kind,
                night.training.seed,
            )
            tuner = Tuner(kind, shops, seconds, night.tuning.time_limit, seed)
            values = parameters_for(plain_parameters(kind), shops[0], folder)._asdict()
            state = {"values": values, "seconds": 0.0, "steps": 0}
            if (checkpoint := part.scratch / "checkpoint.json").exists():
                state = json.loads(checkpoint.read_bytes())
            run.report("tune", 0, total := int(seconds) + 1)
            for values, spent in tuner.rounds(state["values"], state["seconds"]):
                state = {"values": values, "seconds": spent, "steps": state["steps"] + 1}
                write_text(json.dumps(state), checkpoint)
                run.report("tune", min(int(spent), total - 1), total)
            run.report("tune", total, total)
            sizes = list(map(len, shops))
            tuned = Tuned(state.pop("values"), min(sizes), max(sizes))
            facts = {"name": run.run_id, "parent": champion, "seed": seed, "device": "cpu"}
            facts |= {"instances": len(sizes), "min_size": min(sizes), "max_size": max(sizes)}
            facts["settings"] = as_json({kind: tuned.parameters, "instances": tables.training})
            _write(run, part, read_model(folder) | {kind: tuned}, facts | state)
    return Contest("auto", champion, model_id)


def _store_shipped(run: Run) -> str:
    """A model that changes nothing, so that a rollback can return to what comes with Tardy."""
    with staging(run.workspace, model_id := f"train-{key('auto')}") as part:
        if part:
            _write(run, part, {}, {"name": "shipped"})
    return model_id


def _write(run: Run, part: Part, model: Mapping[Kind, Tuned], facts: dict[str, Any]) -> None:
    write_model(part.folder / MODEL, model)
    row = {"model_id": part.name, "run_id": run.run_id, "method": "auto", "created_at": now()}
    row |= {"parameters": sum(len(each.parameters) for each in model.values())}
    row |= {"code_version": code_version()}
    part.write(MODELS, [dict.fromkeys(MODELS.schema.names) | row | facts])
