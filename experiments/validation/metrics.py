"""Discrimination, calibration and loss, each as the draws of a bootstrap."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.optimize import brentq, minimize
from scipy.special import expit, logit

from ifial.experiments.core.prediction_metrics import MIN_PROBABILITY
from ifial.experiments.validation.bootstrap import Bootstrap, divide
from ifial.experiments.validation.observations import Observations

MAX_RESAMPLED_THRESHOLDS = 100
"""Resamples rank scores against this many thresholds in each fold. Point estimates use all."""
LOGIT_CLIP_PROBABILITY = 1e-4
"""A probability of exactly 0 or 1, as a forest gives, has no logit."""


def compute_auc(probabilities: np.ndarray, observations: Observations) -> np.ndarray:
    """The AUC; for more than two classes, one-vs-rest and weighted by support."""
    labels, class_count = observations.labels, probabilities.shape[1]
    if class_count == 2:
        return compute_class_auc(probabilities[:, 1], labels == 1, observations)
    aucs = np.stack(
        [
            compute_class_auc(scores, labels == label, observations)
            for label, scores in enumerate(probabilities.T)
        ]
    )
    weights = observations.bootstrap.sum_by_bin(labels, class_count) * np.isfinite(aucs)
    weights = weights.astype(np.float64)
    return divide(np.nansum(weights * aucs, axis=0), weights.sum(axis=0))


def compute_class_auc(
    scores: np.ndarray, is_positive: np.ndarray, observations: Observations
) -> np.ndarray:
    """The mean of the folds' AUCs, each weighted by positives × negatives / rows.

    Folds have different models, so ranking their scores together would bias the AUC. The weight
    is zero for a fold of one class, and doubles when a resample contains a whole fold twice.
    """
    is_boundary = np.diff(observations.fold_indices) * (not observations.pools_folds)
    folds = np.split(np.arange(len(scores)), np.flatnonzero(is_boundary) + 1)

    def compute_draws(bootstrap: Bootstrap, max_thresholds: int) -> np.ndarray:
        numerator, denominator = np.zeros((2, bootstrap.multiplicities.shape[1]))
        for fold in folds:
            negatives, positives = _count_by_rank(
                scores[fold], is_positive[fold], bootstrap.select_observations(fold), max_thresholds
            )
            negatives_below = negatives.cumsum(axis=0) - negatives / 2
            concordant = np.einsum("ij,ij->j", positives, negatives_below)
            negative_total, positive_total = negatives.sum(axis=0), positives.sum(axis=0)
            total = negative_total + positive_total
            numerator += divide(concordant, total, 0)
            denominator += divide(negative_total * positive_total, total, 0)
        return divide(numerator, denominator)

    return _center_draws(compute_draws, observations.bootstrap)


def compute_average_precision(
    scores: np.ndarray, is_positive: np.ndarray, bootstrap: Bootstrap
) -> np.ndarray:
    return _center_draws(partial(_integrate_precision, scores, is_positive), bootstrap)


def compute_log_losses(probabilities: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each observation's log-loss."""
    return -np.log(probabilities[np.arange(len(labels)), labels].clip(min=MIN_PROBABILITY))


def compute_brier_scores(probabilities: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each observation's squared error: of one class if there are two, else summed over classes."""
    class_count = probabilities.shape[1]
    errors = ((probabilities - np.eye(class_count)[labels]) ** 2).sum(axis=1)
    return errors / 2 if class_count == 2 else errors


def compute_calibration_intercept(
    risks: np.ndarray, is_positive: np.ndarray, bootstrap: Bootstrap
) -> np.ndarray:
    """Calibration-in-the-large: the intercept of a logistic regression with the logit as offset."""
    logits = _compute_logits(risks)
    intercept = brentq(
        lambda shift: bootstrap.weights @ (is_positive - expit(logits + shift)), -50, 50
    )
    design = np.ones((len(logits), 1))
    steps = _compute_newton_steps(design, expit(logits + intercept), is_positive, bootstrap)
    return intercept + steps[0]


def compute_calibration_slope(
    risks: np.ndarray, is_positive: np.ndarray, bootstrap: Bootstrap
) -> np.ndarray:
    """The slope of a logistic regression on the logit. NaN if the classes do not overlap."""
    logits, weights = _compute_logits(risks), bootstrap.weights / bootstrap.weights.sum()
    positive, negative = logits[is_positive], logits[~is_positive]
    if positive.min() >= negative.max() or positive.max() <= negative.min():
        return np.full(bootstrap.multiplicities.shape[1], np.nan)
    # Standardizing keeps the Hessian well conditioned when the risks hardly vary.
    scale = logits.std()
    design = np.column_stack([np.ones_like(logits), (logits - logits.mean()) / scale])

    def compute_loss_and_gradient(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        linear = design @ coefficients
        loss = weights @ (np.logaddexp(0, linear) - is_positive * linear)
        return loss, (weights * (expit(linear) - is_positive)) @ design

    coefficients = minimize(compute_loss_and_gradient, np.zeros(2), jac=True, tol=1e-9).x
    steps = _compute_newton_steps(design, expit(design @ coefficients), is_positive, bootstrap)
    return (coefficients[1] + steps[1]) / scale


def _compute_logits(risks: np.ndarray) -> np.ndarray:
    return logit(risks.clip(LOGIT_CLIP_PROBABILITY, 1 - LOGIT_CLIP_PROBABILITY))


def _compute_newton_steps(
    design: np.ndarray, fitted: np.ndarray, is_positive: np.ndarray, bootstrap: Bootstrap
) -> np.ndarray:
    """One step from the fit for each resample. Their covariance is the sandwich estimate."""
    curvatures = bootstrap.weights * fitted * (1 - fitted) / bootstrap.weights.sum()
    gradients = bootstrap.compute_mean(design * (is_positive - fitted)[:, None])
    return np.linalg.pinv(design.T * curvatures @ design) @ gradients


def _integrate_precision(
    scores: np.ndarray, is_positive: np.ndarray, bootstrap: Bootstrap, max_thresholds: int
) -> np.ndarray:
    counts = _count_by_rank(scores, is_positive, bootstrap, max_thresholds)[:, ::-1]
    false_positives, true_positives = counts.cumsum(axis=1)
    precisions = divide(true_positives, true_positives + false_positives, 0)
    return divide((counts[1] * precisions).sum(axis=0), true_positives[-1])


def _count_by_rank(
    scores: np.ndarray, is_positive: np.ndarray, bootstrap: Bootstrap, max_thresholds: int
) -> np.ndarray:
    """Counts of negatives and of positives at and between positive scores: (2, ranks, draws)."""
    thresholds = np.unique(scores[is_positive])
    if len(thresholds) > max_thresholds:
        thresholds = thresholds[np.linspace(0, len(thresholds) - 1, max_thresholds).astype(int)]
    indices = thresholds.searchsorted(scores)
    ranks = 2 * indices + (np.append(thresholds, np.inf)[indices] == scores)
    rank_count = 2 * len(thresholds) + 1
    counts = bootstrap.sum_by_bin(ranks + rank_count * is_positive, 2 * rank_count)
    return counts.reshape(2, rank_count, -1)


def _center_draws(
    compute_draws: Callable[[Bootstrap, int], np.ndarray], bootstrap: Bootstrap
) -> np.ndarray:
    """Draws on few thresholds, shifted so that the first one is the exact value."""
    exact = compute_draws(bootstrap.drop_resamples(), len(bootstrap.weights))
    draws = compute_draws(bootstrap, MAX_RESAMPLED_THRESHOLDS)
    return (draws - draws[0] + exact).clip(0, 1)
