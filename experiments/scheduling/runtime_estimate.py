"""Estimates durations on one CPU core from the seconds in the committed and stored scores."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from ifial.experiments.core import config_groups
from ifial.experiments.core.specs import Cell
from ifial.experiments.data.datasets import DatasetSpec

PRIOR_EXPONENTS = np.array([0.75, 0.75, 0.0])
"""Of the row, feature and class counts. The regression shrinks towards these."""
PRIOR_SECONDS = 1e-3
"""Scales the prior for a method with no recorded time. It affects only the order of tasks."""


class Duration(NamedTuple):
    impute_seconds: float
    trial_seconds: float
    is_measured: bool  # if False, the budget has no recorded time, and the seconds only order tasks


class RuntimeEstimator:
    """Needs no data: a data set without recorded times is estimated from its shape."""

    def __init__(
        self, specs: Iterable[DatasetSpec], stored: pd.DataFrame, committed: pd.DataFrame
    ) -> None:
        self._specs = {spec.name: spec for spec in specs}
        self._cache: dict[tuple[str, str], Duration] = {}
        # The store's means come first, so that this machine's times replace the committed ones.
        means = pd.concat([_average_seconds(stored), _average_seconds(committed)])
        self._means = means.drop_duplicates(["method", "budget", "fingerprint"])

    def estimate(self, cell: Cell) -> Duration:
        key = cell.scenario.dataset, cell.method.name
        if key not in self._cache:
            column = "fit_seconds" if cell.method.fixed else "trial_seconds"
            trial_seconds, is_measured = self._predict_seconds(cell, column)
            impute_seconds = 0.0
            if cell.method.imputer:
                impute_seconds, _ = self._predict_seconds(cell, "impute_seconds")
            self._cache[key] = Duration(impute_seconds, trial_seconds, is_measured)
        has_missing = cell.scenario.rate or self._specs[cell.scenario.dataset].missing_cells
        duration = self._cache[key]
        return duration if has_missing else duration._replace(impute_seconds=0)

    def estimate_cell_seconds(self, cells: Sequence[Cell]) -> list[float]:
        """Each cell's total. A shared imputation counts for the first cell that uses it."""
        first_keys = {cell.imputation_key: cell.key for cell in reversed(cells)}
        return [
            duration.trial_seconds * cell.trial_count
            + duration.impute_seconds * (first_keys[cell.imputation_key] == cell.key)
            for cell, duration in zip(cells, map(self.estimate, cells), strict=True)
        ]

    def format_estimate(self, cells: Sequence[Cell], worker_count: int) -> str:
        """The wall-clock time of `cells` on `worker_count` cores."""
        measured = [cell for cell in cells if self.estimate(cell).is_measured]
        if not measured:
            return f"unknown (no recorded times at budget={cells[0].budget.name})"
        seconds = self.estimate_cell_seconds(measured)
        text = format_duration(max(sum(seconds) / max(1, worker_count), *seconds))
        if len(measured) < len(cells):
            text += f", plus {len(cells) - len(measured)} cells with no recorded times"
        return text

    def find_slow_methods(self, cells: Sequence[Cell], timeout: float) -> set[str]:
        """The methods whose recorded trials or imputations take more than `timeout` seconds."""
        return {
            cell.method.name
            for cell, duration in zip(cells, map(self.estimate, cells), strict=True)
            if duration.is_measured
            and max(duration.impute_seconds, duration.trial_seconds) > timeout
        }

    def _predict_seconds(self, cell: Cell, column: str) -> tuple[float, bool]:
        rows = self._means[(self._means.method == cell.method.name) & (self._means[column] > 0)]
        is_measured = bool((same_budget := rows.budget == cell.budget.name).any())
        rows = rows[same_budget] if is_measured else rows
        if len(same_dataset := rows[rows.fingerprint == cell.scenario.fingerprint]):
            return float(same_dataset[column].mean()), is_measured
        shape = _get_log_shape(self._specs[cell.scenario.dataset])
        rows = rows[rows.fingerprint.isin(self._log_shapes)]
        if rows.empty:
            return float(PRIOR_SECONDS * np.exp(shape @ PRIOR_EXPONENTS)), False
        from sklearn.linear_model import Ridge  # Slow to import.

        shapes = np.array([self._log_shapes[fingerprint] for fingerprint in rows.fingerprint])
        model = Ridge().fit(shapes, np.log(rows[column]) - shapes @ PRIOR_EXPONENTS)
        return float(np.exp(model.predict([shape])[0] + shape @ PRIOR_EXPONENTS)), is_measured

    @cached_property
    def _log_shapes(self) -> Mapping[str, np.ndarray]:
        """By fingerprint, for the built-in data sets and those of the plan."""
        entries = config_groups.read_group("dataset", "all", "sklearn-wine")
        specs = [DatasetSpec(name, **entry) for name, entry in entries.items()]
        return {spec.fingerprint: _get_log_shape(spec) for spec in (*specs, *self._specs.values())}


def format_duration(seconds: float) -> str:
    """A duration in its most readable unit.

    >>> [format_duration(seconds) for seconds in (40, 200, 9000, 1e7)]
    ['40 seconds', '3 minutes', '2.5 hours', '116 days']
    """
    if seconds < 90:
        return f"{seconds:.0f} seconds"
    if seconds < 90 * 60:
        return f"{seconds / 60:.0f} minutes"
    if seconds < 48 * 3600:
        return f"{seconds / 3600:.1f} hours"
    return f"{seconds / 86400:,.0f} days"


def _average_seconds(scores: pd.DataFrame) -> pd.DataFrame:
    """Mean seconds by method, budget and data set, over the cells that used no GPU."""
    scores = scores[~scores.provenance.str.contains("; gpu ", regex=False)]
    scores = scores.assign(
        trial_seconds=scores.fit_seconds / scores.trials,
        # A cell without missing values runs no imputer.
        impute_seconds=scores.impute_seconds.replace(0, np.nan),
    )
    groups = scores.groupby(["method", "budget", "fingerprint"], as_index=False)
    return groups[["impute_seconds", "fit_seconds", "trial_seconds"]].mean()


def _get_log_shape(spec: DatasetSpec) -> np.ndarray:
    return np.log([spec.rows, spec.numeric + spec.categorical, spec.classes])
