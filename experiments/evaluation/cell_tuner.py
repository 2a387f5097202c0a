"""Runs a cell's trials, stores each, and scores the best one on the test fold."""

import logging
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import has_fit_parameter

from ifial.experiments.core import config_groups
from ifial.experiments.core.errors import UserError
from ifial.experiments.core.prediction_metrics import compute_log_loss
from ifial.experiments.core.specs import Cell, Shift
from ifial.experiments.data.splits import Split
from ifial.experiments.evaluation import scoring
from ifial.experiments.evaluation.column_losses import (
    ColumnAblation,
    ignore_estimator_errors,
    needs_column_losses,
)
from ifial.experiments.evaluation.imputation import impute_split
from ifial.experiments.evaluation.imputation_quality import compute_validation_error
from ifial.experiments.evaluation.provenance import get_provenance
from ifial.experiments.evaluation.search import Search, split_params_by_role
from ifial.experiments.evaluation.trials import PendingTrial, fit_trials, get_round_count
from ifial.experiments.methods.factory import build_estimator
from ifial.experiments.methods.leakage import validate_batch_independence
from ifial.experiments.storage.failures import Failure
from ifial.experiments.storage.records import Record, decode_array, encode_array
from ifial.experiments.storage.store import Store

logger = logging.getLogger(__name__)


class CellTuner:
    """One cell's search: repeat `ask`, a fit and `tell`, then call `save_scores`."""

    def __init__(self, cell: Cell, split: Split, store: Store, device: str) -> None:
        if cell.method.fixed:
            # The validation loss then only detects divergence.
            split = replace(split, train=np.union1d(split.train, split.validation))
        self._cell, self._split, self._store, self._device = cell, split, store, device
        self._first_error: Exception | None = None
        self._fitted: PendingTrial | None = None  # the best so far, if it must predict again
        self._needs_column_losses = needs_column_losses(cell, split)
        self._imputed_split, imputation = impute_split(cell, split, store, device)
        self._features = _slice_features(self._imputed_split)
        self._y_train, self._y_valid = split.labels[split.train], split.labels[split.validation]
        self._provenance = get_provenance(imputation.device if device == "cpu" else device)
        record = _load_record(cell, store) or Record(
            key=cell.key,
            identifier_columns=cell.identifier_columns,
            fingerprint=cell.scenario.fingerprint,
            masked_fraction=round(split.masked_fraction, 4),
            impute_seconds=imputation.seconds,
            test_indices=encode_array(split.test.astype(np.int32)),
            test_labels=encode_array(split.labels[split.test].astype(np.int16)),
            provenance=self._provenance,
        )
        self._resume_from(record)

    def rewind(self, trial_count: int) -> None:
        """Run the trials after the first `trial_count` again. The stored ones are kept."""
        if trial_count < self.next_index:
            self._resume_from(replace(self.record, trials=self.record.trials[:trial_count]))

    def _resume_from(self, record: Record) -> None:
        self.record, self.next_index = record, len(record.trials)
        self._search = Search(self._cell, record.trials)

    def ask(self) -> PendingTrial:
        """Build the next trial. Trials may overlap only if they do not depend on earlier ones."""
        cell, index = self._cell, self.next_index
        if index > len(self.record.trials) and (cell.budget.prune or cell.budget.sampler == "tpe"):
            raise RuntimeError(
                f"With pruning or TPE, trial {index} needs trial {index - 1}'s loss."
            )
        self.next_index += 1
        return self._build_trial(index)

    def repeat_trial(self, index: int) -> PendingTrial:
        """Build a finished trial again, with the same parameters, seed and pruning."""
        self._search = Search(self._cell, self.record.trials[:index])
        pending = self._build_trial(index)
        if index == self._get_best_index():
            self._fitted = pending
        return pending

    def _build_trial(self, index: int) -> PendingTrial:
        cell = self._cell
        pending = PendingTrial(index, self._search.ask(index), self._features)
        imputer_params, params = split_params_by_role(pending.trial.params)
        with pending.capture_error():
            if imputer_params:
                # An error on shifted test rows must not affect the search.
                split = replace(self._split, shifted_tests={})
                split, _ = impute_split(cell, split, self._store, self._device, imputer_params)
                pending.features = _slice_features(split)
            row_count, seed = len(self._y_train), cell.derive_fit_seed(index)
            pending.classifier = build_estimator(
                cell.method.classifier, params, row_count, seed, self._device
            )
            pending.fit_arguments = self._get_fit_arguments(pending)
        return pending

    def tell(self, pending: PendingTrial, fit_seconds: float) -> None:
        """Evaluate and store a fitted trial. Trials must be told in index order."""
        if pending.index != (expected := len(self.record.trials)):
            raise RuntimeError(f"Expected trial {expected}, got trial {pending.index}.")
        trial, start_time = pending.trial, time.perf_counter()
        if pending.error is None:
            with pending.capture_error():
                self._evaluate_trial(pending)
        if pending.error is not None:
            self._first_error = self._first_error or pending.error
            trial.loss, trial.predictions, trial.state = None, None, "diverged"
            if not isinstance(pending.error, FloatingPointError):
                trial.state = "failed"
                trial.error = str(Failure.from_exception(pending.error, self._split.private))
        trial.seconds = round(fit_seconds + time.perf_counter() - start_time, 4)
        if self._provenance != self.record.provenance:
            trial.provenance = self._provenance
        self.record.trials.append(trial)
        self._search.tell(pending.index)
        keeps_model = self._cell.scenario.shifts or self._needs_column_losses
        if keeps_model and self.record.find_best_trial() == pending.index:
            self._fitted = pending
        # A record with only failed trials is not stored, so that the next command retries them.
        if self.record.find_best_trial() is not None:
            stored = self._store.save_record(self.record)
            # The trial that was stored first counts, whichever command computed it.
            if (trials := stored.trials[: pending.index + 1]) != self.record.trials:
                self._resume_from(replace(stored, trials=trials))

    def save_scores(self) -> None:
        """Score the trial with the lowest validation loss."""
        record, trial_count = self.record, self._cell.budget.trials
        best_index = record.find_best_trial(trial_count)
        if best_index is None:
            raise self._first_error or UserError("Every trial diverged or failed.")
        for trial in record.trials:
            if trial.error:
                _warn_failed_trial(self._cell.method.name, trial.error.partition("\n")[0])
        predictions, imputed = record.trials[best_index].predictions, self._impute_for(best_index)
        scores = scoring.score_test_rows(self._cell, record, predictions, self._split, imputed)
        record.scores[str(trial_count)] = {"best_trial": best_index, **scores}
        if str(trial_count) not in (stored := self._store.save_record(record)).scores:
            # A concurrent command has just replaced the trials.
            self._resume_from(stored)
            self.save_scores()
        self._store.delete_failure(record.key)

    def find_trial_to_repeat(self) -> int | None:
        """The best trial, if it must predict again and another command fitted it."""
        if (index := self._get_best_index()) is None:
            return None
        fitted = self._fitted
        # A repeated trial has no predictions.
        expected = None, self.record.trials[index].predictions
        if fitted is not None and fitted.index == index and fitted.trial.predictions in expected:
            return None
        return index if self._list_unscored_shifts() or self._lacks_column_losses() else None

    def add_column_losses(self) -> None:
        """Add the best trial's column losses to the record, which `save_scores` stores."""
        if not self._lacks_column_losses() or (fitted := self._fitted) is None:
            return
        trial, entry = self.record.trials[fitted.index], {}
        ablation = ColumnAblation.from_split(self._cell, self._split)
        params, _ = split_params_by_role(trial.params)
        with ignore_estimator_errors():
            entry = ablation.compute_losses(
                decode_array(str(trial.predictions)),
                lambda: self.predict_probabilities(
                    fitted.classifier, ablation.impute_copies(self._store, self._device, params)
                ),
            )
        self.record.column_losses[str(fitted.index)] = entry

    def save_shift_scores(self) -> None:
        """Score the best trial's fitted model on the test rows under each unscored shift."""
        if not (shifts := self._list_unscored_shifts()) or (fitted := self._fitted) is None:
            return
        if fitted.error:
            raise fitted.error
        cell, record = self._cell, self.record
        predict, imputed = partial(self._encode_predictions, fitted), self._impute_for(fitted.index)
        if fitted.trial.loss is None:  # A repeated trial is not evaluated again.
            stored_predictions = record.trials[fitted.index].predictions
            scoring.check_refit(cell.method.name, stored_predictions, predict(fitted.features[2]))
        for shift in shifts:
            entry = scoring.score_shifted_rows(cell, record, shift, predict, self._split, imputed)
            record.add_shift(fitted.index, shift.key, entry)
        self._store.save_record(record)

    def _get_best_index(self) -> int | None:
        return self.record.find_best_trial(self._cell.budget.trials)

    def _lacks_column_losses(self) -> bool:
        is_stored = str(self._get_best_index()) in self.record.column_losses
        return self._needs_column_losses and not is_stored

    def _list_unscored_shifts(self) -> list[Shift]:
        scored = self.record.get_shifts(self._get_best_index() or 0)
        return [shift for shift in self._cell.scenario.shifts if shift.key not in scored]

    def _impute_for(self, index: int) -> Split:
        """The split as trial `index` imputed it."""
        params, _ = split_params_by_role(self.record.trials[index].params)
        if not params:
            return self._imputed_split
        return impute_split(self._cell, self._split, self._store, self._device, params)[0]

    def _get_fit_arguments(self, pending: PendingTrial) -> dict[str, Any]:
        X_train, X_valid, _ = pending.features
        monitor = partial(self._search.report_loss, pending.index)
        available = {"X_val": X_valid, "y_val": self._y_valid, "monitor": monitor}
        available = {} if self._cell.method.fixed else available
        if self._split.groups is not None:
            available["groups"] = self._split.groups[self._split.train]
        accepted = {
            name: value
            for name, value in available.items()
            if has_fit_parameter(pending.classifier, name)
        }
        return {"X": X_train, "y": self._y_train, **accepted}

    def _evaluate_trial(self, pending: PendingTrial) -> None:
        trial, classifier = pending.trial, pending.classifier
        X_train, X_valid, X_test = pending.features
        if not self._cell.method.has_classifier:
            trial.loss = compute_validation_error(self._split, X_valid)
        elif trial.state == "complete":
            loss = np.nan
            # `fit_together` leaves a diverged member unfitted.
            with suppress(NotFittedError):
                loss = compute_log_loss(
                    self._y_valid, self.predict_probabilities(classifier, X_valid)
                )
            trial.loss, trial.state = (
                (loss, "complete") if np.isfinite(loss) else (None, "diverged")
            )
        losses = [earlier.loss for earlier in self.record.trials if earlier.loss is not None]
        if trial.loss is not None and trial.loss < min(losses, default=np.inf):
            trial.predictions = self._encode_predictions(pending, X_test)
            if not losses:
                spec = self._cell.method.classifier
                validate_batch_independence(spec, classifier.predict_proba, X_train)
        trial.device = getattr(classifier, "device_", "cpu")
        trial.precision = getattr(classifier, "precision_", None)
        trial.round_count = get_round_count(classifier)

    def _encode_predictions(self, pending: PendingTrial, X: pd.DataFrame) -> str | None:
        if not self._cell.method.has_classifier:
            return None
        return encode_array(self.predict_probabilities(pending.classifier, X).astype(np.float32))

    def predict_probabilities(self, classifier: Any, X: pd.DataFrame) -> np.ndarray:
        """One column for every class, including those absent from the training rows."""
        probabilities = np.zeros((len(X), self._split.labels.max() + 1))
        probabilities[:, classifier.classes_] = classifier.predict_proba(X)
        return probabilities


def tune_cells(
    cells: Sequence[Cell],
    splits: Sequence[Split],
    store: Store,
    device: str,
    on_progress: Callable[[], None] = lambda: None,
    keep_stack_whole: bool = False,
) -> None:
    """Score cells with the same classifier and budget, fitting each trial as one stack.

    Rounding depends on a stack's members. With `keep_stack_whole`, a trial that only some cells
    have stored is fitted for all of them, so that no score depends on where a run was interrupted.
    """
    tuners = []
    for cell, split in zip(cells, splits, strict=True):
        on_progress()
        tuners.append(CellTuner(cell, split, store, device))
    if keep_stack_whole:
        finished_count = min(cells[0].trial_count, *(tuner.next_index for tuner in tuners))
        for tuner in tuners:
            tuner.rewind(finished_count)
    for index in range(cells[0].trial_count):
        if pending_tuners := [tuner for tuner in tuners if tuner.next_index == index]:
            on_progress()
            _run_next_trials(pending_tuners)
    if any(map(needs_column_losses, cells, splits)):
        _repeat_best_trials(tuners, keep_stack_whole, on_progress)
    for tuner in tuners:
        on_progress()
        tuner.add_column_losses()
        tuner.save_scores()
    _repeat_best_trials(tuners, keep_stack_whole, on_progress)
    for tuner in tuners:
        on_progress()
        tuner.save_shift_scores()


def _repeat_best_trials(
    tuners: Sequence[CellTuner], keep_stack_whole: bool, on_progress: Callable[[], None]
) -> None:
    """The store has no models, so new predictions of a stored trial need one more fit."""
    indices = {tuner: tuner.find_trial_to_repeat() for tuner in tuners}
    for index in sorted({index for index in indices.values() if index is not None}):
        on_progress()
        members = [tuner for tuner in tuners if keep_stack_whole or indices[tuner] == index]
        fit_trials([tuner.repeat_trial(index) for tuner in members])


def _load_record(cell: Cell, store: Store) -> Record | None:
    """No budget affects a fixed method, so it also takes the trial stored under another budget."""
    if (record := store.load_record(cell.key)) or not cell.method.fixed:
        return record
    for name in sorted(config_groups.list_options("budget")):
        if record := store.load_record(replace(cell, budget=replace(cell.budget, name=name)).key):
            return replace(
                record, key=cell.key, identifier_columns=cell.identifier_columns, scores={}
            )
    return None


def _run_next_trials(tuners: Sequence[CellTuner]) -> None:
    start_time = time.perf_counter()
    trials = [tuner.ask() for tuner in tuners]
    fit_trials(trials)
    seconds_per_trial = (time.perf_counter() - start_time) / len(trials)
    for tuner, pending in zip(tuners, trials, strict=True):
        tuner.tell(pending, seconds_per_trial)


def _slice_features(split: Split) -> list[pd.DataFrame]:
    return [split.features.iloc[indices] for indices in split.subset_indices]


@cache
def _warn_failed_trial(method: str, cause: str) -> None:
    logger.warning("A trial of %s failed and is excluded from the search: %s", method, cause)
