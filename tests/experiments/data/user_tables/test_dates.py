import numpy as np
import pandas as pd
import pytest

from tests.experiments.data.sample_table import TABLE, assert_rejected, load_column, load_table

SECONDS = np.random.default_rng(0).integers(10**9, size=60)
TIMESTAMPS = pd.Timestamp("1990-01-01") + pd.to_timedelta(SECONDS, "s")


@pytest.mark.parametrize(
    ("name", "date_format"),
    [
        *(("x", f"%Y%m%d{time}") for time in ("", ".0", "%H%M", "%H%M%S", "T%H%M%S", " %H:%M")),
        *(("x", date_format) for date_format in ("%d%m%Y", "%m%d%Y", "%d%b%Y", "%H:%M:%S")),
        ("visitMonth", "%Y%m"),
        ("visit_date", "%y%m%d"),
    ],
)
def test_date_column_is_dropped(name, date_format):
    spec = load_table(TABLE.assign(**{name: TIMESTAMPS.strftime(date_format)}))
    assert f"Dropped {name!r}: dates" in spec.summary
    assert spec.fingerprint == load_table().fingerprint


def test_compact_dates_stored_as_integers_with_sentinels_are_dropped():
    values = pd.array([20240131, 20240229, 0, 99999999, 99991231, None] * 10)
    spec = load_table(TABLE.assign(x=values).to_parquet(), ".parquet")
    assert "Dropped 'x': dates" in spec.summary


@pytest.mark.parametrize(
    "values",
    [
        [20000000, 20240131, 19500000],
        [20241301, 20240132, 20240100],
        [110101, 110102, 120103],
        [200000, 201005, 199000],
        [1999, 2004, 2024],
    ],
    ids=["amounts", "invalid-dates", "postal-codes", "prices", "years"],
)
def test_integers_that_resemble_dates_are_kept(values):
    assert load_column(values) == values


def test_year_months_without_a_date_name_are_ambiguous():
    assert_rejected(TABLE.assign(x=TIMESTAMPS.strftime("%Y%m")), r"'x' is ambiguous.*YYYYMM")


@pytest.mark.parametrize("values", [[202401, 202312], [20240131, 20231201]])
def test_keep_option_retains_numbers_that_may_be_dates(values):
    assert load_column(values, keep="x") == values


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("x", ["3 days", "0 days 00:01:30.5", "-1 days +23:00:00"], [259200, 90.5, -3600]),
        ("x", ["1 day, 0:00:01", "2:00:00", ""], [86401, 7200, None]),
        ("x", ["PT5M", "P1DT1S"], [300, 86401]),
        ("x", ["36:00:00", "01:00:00", "59:30"], [129600, 3600, 3570]),
        ("call_duration", ["01:30", "00:05"], [5400, 300]),
        ("x", ["50:50", "1:40"], ["50:50", "1:40"]),
        ("x", ["1 day", "longer"], ["1 day", "longer"]),
    ],
    ids=["pandas", "python", "iso", "over-24-hours", "named", "ratios", "with-words"],
)
def test_durations_in_text_become_seconds(name, values, expected):
    assert load_column(values, name=name) == expected
