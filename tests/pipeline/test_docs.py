"""The examples of the two pages, run as they stand."""

import re
import tomllib
from pathlib import Path

import duckdb
import pytest
from pydantic import TypeAdapter

from flows.overrides import plan_for
from tardy_core.methods import METHODS
from tardy_core.pipeline.families import FAMILIES
from tardy_core.pipeline.settings import Entrant, Generation
from tardy_core.warehouse import Workspace, adhoc
from tests.pipeline.support import rows


def examples(page, language):
    text = (Path(__file__).parents[2] / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.mark.parametrize("sql", examples("warehouse.md", "sql"), ids=lambda sql: sql[:40])
def test_a_documented_query_has_rows_in_tardy_and_in_a_shell(resumed, sql):
    workspace = resumed[0]
    with duckdb.connect(workspace.database, read_only=True) as shell:
        expected = len(shell.sql(sql).to_arrow_table())
    assert len(adhoc.first_rows(workspace, sql, 1_000)) == expected > 0


def test_there_are_a_dozen_queries():
    assert len(examples("warehouse.md", "sql")) >= 12


def test_the_documented_settings_change_the_profile():
    settings, _ = examples("pipeline.md", "toml")
    plan = plan_for("demo", 0, tomllib.loads(settings))
    assert plan.generation.counts == {10: 5000, 20: 5000, 40: 500}
    assert (plan.hardware.devices, plan.resampling.cap) == (2, 4_500)
    assert [each.model for each in plan.entrants_with("train-1")] == ["train-1", None, None]


def test_the_documented_run_of_shops_trains_nothing():
    plan = plan_for("smoke", 0, tomllib.loads(examples("pipeline.md", "toml")[1]))
    assert plan.stages() == ["generate", "label", "validate", "evaluate", "publish"]


def test_the_documented_program_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (program,) = examples("pipeline.md", "python")
    exec(program, {})
    workspace = Workspace.open(tmp_path / "workspace")
    assert rows(workspace, "SELECT DISTINCT family, instances FROM gap_by_size") == [("shop", 50)]


def test_a_form_takes_its_descriptions_from_the_docstring_and_lists_every_choice():
    for settings, name, choices in (Generation, "family", FAMILIES), (Entrant, "method", METHODS):
        fields = TypeAdapter(settings).json_schema()["properties"]
        assert fields[name]["description"].startswith(f"One of: {', '.join(choices)}; or your")
