import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from ifial.experiments.core.prediction_metrics import (
    compute_auc,
    compute_log_loss,
    compute_prediction_metrics,
)


@pytest.mark.parametrize("class_count", [2, 4])
def test_metrics_with_ties_match_scikit_learn(class_count):
    rng = np.random.default_rng(0)
    weights = rng.integers(1, 6, (200, class_count))
    probabilities = weights / weights.sum(axis=1, keepdims=True)
    labels = (probabilities * rng.random(probabilities.shape)).argmax(axis=1)
    scores = probabilities[:, 1] if class_count == 2 else probabilities
    rows = pd.DataFrame({"confidence": probabilities.max(axis=1)})
    rows["correct"] = probabilities.argmax(axis=1) == labels
    bins = rows.groupby(np.floor(rows.confidence * 10))
    gaps = abs(bins.correct.mean() - bins.confidence.mean())
    expected_auc = metrics.roc_auc_score(labels, scores, multi_class="ovr", average="weighted")
    assert compute_auc(labels, probabilities) == pytest.approx(expected_auc, abs=1e-14)
    expected_loss = metrics.log_loss(labels, probabilities)
    assert compute_log_loss(labels, probabilities) == pytest.approx(expected_loss)
    assert compute_prediction_metrics(labels, probabilities) == pytest.approx(
        {
            "brier": metrics.brier_score_loss(labels, scores),
            "average_precision": metrics.average_precision_score(
                labels, scores, average="weighted"
            ),
            "balanced_accuracy": metrics.balanced_accuracy_score(labels, probabilities.argmax(1)),
            "calibration_error": np.average(gaps, weights=bins.size()),
        }
    )


def test_auc_ignores_class_absent_from_test_fold():
    probabilities = np.array([[0.8, 0.1, 0.1], [0.4, 0.1, 0.5], [0.3, 0.4, 0.3]])
    # Class 0's two rows rank highest. Class 2's row ranks above one of the two others.
    assert compute_auc(np.array([0, 0, 2]), probabilities) == pytest.approx((2 * 1 + 1 * 0.5) / 3)


def test_auc_of_one_class_is_undefined():
    assert np.isnan(compute_auc(np.array([1, 1]), np.array([[0.2, 0.8], [0.6, 0.4]])))


def test_metrics_ignore_class_without_test_rows():
    labels = np.array([0, 2, 2])
    assert compute_prediction_metrics(labels, np.eye(3)[labels]) == {
        "brier": 0,
        "average_precision": 1,
        "balanced_accuracy": 1,
        "calibration_error": 0,
    }
