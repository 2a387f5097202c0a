"""Turns a record into its rows of `scores.csv`."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ifial.experiments.core.keys import hash_shift
from ifial.experiments.core.prediction_metrics import compute_auc, compute_prediction_metrics
from ifial.experiments.storage.records import Record, decode_array


def iterate_score_rows(record: Record) -> Iterator[dict[str, Any]]:
    """For each scored trial count, the ordinary row and then the shifted rows."""
    for trial_count, scores in record.scores.items():
        best_index = int(scores["best_trial"])
        shared = _describe_search(record, int(trial_count), best_index)
        if "brier" not in scores and (predictions := record.trials[best_index].predictions):
            labels = decode_array(record.test_labels)
            scores = scores | compute_prediction_metrics(labels, decode_array(predictions))
        yield shared | scores | {"auc_history": _format_auc_history(record, int(trial_count))}
        for shift_key, entry in record.get_shifts(best_index).items():
            yield shared | entry["columns"] | {"key": hash_shift(record.key, shift_key)}


def _describe_search(record: Record, trial_count: int, best_index: int) -> dict[str, Any]:
    best, trials = record.trials[best_index], record.trials[:trial_count]
    params = best.params
    if best.round_count and "n_estimators" in params:
        params = params | {"n_estimators": best.round_count}
    provenances = dict.fromkeys(
        tuple((trial.provenance or record.provenance).items()) for trial in trials
    )
    platforms = ("; ".join(f"{name} {value}" for name, value in items) for items in provenances)
    return {
        **record.identifier_columns,
        "trials": trial_count,
        "impute_seconds": record.impute_seconds,
        "fit_seconds": round(sum(trial.seconds for trial in trials), 3),
        "removed_share": record.masked_fraction,
        "best_trial": best_index,
        "settings": " ".join(f"{name}={_format_param(value)}" for name, value in params.items()),
        "device": best.device,
        "precision": best.precision or "",
        "provenance": " + ".join(platforms),
        "fingerprint": record.fingerprint,
        "key": record.key,
        "n_estimators": best.round_count,
    }


def _format_auc_history(record: Record, trial_count: int) -> str:
    """The test AUC of each trial that had the lowest validation loss so far."""
    labels = decode_array(record.test_labels)
    if len(record.trials[:trial_count]) == 1 or np.ptp(labels) == 0:
        return ""
    return " ".join(
        f"{index}={compute_auc(labels, decode_array(trial.predictions)):.4f}"
        for index, trial in enumerate(record.trials[:trial_count])
        if trial.predictions
    )


def _format_param(value: Any) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(value)
