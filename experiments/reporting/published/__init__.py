"""The results of Samad, Akhter, Rabbani and Kowsar (arXiv:2504.14610), under our method names."""

from pathlib import Path

import pandas as pd

DIRECTORY = Path(__file__).parent


def read_auc(mechanism: str) -> pd.DataFrame:
    """Tables 4, 7 and 8: a row for each scenario and a column for each method."""
    table = pd.read_csv(DIRECTORY / "auc.csv").query("missing == @mechanism")
    return table.pivot(index=["dataset", "rate"], columns="method", values="auc")


def read_ranks(mechanism: str) -> pd.DataFrame:
    """Tables 2, 3 and 4: `average_rank` and `overall_rank`, which Table 4 omits."""
    return pd.read_csv(DIRECTORY / "ranks.csv", index_col="method").query("missing == @mechanism")


def read_seconds() -> pd.Series:
    """Table 5: each method's total time."""
    return pd.read_csv(DIRECTORY / "seconds.csv", index_col="method").seconds
