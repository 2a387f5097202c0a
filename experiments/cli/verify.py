"""Recompute a seeded sample of the committed cells, and print the differences."""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from ifial.experiments.cli.publish import list_unique_cells, read_experiment_plans
from ifial.experiments.core.errors import UserError
from ifial.experiments.data.datasets import load_dataset
from ifial.experiments.planning.config import count_available_cores
from ifial.experiments.reporting.statistics import round_for_ties
from ifial.experiments.storage import committed_scores
from ifial.experiments.storage.scores_csv import is_shifted, select_scores
from ifial.experiments.storage.store import Store


def compute_differences(cell_count: int, seed: int, budget: str) -> pd.DataFrame:
    from ifial.experiments.execution.local import compute_cells  # Loads PyTorch.

    plans = read_experiment_plans(budget)
    cells = {cell.key: cell for cell in list_unique_cells(plans)}
    committed = select_scores(list(cells.values()), committed_scores.read_committed_scores())
    committed = committed[~is_shifted(committed)]
    sample = committed.sample(min(cell_count, len(committed)), random_state=seed).sort_index()
    specs = {spec.name: spec for plan in plans.values() for spec in plan.dataset_specs}
    datasets = {name: load_dataset(specs[name]) for name in sample.dataset.unique()}
    for name, dataset in datasets.items():
        if dataset.fingerprint != specs[name].fingerprint:
            print(specs[name].get_provenance_note(dataset.fingerprint), "Its cells are skipped.")
            sample = sample[sample.dataset != name]
    if sample.empty:
        raise UserError(f"No committed score at budget={budget} can be recomputed.")
    with tempfile.TemporaryDirectory() as directory:
        store, sampled_cells = Store(Path(directory)), [cells[key] for key in sample.key]
        sum(compute_cells(sampled_cells, datasets, store, count_available_cores(), "cpu"))
        if causes := store.load_failure_causes():
            raise UserError(f"{len(causes)} cells failed, one with: {min(causes.values())}")
        recomputed = store.load_scores().set_index("key").loc[sample.key]
    return sample[["dataset", "missing", "rate", "method", "fold", "auc"]].assign(
        auc_change=round_for_ties(recomputed.auc.to_numpy() - sample.auc),
        log_loss_change=round_for_ties(recomputed.log_loss.to_numpy() - sample.log_loss),
        same_platform=recomputed.provenance.to_numpy() == sample.provenance,
    )


def main(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(prog="ifial verify", description=__doc__)
    parser.add_argument("--cells", type=int, default=30, help="sample size (default: 30)")
    parser.add_argument("--seed", type=int, default=0, help="of the sample (default: 0)")
    parser.add_argument("--budget", default="laptop", help="whose scores (default: laptop)")
    options = parser.parse_args(arguments)
    for name, value, minimum in (("cells", options.cells, 1), ("seed", options.seed, 0)):
        if value < minimum:
            raise UserError(f"--{name} must be at least {minimum}, got {value}.")
    table = compute_differences(options.cells, options.seed, options.budget)
    differs = (table.auc_change != 0) | (table.log_loss_change != 0)
    print(table.to_string(index=False))
    print(f"\n{differs.sum()} of {len(table)} cells differ.")
    print(f"Mean change of AUC: {table.auc_change.mean():+.4f}")
    if (differs & table.same_platform).any():
        raise UserError("The scores differ on the processor and versions that produced them.")
    if differs.any():
        print("Another processor or library version rounds differently, which training amplifies.")
