import csv
import io
import json

import duckdb
import pytest
from typer.testing import CliRunner

from tardy_cli.main import app
from tardy_core import InputError
from tardy_core.warehouse.database import open_workspace

AWKWARD = """
SELECT '[red]a,"b"' || chr(10) || chr(27) AS text, '=1+1' AS formula, -2 AS number, NULL AS nothing,
       [1, 2] AS list, 1.5 AS decimal, TIMESTAMPTZ '2030-01-07 08:00:00+00' AS moment
"""


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return open_workspace(tmp_path_factory.mktemp("workspace"), create=True)


@pytest.fixture
def sql(workspace):
    def invoke(*arguments):
        options = ["--workspace", str(workspace.root)]
        return CliRunner().invoke(app, ["sql", *arguments, *options], catch_exceptions=False)

    return invoke


def test_every_view_and_column_has_a_comment(workspace):
    bare = """
        SELECT view_name, NULL FROM duckdb_views() WHERE NOT internal AND comment IS NULL
        UNION ALL
        SELECT table_name, column_name FROM duckdb_columns() WHERE NOT internal AND comment IS NULL
    """
    with duckdb.connect(workspace.database, read_only=True) as shell:
        assert shell.sql(bare).fetchall() == []
        assert len(shell.sql("FROM duckdb_columns() WHERE table_name = 'jobs'").fetchall()) == 8


def test_without_a_query_the_views_are_listed(sql):
    assert "One row for each job of each instance" in sql().stdout


def test_a_table_shows_text_as_text(sql):
    *_, row = sql(AWKWARD).stdout.strip().splitlines()
    assert row.split()[:4] == [r'[red]a,"b"\n\x1b', "=1+1", "-2", "NULL"]


def test_csv_keeps_values_and_disarms_formulas(sql):
    assert list(csv.reader(io.StringIO(sql(AWKWARD, "--csv").stdout))) == [
        ["text", "formula", "number", "nothing", "list", "decimal", "moment"],
        ['[red]a,"b"\n\x1b', "'=1+1", "-2", "", "[1, 2]", "1.5", "2030-01-07 08:00:00+00"],
    ]


def test_json_keeps_types(sql):
    (row,) = json.loads(sql(AWKWARD, "--format", "json").stdout)
    assert list(row.values()) == [
        '[red]a,"b"\n\x1b',
        "=1+1",
        -2,
        None,
        [1, 2],
        1.5,
        "2030-01-07 08:00:00+00",
    ]


def test_json_has_null_for_what_it_cannot_say(sql):
    printed = sql("""SELECT 0 / 0 AS a, [-1 / 0] AS b, '"NaN' AS NaN""", "--json").stdout
    assert json.loads(printed) == [{"a": None, "b": [None], "NaN": '"NaN'}]


def test_no_rows_still_have_their_columns(sql):
    assert sql("SELECT run_id, status FROM runs", "--csv").stdout == "run_id,status\n"
    assert json.loads(sql("FROM runs", "--json").stdout) == []
    assert "status" in sql("FROM runs").stdout


def test_many_rows_are_streamed_in_order_but_cut_short_in_a_table(sql):
    many = "SELECT range AS n FROM range(25000) ORDER BY n DESC"
    expected = list(reversed(range(25_000)))
    assert [row["n"] for row in json.loads(sql(many, "--json").stdout)] == expected
    assert sql(many, "--csv").stdout.split() == ["n", *map(str, expected)]
    table = sql(many)
    assert table.stdout.split()[-1] == "24000"
    assert "the first 1,000 rows" in table.stderr


@pytest.mark.parametrize("output", ["table", "csv", "json"])
@pytest.mark.parametrize(
    ("query", "shown"),
    [
        ("DESCRIBE jobs", "duration"),
        ("SHOW TABLES", "gap_by_size"),
        ("EXPLAIN SELECT 1", "plan"),
        ("CREATE TEMP TABLE t AS SELECT 42 AS a; SELECT a, a FROM t -- twice", "42"),
        ("SELECT INTERVAL 90 SECOND AS took, 2::HUGEINT ** 100", "30"),
    ],
)
def test_other_statements_print_too(sql, query, shown, output):
    assert shown in sql(query, "--format", output).stdout


def test_rows_can_be_copied_to_a_file(sql, tmp_path):
    sql(f"COPY (SELECT 7 AS n) TO '{tmp_path}/out.csv'")
    assert (tmp_path / "out.csv").read_text() == "n\n7\n"


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("FROM rns", 'Did you mean "runs"'),
        ("SELEKT 1", "syntax error"),
        ("SELECT 'x'::INTEGER FROM range(1)", "Could not convert"),
        ("CREATE TABLE mine AS SELECT 1", "keeps no changes"),
        (" ", "the query is empty"),
    ],
)
def test_a_bad_query_is_bad_input(sql, query, message):
    with pytest.raises(InputError, match=message):
        sql(query)


def test_a_missing_workspace_is_named_and_not_made(tmp_path):
    result = CliRunner().invoke(app, ["sql", "FROM runs", "--workspace", str(tmp_path / "typo")])
    assert "there is no workspace at" in str(result.exception)
    assert not (tmp_path / "typo").exists()
