"""The data loading, timing and scoring that the benchmark parts have in common."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from time import perf_counter, process_time
from typing import Any

import numpy as np

from ifial.experiments.cli.main import compose_config
from ifial.experiments.core.prediction_metrics import compute_auc, compute_log_loss
from ifial.experiments.core.specs import Cell
from ifial.experiments.data.datasets import Dataset, load_dataset
from ifial.experiments.data.splits import Split, make_split
from ifial.experiments.planning.plan import Plan, read_plan
from ifial.experiments.reporting.tables.leaderboard import DESIGN_DATASETS

BenchmarkRecords = Iterator[dict[str, Any]]

OUTPUT_DIRECTORY = Path("results/bench")
ALGORITHM_1: dict[str, Any] = {"schedule": "sequential", "steps_per_epoch": None}
ALGORITHM_1 |= {"learning_rate": 1e-3, "device": "cpu", "random_state": 0}


@cache
def make_plan(*overrides: str) -> Plan:
    return read_plan(compose_config(*overrides))


@cache
def get_dataset(name: str) -> Dataset:
    return load_dataset(make_plan(f"dataset={name}").dataset_specs[0])


def make_mcar_split(name: str, rate: float, seed: int = 0, fold: int = 0) -> Split:
    cell = make_plan(f"dataset={name}", f"rate={rate}", f"seed={seed}").list_cells({name: ""})[0]
    return make_split(get_dataset(name), cell.scenario, fold)


def iterate_design_splits(
    method: str, seed: int, rates: Sequence[float]
) -> Iterator[tuple[Cell, Split]]:
    """Under natural missingness where a data set has it, and otherwise MCAR and MNAR."""
    for name in DESIGN_DATASETS:
        is_natural = make_plan(f"dataset={name}").dataset_specs[0].naturally_incomplete
        masks = ["missing=none"] if is_natural else ["missing=[mcar,mnar]", f"rate={list(rates)}"]
        plan = make_plan(f"dataset={name}", *masks, f"method={method}", f"seed={seed}")
        for cell in plan.list_cells(plan.fingerprints):
            yield cell, make_split(get_dataset(name), cell.scenario, cell.fold)


def select_rows(split: Split, indices: np.ndarray) -> dict[str, Any]:
    return {"X": split.features.iloc[indices], "y": split.labels[indices]}


def get_fit_arguments(split: Split) -> dict[str, Any]:
    validation = {
        f"{name}_val": rows for name, rows in select_rows(split, split.validation).items()
    }
    return select_rows(split, split.train) | validation


def evaluate_classifier(
    model: Any, train: dict[str, Any], test: dict[str, Any]
) -> dict[str, float]:
    """Call `fit(**train)`, and score on `test`'s X and y. Times are CPU seconds."""
    start_time = process_time()
    model.fit(**train)
    fit_end_time = process_time()
    probabilities = model.predict_proba(test["X"])
    return {
        "fit_seconds": fit_end_time - start_time,
        "predict_seconds": process_time() - fit_end_time,
        "auc": compute_auc(test["y"], probabilities),
        "log_loss": compute_log_loss(test["y"], probabilities),
    }


def measure_seconds(call: Callable[[], Any]) -> float:
    start_time = perf_counter()
    call()
    return perf_counter() - start_time


def time_interleaved(calls: Mapping[str, Callable[[], Any]], repeats: int = 3) -> dict[str, float]:
    """Each call's minimum time. The calls alternate, so that transient load affects all of them."""
    rounds = [{name: measure_seconds(call) for name, call in calls.items()} for _ in range(repeats)]
    return {name: min(durations[name] for durations in rounds) for name in calls}
