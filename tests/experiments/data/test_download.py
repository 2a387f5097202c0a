"""The real `openml` client against loopback servers."""

import socket
import time

import pytest

from ifial.experiments.core import config_groups
from ifial.experiments.core.errors import UserError
from ifial.experiments.data.datasets import DatasetSpec, get_cache_directory, load_dataset
from ifial.experiments.data.download import download_dataset
from tests.support.commands import configure_openml_server, run_cli, run_job
from tests.support.openml_server import make_description, make_error, serve_dataset

HEADER = "@relation toy\n@attribute x numeric\n@attribute Class {a,b}\n@data\n"
CONTENT = (HEADER + "".join(f"{index},{'ab'[index % 2]}\n" for index in range(60))).encode()
KICK_ID = 41162


def get_builtin_spec(name):
    return DatasetSpec(name, **config_groups.read_group("dataset", name)[name])


@pytest.fixture
def no_retry_delay(monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda seconds: None)


def test_download_is_cached_and_different_copy_is_reported(tmp_path, capsys):
    # The config of kick accepts a copy with another fingerprint.
    overrides = ("dataset=kick", "dataset.kick.rows=60", "dataset.kick.target=Class", "trials=1")
    with serve_dataset(KICK_ID, make_description(KICK_ID, CONTENT), CONTENT) as requested_paths:
        for seed in (0, 1):
            scores = run_job(tmp_path, *overrides, "method=mia-xgboost", f"seed={seed}")
    assert requested_paths == [f"/api/v1/xml/data/{KICK_ID}", "/url"]
    assert "another copy" in capsys.readouterr().out
    assert len(scores) == 10


def test_truncated_download_reports_checksum_and_is_not_cached():
    with (
        serve_dataset(KICK_ID, make_description(KICK_ID, CONTENT), CONTENT[:-20]),
        pytest.raises(UserError, match=r"Cannot download kick .*MD5 checksum.*Retry later"),
    ):
        load_dataset(get_builtin_spec("kick"))
    assert not get_cache_directory().exists()


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_download_non_ascii_file_keeps_its_text(encoding):
    content = CONTENT.decode().replace("{a,b}", "{a,b,Zürich}").encode(encoding)
    with serve_dataset(7, make_description(7, content), content):
        assert download_dataset(7, "toy").Class.cat.categories.tolist() == ["a", "b", "Zürich"]


@pytest.mark.parametrize(
    ("path", "status", "body", "pattern"),
    [
        ("/api/v1/xml/data/7", 412, make_error(112, "No access granted"), "7 is private.*API key"),
        ("/api/v1/xml/data/7", 412, make_error(111, "Unknown dataset"), "7: Unknown dataset"),
        ("/api/v1/xml/data/7", 502, "<html><br>Bad gateway", "response is invalid"),
        ("/url", 401, "", "7 is private"),
        ("/url", 404, "", "HTTP status 404"),
    ],
    ids=["private", "unknown", "bad-gateway", "private-file", "absent-file"],
)
def test_download_server_error_reports_cause(path, status, body, pattern, no_retry_delay):
    with (
        serve_dataset(7, make_description(7, CONTENT), CONTENT, errors={path: (status, body)}),
        pytest.raises(UserError, match=pattern) as error,
    ):
        download_dataset(7, "toy")
    assert "network" not in str(error.value)


@pytest.mark.parametrize("name", ["credit-g", "yeast", "wine-quality-red"])
def test_download_recorded_response_matches_config(name, real_data, monkeypatch):
    spec = get_builtin_spec(name)
    directory = real_data.with_name("openml-responses") / str(spec.openml_id)
    if not directory.exists():
        pytest.skip("The parent of IFIAL_DATA has no openml-responses directory")
    monkeypatch.delenv("IFIAL_DATA")
    description = (directory / "description.xml").read_text(encoding="utf-8")
    with serve_dataset(spec.openml_id, description, (directory / "dataset.arff").read_bytes()):
        assert load_dataset(spec).fingerprint == spec.fingerprint
    assert (get_cache_directory() / f"{spec.openml_id}-{name}.parquet").exists()


def test_download_connection_refused_suggests_local_directory(
    closed_port, monkeypatch, no_retry_delay
):
    monkeypatch.setattr("openml.config.server", f"http://127.0.0.1:{closed_port}/api/v1/xml")
    with pytest.raises(UserError, match=r"set IFIAL_DATA .* 31-credit-g\.arff"):
        load_dataset(get_builtin_spec("credit-g"))


def test_cli_unresponsive_server_exits_after_timeout(tmp_path):
    """In a subprocess, to verify that the blocked request does not prevent the exit."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        configure_openml_server(server.getsockname()[1])
        result = run_cli("method=mia-xgboost", "budget=smoke", "workers=1", cwd=tmp_path)
    assert result.returncode == 1
    assert "(TimeoutError)" in result.stderr
    assert len(result.stderr.splitlines()) == 1
    assert not list(tmp_path.iterdir())
