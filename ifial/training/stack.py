"""Models that train in lockstep, with all their state on the device."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ifial.core.base import PruningCallback
from ifial.core.devices import copy_to_device
from ifial.core.tokenizer import Tokens
from ifial.nn.layers import Architecture
from ifial.nn.transformer import StackedTransformer
from ifial.training.batch_source import BatchSource, make_batch_source
from ifial.training.cuda_graphs import capture_step
from ifial.training.evaluation import ValidationSet
from ifial.training.sampling import BatchSampler
from ifial.training.step import TrainingStep, split_into_chunks


@dataclass(frozen=True)
class StackConfig:
    """All that the models of a stack must have in common."""

    architecture: Architecture
    schedule: str
    n_windows: int
    batch_size: int
    steps_per_epoch: int
    steps_per_window: int
    patience: int
    learning_rate: float
    warmup_ratio: float
    weight_decay: float
    dropout: float
    device: torch.device
    dtype: torch.dtype


class EpochRecord(NamedTuple):
    window: int | None  # None when the epoch visits every window
    steps: int
    validation_loss: float


class LabeledTokens(NamedTuple):
    tokens: Tokens
    labels: np.ndarray
    weights: np.ndarray


@dataclass
class ModelState:
    """One model's part of a fit. Training replaces `network` and fills `history`."""

    network: StackedTransformer
    train: LabeledTokens
    validation: LabeledTokens
    windows: list[np.ndarray]
    seed: int
    monitor: PruningCallback | None = None
    history: list[EpochRecord] = field(default_factory=list)

    def select_window(self, rows: LabeledTokens, window: int | None) -> Tokens:
        """None selects all features."""
        columns = slice(None) if window is None else self.windows[window]
        return Tokens(rows.tokens.ids[:, columns], rows.tokens.values[:, columns])


class EarlyStopping:
    """Keeps each model's best weights and decides when it stops, without reading the device."""

    def __init__(self, best_network: StackedTransformer, patience: int) -> None:
        self.best_network, self.patience = best_network, patience
        n_models, device = len(best_network.weights["embeddings"]), best_network.device
        self.best_losses = torch.zeros(n_models, dtype=torch.float64, device=device)
        self.epochs_since_best = torch.zeros(n_models, dtype=torch.int64, device=device)

    def reset(self) -> None:
        self.best_losses.fill_(torch.inf)
        self.epochs_since_best.zero_()

    def stop(self, is_stopped: np.ndarray) -> None:
        mask = copy_to_device(is_stopped, self.best_network.device)
        self.epochs_since_best.masked_fill_(mask, self.patience)

    @torch.no_grad()
    def update(self, network: StackedTransformer, losses: Tensor) -> Tensor:
        """Returns three rows: the losses, and whether each model was and still is running."""
        was_running = self.epochs_since_best < self.patience
        is_improved = was_running & (losses < self.best_losses)
        for new, best in zip(
            (losses, *network.weights.values()),
            (self.best_losses, *self.best_network.weights.values()),
            strict=True,
        ):
            torch.where(is_improved.view(-1, *[1] * (best.ndim - 1)), new, best, out=best)
        self.epochs_since_best.add_(1).masked_fill_(is_improved, 0)
        return torch.stack([losses, was_running, self.epochs_since_best < self.patience])


class Stack:
    """A model that has stopped still takes steps, but only its best weights count."""

    def __init__(
        self,
        models: Sequence[ModelState],
        network: StackedTransformer,
        best_network: StackedTransformer,
        config: StackConfig,
    ) -> None:
        self.models, self.config = models, config
        labels = [model.train.labels for model in models]
        self.step = TrainingStep(network, labels, config.weight_decay, config.dropout, config.dtype)
        self.stopping = stopping = EarlyStopping(best_network, config.patience)
        self._compute_logits = capture_step(self.step.network.compute_logits, config.device)
        self._update_stopping = capture_step(
            lambda losses: stopping.update(network, losses), config.device
        )
        self._sources: dict[int, BatchSource] = {}
        self._validation_sets: dict[int | None, ValidationSet] = {}

    @torch.no_grad()
    def restart(self) -> None:
        """Goes back to the best weights, with a new optimizer and no best loss."""
        torch._foreach_copy_(
            list(self.step.master_network.weights.values()),
            list(self.stopping.best_network.weights.values()),
        )
        self.step.optimizer.reset_state()
        self.stopping.reset()
        self._sources.clear()
        self._validation_sets.clear()

    def train(self, window: int, sampler: BatchSampler, learning_rates: np.ndarray) -> None:
        if window not in self._sources:
            tokens = [model.select_window(model.train, window) for model in self.models]
            self._sources[window] = make_batch_source(tokens, self.step.network)
        for chunk_rates in split_into_chunks(learning_rates):
            sampled = sampler.draw(len(chunk_rates))
            batches = self._sources[window].make_batches(sampled.row_indices)
            self.step.run_steps(batches, sampled, chunk_rates)

    def end_epoch(self, window: int | None) -> Tensor:
        """Validates on `window`, and returns `EarlyStopping.update`'s result."""
        losses = self._get_validation_set(window).compute_losses(self._compute_logits)
        return self._update_stopping(losses)

    def compute_best_losses(self) -> list[float]:
        """Of the best weights, on all features."""
        network = self.stopping.best_network.map(lambda weight: weight.to(self.config.dtype))
        return self._get_validation_set(None).compute_losses(network.compute_logits).tolist()

    @torch.no_grad()
    def select_models(self, indices: np.ndarray) -> "Stack":
        """A smaller stack that continues these models' training."""
        index = copy_to_device(indices, self.config.device)
        networks = (
            network.map(lambda weight: weight[index])
            for network in (self.step.master_network, self.stopping.best_network)
        )
        selected = Stack(
            [self.models[i] for i in indices], next(networks), next(networks), self.config
        )
        selected.step.optimizer.copy_state(self.step.optimizer, index)
        selected.stopping.best_losses.copy_(self.stopping.best_losses[index])
        selected.stopping.epochs_since_best.copy_(self.stopping.epochs_since_best[index])
        return selected

    def _get_validation_set(self, window: int | None) -> ValidationSet:
        if window not in self._validation_sets:
            tokens = [model.select_window(model.validation, window) for model in self.models]
            self._validation_sets[window] = ValidationSet(
                make_batch_source(tokens, self.step.network),
                [model.validation.labels for model in self.models],
                [model.validation.weights for model in self.models],
                self.config.device,
            )
        return self._validation_sets[window]
