from itertools import pairwise
from math import ceil

import numpy as np
import pytest

from ifial.training.partitions import make_feature_windows, resolve_window_size


@pytest.mark.parametrize("d", range(1, 61))
def test_windows_follow_equation_1(d):
    for k in range(2, d + 3):
        windows = [set(window) for window in make_feature_windows(np.zeros(d), k)]
        assert len(windows) == (1 + ceil((d - k) / (k - ceil(k / 2))) if k < d else 1)
        assert {len(window) for window in windows} == {min(k, d)}
        assert set.union(*windows) == set(range(d))
        assert d - 1 in windows[-1]
        assert all(len(a & b) == ceil(k / 2) for a, b in pairwise(windows[:-1]))


def test_ties_keep_the_order_of_the_columns():
    rates = np.array([0.5, 0.1] * 20)
    assert make_feature_windows(rates, 40)[0].tolist() == [*range(1, 40, 2), *range(0, 40, 2)]


@pytest.mark.parametrize(("d", "k"), [(1, 2), (3, 2), (9, 4), (20, 10)])
def test_half(d, k):
    assert resolve_window_size("half", d) == k
