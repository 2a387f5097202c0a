"""`scores.csv`, with a row for each scored cell and shift, and `provenance.csv`, its legend."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from ifial.experiments.core.atomic_write import write_if_changed
from ifial.experiments.core.errors import UserError
from ifial.experiments.core.keys import compute_hash
from ifial.experiments.core.metric_names import METRICS
from ifial.experiments.core.specs import N_FOLDS, Cell

ESCAPE_PREFIX = "'"
REQUIRED_COLUMNS: dict[str, type] = {
    "dataset": str,
    "missing": str,
    "rate": float,
    "method": str,
    "fold": int,
    "seed": int,
    "budget": str,
    "trials": int,
    "auc": float,
    "log_loss": float,
    "impute_seconds": float,
    "fit_seconds": float,
    "removed_share": float,
    "best_trial": int,
    "settings": str,
    "device": str,
    "precision": str,
    "provenance": str,
    "fingerprint": str,
    "key": str,
    "grouping": str,
}
COLUMNS = REQUIRED_COLUMNS | {
    "test_missing": str,
    "test_rate": float,
    "missing_columns": str,
    "transductive": bool,
    **{name: float for name in METRICS if name not in REQUIRED_COLUMNS},
    "masked_test_values": float,
    "n_estimators": float,
    "fold_count": int,
    "split": str,
    "auc_history": str,
}
SORT_COLUMNS = [*list(COLUMNS)[:8], "test_missing", "test_rate", "key"]


def make_score_table(rows: list[dict[str, object]] | pd.DataFrame) -> pd.DataFrame:
    return complete_columns(rows).sort_values(SORT_COLUMNS, ignore_index=True)


def complete_columns(rows: list[dict[str, object]] | pd.DataFrame) -> pd.DataFrame:
    """Every column, with its type and its default value."""
    table = pd.DataFrame(rows, columns=list(COLUMNS))
    fold_counts = table.fold_count.astype(float).fillna(N_FOLDS)
    table = table.assign(transductive=table.transductive.eq(True), fold_count=fold_counts)
    table = table.astype(COLUMNS)
    defaults = {"test_missing": table.missing, "test_rate": table.rate}
    optional_texts = ("grouping", "missing_columns", "split", "auc_history")
    return table.fillna(defaults | dict.fromkeys(optional_texts, ""))


def is_shifted(scores: pd.DataFrame) -> pd.Series:
    """Whether each row's test rows have another mechanism or rate than its training rows."""
    return (scores.test_missing != scores.missing) | (scores.test_rate != scores.rate)


def select_scores(cells: Sequence[Cell], scores: pd.DataFrame) -> pd.DataFrame:
    """The first row of each scored cell and shift. Matching on the key excludes stale scores."""
    requested = {(key, cell.budget.trials) for cell in cells for key in cell.score_keys}
    mask = [pair in requested for pair in zip(scores.key.tolist(), scores.trials, strict=True)]
    return make_score_table(scores.loc[mask].drop_duplicates(["key", "trials"]))


def select_whole_cells(cells: Sequence[Cell], scores: pd.DataFrame) -> pd.DataFrame:
    """The rows of the cells that lack none, so that a cell's rows all come from one fit."""
    unscored_keys = {cell.key for cell in find_unscored_cells(cells, scores)}
    return select_scores([cell for cell in cells if cell.key not in unscored_keys], scores)


def find_unscored_cells(cells: Sequence[Cell], scores: pd.DataFrame) -> list[Cell]:
    scored = set(zip(scores.key.tolist(), scores.trials, strict=True))
    return [
        cell
        for cell in cells
        if any((key, cell.budget.trials) not in scored for key in cell.score_keys)
    ]


def get_provenance_path(path: Path) -> Path:
    return path.with_name("provenance.csv")


def write_scores(path: Path, scores: pd.DataFrame) -> None:
    ids = {text: f"p{compute_hash(text)[:6]}" for text in sorted(set(scores.provenance))}
    descriptions = pd.DataFrame({"provenance": ids.values(), "description": ids.keys()})
    write_if_changed(get_provenance_path(path), encode_csv(descriptions))
    write_if_changed(path, encode_csv(scores.assign(provenance=scores.provenance.map(ids))))


def read_scores(path: Path) -> pd.DataFrame:
    empty_values = {name: [""] for name, dtype in COLUMNS.items() if dtype is float}
    try:
        scores = pd.read_csv(path, dtype=COLUMNS, keep_default_na=False, na_values=empty_values)
        if absent := [name for name in REQUIRED_COLUMNS if name not in scores]:
            raise ValueError(f"it has no column {absent[0]}")
        descriptions = pd.read_csv(get_provenance_path(path), index_col="provenance")
    except ValueError as error:
        raise UserError(f"{path} is malformed ({error}). Restore it.") from None
    scores = complete_columns(scores)
    for name in scores.select_dtypes("str"):
        scores[name] = scores[name].str.removeprefix(ESCAPE_PREFIX)
    return scores.assign(provenance=scores.provenance.map(descriptions.description))


def encode_csv(table: pd.DataFrame, float_format: str | None = None) -> bytes:
    """Escape text that a spreadsheet would read as a formula, or that starts with the prefix."""
    escaped = table.replace(r"^([=+\-@\t\r'])", ESCAPE_PREFIX + r"\1", regex=True)
    return str(escaped.to_csv(index=False, lineterminator="\n", float_format=float_format)).encode()
