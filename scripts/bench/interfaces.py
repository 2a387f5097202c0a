"""Times the other public interfaces: imputers, classifiers, prediction and the command line."""

import subprocess
import sys
import tempfile
import warnings
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ifial import baselines
from ifial.experiments.methods.factory import build_estimator
from ifial.experiments.storage.store import Store
from scripts.bench import harness
from scripts.bench.harness import BenchmarkRecords, make_plan, time_interleaved

# Our imputer, and hyperimpute's plugin with settings for the same work. Its GAIN ignores its
# arguments, and runs 1,000 steps of 256 rows in fit and again in transform.
IMPUTERS: dict[str, tuple[Any, str, dict[str, Any]]] = {
    "median": (baselines.MedianImputer(), "median", {}),
    "mice": (baselines.MICEImputer(n_rounds=10), "sklearn_ice", {"max_iter": 10, "tol": 0}),
    "gain": (baselines.GAINImputer(n_steps=2000, batch_size=256, device="cpu"), "gain", {}),
    "diffputer": (baselines.DiffPuterImputer(max_rows=5000, device="cpu"), "", {}),
}


def time_imputers() -> BenchmarkRecords:
    """Fit and transform at 30% MCAR, on the numeric columns: hyperimpute accepts no others."""
    from hyperimpute.plugins.imputers import Imputers  # Only .venv-bench has it.

    imputed: dict[str, np.ndarray] = {}

    def impute_table(key: str, imputer: Any, table: pd.DataFrame) -> None:
        imputed[key] = np.asarray(imputer.fit(table.copy()).transform(table.copy()))

    for name, (method, (ours, plugin, settings)) in product(("kc1", "kick"), IMPUTERS.items()):
        masked = harness.make_mcar_split(name, 0.3).features.select_dtypes("number")
        imputers = {"ours": ours} | ({"peer": Imputers().get(plugin, **settings)} if plugin else {})
        calls = {key: partial(impute_table, key, imputers[key], masked) for key in imputers}
        with warnings.catch_warnings(action="ignore"):
            seconds = time_interleaved(calls, repeats=1 if method == "diffputer" else 2)
        record: dict[str, Any] = {"dataset": name, "imputer": method, **seconds}
        record["ratio"] = seconds.get("peer", np.nan) / seconds["ours"]
        expected = harness.get_dataset(name).features[masked.columns]
        for key in imputers:
            errors = ((expected - imputed[key]) / expected.std())[masked.isna()]
            record[f"{key}_rmse"] = (errors**2).mean(axis=None) ** 0.5
        yield record


def time_classifiers() -> BenchmarkRecords:
    """Trial 0 of the `laptop` budget at 30% MCAR, then prediction from a DataFrame."""
    plan = make_plan(
        "method=[ifial,ifial-k2,am-ftt,median-ftt,median-gbt,mia-xgboost,mia-lightgbm]"
    )
    for name, method in product(("credit-g", "kick"), plan.methods):
        split = harness.make_mcar_split(name, 0.3)
        if method.imputer:
            imputer = baselines.MedianImputer().fit(split.features.iloc[split.train])
            split = replace(split, features=imputer.transform(split.features))
        model = build_estimator(method.classifier, {}, len(split.train), 0, "cpu")
        fit_seconds = harness.measure_seconds(
            partial(model.fit, **harness.get_fit_arguments(split))
        )
        record = {"dataset": name, "method": method.name, "fit": fit_seconds}
        for n_rows, repeats in ((1, 20), (100_000, 2)):
            X = split.features.sample(n_rows, replace=True, random_state=0)
            record |= time_interleaved(
                {f"predict_{n_rows}": partial(model.predict_proba, X)}, repeats
            )
        yield record


def time_commands() -> BenchmarkRecords:
    """Complete processes. The finished store holds a copy of one real record under every key."""
    rates = ",".join(str(percent / 100) for percent in range(10, 65, 5))
    grid = ("dataset=complete", "method=all", f"rate=[{rates}]")
    cells = make_plan(*grid).list_cells(make_plan(*grid).fingerprints)
    with tempfile.TemporaryDirectory() as directory:
        source, full, empty = (Store(Path(directory, name)) for name in ("source", "full", "empty"))
        _run_cli("method=mia-lightgbm", f"out='{source.root}'")
        record = source.load_record(source.load_scores().key[0])
        assert record
        for cell in cells:
            full.save_record(
                replace(record, key=cell.key, identifier_columns=cell.identifier_columns)
            )
        commands = {
            "--help": ["--help"],
            f"skip {len(cells)} finished cells": [*grid, f"out='{full.root}'"],
            f"plan {len(cells)} cells": [*grid, f"out='{empty.root}'", "dry_run=true"],
        }
        calls = {name: partial(_run_cli, *arguments) for name, arguments in commands.items()}
        for name, seconds in time_interleaved(calls).items():
            yield {"command": name, "seconds": seconds}


def _run_cli(*arguments: str) -> None:
    subprocess.run([sys.executable, "run.py", *arguments], check=True, capture_output=True)
