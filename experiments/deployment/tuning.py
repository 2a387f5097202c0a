"""Fits one built-in method on all rows, after a search on a validation split of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import has_fit_parameter
from tqdm import trange

from ifial.experiments.core.errors import UserError
from ifial.experiments.core.prediction_metrics import compute_log_loss
from ifial.experiments.core.specs import Cell
from ifial.experiments.data.datasets import Dataset
from ifial.experiments.data.splits import split_training_rows
from ifial.experiments.evaluation.search import Search, split_params_by_role
from ifial.experiments.evaluation.trials import is_trial_error
from ifial.experiments.methods.factory import build_estimator
from ifial.experiments.storage.failures import Failure


@dataclass
class MethodFitter:
    """`cell` supplies the method, the budget and the seeds. Its fold has no test rows here."""

    cell: Cell
    dataset: Dataset
    device: str
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._targets = np.array(self.dataset.class_labels)[self.dataset.labels]

    def fit_all_rows(self) -> tuple[Any, Any]:
        """The classifier and the imputer, which may be None."""
        params = self._search_params() if self.cell.trial_count > 1 else {}
        imputer_params, classifier_params = split_params_by_role(params)
        rows = np.arange(len(self._targets))
        imputer, (features,) = self._impute(imputer_params, rows)
        return self._fit_classifier(classifier_params, features, rows), imputer

    def _search_params(self) -> dict[str, Any]:
        """The parameters of the trial with the lowest validation log-loss."""
        cell, dataset = self.cell, self.dataset
        rows = np.arange(len(dataset.labels))
        train, valid = split_training_rows(dataset, rows, cell.scenario.split_seed)
        if not len(valid):
            raise UserError("The table has too few groups for a validation split. Set trials=1.")
        search, trials, errors = Search(cell), [], []
        _, untuned_features = self._impute({}, train, valid)
        for index in trange(cell.trial_count, unit="trial", desc=f"Tuning {cell.method.name}"):
            trials.append(trial := search.ask(index))
            imputer_params, params = split_params_by_role(trial.params)
            try:
                X_train, X_valid = (
                    self._impute(imputer_params, train, valid)[1]
                    if imputer_params
                    else untuned_features
                )
                monitor = partial(search.report_loss, index)
                arguments = {"X_val": X_valid, "y_val": self._targets[valid], "monitor": monitor}
                classifier = self._fit_classifier(params, X_train, train, **arguments)
                if trial.state == "complete":
                    labels = pd.Index(classifier.classes_).get_indexer(self._targets[valid])
                    loss = compute_log_loss(labels, classifier.predict_proba(X_valid))
                    trial.loss, trial.state = (
                        (loss, "complete") if np.isfinite(loss) else (None, "diverged")
                    )
            except Exception as error:
                if not is_trial_error(error):
                    raise
                trial.state = "failed"
                failure = Failure.from_exception(error, dataset.private)
                errors.append(str(failure).partition("\n")[0])
            search.tell(index)
        losses = {index: trial.loss for index, trial in enumerate(trials) if trial.loss is not None}
        if not losses:
            raise UserError(" ".join(["Every trial diverged or failed.", *errors[:1]]))
        if errors:
            self.notes.append(f"Trials that failed: {len(errors)}. The first: {errors[0]}")
        best_index = min(losses, key=losses.__getitem__)
        self.notes.append(
            f"Trial {best_index + 1} of {len(trials)} has the lowest log-loss on {len(valid):,} "
            f"validation rows: {trials[best_index].params or 'the default settings'}."
        )
        return trials[best_index].params

    def _impute(
        self, params: Mapping[str, Any], *row_sets: np.ndarray
    ) -> tuple[Any, list[pd.DataFrame]]:
        """Fit the imputer, if any, on the first set of rows, and transform each set."""
        tables = [self.dataset.features.iloc[rows] for rows in row_sets]
        if (spec := self.cell.method.imputer) is None:
            return None, tables
        seed = self.cell.imputation_seed
        imputer = build_estimator(spec, params, len(tables[0]), seed, self.device).fit(tables[0])
        return imputer, [imputer.transform(table) for table in tables]

    def _fit_classifier(
        self, params: Mapping[str, Any], features: pd.DataFrame, rows: np.ndarray, **arguments: Any
    ) -> Any:
        spec, seed = self.cell.method.classifier, self.cell.derive_fit_seed(0)
        classifier = build_estimator(spec, params, len(rows), seed, self.device)
        if self.dataset.groups is not None:
            arguments["groups"] = self.dataset.groups[rows]
        accepted = {
            key: value for key, value in arguments.items() if has_fit_parameter(classifier, key)
        }
        return classifier.fit(features, self._targets[rows], **accepted)
