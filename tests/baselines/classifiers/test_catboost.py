import numpy as np
import pandas as pd
import pytest

from ifial.baselines import CatBoostClassifier
from ifial.core.base import draw_seed
from tests.support.tables import add_missing_values, make_classification_table


@pytest.mark.parametrize("n_classes", [2, 3])
def test_catboost_equals_library_with_and_without_early_stopping(n_classes):
    import catboost

    X, y = make_classification_table(300, n_classes=n_classes)
    X = add_missing_values(X.select_dtypes("number"))
    options = {"random_state": draw_seed(0), "thread_count": 1}
    options |= {"allow_writing_files": False, "verbose": 0}
    model = CatBoostClassifier(n_estimators=20, patience=None, random_state=0).fit(X, y)
    reference = catboost.CatBoostClassifier(n_estimators=20, **options).fit(X, y)
    assert model.predict_proba(X) == pytest.approx(reference.predict_proba(X))

    settings, validation = {"n_estimators": 300, "learning_rate": 0.3}, (X[200:], y[200:])
    model.set_params(**settings, patience=5).fit(X[:200], y[:200], *validation)
    reference = catboost.CatBoostClassifier(**settings, **options)
    reference.fit(X[:200], y[:200], eval_set=validation, early_stopping_rounds=5)
    assert model.best_round_ == reference.tree_count_ < 300
    assert model.predict_proba(X) == pytest.approx(reference.predict_proba(X))


def test_catboost_subsamples_with_three_classes():
    X, y = make_classification_table(300, n_classes=3)
    model = CatBoostClassifier(subsample=0.8, n_estimators=50, random_state=0).fit(X, y)
    assert model.model_.get_all_params()["subsample"] == pytest.approx(0.8)
    assert model.score(X, y) > 0.6


def test_catboost_uses_one_hot_for_many_classes_and_categorical_columns():
    rng, y = np.random.default_rng(0), np.arange(400) % 20
    codes = np.where(rng.random((400, 30)) < 0.5, y[:, None], rng.integers(20, size=(400, 30)))
    X = pd.DataFrame(codes).astype("category")
    model = CatBoostClassifier(n_estimators=60, patience=None, random_state=0).fit(X[:300], y[:300])
    assert model.model_.get_all_params()["one_hot_max_size"] >= 20
    assert model.score(X[300:], y[300:]) > 0.9
