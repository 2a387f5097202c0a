"""Runs the command line, in a subprocess or in-process."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import yaml

from ifial.experiments import runner
from ifial.experiments.cli.main import compose_config
from ifial.experiments.planning.plan import read_plan

ROOT = Path(__file__).parents[2]
SMOKE_OVERRIDES = ("dataset=sklearn-wine", "budget=smoke", "device=cpu")


def run_cli(*arguments, cwd=ROOT):
    return run_python(ROOT / "run.py", *arguments, cwd=cwd)


def run_python(*arguments, cwd=ROOT):
    return subprocess.run(
        [sys.executable, *map(str, arguments)], cwd=cwd, capture_output=True, encoding="utf-8"
    )


def make_plan(*arguments):
    return read_plan(compose_config(*arguments))


def make_smoke_cells(*arguments):
    """The cells of a smoke run, for use with a synthetic table."""
    return make_plan(*SMOKE_OVERRIDES, *arguments).list_cells({"sklearn-wine": "made up"})


def run_job(output_directory, *arguments):
    # Setting `out` afterwards lets tests share Hydra's cached compositions.
    config = compose_config(*SMOKE_OVERRIDES, "workers=0", *arguments)
    runner.run_benchmark(read_plan(config | {"out": str(output_directory)}))
    return read_scores(output_directory)


def read_scores(output_directory):
    return pd.read_csv(Path(output_directory, "scores.csv"))


def drop_timing_columns(scores):
    return scores.drop(columns=["impute_seconds", "fit_seconds"])


def assert_same_scores(actual, expected):
    pd.testing.assert_frame_equal(
        drop_timing_columns(actual), drop_timing_columns(expected), check_exact=True
    )


def snapshot_directory(directory):
    """Every file's content and modification time."""
    paths = (path for path in Path(directory).rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in paths}


def configure_openml_server(port):
    config = Path(os.environ["XDG_CONFIG_HOME"], "openml", "config")
    config.parent.mkdir(parents=True, exist_ok=True)
    config.write_text(f"server=http://127.0.0.1:{port}/api/v1/xml\n")


def write_user_methods(directory, methods, module="user_estimators"):
    """Copy a support module to `mine.py`, write `methods` to `mine.yaml`, and return its path."""
    shutil.copy(ROOT / f"tests/support/{module}.py", directory / "mine.py")
    (directory / "mine.yaml").write_text(yaml.safe_dump(methods, sort_keys=False))
    return directory / "mine.yaml"


def add_instrumented_methods(directory, methods):
    """The override that adds `methods`, whose estimators are in `instrumented_estimators.py`."""
    return f"add={write_user_methods(directory, methods, 'instrumented_estimators')}"


def make_failing_method(failure_mode, **entry):
    settings = {"failure_mode": failure_mode}
    return {"classifier": {"estimator": "mine.py:FailingClassifier", "settings": settings, **entry}}


def wait_until(condition, timeout=240):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)
