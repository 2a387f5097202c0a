import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ifial.core.holdout import encode_groups, find_row_groups, split_validation_indices


@given(class_sizes=st.lists(st.integers(1, 60), min_size=2, max_size=6), seed=st.integers(0, 99))
def test_split_is_a_stratified_partition_that_trains_on_every_class(class_sizes, seed):
    labels = np.repeat(np.arange(len(class_sizes)), class_sizes)
    train_indices, validation_indices = split_validation_indices(labels, seed)
    assert sorted([*train_indices, *validation_indices]) == list(range(len(labels)))
    assert set(labels[train_indices]) == set(labels)
    validation_sizes = np.bincount(labels[validation_indices], minlength=len(class_sizes))
    assert (abs(validation_sizes - np.divide(class_sizes, 8)) < 1).all()


@given(st.integers(0, 999), st.integers(1, 80), st.integers(2, 5))
def test_grouped_split_separates_no_group_and_trains_on_every_class(seed, group_count, class_count):
    rng = np.random.default_rng(seed)
    groups = 7 * rng.integers(group_count, size=100)
    labels = rng.choice(class_count, 100, p=rng.dirichlet(np.ones(class_count)))
    train_indices, validation_indices = split_validation_indices(labels, seed, groups)
    assert sorted([*train_indices, *validation_indices]) == list(range(100))
    assert not set(groups[train_indices]) & set(groups[validation_indices])
    assert set(labels[train_indices]) == set(labels)
    assert len(validation_indices) or len(set(groups)) <= class_count


@given(st.integers(0, 999))
def test_grouped_split_holds_out_an_eighth_of_each_class(seed):
    labels = np.repeat([0, 1], [1200, 240])
    _, validation_indices = split_validation_indices(labels, seed, np.arange(1440) // 3)
    assert abs(np.bincount(labels[validation_indices]) - [150, 30]).max() <= 3


@pytest.mark.parametrize(
    "groups",
    [
        [2**63, 2**63 + 1, -1, 2**63],
        np.array([2**62, 2**62 + 1, 0, 2**62]),
        pd.Series([10**30, 10**30 + 1, 0, 10**30], index=[3, 2, 1, 0]),
        ["007", "7", 7, "007"],
        ["a\0b", "a\0c", "A", "a\0b"],
        [("a", 1), ("a", 2), ("b", 1), ("a", 1)],
        pd.DataFrame({"site": [0.5, 0.5, 1, 0.5], "id": [2**62, 2**62 + 1, 2**62, 2**62]}),
        np.array([[1, 2], [2, 1], [1, 1], [1, 2]]),
        pd.Categorical(["z", "a", "b", "z"]),
    ],
)
def test_encode_groups_keeps_identifiers_exact(groups):
    assert encode_groups(groups).tolist() == [0, 1, 2, 0]


@pytest.mark.parametrize(
    "groups",
    [[1, None], np.array([1, np.nan]), pd.array([1, None]), pa.array([1, None]), [(1,), (pd.NaT,)]],
)
def test_encode_groups_missing_identifier_is_rejected(groups):
    with pytest.raises(ValueError, match="missing identifier at index 1"):
        encode_groups(groups)


def test_find_row_groups_joins_groups_that_share_a_duplicate_row():
    frame, labels = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 4))), np.arange(40) % 2
    assert find_row_groups(frame, labels) is None
    frame.iloc[2] = frame.iloc[0]
    groups = find_row_groups(frame, labels, [f"P{index // 2}" for index in range(40)])
    assert groups.tolist() == [0, 0, *np.arange(38) // 2]


def test_find_row_groups_wrong_length_is_rejected():
    with pytest.raises(ValueError, match=r"one value per row \(2\), got 3"):
        find_row_groups(pd.DataFrame({"x": [1, 2]}), np.arange(2), [1, 2, 3])
