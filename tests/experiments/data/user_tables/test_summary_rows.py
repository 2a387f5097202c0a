import numpy as np
import pandas as pd
import pytest

from tests.experiments.data.sample_table import load_table

NUMBERS = pd.DataFrame(np.random.default_rng(0).normal(5, 2, (60, 3)).round(2)).add_prefix("x")
NUMBERS["outcome"] = np.arange(60) % 2
TABLE = NUMBERS.assign(name=[f"P{index}" for index in range(60)])
SUMS, MEANS = NUMBERS.sum().round(1).to_dict(), NUMBERS.mean().round(1).to_dict()


@pytest.mark.parametrize(
    "rows",
    [
        pytest.param([SUMS | {"name": "Total"}], id="named-sums"),
        pytest.param([SUMS], id="unnamed-sums"),
        pytest.param([SUMS, MEANS], id="sums-and-means"),
        pytest.param([SUMS | {"outcome": "All"}], id="word-as-label"),
        pytest.param([SUMS | {"outcome": 1, "name": "TOTAL:"}], id="existing-class"),
        pytest.param([SUMS, {"name": "Source: registry"}], id="unlabeled-note-below"),
        pytest.param([{"outcome": "Source: registry"}], id="note-in-target"),
        pytest.param(NUMBERS.describe().reset_index(names="name"), id="describe"),
    ],
)
def test_trailing_summary_rows_are_dropped(rows):
    spec = load_table(pd.concat([TABLE, pd.DataFrame(rows)]))
    assert spec.fingerprint == load_table(TABLE).fingerprint
    assert "Dropped rows of totals or notes, from line 62" in spec.summary


def test_subtotal_between_rows_is_dropped():
    subtotal = pd.DataFrame([NUMBERS[:30].sum().to_dict() | {"name": "North Total"}])
    spec = load_table(pd.concat([TABLE[:30], subtotal, TABLE[30:]]))
    assert spec.fingerprint == load_table(TABLE).fingerprint


@pytest.mark.parametrize("changes", [{"outcome": 2}, {"name": "Max"}])
def test_unusual_last_row_is_kept(changes):
    row = {"x0": 1.0, "x1": 8.0, "x2": 3.5, "outcome": 0, "name": "P60"} | changes
    assert load_table(pd.concat([TABLE, pd.DataFrame([row])])).rows == 61
