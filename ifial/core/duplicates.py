"""Distinguishes copies of a row from rows that are equal by chance.

A split that separates copies leaks their label. Rows that are equal by chance are independent
observations, and grouping them would test a model only on rows unlike any that it has seen.

A pattern is a distinct row of features, and a match is an ordered pair of rows with one pattern.
The matches are compared with those that independent columns with the same values would give.
"""

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

MIN_PATTERN_COUNT = 20  # Fewer patterns are too few groups for folds and validation sets.
MIN_TOTAL_RATIO, MIN_CLASS_RATIO = 1.1, 2  # Of observed to predicted matches.
MAX_DEPENDENCE_RATIO = 1000  # A higher ratio is never attributed to dependent columns.
MIN_Z_SCORE = 4
HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # 2**64 divided by the golden ratio.
NEGLIGIBLE_MATCH_COUNT = 1e-6
MAX_COMMON_PATTERN_FRACTION = 0.1


def index_patterns(frame: pd.DataFrame) -> np.ndarray:
    """Number the distinct rows from 0, in order of first occurrence. Missing values are equal."""
    hashes = np.zeros(len(frame), dtype=np.uint64)
    for _, column in frame.items():
        hashes ^= _view_as_bits(column.array)
        hashes *= HASH_MULTIPLIER
        hashes ^= hashes >> 32
    patterns = pd.factorize(hashes)[0]
    if count_repeated_rows(patterns):
        # Equal hashes do not prove equal rows.
        indices = np.flatnonzero(_count_equal(patterns) > 1)
        representatives = _find_representatives(patterns[indices])
        for _, column in frame.items():
            bits = _view_as_bits(column.array[indices])
            if (bits != bits[representatives]).any():
                patterns = _combine_codes(patterns, _encode_column(column.array))
    return patterns


def count_repeated_rows(groups: np.ndarray) -> int:
    """The number of rows that are not the first of their group. Groups are numbered from 0."""
    return len(groups) - int(groups.max()) - 1


def find_duplicate_groups(
    frame: pd.DataFrame, labels: np.ndarray, patterns: np.ndarray | None = None
) -> np.ndarray | None:
    """A group index per row, shared by the copies of a row, or None if there are no copies.

    `patterns` is the result of `index_patterns`, if the caller has it.
    """
    patterns = index_patterns(frame) if patterns is None else patterns
    if not count_repeated_rows(patterns):
        return None
    groups = _index_repetitions(_combine_codes(patterns, labels))
    if patterns.max() + 1 >= MIN_PATTERN_COUNT:
        is_copied = _find_copied_rows(frame, labels, patterns)
        groups = pd.factorize(np.where(is_copied, -1 - patterns, groups))[0]
    return groups if count_repeated_rows(groups) else None


def _index_repetitions(patterns: np.ndarray) -> np.ndarray:
    """Group rows in k's if k divides every pattern's count, as in a table repeated k times."""
    counts = np.bincount(patterns)
    repeat_count = np.gcd.reduce(counts) if len(counts) >= MIN_PATTERN_COUNT else 1
    ranks = pd.Series(patterns).groupby(patterns).cumcount().to_numpy()
    return _combine_codes(patterns, ranks // repeat_count)


def _find_copied_rows(frame: pd.DataFrame, labels: np.ndarray, patterns: np.ndarray) -> np.ndarray:
    """A mask of the least probable patterns, up to where chance explains the matches.

    Whole patterns are selected, whatever their labels: selecting by label would leak it.
    """
    observed, predicted = _count_matches(patterns, labels), _predict_matches(frame, labels)
    rates = predicted[0]
    # Running totals in each class, from its least probable pattern to its most probable.
    totals = pd.DataFrame(np.vstack([observed, predicted]).T).groupby([labels, rates]).sum()
    thresholds = totals.index.get_level_values(1)
    observed_sums, predicted_sums = np.split(totals.groupby(level=0).cumsum().to_numpy().T, 2)
    total, same_class, conflicts = observed_sums
    predicted_total, predicted_same_class, predicted_conflicts = predicted_sums

    is_certain = _exceeds(total, MAX_DEPENDENCE_RATIO * predicted_total)
    # Copies have one label, so the conflicts measure the effect of dependent columns.
    dependence = np.maximum(conflicts / np.maximum(predicted_conflicts, 1e-12), 1)
    is_probable = _exceeds(same_class, dependence * predicted_same_class, MIN_CLASS_RATIO)
    # A label that depends on an interaction raises the matches in a class, but not the total.
    is_probable &= _exceeds(total, predicted_total, MIN_TOTAL_RATIO)

    is_copied = rates <= thresholds[is_certain | is_probable].max()
    is_repeat = pd.Series(patterns).duplicated().to_numpy()
    if is_copied[is_repeat].mean() < 0.5:  # Chance matches prevail: only certain copies count.
        is_copied = rates <= thresholds[is_certain].max()
    return is_copied & ~_find_common_rows(frame, patterns, has_conflict=observed[2] > 0)


def _count_matches(codes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each row, the other rows with its code: in total, in its class, in other classes."""
    pairs = _pair_codes(codes, labels)
    # Counting needs one element per possible pair, so sparse pairs are renumbered.
    pairs = pairs if pairs.max() < 4 * len(pairs) else pd.factorize(pairs)[0]
    counts, class_counts = _count_equal(codes), _count_equal(pairs)
    return np.array([counts - 1, class_counts - 1, counts - class_counts])


def _predict_matches(frame: pd.DataFrame, labels: np.ndarray) -> np.ndarray:
    """The expectation of `_count_matches` for whole rows, if the columns are independent."""
    pair_counts = np.maximum(_count_matches(np.zeros_like(labels), labels), 1)
    predicted = pair_counts.astype(np.float64)
    for _, column in frame.items():
        predicted *= _count_matches(_encode_column(column.array), labels) / pair_counts
        if predicted[0].sum() < NEGLIGIBLE_MATCH_COUNT:  # More columns would only lower it.
            break
    return predicted


def _exceeds(observed: np.ndarray, predicted: np.ndarray, ratio: float = 1) -> np.ndarray:
    """A one-sided test. The number of unordered pairs is approximately Poisson."""
    return observed > ratio * predicted + MIN_Z_SCORE * np.sqrt(2 * predicted)


def _find_common_rows(
    frame: pd.DataFrame, patterns: np.ndarray, has_conflict: np.ndarray
) -> np.ndarray:
    """A mask of the patterns that would fill a fold and are no copies, such as all zeros."""
    sizes = np.bincount(patterns)
    is_common = np.zeros(len(frame), dtype=bool)
    for pattern in np.flatnonzero(sizes > MAX_COMMON_PATTERN_FRACTION * len(frame)):
        row_mask = patterns == pattern
        is_typical = [_is_typical_value(column, row_mask) for _, column in frame.items()]
        is_common[row_mask] = has_conflict[row_mask].any() or np.mean(is_typical) > 0.5
    return is_common


def _is_typical_value(column: pd.Series, row_mask: np.ndarray) -> bool:
    """Whether the value of the selected rows is missing, or is that of most other rows."""
    codes = _encode_column(column.array)
    code = codes[row_mask.argmax()]
    return bool(code == 0 or (codes[~row_mask] == code).mean() > 0.5)


def _count_equal(codes: np.ndarray) -> np.ndarray:
    return np.bincount(codes)[codes]


def _find_representatives(codes: np.ndarray) -> np.ndarray:
    """For each element, the index of one element with its code: the same for all of them."""
    indices = np.empty(codes.max() + 1, dtype=np.intp)
    indices[codes] = np.arange(len(codes))
    return indices[codes]


def _view_as_bits(values: ExtensionArray) -> np.ndarray:
    """64-bit integers that are equal where the values are."""
    if values.dtype.kind != "f":
        return _encode_column(values).view(np.uint64)
    # NaN and zero each have more than one bit pattern.
    numbers = values.to_numpy(np.float64, na_value=np.nan) + 0.0
    numbers[np.isnan(numbers)] = np.nan
    return numbers.view(np.uint64)


def _encode_column(values: ExtensionArray) -> np.ndarray:
    """Codes from 1, and 0 for a missing value."""
    codes = values.codes if isinstance(values, pd.Categorical) else values.factorize()[0]
    return np.add(codes, 1, dtype=np.int64)


def _combine_codes(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return pd.factorize(_pair_codes(first, second))[0]


def _pair_codes(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return first * (int(second.max()) + 1) + second
