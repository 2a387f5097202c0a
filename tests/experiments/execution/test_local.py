"""Local execution: crashes, timeouts, kills, and GPU workers simulated on the CPU."""

import re
import shlex
import subprocess
import sys
from collections import Counter

import pytest
import torch

from ifial import IFIALClassifier
from ifial.experiments.cli import status
from ifial.experiments.core.errors import UserError
from ifial.experiments.execution import local
from ifial.experiments.storage.store import Store
from scripts import faults
from tests.support.commands import (
    SMOKE_OVERRIDES,
    add_instrumented_methods,
    make_failing_method,
    make_plan,
    read_scores,
    run_cli,
    run_job,
    wait_until,
)
from tests.support.tables import make_classification_table


@pytest.fixture
def mock_gpu(monkeypatch):
    monkeypatch.setattr(local, "list_gpu_devices", lambda device: ["cpu"])


def test_killed_run_loses_no_trial_and_changes_no_score(capsys):
    grid = ["method=[ifial,mice-gbt,mia-xgboost]", "rate=[0.1,0.5]", "trials=10"]
    faults.main(["--kills", "3", *grid])
    assert "none lost, and all 30 cells equal" in capsys.readouterr().out


def test_error_timeout_and_crash_fail_only_their_cells(tmp_path, monkeypatch, capsys):
    methods = {mode: make_failing_method(mode) for mode in ("raise", "hang", "crash")}
    arguments = (*SMOKE_OVERRIDES, add_instrumented_methods(tmp_path, methods))
    arguments += ("method=mia-xgboost", "time_limit=2", f"out={tmp_path / 'out'}")
    plan = make_plan(*arguments)
    # Each crash restarts a worker, so those methods run on one fold only.
    keys = [
        cell.key
        for cell in plan.list_cells(plan.fingerprints)
        if cell.fold == 0 or cell.method.name in ("mia-xgboost", "raise")
    ]
    process = run_cli(*arguments, f"cell=[{','.join(keys)}]", "workers=2", cwd=tmp_path)

    assert process.returncode == 1
    assert "error: 7 cells failed" in process.stderr
    assert read_scores(tmp_path / "out").method.tolist() == ["mia-xgboost"] * 5
    pattern = r"Failed: (\w+) .*\n  (.*)\n  Traceback: (.*)\n  Rerun: (.*)"
    entries = {method: rest for method, *rest in re.findall(pattern, process.stderr)}
    assert entries["raise"][0].startswith("ValueError: at ")
    assert "time_limit=2" in entries["hang"][0]
    assert "SIGKILL" in entries["crash"][0]
    for method in ("raise", "hang"):
        traceback = (tmp_path / entries[method][1]).read_text()
        assert re.search(r'mine\.py", line \d+,? in fit', traceback)

    status.print_status(plan)
    assert "20 cells: 5 done, 7 failed, 8 remaining." in capsys.readouterr().out

    command = shlex.split(entries["raise"][2])
    rerun = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert re.search(r"in fit\n.*ValueError: at ", rerun.stderr, re.DOTALL)
    monkeypatch.setenv("DISABLE_FAILURE", "1")
    assert len(run_job(tmp_path / "out", *arguments)) == 20
    assert not list(tmp_path.glob("out/failures/*"))


def test_hung_worker_and_its_child_exit_with_parent(tmp_path):
    override = add_instrumented_methods(tmp_path, {"mine": make_failing_method("hang")})
    command = [sys.executable, faults.RUN_SCRIPT, *SMOKE_OVERRIDES, override, "method=[]"]
    with subprocess.Popen([*command, "workers=1"], cwd=tmp_path, start_new_session=True) as process:
        wait_until(lambda: (tmp_path / "hanging").exists() or process.poll() is not None)
        assert process.poll() is None
        process.kill()
    wait_until(lambda: not faults.list_session_processes(process.pid), timeout=20)


def test_failure_on_user_data_is_stored_without_its_message(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    X, y = make_classification_table(50)
    X.assign(height=123456, y=y).to_csv("private.csv", index=False)
    dataset = ("dataset=file", "dataset.path=private.csv", "dataset.target=y")
    override = add_instrumented_methods(tmp_path, {"mine": make_failing_method("raise")})
    with pytest.raises(UserError, match="5 cells failed"):
        run_job("out", *dataset, override, "method=[]", "workers=1")
    output = "".join([*capfd.readouterr(), *(path.read_text() for path in tmp_path.rglob("*.txt"))])
    assert "ValueError" in output
    assert "123456" not in output


def test_stack_out_of_memory_is_bisected(tmp_path, monkeypatch):
    sizes, fit_together = [], IFIALClassifier.fit_together

    def raise_oom_above_three_models(classifiers, arguments):
        sizes.append(len(classifiers))
        if len(classifiers) > 3:
            raise torch.OutOfMemoryError
        fit_together(classifiers, arguments)

    arguments = ("method=am-ftt", "rate=[0.1,0.5]", "trials=1")
    expected = run_job(tmp_path / "unstacked", *arguments)
    monkeypatch.setattr(IFIALClassifier, "fit_together", staticmethod(raise_oom_above_three_models))
    monkeypatch.setattr(local, "list_gpu_devices", lambda device: ["cpu"])
    actual = run_job(tmp_path / "bisected", *arguments)
    assert sorted(sizes) == [2, 2, 3, 3, 5, 5, 10]
    assert actual.log_loss.tolist() == pytest.approx(expected.log_loss.tolist(), abs=5e-3)


@pytest.mark.usefixtures("mock_gpu")
def test_gpu_workers_run_only_gpu_estimators_and_know_process_count(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    imputer = {"estimator": "mine.py:ConstantImputer"}
    tuned_imputer = imputer | {"space": {"value": {"low": 1.0, "high": 2.0}}}
    methods = {
        "gpu": {"imputer": tuned_imputer, "classifier": {"estimator": "mine.py:GpuClassifier"}},
        "cpu": {"imputer": imputer, "classifier": {"estimator": "mine.py:CpuClassifier"}},
        "failing": {"imputer": imputer | {"settings": {"value": -1}}, "classifier": "ftt"},
    }
    override = add_instrumented_methods(tmp_path, methods)
    with pytest.raises(UserError, match="5 cells failed"):
        run_job("out", override, "method=median-ftt", "workers=2")
    assert Counter(read_scores("out").method) == {"gpu": 5, "cpu": 5, "median-ftt": 5}
    assert set(Store(tmp_path / "out").load_failure_causes().values()) == {
        "ValueError: negative value"
    }
    assert Counter((tmp_path / "fits.log").read_text().splitlines()) == {
        "ConstantImputer None": 10 + 5 + 5,
        "CpuClassifier None": 10,
        "GpuClassifier 2": 10,
    }


@pytest.mark.parametrize(
    ("device", "expected"),
    [("cuda", ["cuda:0", "cuda:1", "cuda:2"]), ("cuda:1", ["cuda:1"]), ("cpu", [])],
)
def test_list_gpu_devices_follows_device_option(device, expected, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 3)
    assert local.list_gpu_devices(device) == expected
