"""A cell's Optuna study, held in memory and rebuilt from the stored trials."""

import json
import math
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import TrialState

from ifial.experiments.core.errors import UserError
from ifial.experiments.core.specs import Cell
from ifial.experiments.storage.records import Trial

IMPUTER_PREFIX = "imputer."
"""Marks the imputer's parameters among a trial's parameters."""
OPTUNA_STATES = {"complete": TrialState.COMPLETE, "pruned": TrialState.PRUNED}
OPTUNA_STATES |= dict.fromkeys(["diverged", "failed"], TrialState.FAIL)
TPE_STARTUP_TRIALS = 4


def split_params_by_role(params: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """A trial's imputer parameters and classifier parameters."""
    names = [name for name in params if name.startswith(IMPUTER_PREFIX)]
    imputer_params = {name.removeprefix(IMPUTER_PREFIX): params[name] for name in names}
    return imputer_params, {name: value for name, value in params.items() if name not in names}


def parse_distributions(space: Mapping[str, Any], prefix: str = "") -> dict[str, BaseDistribution]:
    """Parse `{choices}`, or `{low, high}` with `log` or `step`. Integer bounds give integers."""
    distributions = {}
    for name, entry in sorted(space.items()):
        try:
            distributions[prefix + name] = _parse_distribution(entry)
        except (TypeError, ValueError) as error:
            raise UserError(f"space.{name} is invalid, got {entry!r}: {error}") from None
    return distributions


def _parse_distribution(entry: Any) -> BaseDistribution:
    if not isinstance(entry, Mapping):
        raise TypeError("it must be {choices: [...]} or {low, high}.")
    if "choices" in entry:
        # Optuna warns that its databases cannot store a list as a choice. The result store can.
        with warnings.catch_warnings(action="ignore"):
            return CategoricalDistribution(json.loads(json.dumps(entry["choices"])))
    is_integer = isinstance(entry.get("low"), int) and isinstance(entry.get("high"), int)
    return IntDistribution(**entry) if is_integer else FloatDistribution(**entry)


class Search:
    def __init__(self, cell: Cell, finished_trials: Sequence[Trial] = ()) -> None:
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        self._cell = cell
        self._space = parse_distributions(cell.method.classifier.space)
        if imputer := cell.method.imputer:
            # Sampled last, so that the classifier's parameters do not depend on the imputer.
            self._space |= parse_distributions(imputer.space, IMPUTER_PREFIX)
        # Trial 0 is never pruned, since no finished trial precedes it.
        pruner = optuna.pruners.MedianPruner(n_startup_trials=1)
        self._study = optuna.create_study(
            sampler=optuna.samplers.RandomSampler(0),
            pruner=pruner if cell.budget.prune else optuna.pruners.NopPruner(),
        )
        self._running: dict[int, tuple[optuna.Trial, Trial]] = {}
        for trial in finished_trials:
            self._study.add_trial(
                optuna.trial.create_trial(
                    state=OPTUNA_STATES[trial.state],
                    value=trial.loss,
                    params=trial.params,
                    distributions={name: self._space[name] for name in trial.params},
                    intermediate_values=dict(enumerate(trial.validation_losses)),
                )
            )

    def ask(self, index: int) -> Trial:
        """Trial 0 uses the method's settings. Each later trial samples with a separate seed."""
        seed = self._cell.derive_search_seed(index)
        if self._cell.budget.sampler == "tpe":
            sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=TPE_STARTUP_TRIALS)
            self._study.sampler = sampler
        else:
            self._study.sampler = optuna.samplers.RandomSampler(seed)
        optuna_trial = self._study.ask(self._space if index else {})
        trial = Trial(optuna_trial.params)
        self._running[index] = optuna_trial, trial
        return trial

    def report_loss(self, index: int, checkpoint: int, loss: float) -> bool:
        """Record a running trial's validation loss, and return whether the fit must stop."""
        optuna_trial, trial = self._running[index]
        if not math.isfinite(loss):
            trial.state = "diverged"
            return True
        trial.validation_losses.append(loss)
        optuna_trial.report(loss, checkpoint)
        if optuna_trial.should_prune():
            trial.state = "pruned"
        return trial.state == "pruned"

    def tell(self, index: int) -> None:
        optuna_trial, trial = self._running.pop(index)
        self._study.tell(optuna_trial, trial.loss, OPTUNA_STATES[trial.state])
