"""The test that submits jobs runs only under `scripts/local-slurm`, never on a real cluster."""

import os
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ifial.experiments import runner
from ifial.experiments.cli import status
from ifial.experiments.core.errors import UserError
from ifial.experiments.execution.slurm import (
    assign_cells_to_jobs,
    get_max_trial_seconds,
    get_signal_delay,
)
from tests.support.commands import (
    SMOKE_OVERRIDES,
    add_instrumented_methods,
    assert_same_scores,
    make_plan,
    read_scores,
    run_job,
    wait_until,
)

CELLS = make_plan("rate=[0.1,0.5]", "budget=paper").list_cells({"credit-g": ""})
SLURM = ("launcher=slurm", "launcher.cpu.cores=1", "launcher.cpu.max_jobs=2")
needs_slurm = pytest.mark.skipif(
    "IFIAL_LOCAL_SLURM" not in os.environ, reason="needs scripts/local-slurm"
)


@given(st.lists(st.floats(0.1, 10), min_size=120, max_size=120), st.integers(1, 200))
def test_job_assignment_is_complete_bounded_and_balanced(costs, max_jobs):
    jobs = assign_cells_to_jobs(CELLS, costs, max_jobs, min_groups_per_job=1)
    cost_by_key = {cell.key: cost for cell, cost in zip(CELLS, costs, strict=True)}
    assert sorted(cell.key for cells in jobs for cell in cells) == sorted(cost_by_key)
    assert len(jobs) <= max_jobs
    assert sum(len({cell.group_key for cell in cells}) for cells in jobs) == 80
    longest = max(sum(cost_by_key[cell.key] for cell in cells) for cells in jobs)
    assert longest <= sum(costs) / min(max_jobs, 80) + 2 * max(costs)


def list_queue(output_format="%T"):
    output = subprocess.check_output(
        ["squeue", "--noheader", "--array", f"--format={output_format}"], text=True
    )
    return sorted(output.splitlines())


def test_method_expected_to_time_out_gets_warning_and_is_still_submitted(tmp_path, capsys):
    grid = ("dataset=sklearn-wine", "method=[diffputer-gbt,logistic]", "time_limit=0.1")
    runner.run_benchmark(make_plan(*grid, *SLURM, "dry_run=true", f"out={tmp_path}"))
    output = capsys.readouterr()
    assert "warning: a trial or imputation of diffputer-gbt may exceed" in output.err
    assert "Would submit 2 CPU jobs for 10 cells" in output.out
    assert not list(tmp_path.iterdir())


def test_gpu_partition_gets_only_cells_that_use_gpu(tmp_path, capsys):
    grid = ("method=[ifial,gain-gbt,gain-ftt]", "device=auto", "launcher.gpu.partition=gpu")
    runner.run_benchmark(
        make_plan(*SMOKE_OVERRIDES, *grid, *SLURM, "dry_run=true", f"out={tmp_path}")
    )
    output = capsys.readouterr().out
    assert "CPU jobs for 5 cells" in output
    assert "GPU jobs for 10 cells" in output


@pytest.mark.parametrize("option", ["launcher.cpu.partition", "+launcher.gpu.sbatch.qos"])
def test_line_break_in_job_script_value_is_rejected_before_writing(option, tmp_path):
    with pytest.raises(UserError, match="must contain no line break"):
        run_job(tmp_path, "method=logistic", *SLURM, "dry_run=true", f"{option}='a\nb'")
    assert not list(tmp_path.iterdir())


@needs_slurm
def test_jobs_survive_preemption_and_cancellation_without_duplicates(tmp_path, monkeypatch, capsys):
    """One test, since separate tests would share the queue."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "baselines.py").write_text("raise SystemExit('shadowed')")
    output_directory, barrier = tmp_path / "my $(touch ran); runs", tmp_path / "barrier"
    space = {"max_depth": {"low": 2, "high": 9}}
    methods = {
        "blocking": {"classifier": {"estimator": "mine.py:BlockingClassifier", "space": space}}
    }
    grid = (
        *SMOKE_OVERRIDES,
        "method=[ifial,mice-gbt]",
        "trials=3",
        "budget.stack_folds=false",  # so that both jobs get a blocking cell
        add_instrumented_methods(tmp_path, methods),
    )

    def submit_grid(*arguments):
        runner.run_benchmark(make_plan(*grid, *SLURM, f"out={output_directory}", *arguments))
        return capsys.readouterr().out

    def wait_until_both_jobs_block():
        wait_until(lambda: len(list(barrier.iterdir())) == 2)
        for path in barrier.iterdir():
            path.unlink()

    submit_grid(
        "device=auto",
        "launcher.gpu.partition=gpu",
        "launcher.gpu.cores=2",
        "+launcher.cpu.sbatch.hold=true",
    )
    assert set(list_queue("%P %b")) == {"cpu N/A", "gpu gres:gpu:1"}
    subprocess.run(["scancel", "--user=root"], check=True)
    wait_until(lambda: not list_queue())

    barrier.mkdir()
    assert "Submitted 2 CPU jobs for 15 cells" in submit_grid()
    assert "Submitted" not in submit_grid()
    assert "Submitted" not in submit_grid("trials=4")
    assert len(list_queue()) == 2
    with pytest.raises(UserError, match="are in Slurm jobs"):
        run_job(output_directory, *grid)
    wait_until_both_jobs_block()
    status.print_status(make_plan(*grid, f"out={output_directory}"))
    assert "of the remaining cells are in pending or running Slurm jobs" in capsys.readouterr().out

    # A job in the urgent partition preempts both, and Slurm requeues them.
    subprocess.run(["srun", "--partition=urgent", "--cpus-per-task=2", "true"], check=True)
    wait_until_both_jobs_block()

    cancelled_id, timed_out_id = list_queue("%i")
    subprocess.run(["scancel", cancelled_id], check=True)
    subprocess.run(["scancel", "--signal=USR2", timed_out_id], check=True)
    wait_until(lambda: list_queue() == ["PENDING"])
    barrier.rename(tmp_path / "open")
    assert "Submitted" in submit_grid()
    wait_until(lambda: not list_queue())

    assert "AUC ± sd" in submit_grid()
    assert_same_scores(read_scores(output_directory), run_job(tmp_path / "local", *grid))
    assert not list(tmp_path.rglob("ran"))
    assert not list(output_directory.glob("failures/*"))


@pytest.mark.parametrize("minutes", [2, 5, 14, 240])
def test_trial_timeout_precedes_earliest_requeue_signal(minutes):
    # sbatch(1): the signal may be sent up to 60 seconds earlier than specified.
    earliest_signal = 60 * minutes - get_signal_delay(minutes) - 60
    assert 0 < get_max_trial_seconds(minutes) < earliest_signal
