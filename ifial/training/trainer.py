"""Algorithm 1: trains a stack of networks window by window, each with its own data and stopping."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, get_args

import numpy as np

from ifial.core import devices
from ifial.core.base import CHECKPOINT_FRACTIONS
from ifial.nn.layers import DROPOUT_SITES_PER_LAYER
from ifial.nn.transformer import StackedTransformer
from ifial.training.sampling import BatchSampler
from ifial.training.stack import EpochRecord, ModelState, Stack, StackConfig

Schedule = Literal["sequential", "interleaved"]
SCHEDULES = get_args(Schedule)
MIN_FLOP_TO_SHRINK_GPU_STACK = 5e12
"""A smaller stack needs new CUDA graphs, which take about as long to capture as this much work."""


class _QueuedEpoch(NamedTuple):
    model_indices: np.ndarray
    window: int | None
    n_steps: int
    read_result: Callable[[], np.ndarray]


class Trainer:
    """The host queues one epoch ahead of a GPU, and reads only losses and stop flags."""

    def __init__(self, models: Sequence[ModelState], config: StackConfig) -> None:
        self.models, self.config = models, config
        network = StackedTransformer.stack([model.network for model in models])
        self.best_network = network.map(lambda weight: weight.to(config.device))
        network = self.best_network.map(lambda weight: weight.clone())
        self.full_stack = Stack(models, network, self.best_network, config)
        self.is_asynchronous = devices.is_asynchronous(config.device)
        self.is_pruned = np.zeros(len(models), dtype=bool)
        self.checkpoint_count = 0

    def run(self) -> None:
        n_windows = self.config.n_windows
        if self.config.schedule == "interleaved" or n_windows == 1:
            self._train_on_windows(range(n_windows), validation_window=None)
        else:
            for window in range(n_windows):
                if not self.is_pruned.all():
                    self._train_on_windows(range(window, window + 1), window)
        for index, model in enumerate(self.models):
            model.network = self.best_network.select_model(index)

    def _train_on_windows(self, windows: range, validation_window: int | None) -> None:
        """Trains from the best weights, visiting each of `windows` in every epoch."""
        config = self.config
        self.stack, self.model_indices = self.full_stack, np.arange(len(self.models))
        self.stack.restart()
        self.stack.stopping.stop(self.is_pruned)
        self.is_running = ~self.is_pruned
        samplers = [self._make_sampler(window) for window in windows]
        warmup_steps = max(1.0, config.warmup_ratio * config.steps_per_window * len(windows))
        history_window = windows.start if len(windows) == 1 else None
        queue: deque[_QueuedEpoch] = deque()
        step_count = 0
        for start in range(0, config.steps_per_window, config.steps_per_epoch):
            steps_left = config.steps_per_window - start
            if self._should_shrink(steps_left, len(windows)):
                running_indices = self._shrink_stack()
                samplers = [sampler.select_models(running_indices) for sampler in samplers]
            n_steps = min(config.steps_per_epoch, steps_left)
            for window, sampler in zip(windows, samplers, strict=True):
                warmup_factors = np.minimum((step_count + 1 + np.arange(n_steps)) / warmup_steps, 1)
                self.stack.train(window, sampler, config.learning_rate * warmup_factors)
                step_count += n_steps
            read_result = devices.start_copy_to_host(self.stack.end_epoch(validation_window))
            queue.append(
                _QueuedEpoch(
                    self.model_indices, history_window, n_steps * len(windows), read_result
                )
            )
            if len(queue) > self.is_asynchronous:
                self._record_epoch(queue.popleft())
            self._report_checkpoints(windows.start * config.steps_per_window + step_count)
            if not self.is_running.any():
                break
        for epoch in queue:
            self._record_epoch(epoch)
        self._collect_best_weights()
        self._report_checkpoints(windows.stop * config.steps_per_window)

    def _make_sampler(self, window: int) -> BatchSampler:
        return BatchSampler(
            [model.train.weights for model in self.models],
            [model.seed for model in self.models],
            window,
            self.config.batch_size,
            DROPOUT_SITES_PER_LAYER * self.config.architecture.n_layers,
        )

    def _record_epoch(self, epoch: _QueuedEpoch) -> None:
        losses, was_running, is_running = epoch.read_result()
        for index, loss in zip(
            *(row[was_running > 0] for row in (epoch.model_indices, losses)), strict=True
        ):
            self.models[index].history.append(EpochRecord(epoch.window, epoch.n_steps, float(loss)))
        self.is_running[epoch.model_indices] &= is_running > 0

    def _should_shrink(self, steps_left: int, n_windows: int) -> bool:
        """On a CPU, when any model has stopped. On a GPU, when half have and that repays it."""
        n_stopped = len(self.model_indices) - self.is_running.sum()
        if not self.is_asynchronous:
            return bool(n_stopped)
        if 2 * n_stopped < len(self.model_indices):
            return False
        config, model = self.config, self.models[0]
        n_weights = sum(weight.numel() for weight in model.network.weights.values())
        flop_per_step = 6 * n_weights * config.batch_size * (1 + len(model.windows[0]))
        n_steps = n_windows * min(steps_left, config.patience * config.steps_per_epoch)
        saved_flop = float(n_stopped) * n_steps * flop_per_step
        return saved_flop >= MIN_FLOP_TO_SHRINK_GPU_STACK

    def _shrink_stack(self) -> list[int]:
        """Drops the stopped models, and returns the others' indices in the previous stack."""
        self._collect_best_weights()
        running_indices = np.flatnonzero(self.is_running[self.model_indices])
        self.stack = self.stack.select_models(running_indices)
        self.model_indices = self.model_indices[running_indices]
        return running_indices.tolist()

    def _collect_best_weights(self) -> None:
        if self.stack is not self.full_stack:
            index = devices.copy_to_device(self.model_indices, self.config.device)
            for name, weight in self.stack.stopping.best_network.weights.items():
                self.best_network.weights[name][index] = weight

    def _report_checkpoints(self, position: int) -> None:
        """Calls the monitors. `position` counts the steps that early stopping skipped as taken."""
        max_steps = self.config.n_windows * self.config.steps_per_window
        n_reached = sum(position >= fraction * max_steps for fraction in CHECKPOINT_FRACTIONS)
        checkpoints = range(self.checkpoint_count, n_reached)
        if not checkpoints or not any(model.monitor for model in self.models):
            return
        self.checkpoint_count = n_reached
        self._collect_best_weights()
        losses = self.full_stack.compute_best_losses()
        for index, model in enumerate(self.models):
            for checkpoint in checkpoints:
                if model.monitor and not self.is_pruned[index]:
                    self.is_pruned[index] = model.monitor(checkpoint, losses[index])
        self.stack.stopping.stop(self.is_pruned[self.model_indices])
        self.is_running &= ~self.is_pruned
