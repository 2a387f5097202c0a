"""What the fold models lose when a column is set to missing."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ifial.experiments.core.prediction_metrics import compute_auc
from ifial.experiments.validation.bootstrap import Estimate
from ifial.experiments.validation.inputs import FoldPredictions
from ifial.experiments.validation.metrics import compute_log_losses
from ifial.experiments.validation.observations import Observations, sort_folds, stack_probabilities

MIN_INVERSE_PROBABILITY = 100
"""Probabilities are clipped at 1 / rows, and at 1 / this in a smaller table."""


class ColumnImportance(NamedTuple):
    column_index: int
    log_loss_increase: Estimate
    auc_change: float


def compute_importances(
    folds: Sequence[FoldPredictions], observations: Observations
) -> list[ColumnImportance]:
    """By descending importance. At least one of `folds` must have column losses."""
    probabilities, labels = stack_probabilities(folds), observations.labels
    # Without a cap, one row with a probability of zero would decide the ranking.
    max_loss = np.log(max(observations.bootstrap.weights.sum(), MIN_INVERSE_PROBABILITY))
    log_losses = compute_log_losses(probabilities, labels).clip(max=max_loss)
    selections, increases, auc_changes, auc_weights = [], [], [], []
    offsets = np.cumsum([0, *(len(fold.row_indices) for fold in sort_folds(folds))])
    for fold, offset in zip(sort_folds(folds), offsets, strict=False):
        if (losses := fold.column_losses) is None:
            continue
        selection = offset + np.sort(fold.row_indices).searchsorted(losses.row_indices)
        selections.append(selection)
        increases.append(losses.log_losses.clip(max=max_loss) - log_losses[selection, None])
        if losses.aucs is not None and np.ptp(labels[selection]) > 0:
            auc_changes.append(
                losses.aucs - compute_auc(labels[selection], probabilities[selection])
            )
            auc_weights.append(len(selection))
    bootstrap = observations.bootstrap.select_observations(np.concatenate(selections))
    draws = bootstrap.compute_mean(np.concatenate(increases))
    mean_auc_changes = np.full(len(draws), np.nan)
    if auc_changes:
        mean_auc_changes = np.average(auc_changes, axis=0, weights=auc_weights)
    return [
        ColumnImportance(index, Estimate.from_draws(draws[index]), mean_auc_changes[index])
        for index in np.argsort(-draws[:, 0], kind="stable").tolist()
    ]
