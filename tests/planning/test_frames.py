"""One call from a frame to a schedule frame."""

from datetime import date, datetime, timedelta
from decimal import Decimal

import pandas as pd
import polars as pl
import pytest

from tardy_core import InputError
from tardy_core.planning import Reading, schedule


def test_polars_keeps_its_columns_and_their_types():
    frame = pl.DataFrame({"job": [7, 8], "p": [0.1, 0.2], "d": [0.1, 0.3], "tags": [["a"], []]})
    result = schedule(frame)
    assert result[frame.columns].equals(frame)
    assert result["start", "end", "tardy"].rows() == [(0, 0.1, False), (0.1, 0.3, False)]


def test_decimals_come_back_as_decimals():
    frame = pl.DataFrame({"p": [Decimal("1.125")], "d": [Decimal("2")]})
    assert schedule(frame)["job", "end"].row(0) == ("1", Decimal("1.125"))


def test_pandas_keeps_its_index_and_its_zone():
    night = pd.Timestamp("2027-03-28 00:00", tz="Europe/Berlin")
    frame = pd.DataFrame(
        {
            "ready": night,
            "duration": pd.to_timedelta(["3h", "1h"]),
            "due": night + pd.Timedelta("3h"),
            "weight": [2, None],
        },
        index=pd.Index(["b", "a"], name="order"),
    )
    result = schedule(frame, drop_late=True)
    assert result.index.equals(frame.index)
    assert str(result.loc["b", "end"]) == "2027-03-28 04:00:00+02:00"
    assert pd.isna(result.loc["a", "start"])
    assert result.attrs == {"status": "optimal", "objective": 1, "lower_bound": 1}
    assert "start" not in frame


@pytest.mark.parametrize("due", [[date(2027, 3, 1)], pd.to_datetime(["2027-03-01"])])
def test_a_column_of_dates_is_due_by_the_end_of_the_day(due):
    frame = pd.DataFrame({"duration": [timedelta(hours=16)], "due": due})
    result = schedule(frame, Reading(start="2027-03-01 08:00"))
    assert (result["end"][0], result["tardy"][0]) == (datetime(2027, 3, 2), False)


def test_mixed_objects_are_read_as_typed():
    frame = pd.DataFrame({"duration": [1.5, "30 min"], "due": [2, 2], 0: ["x", 1]})
    assert schedule(frame, Reading(unit="h"))["end"].max() == 2


def test_with_alternatives_a_job_keeps_the_row_that_it_uses():
    frame = pl.DataFrame({"job": ["A", "B", "A"], "r": [0, 0, 7], "p": [5, 5, 2], "d": [5, 5, 9]})
    result = schedule(frame, Reading(alternatives=True))
    assert result["job", "r", "start", "tardy"].rows() == [("A", 7, 7, False), ("B", 0, 0, False)]


@pytest.mark.parametrize("library", [pl, pd])
def test_a_missing_value_names_its_row(library):
    with pytest.raises(InputError, match="the frame, row 2: duration is"):
        schedule(library.DataFrame({"duration": [1.0, float("nan")], "due": [5, 5]}))
