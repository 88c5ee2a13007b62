import re

import pytest

from dashboards.app import create_app
from tardy_core.errors import TardyError
from tardy_core.pipeline.runs import start_run
from tests.operations.support import command


def draw(client, shown=None):
    """What the page asks for when it loads, and every few seconds."""
    request = {
        "output": "..page.children...shown.data..",
        "outputs": [{"id": "page", "property": "children"}, {"id": "shown", "property": "data"}],
        "inputs": [{"id": "clock", "property": "n_intervals", "value": 1}],
        "state": [{"id": "shown", "property": "data", "value": shown}],
    }
    return client.post("/_dash-update-component", json=request)


def fail_a_night(workspace, message):
    with pytest.raises(TardyError), start_run(workspace, "nightly", {}):
        raise TardyError(message)


def test_an_empty_workspace_names_the_commands_and_a_new_run_shows_with_no_restart(workspace):
    client = create_app(workspace.root).server.test_client()
    assert not re.search(r'(src|href)="(https?:)?//', client.get("/").text)
    empty = draw(client)
    assert "tardy run" in empty.text
    assert "tardy night" in empty.text
    shown = empty.json["response"]["shown"]["data"]
    assert draw(client, shown).status_code == 204
    fail_a_night(workspace, "the disk is on fire")
    assert "the disk is on fire" in draw(client, shown).text


def test_the_overview_has_the_champion_the_verdict_and_the_charts(crowned):
    page = draw(create_app(crowned.root).server.test_client()).text
    for text in (*crowned.names("train-"), "Promoted.", "Gap to the optimum", "Gap by night"):
        assert text in page


def test_the_export_is_one_file_in_which_text_stays_text(crowned, capsys, tmp_path):
    fail_a_night(crowned, "<i>orders</i>.csv")
    file = tmp_path / "page.html"
    assert command(capsys, "dashboard", "--export", file, "--workspace", crowned.root)[0] == 0
    body = file.read_text().rpartition("</head>")[2]
    assert "&lt;i&gt;orders" in body
    assert body.count("Plotly.newPlot") == 2
    assert " src=" not in body
