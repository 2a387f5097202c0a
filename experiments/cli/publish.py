"""Copy the experiments' scores from results/runs into the committed results/scores.csv."""

import argparse
from collections.abc import Mapping, Sequence

import pandas as pd

from ifial.experiments.core.config_groups import compose, make_group_override
from ifial.experiments.core.errors import UserError
from ifial.experiments.core.metric_names import METRICS
from ifial.experiments.core.specs import Cell
from ifial.experiments.planning.plan import Plan, read_plan
from ifial.experiments.storage import committed_scores
from ifial.experiments.storage.scores_csv import (
    find_unscored_cells,
    is_shifted,
    make_score_table,
    select_scores,
    select_whole_cells,
    write_scores,
)
from ifial.experiments.storage.store import Store

EXPERIMENTS = (
    *("table2", "table3", "table4", "table5", "figure4", "figure5"),
    *("leaderboard", "leaderboard-mar", "leaderboard-natural", "seeds", "imputers", "shift"),
    "paper-network",
)
"""Their cells include those of all other experiments."""
VERIFIED_METRICS = ("auc", "log_loss")


def read_experiment_plans(budget: str) -> dict[str, Plan]:
    override = make_group_override("budget", budget)
    return {name: read_plan(compose(f"experiment={name}", override)) for name in EXPERIMENTS}


def list_unique_cells(plans: Mapping[str, Plan]) -> list[Cell]:
    """Of cells with the same key, the one with the most test conditions."""
    cells = [cell for plan in plans.values() for cell in plan.list_cells(plan.fingerprints)]
    cells.sort(key=lambda cell: len(cell.scenario.shifts))
    return list({cell.key: cell for cell in cells}.values())


def merge_scores(cells: Sequence[Cell], sources: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """A cell's rows from the first source that has all, or else its first unshifted row."""
    whole = [select_whole_cells(cells, scores) for scores in sources]
    unshifted = [scores[~is_shifted(scores)] for scores in sources]
    return select_scores(cells, pd.concat([*whole, *unshifted]))


def _reduce_size(scores: pd.DataFrame) -> pd.DataFrame:
    """A shifted row has its cell's settings, and only `ifial verify` needs every digit."""
    scores = scores.round({name: 5 for name in METRICS if name not in VERIFIED_METRICS})
    return scores.assign(settings=scores.settings.mask(is_shifted(scores), ""))


def main(arguments: Sequence[str]) -> None:
    """Add the budget's new scores and drop its stale ones."""
    parser = argparse.ArgumentParser(prog="ifial publish", description=__doc__)
    parser.add_argument("--budget", default="laptop", help="whose scores (default: laptop)")
    parser.add_argument("--replace", action="store_true", help="also replace current scores")
    options = parser.parse_args(arguments)
    budget = options.budget
    if committed_scores.PATH == committed_scores.WHEEL_PATH:
        raise UserError("publish requires a checkout, and ifial is installed from a wheel.")
    plans, committed = read_experiment_plans(budget), committed_scores.read_committed_scores()
    stored = Store(plans["table2"].output_directory).load_scores()
    sources = [stored, committed] if options.replace else [committed, stored]
    current = _reduce_size(merge_scores(list_unique_cells(plans), sources))
    other_budgets = committed[committed.budget != budget]
    write_scores(committed_scores.PATH, make_score_table(pd.concat([other_budgets, current])))
    for name, plan in plans.items():
        cells = plan.list_cells(plan.fingerprints)
        scored_count = len(cells) - len(find_unscored_cells(cells, current))
        print(f"{name}: {scored_count} of {len(cells)} cells")
