"""Each booster against its library's training loop and early stopping."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.metrics import log_loss, roc_auc_score

from ifial.baselines import (
    CatBoostClassifier,
    GBTClassifier,
    MIALightGBMClassifier,
    MIAXGBoostClassifier,
    TabMClassifier,
)
from ifial.core.base import draw_seed
from tests.support.tables import add_missing_values, make_classification_table

SETTINGS = {"n_estimators": 200, "learning_rate": 0.2, "max_depth": 3, "subsample": 0.8}


@pytest.fixture(params=[2, 3], ids=["binary", "three-classes"])
def split(request):
    X, y = make_classification_table(400, n_classes=request.param)
    X = X.select_dtypes("number")
    return X[:300], y[:300], X[300:], y[300:]


def test_xgboost_equals_library_early_stopping(split):
    X, y, X_val, y_val = split
    X, X_val = add_missing_values(X), add_missing_values(X_val)
    model = MIAXGBoostClassifier(**SETTINGS, patience=5, random_state=0).fit(X, y, X_val, y_val)
    reference = xgboost.XGBClassifier(
        **SETTINGS, early_stopping_rounds=5, random_state=draw_seed(0), n_jobs=1
    ).fit(X, y, eval_set=[(X_val, y_val)], verbose=False)
    assert model.best_round_ == reference.best_iteration + 1 < 200
    assert model.predict_proba(X_val) == pytest.approx(reference.predict_proba(X_val), abs=1e-5)


def test_lightgbm_equals_library_early_stopping(split):
    X, y, X_val, y_val = split
    X, X_val = add_missing_values(X), add_missing_values(X_val)
    model = MIALightGBMClassifier(**SETTINGS, patience=5, random_state=0).fit(X, y, X_val, y_val)
    task = {"objective": "multiclass", "num_class": 3} if y.max() > 1 else {"objective": "binary"}
    reference = lightgbm.train(
        task | {"learning_rate": 0.2, "max_depth": 3, "verbosity": -1, "n_jobs": 1},
        lightgbm.Dataset(X, y),
        200,
        valid_sets=[lightgbm.Dataset(X_val, y_val)],
        callbacks=[lightgbm.early_stopping(5, verbose=False)],
    )
    assert model.best_round_ == reference.best_iteration < 200
    expected = reference.predict(X_val).reshape(len(X_val), -1)[:, -1]
    assert model.predict_proba(X_val)[:, -1] == pytest.approx(expected)


def test_lightgbm_keeps_best_round_when_some_rounds_find_no_split(split):
    X, y, X_val, y_val = split
    # A round samples about 60 rows, which is often too few for two leaves.
    losses = []
    model = MIALightGBMClassifier(
        learning_rate=0.5,
        subsample=0.2,
        subsample_freq=1,
        min_child_samples=29,
        patience=30,
        random_state=0,
    ).fit(X, y, X_val, y_val, monitor=lambda _, loss: losses.append(loss))
    assert model.best_iteration_ < model.best_round_
    assert log_loss(y_val, model.predict_proba(X_val)) == pytest.approx(losses[-1])


def test_gbt_equals_best_stage_of_scikit_learn(split):
    X, y, X_val, y_val = split
    model = GBTClassifier(**SETTINGS, patience=30, random_state=0).fit(X, y, X_val, y_val)
    reference = GradientBoostingClassifier(
        **SETTINGS | {"n_estimators": 60}, random_state=draw_seed(0), max_features=1.0
    ).fit(X, y)
    stages = list(reference.staged_predict_proba(X_val))
    best_index = np.argmin([log_loss(y_val, stage) for stage in stages])
    assert model.best_round_ == best_index + 1
    assert model.predict_proba(X_val) == pytest.approx(stages[best_index])


@pytest.mark.parametrize("cls", [MIAXGBoostClassifier, MIALightGBMClassifier])
def test_mia_learns_informative_missingness(cls):
    y = np.arange(200) % 2
    X = pd.DataFrame({"a": np.where(y, np.nan, np.random.default_rng(0).normal(size=200))})
    assert cls(n_estimators=20, random_state=0).fit(X, y).score(X, y) == 1


def test_gbt_pools_unseen_category_with_infrequent_ones():
    towns = [f"t{n}" for n in range(20) for _ in range(10)] + [f"rare{n}" for n in range(100)]
    model = GBTClassifier(n_estimators=30, random_state=0)
    model.fit(pd.DataFrame({"town": towns}), [0] * 200 + [1] * 100)
    assert model.predict(pd.DataFrame({"town": ["t3", "new"]})).tolist() == [0, 1]


def test_gbt_rejects_missing_number_by_column_name():
    X, y = make_classification_table(40)
    with pytest.raises(ValueError, match="'dose' has missing values"):
        GBTClassifier().fit(X.assign(dose=add_missing_values(X.dose)), y)


@pytest.mark.parametrize(("row_count", "cardinality"), [(60, 6), (110, 12), (180, 20)])
@pytest.mark.parametrize(
    "classifier",
    [
        GBTClassifier(),
        MIAXGBoostClassifier(),
        MIALightGBMClassifier(),
        CatBoostClassifier(n_estimators=50),
        TabMClassifier(k=4, d_block=64, max_epochs=100),
    ],
    ids=lambda classifier: type(classifier).__name__,
)
def test_small_table_is_separated_by_its_categorical_column(classifier, row_count, cardinality):
    rng = np.random.default_rng(0)
    codes = np.arange(2 * row_count) % cardinality
    X = pd.DataFrame({"category": pd.Categorical(codes), "noise": rng.normal(size=len(codes))})
    y = codes % 2
    classifier.set_params(random_state=0).fit(X[:row_count], y[:row_count])
    assert roc_auc_score(y[row_count:], classifier.predict_proba(X[row_count:])[:, 1]) > 0.99
