"""The evaluation protocol for every method: shared folds, and no use of the test rows."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from ifial.experiments.data.splits import make_split
from ifial.experiments.evaluation import cell_tuner, imputation
from ifial.experiments.methods import factory
from ifial.experiments.storage.records import decode_array
from tests.experiments.evaluation.tuning import drop_seconds, make_dataset, tune_cell
from tests.support.commands import make_plan, make_smoke_cells
from tests.support.tables import make_classification_table, make_edge_case_table

METHODS = "method=[all,logistic,random-forest,catboost,tabm]"
for_each_method = pytest.mark.parametrize("method", [m.name for m in make_plan(METHODS).methods])


def get_first_cell(method, *arguments):
    return next(
        cell for cell in make_smoke_cells(METHODS, *arguments) if cell.method.name == method
    )


def test_folds_are_stratified_and_shared_by_masks_and_methods():
    dataset, test_indices = make_dataset(), {}
    for cell in make_smoke_cells("missing=[mcar,mnar]", "method=[ifial,mice-gbt]"):
        split = make_split(dataset, cell.scenario, cell.fold)
        assert sorted(np.concatenate(split.subset_indices)) == list(range(200))
        assert np.bincount(split.labels[split.test]).tolist() == [20, 20]
        assert len(split.validation) == 20
        assert test_indices.setdefault(cell.fold, split.test.tolist()) == split.test.tolist()
    assert sorted(np.concatenate(list(test_indices.values()))) == list(range(200))


def test_mask_depends_on_neither_labels_nor_fold():
    dataset, scenario = make_dataset(), make_smoke_cells("missing=mar")[0].scenario
    relabelled = replace(dataset, labels=np.arange(200) % 3)
    expected = make_split(dataset, scenario, 0).features
    assert make_split(relabelled, scenario, 3).features.equals(expected)


@for_each_method
def test_altered_test_rows_change_no_fitted_estimator(method, tmp_path, monkeypatch):
    estimators = []

    def build_and_record(*arguments):
        estimators.append(factory.build_estimator(*arguments))
        return estimators[-1]

    monkeypatch.setattr(cell_tuner, "build_estimator", build_and_record)
    monkeypatch.setattr(imputation, "build_estimator", build_and_record)
    cell = get_first_cell(method, "trials=3")
    split = make_split(make_dataset(), cell.scenario, cell.fold)
    features, labels = split.features.copy(), split.labels.copy()
    features.loc[split.test, ["height", "dose"]] *= -100
    features.loc[split.test, "ward"] = "d"
    features.loc[split.test, "debt"] = np.nan
    labels[split.test] = 1 - labels[split.test]

    original = tune_cell(cell, tmp_path / "original", split)
    count = len(estimators)
    altered = tune_cell(
        cell, tmp_path / "altered", replace(split, features=features, labels=labels)
    )

    assert original.scores["3"]["auc"] != altered.scores["3"]["auc"]
    assert original.scores["3"]["best_trial"] == altered.scores["3"]["best_trial"]
    for expected, actual in zip(drop_seconds(original), drop_seconds(altered), strict=True):
        assert replace(actual, predictions=None) == replace(expected, predictions=None)
    X = make_classification_table(100, seed=5)[0]
    for expected, actual in zip(estimators[:count], estimators[count:], strict=True):
        if hasattr(expected, "transform"):
            assert actual.transform(split.features).equals(expected.transform(split.features))
        else:
            assert (actual.predict_proba(X) == expected.predict_proba(X)).all()
        if hasattr(expected, "network_"):
            weights = expected.network_.weights.items()
            assert all(actual.network_.weights[name].equal(weight) for name, weight in weights)


@for_each_method
def test_shuffled_labels_give_chance_auc(method, tmp_path):
    dataset, cell = make_dataset(3000), get_first_cell(method)
    split = make_split(dataset, cell.scenario, 0)
    shuffled = replace(dataset, labels=np.random.default_rng(0).permutation(dataset.labels))
    shuffled_split = make_split(shuffled, cell.scenario, 0)
    assert tune_cell(cell, tmp_path / "real", split).scores["2"]["auc"] > 0.75
    auc = tune_cell(cell, tmp_path / "shuffled", shuffled_split).scores["2"]["auc"]
    assert auc == pytest.approx(0.5, abs=0.07)  # Three standard errors, for 600 test rows.


@for_each_method
def test_classes_absent_from_training_get_zero_probability(method, tmp_path):
    X, y, X_test = make_edge_case_table(30)
    features = pd.concat([X, X_test]).astype({"town": "category", "one_category": "category"})
    cell = get_first_cell(method)
    split = replace(
        make_split(make_dataset(), cell.scenario, 0),
        features=features,
        # Class 0 is only in the test rows, class 1 only in validation and class 4 only in training.
        labels=np.array([4, *(2 + y[1:-1]), 1, 0, *[2, 3, 3] * 3]),
        train=np.arange(24),
        validation=np.arange(24, 30),
        test=np.arange(30, 40),
    )
    record = tune_cell(cell, tmp_path, split)
    probabilities = decode_array(record.trials[0].predictions)
    assert probabilities.sum(axis=1) == pytest.approx(np.ones(10))
    assert (probabilities[:, :2] == 0).all()
    assert 0 <= record.scores["2"]["auc"] <= 1
