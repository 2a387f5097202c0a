"""Scores a cell's selected trial on its test rows. No other code reads the test labels."""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from ifial.experiments.core.prediction_metrics import (
    compute_auc,
    compute_log_loss,
    compute_prediction_metrics,
)
from ifial.experiments.core.specs import Cell, Shift
from ifial.experiments.data.splits import Split
from ifial.experiments.evaluation.imputation_quality import score_imputation
from ifial.experiments.storage.records import Record, decode_array

logger = logging.getLogger(__name__)


def score_test_rows(
    cell: Cell, record: Record, predictions: str | None, split: Split, imputed: Split
) -> dict[str, float]:
    masked_rows, imputed_rows = (item.features.iloc[split.test] for item in (split, imputed))
    return _score_rows(cell, record, predictions, split, masked_rows, imputed_rows)


def score_shifted_rows(
    cell: Cell,
    record: Record,
    shift: Shift,
    predict: Callable[[pd.DataFrame], str | None],
    split: Split,
    imputed: Split,
) -> dict[str, Any]:
    """The entry of `Record.shifts`."""
    masked_rows, imputed_rows = split.shifted_tests[shift.key], imputed.shifted_tests[shift.key]
    predictions = predict(imputed_rows)
    scores = _score_rows(cell, record, predictions, split, masked_rows, imputed_rows)
    return {"columns": shift.identifier_columns | scores, "predictions": predictions}


def _score_rows(
    cell: Cell,
    record: Record,
    predictions: str | None,
    split: Split,
    masked_rows: pd.DataFrame,
    imputed_rows: pd.DataFrame,
) -> dict[str, float]:
    scores = {}
    if predictions is not None:
        labels, probabilities = decode_array(record.test_labels), decode_array(predictions)
        if np.ptp(labels) > 0:
            scores["auc"] = compute_auc(labels, probabilities)
        scores["log_loss"] = compute_log_loss(labels, probabilities)
        scores |= compute_prediction_metrics(labels, probabilities)
    if cell.method.imputer:
        scores |= score_imputation(split, masked_rows, imputed_rows)
    return scores


def check_refit(method: str, stored_predictions: str | None, predictions: str | None) -> None:
    """Warn if a trial that was fitted again for new shifts is not the model that was scored."""
    if stored_predictions and predictions:
        expected, actual = decode_array(stored_predictions), decode_array(predictions)
        if not np.allclose(expected, actual, rtol=0, atol=1e-4):
            _warn_inexact_refit(method)


@cache
def _warn_inexact_refit(method: str) -> None:
    logger.warning(
        "%s was fitted again for new test conditions, and does not reproduce its stored "
        "predictions exactly. Its shifted scores include that difference.",
        method,
    )
