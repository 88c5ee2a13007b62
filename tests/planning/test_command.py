"""`tardy solve`, as a planner runs it."""

import io
import json
import re
import signal
import subprocess
import sys
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import openpyxl
import polars as pl
import pytest

from tardy_core.generators import FAMILIES

ORDERS = (Path(__file__).parents[2] / "examples/orders.csv").read_text()
COMMAND = [sys.executable, "-c", "from tardy_cli.main import main; main()", "solve"]
DECIMALS = (
    "job,release,duration,due,weight,Lead time\nA,0,0.1,0.1,9,1\nB,0,0.2,0.3,9,2\nC,0,1,1,0.7,3\n"
)


def test_the_example_is_summed_up(tardy):
    status, out, err = tardy(ORDERS)
    assert (status, out.splitlines()[0]) == (
        0,
        "12 jobs: 8 on time, 3 crowded out, 1 impossible in any schedule.",
    )
    assert "Late weight: 12. Proven best" in out
    assert "Columns not used: Part, Customer." in out
    assert re.search(r"4720 .* impossible", out)
    assert "job" not in err


def test_json_is_exact_and_in_the_inputs_order(tardy):
    answer = tardy(DECIMALS, "--json").json
    assert (answer["status"], answer["objective"], answer["lower_bound"]) == (
        "optimal",
        *[Decimal("0.7")] * 2,
    )
    assert answer["seconds"] >= 0
    assert answer["unused_columns"] == ["Lead time"]
    assert [
        (j["job"], str(j["start"]), str(j["end"]), j["tardy"], j["Lead time"])
        for j in answer["jobs"]
    ] == [("A", "0", "0.1", False, 1), ("B", "0.1", "0.3", False, 2), ("C", "0.3", "1.3", True, 3)]


def test_json_has_iso_dates_and_passes_any_column_on(tardy):
    job = tardy("r,p,d,*,End\n2027-03-01 08:00+01:00,1h,2027-03-02,a,b\n", "--json").json["jobs"][0]
    assert (job["start"], job["end"]) == ("2027-03-01T08:00:00+01:00", "2027-03-01T09:00:00+01:00")
    assert (job["* (4)"], job["End (input)"]) == ("a", "b")


def test_one_nanosecond_decides(tardy):
    epoch = 1_800_000_000 * 10**9
    table = f"r,p,d\n{epoch},5,{epoch + 10}\n{epoch},6,{epoch + 10}\n"
    answer = tardy(table, "--json").json
    assert (answer["objective"], max(job["end"] for job in answer["jobs"])) == (1, epoch + 11)


def test_a_heuristic_says_how_far_off_it_may_be(tardy):
    said = tardy("r,p,d\n0,10,12\n1,2,3\n", "--method", "edd").out
    assert "Late jobs: 1. At most 1 above the best, as no schedule has under 0" in said


def test_the_back_end_is_passed_on(tardy):
    assert tardy(DECIMALS, "--json", "--method=cp", "--backend=cpsat").json["objective"] == Decimal(
        "0.7"
    )


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--require", "A", "--require", "B", "--require", "C"], 3, r"could: [AB], C\n"),
        (["--column", "due"], 2, "NAME=VALUE"),
        (["--column", "due=When"], 2, 'no column "When"'),
        (["--method", "best"], 2, "choose from"),
        (["--dates", "first"], 2, "choose from"),
        (["--downtime", "absent.csv"], 2, "absent.csv cannot be read"),
        (["--insist", "Z"], 2, 'no job "Z"'),
        (["--output", "plan.doc"], 2, "must end in"),
        (["--output", "absent/plan.csv"], 2, "no folder"),
        (["--output", "./jobs.csv"], 2, "is an input"),
        (["--gantt", "link.html"], 2, "is an input"),
    ],
)
def test_a_failure_has_its_status_and_loses_nothing(tardy, tmp_path, options, status, message):
    (tmp_path / "link.html").symlink_to("jobs.csv")
    run = tardy(DECIMALS, *options)
    assert (run.status, run.out) == (status, "")
    assert re.search(message, run.err)
    assert (tmp_path / "jobs.csv").read_text() == DECIMALS


def test_a_failed_write_leaves_the_old_file(tardy, tmp_path, monkeypatch):
    (tmp_path / "plan.csv").write_text("yesterday")

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    assert tardy(DECIMALS, "--output", "plan.csv").status == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["jobs.csv", "plan.csv"]
    assert (tmp_path / "plan.csv").read_text() == "yesterday"


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet", "json"])
@pytest.mark.parametrize("table", [ORDERS, DECIMALS, "p,d\n"], ids=["dates", "decimals", "no jobs"])
def test_an_output_can_be_planned_again(tardy, tmp_path, table, suffix):
    first = tardy(
        table, "--json", "--explain", "--output", f"plan.{suffix}", "--gantt", "plan.html"
    ).json
    if first["jobs"]:
        second = tardy((tmp_path / f"plan.{suffix}").read_bytes(), "--json").json
        assert second["objective"] == first["objective"]
        assert [job["job"] for job in second["jobs"]] == [job["job"] for job in first["jobs"]]
    assert (tmp_path / f"plan.{suffix}").stat().st_size


def test_typed_outputs_are_in_the_inputs_zone(tardy, tmp_path):
    for suffix in ("parquet", "xlsx"):
        tardy(ORDERS, "--zone", "Asia/Kolkata", "--output", f"plan.{suffix}")
    start = pl.read_parquet(tmp_path / "plan.parquet")["start"]
    assert start.min().isoformat() == "2027-03-08T06:00:00+05:30"
    assert pl.read_excel(tmp_path / "plan.xlsx")["start"].min() == datetime(2027, 3, 8, 6)


def test_text_stays_text_everywhere(tardy, tmp_path):
    names = ["=1+1", "{=A1}", "@x", "</script><b>", "http://a.example", "\x1b[31mred"]
    table = "job,p,d,=cmd,Start\n" + "".join(f"{name},1,-3,{name},0\n" for name in names)
    out = tardy(table, "--output", "plan.csv", "--gantt", "plan.html", "--explain").out
    assert "\x1b" not in out
    written = pl.read_csv(tmp_path / "plan.csv")
    assert written.row(0)[:4] == ("'=1+1", 1, -3, "'=1+1")
    assert written.columns[3:6] == ["'=cmd", "Start (input)", "start"]
    assert not re.search(r"script(>|\\u003e)(<|\\u003c)b", (tmp_path / "plan.html").read_text())
    tardy(table, "--output", "plan.xlsx")
    sheet = openpyxl.load_workbook(io.BytesIO((tmp_path / "plan.xlsx").read_bytes())).active
    assert {(cell.data_type, cell.hyperlink) for cell in sheet["D"]} == {("s", None)}
    assert [cell.value for cell in sheet["A"][1:6]] == names[:5]


def test_a_workbook_takes_any_header_and_text(tardy, tmp_path):
    texts = {"a\x01b": "c\x02", "Note": "<r>&</r>", "note": "x" * 32_767, "h" * 300: "e"}
    pl.DataFrame([{"p": 1, "d": 2} | texts]).write_parquet(table := io.BytesIO())
    assert tardy(table.getvalue(), "--output", "plan.xlsx").status == 0
    assert openpyxl.load_workbook(tmp_path / "plan.xlsx").active.max_row == 2
    rows = pl.read_excel(tmp_path / "plan.xlsx", has_header=False).rows()
    assert dict(list(zip(*rows, strict=True))[2:6]) == texts


@pytest.mark.parametrize("text", ["x" * 32_768, "🙂" * 16_384], ids=["letters", "emoji"])
def test_text_that_a_workbook_would_cut_is_refused(tardy, tmp_path, text):
    for row, table in enumerate((f"p,d,{text}\n1,2,a\n", f"p,d,note\n1,2,{text}\n"), start=1):
        run = tardy(table, "--output", "plan.xlsx")
        assert (run.status, (tmp_path / "plan.xlsx").exists()) == (2, False)
        assert re.search(f"row {row}: .* at most 32,767 characters", run.err)


def test_late_jobs_can_be_turned_down(tardy):
    late = tardy(DECIMALS, "--json", "--drop-late", "--gantt", "plan.html").json["jobs"][2]
    assert (late["start"], late["end"], late["tardy"]) == (None, None, True)


def test_why_and_at_what_price(tardy):
    out = tardy(DECIMALS, "--explain", "--insist", "C").out
    assert "C: from 0 to 1 there is 1, of which 0.3 must go to A, B; it needs 1." in out
    assert "It can be promised for 1.3." in out
    assert "Insisting on C adds 17.3 to the late weight: A, B would be late." in out


def test_standard_input_is_read_with_nothing_heavy_loaded():
    heavy = "{'pandas', 'pyarrow', 'plotly', 'rich', 'torch', 'prefect', 'duckdb'}"
    report = f"import atexit, sys; atexit.register(lambda: print(*{heavy} & set(sys.modules)))"
    command = [sys.executable, "-c", f"{report}; {COMMAND[2]}", "solve", "-", "--json"]
    done = subprocess.run(command, input=ORDERS, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["objective"] == 12


def test_a_long_solve_shows_progress_and_ctrl_c_gives_the_best_so_far(tmp_path):
    jobs = FAMILIES["correlated"].generate(3_000, 1).batch
    columns = {name: getattr(jobs, name) for name in ("release", "duration", "due", "weight")}
    pl.DataFrame(columns).with_columns(pl.col("weight") ** 2).write_csv(tmp_path / "jobs.csv")
    with subprocess.Popen(
        [*COMMAND, tmp_path / "jobs.csv", "--json", "--time-limit=30", "--threads=1"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        assert any(re.search("objective .* bound .* gap", line) for line in process.stderr)
        process.send_signal(signal.SIGINT)
        answer = json.loads(process.communicate()[0])
    assert (answer["status"], len(answer["jobs"])) == ("feasible", 3_000)


def test_true_and_false_pass_through_json_as_they_came(tardy):
    [job] = tardy('[{"duration": 1, "due": 2, "rush": true, "paid": false}]', "--json").json["jobs"]
    assert (job["rush"], job["paid"]) == (True, False)
