"""Which of a plan's cells are scored, failed or pending."""

from collections.abc import Container
from functools import cached_property

import pandas as pd

from ifial.experiments.core.errors import UserError
from ifial.experiments.core.metric_names import IMPUTATION_METRICS, METRICS
from ifial.experiments.core.specs import Cell
from ifial.experiments.data.datasets import Dataset, DatasetSpec, load_dataset
from ifial.experiments.planning.plan import Plan
from ifial.experiments.storage import committed_scores
from ifial.experiments.storage.failures import format_command, format_failures
from ifial.experiments.storage.scores_csv import (
    find_unscored_cells,
    make_score_table,
    select_scores,
    select_whole_cells,
)
from ifial.experiments.storage.store import Store


class RunState:
    """Reads the scores. It writes at most the index, and reads no data before `load_datasets`."""

    def __init__(self, plan: Plan, update_index: bool = False) -> None:
        self.plan, self.store = plan, Store(plan.output_directory)
        self.store.validate_root()
        self.stored_scores = self.store.load_scores(update_index)
        self._configured_cells = plan.list_cells(plan.fingerprints)
        committed = make_score_table([])
        if not plan.ignore_committed_scores:
            committed = committed_scores.read_committed_scores()
        if plan.has_shifts:
            committed = select_whole_cells(self._configured_cells, committed)
        is_insufficient = self._lacks_metric(committed) | bool(plan.export_path)
        self.committed_scores = committed[~is_insufficient]
        self._insufficient_scores = committed[is_insufficient]
        self.datasets: dict[str, Dataset] = {}
        self.fingerprints = plan.fingerprints | self._infer_fingerprints()

    def load_datasets(self) -> None:
        """Load the data sets that are needed, whose fingerprints replace the inferred ones."""
        self.datasets = {spec.name: load_dataset(spec) for spec in self._list_required_specs()}
        self.fingerprints |= {name: dataset.fingerprint for name, dataset in self.datasets.items()}
        vars(self).pop("cells", None)

    @cached_property
    def cells(self) -> list[Cell]:
        is_configured = self.fingerprints == self.plan.fingerprints
        cells = self._configured_cells if is_configured else self.plan.list_cells(self.fingerprints)
        return self.plan.select_cells(cells)

    @property
    def scores(self) -> pd.DataFrame:
        return pd.concat([self.committed_scores, self.stored_scores])

    @property
    def pending_cells(self) -> list[Cell]:
        scores = self.scores
        return find_unscored_cells(self.cells, scores[~self._lacks_metric(scores)])

    def validate_committed_scores(self) -> None:
        """Refuse to recompute committed cells unasked, which can take days."""
        if self._insufficient_scores.empty:
            return
        if (scores := select_scores(self.pending_cells, self._insufficient_scores)).empty:
            return
        plan, overrides = self.plan, ["fresh=true"]
        overrides += [] if plan.options.compute else ["compute=true"]
        request = "predictions" if plan.export_path else f"metric={plan.metric}"
        available = [name for name in METRICS if scores[name].notna().all()]
        command = format_command(plan.arguments or ["ifial"], ("fresh", "compute"), *overrides)
        raise UserError(
            f"{request} needs the stored fits of {len(scores):,} cells whose scores are only "
            f"committed, with the metrics {' and '.join(available)}. This command computes them, "
            f"and with dry_run=true it estimates the time:\n  {command}"
        )

    def find_failures(self, excluded_keys: Container[str] = ()) -> tuple[list[Cell], str]:
        """The cells whose last attempt failed, and their listing."""
        causes = self.store.load_failure_causes()
        causes = {key: cause for key, cause in causes.items() if key not in excluded_keys}
        cells = [cell for cell in self.pending_cells if cell.key in causes]
        listing = format_failures(cells, causes, self.store.get_failure_path, self.plan.arguments)
        return cells, listing

    def _lacks_metric(self, scores: pd.DataFrame) -> pd.Series:
        """Whether the plan's metric applies to each row, and has not been evaluated."""
        methods, metric = self.plan.methods, self.plan.metric
        if metric in IMPUTATION_METRICS:
            names = [method.name for method in methods if method.imputer]
            is_absent = scores.masked_test_values.isna() & (scores.removed_share > 0)
            return is_absent & scores.method.isin(names)
        return scores[metric].isna() & scores.auc.notna()

    def _list_required_specs(self) -> list[DatasetSpec]:
        """A data set whose scores are all committed is not needed."""
        cells = find_unscored_cells(self._configured_cells, self.committed_scores)
        names = {cell.scenario.dataset for cell in cells}
        return [spec for spec in self.plan.dataset_specs if spec.name in names]

    def _infer_fingerprints(self) -> dict[str, str]:
        """Assume that each OpenML data set is the copy with the most scores."""
        specs, scores = self.plan.dataset_specs, self.scores
        if self.plan.options.compute:
            specs, scores = self._list_required_specs(), self.stored_scores
        names = [spec.name for spec in specs if spec.openml_id]
        scores = scores[(scores.budget == self.plan.budget.name) & scores.dataset.isin(names)]
        return {str(name): rows.mode()[0] for name, rows in scores.groupby("dataset").fingerprint}
