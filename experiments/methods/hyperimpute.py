"""Wraps hyperimpute's plugins as scikit-learn imputers."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from ifial.core.optional_imports import import_extra
from ifial.experiments.core.errors import make_unknown_name_error
from ifial.experiments.methods.adapters import EstimatorContractError

# These share one loop, whose chained assignments have no effect in pandas 3.
UNSUPPORTED_PLUGINS = ("hyperimpute", "ice", "missforest")
STANDARDIZED_PLUGINS = ("miwae",)  # It assumes columns of zero mean and unit variance.
# With its default of one hidden unit, miwae is no better than the column means.
PLUGIN_SETTINGS = {"miwae": {"n_hidden": 128}}


def list_plugin_names() -> list[str]:
    return sorted(_load_registry().list())


def _load_registry() -> Any:
    return import_extra("hyperimpute.plugins.imputers", "hyperimpute").Imputers()


class HyperimputePlugin(TransformerMixin, BaseEstimator):
    def __init__(self, name: str = "mean", random_state: Any = None) -> None:
        self.name = name
        self.random_state = random_state

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        if self.name not in list_plugin_names():
            raise make_unknown_name_error("hyperimpute plugin", self.name, list_plugin_names())
        if self.name in UNSUPPORTED_PLUGINS:
            raise EstimatorContractError(
                f"The plugin {self.name!r} only returns the column means with pandas 3, and it "
                "refits in transform. Use sklearn_ice or sklearn_missforest."
            )
        scaler = StandardScaler() if self.name in STANDARDIZED_PLUGINS else FunctionTransformer()
        self.scaler_ = scaler.fit(X.to_numpy())
        settings = {"random_state": self.random_state, **PLUGIN_SETTINGS.get(self.name, {})}
        with _seed_global_generators(self.random_state):
            self.plugin_ = _load_registry().get(self.name, **settings)
            self.plugin_.fit(self._scale(X))
        return self

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        with _seed_global_generators(self.random_state):
            imputed = np.asarray(self.plugin_.transform(self._scale(X)), dtype=np.float64)
        return self.scaler_.inverse_transform(imputed)

    def _scale(self, X: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame(self.scaler_.transform(X.to_numpy(copy=True)))


@contextmanager
def _seed_global_generators(seed: int) -> Iterator[None]:
    """Seed the global random generators, which the plugins use and reseed, then restore them."""
    python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
    # `torch.manual_seed` reseeds every GPU, even one that is initialized later.
    gpu_count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    with torch.random.fork_rng(devices=range(gpu_count), device_type="cuda"):
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002
        torch.manual_seed(seed)
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)  # noqa: NPY002
