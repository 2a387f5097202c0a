"""Finds the rows of totals, statistics and notes that spreadsheets append to a table."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ifial.experiments.core.specs import N_FOLDS
from ifial.experiments.data.user_tables.options import MAX_CLASSES
from ifial.experiments.data.user_tables.type_inference import Column

MAX_TRAILING_ROWS = 10
TAIL = slice(-MAX_TRAILING_ROWS, None)
TOTAL_PATTERN = (
    r"(?:grand |sub[- ]?)?(?:totals?|sum|summe|gesamt|totale|totaal|somme|suma|合计|合計)\W*"
    r"|total \(.*\)|.+ (?:sub)?total"
)
AVERAGE_PATTERN = r"(?:mean|average|avg|median|mittelwert|moyenne|overall)\W*"
# These are also names and codes, so they count only next to a total or an average.
STATISTIC_PATTERN = r"(?:count|n|min|max|minimum|maximum|std|sd|st ?dev|var|variance|\d\d%)\W*"
RELATIVE_TOLERANCE = 0.05  # Of a column's standard deviation; allows for rounded statistics.


def find_summary_rows(table: pd.DataFrame, target: Column, columns: Iterable[Column]) -> pd.Series:
    """A mask of the summary rows that have a label. `columns` is consumed only if needed."""
    codes = target.codes.to_numpy() + 1
    is_unlabeled = codes == 0
    # The label of a total is a sum or a word, so few rows have it.
    is_rare = ~is_unlabeled & (np.bincount(codes, minlength=1)[codes] < N_FOLDS)
    text = table.select_dtypes(exclude="number")
    is_summary = _find_subtotals(text, is_rare)
    if len(table) > MAX_TRAILING_ROWS:
        count = _count_footer_rows(table, text, columns, is_rare[TAIL], is_unlabeled[TAIL])
        is_summary[len(table) - count :] = True
    return pd.Series(is_summary & ~is_unlabeled, table.index)


def _count_footer_rows(
    table: pd.DataFrame,
    text: pd.DataFrame,
    columns: Iterable[Column],
    is_rare: np.ndarray,
    is_unlabeled: np.ndarray,
) -> int:
    """The number of trailing summary rows. `text` has the non-numeric columns.

    The masks cover the rows of `TAIL`.
    """
    is_certain = _match_unique_text(text, f"{TOTAL_PATTERN}|{AVERAGE_PATTERN}")
    if is_rare.any():  # A note is a row's only value.
        has_value = table.iloc[TAIL].notna() & ~_match_text(table.iloc[TAIL], "")
        is_certain |= is_rare & (has_value.sum(axis=1) == 1).to_numpy()
    count = _count_trailing(is_certain | is_rare | is_unlabeled)
    if count and (is_rare & ~is_certain)[-count:].any():
        is_certain[-count:] |= is_rare[-count:] & _match_aggregates(columns, count)
    count = _count_trailing(is_certain | is_unlabeled | _match_unique_text(text, STATISTIC_PATTERN))
    return count if count and is_certain[-count:].any() else 0


def _find_subtotals(table: pd.DataFrame, is_rare: np.ndarray) -> np.ndarray:
    """A mask of the rows, at any position, that have a rare label and are named as a total."""
    is_subtotal = np.zeros(len(table), dtype=bool)
    if 0 < is_rare.sum() <= N_FOLDS * MAX_CLASSES:
        matches = _match_text(table[is_rare], TOTAL_PATTERN)
        for name in table.columns[matches.any()]:
            # A word that also occurs in the frequent classes is a category.
            matches[name] &= ~table[name][is_rare].isin(table[name][~is_rare].unique())
        is_subtotal[is_rare] = matches.any(axis=1)
    return is_subtotal


def _match_text(rows: pd.DataFrame, pattern: str) -> pd.DataFrame:
    text = pd.Series(rows.to_numpy(dtype=object).ravel()).map(str).str.strip()
    matches = text.str.fullmatch(pattern, case=False).to_numpy(dtype=bool)
    return pd.DataFrame(matches.reshape(rows.shape), rows.index, rows.columns)


def _match_unique_text(table: pd.DataFrame, pattern: str) -> np.ndarray:
    """Whether each row of `TAIL` has a matching value that occurs nowhere else in its column."""
    matches = _match_text(table.iloc[TAIL], pattern)
    for name in table.columns[matches.any()]:
        matches[name] &= ~table[name].duplicated(keep=False).iloc[TAIL]
    return matches.any(axis=1).to_numpy(copy=True)


def _count_trailing(mask: np.ndarray) -> int:
    return int(np.cumprod(mask[::-1]).sum())


def _match_aggregates(columns: Iterable[Column], row_count: int) -> np.ndarray:
    """Whether most numbers in each of the last rows are their columns' sums or means."""
    match_counts, number_counts = np.zeros((3, row_count)), np.zeros(row_count)
    for column in columns:
        numbers = pd.Series(np.append(column.numbers, np.nan)[column.codes])
        numbers = numbers.where(np.isfinite(numbers))
        body, last = numbers.iloc[:-row_count], numbers.to_numpy()[-row_count:]
        if (deviation := body.std()) > 0:
            running_sums = body.sum() + np.nancumsum(last) - last
            errors = abs(
                last - np.array(np.broadcast_arrays(body.sum(), running_sums, body.mean()))
            )
            match_counts += errors <= RELATIVE_TOLERANCE * deviation
            number_counts += ~np.isnan(last)
    return match_counts.max(axis=0) > number_counts / 2
