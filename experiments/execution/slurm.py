"""`launcher=slurm`: assigns the pending cells to job arrays, and submits them."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from math import ceil
from typing import Any

import numpy as np
from filelock import FileLock

from ifial.core.optional_imports import import_extra
from ifial.experiments.core.errors import UserError
from ifial.experiments.core.specs import Cell, group_cells
from ifial.experiments.execution import slurm_queue
from ifial.experiments.planning.config import QueueConfig, SlurmConfig
from ifial.experiments.planning.plan import Plan, read_plan
from ifial.experiments.planning.run_state import RunState
from ifial.experiments.scheduling.runtime_estimate import RuntimeEstimator
from ifial.experiments.scheduling.tasks import create_tasks

submitit = import_extra("submitit", "slurm")

TIMEOUT_FRACTION = 0.9
"""Of the time before a job is signalled, so that a hung trial is reported instead of requeued."""
SIGNAL_RESOLUTION_SECONDS = 60
"""sbatch's --signal may arrive this much earlier than requested."""


@dataclass
class Job(submitit.helpers.Checkpointable):  # type: ignore[name-defined]
    """Requeued at its time limit. It resumes from the store, so it has no state."""

    run_plan: Callable[[Plan], None]
    config: Mapping[str, Any]
    arguments: Sequence[str] | None

    def __call__(self) -> None:
        self.run_plan(read_plan(self.config, self.arguments))


def submit_jobs(
    state: RunState,
    config: SlurmConfig,
    estimator: RuntimeEstimator,
    run_plan: Callable[[Plan], None],
) -> None:
    """Each job calls `run_plan` on its node, with a local plan of its cells."""
    options, directory = state.plan.options, state.store.root.resolve() / "slurm"
    _validate_script_values(config, str(directory))
    if not options.dry_run and not shutil.which("sbatch"):
        raise UserError("launcher=slurm requires Slurm's sbatch, which is not on the PATH.")
    has_gpu = options.device != "cpu" and (options.device != "auto" or bool(config.gpu.partition))
    with nullcontext() if options.dry_run else FileLock(directory / "submitting"):
        queued_keys = slurm_queue.get_queued_keys(state.store)
        cells = [cell for cell in state.pending_cells if cell.key not in queued_keys]
        if queued_count := len(state.pending_cells) - len(cells):
            print(f"Skipped {queued_count} cells that are in pending or running jobs.")
        tasks = create_tasks(cells, state.datasets, has_gpu, estimator.estimate)
        gpu_keys = {cell.key for task in tasks if task.on_gpu for cell in task.cells}
        for queue_cells in group_cells(cells, lambda cell: cell.key in gpu_keys):
            on_gpu = queue_cells[0].key in gpu_keys
            queue = config.gpu if on_gpu else config.cpu
            timeout = min(options.trial_timeout, get_max_trial_seconds(queue.minutes))
            if not on_gpu and (methods := estimator.find_slow_methods(queue_cells, timeout)):
                print(
                    f"warning: a trial or imputation of {', '.join(sorted(methods))} may exceed "
                    f"the {timeout:g}-second timeout. Raise launcher.cpu.minutes or time_limit.",
                    file=sys.stderr,
                )
            seconds = estimator.estimate_cell_seconds(queue_cells)
            jobs = assign_cells_to_jobs(queue_cells, seconds, queue.max_jobs, queue.cores)
            summary = f"{len(jobs)} {'GPU' if on_gpu else 'CPU'} jobs for {len(queue_cells)} cells"
            if options.dry_run:
                print(f"Would submit {summary}.")
            else:
                overrides = {"launcher": {"name": "local"}, "time_limit": timeout}
                overrides["device"] = "cuda" if on_gpu else "cpu"
                job = Job(run_plan, {**state.plan.config, **overrides}, state.plan.arguments)
                job_id = _submit_array(state, config, queue, job, jobs)
                print(f"Submitted {summary} as job {job_id}.")
            print(f"Estimated time on one CPU core: {estimator.format_estimate(queue_cells, 1)}.")
    if not options.dry_run:
        print(f"Logs: {directory}. `ifial status` with the same options shows the progress.")


def get_signal_delay(minutes: int) -> int:
    """The seconds before a job's time limit at which Slurm signals it to requeue itself."""
    return min(90, 6 * minutes)


def get_max_trial_seconds(minutes: int) -> float:
    return TIMEOUT_FRACTION * (60 * minutes - get_signal_delay(minutes) - SIGNAL_RESOLUTION_SECONDS)


def assign_cells_to_jobs(
    cells: Sequence[Cell], costs: Sequence[float], max_jobs: int, min_groups_per_job: int
) -> list[list[Cell]]:
    """Contiguous ranges, which stack well, of near-equal cost. An imputation stays in one job."""
    cost_by_key = {cell.key: cost for cell, cost in zip(cells, costs, strict=True)}
    groups = group_cells(cells, lambda cell: cell.group_key)
    group_costs = np.array([sum(cost_by_key[cell.key] for cell in group) for group in groups])
    job_count = min(max_jobs, ceil(len(groups) / min_groups_per_job))
    midpoints = (group_costs.cumsum() - group_costs / 2) / group_costs.sum()
    job_indices = {
        group[0].group_key: int(job_count * midpoint)
        for group, midpoint in zip(groups, midpoints, strict=True)
    }
    return group_cells(cells, lambda cell: job_indices[cell.group_key])


def _validate_script_values(config: SlurmConfig, directory: str) -> None:
    """A line break would end an #SBATCH comment, and Slurm expands the others in a log path."""
    values: list[tuple[str, object]] = [("out", directory), ("launcher.account", config.account)]
    for name, queue in (("cpu", config.cpu), ("gpu", config.gpu)):
        values.append((f"launcher.{name}.partition", queue.partition))
        values += [(f"launcher.{name}.sbatch", f"{k}={v}") for k, v in queue.sbatch.items()]
    for option, value in values:
        if re.search(r"[\n\r%\\']", str(value)):
            raise UserError(
                f"{option} must contain no line break, %, \\ or ' with Slurm, got {value!r}."
            )


def _submit_array(
    state: RunState,
    config: SlurmConfig,
    queue: QueueConfig,
    template: Job,
    jobs: Sequence[Sequence[Cell]],
) -> str:
    """Submit a copy of `template` for each list of cells, and return the array's job id."""
    # -P keeps the working directory off sys.path, where a user's file could shadow a library.
    python = f"{shlex.quote(sys.executable)} -P"
    directory = state.store.root.resolve() / "slurm"
    executor = submitit.SlurmExecutor(directory, config.max_requeues, python=python)
    executor.update_parameters(
        partition=queue.partition,
        account=config.account,
        job_name=slurm_queue.register_submission(state.store, jobs),
        time=queue.minutes,
        signal_delay_s=get_signal_delay(queue.minutes),
        cpus_per_task=queue.cores,
        mem=f"{queue.memory_gb}G",
        gres=f"gpu:{config.gpu.gpus}" if queue is config.gpu else None,
        array_parallelism=len(jobs),
        stderr_to_stdout=True,
        # Slurm 22.05's srun does not inherit this from sbatch.
        srun_args=[f"--cpus-per-task={queue.cores}"],
        wckey=None,
        additional_parameters={"requeue": True, **queue.sbatch},
    )
    # It would override the job name, by which `get_queued_keys` finds the jobs.
    os.environ.pop("SBATCH_JOB_NAME", None)
    configs = ({**template.config, "cell": [cell.key for cell in cells]} for cells in jobs)
    try:
        submitted = executor.submit_array([replace(template, config=item) for item in configs])
    except submitit.core.utils.FailedJobError as error:
        raise UserError(f"Slurm rejected the jobs: {error}") from None
    return str(submitted[0].job_id).partition("_")[0]
