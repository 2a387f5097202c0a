"""Why a search gains little: scores every trial on the test fold, without selecting on it."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from loky import ProcessPoolExecutor

from ifial.experiments.core.prediction_metrics import compute_auc, compute_log_loss
from ifial.experiments.core.specs import Cell, group_cells
from ifial.experiments.data.splits import make_split
from ifial.experiments.evaluation.cell_tuner import CellTuner
from ifial.experiments.evaluation.threads import limit_to_one_thread
from ifial.experiments.evaluation.trials import fit_trials
from ifial.experiments.execution.worker import ALLOCATOR_ENVIRONMENT
from ifial.experiments.storage.store import Store
from scripts.bench.harness import OUTPUT_DIRECTORY, BenchmarkRecords, get_dataset, make_plan

# A pruned trial would have no final model to score.
GRID = ("dataset=complete", "missing=mcar", "rate=0.3", "budget.prune=false")
METHODS = "method=[ifial,am-ftt,median-gbt,mia-xgboost]"
MIN_LARGE_VALIDATION_ROWS = 100


def score_every_trial() -> BenchmarkRecords:
    plan = make_plan(*GRID, METHODS)
    groups = group_cells(
        plan.list_cells(plan.fingerprints), lambda cell: (cell.scenario.key, cell.method.name)
    )
    with ProcessPoolExecutor(env=ALLOCATOR_ENVIRONMENT) as executor:
        for records in executor.map(_score_trials, groups):
            yield from records


def _score_trials(cells: list[Cell]) -> list[dict[str, Any]]:
    """`cells` are the folds of one method and scenario."""
    dataset, records = get_dataset(cells[0].scenario.dataset), []
    splits = [make_split(dataset, cell.scenario, cell.fold) for cell in cells]
    with tempfile.TemporaryDirectory() as directory, limit_to_one_thread():
        store = Store(Path(directory))
        tuners = [CellTuner(*pair, store, "cpu") for pair in zip(cells, splits, strict=True)]
        for index in range(cells[0].trial_count):
            trials = [tuner.ask() for tuner in tuners]
            is_stackable = hasattr(trials[0].classifier, "fit_together")
            for stack in [trials] if is_stackable else [[pending] for pending in trials]:
                fit_trials(stack)
            for cell, split, tuner, pending in zip(cells, splits, tuners, trials, strict=True):
                tuner.tell(pending, 0)
                labels = split.labels[split.test]
                probabilities = tuner.predict_probabilities(pending.classifier, pending.features[2])
                records.append(
                    {
                        "dataset": cell.scenario.dataset,
                        "method": cell.method.name,
                        "fold": cell.fold,
                        "trial": index,
                        "validation_rows": len(split.validation),
                        "validation_loss": pending.trial.loss,
                        "log_loss": compute_log_loss(labels, probabilities),
                        "auc": compute_auc(labels, probabilities),
                    }
                )
    return records


def summarize_trials() -> BenchmarkRecords:
    """Means over data sets, with standard errors, by method and by the validation split's size."""
    table = pd.read_csv(OUTPUT_DIRECTORY / "tuning.csv")
    effects = table.groupby(["dataset", "method"]).apply(compute_effects)
    row_counts = table.groupby("dataset").validation_rows.mean()
    is_large = effects.index.get_level_values(0).map(row_counts) >= MIN_LARGE_VALIDATION_ROWS
    subsets = dict(iter(effects.groupby("method")))
    subsets |= {"small splits": effects[~is_large], "large splits": effects[is_large]}
    for name, subset in (subsets | {"all": effects}).items():
        means = subset.groupby("dataset").mean()
        errors = means.sem().add_suffix("_se")
        yield {"subset": name, "datasets": len(means), **means.mean(), **errors}


def compute_effects(trials: pd.DataFrame) -> pd.Series:
    """`trials` are one method's on one data set. A trial has the same settings in every fold."""
    auc, test_loss, validation_loss = (
        trials.pivot(index="fold", columns="trial", values=name).to_numpy()
        for name in ("auc", "log_loss", "validation_loss")
    )
    selected = np.arange(len(auc)), validation_loss.argmin(axis=1)
    # Two-way analysis of variance: the residual is the noise of one fit and one test fold.
    residuals = auc - auc.mean(axis=0) - auc.mean(axis=1, keepdims=True) + auc.mean()
    noise_variance = (residuals**2).sum() / ((auc.shape[0] - 1) * (auc.shape[1] - 1))
    correlations = pd.DataFrame(validation_loss).corrwith(pd.DataFrame(-auc), 1, method="spearman")
    return pd.Series(
        {
            "sampled_minus_first": auc[:, 1:].mean() - auc[:, 0].mean(),
            "selected_minus_mean": auc[selected].mean() - auc.mean(),
            "selected_minus_first": auc[selected].mean() - auc[:, 0].mean(),
            "validation_loss_gain": validation_loss.mean() - validation_loss[selected].mean(),
            "test_loss_gain": test_loss.mean() - test_loss[selected].mean(),
            "rank_correlation": correlations.mean(),
            "settings_variance": auc.mean(axis=0).var(ddof=1) - noise_variance / len(auc),
            "noise_variance": noise_variance,
        }
    )
