"""User estimators that fail, block or log where they run."""

import multiprocessing
import os
import re
import signal
import time
from pathlib import Path

from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier


class FailingClassifier(RandomForestClassifier):
    """Fails in `failure_mode` if `max_depth` is 1, unless DISABLE_FAILURE is set."""

    def __init__(self, failure_mode="raise", max_depth=1, random_state=None):
        super().__init__(n_estimators=3, max_depth=max_depth, random_state=random_state)
        self.failure_mode = failure_mode

    def fit(self, X, y):
        if self.max_depth == 1 and "DISABLE_FAILURE" not in os.environ:
            if self.failure_mode == "hang":
                # Blocks in C with the GIL held, while a child keeps the worker's pipes open.
                multiprocessing.get_context("fork").Process(target=time.sleep, args=[1000]).start()
                Path("hanging").touch()
                re.match("(a+)+b", "a" * 99)
            if self.failure_mode == "crash":
                os.kill(os.getpid(), signal.SIGKILL)
            error_class = {"raise": ValueError, "memory": MemoryError}[self.failure_mode]
            raise error_class(f"at {X.max().iloc[0]}")
        return super().fit(X, y)


class BlockingClassifier(RandomForestClassifier):
    """If `max_depth` > 1, writes its PID to the directory `barrier` and blocks while it exists."""

    def __init__(self, max_depth=1, random_state=None):
        super().__init__(n_estimators=3, max_depth=max_depth, random_state=random_state)

    def fit(self, X, y):
        if self.max_depth > 1 and Path("barrier").exists():
            Path("barrier", str(os.getpid())).touch()
            while Path("barrier").exists():
                time.sleep(0.1)
        return super().fit(X, y)


def log_fit(estimator):
    with Path("fits.log").open("a") as log:
        log.write(f"{type(estimator).__name__} {os.environ.get('IFIAL_GPU_PROCESSES')}\n")


class ConstantImputer(TransformerMixin, BaseEstimator):
    """Raises if `value` is negative."""

    def __init__(self, value=0.0):
        self.value = value

    def fit(self, X, y=None):
        log_fit(self)
        if self.value < 0:
            raise ValueError("negative value")
        return self

    def transform(self, X):
        return X.fillna(self.value)


class CpuClassifier(DummyClassifier):
    def fit(self, X, y):
        log_fit(self)
        return super().fit(X, y)


class GpuClassifier(CpuClassifier):
    def __init__(self, device=None):
        super().__init__()
        self.device = device
