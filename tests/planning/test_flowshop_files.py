import json
import re

import pandas as pd
import polars as pl
import pytest

from tardy_core import InputError
from tardy_core.planning.flowshop import ShopReading, read_shops
from tests.planning.tables import upload, workbook

TIMES = [[3, 6], [5, 2], [1, 2]]
TAILLARD = "jobs, machines, seed and bounds:\n  3  2  8736  11  10\ndurations:\n 3 5 1\n 6 2 2\n"


def shop_of(table, **options):
    [shop] = read_shops(upload(table), ShopReading(**options))
    return shop


@pytest.mark.parametrize(
    "text",
    [
        TAILLARD,
        "3 2 8736 11 10\n3 5 1\n6 2 2",
        "3 2\n3 5 1\n6 2 2",
        "3 2\r3 6\r5 2\r1 2\r",
        "\ufeff 3  2\r\n 0 3  1 6\r\n 0 5  1 2\r\n 0 1  1 2\r\n\r\n",
        "instance x\n++++\nA 3x2 instance\n3 2\n1 3 2 6\n1 5 2 2\n1 1 2 2\n++++ END ++++\n",
        "3 2\n1 3 0 6\n1 5 0 2\n1 1 0 2\n",
        "3\n2\n3\t6\t\n5\t2\t\n1\t2\t\n",
        "3,6\n5,2\n1,2\n",
        "M1\tM2\n3\t6\n5\t2\n1\t2\n",
        "job M1 M2\nA 3 6\nB 5 2\nC 1 2\n",
        ",0,1\n0,3,6\n1,5,2\n2,1,2\n",
        ",job,M1,M2\n0,A,3,6\n1,B,5,2\n2,C,1,2\n",
        "job,1,2\nA,3,6\nB,5,2\nC,1,2\n",
        "job,1st coat,Second coat\nA,3,6\nB,5,2\nC,1,2\n",
        "A,3,6\nB,5,2\nC,1,2\n",
        "Machine,A,B,C\nSaw,3,5,1\nMill,6,2,2\n",
        "Station,J1,J2,J3,Total\nSaw,3,5,1,9\nMill,6,2,2,10\n",
        ",J1,J2,J3\nSaw,3,5,1\nMill,6,2,2\n",
        "Week 12\n\nLot;Qty;Saw;Entered;Mill;Total\n7;9;3;1.3.27;6;9\n8;9;5;1.3.27;2;7"
        "\n9;9;1;1.3.27;2;3\nTotal;27;9;;10;19\n",
        "Job/Machine,M1,M2\nJ1,3,6\nJ2,5,2\nJ3,1,2\n",
        "Job \\ Machine,Saw,Mill\n7,3,6\n2,5,2\n4,1,2\n",
        "Machine,M1,M2\nJ1,3,6\nJ2,5,2\nJ3,1,2\n",
        "Machine/Job,A,B,C\nSaw,3,5,1\nMill,6,2,2\n",
        "Jobs,A,B,C\nMachine 1,3,5,1\nMachine 2,6,2,2\n",
        "Job,1,2,3\nM1,3,5,1\nM2,6,2,2\nQuantity,9,9,9\n",
        "Order,Unit 1,Tempering\nA,3,6\nB,5,2\nC,1,2\n",
        "Part,Saw,Mill\nM6,3,6\nM8,5,2\nM10,1,2\n",
        "Order,Lot size,Saw,Unit cost,Finish,Ship,Week,Net\nA,9,3,9,6,46400,9,9 €\n"
        "B,9,5,9,2,46401,9,9 €\nC,9,1,9,2,46402,9,9 €\n",
        "Order,Time (cut),Time (bend)\nA,3,6\nB,5,2\nC,1,2\n",
        "Order,Status,Cut to size,Setup\nA,,3,6\nX,Done,,\nB,,5,2\nC,,1,2\n",
        "job,machine,time\nA,1,3\nB,1,5\nA,2,6\nB,2,2\nC,1,1\nC,2,2\n",
        "Order,Op,Work centre,Hours,Customer,Text\nA,20,Mill,6,x,a\nA,10,Saw,3,x,b\n"
        "B,10,Saw,5,y,c\nB,20,mill,2,y,d\nC,10,Saw,1,z,e\nC,20,Mill,2,z,f\n",
        "Lot,Stage,Qty,Cycle time\nA,Saw,3,1\nA,Mill,3,2\nB,Saw,2,2.5\nB,Mill,2,1\n"
        "C,Saw,1,1\nC,Mill,1,2",
        json.dumps(TIMES),
        json.dumps(
            [{"job": name, "a": a, "b": b} for name, (a, b) in zip("ABC", TIMES, strict=True)]
        ),
        workbook(
            {
                "Line": [
                    ["Week 12"],
                    [],
                    [None, "Saw", "Mill"],
                    ["A", 3, 6],
                    ["B", 5, 2],
                    ["C", 1, 2],
                ]
            }
        ),
    ],
    ids=lambda text: repr(text[:25]),
)
def test_every_layout_gives_the_same_shop(text):
    assert shop_of(text).times.tolist() == TIMES


def test_frames_keep_their_names():
    frame = pd.DataFrame(TIMES, index=pd.Index(list("ABC"), name="Part"))
    for source in (frame, pl.from_pandas(frame.rename(columns=str), include_index=True)):
        [shop] = read_shops(source)
        assert (shop.times.tolist(), shop.names.to_list()) == (TIMES, ["A", "B", "C"])


def test_due_dates_and_releases_are_no_machines_and_can_be_waived():
    shop = shop_of("job,Saw,Mill,Ready,Due\nA,1,2,0,9\nB,1,2,5,9\n", columns={"release": ""})
    assert shop.machines.to_list() == ["Saw", "Mill"]
    assert (shop.dates.headers, shop.unused) == ({"due": "Due"}, ["Ready"])


def test_a_file_of_several_instances():
    shops = read_shops(upload(TAILLARD + "1 3\n4 5 6\n" + TAILLARD))
    assert [shop.times.tolist() for shop in shops] == [TIMES, [[4, 5, 6]], TIMES]
    assert [shop.instance for shop in shops] == [1, 2, 3]


@pytest.mark.parametrize(
    ("sizes", "rows", "read_as"),
    [
        ("2 2", "jobs", "job"),
        ("2 2", "machines", "machine"),
        ("2 2 1 1 1", None, "machine"),
        ("2\n2", None, "job"),
        ("2\n2", "machines", "machine"),
    ],
)
def test_a_square_matrix_is_read_as_its_layout_or_the_option_says(sizes, rows, read_as):
    shop = shop_of(f"{sizes}\n5 6\n7 8\n", rows=rows)
    assert shop.times.tolist() == ([[5, 6], [7, 8]] if read_as == "job" else [[5, 7], [6, 8]])
    assert shop.notes[0].startswith(f"Each row was read as a {read_as}.")


def test_a_machines_row_is_not_taken_for_pairs():
    assert shop_of("4 2\n1 5 2 3\n1 4 2 6\n").times.tolist() == [[1, 1], [5, 4], [2, 2], [3, 6]]


def test_a_bare_matrix_can_be_turned():
    shop = shop_of("3 5 1\n6 2 2\n", rows="machines")
    assert (shop.times.tolist(), shop.names.to_list()) == (TIMES, [0, 1, 2])


@pytest.mark.parametrize(
    ("table", "options", "first_job"),
    [
        ("job;Saw;Mill\nA;0,1;2,25", {}, ["0.1", "2.25"]),
        ("job,Saw,Mill\nA,1:30,45 min", {}, ["1:30", "0:45"]),
        ("job,Saw,Mill\nA,1:30,-\nB,1:00,0:05\nTotal,2:30,0:05", {"unit": "min"}, ["90", "0"]),
        ("job,Saw (min),Oven (h)\nA,20,1.5", {}, ["20", "90"]),
        ("job,Saw,Oven\n,min,h\nA,20,1.5", {"unit": "h"}, ["0.333333333333", "1.5"]),
        ("job,saw_min,oven_h\nA,20,1.5", {}, ["20", "90"]),
        ("job,D,H,J,Mill S,M 1,Finish\nA,1,2,3,4,5,6", {}, ["1", "2", "3", "4", "5", "6"]),
        ("job,Saw,Mill,Width\nA,1,2,30", {"machines": ["mill", "Saw"]}, ["2", "1"]),
        ("job,Qty,Saw (min/pc),Oven (h)\nA,20,0.5,1", {}, ["10", "60"]),
        ("1 2\n0.5 1.25", {}, ["0.5", "1.25"]),
    ],
)
def test_durations_are_exact_and_in_the_users_unit(table, options, first_job):
    shop = shop_of(table, **options)
    assert [shop.amount(ticks) for ticks in shop.times[0]] == first_job
    assert "Total" not in shop.names.cast(pl.String)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("2 2\n5 6\n7 8\n", "give --rows jobs or --rows machines"),
        ("3 2\n3 5 1\n", "ends after 1 rows of 2; line 1 gives 3 jobs and 2 machines"),
        ("3 2\n3 5 1\n6 2\n", "line 3 has 2 numbers"),
        ("3 2\n3 5 1\n6 2 2\n7 7 7\n", 'line 4: "7 7 7" is past the end'),
        ("3 2\n3 5 1\n6 -2 2\n", 'line 3: a duration is "-2"; a duration cannot be negative'),
        ("3 2\n3 5 1\n6 2x 2\n", 'line 3: a duration is "2x"'),
        (
            "2 3\n0 3 1 6 2 1\n1 5 0 2 2 1\n",
            "line 3: this job visits the machines in another order",
        ),
        ("100000 100000\n1 2 3\n", "past the limit of 10,000,000 operations"),
        ("job,Saw,Mill\nA,1,x\nB,1,x\nC,1,2\n", 'row 2: Mill is "x"'),
        ("Saw,Mill\nx,1\n2,1\n", 'row 2: Saw is "x"'),
        ("job,Saw,Mill\nA,1,\nB,1,2\n", "row 2: Mill is empty; write 0"),
        ("job,Saw,Mill\nA,1,=B2*2\n", "a formula has no result"),
        ("Machine,A,B\nSaw,3,x\n", 'column B: Saw is "x"'),
        ("job,Saw (min),Oven\nA,1,2\n", 'Oven is "2"; its unit is not known'),
        ("job,Saw,Mill\nA,1,1\nA,2,2\n", "an earlier job has that name"),
        (
            "job,machine,time\nA,Saw,1\nA,Mill,2\nB,Mill,1\nB,Saw,2\n",
            'row 4: machine is "Mill"; B visits Mill, Saw, but A visits Saw, Mill; in a flow shop '
            "all jobs take one route, and other shops are for tardy solve",
        ),
        ("job,machine,time\nA,Saw,1\nB,Saw,1\nB,Mill,2\n", "a duration of 0 skips a machine"),
        ("job,machine,time\nA,Saw,1\nA,Saw,2\n", "visits that machine twice"),
        ("job,p,w,d\nA,1,2,3\n", "use tardy solve"),
        ("Order,Machine,Duration (h),Due\nA,1,2,2027-03-08\n", "use tardy solve"),
        ("Order,Qty,Setup (min),Cycle time (s),Due\nA,1,2,3,4\n", "use tardy solve"),
        ("Order,Takes,Due\nA,1,2\n", "use tardy solve"),
        ("job,Saw\nA,1\nB,2\nTotal,4\n", 'row 4: job is "Total"; it is not a last row of sums'),
        ("Los,Saw\n11,1\n12,2\n13,4\n14,1\n", "Los could number the jobs or be a machine"),
        ("Los,Saw\n4711,1\n3012,2\n5013,4\n", "Los could number the jobs"),
        ("job,Saw\nA,1\nB,3\nAverage,2\n", 'job is "Average"'),
        ("1,2,3\n4,5,6\n", "could be the header or hold durations"),
        ("A,4,5,6\nB,4,5,6\nC,7,8,9,rush\n", "could be the header or hold durations"),
        ("job,Saw\n", "has no jobs"),
        ("Machine\nSaw\n", "has no jobs"),
        ("job,colour\nA,red\n", "no column holds durations"),
    ],
)
def test_what_is_unclear_is_refused(table, message):
    with pytest.raises(InputError, match=re.escape(message)):
        shop_of(table)
