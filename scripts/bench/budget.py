"""Tests whether the `laptop` budget suffices: the 13 complete data sets at 30% MCAR."""

from functools import reduce
from operator import getitem

import pandas as pd

from ifial.experiments import runner
from ifial.experiments.cli.main import compose_config
from ifial.experiments.storage.scores_csv import select_scores
from ifial.experiments.storage.store import Store
from scripts.bench.harness import BenchmarkRecords, get_dataset, make_plan

GRID = ("dataset=complete", "missing=mcar", "rate=0.3", "method=all", "device=cpu")
LIMITS = (
    "transformer.settings.max_epochs",
    "transformer.settings.max_total_epochs",
    "transformer.settings.patience.at_1000_rows",
    *(
        f"{booster}.settings.{name}"
        for booster in ("gbt", "xgboost", "lightgbm")
        for name in ("n_estimators", "max_rounds.at_1000_rows", "patience")
    ),
    "mice.settings.n_rounds",
    "gain.settings.n_steps.at_1000_rows",
    "diffputer.settings.n_steps.at_1000_rows",
)


def evaluate_laptop_budget() -> BenchmarkRecords:
    """Score each method tuned, and its trial 0 with the budget's limits and with 4 times those."""
    tuned, untuned = _compute_scores(), _compute_scores("trials=1")
    budget = compose_config()["budget"]
    overrides = (f"budget.{path}={4 * reduce(getitem, path.split('.'), budget)}" for path in LIMITS)
    extended = _compute_scores("trials=1", "budget.name=laptop-4x", *overrides)
    # Two methods use each imputation.
    tuned["seconds"] = tuned.fit_seconds + tuned.impute_seconds / 2
    table = tuned.groupby("method")[["auc", "seconds"]].mean()
    table["trial_0_auc"] = untuned.auc.groupby("method").mean()
    differences = (extended.auc - untuned.auc).groupby("method")
    table["gain_from_4x"], table["standard_error"] = differences.mean(), differences.sem()
    table.loc["mean"] = table.drop(columns="standard_error").mean()
    yield from table.reset_index().to_dict("records")


def _compute_scores(*overrides: str) -> pd.DataFrame:
    plan = make_plan(*GRID, *overrides)
    runner.run_benchmark(plan)
    cells = plan.list_cells(
        {spec.name: get_dataset(spec.name).fingerprint for spec in plan.dataset_specs}
    )
    return select_scores(cells, Store(plan.output_directory).load_scores()).set_index(
        ["dataset", "method", "fold"]
    )
