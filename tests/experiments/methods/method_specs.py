"""Builds methods and estimators from entries, without a plan."""

from pathlib import Path

from ifial.experiments.methods.factory import build_estimator
from ifial.experiments.methods.method_config import read_method

CONFIG = {
    "budget": {"gbt": {"settings": {"a": 1}, "space": {"b": {"low": 1, "high": 2}}}},
    "revision": {"protocol": 1, "gbt": 3, "median": 1, "xgboost": 2},
    "embeddings": "random",
}


def make_spec(estimator, role="classifier", directory=Path(), **entry):
    """The spec of a user's estimator, given as an instance or as a path."""
    entries = {"classifier": "gbt", role: {"estimator": estimator, **entry}}
    return getattr(read_method("mine", entries, CONFIG, directory), role)


def make_adapter(estimator, role="classifier", **entry):
    return build_estimator(make_spec(estimator, role, **entry), {}, 100, seed=7, device="cpu")
