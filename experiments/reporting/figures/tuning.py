"""Builds the figure of what a longer hyperparameter search gains on the test rows."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ifial.experiments.reporting.comparison import Comparison
from ifial.experiments.reporting.figures.figure import Figure, get_plot_style, make_panel_figure
from ifial.experiments.reporting.report_data import ReportData
from ifial.experiments.reporting.skipping import SkippedOutputError

MAX_MARKERS = 10


def build_auc_trials_figure(data: ReportData) -> Figure:
    if data.metric.name != "auc":
        raise SkippedOutputError(f"it requires metric=auc, got metric={data.metric.name}")
    scores = data.scores[data.scores.auc_history != ""]
    scored_methods = {*scores.method.unique()}
    methods = [method for method in data.main_methods if method in scored_methods]
    if not methods:
        raise SkippedOutputError("no method has the AUCs of several trials; fresh=true stores them")

    def compare_methods(mechanism: str) -> Comparison:
        rates = sorted(scores.rate[scores.missing == mechanism].unique())
        return replace(data, scores=scores).compare_methods(mechanism, methods, rates=rates)

    def draw_panel(axes: Any, comparison: Comparison) -> None:
        means = compute_auc_by_trial_count(comparison)
        interval = -(-len(means) // MAX_MARKERS)
        for method, mean in means.items():
            axes.plot(mean, markevery=interval, **get_plot_style(str(method), data))
        axes.set(title=comparison.title_with_rates, xlabel="Trials")
        axes.set_ylabel(f"Mean test AUC, {comparison.dataset_summary}")
        axes.locator_params("x", integer=True)

    title = "Test AUC of the trial with the lowest validation loss, against the number of trials"
    return make_panel_figure(data, title, data.plotted_mechanisms, compare_methods, draw_panel)


def compute_auc_by_trial_count(comparison: Comparison) -> pd.DataFrame:
    """Each method's mean AUC if the search had ended after the number of trials in the index."""
    scores = comparison.fold_scores
    aucs = np.full((len(scores), scores.trials.max()), np.nan)
    for row, history in zip(aucs, scores.auc_history, strict=True):
        for index, auc in (entry.split("=") for entry in history.split()):
            row[int(index) :] = float(auc)
    means = [
        replace(comparison, fold_scores=scores.assign(auc=column)).aggregate_folds("auc").mean()
        for column in aucs.T
    ]
    return pd.DataFrame(means, index=range(1, len(means) + 1))
