"""Synthetic scores under real keys, for testing reports without training a model."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ifial.experiments.core.specs import NO_CLASSIFIER
from ifial.experiments.reporting import registry
from ifial.experiments.reporting.report_data import ReportData
from ifial.experiments.reporting.tables.table import Table
from ifial.experiments.storage.scores_csv import make_score_table

SPECIAL_NAMES = ("a_b & <c>", "=1+1", r"[$x^2$] 100% #1 \b{|}~", "007", "1e3")


def make_synthetic_scores(plan, auc=None):
    """`auc` maps a cell to its score. By default, later methods tend to score higher.

    For a shifted row, `auc` gets the cell with the test mask in its scenario. The Brier score is
    (1 - AUC) / 2. An imputer's RMSE is 1 + the rate + a hundredth of its class path's length.
    """
    rng, methods = np.random.default_rng(0), [method.name for method in plan.methods]
    datasets = {spec.name: spec for spec in plan.dataset_specs}

    def sample_auc(cell):
        offset = methods.index(cell.method.name) / 400
        return 0.75 + offset - cell.scenario.rate / 5 + rng.normal(0, 0.03)

    def compute_metrics(cell):
        method, scenario, metrics = cell.method, cell.scenario, {}
        if method.has_classifier:
            value = (auc or sample_auc)(cell)
            metrics = {"auc": value, "log_loss": 0.5, "brier": (1 - value) / 2}
        if method.imputer and scenario.rate:
            spec = datasets[scenario.dataset]
            rmse = 1 + scenario.rate + len(method.imputer.estimator) / 100
            metrics["imputation_rmse"] = rmse if spec.numeric else np.nan
            metrics["imputation_error_rate"] = rmse / 4 if spec.categorical else np.nan
            metrics["imputation_distance"] = 2 - rmse
        return metrics

    constants = {"impute_seconds": 0.0, "removed_share": 0.0, "best_trial": 0}
    constants |= {"settings": "", "device": "cpu", "precision": "", "trials": plan.budget.trials}
    constants["provenance"] = "cpu Test CPU; torch 0"
    rows = []
    for cell in plan.list_cells(plan.fingerprints):
        row = cell.identifier_columns | constants | {"fingerprint": cell.scenario.fingerprint}
        row["fit_seconds"] = len(cell.method.name) / 4
        metrics = compute_metrics(cell)
        if "auc" in metrics and cell.trial_count > 1:
            metrics["auc_history"] = f"0=0.5 1={metrics['auc']}"
        rows.append(row | {"key": cell.key} | metrics)
        for shift, key in zip(cell.scenario.shifts, cell.score_keys[1:], strict=True):
            metrics = compute_metrics(replace(cell, scenario=cell.scenario.apply_shift(shift)))
            rows.append(row | shift.identifier_columns | {"key": key} | metrics)
    return make_score_table(rows)


def add_imputer_variants(plan, method_name="mice-gbt"):
    """Add `lonely`, a method's imputer without a classifier, and `joint`, a transductive method."""
    method = next(method for method in plan.methods if method.name == method_name)
    imputer = replace(method.imputer, estimator="mine.py:Imputer")
    lonely = replace(method, name="lonely", classifier=NO_CLASSIFIER, imputer=imputer)
    joint = replace(method, name="joint", imputer=replace(method.imputer, transductive=True))
    return replace(plan, methods=[*plan.methods, lonely, joint])


def make_timed_scores(plan):
    """Scores under both the plan's seed and its `timing_seed`."""
    plans = plan, replace(plan, seed=plan.timing_seed)
    return pd.concat(map(make_synthetic_scores, plans), ignore_index=True)


def make_report_data(plan, scores=None, auc=None):
    scores = make_synthetic_scores(plan, auc) if scores is None else scores
    return ReportData.from_plan(plan, plan.fingerprints, scores)


def build_output(name, data):
    outputs, skipped = registry.build_outputs([name], data)
    assert not skipped
    (output,) = outputs.values()
    return output


def get_skip_reason(name, data):
    outputs, (reason,) = registry.build_outputs([name], data)
    assert not outputs
    return reason


def list_texts(output):
    """All the text of a table, or all that is drawn in a figure."""
    from matplotlib.text import Text

    if isinstance(output, Table):
        return [output.title, *(entry for row in output.rows for entry in row), *output.notes]
    return [*(text.get_text() for text in draw_figure(output).findobj(Text)), output.footer]


def draw_figure(output):
    """Return the Matplotlib figure, without the cost of saving it."""
    from matplotlib.figure import Figure

    figure = Figure()
    output.draw(figure)
    return figure


def write_user_dataset(directory, name="patients", n_missing=0, **extra_columns):
    """Write a table of 40 rows and 4 features, and return the overrides that select it."""
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 4))).add_prefix("feature_")
    table.iloc[:n_missing, 0] = np.nan
    table = table.assign(outcome=np.arange(40) % 2, **extra_columns)
    table.to_csv(directory / f"{name}.csv", index=False)
    return f"dataset.path='{directory / name}.csv'", "dataset.target=outcome"
