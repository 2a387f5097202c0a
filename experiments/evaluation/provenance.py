"""The library versions and hardware that produced a result."""

import platform
from functools import cache
from importlib import metadata

import lightgbm
import numpy as np
import optuna
import pandas as pd
import sklearn
import torch
import xgboost


@cache
def get_provenance(device: str = "cpu") -> dict[str, str]:
    libraries = (np, pd, sklearn, torch, xgboost, lightgbm, optuna)
    processor = torch.cpu.get_capabilities().get("cpu_name") or platform.machine()
    return {
        "cpu": f"{processor} ({torch.backends.cpu.get_cpu_capability()})",
        **({} if device == "cpu" else {"gpu": torch.cuda.get_device_name(device)}),
        "python": platform.python_version(),
        **{library.__name__: str(library.__version__) for library in libraries},
        **{
            name: distribution.version
            for name in ("catboost", "tabm")
            for distribution in metadata.distributions(name=name)
        },
    }
