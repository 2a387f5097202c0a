"""Large tables: time against the numbers of rows and columns, and a worker's peak memory."""

import resource
import shutil
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from loky import cpu_count

from ifial import IFIALClassifier
from ifial.experiments.core.prediction_metrics import compute_auc
from ifial.experiments.execution.local import compute_cells
from ifial.experiments.storage.store import Store
from ifial.missingness import mcar
from scripts.bench import harness
from scripts.bench.harness import ALGORITHM_1, BenchmarkRecords, measure_seconds


def time_large_tables() -> BenchmarkRecords:
    """The default network. The time for kick is for one epoch, and includes encoding the table."""
    kick = harness.get_dataset("kick")
    for n_copies in (1, 10):
        X, y = pd.concat([kick.features] * n_copies), np.tile(kick.labels, n_copies)
        seconds = measure_seconds(partial(IFIALClassifier(max_epochs=1, **ALGORITHM_1).fit, X, y))
        yield {"rows": len(X), "columns": X.shape[1], "seconds": seconds}
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=1500)
    X = pd.DataFrame(rng.normal(size=(len(y), 500)) + y[:, None] * (np.arange(500) % 10 == 0))
    X = X.mask(mcar(X, 0.3))
    model = IFIALClassifier(max_epochs=10, **ALGORITHM_1)
    seconds = measure_seconds(partial(model.fit, X[:1000], y[:1000]))
    auc = compute_auc(y[1000:], model.predict_proba(X[1000:]))
    yield {"rows": 1000, "columns": 500, "seconds": seconds, "auc": auc}


def measure_peak_memory() -> BenchmarkRecords:
    """The first fold of each method at the `laptop` budget, each in a new process."""
    methods = [method.name for method in harness.make_plan("method=all").methods]
    with ProcessPoolExecutor(cpu_count(), max_tasks_per_child=1) as pool:
        yield from pool.map(_measure_first_cell, product(("kick", "okcupid-stem"), methods))


def _measure_first_cell(dataset_and_method: tuple[str, str]) -> dict[str, Any]:
    name, method = dataset_and_method
    plan = harness.make_plan(f"dataset={name}", f"method={method}", "missing=none")
    dataset = harness.get_dataset(name)
    cells = plan.list_cells({name: dataset.fingerprint})
    with tempfile.TemporaryDirectory() as directory:
        store = Store(Path(directory))
        sum(compute_cells(cells[:1], {name: dataset}, store, workers=1, device="cpu"))
        scores = store.load_scores()[["dataset", "method", "impute_seconds", "fit_seconds", "auc"]]
        # Table 4 needs this cell, so the working store gets a copy.
        shutil.copytree(directory, plan.output_directory, dirs_exist_ok=True)
    peak_kibibytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {**scores.iloc[0], "peak_gb": peak_kibibytes * 1024 / 1e9}
