"""The main job: resuming, sharing a store, shards, dry runs and committed scores."""

import errno
import os
import re
import shlex
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from ifial.experiments import runner
from ifial.experiments.cli.main import compose_config
from ifial.experiments.core.errors import UserError
from ifial.experiments.evaluation import preflight
from ifial.experiments.execution.worker import Worker
from ifial.experiments.planning.plan import read_plan
from ifial.experiments.planning.run_state import RunState
from ifial.experiments.storage.scores_csv import REQUIRED_COLUMNS, select_scores, write_scores
from ifial.experiments.storage.store import Store
from scripts import faults
from tests.support.commands import (
    SMOKE_OVERRIDES,
    assert_same_scores,
    make_plan,
    make_smoke_cells,
    read_scores,
    run_cli,
    run_job,
    snapshot_directory,
)
from tests.support.scores import make_synthetic_scores

METHODS = "method=[mia-xgboost,median-gbt]"
GRID = (METHODS, "trials=3")


@pytest.fixture(scope="module")
def finished_store(tmp_path_factory):
    directory = tmp_path_factory.mktemp("finished")
    run_job(directory, *GRID)
    return directory


@pytest.fixture
def unfinished_store(finished_store, tmp_path):
    """The finished store without fold 3 of median-gbt."""
    shutil.copytree(finished_store, tmp_path, dirs_exist_ok=True)
    Store(tmp_path).get_record_path(read_scores(tmp_path).key[3]).unlink()
    return tmp_path


@pytest.mark.parametrize("successful_write_count", [0, 7, 45])
def test_full_disk_stops_run_and_loses_nothing(
    successful_write_count, finished_store, tmp_path, monkeypatch
):
    writes = iter(range(successful_write_count))

    def fsync(descriptor):
        if next(writes, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        with pytest.raises(UserError, match="No space left"):
            run_job(tmp_path, *GRID)
    stored_trials = faults.read_trials(tmp_path)
    assert not list(tmp_path.rglob("*.tmp"))
    assert_same_scores(run_job(tmp_path, *GRID), read_scores(finished_store))
    assert stored_trials.items() <= faults.read_trials(tmp_path).items()


def test_concurrent_commands_share_store(tmp_path):
    def run_command(trial_count):
        arguments = METHODS, f"trials={trial_count}", "workers=0", "out=shared"
        return run_cli(*SMOKE_OVERRIDES, *arguments, cwd=tmp_path).returncode

    with ThreadPoolExecutor() as executor:
        assert list(executor.map(run_command, (9, 12))) == [0, 0]
    for trial_count in (9, 12):
        actual = run_job(tmp_path / "shared", METHODS, f"trials={trial_count}")
        expected = run_job(tmp_path / "separate", METHODS, f"trials={trial_count}")
    assert_same_scores(actual, expected)


@pytest.mark.parametrize("first_index", [0, 1])
def test_shards_cover_grid_once_and_merge_by_copying(first_index, finished_store, tmp_path, capsys):
    shards = [run_job(tmp_path / str(i), *GRID, f"shard={first_index + i}/2") for i in range(2)]
    assert sum(map(len, shards)) == 10
    shutil.copytree(tmp_path / "1", tmp_path / "0", dirs_exist_ok=True)
    assert_same_scores(run_job(tmp_path / "0", *GRID), read_scores(finished_store))
    assert "10 stored, 0 to compute" in capsys.readouterr().err


def test_method_without_all_folds_is_not_ranked(unfinished_store, capsys):
    run_job(unfinished_store, *GRID, "compute=false")
    assert re.findall(r"(\S+) +0\.\d+ ±", capsys.readouterr().out) == ["mia-xgboost"]


def test_dry_run_lists_pending_cells_and_writes_nothing(unfinished_store, capsys):
    snapshot = snapshot_directory(unfinished_store)
    run_job(unfinished_store, "method=[mia-xgboost,median-gbt,ifial]", "trials=3", "dry_run=true")
    listing, estimate = capsys.readouterr().out.splitlines()
    assert listing == "sklearn-wine mcar 0.3: 6 cells of ifial, median-gbt (folds 3)"
    assert re.fullmatch(
        r"Estimated time on a CPU, with workers=0: \d+ seconds, plus 5 cells with no .*", estimate
    )
    assert snapshot_directory(unfinished_store) == snapshot


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["method=logistic", "workers=2"], 2),
        (["method=logistic", "workers=9"], 5),
        (["method=[ifial,median-ftt]", "workers=9"], 2),
        (["method=ifial", "workers=9", "budget.stack_folds=false"], 5),
        (["method=ifial", "workers=9", "device=auto"], 1),
        (["method=main", "workers=9", "device=auto"], 9),
    ],
)
def test_workers_start_before_preflight_and_never_outnumber_tasks(
    arguments, expected, tmp_path, monkeypatch
):
    started = []

    def reject_cells(*arguments):
        raise UserError("rejected")

    monkeypatch.setattr(Worker, "start", lambda worker: started.append(worker))
    monkeypatch.setattr(preflight, "validate_cells", reject_cells)
    with pytest.raises(UserError, match="rejected"):
        run_job(tmp_path, *arguments)
    assert len(started) == expected


def test_unknown_cell_key_is_rejected(tmp_path):
    with pytest.raises(UserError, match="matches no cell"):
        run_job(tmp_path, f"cell={make_smoke_cells()[0].key}")


def test_committed_scores_need_no_data_unless_fresh(committed_path, tmp_path, monkeypatch):
    arguments = "experiment=table2", "rate=0.3", f"out={tmp_path / 'out'}"
    write_scores(committed_path, make_synthetic_scores(make_plan(*arguments)))
    monkeypatch.setenv("IFIAL_DATA", str(tmp_path / "absent"))
    runner.run_benchmark(make_plan(*arguments))
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["tables"]
    with pytest.raises(UserError, match="IFIAL_DATA"):
        runner.run_benchmark(make_plan(*arguments, "fresh=true"))


def test_only_uncommitted_cells_are_computed(committed_path, tmp_path, capsys):
    arguments = "experiment=table2", METHODS, "rate=0.3"
    write_scores(committed_path, make_synthetic_scores(make_plan(*SMOKE_OVERRIDES, *arguments))[:7])
    assert len(run_job(tmp_path, *arguments)) == 3
    assert capsys.readouterr().err.startswith("10 cells: 7 stored, 3 to compute.\nEstimated time")
    assert (tmp_path / "tables/table2.md").exists()


def test_cell_with_uncommitted_shift_uses_no_committed_row(committed_path, tmp_path, capsys):
    arguments = "method=mia-xgboost", "test_rate=0.5", "fresh=false"
    scores = make_synthetic_scores(make_plan(*SMOKE_OVERRIDES, *arguments), auc=lambda cell: 0.01)
    write_scores(committed_path, scores[:-1])
    assert run_job(tmp_path, *arguments).fold.tolist() == [4, 4]
    assert capsys.readouterr().err.startswith("5 cells: 4 stored, 1 to compute.")
    state = RunState(make_plan(*SMOKE_OVERRIDES, *arguments, f"out={tmp_path}"))
    is_committed = select_scores(state.cells, state.scores).auc == 0.01
    assert is_committed.tolist() == [True] * 8 + [False] * 2


@pytest.mark.parametrize("option", ["metric=brier", "metric=imputation_rmse", "predictions=p.csv"])
def test_committed_cells_without_metric_are_computed_only_by_suggested_command(
    option, committed_path, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    arguments = [*SMOKE_OVERRIDES, "method=median-gbt", "workers=0", "fresh=false", option]
    scores = make_synthetic_scores(make_plan(*arguments))
    write_scores(committed_path, scores[list(REQUIRED_COLUMNS)].assign(removed_share=0.3))
    with pytest.raises(UserError, match=r"5 cells .* metrics auc and log_loss") as error:
        runner.run_benchmark(read_plan(compose_config(*arguments), ["ifial", *arguments]))
    assert not (tmp_path / "results").exists()
    runner.run_benchmark(make_plan(*shlex.split(str(error.value).splitlines()[-1])[1:]))
    runner.run_benchmark(make_plan(*arguments))
    assert read_scores("results/runs")[["brier", "imputation_rmse"]].notna().all(axis=None)


def test_multirun_jobs_write_separate_tables(tmp_path):
    arguments = "method=[logistic-fixed,median-gbt]", "outputs=table2", "workers=0", "seed=0,1"
    result = run_cli("-m", *SMOKE_OVERRIDES, *arguments, "predictions=p.csv", cwd=tmp_path)
    paths = sorted(tmp_path.glob("results/runs/*/tables/table2.csv"))
    assert [path.parts[-3] for path in paths] == ["seed=0", "seed=1"], result.stderr
    assert len(list(tmp_path.glob("seed=*/p.csv"))) == 2
