"""Small files that unpack to a great deal are refused, and what lies beside a table is not."""

import io
import re
import zipfile

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tardy_core import InputError
from tardy_core.planning.flowshop import read_shops
from tests.planning.tables import jobs_of, read, upload, workbook

ROWS = [["p", "d", "note"], [1, 5, "x" * 32_000]]
JOBS = [("1", "0", "1", "5")]
FAR = '<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>'
BLANK = '<row r="1048576"><c r="XFD1048576" s="0"/></row>'
SPILL = '<row r="3"><c r="A3" t="e" vm="1"><f>A1:A2</f><v>#SPILL!</v></c></row>'


def with_rows(rows, sheet=1, dimension="", hidden=False):
    """A workbook of jobs and notes, with this XML at the end of a sheet."""
    plain = zipfile.ZipFile(io.BytesIO(workbook({"Jobs": ROWS, "Notes": [["Call Ada"]]})))
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for member in plain.namelist():
            xml = plain.read(member).decode()
            if member.endswith(f"sheet{sheet}.xml"):
                xml = re.sub("<dimension .*?>", dimension, xml)
                xml = xml.replace("</sheetData>", f"{rows}</sheetData>")
            if hidden:
                xml = xml.replace('name="Notes"', 'name="Notes" state="hidden"')
            archive.writestr(member, xml)
    return file.getvalue()


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (FAR, "2,000 columns"),
        (FAR.replace("XFD", "ZZ"), "50,000,000 cells"),
        ('<row r="1048576">' + "<c><v>1</v></c>" * 100 + "</row>", "50,000,000 cells"),
        ('<row><c t="s"><v>3</v></c></row>' * 40_000, "1,024 MB unpacked"),
    ],
    ids=["far", "sparse", "no addresses", "shared text"],
)
def test_a_sheet_is_measured_by_its_cells(rows, message):
    with pytest.raises(InputError, match=f'sheet "Jobs", is past the limit of {message}'):
        jobs_of(with_rows(rows, dimension='<dimension ref="A1:C2"/>'))


def test_blanks_and_the_errors_of_other_sheets_do_not_count():
    for rows, sheet in ((BLANK, 1), (BLANK, 2), (SPILL, 2)):
        assert read(with_rows(rows, sheet, '<dimension ref="A1:XFD1048576"/>')) == JOBS


def test_a_sheet_that_is_not_read_has_no_limits():
    assert read(with_rows(FAR, 2), sheet="Jobs") == read(with_rows(FAR, 2, hidden=True)) == JOBS


def test_a_new_kind_of_error_is_named_like_any_other():
    with pytest.raises(InputError, match='row 3: p is "#ERROR"'):
        jobs_of(with_rows(SPILL.replace("</row>", '<c r="B3"><v>5</v></c></row>')))


SHARED = pa.DictionaryArray.from_arrays([0] * 100, ["x" * 32_000])


@pytest.mark.parametrize(
    ("note", "options"),
    [
        (SHARED, {}),
        (SHARED, {"store_schema": False}),
        (pa.ListArray.from_arrays(range(101), pa.StructArray.from_arrays([SHARED], ["a"])), {}),
        (
            SHARED.cast(pa.string()),
            {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"},
        ),
    ],
    ids=["categories", "text", "nested", "delta"],
)
def test_parquets_shared_text_counts_in_each_cell(monkeypatch, note, options):
    monkeypatch.setattr("tardy_core.planning.limits.MAX_UNPACKED_MEGABYTES", 1)
    pq.write_table(pa.table({"note": note}), file := io.BytesIO(), **options)
    with pytest.raises(InputError, match="1 MB unpacked"):
        jobs_of(file.getvalue())


def test_a_row_is_refused_before_it_is_split(monkeypatch):
    monkeypatch.setattr("tardy_core.planning.tables.delimited.MAX_ROW_CHARACTERS", 100)
    assert len(read("p,d\n" + "1,5\n" * 100)) == 100
    for row in ("," * 200, '"\n",' * 50):
        with pytest.raises(InputError, match=r"line \d+ is past the limit of 100 characters a row"):
            jobs_of(f"p,d\n{row}")


def test_values_are_counted_before_they_are_parsed(monkeypatch):
    for module in ("tables.records", "flowshop.reading.matrices"):
        monkeypatch.setattr(f"tardy_core.planning.{module}.MAX_VALUES", 100)
    assert read(pl.DataFrame({"p": 1, "d": 5, "note": '",[' * 200}).write_json()) == JOBS
    with pytest.raises(InputError, match="100 values"):
        jobs_of("[" + "{}," * 100)
    with pytest.raises(InputError, match="100 values"):
        read_shops(upload("2 2\n" + "1 " * 100))
