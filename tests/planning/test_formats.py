"""The same jobs, saved in the ways that people and programs save them."""

import io
import json
import zipfile
from datetime import date, datetime, time, timedelta
from pathlib import Path

import openpyxl
import polars as pl
import pytest

from tardy_core import InputError
from tardy_core.planning import Reading, Upload, read_jobs
from tardy_core.planning.tables.sources import read_text
from tests.planning.tables import jobs_of, read, workbook

PLAIN = "job,release,duration,due\nLüfter,0,1.5,1200\nNabe,2,3,9\n"
BODY = PLAIN.partition("\n")[2]
JOBS = [("Lüfter", "0", "1.5", "1200"), ("Nabe", "2", "3", "9")]
FRAME = pl.read_csv(PLAIN.encode())
ROWS = [FRAME.columns, *FRAME.rows()]


def parquet(frame):
    frame.write_parquet(file := io.BytesIO())
    return file.getvalue()


SAME = {
    "plain": PLAIN,
    **{name: PLAIN.encode(name) for name in ("utf-8-sig", "utf-16", "cp1252")},
    "windows": PLAIN.replace("\n", "\r\n"),
    "old mac": PLAIN.replace("\n", "\r"),
    "decomposed accents": PLAIN.replace("ü", "u\u0308"),
    "tabs": PLAIN.replace(",", "\t"),
    "spaces": PLAIN.replace(",", " , "),
    "only spaces": PLAIN.replace(",", " "),
    "aligned": "Jobs due\njob   Release date  p  Due date\n-----\n" + BODY.replace(",", "   "),
    "quotes among spaces": PLAIN.replace(",", " ").replace("due", '"Due date"'),
    "title with roles": "job release duration due weight\n" + PLAIN,
    "european": PLAIN.replace(",", ";").replace("1.5", "1,5").replace("1200", "1.200"),
    "padded quotes": PLAIN.replace("Nabe,", '"Nabe"  , '),
    "thousands": PLAIN.replace("1200", '"1,200"'),
    "exponents": PLAIN.replace("1200", "1.2E+03"),
    "titles": "Week 10; line 2, press\n\n,,\n" + PLAIN,
    "separator line": "sep=,\n" + PLAIN,
    "empty rows and columns": PLAIN.replace("\n", ",,\n,,,,,\n \n"),
    "units row": PLAIN.replace("due\n", "due\n,h,[h],h\n"),
    "lone dash": PLAIN.replace("due\n", "due\n-,,,\n"),
    "total": PLAIN + "Total,,4.5,\n",
    "total of everything": PLAIN + "Sum,2,4.5,1209\n",
    "markdown": "```\n|job|r|p|d|\n|--|--|--|--|\n|Lüfter|0|1.5|1200|\n|Nabe|2|3|9|\n```\n",
    "inch marks": 'job,r,p,d,part\nLüfter,0,1.5,1200,5" pipe\nNabe,2,3,9,"a\nb"\n',
    "json records": FRAME.write_json(),
    "json lines": FRAME.write_ndjson(),
    "json columns": json.dumps(FRAME.to_dict(as_series=False)),
    "json wrapped": json.dumps({"week": 10, "tags": ["a"], "jobs": FRAME.to_dicts()}),
    "json rows": json.dumps(ROWS),
    "json by name": FRAME.to_pandas().set_index("job").to_json(orient="index"),
    **{f"pandas {o}": FRAME.to_pandas().to_json(orient=o) for o in ("columns", "split", "table")},
    "parquet": parquet(FRAME),
    "workbook": workbook({"Jobs": ROWS}),
    "xls": Path(__file__).with_name("jobs.xls").read_bytes(),
    "later sheet": workbook({"Notes": [["Due soon"]], "Jobs": [[], *([None, *r] for r in ROWS)]}),
}


@pytest.mark.parametrize("table", SAME.values(), ids=SAME)
def test_every_way_of_saving_gives_the_same_jobs(table):
    assert read(table) == JOBS


@pytest.mark.parametrize(
    "header",
    [
        "JOB,Release Date,Processing time,DUE_DATE",
        "Order no.,Ready,Run time,Deadline",
        "j,r_j,p_j,d_j",
        "Order #,earliestStart,Est. duration,Order due date",
        "Auftrag,Freigabe,Dauer,Termin",
    ],
)
def test_usual_headers_are_recognised(header):
    assert read(PLAIN.replace("job,release,duration,due", header)) == JOBS


def test_spaces_inside_quotes_are_kept():
    table = 'job,p,d,part\nA,1,5,"a ""b"" , c" \nB,1,5,5" ,\n'
    assert jobs_of(table).orders.table.cells["part"].to_list() == ['a "b" , c', '5" ']


def test_other_headers_are_mapped_and_the_rest_left_alone():
    table = "Lot,Takes,Due,Until,Lead time,Weight (kg),Order date\nA,2,1,5,9,40,3\n"
    orders = jobs_of(table, columns={"job": "lot", "duration": "Takes", "due": "Until"}).orders
    assert orders.headers == {"job": "Lot", "duration": "Takes", "due": "Until"}
    assert orders.unused == ["Due", "Lead time", "Weight (kg)", "Order date"]


@pytest.mark.parametrize("last", ["Total,2,7,x", "Total,2,7,", "B,1,7,Total"])
def test_a_job_or_its_customer_may_be_called_total(last):
    assert len(read(f"job,p,d,customer\nA,1,5,Shell\n{last}\n")) == 2


@pytest.mark.parametrize("header", ["Required date", "Required by"])
def test_a_required_date_is_a_due_date_and_no_flag(header):
    assert jobs_of(f"p,{header}\n1,5\n").orders.headers["due"] == header
    assert jobs_of(f"p,d,{header}\n1,5,6\n").orders.unused == [header]


def test_priorities_count_only_as_they_are_said_to():
    table = "p,d,Priority\n1,5,1.0\n1,5,2\n"
    assert jobs_of(table, columns={"weight": "Priority"}).instance.weight.tolist() == [1, 2]
    assert jobs_of(table, weights={"1": 5, "2": 3}).instance.weight.tolist() == [5, 3]
    with pytest.raises(InputError, match="rank or a weight"):
        jobs_of(table)
    with pytest.raises(InputError, match='row 3: Priority is "2"; --weights gives it none'):
        jobs_of(table, weights={"1": 5})


def test_a_workbooks_names_keep_the_zeros_that_they_show():
    rows = [[], [None, "job", "p", "d"], [None, (7, "000"), 1, 5], [None, 7, 1, 5]]
    assert [row[0] for row in read(workbook({"Jobs": rows}))] == ["007", "7"]


def test_a_formula_that_was_never_calculated_is_text():
    assert read(workbook({"Jobs": [["job", "p", "d"], ["=1+1", 1, 5]]}))[0][0] == "=1+1"
    book = openpyxl.Workbook()
    for row in (rows := [["p", "d"], [1, 5], ["=A2", "=B2"]]):
        book.active.append(row)
    book.save(file := io.BytesIO())
    for saved in (file.getvalue(), workbook({"Jobs": rows})):
        with pytest.raises(InputError, match=r'row 3: d is "=B2".*formula'):
            jobs_of(saved)


def test_names_stay_as_written_and_rows_without_one_are_numbered():
    assert [row[0] for row in read("job,p,d\n007,1,2\n1.10,1,2\n,1,2\nNA,1,2\n")] == [
        "007",
        "1.10",
        "row 4",
        "NA",
    ]
    assert [row[0] for row in read("p,d\n1,2\n1,2\n")] == ["1", "2"]


@pytest.mark.parametrize("date_1904", [False, True])
def test_a_workbooks_times_mean_what_their_cells_show(date_1904):
    moment, day = "yyyy-mm-dd hh:mm", "dd.mm.yyyy"
    noisy = datetime(2027, 3, 1, 7, 59, 59, 712_000)
    rows = [
        ["job", "release", "duration (h)", "due"],
        ["A", (noisy, moment), (time(1, 30), "h:mm"), (date(2027, 3, 2), day)],
        ["B", (date(2027, 3, 1), day), (timedelta(hours=30), "[h]:mm"), (date(2027, 3, 2), moment)],
        ["C", "2027-03-01 09:00", 1 / 3, (datetime(2027, 3, 2, 10), moment)],
    ]
    assert read(workbook({"Jobs": rows}, date_1904=date_1904)) == [
        ("A", "2027-03-01 08:00", "1h30m", "2027-03-03 00:00"),
        ("B", "2027-03-01 00:00", "30h", "2027-03-02 00:00"),
        ("C", "2027-03-01 09:00", "20m", "2027-03-02 10:00"),
    ]


def test_a_stored_number_is_not_read_like_the_text_beside_it():
    rows = [["p", "d"], [1.125, "2,5"]]
    assert read(workbook({"Jobs": rows})) == [("1", "0", "1.125", "2.5")]


def sheet(rows, merged=(), hidden=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    for row in hidden:
        book.active.row_dimensions[row].hidden = True
    book.save(file := io.BytesIO())
    return file.getvalue()


def test_a_merged_cell_holds_for_each_of_its_rows():
    rows = [
        [],
        [None, "Due"],  # A title across the table, two rows high.
        [],
        [None, "job", "release", "duration", "due"],
        [None, None, None, "min"],
        [None, "A", 10, 60, 12],
        [None, "B", None, 30, 13],
        [None, "C", None, 90],
        [None, "D", 1, 6, 2],  # Two rows high.
    ]
    merged = "B2:E3 B4:B5 C4:C5 E4:E5 C6:C7 E7:E8 B9:B10 C9:C10 D9:D10 E9:E10"
    rows += [[], [None, "E", None, 3, 4]]
    assert read(sheet(rows, merged.split())) == [
        ("A", "10", "60", "12"),
        ("B", "10", "30", "13"),
        ("C", "0", "90", "13"),
        ("D", "1", "6", "2"),
        ("E", "0", "3", "4"),
    ]


def test_a_row_of_numbers_is_kept_even_if_it_repeats_the_header():
    assert read("1,2\n1,2\n", columns={"duration": "1", "due": "2"}) == [("1", "0", "1", "2")]


def test_hidden_rows_are_planned_with_a_note():
    orders = jobs_of(sheet([["Title"], ["p", "d"], *[[1, 5]] * 3], hidden=[1, 4, 5, 9])).orders
    assert len(orders.rows) == 3
    assert orders.notes == ("Rows that are hidden or filtered out count too: row 4 and 1 more.",)


@pytest.mark.parametrize("date_1904", [False, True])
@pytest.mark.parametrize("hours", [1415, 1416, 1440, 1452, 1464, 36_000, 48_000])
def test_a_workbooks_elapsed_hours_may_run_to_years(hours, date_1904):
    rows = [["p", "d"], [(hours / 24, "[h]:mm"), (date(2027, 3, 1), "dd.mm.yyyy")]]
    assert read(workbook({"Jobs": rows}, date_1904=date_1904))[0][2] == f"{hours}h"


def test_a_workbooks_negative_time_is_refused():
    with pytest.raises(InputError, match='"-0:30:00"; a duration cannot be negative'):
        jobs_of(workbook({"Jobs": [["p", "d"], [(-1 / 48, "[h]:mm"), "8:00"]]}))


MIDNIGHTS = pl.DataFrame({"hours": 1, "due": [datetime(2027, 3, 8), datetime(2027, 3, 9)]})


@pytest.mark.parametrize(
    "table",
    [
        MIDNIGHTS.write_csv(),
        MIDNIGHTS.write_json(),
        parquet(MIDNIGHTS),
        sheet([MIDNIGHTS.columns, *MIDNIGHTS.rows()]),
        MIDNIGHTS.with_columns(pl.col("due").dt.epoch("ms")).write_json(),
        "hours,due\n1,08/Mar/27 12:00 AM\n1,09/Mar/27\n",
    ],
    ids=["csv", "json", "parquet", "workbook", "epoch", "mixed"],
)
def test_due_dates_that_are_all_midnight_are_whole_days(table):
    assert [row[3][:16] for row in read(table)] == ["2027-03-09 00:00", "2027-03-10 00:00"]


def test_among_spaces_a_date_keeps_its_time_and_a_header_its_unit():
    table = 'job duration (h) due\n"A 1" 1,5 2027-03-08 06:00\n'
    assert read(table, start="2027-03-01") == [
        ("A 1", "2027-03-01 00:00", "1h30m", "2027-03-08 06:00")
    ]


@pytest.mark.parametrize(
    "words", ["Frühester Start;Rüstzeit", "Tâche;Début", "Größe;Länge", "Año;Límite", "°C;µm £"]
)
def test_a_few_accents_are_windows_1252(words):
    table = f"p;d;{words}\n" + "1;15.03.2027;10;20\n" * 6
    assert read_text(Upload("jobs.csv", table.encode("cp1252"))) == table


def test_other_code_pages_are_named():
    assert read("job,p,d\n歯車,1,5\n".encode("cp932"), encoding="cp932")[0][0] == "歯車"


def test_the_sheet_can_be_named():
    book = workbook({"Old": [["p", "d"], [1, 2]], "New": ROWS})
    assert read(book, sheet="Old") == [("1", "0", "1", "2")]
    assert '"New" was read' in jobs_of(book).orders.notes[0]


def swollen_workbook():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("xl/sharedStrings.xml", "")
        archive.infolist()[0].file_size = 2**31 - 1
    return file.getvalue()


REFUSED = [
    ("job,p,d\nA,3,9\n\nB,soon,8\n", 'jobs.csv, row 4: p is "soon"'),
    ("job,p,d\nA,-3,9\n", 'row 2: p is "-3"; a duration cannot be negative'),
    ("job,d,p\nA,3\n", "row 2: p is empty"),
    ("job,p,d\nA,3,inf\n", 'd is "inf"'),
    ("job r p d\nA 0 1 5\nB   1 5\n", 'row 3: the first cell is "B"; the row has fewer cells'),
    ("job p Due date\nA 1h 2027-03-08 06:00\n", "quotes around a header"),
    ("job p d\nBig one 1 5\n", "row 2: a cell past the last column"),
    ("job,p,d\nA,1,5,9\n", "row 2: a cell past the last column"),
    ('job,p,d\n"A,1,5\nB,1,5\n', "unclosed quote"),
    ("job,p,d\nA,1,5\nA,2,9\n", 'row 3: job is "A".*--alternatives'),
    ("Lot,Takes,Until\nA,1,5\n", "--column duration=NAME --column due=NAME.*Lot, Takes, Until"),
    ("p,Due,Due date\n1,5,6\n", "due could be Due or Due date"),
    ("p,d,w\n1,5,High\n", "--weights"),
    ("p,d,w\n1,5,-1\n", "cannot be negative"),
    ("p,d,required\n1,5,maybe\n", "yes or no"),
    ("p;d\n1;1.200\n", "--decimal"),
    ("p\td\n1\t1.250\n", "decimals or thousands"),
    ("p,Due date,Due time\n1,2027-03-15,8\n", "it must be a time of day"),
    (b"\xd0\xcf\x11\xe0 locked", "with no password"),
    (workbook({"Jobs": [["p", "d"], [1, "1.200"]]}), "--decimal point"),
    ("job,p,d\nD,,\nE,1,2\n", "row 2: p is empty;"),
    ("p,d\n1,1e19\n", "past 2\\^63"),
    ("p,d\n1e-30,1\n", "at most 18 decimals"),
    (" \n", "is empty"),
    (",,\n,,\n", "is empty"),
    ('[{"p": 1, "d": 2},]', "line 1: this is not valid JSON"),
    ('{"p": [1, 2], "d": [3]}', "p has 2, d has 1"),
    (b"PK\x03\x04 cut short", "cannot be read as a workbook"),
    (b"PAR1 cut short", "cannot be read as Parquet"),
    (b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00\xff", "cannot be read as text"),
    (workbook({"Jobs": [[], ["p", "d", "w"], [1, 2, "#N/A"]]}), 'row 3: w is "#ERROR"'),
    (workbook({"Jobs": []}), "is empty"),
    (swollen_workbook(), "1,024 MB unpacked"),
    ("p,d" + "," * 3000, "2,000 columns"),
    (parquet(pl.select(p=pl.repeat(1, 1_000_001), d=1)), "1,000,000 rows"),
]


@pytest.mark.parametrize(("table", "message"), REFUSED, ids=[case[1] for case in REFUSED])
def test_what_cannot_be_read_is_named(table, message):
    with pytest.raises(InputError, match=message):
        jobs_of(table)


def test_a_huge_file_is_refused_unread(tmp_path):
    with (path := tmp_path / "huge.csv").open("wb") as file:
        file.truncate(2**32)
    with pytest.raises(InputError, match="256 MB"):
        read_jobs(path)


def test_options_come_from_a_settings_file(tmp_path):
    path = tmp_path / "settings.toml"
    path.write_text('downtime = "down.csv"\nstart = 2\n[weights]\nHigh = 2.5\n')
    (tmp_path / "down.csv").write_text("From,To\n3,4\n")
    instance = read_jobs(Upload("a", b"p,d,w\n1,9,high\n"), Reading.load(path)).instance
    assert (instance.release.tolist(), instance.weight.tolist()) == ([2], [25])
    assert instance.downtime.tolist() == [[0, 3, 4]]
