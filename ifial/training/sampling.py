"""Draws each model's batches and dropout offsets from that model's own seed."""

from collections.abc import Sequence
from copy import copy
from math import ceil
from typing import NamedTuple, Self

import numpy as np

from ifial.nn.dropout import N_OFFSETS


class SampledBatches(NamedTuple):
    """For S steps of M models."""

    row_indices: np.ndarray  # (S, M, B)
    loss_weights: np.ndarray  # (S, M, B): a row's weight in its model's loss; 0 marks padding
    offsets: np.ndarray  # (S, dropout layers, M)


class BatchSampler:
    """Endless shuffled passes over one window's rows, each cut into batches of near-equal size."""

    def __init__(
        self,
        row_weights: Sequence[np.ndarray],
        seeds: Sequence[int],
        window: int,
        batch_size: int,
        n_dropout_layers: int,
    ) -> None:
        row_counts = [len(weights) for weights in row_weights]
        width = max(ceil(n_rows / ceil(n_rows / batch_size)) for n_rows in row_counts)
        self.streams = [
            _BatchStream(weights, [seed, 1 + window], batch_size, width)
            for weights, seed in zip(row_weights, seeds, strict=True)
        ]
        self.n_dropout_layers = n_dropout_layers

    def draw(self, n_steps: int) -> SampledBatches:
        parts = (stream.draw(n_steps, self.n_dropout_layers) for stream in self.streams)
        row_indices, loss_weights, offsets = zip(*parts, strict=True)
        return SampledBatches(
            np.stack(row_indices, 1), np.stack(loss_weights, 1), np.stack(offsets, -1)
        )

    def select_models(self, indices: Sequence[int]) -> Self:
        """A sampler that continues these models' streams."""
        selected = copy(self)
        selected.streams = [self.streams[index] for index in indices]
        return selected


class _BatchStream:
    def __init__(
        self, row_weights: np.ndarray, seed: list[int], batch_size: int, width: int
    ) -> None:
        self.row_weights = row_weights
        self.row_generator, self.dropout_generator = np.random.default_rng(seed).spawn(2)
        n_batches = ceil(len(row_weights) / batch_size)
        min_size, n_larger = divmod(len(row_weights), n_batches)
        sizes = (min_size + (np.arange(n_batches) < n_larger))[:, None]
        self.is_filled = np.arange(width) < sizes
        self.batch_fractions = (self.is_filled / sizes).astype(np.float32)
        self.pending_rows = np.empty((0, width), dtype=np.int64)
        self.step_count = 0

    def draw(self, n_steps: int, n_dropout_layers: int) -> tuple[np.ndarray, ...]:
        while len(self.pending_rows) < n_steps:
            one_pass = np.zeros(self.is_filled.shape, dtype=np.int64)
            one_pass[self.is_filled] = self.row_generator.permutation(len(self.row_weights))
            self.pending_rows = np.concatenate([self.pending_rows, one_pass])
        row_indices, self.pending_rows = self.pending_rows[:n_steps], self.pending_rows[n_steps:]
        steps = np.arange(self.step_count, self.step_count + n_steps)
        self.step_count += n_steps
        loss_weights = self.batch_fractions[steps % len(self.is_filled)]
        loss_weights *= self.row_weights[row_indices]
        offsets = self.dropout_generator.integers(N_OFFSETS, size=(n_steps, n_dropout_layers))
        return row_indices, loss_weights, offsets
