"""No column that matters is ignored in silence, and none that does not stands in the way."""

import re
import shlex
from datetime import UTC, datetime

import polars as pl
import pytest

from tardy_core import InputError
from tardy_core.planning import Reading
from tardy_core.planning.values.orders import read_orders
from tests.planning.tables import upload

START = ("--start", "2027-03-08 06:00")
NOW = datetime(2027, 3, 8, 23, 30, tzinfo=UTC)


def orders_of(table, **options):
    return read_orders(upload(table), Reading(**options), NOW)


def lengths(table, role="duration", **options):
    orders = orders_of(table, **options)
    return orders.clock.lengths(orders.rows[role]).to_list()


def due(table):
    header, *rows = table.split("\n")
    return "\n".join([f"{header},Due", *(f"{row},2027-03-12" for row in rows)])


def suggested(run):
    """The options that a refusal names, as arguments."""
    assert run.status == 2, run.out
    return [shlex.split(each) for each in re.findall(r'--column (?:"[^"]+"|\w+=(?= ))', run.err)]


@pytest.mark.parametrize(
    ("table", "durations"),
    [
        ("Qty,Setup time (min),Cycle time (s)\n120,30,45\n2,,0.5", ["2h", "0m1s"]),
        ("Quantity,Processing time (min/unit)\n10,2\n2.5,3", ["20m", "7m30s"]),
        ("Pieces,Hours per piece\n30000,0.00012", ["3h36m"]),
        ("Order qty (kg),min per kg\n500 kg,0.1", ["50m"]),
        ("Menge,Stückzeit (min),Rüstzeit (h)\n4,15,0.5", ["1h30m"]),
        ("Qty,Duration (s/label)\n600,2", ["20m"]),
        ("Qty,Duration / h\n3,2", ["2h"]),
        ("Duration (h),Unit\n2,PC\n2,M", ["2h", "2h"]),
        ("Qty,Time each\n3,1h10m", ["3h30m"]),
        ("Qty,Run time (min/100 pcs)\n250,10", ["25m"]),
        ("Qty,Base quantity,Unit time (h)\n1,3,1", ["20m"]),
        ("Qty,Unit,Cycle time (min)\n5,PC,2\n5,M,2", ["10m", "10m"]),
        ("Qty,Unit,Duration (h),Total\n5,H,2,90", ["2h"]),
        ("Qty,Setup (h),Cycle time (h),Duration (h)\n5,1,1,7", ["7h"]),
        ("Qty,Setup (h),Run time (h),Total time (h)\n5,1,1,7", ["7h"]),
        ("Qty,Setup (min),Run time (min)\n1,5,10", ["15m"]),
        ("Setup,Duration (h)\nred,1", ["1h"]),
        ("Setup (min),Duration (h)\n0,1", ["1h"]),
        ("Processing time,Unit\n30,MIN\n2,H\n1.5,STD\n1h,", ["30m", "2h", "1h30m", "1h"]),
        ("Qty,Unit,Duration,Unit\n5,EA,30,MIN", ["30m"]),
        ("Setup,Unit,Processing,Unit\n30,MIN,2,H\n1,H,5,MIN", ["2h30m", "1h5m"]),
        ("Setup,Processing,Time unit\n30,20,MIN\n1,2,H", ["50m", "3h"]),
        ("Setup Time,Run Time,Run Time Unit,Setup Time Unit\n30,2,HOURS,MINUTES", ["2h30m"]),
    ],
)
def test_a_duration_is_made_of_its_parts(table, durations):
    assert lengths(due(table)) == durations


def test_parts_without_units_are_in_the_due_dates_unit():
    assert lengths("Qty,Cycle time,Setup,Due\n3,0.1,0.2,9") == ["0.5"]


@pytest.mark.parametrize(
    ("table", "options", "late"),
    [
        ("Quantity,Setup Time (min),Run Time (min),Due\n500,30,3,2027-03-08", (), [1, 0]),
        ("Setup (h),Duration (h),Due\n2,17,2027-03-08", (), [1, 0]),
        ("Setup (h),Run time (h),Due\n2,17,2027-03-08", ("--changeovers", "5min"), [1, 0]),
        ("Visible from,Hours,Due\n2027-03-08 23:30,1,2027-03-08", (), [1, 0]),
        ("Basic start date,Hours,Due\n2027-03-09,1,2027-03-08", (), [1, 0]),
        ("Late fee,Hours,Due\n5,10,2027-03-08\n3,10,2027-03-08", (), [3, 1]),
        ("tardiness_unit_cost,Hours,Due\n5,10,2027-03-08\n3,10,2027-03-08", (), [3, 1]),
        ("CNC,Hours,Due\nHaas,10,2027-03-08\nMazak,10,2027-03-08", (), [0, 1]),
        ("Where,Hours,Due\nLaser 1,10,2027-03-08\nLaser 2,10,2027-03-08", (), [0, 1]),
        ("Phase,Hours,Due\nDone,10,2027-03-08\nOpen,10,2027-03-08", (), [0, 1]),
        ("Qty,Lot size,Cycle time (h),Due\n20,10,1,2027-03-08", (), [0, 1]),
    ],
)
def test_a_doubt_names_the_options_that_settle_it_either_way(tardy, table, options, late):
    ways = suggested(tardy(table, *START, *options))
    assert [
        tardy(table, *START, *options, *way, "--json").json["objective"] for way in ways
    ] == late


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Scheduled start", "2027-03-01 2027-03-08"),
        ("Order date", "2027-03-09 2027-03-10"),
        ("Start location", "A1 B2"),
        ("Late fee", "5 5"),
        ("Net weight", "5 6"),
        ("Unit cost", "5 6"),
        ("Priority", "Normal Normal"),
        ("Machine cost", "5 6"),
        ("Press", "P1 P1"),
        ("Material status", "Complete Open"),
        ("State", "TX DE"),
        ("Predecessor", "- -"),
        ("Operation", "10 20"),
        ("Days left", "5 6"),
    ],
)
def test_a_column_that_would_change_nothing_is_passed_on(tardy, header, cells):
    rows = (f"{name},{cell},10,2027-03-08" for name, cell in zip("AB", cells.split(), strict=True))
    plan = tardy("\n".join([f"Order,{header},Hours,Due", *rows]), *START, "--json").json
    assert (plan["objective"], len(plan["jobs"])) == (1, 2)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("Cycle time (s)\n5", "--column quantity=NAME"),
        ("Qty,Cycle time (s)\n,5\n1,5", "row 2: Qty is empty"),
        ("Qty,Cycle time (s)\n-1,5", 'row 2: Qty is "-1"'),
        ("Qty,Cycle time (h)\n9e12,1e9", "too long"),
        ("Duration,Unit\n5,MIN\n5,PC", 'row 3: Unit is "PC"'),
        ("Duration,Unit\n5,MIN\n5,", 'row 3: Duration is "5"; its unit is not known'),
        ("Duration (h),Unit\n5,MIN", "names another unit"),
        ("Qty,Unit,Duration\n5,M,5", "its unit is not known"),
        ("Qty,Hours,Remaining\n5,2,1", '"quantity_left=Remaining"'),
        ("Hours,Pinned\n1,no\n1,true", 'row 3: Pinned is "true"; a pin is the time'),
        ("Status,Hours\nDone,x\nOpen,y", 'row 3: Hours is "y"'),
        ("Production order,Machine,Hours\nA,Saw,1\nA,Mill,1", "an earlier row is another step"),
        ("Job,Saw (h),Mill (h)\nA,1,2", "tardy flowshop"),
    ],
)
def test_what_is_wrong_is_refused(table, message):
    with pytest.raises(InputError, match=message):
        orders_of(due(table))


@pytest.mark.parametrize(
    ("status", "state"),
    [
        *((s, "done") for s in ("Finished", "To Close", "REL  CNF PRT", "FREI TABG", "5 - Closed")),
        *((s, "cancelled") for s in ("Canceled", "Won't Do", "storniert", "CRTD DLFL")),
        *((s, "running") for s in ("In Progress", "in_progress", "In Arbeit")),
        *((s, "open") for s in ("Confirmed", "REL PCNF PDLV", "Not done", "Partly completed", "")),
    ],
)
def test_the_words_of_a_status(status, state):
    orders = orders_of(due(f"Order,System Status,Hours\nA,{status},1"))
    left_out, running = orders.left_out, orders.rows["in_progress"]
    found = left_out.done, left_out.cancelled, running.sum(), (~running).sum()
    assert found == tuple(state == each for each in ("done", "cancelled", "running", "open"))


@pytest.mark.parametrize(
    "table",
    [
        "Order,Done,Hours\nA,x,1\nB,,1",
        "Order,Actual finish,Hours\nA,2027-03-01,1\nB,,1",
        "Order,Status,Routing Status,Hours\nA,Released,Finished,1\nB,Released,,1",
        "Order,Status,Predecessor,Hours\nA,Done,,1\nB,Open,A,1",
    ],
)
def test_done_rows_are_left_out_by_name(table):
    orders = orders_of(due(table), required=["A"], pins={"A": "2027-03-08"})
    assert (orders.rows["name"].to_list(), orders.left_out.done_names.to_list()) == (["B"], ["A"])


def test_the_summary_counts_what_is_left_out(tardy):
    table = due("Order,Status,Plant,Hours\nA,Done,1,\nB,Cancelled,1,9\nC,Done,1,9\nD,Open,2,9")
    run = tardy(table, *START, "--where", "Plant=1")
    assert run.status == 0
    assert "0 jobs" in run.out
    assert "--where: 1." in run.out
    assert "2 done, 1 cancelled" in run.out


def test_a_machine_whose_jobs_are_done_can_still_be_down():
    table = due("Status,Machine,Hours\nDone,L1,1\nDone,Old,1\nOpen,L2,1")
    down = upload("machine,start,end\nL1,2027-03-08,2027-03-09")
    assert orders_of(table, downtime=down).shop.machines.names == ("L1", "L2")


@pytest.mark.parametrize(
    ("where", "names"),
    [
        (["Plant=1000"], "A"),
        (["plant = 1000, 2000"], "AB"),
        (["Plant!=1000"], "BC"),
        (["Plant="], "C"),
        (["Plant>1000"], "B"),
        (["Due<=2027-03-09"], "AB"),
        (["Due<2027-03-09 12:00"], "A"),
        (["Customer=alder, inc", "Hours>=1.5"], "C"),
    ],
)
def test_where(where, names):
    table = (
        'Job,Plant,Customer,Hours,Due\nA,1000,"Alder, Inc",1,2027-03-08\n'
        'B,2000,Birch,2,2027-03-09 14:00\nC,,"Alder, Inc",2,2027-03-10'
    )
    assert "".join(orders_of(table, where=where).rows["name"]) == names


def test_routing_lines_as_business_central_exports_them():
    table = due(
        "Prod. Order No.,Operation No.,Type,No.,Setup Time,Run Time,Setup Time Unit of Meas. Code,"
        "Run Time Unit of Meas. Code,Input Quantity,Lot Size,Routing Status,Act. start date\n"
        "101,10,Work Center,100,110,12,MINUTES,MINUTES,5,0,Finished,2027-03-05\n"
        "101,20,Machine Center,120,15,0.25,MINUTES,HOURS,5,1,In Progress,2027-03-08\n"
        "102,10,Work Center,100,110,12,MINUTES,MINUTES,27,0,,00.00.0000"
    )
    columns = {"per_piece": "Run Time"}
    assert lengths(table, columns=columns) == ["1h30m", "7h14m"]
    assert orders_of(table, columns=columns).shop.machines.names == ("100", "120")


def test_a_job_may_have_no_due_date():
    assert orders_of("p,d\n1,\n1,-\n1,5").rows["due"].to_list() == [None, None, 5]


def test_what_is_under_way():
    table = due(
        "Start (actual),Duration (h),Time left,Can pause\n2027-03-08 05:00,,2,no\n,3,,yes\n,3,1,"
    )
    orders = orders_of(table)
    assert orders.clock.text(orders.rows["started"]).to_list() == ["2027-03-08 05:00", None, None]
    assert "release" not in orders.headers
    assert lengths(table) == ["2h", "3h", "3h"]
    assert lengths(table, "remaining") == ["2h", None, "1h"]
    assert orders.rows["uninterrupted"].to_list() == [True, False, False]


@pytest.mark.parametrize(("header", "cells"), [("Qty done", (4, 0)), ("Remaining qty", (6, 10))])
def test_pieces_that_are_left_give_the_remaining_time(header, cells):
    table = due(f"Qty,{header},Setup (h),Cycle time (min)\n10,{cells[0]},1,5\n10,{cells[1]},1,5")
    assert (lengths(table), lengths(table, "remaining")) == (["1h50m"] * 2, ["30m", None])


@pytest.mark.parametrize(
    ("cells", "pins"),
    [("false,no", [None, None]), ("0,0", [None, None]), ("0,", [0, None]), ("no,1.5", [None, 15])],
)
def test_no_is_no_pin(cells, pins):
    table = "p,d,pinned\n" + "".join(f"1,9,{cell}\n" for cell in cells.split(","))
    assert orders_of(table).rows["pin"].to_list() == pins


@pytest.mark.parametrize(
    ("start", "cell", "zone", "first"),
    [
        ("today", "2027-03-12", "Europe/Berlin", "2027-03-09 00:00+01:00"),
        ("Tomorrow", "2027-03-12T10:00-05:00", None, "2027-03-09 00:00-05:00"),
    ],
)
def test_today_is_in_the_tables_zone(start, cell, zone, first):
    orders = orders_of(f"Hours,Due\n1,{cell}", start=start, zone=zone)
    assert orders.clock.text(pl.Series([orders.start]))[0] == first


def test_no_suggestion_makes_jobs_of_a_jobs_steps_or_windows(tardy):
    assert "--column job=" not in tardy("job,machine,p,d\nA,Saw,1,9\nA,Mill,1,9").err
    windows = "Target,r,d,p\nM42,0,5,1\nM42,10,15,1"
    [way] = suggested(tardy(windows, "--alternatives"))
    assert len(tardy(windows, "--alternatives", *way, "--json").json["jobs"]) == 1


def test_steps_may_be_planned_in_any_order_on_request(tardy):
    plan = tardy("Order,Step,p,d\nA,10,1,9\nA,20,1,9", "--column", "predecessor=", "--json").json
    assert [job["job"] for job in plan["jobs"]] == ["A/10", "A/20"]


def test_a_plan_reads_as_the_same_problem_however_often(tardy, tmp_path):
    table = due("Order,Qty,Cycle time (h)\nA,60,1\nB,70,1")
    for _ in range(3):
        options = ("--changeovers", "1h", "--machines", "1", "--explain", "--output", "plan.csv")
        plan = tardy(table, *START, *options, "--json").json
        assert (plan["objective"], set(plan["columns"])) == (
            1,
            {"job", "due", "per_piece", "quantity"},
        )
        table = (tmp_path / "plan.csv").read_text()
