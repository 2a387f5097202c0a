from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ifial.experiments.core.errors import UserError
from ifial.experiments.core.specs import N_FOLDS, Mechanism, Scenario
from ifial.experiments.data.datasets import Dataset
from ifial.experiments.data.splits import get_fold_indices, make_split

FEATURES = pd.DataFrame({"x": np.arange(60.0), "y": [1.0, np.nan, 2.0] * 20})
DATASET = Dataset(FEATURES, np.array([0, 1] * 30), "fingerprint")
SCENARIO = Scenario("toy", "fingerprint", Mechanism("mcar", "mcar"), 0.3, 0, "toy")


@given(st.integers(0, 999))
def test_grouped_folds_partition_rows_without_splitting_groups(seed):
    groups = np.random.default_rng(seed).integers(25, size=60)
    test_indices = []
    for fold in range(N_FOLDS):
        subsets = get_fold_indices(replace(DATASET, groups=groups), SCENARIO, fold)
        assert sorted(np.concatenate(subsets)) == list(range(60))
        assert sum(len(set(groups[indices])) for indices in subsets) == len(set(groups))
        test_indices += subsets[2].tolist()
    assert sorted(test_indices) == list(range(60))


@given(st.integers(0, 999))
def test_grouped_folds_are_stratified_to_within_one_group(seed):
    rng = np.random.default_rng(seed)
    groups = np.repeat(np.arange(100), rng.integers(1, 5, 100))
    labels = rng.permutation(np.repeat([0, 1, 2], [70, 25, 5]))[groups]
    dataset, scenario = Dataset(FEATURES, labels, "", groups), replace(SCENARIO, seed=seed)
    test_indices = [get_fold_indices(dataset, scenario, fold)[2] for fold in range(N_FOLDS)]
    class_sizes = np.array([np.bincount(labels[indices], minlength=3) for indices in test_indices])
    assert class_sizes.min() > 0
    assert np.ptp(class_sizes, axis=0).max() <= 4


def test_fold_with_single_class_is_rejected():
    dataset = replace(DATASET, groups=DATASET.labels * np.arange(60))
    with pytest.raises(UserError, match="too few groups of each class"):
        get_fold_indices(dataset, SCENARIO, 0)


def test_masked_fraction_is_relative_to_observed_values():
    split = make_split(DATASET, SCENARIO, 0)
    assert 0 < split.masked_fraction == pytest.approx(1 - split.features.count().sum() / 100)


@pytest.mark.parametrize(
    ("mechanism", "pattern"),
    [(Mechanism("mcar", "mcra"), "mcra"), (Mechanism("mcar", "mcar", 0, {"depth": 1}), "depth")],
)
def test_invalid_mechanism_reports_simulator_or_setting(mechanism, pattern):
    with pytest.raises(UserError, match=f"missing=mcar on toy: .*'{pattern}'"):
        make_split(DATASET, replace(SCENARIO, mechanism=mechanism), 0)
