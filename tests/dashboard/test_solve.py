import csv
import json
import threading

import openpyxl
import pytest
from playwright.sync_api import expect

from dashboards.solve import solving
from dashboards.solve.request import FLOW_SHOP, JOBS, MAX_MEGABYTES, Request, upload_of
from dashboards.solve.solving import solve_request
from tardy_core.errors import InputError, TardyError
from tardy_core.planning import Upload
from tests.dashboard.browser import at, served, wait_for

# Only one of the first two fits before 5, and the heavier is kept; the third fits nowhere.
ORDERS = b"job,duration,due,weight\n<b>big</b>,4,5,3\n=small,3,5,1\nhopeless,9,2,1\n"
EXAMPLE = Request(upload_of({"example": JOBS}), JOBS, 2, {})


@pytest.fixture
def page(page, empty):
    with served(empty) as link:
        page.goto(at(link, "/solve"))
        wait_for(page, "Solve")
        yield page
        page.close()


def upload(page, name, data):
    file = {"name": name, "mimeType": "text/csv", "buffer": data}
    page.locator("input[type=file]").set_input_files(file)


def download(page, kind):
    with page.expect_download() as started:
        page.get_by_role("link", name=kind).click()
    return started.value.path()


def late_jobs(page):
    lines = download(page, "CSV").read_text().splitlines()
    return {row["job"] for row in csv.DictReader(lines) if row["tardy"] == "true"}


def require(page, job):
    page.locator("#required").get_by_text(f"{job}:").click()
    page.get_by_role("button", name="Solve with these required").click()


def test_one_click_adds_a_plan_to_the_inbox(page, empty):
    upload(page, "week.csv", ORDERS)
    page.get_by_role("button", name="Add to the inbox").click()
    expect(page.locator("#answer")).to_contain_text("The next night takes in week-")
    (saved,) = (empty.root / "inbox").iterdir()
    assert json.loads(saved.read_text())["duration"] == [4, 3, 9]
    assert "big" not in saved.read_text()


def test_a_file_is_solved_explained_solved_again_and_downloaded(page):
    answer = page.locator("#answer")
    upload(page, "week.csv", ORDERS)
    expect(answer).to_contain_text("Late weight: 2. Proven best")
    expect(answer).to_contain_text("must go to <b>big</b>")
    expect(answer.locator(".figure")).to_contain_text("<b>big</b>")
    assert late_jobs(page) == {"'=small", "hopeless"}

    require(page, "=small")
    expect(answer).to_contain_text("Late weight: 4. Proven best")
    assert late_jobs(page) == {"<b>big</b>", "hopeless"}

    require(page, "<b>big</b>")
    expect(page.get_by_role("alert")).to_contain_text("cannot all be on time")
    expect(answer).to_contain_text("Late weight: 4.")

    upload(page, "week.csv", ORDERS)  # The same file again, without the marks.
    expect(answer).to_contain_text("Late weight: 2.")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_bad_file_says_why_and_an_option_mends_it(page):
    fault = page.locator("#fault")
    upload(page, "huge.csv", b"0" * (MAX_MEGABYTES * 2**20 + 2_000))
    expect(fault).to_contain_text(f"huge.csv is past this page's limit of {MAX_MEGABYTES} MB")
    upload(page, "odd.csv", b"job,duration,Zzz\na,1,5\n")
    expect(fault).to_contain_text("--column")
    page.get_by_text("How to read the file").click()
    page.get_by_label("--column").fill("due=Zzz")
    page.get_by_role("button", name="Solve again").click()
    expect(page.locator("#answer")).to_contain_text("1 job: 1 on time")


def test_the_examples_solve_while_the_other_pages_go_on(page, monkeypatch):
    go_on = threading.Event()
    monkeypatch.setattr(
        solving, "solve_request", lambda *given: go_on.wait(120) and solve_request(*given)
    )
    page.get_by_role("button", name=JOBS).click()
    expect(page.get_by_text("Solving…")).to_be_visible()
    for title in ("Data", "Solve"):
        page.locator("header").get_by_role("link", name=title).click()
        wait_for(page, title)
    go_on.set()
    expect(page.locator("#answer")).to_contain_text("12 jobs")

    page.get_by_role("button", name=FLOW_SHOP).click()
    expect(page.locator("#answer")).to_contain_text("8 jobs on 4 machines")
    with download(page, "Excel").open("rb") as file:
        assert openpyxl.load_workbook(file).active.max_row == 1 + 8 * 4


def test_one_solve_runs_at_a_time_and_only_the_last_few_are_kept(monkeypatch, empty):
    answer, own = solve_request(EXAMPLE, empty), solving.SolveRunner(empty)
    monkeypatch.setattr(solving, "solve_request", lambda second, _: own.solve(second))
    with pytest.raises(TardyError, match="another solve is under way"):
        own.solve(EXAMPLE)
    monkeypatch.setattr(solving, "solve_request", lambda *_: answer)
    tokens = [own.solve(EXAMPLE)[0] for _ in range(solving.KEPT + 1)]
    assert [*map(own.find, tokens)] == [None, *[answer] * solving.KEPT]


def test_the_server_keeps_the_limits_whatever_the_page_sends(empty):
    with pytest.raises(InputError, match="time limit is 3600"):
        Request(EXAMPLE.upload, JOBS, 3600, {})
    with pytest.raises(InputError, match="past this page's limit"):
        upload_of({"name": "a.csv", "contents": "data:," + "AAAA" * (MAX_MEGABYTES * 2**19)})
    with pytest.raises(InputError, match="has no instance 2; it holds 1"):
        solve_request(
            Request(Upload("a.csv", b"job,A,B\nx,1,2\n"), FLOW_SHOP, 2, {"instance": "2"}), empty
        )


def test_machines_and_a_flat_changeover_are_taken_but_no_file_is_opened(empty):
    upload = Upload("orders.csv", b"job,machine,duration,due\nA,L1,2,2\nB,,2,2\nC,L1,1,3\n")
    solved = solve_request(
        Request(upload, JOBS, 2, {"machines": "L1, L2", "changeovers": "1"}), empty
    )
    assert solved.summary[0] == "3 jobs: 2 on time, 1 crowded out."
    assert set(solved.timetable["machine"]) == {"L1", "L2"}
    with pytest.raises(InputError, match="this page takes one time"):
        solve_request(
            Request(upload, JOBS, 2, {"changeovers": "examples/paint/changeovers.csv"}), empty
        )
