"""Scores a fold's model on a sample of its test rows, with each column in turn set to missing."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from math import ceil
from typing import Any, Self

import numpy as np
import pandas as pd

from ifial.experiments.core.errors import UserError
from ifial.experiments.core.keys import compute_hash, derive_seed
from ifial.experiments.core.prediction_metrics import MIN_PROBABILITY, compute_auc
from ifial.experiments.core.specs import Cell
from ifial.experiments.data.splits import Split
from ifial.experiments.evaluation.imputation import impute_split
from ifial.experiments.evaluation.trials import is_trial_error
from ifial.experiments.storage.records import encode_array
from ifial.experiments.storage.store import Store, StoreError

SAMPLED_VALUES = 30_000
"""Over all folds. Each costs one prediction, so a wider table has fewer sampled rows."""
MIN_SAMPLED_ROWS = 100


def needs_column_losses(cell: Cell, split: Split) -> bool:
    """Whether the cell can appear in a validation report."""
    is_unmasked = cell.scenario.mechanism.simulator is None
    is_eligible = cell.method.has_classifier and not cell.method.transductive
    return split.private and is_unmasked and is_eligible


@contextmanager
def ignore_estimator_errors() -> Iterator[None]:
    """A method that rejects a new missing value keeps its scores, and has no column losses."""
    try:
        yield
    except StoreError:
        raise
    except Exception as error:
        if not isinstance(error, UserError) and not is_trial_error(error):
            raise


@dataclass(frozen=True)
class ColumnAblation:
    """One copy of a sampled test row for each of its observed values, without that value."""

    cell: Cell
    split: Split
    test_positions: np.ndarray  # of the sampled rows, within `split.test`
    is_observed: np.ndarray  # (sampled rows, columns)

    @classmethod
    def from_split(cls, cell: Cell, split: Split) -> Self:
        total_count = max(MIN_SAMPLED_ROWS, SAMPLED_VALUES // split.features.shape[1])
        generator = np.random.default_rng(derive_seed(cell.scenario.split_seed, cell.fold, "rows"))
        # Every fold is sampled at the same rate, so that a small site gets no extra weight.
        count = ceil(total_count * len(split.test) / (split.tested_row_count or len(split.labels)))
        positions = np.sort(generator.permutation(len(split.test))[:count])
        is_observed = split.features.iloc[split.test[positions]].notna().to_numpy()
        return cls(cell, split, positions, is_observed)

    def impute_copies(self, store: Store, device: str, params: Mapping[str, Any]) -> pd.DataFrame:
        """The classifier's input. An imputer's values are stored, as for shifted test rows."""
        rows, (row_indices, column_indices) = self._rows, np.nonzero(self.is_observed)
        copies = self.split.features.iloc[rows[row_indices]].reset_index(drop=True)
        copies = copies.mask(column_indices[:, None] == np.arange(copies.shape[1]))
        key = compute_hash("column losses", rows.tolist())
        split = replace(self.split, shifted_tests={key: copies})
        return impute_split(self.cell, split, store, device, params)[0].shifted_tests[key]

    def compute_losses(
        self, test_probabilities: np.ndarray, predict_copies: Callable[[], np.ndarray]
    ) -> dict[str, str]:
        """The entry of `Record.column_losses`. A value that is already missing changes nothing."""
        labels, column_count = self.split.labels[self._rows], self.is_observed.shape[1]
        probabilities = test_probabilities[self.test_positions, None].repeat(column_count, axis=1)
        if self.is_observed.any():
            probabilities[self.is_observed] = predict_copies()
        if not np.isfinite(probabilities).all():
            raise FloatingPointError("A prediction is not finite.")
        true_class_probabilities = probabilities[np.arange(len(labels)), :, labels]
        arrays = {
            "rows": self._rows.astype(np.int32),
            "log_losses": -np.log(true_class_probabilities.clip(min=MIN_PROBABILITY)),
        }
        if np.ptp(labels) > 0:
            blocks = probabilities.swapaxes(0, 1)
            arrays["aucs"] = np.array([compute_auc(labels, block) for block in blocks])
        return {name: encode_array(array) for name, array in arrays.items()}

    @property
    def _rows(self) -> np.ndarray:
        return self.split.test[self.test_positions]
