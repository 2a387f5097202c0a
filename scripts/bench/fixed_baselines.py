"""Scores the candidate settings of the fixed baselines, on the design data with a separate seed."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from ifial.experiments.methods.factory import build_estimator
from scripts.bench import harness

SEED = 100
BOOSTING_CANDIDATES = [
    {"n_estimators": n_rounds, "max_depth": depth, "colsample_bytree": fraction}
    for n_rounds, depth, fraction in product((250, 500), (4, 7), (0.3, 0.7))
]
CANDIDATES: dict[str, list[dict[str, Any]]] = {
    "logistic-fixed": [{"C": value} for value in (0.03, 0.1, 0.3)],
    "random-forest-fixed": [{"min_samples_leaf": size, "n_estimators": 250} for size in (1, 3, 6)],
    "xgboost-fixed": BOOSTING_CANDIDATES,
    "lightgbm-fixed": BOOSTING_CANDIDATES,
    "tabm-fixed": [{"max_epochs": n_epochs} for n_epochs in (10, 20, 40)],
}


def evaluate_candidates() -> harness.BenchmarkRecords:
    for method, params in ((name, params) for name in CANDIDATES for params in CANDIDATES[name]):
        scores = []
        for cell, split in harness.iterate_design_splits(method, SEED, [0.3]):
            indices, seed = np.union1d(split.train, split.validation), cell.derive_fit_seed(0)
            model = build_estimator(cell.method.classifier, params, len(indices), seed, "cpu")
            train, test = (harness.select_rows(split, rows) for rows in (indices, split.test))
            scores.append(harness.evaluate_classifier(model, train, test))
        means = pd.DataFrame(scores).mean()
        seconds = means.pop("fit_seconds") + means.pop("predict_seconds")
        changes = " ".join(f"{name}={value}" for name, value in params.items())
        yield {"method": method, "changes": changes, **means, "seconds": seconds}
