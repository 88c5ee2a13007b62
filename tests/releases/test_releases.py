"""What each release wrote still opens. If one of these fails, mend the code and not the folder."""

import json
import shutil
from importlib.metadata import version
from pathlib import Path

import pytest

from dashboards.export import export_page
from dashboards.pages.instances import instance
from dashboards.visit import Visit
from tardy_core import InputError, check, flowshop, solve
from tardy_core.flowshop.bayesian.model import load
from tardy_core.flowshop.generators import uniform
from tardy_core.learning.card import CARD
from tardy_core.learning.checksums import CHECKSUMS
from tardy_core.nightly.champion import champion_of, method_of, pin
from tardy_core.pipeline.models import model_path
from tardy_core.pipeline.runs import start_run
from tardy_core.pipeline.shipped import store_shipped
from tardy_core.warehouse import Workspace
from tardy_core.warehouse.damage import DamagedError
from tardy_core.warehouse.database import open_workspace
from tardy_core.warehouse.workspace import MARKER
from tests.dashboard.filling import run_night
from tests.pipeline.support import rows
from tests.releases import record
from validation.validate import validate

RELEASES = {file.parent.name: file.parent for file in Path(__file__).parent.glob(f"*/{MARKER}")}


@pytest.fixture(scope="module", params=sorted(RELEASES))
def release(request):
    return RELEASES[request.param]


@pytest.fixture(scope="module")
def recorded(release):
    return json.loads((release / record.RECORD).read_text())


@pytest.fixture(scope="module")
def workspace(release, tmp_path_factory):
    return open_workspace(shutil.copytree(release, tmp_path_factory.mktemp("release") / "moved"))


@pytest.fixture
def copy(release, tmp_path):
    """For a test that changes it."""
    return shutil.copytree(release, tmp_path / "copy")


def test_this_release_has_its_folder():
    assert version("tardy") in RELEASES


def test_every_view_answers_with_the_recorded_rows(workspace, recorded):
    with record.views(workspace) as connection:
        for view, facts in recorded["views"].items():
            assert record.view_facts(connection, view, facts["columns"]) == facts, view


def test_the_dashboard_draws_it(workspace, tmp_path):
    export_page(workspace, path := tmp_path / "page.html")
    page = path.read_text(encoding="utf-8")
    charts = "Gap to the optimum", "Gap by night: guided", "Drift", "Instances of each size"
    for title in (*charts, "About calibration", "Figure 1: density of the optimal x0 and x1"):
        assert f"<h2>{title}</h2>" in page
    assert champion_of(workspace, "guided").model_id in page


def test_an_instance_that_retention_dropped_says_so_on_its_page(workspace):
    gone = "SELECT instance_id FROM evaluations ANTI JOIN instances USING (instance_id) LIMIT 1"
    (ids,) = rows(workspace, gone)
    assert (
        instance(Visit(workspace, parameters={"instance_id": ids}))[-1].headline == "No longer kept"
    )


def test_its_networks_say_what_they_said_and_solve(workspace, recorded):
    for kind, facts in recorded["models"].items():
        model = model_path(workspace, facts["model_id"])
        assert record.outputs(model) == pytest.approx(facts["outputs"], abs=1e-4), kind
        method = method_of(workspace, facts["model_id"])
        check(record.INSTANCE, solve(record.INSTANCE, method, backend="tardy", model=model))


def test_its_flow_shop_model_solves(release, recorded):
    model, times = release / record.FLOW_SHOP_MODEL, uniform(6, 3, seed=1)
    assert list(load(model).parameters) == recorded["flowshop_parameters"]
    flowshop.check(times, flowshop.solve(times, "bayesian", model=model))


def test_a_new_night_continues_its_champion_and_learns_from_its_inbox(copy, recorded):
    workspace = open_workspace(copy)
    champion = champion_of(workspace, "guided").model_id
    run_night(workspace, 99, record.NIGHT)
    verdicts = rows(workspace, "SELECT champion, challenger FROM verdicts ORDER BY decided_at")
    assert len(verdicts) == recorded["views"]["verdicts"]["rows"] + 1
    assert verdicts[-1][0] == champion
    learnt = "SELECT parent, count(*) FROM lineage WHERE model_id = ? AND source = 'inbox'"
    ((parent, inbox_sets),) = rows(workspace, f"{learnt} GROUP BY ALL", verdicts[-1][1])
    assert parent == champion
    assert inbox_sets > 1


def test_its_labels_pass_validation_again(copy):
    workspace = open_workspace(copy)
    ((labelling,),) = rows(
        workspace, "SELECT any_value(labelling) FROM labels WHERE role != 'label'"
    )
    with start_run(workspace, "validate", labelling) as run:
        assert workspace.has(validate(run, labelling))


@pytest.mark.parametrize(
    ("pattern", "damage"),
    [
        ("run_events-*/*.parquet", lambda file: file.write_bytes(file.read_bytes()[:-20])),
        ("label-*/*.parquet", Path.unlink),
        ("train-*/models.*", lambda f: f.write_bytes(f.read_bytes().replace(b"steps", b"stepr"))),
    ],
)
def test_damage_to_one_of_its_parts_is_named(copy, pattern, damage):
    damage(file := min((copy / "parts").glob(pattern)))
    with pytest.raises(DamagedError, match=f"the part {file.parent.name} is damaged"):
        rows(Workspace.open(copy), f"FROM {file.name.partition('.')[0]}")


def test_a_deleted_champion_gives_way_to_the_one_before(copy):
    workspace = Workspace.open(copy)
    earlier = champion_of(workspace, "guided").model_id
    with start_run(workspace, "test", {}) as run:
        pin(workspace, shipped := store_shipped(run, "guided"))
    assert shipped != earlier
    (model_path(workspace, shipped) / "weights.safetensors").write_bytes(b"other")
    with pytest.raises(DamagedError, match=f"{shipped} is damaged.*the one before it"):
        model_path(workspace, shipped)
    shutil.rmtree(workspace.part(shipped))
    assert champion_of(workspace, "guided").model_id == earlier
    assert (earlier, False) in rows(workspace, "SELECT model_id, pinned FROM champions")


def test_each_file_states_its_format_and_a_newer_one_is_refused(copy, recorded):
    network = copy / "parts" / recorded["models"]["guided"]["model_id"] / "model"
    (network / CHECKSUMS).unlink(missing_ok=True)  # Or the edit below is damage.
    shop_model = copy / record.FLOW_SHOP_MODEL
    readers = {
        copy / MARKER: lambda: open_workspace(copy),
        network / CARD: lambda: solve(record.INSTANCE, "guided", model=network),
        shop_model: lambda: flowshop.solve([[1]], "bayesian", model=shop_model),
    }
    for file, read in readers.items():
        fields = json.loads(file.read_text())
        assert fields["format"] >= 1
        file.write_text(json.dumps(fields | {"format": 999}))
        with pytest.raises(InputError, match=r"format (is )?999.*upgrade"):
            read()
