"""Isolates every test from the user's cache and from any host but loopback."""

import os
import socket
from importlib.util import find_spec
from pathlib import Path

import pytest
import torch
from hypothesis import settings

from ifial.experiments.storage import committed_scores
from tests.support.commands import configure_openml_server

settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("seeded")
torch.set_num_threads(1)
# Without a GPU, Triton's interpreter runs the kernels. It reads this when it is first imported.
if not torch.cuda.is_available():
    os.environ["TRITON_INTERPRET"] = "1"

DATA_DIRECTORY = os.environ.get("IFIAL_DATA")


def pytest_collection_modifyitems(items):
    if find_spec("catboost") is None:
        for item in items:
            if "catboost" in item.name.lower():
                item.add_marker(pytest.mark.skip(reason="CatBoost is not installed"))


@pytest.fixture(scope="session")
def closed_port():
    """A port that is bound, so that no other process uses it, and not listening."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


@pytest.fixture(autouse=True)
def _isolate_environment(tmp_path_factory, monkeypatch, closed_port):
    home = tmp_path_factory.mktemp("home")
    monkeypatch.delenv("IFIAL_DATA", raising=False)
    monkeypatch.setenv("IFIAL_CACHE", str(home / "ifial"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / "cache"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "config"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    configure_openml_server(closed_port)


@pytest.fixture
def committed_path(tmp_path, monkeypatch):
    """Replaces the committed scores with a file that the test writes."""
    monkeypatch.setattr(committed_scores, "PATH", tmp_path / "committed" / "scores.csv")
    return committed_scores.PATH


@pytest.fixture
def real_data(monkeypatch):
    """The directory of the 17 data sets, for the few tests that need them."""
    if not DATA_DIRECTORY:
        pytest.skip("IFIAL_DATA is not set")
    directory = Path(DATA_DIRECTORY).resolve()
    monkeypatch.setenv("IFIAL_DATA", str(directory))
    return directory
