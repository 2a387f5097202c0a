import numpy as np
import pytest

from ifial.experiments.data.user_tables import options
from tests.experiments.data.sample_table import TABLE, assert_rejected, load_column, load_table


def test_drop_option_ignores_case():
    assert list(load_table(drop=["größe"]).dataset.features) == ["age", "cost", "town"]


def test_categorical_option_converts_numbers_to_sorted_categories():
    ages = load_table(categorical=["age"]).dataset.features.age
    assert ages.cat.categories.tolist() == [f"{age:g}" for age in np.unique(TABLE.age.dropna())]


def test_missing_codes_option_masks_numbers_and_text():
    table = TABLE.fillna({"cost": -99.0, "town": "unknown"})
    assert load_table(table, missing_codes=[-99, "unknown"]).fingerprint == load_table().fingerprint


@pytest.mark.parametrize(
    ("entry", "code"), [(":", ":"), (":a:b", "a:b"), ("X: y:a:b", "a:b"), ("x: y::", ":")]
)
def test_missing_codes_option_allows_colons_in_names_and_codes(entry, code):
    assert load_column(["k", code], name="x: y", missing_codes=entry) == ["k", None]


@pytest.mark.parametrize(
    ("option", "value", "pattern"),
    [
        ("drop", "tonw", r"dataset\.drop: there is no column 'tonw'.*'town'"),
        ("missing_codes", "cots:0", r"dataset\.missing_codes: there is no column 'cots'.*'cost'"),
        ("missing_codes", "00:00", r"no column '00'.* write ':00:00'"),
        ("header", "no", r"dataset\.header must be true or false, got 'no'"),
        ("decimal", "dot", r"dataset\.decimal must be 'point' or 'comma', got 'dot'"),
        ("group", "outcome", r"'outcome' cannot be in .*dataset\.group"),
    ],
)
def test_invalid_option_reports_name_and_value(option, value, pattern):
    assert_rejected(TABLE, pattern, **{option: value})


@pytest.mark.parametrize(
    ("limit", "size"), [("MAX_ROWS", 60), ("MAX_FEATURES", 4), ("MAX_VALUES", 240)]
)
@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_size_limit_is_inclusive(limit, size, suffix, monkeypatch):
    content = TABLE if suffix == ".csv" else TABLE.to_parquet()
    monkeypatch.setattr(options, limit, size)
    assert load_table(content, suffix).rows == 60
    monkeypatch.setattr(options, limit, size - 1)
    assert_rejected(content, f"has {size} .*the limit is {size - 1}", suffix)
