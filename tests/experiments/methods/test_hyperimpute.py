"""The wrapper, with a mock of hyperimpute's plugin registry."""

import random
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch

from ifial.experiments.core.errors import UserError
from ifial.experiments.methods import hyperimpute
from ifial.experiments.methods.hyperimpute import HyperimputePlugin
from ifial.experiments.methods.method_file import HYPERIMPUTE_ESTIMATOR
from tests.experiments.methods.method_specs import make_spec

X = pd.DataFrame({"x": [1.0, np.nan, 3.0, np.nan]})


def sample_global_generators():
    return random.random() + np.random.random() + torch.rand(1).item()  # noqa: NPY002


@pytest.fixture(autouse=True)
def _mock_registry(monkeypatch):
    transforms = dict.fromkeys(["mean", "ice"], lambda frame: frame.fillna(frame.mean()))
    transforms["random"] = lambda frame: frame.fillna(sample_global_generators())
    transforms["miwae"] = lambda frame: frame.fillna(1)
    registry = SimpleNamespace(
        list=transforms.keys,
        get=lambda name, **settings: SimpleNamespace(fit=len, transform=transforms[name]),
    )
    monkeypatch.setattr(hyperimpute, "_load_registry", lambda: registry)


def test_plugin_output_depends_only_on_random_state():
    first, repeated, other = (
        HyperimputePlugin("random", seed).fit_transform(X)[1, 0] for seed in (0, 0, 1)
    )
    assert first == repeated != other


def test_plugin_restores_global_generators():
    python_state, torch_state = random.getstate(), torch.get_rng_state()
    numpy_state = np.random.get_state()  # noqa: NPY002
    HyperimputePlugin("random", 0).fit_transform(X)
    assert random.getstate() == python_state
    assert torch.equal(torch.get_rng_state(), torch_state)
    np.testing.assert_equal(np.random.get_state(), numpy_state)  # noqa: NPY002


def test_plugin_restores_the_generator_of_each_gpu(monkeypatch):
    states = {0: "first", 1: "second"}
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "get_rng_state", states.get)
    monkeypatch.setattr(torch.cuda, "set_rng_state", lambda state, gpu: states.update({gpu: state}))
    monkeypatch.setattr(torch.cuda, "manual_seed_all", lambda seed: states.update({0: 0, 1: 0}))
    HyperimputePlugin("random", 0).fit_transform(X)
    assert states == {0: "first", 1: "second"}


def test_plugin_that_returns_column_means_is_rejected_unless_intended():
    assert HyperimputePlugin("mean", 0).fit_transform(X).ravel().tolist() == [1, 2, 3, 2]
    with pytest.raises(UserError, match="'ice' only returns the column means with pandas 3"):
        HyperimputePlugin("ice", 0).fit(X)


def test_miwae_works_in_standard_units_of_the_training_rows():
    imputer = HyperimputePlugin("miwae", 0).fit(100 * X)
    assert imputer.transform(pd.DataFrame({"x": [7, np.nan]})).ravel() == pytest.approx([7, 300])


@pytest.mark.parametrize(("name", "expected_revision"), [("mean", 0), ("miwae", 1)])
def test_plugin_revision_applies_to_its_plugin_alone(name, expected_revision):
    spec = make_spec(HYPERIMPUTE_ESTIMATOR, "imputer", settings={"name": name})
    assert spec.revision == expected_revision


def test_unknown_plugin_suggests_closest():
    with pytest.raises(UserError, match="Did you mean 'mean'"):
        HyperimputePlugin("maen", 0).fit(X)
