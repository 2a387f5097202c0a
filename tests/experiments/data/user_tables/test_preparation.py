import numpy as np
import pandas as pd
import pytest

from tests.experiments.data.sample_table import TABLE, assert_rejected, load_table, replace_value


def test_summary_reports_shape_classes_and_column_types():
    missing_fraction = TABLE.isna().sum().sum() / 240
    assert load_table().summary.splitlines() == [
        f"Read table: 60 rows, 4 features, {missing_fraction:.1%} of cells missing.",
        "  2 classes, with 30, 30 rows",
        "  3 numeric: age, Größe, cost",
        "  1 categorical: town",
    ]


@pytest.mark.parametrize(
    ("table", "pattern"),
    [
        (replace_value("outcome", "Secret-Ill"), "second spelling of a class at line 9"),
        (replace_value("outcome", "secret-ill."), "second spelling of a class at line 9"),
        (TABLE.assign(outcome=[0, 1] * 29 + [0, "secret"]), "numbers, but text at line 61"),
        (TABLE.assign(outcome=np.arange(60) / 7), "appears to be continuous"),
        (TABLE.assign(outcome="secret"), "at least 2 non-missing classes, got 1"),
        (TABLE[:8], "2 classes of at least 5 rows"),
        (TABLE.rename(columns={"cost": "age"}), "More than one column is named 'age'"),
        (TABLE[["age", "outcome"]].assign(age=np.nan), "No feature column"),
    ],
)
def test_prepare_table_invalid_table_is_rejected(table, pattern):
    assert_rejected(table, pattern)


def test_prepare_table_drops_and_reports_unlabeled_rows_identifiers_and_dates():
    rng = np.random.default_rng(0)
    extra_columns = {
        "": np.arange(62),
        "code": [f"P{number:03}" for number in rng.permutation(62)],
        "PatientID": rng.integers(10**6, size=31).repeat(2),
        "visit": pd.date_range("2024-01-01", periods=62).strftime("%d/%m/%Y"),
    }
    table = pd.concat([TABLE, TABLE[:2].assign(outcome="?", age="total")]).assign(**extra_columns)
    spec = load_table(table, group="none")
    assert spec.fingerprint == load_table().fingerprint
    assert [line.split(":")[0] for line in spec.summary.splitlines()[5:]] == [
        f"Dropped {name!r}" for name in ("column 6", "code", "PatientID", "visit")
    ]
    assert "without a label: 2." in spec.summary
    assert "code" in load_table(table, keep=["code"]).dataset.features


def test_group_column_merges_spellings_and_is_not_a_feature():
    patients = [f"{prefix}{number}" for prefix in "Xxxxx" for number in range(12)]
    dataset = load_table(TABLE.assign(patient=patients), group="patient").dataset
    assert dataset.groups.tolist() == [*range(12)] * 5
    assert "patient" not in dataset.features


@pytest.mark.parametrize(
    ("patients", "pattern"),
    [([*range(59), np.nan], "missing value at line 61"), ([1, 2] * 30, "2 distinct values")],
)
def test_group_column_incomplete_or_too_coarse_is_rejected(patients, pattern):
    assert_rejected(TABLE.assign(patient=patients), pattern, group="patient")
