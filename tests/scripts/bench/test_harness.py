import numpy as np
import pandas as pd
from sklearn.neighbors import KNeighborsClassifier

from scripts.bench import harness


def test_time_interleaved_alternates_the_calls_and_returns_each_minimum(monkeypatch):
    elapsed, durations = [], iter([3, 10, 1, 30, 2, 20])
    monkeypatch.setattr(harness, "perf_counter", lambda: sum(elapsed))
    calls = dict.fromkeys("ab", lambda: elapsed.append(next(durations)))
    assert harness.time_interleaved(calls) == {"a": 1, "b": 10}


def test_evaluate_classifier_scores_the_test_rows():
    X, y = pd.DataFrame({"x": range(10)}), np.arange(10) % 2
    model = KNeighborsClassifier(1)
    assert harness.evaluate_classifier(model, {"X": X, "y": y}, {"X": X, "y": 1 - y})["auc"] == 0
