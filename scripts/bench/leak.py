"""Measures the label leakage of MNAR ties broken by row order. See docs/replication.md."""

import tempfile
from pathlib import Path

from ifial.experiments import runner
from ifial.experiments.storage.store import Store
from scripts.bench.harness import BenchmarkRecords, make_plan

OVERRIDES = ("dataset=kc1", "missing=[mnar,mnar-row-order]", "rate=0.1", "method=mia-xgboost")


def measure_row_order_leak() -> BenchmarkRecords:
    with tempfile.TemporaryDirectory() as directory:
        runner.run_benchmark(make_plan(*OVERRIDES, "workers=0", f"out='{directory}'"))
        scores = Store(Path(directory)).load_scores()
    yield from scores.groupby("missing", as_index=False).auc.mean().to_dict("records")
