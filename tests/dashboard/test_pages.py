"""The pages over a warehouse. They share one file, so that its workspace is made once."""

import csv
import re

import duckdb
import httpx
import pytest
from playwright.sync_api import expect

from dashboards.export import export_page
from dashboards.pages.catalogue import DETAILS, PAGES
from dashboards.style import COLOURS, colours
from dashboards.ui.blocks import Card, Chart, Table
from dashboards.ui.rendering import render
from dashboards.visit import Visit
from tardy_core.errors import TardyError
from tardy_core.methods import METHODS
from tardy_core.pipeline.runs import now
from tardy_core.warehouse.database import open_workspace
from tardy_core.warehouse.tables.data import QUALITY_CHECKS
from tardy_core.warehouse.tables.runs import RUN_EVENTS
from tests.dashboard.browser import at, served, wait_for
from tests.dashboard.filling import fail_a_night
from tests.operations.support import command
from tests.pipeline.support import rows

TITLES = {
    "Overview": ["Champion", "Last night", "Gap to the optimum", "Solve time against the ILP"],
    "Methods": ["Quality against time", "Share solved to optimality", "Accuracy", "Calibration"],
    "Experiments": ["The thesis", "5.1 About 5.1"],
    "Nights": ["Gap by night", "Promotions and refusals", "Training curves", "Drift"],
    "Data": ["Instances of each size", "Quality checks"],
    "Solve": [],
}


def blocks(workspace, address, kind=object):
    path, _, search = address.partition("?")
    found = (PAGES | DETAILS)[path].blocks(Visit.at(workspace, path, search))
    return [block for block in found if isinstance(block, kind)]


def visit(page, title):
    page.locator("header").get_by_role("link", name=title).click()
    wait_for(page, title)


def legend(page):
    return page.locator(".chart").first.locator(".legendtext")


@pytest.mark.parametrize("width", [1366, 390])
def test_every_page_draws_and_fits_the_screen(page, site, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(site)
    for title, sections in TITLES.items():
        visit(page, title)
        expect(page.locator("section h2")).to_contain_text(sections)
        assert page.evaluate("document.documentElement.scrollWidth") == width
        sideways = "all => all.filter(each => each.scrollWidth > each.clientWidth + 1).length"
        assert page.locator(".figure, .scrolling").evaluate_all(sideways) == 0
    visit(page, "Experiments")
    page.get_by_role("link", name="The paper").click()
    figures = [f"Figure {number}" for number in range(1, 7)]
    expect(page.locator("section h2")).to_contain_text(["Table 1", *figures])
    page.get_by_role("link", name="calibration").click()
    expect(page.locator("section h2")).to_have_text(["About calibration", "Results"])


def test_filters_live_in_the_address_and_a_point_leads_to_its_schedules(page, site, filled):
    page.goto(at(site, "/methods"))
    site = site.partition("/?")[0]
    page.locator("#page .field button").first.click()
    page.get_by_role("option", name="edd").click()
    expect(page).to_have_url(f"{site}/methods?method=edd")
    expect(legend(page)).to_have_text(["edd", "greedy"])
    page.get_by_role("option", name="ilp").click()
    expect(page).to_have_url(f"{site}/methods?method=edd&method=ilp")
    page.reload()
    expect(legend(page)).to_have_text(["edd", "greedy", "ilp (highs)"])

    for step in (page.go_back, lambda: None):  # The same point leads there a second time.
        wait_for(page, "Methods")
        page.locator(".scatterlayer .point").nth(1).click(force=True)
        wait_for(page, "Instances")
        step()
    expect(page.locator("section h2")).to_contain_text("edd, 8 jobs")
    edd = "FROM evaluations WHERE run_id LIKE 'pipeline%' AND name = 'edd' AND size = 8"
    gaps = [f"{gap:.1%}" for (gap,) in rows(filled, f"SELECT gap {edd} ORDER BY gap DESC")]
    expect(page.locator("td[title=gap]")).to_have_text(gaps[:20])
    page.get_by_role("link", name="Next").click()
    expect(page.locator("td[title=gap]")).to_have_text(gaps[20:])
    page.go_back()
    expect(page.locator("td[title=gap]")).to_have_count(20)

    worst = page.locator("td a").first
    chosen = f"SELECT objective, optimum {edd} AND instance_id = ?"
    ((found, best),) = rows(filled, chosen, worst.inner_text())
    worst.click()
    wait_for(page, "Schedules")
    titles = [f"edd: {found} of 8 jobs late", f"The optimum: {best} of 8 jobs late"]
    expect(page.locator(".chart h2")).to_have_text(titles)
    left, right = (chart.bounding_box() for chart in page.locator(".chart").all())
    assert left["y"] == right["y"]


def test_a_charts_sql_gives_its_rows_in_a_users_own_shell(page, site, filled):
    page.goto(site)
    chart = page.locator(".chart").first
    chart.get_by_text("SQL").click()
    with page.expect_download() as download:
        chart.get_by_role("link", name="CSV").click()
    given = csv.DictReader(download.value.path().read_text().splitlines())
    with duckdb.connect(open_workspace(filled.root).database, read_only=True) as shell:
        asked = shell.sql(chart.locator("pre").first.inner_text()).select("name, size, mean_gap")
        assert asked.fetchall() == [
            (r["name"], int(r["size"]), float(r["mean_gap"])) for r in given
        ]


def test_an_empty_workspace_names_the_commands_and_a_run_shows_with_no_reload(page, empty):
    commands = {"Methods": "run", "Experiments": "experiment 5.1", "Data": "run", "Nights": "night"}
    with served(empty) as address:
        page.goto(address)
        for title, words in commands.items():
            visit(page, title)
            expect(page.locator("pre.command")).to_contain_text(f"tardy {words}")
        fail_a_night(empty, "<i>orders</i>.csv is on fire")
        expect(page.locator(".card.alarming")).to_contain_text("<i>orders</i>.csv is on fire")
        with duckdb.connect(open_workspace(empty.root).database) as writer:
            assert writer.sql("SELECT status FROM runs").fetchall() == [("failed",)]
        page.close()


def test_data_docs_are_linked_and_load_nothing_from_elsewhere(page, site):
    page.goto(at(site, "/data"))
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.get_by_role("link", name="validate-").first.click()
    expect(page.locator("body")).to_contain_text("the solvers agree")
    assert all(url.startswith("http://127.0.0.1") for url in asked)


def test_a_damaged_part_is_named_on_the_page(page, empty):
    fail_a_night(empty, "any")
    (file := empty.files(RUN_EVENTS)[-1]).write_bytes(b"damaged")
    with served(empty) as address:
        page.goto(address)
        expect(page.locator(".card.alarming")).to_contain_text(file.parent.name)
        page.close()
    with pytest.raises(TardyError, match=file.parent.name):
        export_page(empty, empty.root / "page.html")


def test_the_export_is_one_file_with_every_chart_in_which_text_stays_text(
    page, copied, capsys, tmp_path
):
    fail_a_night(copied, "</script><i>orders</i>.csv")
    file = tmp_path / "page.html"
    assert command(capsys, "dashboard", "--export", file, "--workspace", copied.root)[0] == 0
    page.goto(file.as_uri())
    wait_for(page, "Overview")
    titles = page.locator(".chart h2").all_inner_texts()
    assert {"Accuracy", "Drift", "5.1 About 5.1", "Instances of each size"} < {*titles}
    assert titles.count("Gap to the optimum") == 1
    expect(page.locator(".card.alarming")).to_contain_text("</script><i>orders</i>.csv")
    assert str(copied.root) not in file.read_text(encoding="utf-8")


def test_one_run_of_the_pipeline_exports_six_charts(after_one_run, tmp_path):
    export_page(after_one_run[0], tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text(encoding="utf-8").count('<section class="chart') >= 6


@pytest.mark.parametrize("address", [*PAGES, "/experiments?experiment=5.1"])
def test_each_chart_counts_its_instances_and_greedy_is_on_those_of_quality(filled, address):
    for chart in blocks(filled, address, Chart):
        layout = chart.figure.layout
        assert re.search(r"\d (\w+ )?instances|instances, \d", layout.title.subtitle.text)
        if re.search("gap|optimal|label", layout.yaxis.title.text or ""):
            greedy = next(each for each in chart.figure.data if "greedy" in (each.name or ""))
            assert COLOURS["greedy"] in repr(greedy)


def test_calibration_curves_run_from_left_to_right(filled):
    (chart,) = blocks(filled, "/experiments?experiment=calibration", Chart)
    assert all(list(trace.x) == sorted(trace.x) for trace in chart.figure.data)


def test_a_method_has_a_colour_of_its_own_and_lends_it_to_none():
    assert len({COLOURS[method] for method in METHODS}) == len(METHODS)
    first, *later = colours(["transformer"] * 4)
    assert first == COLOURS["transformer"]
    assert len({*later} - {*COLOURS.values()}) == 3


def test_runs_and_models_stand_side_by_side(filled):
    runs = [run for (run,) in rows(filled, "SELECT DISTINCT run_id FROM scores WHERE name = 'edd'")]
    search = "&".join(f"run_id={run}" for run in runs)
    gap = blocks(filled, f"/methods?method=edd&{search}", Chart)[0]
    assert {f"edd ({run})" for run in runs} < {trace.name for trace in gap.figure.data}
    models = {model for (model,) in rows(filled, "SELECT model_id FROM models")}
    search = "&".join(f"model_id={model}" for model in models)
    gap = blocks(filled, f"/methods?{search}", Chart)[0]
    assert {*gap.rows["model_id"].to_pylist()} == {*models, None}


def test_accuracy_is_the_share_of_jobs_that_agree_with_the_label(filled):
    accuracy = next(each for each in blocks(filled, "/methods", Chart) if "accuracy" in each.sql)
    pairs = """
    SELECT evaluations.tardy, labels.tardy FROM evaluations JOIN labels USING (instance_id)
    WHERE role = 'label' AND name = 'edd' AND labels.size = 8 AND evaluation LIKE '%pipeline%'
    """
    agree = [a == b for flags in rows(filled, pairs) for a, b in zip(*flags, strict=True)]
    edd = next(trace for trace in accuracy.figure.data if trace.name == "edd")
    assert edd.y[1] == pytest.approx(sum(agree) / len(agree))


def test_a_failed_check_comes_first_with_its_rows(copied):
    check = copied.read(QUALITY_CHECKS).to_pylist()[-1]
    failure = {"passed": False, "failed": 2, "failing_rows": ["a1", "b2"], "checked_at": now()}
    copied.append(QUALITY_CHECKS, [check | failure])
    assert blocks(copied, "/data", Card)[1].tone == "alarming"
    failing, checks, *_ = blocks(copied, "/data", Table)
    assert failing.rows["failing row"].to_pylist() == ["a1", "b2"]
    assert checks.rows.to_pylist()[0]["what must hold"] == check["name"]


@pytest.mark.parametrize("value", ["O'Brien {0} $1", "%00", "9" * 30])
def test_an_odd_address_finds_nothing_and_breaks_nothing(filled, value):
    names = "method model_id family run_id size sample experiment instance_id promotions_page"
    search = "&".join(f"{name}={value}" for name in names.split())
    for path in PAGES | DETAILS:
        assert render(blocks(filled, f"{path}?{search}"))
    assert not blocks(filled, f"/methods/instance?{search}", Chart)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "rebound.example"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 200),
    ],
)
def test_only_its_own_pages_and_followed_links_are_answered(site, headers, status):
    answer = httpx.get(
        at(site, "/methods"), headers=headers, follow_redirects=True, trust_env=False
    )
    assert answer.status_code == status


@pytest.mark.parametrize("path", ["/", "/_dash-layout", "/assets/x.css", "/?token=", "/?token=é"])
def test_nothing_is_served_without_the_secret(site, path):
    address = httpx.URL(site).join(path)
    for cookies in ({}, {f"tardy-{address.port}": "wrong"}):
        assert httpx.get(address, cookies=cookies, trust_env=False).status_code == 401


def test_the_link_lasts_until_others_can_read_its_secret(empty):
    def token():
        with served(empty) as link:
            return httpx.URL(link).params["token"]

    first, file = token(), empty.root / "dashboard.secret"
    assert token() == first == file.read_text()
    file.chmod(0o644)
    assert token() != first
    assert file.stat().st_mode & 0o777 == 0o600
