"""`IFIALClassifier` through its public interface."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from ifial import IFIALClassifier
from ifial.baselines import MedianImputer
from tests.support.tables import add_missing_values, make_classification_table

CLASSIFIER = IFIALClassifier(max_epochs=3, partition_size="all", device="cpu", random_state=0)
X, Y = make_classification_table(200)
X = add_missing_values(X)


def test_classifier_works_in_pipeline_grid_search_and_calibration():
    pipeline = make_pipeline(MedianImputer(), CLASSIFIER)
    search = GridSearchCV(pipeline, {"ifialclassifier__n_layers": [1, 2]}, cv=2)
    assert search.fit(X, Y).best_score_ > 0.7
    calibrated = CalibratedClassifierCV(CLASSIFIER, cv=2).fit(X, Y, sample_weight=1 + Y)
    assert calibrated.score(X, Y) > 0.7


def test_history_records_weighted_loss_on_explicit_validation_set():
    weights = np.arange(1.0, 51)
    model = clone(CLASSIFIER)
    model.fit(X[50:], Y[50:], X_val=X[:50], y_val=Y[:50], sample_weight_val=weights)
    expected = log_loss(Y[:50], model.predict_proba(X[:50]), sample_weight=weights)
    assert pd.DataFrame(model.history_).validation_loss.min() == pytest.approx(expected, abs=1e-5)


def test_observed_zero_is_distinguished_from_missing_value():
    frame, labels = pd.DataFrame({"a": [0.0, np.nan] * 50, "b": [np.nan, 0.0] * 50}), [0, 1] * 50
    assert clone(CLASSIFIER).fit(frame, labels).score(frame, labels) == 1


def test_extreme_outliers_do_not_compress_their_column():
    frame, labels = make_classification_table(400)
    frame = frame[["dose"]].copy()
    frame.loc[:3, "dose"] = 1e30
    model = clone(CLASSIFIER).fit(frame, labels)
    assert roc_auc_score(labels, model.predict_proba(frame)[:, 1]) > 0.85


@pytest.mark.parametrize(
    "setting",
    [
        {"partition_size": 1},
        {"schedule": "both"},
        {"n_heads": 5},
        {"dropout": 1.0},
        {"batch_size": 0},
        {"warmup_ratio": 2},
        {"device": "tpu"},
        {"precision": "float8"},
    ],
    ids=str,
)
def test_out_of_range_setting_is_rejected_by_name(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        IFIALClassifier(**setting).check_settings()
