"""The committed scores, `results/scores.csv`, which the wheel includes."""

from functools import lru_cache
from pathlib import Path

import pandas as pd

from ifial.experiments.storage.scores_csv import make_score_table, read_scores

WHEEL_PATH = Path(__file__).parent / "results" / "scores.csv"
CHECKOUT_PATH = Path(__file__).resolve().parents[2] / "results" / "scores.csv"
PATH = WHEEL_PATH if WHEEL_PATH.exists() else CHECKOUT_PATH


def read_committed_scores() -> pd.DataFrame:
    if not PATH.exists():
        return make_score_table([])
    return _read_version(PATH, PATH.stat().st_mtime_ns).copy()


@lru_cache(maxsize=1)
def _read_version(path: Path, modification_time: int) -> pd.DataFrame:
    return read_scores(path)
