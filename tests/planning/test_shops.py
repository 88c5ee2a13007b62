"""Tables with machines and changeovers, as a planner gives them and gets them back."""

import re
from decimal import Decimal
from pathlib import Path

import pandas as pd
import polars as pl
import pytest

from tardy_core import InputError
from tardy_core.planning import Planning, Reading, Upload, schedule
from tardy_core.planning.output.chart import chart
from tardy_core.planning.solve_folder import solve_files
from tests.planning.tables import jobs_of, plan_of, runs, workbook

PAINT = Path(__file__).parents[2] / "examples/paint"
TWO = "job,machine,family,p,d\nA,L1,a,2,9\nB,L1;L2,b,2,9\n"


def side(text):
    return Upload("side.csv", text if isinstance(text, bytes) else text.encode())


@pytest.mark.parametrize(
    "header",
    ["Machine", "Work centre", "WorkCenter", "Resource", "Antenna", "Arbeitsplatz", "Line"],
)
def test_machines_are_those_that_the_column_names(header):
    jobs = jobs_of(f'{header},Machine hours,due\nL10,1,9\n"l 10, L2",1,9\n,1,9\nL2;L10;L1,1,9\n')
    assert jobs.machines.names == ("L1", "L2", "L10")
    assert jobs.instance.machine.tolist() == [2, 1, -1, -1]
    assert jobs.instance.alternatives.tolist() == [[1, 0, 1, 9, 2]]


def test_machine_time_is_no_machine():
    assert "machine" not in jobs_of("Machine time,d\n3,9\n").orders.headers


@pytest.mark.parametrize(
    ("option", "cells", "names"),
    [(3, "2", "1 2 3"), ("2", "L2;L1", "L1 L2"), ("B, A", "a", "B A"), (["B", "A"], "any", "B A")],
)
def test_machines_by_number_or_name(option, cells, names):
    assert jobs_of(f"machine,p,d\n{cells},1,2\n", machines=option).machines.names == (
        *names.split(),
    )


def test_the_jobs_header_for_machines_holds_in_the_other_tables():
    down = side("laser,start,end\nB,1,2\n")
    jobs = jobs_of("Laser,p,d\nA;B,1,9\n", columns={"machine": "Laser"}, downtime=down)
    assert jobs.instance.downtime.tolist() == [[1, 1, 2]]


def test_one_named_machine_is_the_same_instance_as_none():
    state = side("machine,free\nL1,3\n")
    named = jobs_of("machine,p,d\nL1,2,9\n,1,5\n", initial_state=state)
    assert named.instance == jobs_of("p,d\n2,9\n1,5\n", start=3).instance
    assert named.instance.features == []


def test_each_machine_may_have_its_own_window_and_equal_ones_become_one():
    table = "job,machine,p,d\nA,L1,5,4\nA,L2,3,4\nB,L2,4,4\nB,L1,4,4\n"
    plan = plan_of(table, alternatives=True)
    assert plan.jobs.instance.window_machine.tolist() == [1, -1, 0]
    assert plan.rows["row", "machine", "tardy"].rows() == [(1, 1, False), (3, 0, False)]


@pytest.mark.parametrize(
    "changeovers",
    [
        side("from,to,duration\na,b,0.5\nB,A,1.5\nz,a,7\n"),
        side("Changeovers\n\nFrom family;To family;Set-up (min)\na;b;30\nb;a;90,0\n"),
        side("Changeovers,2027\n,b,a\na,30 min,-\nb,,1:30\n"),
        side("b,from,a,Remarks\n0.5,a,0,checked\n0,b,1.5,\n"),
        side("Per line\nMachine,From,a,b\nL1,a,0,0.5\nL1,b,1.5,0\n"),
        side("from \\ to (min)\ta\tb\na\t0\t30\nb\t90\t0\n"),
        side(workbook({"Times": [[None, "a", "b"], ["a", 0, 0.5], ["b", 1.5, 0]]})),
    ],
)
def test_changeovers_are_read_on_the_durations_scale(changeovers):
    for due in ("9", "2027-03-08"):
        jobs = jobs_of(f"family,hours,due\na,1,{due}\nb,1,{due}\n", changeovers=changeovers)
        assert (2 * jobs.instance.setups / jobs.instance.duration[0]).tolist() == [[0, 1], [3, 0]]


def test_a_machines_own_changeover_comes_first_and_none_is_needed_that_cannot_occur():
    rows = side("from,to,duration,machine\na,b,1,\nb,a,2,L1\nb,b,3,L2\n")
    assert jobs_of(TWO, changeovers=rows).instance.setups.tolist() == [
        [[0, 1], [2, 0]],
        [[0, 1], [0, 3]],
    ]


def test_a_flat_time_is_between_families_or_else_between_all_jobs():
    assert jobs_of(TWO, changeovers="1.5").instance.setups.tolist() == [[0, 15], [15, 0]]
    assert runs(plan_of("minutes,d\n5,5\n5,40\n", changeovers="0.5h"))["2"] == ("35", "40")
    assert jobs_of(TWO).orders.unused == ["family"]


def test_no_set_up_lies_before_the_start():
    options = {"changeovers": 3, "start": 10, "machines": 1}
    table = "job,family,p,d\nA,a,2,99\nB,b,2,99\n"
    state = side("family,free\nc,0\n")
    assert min(runs(plan_of(table, initial_state=state, **options)).values()) == ("13", "15")
    assert runs(plan_of(table, pins={"A": 0}, initial_state=state, **options))["B"] == ("13", "15")


def test_a_pin_can_name_its_machine():
    plan = plan_of(TWO, pins={"B": "1@l1"})
    assert plan.rows["machine", "start"].rows() == [(0, 3), (0, 1)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"machines": "L1,L3"}, 'jobs.csv, row 3: machine is "L1;L2"; the machines are L1, L3'),
        ({"machines": 3}, 'row 2: machine is "L1"; the machines are 1, 2, 3'),
        ({"machines": 0}, "from 1 to 1,000"),
        ({"machines": "L1,l1"}, "names that differ"),
        ({"downtime": side("machine,start,end\nL9,1,2")}, 'side.csv, row 2: machine is "L9"'),
        ({"calendar": "L9=8-16", "dates": "epoch", "unit": "s"}, '--calendar is "L9"'),
        ({"calendar": "L1=8-16; L1,L2=9-17", "dates": "epoch", "unit": "s"}, "two calendars"),
        ({"pins": {"A": "1@L2"}}, "row 2: .*cannot run on the machine that it is pinned to"),
        ({"pins": {"A": "1@L9"}}, '--pin is "L9"'),
        ({"pins": {"B": 1}, "start": 2, "changeovers": 1}, "row 3: .*say where it runs"),
        ({"pins": {"A": 1}, "initial_state": side("machine,free\nL1,2")}, "row 2: .*not yet free"),
        ({"initial_state": side("machine,free\nL1,2\nl1,3")}, "side.csv, row 3: .*earlier row"),
        ({"initial_state": side("machine,colour\nL1,2")}, "needs a column family or free"),
        ({"changeovers": side("from,to,duration\na,b,1")}, "row 2: .*from b to a, .* on L1"),
        (
            {"changeovers": side(",a,c\na,0,1\nc,1,0"), "initial_state": side("family\nc")},
            'row 3: family is "b"; side.csv has no changeover from a to b',
        ),
        ({"changeovers": side(",a,b\na,0,x\nb,1,0")}, 'side.csv, row 2, column b: .* is "x"'),
        ({"changeovers": side("from,to,duration\na,b,1\nA,b,2")}, "side.csv, row 3: .*another"),
        ({"changeovers": side("from,to,duration\na,b,-1")}, "row 2: .*cannot be negative"),
        ({"changeovers": side("from,to,duration,machine\na,b,1,L9")}, 'row 2: machine is "L9"'),
        ({"changeovers": side("x,y\n1,2")}, "needs the columns from, to and duration"),
        ({"changeovers": side(",a\na,1"), "columns": {"family": ""}}, "--column family=NAME"),
        ({"changeovers": "30min"}, "its unit is not known"),
    ],
)
def test_what_is_wrong_is_refused_by_its_row(options, message):
    with pytest.raises(InputError, match=message):
        jobs_of(TWO, **options)


def test_a_job_needs_one_family():
    for rows, message in (
        ("A,a,1,2\nB,,1,2", "every job needs one"),
        ("A,a,1,2\nA,b,1,3", "another"),
    ):
        with pytest.raises(InputError, match=f"row 3: .*{message}"):
            jobs_of(f"job,family,p,d\n{rows}\n", changeovers=1, alternatives=True)


def test_machines_set_ups_and_loads_are_in_the_output(tardy, tmp_path):
    (tmp_path / "down.csv").write_text("machine,start,end\nL1,4,5\n")
    table = "job,machine,family,r,p,d\nA,L1,a,0,2,2\nB,L1,b,5,2,9\nC,L2,a,0,1.5,9\n"
    options = "--changeovers", "1.5", "--downtime", "down.csv", "--machines", "L1,L2,L3"
    answer = tardy(table, *options, "--json").json
    assert [(each["machine"], each["load"], each["changeover"]) for each in answer["machines"]] == [
        ("L1", 4, 1.5),
        ("L2", 1.5, 0),
        ("L3", 0, 0),
    ]
    fields = "machine", "setup", "setup_start", "setup_end", "start"
    assert [answer["jobs"][1][name] for name in fields] == ["L1", 1.5, Decimal("2.5"), 4, 5]
    out = tardy(table, *options).out
    assert "L1: 2 jobs, load 4, changeovers 1.5, done at 7.\n" in out
    assert re.search(r"L1 +B +1.5 +2.5 +5 +7 +9 +on time\nL2 +C", out)
    assert tardy(table, "--changeovers", "down.csv", "-o", "down.csv").err.count("is an input")


@pytest.mark.parametrize(
    ("suffix", "header"),
    [("csv", "Machine"), ("json", "Machine"), ("xlsx", "Work centre"), ("parquet", "Work centre")],
)
def test_an_output_can_be_planned_again_and_again(tardy, tmp_path, suffix, header):
    table = (
        f"job,{header},family,hours,due\nA,L1,a,2,2027-03-08\nB,L1;L2,b,23,2027-03-08\n".encode()
    )
    for _ in range(3):
        options = "--changeovers=1h", "--start=2027-03-08", "--json", f"--output=plan.{suffix}"
        answer = tardy(table, *options).json
        assert answer["columns"]["machine"].startswith(header)
        assert [job["machine"] for job in answer["jobs"]] == ["L1", "L2"]
        table = (tmp_path / f"plan.{suffix}").read_bytes()


def test_an_earlier_plans_machines_count_only_if_no_others_are_given(tardy, tmp_path):
    tardy("p,d\n2,2\n2,2\n", "--machines=2", "--output=plan.csv")
    plan = (tmp_path / "plan.csv").read_text()
    assert sorted(jobs_of(plan).instance.machine) == [0, 1]
    assert jobs_of(plan, machines=3).instance.machine.tolist() == [-1, -1]


def test_a_frame_gets_its_machines():
    frame = pd.DataFrame({"machine": [1, None, 2], "p": [2, 1, 1], "d": [2, 3, 1]})
    plan = schedule(frame, Reading(changeovers=1))
    assert plan[["machine", "setup", "start"]].to_numpy().tolist() == [
        ["1", 0, 0],
        ["2", 1, 2],
        ["2", 0, 0],
    ]


def test_the_chart_has_a_lane_a_machine_and_work_pauses_in_closed_hours():
    plan = plan_of(
        "job,machine,family,hours,due\nA,<b>,a,1,2027-03-08 09:00\nB,<b>,b,8,2027-03-09\n",
        machines="idle,<b>",
        start="2027-03-08 08:00",
        changeovers="1h",
        calendar="<b>=08:00-16:00",
        downtime=side("machine,start,end\nidle,2027-03-08 10:00,2027-03-08 11:00\n"),
    )
    figure = chart(plan)
    bars = {trace.name: list(zip(trace.y, trace.base, strict=True)) for trace in figure.data}
    assert figure.layout.yaxis2.categoryarray == ("idle", "&lt;b&gt;")
    hours = {
        kind: [(lane[0], start.day, start.hour) for lane, start in own]
        for kind, own in bars.items()
    }
    assert hours == {
        "on time": [("&", 8, 8), ("&", 8, 10), ("&", 9, 8)],
        "set-up": [("&", 8, 9)],
        "closed": [("&", 8, 16)],
        "downtime": [("i", 8, 10)],
    }


def test_a_folders_settings_name_files_beside_them(tmp_path, monkeypatch):
    monkeypatch.setattr("tardy_core.planning.tables.folders.QUIET_SECONDS", 0)
    for file in PAINT.iterdir():
        (tmp_path / file.name).write_bytes(file.read_bytes())
    (tmp_path / "settings.toml").write_text(
        'machines = ["L1", "L2", "L3"]\nchangeovers = "changeovers.csv"\n'
        'initial_state = "state.csv"\ndowntime = "downtime.csv"\n'
    )
    [row] = solve_files(tmp_path, Planning(), ".csv", lambda *progress: None)
    assert (row["name"], row["outcome"]) == ("orders.csv", "optimal")
    assert pl.read_csv(tmp_path / "schedules/orders.csv.schedule.csv")["setup_start"].count()
    for settings in ("changeovers = 30", 'changeovers = "30min"', "machines = 3"):
        (tmp_path / "settings.toml").write_text(settings)
        assert Reading.load(tmp_path / "settings.toml").files == []
