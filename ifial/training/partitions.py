"""The overlapping feature windows of Algorithm 1."""

from numbers import Integral

import numpy as np


def resolve_window_size(partition_size: int | str, n_features: int) -> int:
    if partition_size == "half":
        return max(2, n_features // 2)
    if partition_size == "all":
        return n_features
    if isinstance(partition_size, Integral) and int(partition_size) >= 2:
        return int(partition_size)
    raise ValueError(
        f"partition_size must be 'half', 'all' or an integer from 2 up, not {partition_size!r}."
    )


def make_feature_windows(missing_rates: np.ndarray, size: int) -> list[np.ndarray]:
    """Windows of `size` features, the most complete first, that overlap by ceil(size / 2).

    >>> [window.tolist() for window in make_feature_windows(np.array([0.3, 0.0, 0.2, 0.1]), 2)]
    [[1, 3], [3, 2], [2, 0]]
    """
    order = np.argsort(missing_rates, kind="stable")
    last_start = len(order) - size
    if last_start <= 0:
        return [order]
    return [order[start : start + size] for start in (*range(0, last_start, size // 2), last_start)]
