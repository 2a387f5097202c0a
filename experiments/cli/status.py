"""`ifial status`: counts a run's cells by state. It loads no data and writes nothing."""

import time

import pandas as pd

from ifial.experiments.core.specs import Cell
from ifial.experiments.execution import slurm_queue
from ifial.experiments.planning.plan import Plan
from ifial.experiments.planning.run_state import RunState
from ifial.experiments.runner import create_estimator
from ifial.experiments.scheduling.runtime_estimate import format_duration

THROUGHPUT_WINDOW_SECONDS = 3600
MAX_IDLE_INTERVALS = 20
"""A run counts as stopped after this many mean intervals between cells without a write."""


def print_status(plan: Plan) -> None:
    state = RunState(plan)
    queued_keys = slurm_queue.get_queued_keys(state.store)
    failed_cells, listing = state.find_failures(excluded_keys=queued_keys)
    labels = {cell.key: "remaining" for cell in state.pending_cells}
    labels |= {cell.key: "failed" for cell in failed_cells}
    datasets = [cell.scenario.dataset for cell in state.cells]
    states = [labels.get(cell.key, "done") for cell in state.cells]
    table = pd.crosstab(
        pd.Categorical(datasets, list(plan.fingerprints)),
        pd.Categorical(states, ["done", "failed", "remaining"]),
        dropna=False,
    ).rename_axis(index=None, columns=None)
    totals = ", ".join(f"{count} {label}" for label, count in table.sum().items())
    print(f"{table}\n\n{len(state.cells)} cells: {totals}.")
    remaining = [cell for cell in state.cells if labels.get(cell.key) == "remaining"]
    if queued_count := sum(cell.key in queued_keys for cell in remaining):
        print(f"{queued_count} of the remaining cells are in pending or running Slurm jobs.")
    if remaining and plan.options.compute:
        print(_format_remaining_time(state, remaining))
    if failed_cells:
        print(f"\n{listing}")


def _format_remaining_time(state: RunState, remaining: list[Cell]) -> str:
    """Extrapolate the recent throughput of all machines that write to the store, if any."""
    estimator, now = create_estimator(state), time.time()
    paths = {cell.key: state.store.get_record_path(cell.key) for cell in state.cells}
    ages = {key: now - path.stat().st_mtime for key, path in paths.items() if path.exists()}
    ages = {key: age for key, age in ages.items() if age < THROUGHPUT_WINDOW_SECONDS}
    recent_keys = ages.keys() - {cell.key for cell in state.pending_cells}
    finished = [cell for cell in state.cells if cell.key in recent_keys]
    finished.sort(key=lambda cell: ages[cell.key])
    if len(finished) > 2:
        elapsed = ages[finished[-1].key] - ages[finished[0].key]
        max_idle_seconds = max(30, MAX_IDLE_INTERVALS * elapsed / len(finished))
        if elapsed > 0 and min(ages.values()) < max_idle_seconds:
            # The oldest cell only marks the start of the interval.
            finished_work = sum(estimator.estimate_cell_seconds(finished[:-1]))
            seconds = elapsed * sum(estimator.estimate_cell_seconds(remaining)) / finished_work
            return f"Remaining time at the recent throughput: {format_duration(seconds)}."
    worker_count = state.plan.options.worker_count
    duration = estimator.format_estimate(remaining, worker_count)
    return f"Remaining time on a CPU, with workers={worker_count}: {duration}."
