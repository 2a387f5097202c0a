"""Times reading and validating a user's file against pandas, which does not validate."""

import tempfile
from functools import partial
from pathlib import Path

import pandas as pd

from ifial.experiments.data.user_tables.sources import load_user_dataset
from scripts.bench.harness import BenchmarkRecords, get_dataset, time_interleaved


def time_file_readers() -> BenchmarkRecords:
    for name, n_copies in (("credit-g", 1), ("kick", 1), ("kick", 10)):
        dataset = get_dataset(name)
        table = pd.concat([dataset.features.assign(y=dataset.labels)] * n_copies)
        # A CSV file declares no types, and kick has categories that parse as numbers.
        options = {"target": "y", "categorical": list(table.select_dtypes("category"))}
        for suffix in ("csv", "parquet"):
            with tempfile.TemporaryDirectory() as directory:
                path = f"{Path(directory, 'table')}.{suffix}"
                getattr(table, f"to_{suffix}")(path, index=False)
                ours = partial(load_user_dataset, {"path": path, **options})
                reference = partial(getattr(pd, f"read_{suffix}"), path)
                seconds = time_interleaved({"ours": ours, "pandas": reference})
            yield {"dataset": name, "rows": len(table), "format": suffix, **seconds}
