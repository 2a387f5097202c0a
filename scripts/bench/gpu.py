"""One GPU: stacks against stock PyTorch, whole commands, and DiffPuter."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial, wraps
from itertools import product
from statistics import fmean
from typing import Any

import numpy as np
import torch

from ifial import IFIALClassifier
from ifial.baselines import DiffPuterImputer, MedianImputer
from scripts.bench import harness
from scripts.bench.engine import NETWORKS, make_classifier
from scripts.bench.harness import BenchmarkRecords, measure_seconds
from scripts.bench.stock import ReferenceTrainer

N_EPOCHS = 30
SCENARIO = ("dataset=credit-g", "missing=mnar", "rate=0.3")
# DiffPuter alone would keep the GPU busy, and is timed by itself.
WITHOUT_DIFFPUTER = (
    "method=[ifial,am-ftt,median-ftt,mice-ftt,gain-ftt,"
    "median-gbt,mice-gbt,gain-gbt,mia-xgboost,mia-lightgbm]"
)


def require_gpu(part: Callable[[], BenchmarkRecords]) -> Callable[[], BenchmarkRecords]:
    @wraps(part)
    def run_part() -> BenchmarkRecords:
        if not torch.cuda.is_available():
            print(f"\n{part.__name__}: not measured, because PyTorch finds no GPU.")
            return
        for record in part():
            yield record | {"gpu": torch.cuda.get_device_name()}

    return run_part


@require_gpu
def compare_stacks_with_reference() -> BenchmarkRecords:
    """A stack of 50 is one method's cells of credit-g: five rates, two seeds and five folds."""
    cells = product((0.3, 0.1, 0.2, 0.4, 0.5), range(2), range(5))
    arguments = [harness.get_fit_arguments(harness.make_mcar_split("credit-g", *c)) for c in cells]

    def fit(network: tuple[int, int, int], stack_size: int | None, n_epochs: int) -> None:
        stack = [
            make_classifier(network, n_epochs, device="cuda", random_state=seed)
            for seed in range(stack_size or 1)
        ]
        if stack_size is None:
            ReferenceTrainer(stack[0]).fit(**arguments[0])
        else:
            IFIALClassifier.fit_together(stack, arguments[:stack_size])
        torch.cuda.synchronize()

    for network in NETWORKS:
        seconds = {}
        for stack_size in (None, 1, 5, 50):
            # One epoch loads the libraries' kernels, and compiles ours.
            warm_up_seconds = measure_seconds(partial(fit, network, stack_size, 1))
            seconds[stack_size] = measure_seconds(partial(fit, network, stack_size, N_EPOCHS))
            if stack_size:
                yield {
                    "network": "/".join(map(str, network)),
                    "stack_size": stack_size,
                    "stock_seconds": seconds[None],
                    "seconds": seconds[stack_size],
                    "warm_up_seconds": warm_up_seconds,
                    "ratio": stack_size * seconds[None] / seconds[stack_size],
                }


@require_gpu
def time_main_command() -> BenchmarkRecords:
    """The first GPU run also compiles the kernels that Triton's cache lacks."""
    for device in ("cuda", "cuda", "cpu"):
        yield _time_command(*SCENARIO, f"device={device}")


@require_gpu
def time_paper_budget() -> BenchmarkRecords:
    yield _time_command(*SCENARIO, "budget=paper", "trials=10", WITHOUT_DIFFPUTER)


def _time_command(*overrides: str) -> dict[str, object]:
    """From an empty store. Utilization is the fraction of the time in which any kernel runs."""
    query = ["nvidia-smi", "--query-gpu=utilization.gpu", "--format=csv,noheader,nounits"]
    with (
        tempfile.TemporaryDirectory() as store_directory,
        subprocess.Popen([*query, "--loop-ms=200"], stdout=subprocess.PIPE) as monitor,
    ):
        command = [sys.executable, "run.py", *overrides, f"out={store_directory}"]
        try:
            seconds = measure_seconds(partial(subprocess.run, command, check=True))
        finally:
            monitor.terminate()
        utilization = fmean(map(float, monitor.communicate()[0].split())) / 100
    return {"options": " ".join(overrides), "seconds": seconds, "utilization": utilization}


@require_gpu
def time_diffputer() -> BenchmarkRecords:
    """One fold of credit-g at 30% MCAR. In float32 the paper's size takes a quarter of an hour."""
    split, complete = harness.make_mcar_split("credit-g", 0.3), harness.get_dataset("credit-g")
    imputer_spec = harness.make_plan("budget=paper", "method=diffputer-gbt").methods[0].imputer
    assert imputer_spec is not None
    paper = dict(imputer_spec.settings)
    reduced: dict[str, Any] = paper | {"n_rounds": 2, "n_steps": 700, "n_resamplings": 2}
    imputers = {
        "median": MedianImputer(),
        "reduced, float32": DiffPuterImputer(**reduced, precision="float32"),
        "reduced, bfloat16": DiffPuterImputer(**reduced, precision="bfloat16"),
        "paper, bfloat16": DiffPuterImputer(**paper, precision="bfloat16"),
    }
    masked, expected = split.features.iloc[split.test], complete.features.iloc[split.test]
    numeric = expected.select_dtypes("number").columns
    categorical = expected.columns.difference(numeric)
    for name, imputer in imputers.items():
        seconds = measure_seconds(partial(imputer.fit, split.features.iloc[split.train]))
        seconds += measure_seconds(partial(imputer.transform, split.features))
        imputed = imputer.transform(masked)
        errors = (imputed[numeric] - expected[numeric]) / complete.features[numeric].std()
        is_wrong = imputed[categorical].to_numpy() != expected[categorical].to_numpy()
        yield {
            "imputer": name,
            "seconds": seconds,
            "normalized_rmse": np.sqrt(np.mean(errors.to_numpy()[masked[numeric].isna()] ** 2)),
            "error_rate": is_wrong[masked[categorical].isna()].mean(),
        }
