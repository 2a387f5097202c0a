import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ifial.experiments.data.user_tables.identifiers import ValueCounts
from tests.experiments.data.sample_table import TABLE, assert_rejected, load_table

RNG = np.random.default_rng(0)
LABELS = np.arange(60) % 2
SHUFFLED = RNG.permutation(60)
SPARSE = RNG.choice(5000, 60, replace=False)


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        pytest.param("x", SHUFFLED, True, id="consecutive-integers"),
        pytest.param("x", np.arange(60) ** 2, True, id="sorted-integers"),
        pytest.param("x", SHUFFLED + 1000 * (SHUFFLED // 20), True, id="consecutive-per-site"),
        pytest.param("x", SPARSE + 20_000 * LABELS, True, id="range-per-class"),
        pytest.param("x", SPARSE + 20_000 * (LABELS | (SHUFFLED < 9)), True, id="range-in-part"),
        pytest.param("x", [f"{1 + n % 2}{n:018}" for n in range(60)], True, id="beyond-float"),
        pytest.param("x", [f"P{number}" for number in SHUFFLED], True, id="unique-text"),
        pytest.param("PatientID", SHUFFLED // 2, True, id="camel-case-name"),
        pytest.param("subject_no", SHUFFLED // 2, True, id="entity-name"),
        pytest.param("Patient #", SHUFFLED // 2, True, id="number-sign"),
        pytest.param("PTID", SPARSE, True, id="abbreviated-name"),
        pytest.param("subject", SHUFFLED % 12, True, id="few-subjects"),
        pytest.param("site_id", np.arange(60) % 12, True, id="few-codes-with-one-label"),
        pytest.param("type_id", SHUFFLED % 12, False, id="few-codes"),
        pytest.param("lipid", SHUFFLED // 2, False, id="name-ending-in-id"),
        pytest.param("x", SHUFFLED**2, False, id="sparse-integers"),
        pytest.param("x", SPARSE + 3000 * LABELS, False, id="predictive-integers"),
        pytest.param("x", SPARSE + 20_000 * (np.arange(60) < 30), False, id="range-without-class"),
        pytest.param("id", SHUFFLED / 7, False, id="fractions"),
    ],
)
def test_identifier_by_name_or_values_is_dropped(name, values, expected):
    text = TABLE.assign(**{name: values}).to_csv(index=False)
    assert (name not in load_table(text).dataset.features) is expected
    assert name in load_table(text, keep=[name]).dataset.features


@pytest.mark.parametrize("distribution", ["normal", "lognormal", "uniform", "exponential"])
@given(st.integers(0, 999), st.sampled_from([60, 500]), st.sampled_from([10, 1000, 10**6]))
def test_predictive_measurement_is_not_flagged(distribution, seed, row_count, scale):
    rng = np.random.default_rng(seed)
    labels, noise = rng.integers(2, size=row_count), getattr(rng, distribution)(size=row_count)
    values = (scale * (noise / noise.std() + 1.5 * labels)).round()
    counts = ValueCounts.from_series(pd.Series(values), labels)
    tests = "is_identifier", "separates_classes", "identifies_subjects"
    assert not [name for name in tests if counts is not None and getattr(counts, name)]


def test_unique_integers_that_separate_the_classes_are_rejected_until_declared():
    table = TABLE.assign(x=SPARSE + 5000 * LABELS)
    assert_rejected(table, "column 'x' have a separate range for each class")
    assert "x" in load_table(table, keep=["x"]).dataset.features


def test_column_that_determines_label_is_kept_with_note():
    spec = load_table(TABLE.assign(code=[f"x{number}" for number in range(12)] * 5))
    assert "'code' may be an identifier" in spec.summary
    assert "code" in spec.dataset.features
