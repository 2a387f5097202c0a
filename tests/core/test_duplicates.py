import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ifial.core import duplicates
from ifial.core.duplicates import find_duplicate_groups, index_patterns

SEEDS = st.integers(0, 999)


@given(SEEDS)
def test_index_patterns_equals_pandas_grouping(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.choice([0.0, -0.0, 1.0, np.nan], (40, 3)), columns=list("abc"))
    frame["d"] = pd.Categorical(rng.choice(["x", "y", None], 40))
    expected = frame.groupby(list(frame), sort=False, dropna=False, observed=True).ngroup()
    assert index_patterns(frame).tolist() == pd.factorize(expected)[0].tolist()


def test_index_patterns_with_colliding_hashes_stays_exact(monkeypatch):
    monkeypatch.setattr(duplicates, "HASH_MULTIPLIER", np.uint64(0))
    frame = pd.DataFrame({"id": [2**62, 2**62 + 1, 2**62, 2**62], "text": list("aaab")})
    assert index_patterns(frame).tolist() == [0, 1, 0, 2]


@pytest.mark.parametrize("copies", ["one", "some", "all", "minority"])
@given(seed=SEEDS)
def test_copies_of_continuous_rows_are_grouped_exactly(copies, seed):
    rng = np.random.default_rng(seed)
    values, labels = rng.normal(size=(100, 4)).round(2), (np.arange(100) < 6).astype(int)
    extra_indices = {
        "one": [50],
        "some": rng.choice(100, 30),
        "all": np.tile(np.arange(100), 2),
        "minority": rng.choice(6, 88),
    }
    indices = np.concatenate([np.arange(100), extra_indices[copies]])
    groups = find_duplicate_groups(pd.DataFrame(values[indices]), labels[indices])
    assert groups.tolist() == indices.tolist()


def test_copies_with_conflicting_labels_are_grouped():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(np.tile(rng.normal(size=(50, 5)), (3, 1)))
    assert find_duplicate_groups(frame, rng.integers(2, size=150)).tolist() == [*range(50)] * 3


@pytest.mark.parametrize("rule", ["random", "parity"])
@pytest.mark.parametrize(("column_count", "level_count"), [(1, 30), (3, 2), (6, 2), (4, 4)])
def test_coarse_rows_that_are_equal_by_chance_are_not_grouped(rule, column_count, level_count):
    for seed in range(10):
        rng = np.random.default_rng(seed)
        values = rng.integers(level_count, size=(500, column_count))
        labels = values.sum(axis=1) % 2 if rule == "parity" else rng.integers(2, size=500)
        assert find_duplicate_groups(pd.DataFrame(values), labels) is None


def test_dependent_coarse_columns_are_not_grouped():
    rng = np.random.default_rng(0)
    one_hot = np.eye(4)[rng.integers(4, size=(1000, 3))].reshape(1000, -1)
    assert find_duplicate_groups(pd.DataFrame(one_hot), rng.integers(2, size=1000)) is None


def test_repeated_coarse_table_has_one_group_per_original_row():
    rng = np.random.default_rng(0)
    values, labels = rng.integers(2, size=(300, 4)), rng.integers(2, size=300)
    table = pd.DataFrame(np.tile(np.column_stack([values, labels]), (3, 1)))
    groups = find_duplicate_groups(table.iloc[:, :4], table[4].to_numpy())
    assert np.bincount(groups).tolist() == [3] * 300
    assert (table.groupby(groups).nunique() == 1).all(axis=None)


def test_oversampled_class_of_a_coarse_table_is_grouped():
    rng = np.random.default_rng(0)
    values, labels = rng.integers(2, size=(300, 8)), (np.arange(300) < 30).astype(int)
    indices = np.concatenate([np.arange(300), rng.choice(30, 240)])
    groups = find_duplicate_groups(pd.DataFrame(values[indices]), labels[indices])
    assert (groups[300:] == groups[indices[300:]]).mean() > 0.9


def test_frequent_empty_rows_are_not_grouped():
    values = np.random.default_rng(0).normal(size=(100, 20))
    values[:30] = np.nan
    assert find_duplicate_groups(pd.DataFrame(values), (np.arange(100) > 60).astype(int)) is None
