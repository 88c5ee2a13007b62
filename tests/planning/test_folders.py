"""A folder of tables: its settings, and its schedules as the tables change."""

import os

import pytest

from tardy_core import InputError
from tardy_core.planning import Planning, Reading
from tardy_core.planning.solve_folder import solve_files


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr("tardy_core.planning.tables.folders.QUIET_SECONDS", 0)
    (tmp_path / "jobs.csv").write_text("p,d\n1,5\n")
    return tmp_path


def solve(folder, suffix=".csv"):
    [row] = solve_files(folder, Planning(), suffix, lambda *progress: None)
    return row["outcome"]


def schedules(folder):
    files = filter(os.path.isfile, (folder / "schedules").rglob("*"))
    return {file.relative_to(folder / "schedules").as_posix() for file in files}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('unti = "h"', "unti"),
        ("unit = 3", "unit"),
        ("unit =", "line 1|end of document"),
        ('zone = "Europe/Berln"', "no time zone"),
        ('unit = "fortnights"', "the unit is"),
        ('calendar = "Mon-Fri"', "lacks working hours"),
        ('encoding = "utf-9"', "no encoding"),
        ('encoding = "hex"', "no encoding"),
        ('columns = {deu = "Ship by"}', 'no role "deu"'),
        ('columns = {due = ""}', "cannot be left unused"),
        ('weights = {rush = "high"}', '"rush"; a weight is a number'),
        ("weights = {rush = -1}", "cannot be negative"),
        ('weights = {rush = 1}\ncolumns = {weight = ""}', "left unused"),
        ('start = "soon"', 'start is "soon"'),
        ('start = "2027-02-30"', 'start is "2027-02-30"'),
        ('start = "2027-03-28 02:30"\nzone = "Europe/Berlin"', "skip that time"),
        ('start = 5\ncalendar = "Mon 08:00-16:00"', 'start is "5"'),
        ('pins = {A = "soon"}', 'pin is "soon"'),
        ('downtime = "absent.csv"', "absent.csv cannot be read"),
        ('downtime = "jobs.csv"', "needs the columns start and end"),
        ('downtime = ".down.csv"', "row 2: .*must follow the start"),
    ],
)
def test_settings_that_suit_no_table_fail_before_any_is_read(folder, settings, message):
    (folder / ".down.csv").write_text("start,end\n6,4\n")
    (folder / "settings.toml").write_text(settings)
    with pytest.raises(InputError, match=rf"settings\.toml: .*({message})"):
        solve(folder)


@pytest.mark.parametrize(
    "settings",
    [
        'start = "now"\nzone = "europe/berlin"',
        'start = "03/04/2027"',
        'start = "03/14/2027 08:00"\ndates = "month-first"',
        'start = "1,250"\nweights = {rush = "2,5", low = 0.125}',
        'start = "08:00"\ncalendar = "Mon-Fri 08:00-16:00"',
        'start = 46000\nzone = "UTC"',
        "start = 1800000000000000000",
        'start = 2\npins = {A = "1h30m"}',
        'start = 2027-03-08T06:00:00+01:00\npins = {A = "2027-04-01 08:00+02:00", B = 2027-04-02}',
    ],
)
def test_settings_that_a_table_could_settle_are_taken(folder, settings):
    (folder / "settings.toml").write_text(settings)
    assert Reading.load(folder / "settings.toml").start is not None


def test_a_table_that_fails_has_its_schedules_moved_aside_and_none_is_lost(folder):
    for table, suffixes in (("p,d\n1,5\n", (".csv", ".xlsx")), ("p,d\n2,5\n", (".csv",))):
        (folder / "jobs.csv").write_text(table)
        assert {solve(folder, suffix) for suffix in suffixes} == {"optimal"}
        (folder / "schedules/jobs.csv.schedule.csv").write_text(f"My notes on {table}")
        (folder / "jobs.csv").write_text("p,d\nsoon,5\n")
        assert solve(folder) == "failed"
    assert schedules(folder) == {f"outdated/jobs.csv.{end}" for end in ("1.csv", "1.xlsx", "2.csv")}
    assert (folder / "schedules/outdated/jobs.csv.1.csv").read_text() == "My notes on p,d\n1,5\n"


def test_a_schedule_in_another_format_stays_until_its_table_changes(folder):
    assert solve(folder, ".json") == solve(folder) == "optimal"
    assert schedules(folder) == {"jobs.csv.schedule.csv", "jobs.csv.schedule.json"}
    os.utime(folder / "schedules/jobs.csv.schedule.json", (0, 0))
    solve(folder)
    assert schedules(folder) == {"jobs.csv.schedule.csv", "outdated/jobs.csv.1.json"}
