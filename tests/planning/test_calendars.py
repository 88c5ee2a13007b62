"""Shifts, downtime, pins and several windows, against a search that knows only the wall clock."""

from datetime import UTC, datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tardy_core import ClashError, InputError
from tardy_core.planning import Upload
from tardy_core.planning.values.calendar import Calendar, read_calendars
from tests.planning.tables import jobs_of, plan_of, runs

BERLIN = ZoneInfo("Europe/Berlin")
FIRST_HOUR = datetime(2027, 3, 27, 6, tzinfo=UTC)  # A Saturday; clocks go forward that night.
CALENDARS = {
    None: lambda day, hour: True,
    "08:00-16:00 break 12:00-13:00": lambda day, hour: 8 <= hour < 16 and hour != 12,
    "Sat 22:00-06:00; Sun,Mon 9-12,14-17": lambda day, hour: (
        (day, hour >= 22) == (5, True)
        or (day, hour < 6) == (6, True)
        or (day in (6, 0) and hour in (9, 10, 11, 14, 15, 16))
    ),
}


def moment(hour):
    return (FIRST_HOUR + timedelta(hours=hour)).astimezone(BERLIN)


def end_of(start, duration, calendar, downtime):
    """When a job that starts at this hour ends, or None if it cannot start then."""

    def works(hour):
        return CALENDARS[calendar](moment(hour).weekday(), moment(hour).hour)

    end, left = start, duration
    while left:
        end, left = end + 1, left - works(end)
    blocked = any(start < last and first < end for first, last in downtime)
    return None if duration and (blocked or not works(start)) else end


def least_late_weight(jobs, calendar, downtime):
    """Try every start hour of every window; None if the pins cannot be kept."""
    choices = []
    for weight, pin, windows in jobs:
        ends = {
            (start, end_of(start, duration, calendar, downtime), due)
            for release, duration, due in windows
            for start in (range(release, due + 1) if pin is None else [pin])
        }
        kept = [(s, e, weight * (e > due)) for s, e, due in ends if e is not None]
        choices.append(
            kept if pin is not None else [run for run in kept if not run[2]] + [(0, 0, weight)]
        )

    @cache
    def best(job, busy):
        if job == len(jobs):
            return 0
        free = ((set(range(start, end)), lost) for start, end, lost in choices[job])
        rest = ((best(job + 1, busy | hours), lost) for hours, lost in free if not busy & hours)
        return min((value + lost for value, lost in rest if value is not None), default=None)

    return best(0, frozenset())


@st.composite
def problems(draw):
    def window():
        release = draw(st.integers(0, 30))
        return release, draw(st.integers(0, 5)), release + draw(st.integers(-2, 20))

    def job():
        windows = [window() for _ in range(draw(st.integers(1, 2)))]
        pin = windows[0][0] + draw(st.integers(0, 3)) if draw(st.integers(0, 7)) == 7 else None
        return draw(st.integers(1, 5)), pin, windows if pin is None else windows[:1]

    starts = draw(st.lists(st.integers(0, 36), max_size=3))
    downtime = [(start, start + draw(st.integers(1, 4))) for start in starts]
    jobs = [job() for _ in range(draw(st.integers(1, 4)))]
    return jobs, draw(st.sampled_from(list(CALENDARS))), downtime


@settings(max_examples=80)
@given(problems())
def test_the_optimum_is_the_wall_clocks(problem):
    jobs, calendar, downtime = problem
    table = "job,release,hours,due,weight,pinned\n" + "".join(
        f"{name},{moment(r)},{p},{moment(d)},{weight},{'' if pin is None else moment(pin)}\n"
        for name, (weight, pin, windows) in enumerate(jobs)
        for r, p, d in windows
    )
    periods = "start,end\n" + "".join(f"{moment(a)},{moment(b)}\n" for a, b in downtime)
    options = {"calendar": calendar, "downtime": Upload("down.csv", periods.encode())}
    expected = least_late_weight(jobs, calendar, downtime)
    if expected is None:
        with pytest.raises((ClashError, InputError), match="pinned"):
            plan_of(table, zone=BERLIN.key, alternatives=True, **options)
        return
    plan = plan_of(table, zone=BERLIN.key, alternatives=True, **options)
    assert (plan.objective, plan.status) == (expected, "optimal")
    busy, late = [], 0
    for (weight, pin, windows), run in zip(jobs, runs(plan).values(), strict=True):
        start, end = ((datetime.fromisoformat(t) - FIRST_HOUR) // timedelta(hours=1) for t in run)
        dues = [
            d for r, p, d in windows if r <= start and end_of(start, p, calendar, downtime) == end
        ]
        assert dues
        assert pin in (None, start)
        late += weight * (end > max(dues))
        busy += range(start, end)
    assert (late, len(busy)) == (expected, len(set(busy)))


FRIDAY = "job,release,duration,due\nA,2027-03-05 15:00,3h,2027-03-09\n"


def test_work_pauses_over_weekends_and_holidays():
    assert runs(plan_of(FRIDAY, calendar="Mon-Fri 08:00-16:00"))["A"][1] == "2027-03-08 10:00"
    calendar = "weekdays 8-16; holidays 2027-03-08..2027-03-09, 2027-03-10"
    assert runs(plan_of(FRIDAY, calendar=calendar))["A"][1] == "2027-03-11 10:00"


def test_no_job_pauses_across_downtime_outside_working_hours():
    sunday = Upload("down.csv", b"from,to\n2027-03-07,2027-03-07\n")
    plan = plan_of(FRIDAY, calendar="Mon-Fri 08:00-16:00", downtime=sunday)
    assert runs(plan) == {"A": ("2027-03-08 08:00", "2027-03-08 11:00")}


def test_downtime_may_be_given_by_its_length():
    downtime = Upload("down.csv", b"Start,Duration\n2027-03-05 16:00,30 min\n")
    assert runs(plan_of(FRIDAY, downtime=downtime))["A"][0] == "2027-03-05 16:30"


def test_a_break_in_a_night_shift_falls_after_midnight():
    shifts = Calendar.parse("Fri 22:00-06:00 break 02:00-02:30").shifts
    assert shifts == ((4, 22 * 60, 26 * 60), (4, 26 * 60 + 30, 30 * 60))


@pytest.mark.parametrize(
    "text", ["Mon-Fri", "Mon-Fry 8-16", "T 8-16", "8-25", "8-16 2027-02-30", "8-16; Sat"]
)
def test_a_calendar_that_is_unclear_is_refused(text):
    with pytest.raises(InputError, match="write it like"):
        Calendar.parse(text)


def test_work_under_way_may_have_begun_before_the_start():
    plan = plan_of("job,p,d\nA,5,4\nB,2,9\n", start="3", pins={"A": 0})
    assert runs(plan) == {"A": ("0", "5"), "B": ("5", "7")}
    assert plan.rows["outcome"].to_list() == ["pinned late", "on time"]
    assert (plan.objective, plan.lower_bound) == (1, 1)


def test_a_clash_names_the_downtime_and_no_bystander():
    downtime = Upload("down.csv", b"start,end\n2,4\n20,21\n")
    with pytest.raises(ClashError, match=r"could: A, the downtime from 2 to 4$"):
        plan_of("job,p,d\nA,3,6\nB,1,30\n", required=["A", "B"], downtime=downtime)
    with pytest.raises(ClashError, match=r"A \(pinned to 5\) is required"):
        plan_of("job,p,d\nA,3,6\n", required=["A"], pins={"A": 5})


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("job,p,d,w\nA,1,2,1\nA,1,5,2\n", {"alternatives": True}, "row 3: w"),
        ("job,r,p,d,pinned\nA,3,1,9,2\n", {}, "before the job's release"),
        ("job,p,d\nA,1,9\n", {"pins": {"B": 1}}, 'no job "B"'),
        (
            "job,p,d\nA,1,9\n",
            {"downtime": Upload("down.csv", b"start,end\n4,2")},
            "down.csv, row 2",
        ),
        ("job,p,d\nA,1,9\n", {"downtime": Upload("down.csv", b"a,b\n2,4")}, "start and end"),
    ],
)
def test_contradictions_are_refused(table, options, message):
    with pytest.raises(InputError, match=message):
        jobs_of(table, **options)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("Monday to Friday 9am to 5:30 PM", "Mon-Fri 09:00-17:30"),
        ("9 a.m. - 5 p.m. lunch 12-1pm", "09:00-12:00, 13:00-17:00"),
        ("9-5pm", "09:00-17:00"),
        ("10pm-6am break 12am-12:30am, 3am-4am", "22:00-06:00 break 00:00-00:30 break 03:00-04:00"),
        ("8-16 except 12-13", "8-12, 13-16"),
        ("6-14 break 10-11, 14-22 break 18-19, 20-21", "6-10, 11-18, 19-20, 21-22"),
        ("8-16 except 2027-03-01 to 2027-03-05", "8-16 holidays 2027-03-01..2027-03-05"),
    ],
)
def test_ways_to_write_hours(written, meant):
    assert Calendar.parse(written) == Calendar.parse(meant)


@pytest.mark.parametrize(
    "text", ["9-5", "8:30-4:30", "9am-17pm", "daily except Tue 8-16", "8-16; 2027-12-24 8-12"]
)
def test_hours_that_could_be_misread_are_refused(text):
    with pytest.raises(InputError, match="the calendar has"):
        Calendar.parse(text)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("Mon-Fri 8-16; Sat-Sun off", "Mon-Fri 8-16"),
        ("Sat, Sun: closed, Mon-Fri 8-16", "Mon-Fri 8-16"),
        ("8-16, closed on weekends", "Mon-Fri 8-16"),
        ("Sundays off; daily 22:00-06:00", "Mon-Sat 22:00-06:00"),
        ("closed Sun, Mon-Sat 8-16", "Mon-Sat 8-16"),
        ("Sat-Sun off", "Mon-Fri 00:00-24:00"),
        ("8-16, 2027-03-08 off, Sun off", "Mon-Sat 8-16; holidays 2027-03-08"),
        ("closed 2027-03-08; 8-16", "8-16; holidays 2027-03-08"),
        ("Mon 8-16; 2027-03-13 8-12", "Mon 8-16; overtime 2027-03-13 8-12"),
        ("Mon 8-16; 2027-03-13 overtime 8-14 break 10-11", "Mon 8-16; 2027-03-13 8-10, 11-14"),
    ],
)
def test_ways_to_write_days_off_and_overtime(written, meant):
    assert Calendar.parse(written) == Calendar.parse(meant)


@pytest.mark.parametrize(
    "text",
    [
        *("8-16; 12-13 off", "8-16; 2027-12-25 18-20 off", "8-16 except 2027-12-24 12-16"),
        *("Sat-Sun off; Sat 8-12", "Mon 8-16; overtime 2027-03-13 8-12; 13-17", "daily off"),
        *("8-16; overtime 2027-03-13", "8-16; overtime Sat 8-12", "overtime 2027-03-13 8-12"),
        *("L2=overtime 2027-03-13 8-12", "8-16; L2=", " "),
    ],
)
def test_days_off_and_overtime_that_are_unclear_are_refused(text):
    with pytest.raises(InputError, match="write it like"):
        read_calendars(text)


@pytest.mark.parametrize(
    ("more", "end"),
    [
        ("overtime 2027-03-06 08:00-12:00", "06 10:00"),
        ("overtime 2027-03-05 14:00-17:00", "08 09:00"),  # Only one hour of it is new.
        ("2027-03-06..2027-03-07 23:30-00:30", "08 00:30"),
        ("holidays 2027-03-08; 2027-03-08 10:00-12:00", "08 12:00"),
    ],
)
def test_overtime_adds_hours(more, end):
    plan = plan_of(FRIDAY, calendar=f"Mon-Fri 08:00-16:00; {more}")
    assert runs(plan)["A"][1] == f"2027-03-{end}"


@pytest.mark.parametrize(
    ("calendar", "ends"),
    [
        ("Mon-Fri 8-16; L2=overtime 2027-03-06 8-12", ["08 10:00", "06 10:00"]),
        ("Mon-Fri 8-16; overtime 2027-03-06 8-12; L2=Mon-Fri 8-17", ["06 10:00", "06 09:00"]),
        ("overtime 2027-03-06 8-12; L2=Mon-Fri 8-16", ["05 18:00", "06 10:00"]),
        ("Mon-Fri 8-16; L2=Mon off", ["08 10:00", "09 10:00"]),
    ],
)
def test_overtime_and_days_off_by_machine(calendar, ends):
    rows = "".join(f"{name},2027-03-05 15:00,3h,2027-03-09\n" for name in ("L1", "L2"))
    plan = plan_of("machine,release,duration,due\n" + rows, calendar=calendar)
    assert [end for _, end in runs(plan).values()] == [f"2027-03-{end}" for end in ends]
