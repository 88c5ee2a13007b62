import io
from decimal import Decimal
from functools import partial

import polars as pl
import pytest

from tardy_core.planning.flowshop import plan_shop, read_shops
from tardy_core.planning.flowshop.chart import chart
from tests.planning.tables import upload

# Johnson's rule gives C, A, B. The mill is busy from 0.4 to the end.
TABLE = "Order,Note,Saw,Mill\nA,x,0.3,0.6\n=B,=1+1,0.5,0.2\n<C>,,0.1,0.2\n"
TWO = "3 2\n3 5 1\n6 2 2\n1 3\n4 5 6\n"


@pytest.fixture
def flowshop(tardy):
    return partial(tardy, command="flowshop")


def test_json_has_the_order_and_every_operation(flowshop):
    answer = flowshop(TABLE, "--json").json
    assert (answer["status"], answer["objective"], answer["lower_bound"]) == (
        "optimal",
        Decimal("1.2"),
        Decimal("1.2"),
    )
    assert (answer["order"], answer["unused_columns"]) == (["<C>", "A", "=B"], ["Note"])
    assert answer["jobs"][1] == {
        "job": "=B",
        "start": [Decimal("0.4"), 1],
        "end": [Decimal("0.9"), Decimal("1.2")],
    }


def test_an_operation_of_no_length_waits_its_turn(flowshop):
    # The second job cannot pass the middle machine while the first is on it, until 6.
    answer = flowshop("2 3\n1 5 9\n4 0 0\n", "--json").json
    assert (answer["order"], answer["jobs"][1]["start"]) == ([0, 1], [1, 6, 15])


@pytest.mark.parametrize(
    ("suffix", "read"),
    [
        (".csv", pl.read_csv),
        (".tsv", partial(pl.read_csv, separator="\t")),
        (".xlsx", pl.read_excel),
        (".parquet", pl.read_parquet),
    ],
)
def test_the_schedule_has_a_row_an_operation(flowshop, tmp_path, suffix, read):
    run = flowshop(TABLE, "-o", f"plan{suffix}")
    assert f"The schedule is in plan{suffix}." in run.out
    table = read(io.BytesIO((tmp_path / f"plan{suffix}").read_bytes()))
    guard = "'" * (suffix in (".csv", ".tsv"))
    assert table.columns == ["position", "job", "machine", "start", "end", "Note"]
    last = table.cast({"start": pl.Float64, "end": pl.Float64}).row(5)
    assert last == (3, f"{guard}=B", "Mill", 1.0, 1.2, f"{guard}=1+1")


def test_several_instances_are_all_solved_unless_one_is_chosen(flowshop, tmp_path):
    both = flowshop(TWO, "--json", "-o", "plan.csv").json
    assert [(each["instance"], each["objective"]) for each in both] == [(1, 12), (2, 15)]
    assert both[0]["order"] == [2, 0, 1]
    assert pl.read_csv(tmp_path / "plan.csv")["instance"].to_list() == [1] * 6 + [2] * 3
    run = flowshop(TWO, "--instance", "2", "--gantt", "chart.html")
    assert run.out.startswith("Instance 2: 1 job on 3 machines.\nMakespan: 15. Proven best")
    assert "<script src=" not in (tmp_path / "chart.html").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--instance", "3"], "holds 2"),
        (["--gantt", "chart.html"], "choose one to chart with --instance"),
        (["--rows", "both"], "choose from jobs, machines"),
        (["--method", "edd"], "choose from auto, neh"),
        (["--time-limit", "0"], "give seconds above 0"),
        (["--learn", "jobs.csv"], "would be overwritten"),
        (["--learn", "model.json", "--json"], "solves nothing"),
        (["jobs.csv"], "give one"),
        (["--machine", "Saw"], "has no header"),
        (["-o", "jobs.csv"], "would be overwritten"),
    ],
)
def test_a_bad_option_is_refused(flowshop, options, message):
    run = flowshop(TWO, *options)
    assert (run.status, run.out) == (2, "")
    assert message in run.err


def test_the_chart_has_a_lane_a_machine_and_names_as_text():
    figure = chart(plan_shop(read_shops(upload(TABLE))[0]))
    assert figure.layout.yaxis2.categoryarray == ("Saw", "Mill")
    first = figure.data[0]
    assert (first.text, first.base) == (("&lt;C&gt;",) * 2, (0, 0.1))
