"""Metrics of (rows, classes) probabilities against integer class labels.

They need only NumPy, because reading a store derives some from the stored predictions.
"""

from fractions import Fraction

import numpy as np

CALIBRATION_BIN_COUNT = 10
MIN_PROBABILITY = 1e-15


def compute_auc(labels: np.ndarray, probabilities: np.ndarray) -> float:
    """One-vs-rest and weighted by support, over the classes in `labels`. NaN if there is one."""
    if np.ptp(labels) == 0:
        return np.nan
    # Exact arithmetic, so that equal AUCs are equal floats.
    total, positive_count = Fraction(), 0
    for label in [1] if probabilities.shape[1] == 2 else np.unique(labels):
        positives = probabilities[labels == label, label]
        negatives = np.sort(probabilities[labels != label, label])
        # For each positive row, twice the number of negative rows below it, plus the ties.
        counts = negatives.searchsorted(positives) + negatives.searchsorted(positives, "right")
        total += Fraction(int(counts.sum()), 2 * len(negatives))
        positive_count += len(positives)
    return float(total / positive_count)


def compute_log_loss(labels: np.ndarray, probabilities: np.ndarray) -> float:
    true_class_probabilities = probabilities[np.arange(len(labels)), labels].astype(np.float64)
    return float(-np.log(true_class_probabilities.clip(min=MIN_PROBABILITY)).mean())


def compute_brier_score(labels: np.ndarray, probabilities: np.ndarray) -> float:
    """The mean squared error of the second class's probability or, with more classes, of all."""
    errors = (probabilities - (labels[:, None] == np.arange(probabilities.shape[1]))) ** 2
    return float((errors[:, 1] if probabilities.shape[1] == 2 else errors.sum(axis=1)).mean())


def compute_average_precision(labels: np.ndarray, probabilities: np.ndarray) -> float:
    """Of the second class or, with more classes, one-vs-rest and weighted by support."""
    precisions = []
    for label in [1] if probabilities.shape[1] == 2 else np.unique(labels):
        all_scores = np.sort(probabilities[:, label])
        positive_scores = np.sort(probabilities[labels == label, label])
        # The precision at each positive row's score, where tied rows all count as retrieved.
        true_positives = len(positive_scores) - positive_scores.searchsorted(positive_scores)
        retrieved = len(all_scores) - all_scores.searchsorted(positive_scores)
        precisions.append(true_positives / retrieved)
    return float(np.concatenate(precisions).mean())


def compute_balanced_accuracy(labels: np.ndarray, probabilities: np.ndarray) -> float:
    """The mean recall of the most probable class, over the classes present in `labels`."""
    support = np.bincount(labels)
    correct_counts = np.bincount(labels, probabilities.argmax(axis=1) == labels)
    return float((correct_counts[support > 0] / support[support > 0]).mean())


def compute_calibration_error(labels: np.ndarray, probabilities: np.ndarray) -> float:
    """The expected calibration error of the most probable class, in bins of equal width."""
    confidence = probabilities.max(axis=1)
    bins = np.minimum((confidence * CALIBRATION_BIN_COUNT).astype(int), CALIBRATION_BIN_COUNT - 1)
    errors = np.bincount(bins, (probabilities.argmax(axis=1) == labels) - confidence)
    return float(abs(errors).sum() / len(labels))


def compute_prediction_metrics(labels: np.ndarray, probabilities: np.ndarray) -> dict[str, float]:
    """Those other than AUC and log-loss, which every record has."""
    probabilities = probabilities.astype(np.float64)
    scores = {"brier": compute_brier_score(labels, probabilities)}
    if np.ptp(labels) > 0:
        scores["average_precision"] = compute_average_precision(labels, probabilities)
    return scores | {
        "balanced_accuracy": compute_balanced_accuracy(labels, probabilities),
        "calibration_error": compute_calibration_error(labels, probabilities),
    }
