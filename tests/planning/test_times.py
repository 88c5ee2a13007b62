"""Numbers, durations, dates and zones, cell by cell."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import pytest

from tardy_core import InputError
from tardy_core.planning import Reading, read_jobs
from tardy_core.planning.tables.table import Column
from tardy_core.planning.values.times import TimeColumns, read_times
from tardy_core.planning.values.zones import Zone
from tests.planning.tables import jobs_of, plan_of, read, runs, upload


def dated(due, duration="1h", release="2027-03-01 00:00"):
    return f'release,duration,due\n"{release}","{duration}","{due}"\n'


@pytest.mark.parametrize(
    "duration",
    [
        *("90", "1:30", "01:30:00", "1h30m", "1 h 30 min", "1h30", "90 min", "1.5h", "1,5 Std."),
        *("5400s", "PT1H30M", "P0DT1H30M0S", "0 days 01:30:00", "1 hour and 30 minutes", "９０"),
    ],
)
def test_durations(duration):
    assert read(dated("2027-03-15", duration), unit="min")[0][2] == "1h30m"


@pytest.mark.parametrize(
    "due",
    [
        *("2027-03-15 14:30", "2027-03-15T14:30:00.000", "2027/3/15 14:30", "20270315T143000"),
        *("15/03/2027 14:30", "3/15/2027 2:30 PM", "3/15/27 2:30:00 p.m.", "15.03.27 14:30 Uhr"),
        *("15 Mar 2027 14:30", "15-Mar-27 14:30", "Monday, March 15th, 2027 at 2:30pm"),
        *("15. März 2027, 14:30", "2027年3月15日 14:30", "46461.60417", "46461.6041666667"),
    ],
)
def test_dates(due):
    assert read(dated(due))[0][3] == "2027-03-15 14:30"


def test_a_bare_date_is_the_whole_day_but_midnight_is_midnight():
    assert read(dated("2027-03-01", release="2027-03-01"))[0][1::2] == (
        "2027-03-01 00:00",
        "2027-03-02 00:00",
    )
    among_times = dated("2027-03-02 12:00 AM") + "2027-03-01,1h,2027-03-02 8:00 AM\n"
    for table in (among_times, dated("2027-03-01 24:00")):
        assert read(table)[0][3] == "2027-03-02 00:00"
    assert read(dated("2027-03-02T00:00Z"))[0][3] == "2027-03-02 00:00+00:00"
    assert plan_of(dated("9999-12-31")).objective == 0


def test_day_and_month_are_settled_by_any_date_or_by_the_option():
    assert read(dated("03/04/2027 10:00", release="13/03/2027"))[0][3] == "2027-04-03 10:00"
    assert read(dated("03/04/2027 10:00"), dates="month-first")[0][3] == "2027-03-04 10:00"
    assert read(dated("03.04.2027 10:00"))[0][3] == "2027-04-03 10:00"


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (dated("03/04/2027"), {}, "--dates day-first"),
        (dated("03/14/2027", release="13/03/2027"), {}, "row 2"),
        (dated("2027-02-30"), {}, "2027-02-30"),
        (dated("2027-03-15 25:00"), {}, "25:00"),
        (dated("2027-03-15 10:00 IST"), {}, "IST"),
        ("r,p,d\n22:00,1h,10:00\n9:00,1h,23:00\n", {}, "where the day begins"),
        (dated("16:00"), {}, "other times are dates"),
        (dated("12"), {}, "other times are dates"),
        (dated("2027-03-15", "3"), {}, "--unit"),
        (dated("2027-03-15", "3"), {"unit": "ages"}, "choose from"),
        (dated("2027-03-15", "2d"), {"calendar": "8-16"}, "give hours"),
        (dated("2027-03-28 02:30"), {"zone": "Europe/Berlin"}, "skip that time"),
        (dated("2027-10-31 02:30"), {"zone": "Europe/Berlin"}, "twice"),
        (dated("2027-03-15"), {"zone": "Mars"}, "no time zone"),
        (
            dated("2027-04-01T10:00+02:00", release="2027-03-01T10:00+01:00"),
            {"calendar": "8-16"},
            "--zone",
        ),
        (dated("46461", "1", "46447"), {"unit": "min"}, "--dates serial"),
        (dated("20270315", "1", "20270301"), {"unit": "s"}, "--dates yyyymmdd"),
        (dated("8", release="0"), {}, "--unit"),
        (dated("8", "1", "0"), {"calendar": "8-16"}, "needs dates"),
    ],
)
def test_unclear_times_are_refused(table, options, message):
    with pytest.raises(InputError, match=message):
        jobs_of(table, **options)


@pytest.mark.parametrize(
    ("due", "expected"),
    [
        ("46461", "2027-03-16 00:00"),
        ("20270315", "2027-03-16 00:00"),
        ("1805121000", "2027-03-15 14:30+00:00"),
        ("1805121000000", "2027-03-15 14:30+00:00"),
    ],
)
def test_numbers_that_stand_for_dates(due, expected):
    assert read(f"hours,due date\n1,{due}\n")[0][3] == expected
    assert read(f"hours,due date\n1,{due}\n", dates="none")[0][3] == due


def test_the_night_that_clocks_go_forward_is_an_hour_short():
    table = dated("2027-03-28 06:00", "6h", "2027-03-28 00:00")
    assert plan_of(table).objective == 0
    assert runs(plan_of(table, zone="europe/berlin")) == {
        "1": ("2027-03-28 00:00+01:00", "2027-03-28 07:00+02:00")
    }


def test_offsets_are_kept():
    table = dated("2027-03-28T06:00+02:00", "5h", "2027-03-28T00:00+01:00")
    assert runs(plan_of(table)) == {"1": ("2027-03-28 00:00+01:00", "2027-03-28 06:00+02:00")}
    table = dated("2027-03-02", release="2027-03-01 09:00:00.000000001 -0330")
    assert read(table)[0][1::2] == (
        "2027-03-01 09:00:00.000000001-03:30",
        "2027-03-03 00:00:00-03:30",
    )


def test_with_no_release_the_machine_is_free_now_and_the_notes_say_so(present):
    orders = jobs_of("duration,due\n1h,2099-01-01T00:00Z\n").orders
    release = orders.clock.values(orders.rows["release"])[0]
    assert release == present
    assert "starts now" in orders.notes[0]
    assert (
        read("duration,due\n1h,2099-01-01\n", start="2027-03-01 08:00")[0][1] == "2027-03-01 08:00"
    )


def test_now_can_be_another_moment():
    then = datetime(2027, 3, 1, 7, 59, 30, tzinfo=UTC)
    orders = read_jobs(upload("p,d\n1h,2027-03-02T00:00Z\n"), now=then).orders
    assert "starts now, 2027-03-01 08:00+00:00" in orders.notes[0]


def test_start_holds_back_earlier_releases():
    assert [row[1] for row in read("r,p,d\n0,1,9\n5,1,9\n,1,9\n", start="2.5")] == [
        "2.5",
        "5",
        "2.5",
    ]


@pytest.mark.parametrize(
    ("windows", "options", "expected"),
    [
        ("22:00-02:00 1:00-5:00 18:00-23:00", {}, "22:00-26:00 25:00-29:00 18:00-23:00"),
        ("6:00-14:00 14:00-22:00 22:00-6:00", {}, "6:00-14:00 14:00-22:00 22:00-30:00"),
        ("22:00-2:00 3:00-1:00", {}, "22:00-26:00 27:00-25:00"),
        ("-23:00 -0:00 -1:30", {"start": "22:00"}, "22:00-23:00 22:00-24:00 22:00-25:30"),
        ("10:00-9:00", {}, "10:00-9:00"),  # A job that is ready an hour too late.
    ],
)
def test_a_window_may_pass_midnight(windows, options, expected):
    table = "p,r,d\n" + "".join(f"1h,{each.replace('-', ',')}\n" for each in windows.split())
    assert " ".join(f"{r}-{d}" for _, r, _, d in read(table, **options)) == expected


def test_a_night_on_a_given_day():
    [(_, release, _, due)] = read("r,p,d\n10 PM,3h,2 AM\n", start="2027-03-01")
    assert (release, due) == ("2027-03-01 22:00", "2027-03-02 02:00")


def test_dates_and_their_times_may_have_columns_of_their_own():
    table = "Ready time,Ready date,p,Due date,Due time\n8:00,1.3.2027,1h,2.3.2027,\n"
    assert read(table) == [("1", "2027-03-01 08:00", "1h", "2027-03-03 00:00")]
    assert jobs_of(table).orders.unused == []


def test_a_zones_short_name_is_its_offset():
    [(_, release, _, due)] = read(dated("2027-03-28 09:00 CEST", release="2027-03-27 22:00 CET"))
    assert (release, due) == ("2027-03-27 22:00+01:00", "2027-03-28 09:00+02:00")


def test_times_of_day_alone():
    table = "ready,duration,due\n8:00,45 min,9:30\n"
    assert runs(plan_of(table)) == {"1": ("8:00", "8:45")}
    assert runs(plan_of(table, start="2027-03-01")) == {
        "1": ("2027-03-01 08:00", "2027-03-01 08:45")
    }


def test_units_in_headers_are_reconciled():
    assert runs(plan_of("duration (min),due (h)\n90,1.5\n")) == {"1": ("0", "1.5")}
    assert plan_of("duration (min),due (h)\n20,1\n20,1\n20,1\n").objective == 0


@pytest.mark.parametrize(
    ("durations", "due", "late"),
    [
        (["0.1", "0.7"], "0.8", 0),
        (["0.1", "0.7"], "0.799999999999", 1),
        ([0.1 + 0.2, 0.7], 1, 0),
        ([0.8], 0.1 + 0.7, 0),
        ([1 / 6] * 6, 1, 0),
        (["0.166666666666667"] * 6, 1, 0),
        ([100.1 - 100] * 10 + [0.001], 1, 1),
        (["1798761600.000000001"], "1798761600", 1),
        ([10**17 + 1], 10**17, 1),
    ],
)
def test_decimals_are_exact_and_the_noise_of_floats_is_not_kept(durations, due, late):
    rows = "".join(f"0,{duration},{due}\n" for duration in durations)
    assert (
        plan_of(
            "r,p,d\n" + rows.replace("0,1798761600.000000001", "1798761599,1.000000001")
        ).objective
        == late
    )


def test_arbitrary_floats_keep_tight_windows_possible():
    rng = np.random.default_rng(0)
    release, duration = np.arange(50) * 10 + rng.random(50), rng.random(50)
    rows = "".join(f"{r},{p},{r + p},{1e4 * p}\n" for r, p in zip(release, duration, strict=True))
    assert plan_of("r,p,d,w\n" + rows).objective == 0


def test_weights_are_exact_and_may_be_money_or_words():
    assert plan_of('p,d,value\n2,1,"$1,000.10"\n2,1,0.20 €\n').objective == Decimal("1000.3")
    assert plan_of(
        "p,d,priority\n2,1,HIGH\n2,1,low\n2,1,3\n2,1,\n", weights={"High": 5, "Low": "0.125"}
    ).objective == Decimal("9.125")


def test_a_short_year_that_seems_to_be_first_is_not_taken_for_the_day():
    now = datetime(2027, 1, 2, tzinfo=UTC)
    with pytest.raises(InputError, match="year could be first"):
        read_jobs(upload(dated("27-03-15")), now=now)
    assert len(read_jobs(upload(dated("15-03-27")), now=now)) == 1
    assert read(dated("27-03-15"), dates="day-first")[0][3] == "2015-03-28 00:00"


def test_months_are_not_taken_for_another_columns_unit():
    with pytest.raises(InputError, match="no fixed length"):
        read_jobs(upload("Duration (months),Due (weeks)\n2,3\n"))
    assert len(read_jobs(upload("Duration (months),Due (months)\n2,3\n"))) == 1


@pytest.mark.parametrize("zone", [None, "Europe/Berlin", "America/Santiago"])
def test_a_deadline_at_the_end_of_a_day_is_shown_as_that_day(zone):
    table = "p,d\n1h,2027-09-04\n1h,2027-09-04 23:59\n"  # Santiago's clocks skip that midnight.
    orders = jobs_of(table, zone=zone, start="2027-09-01").orders
    due = orders.rows["due"].extend_constant(None, 1)
    assert orders.clock.deadlines(due).to_list() == ["2027-09-04", orders.clock.text(due)[1], None]


@pytest.mark.parametrize(
    "duration",
    [
        *("1 02:00:00", "1 2:00", "1 days 02:00:00", "1 day, 2:00:00", "1.02:00:00", "1-02:00:00"),
        *("1:02:00:00", "+01 02:00:00.000000", "1.02:00:00.0000000"),
    ],
)
def test_days_before_a_clock(duration):
    assert read(dated("2027-03-15", duration))[0][2] == "26h"


@pytest.mark.parametrize(
    ("header", "cell", "expected"),
    [
        ("Expected Duration (minutes)", "60:00", "1h"),
        ("duration_min", "45:30", "45m30s"),
        ("Duration (s)", "1:30.5", "1m30.5s"),
        ("Duration (mm:ss)", "1:30", "1m30s"),
        ("Duration (min:sec)", "1:30", "1m30s"),
        ("Minutes", "1:30:00", "1h30m"),
        ("Duration (h:min)", "1:30", "1h30m"),
        ("Duration (hh:mm:ss)", "1:30", "1h30m"),
        ("Min. time", "1:30", "1h30m"),
        ("Mill M", "1:30", "1h30m"),
    ],
)
def test_a_clock_counts_minutes_if_its_header_does(header, cell, expected):
    table = f"{header},due\n{cell},2027-03-15\n"
    assert read(table, columns={"duration": header})[0][2] == expected


def test_a_changeover_on_a_clock_does_not_take_the_durations_unit():
    plan = plan_of("minutes,due\n10,20\n10,90\n", changeovers="0:30")
    assert runs(plan)["2"] == ("40", "50")


@pytest.mark.parametrize(
    ("header", "cell", "expected"),
    [
        ("Due (UTC)", "2027-03-08 07:10", "08 08:10"),
        ("due_utc", "2027-03-08 07:10", "08 08:10"),
        ("DueUtc", "2027-03-08", "09 01:00"),
        ("Due [GMT+5:30]", "2027-03-08 07:10", "08 02:40"),
        ("Due (UTC-3)", "2027-03-08 07:10", "08 11:10"),
        ("Due (EST)", "2027-03-08 07:10", "08 13:10"),
        ("Due (America/New_York)", "2027-03-15 07:10", "15 12:10"),
        ("Due", "2027-03-15 07:10 America/New_York", "15 12:10"),
        ("Due (UTC)", "2027-03-08 07:10+01:00", "08 07:10"),
        ("Due (est.)", "2027-03-08 07:10", "08 07:10"),
        ("Due (local)", "2027-03-08 07:10", "08 07:10"),
        ("Due (JD)", "2461472.625", "08 04:00"),
        ("due_mjd", "61472.29861", "08 08:10"),
        ("Due (MJD)", "61472", "08 01:00"),
    ],
)
def test_a_header_may_say_how_its_times_are_counted(header, cell, expected):
    table = f"p,{header}\n1h,{cell}\n"
    [row] = read(table, zone="Europe/Berlin", columns={"due": header})
    assert row[3] == f"2027-03-{expected}+01:00"


def test_julian_dates_hold_for_the_options_too():
    [row] = read("minutes,due (JD)\n50,2461473.625\n", start="2461473.5")
    assert row[1:] == ("2027-03-09 00:00+00:00", "50m", "2027-03-09 03:00+00:00")
    assert read("hours,due\n1,61473.125\n", dates="mjd")[0][3] == row[3]
    assert read("p,due\nh,MJD\n1,61473.125\n")[0][3] == row[3]


@pytest.mark.parametrize(
    ("table", "zone", "message"),
    [
        ("p,due (JD)\n1h,27067\n", None, 'row 2: due .JD. is "27067".*--dates none'),
        ("p,due (CET)\n1h,2027-07-01 08:00\n", "Europe/Berlin", "not on CET then"),
        ("r (UTC),p,d (local)\n2027-07-01,1h,2027-07-02\n", None, "--zone"),
    ],
)
def test_a_header_that_leaves_doubt_is_refused(table, zone, message):
    with pytest.raises(InputError, match=message):
        jobs_of(table, zone=zone)


@pytest.mark.parametrize("name", ["Europe/Berlin", "America/New_York", "Australia/Sydney"])
def test_clocks_go_on_changing_after_2099(name):
    days = [datetime(year, 1, 1, 12, tzinfo=UTC) for year in (2099, 2100, 2104, 2400, 9000)]
    local = [(day + timedelta(n)).astimezone(ZoneInfo(name)) for day in days for n in range(365)]
    utc = pl.Series([int(moment.timestamp()) for moment in local])
    offsets = pl.Series([int(moment.utcoffset().total_seconds()) for moment in local])
    assert Zone(name).offset_at(utc).equals(offsets)
    assert Zone(name).to_utc(utc + offsets).equals(utc)


@pytest.mark.parametrize(
    ("releases", "dues", "expected"),
    [
        (("22:00", "23:00"), ("2:00", None), ["26:00", None]),
        (("2027-03-01", None), ("2027-03-02 00:00", None), ["2027-03-02", None]),
        (("1.3.27", None), (None, None), [None, None]),
        (("1:00", None), (None, None), [None, None]),
    ],
)
def test_due_dates_may_be_missing(releases, dues, expected):
    def column(name, cells):
        return Column(name, pl.Series("text", cells, pl.String))

    moments = {"due": column("due", dues), "release": column("release", releases)}
    columns = TimeColumns(moments, {"duration": column("hours", ["1", "1"])}, None, None)
    times = read_times(columns, Reading(), datetime(2027, 1, 1, tzinfo=UTC))
    assert times.clock.deadlines(times.ticks["due"]).to_list() == expected
