"""One update of a stack: forward pass, loss, backward pass and AdamW."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from ifial.core.devices import copy_to_device
from ifial.nn.dropout import Dropout
from ifial.nn.transformer import Batch, StackedTransformer
from ifial.training.cuda_graphs import Step, capture_step
from ifial.training.evaluation import compute_row_losses, stack_labels
from ifial.training.optimizer import AdamW, make_optimizer
from ifial.training.sampling import SampledBatches

STEPS_PER_CHUNK = 16


class TrainingStep:
    """Updates the float32 `master_network` in place. `network` is its copy in `dtype`."""

    def __init__(
        self,
        master_network: StackedTransformer,
        labels: Sequence[np.ndarray],
        weight_decay: float,
        dropout: float,
        dtype: torch.dtype,
    ) -> None:
        self.master_network, self.device = master_network, master_network.device
        self.network = master_network.map(lambda weight: weight.to(dtype).requires_grad_())
        self.optimizer = make_optimizer(
            master_network.weights.values(), self.network.weights.values(), weight_decay
        )
        step = _build_step(self.network, self.optimizer, stack_labels(labels, self.device), dropout)
        self._run_step = capture_step(step, self.device)

    @torch.enable_grad()
    def run_steps(
        self, batches: Sequence[Batch], sampled: SampledBatches, learning_rates: np.ndarray
    ) -> None:
        arrays = (*sampled, learning_rates.astype(np.float32))
        tensors = [copy_to_device(array, self.device) for array in arrays]
        for arguments in zip(batches, *tensors, strict=True):
            self._run_step(*arguments)


def split_into_chunks(learning_rates: np.ndarray) -> list[np.ndarray]:
    """Cuts a run of steps into those whose batches are built together."""
    return np.split(learning_rates, range(STEPS_PER_CHUNK, len(learning_rates), STEPS_PER_CHUNK))


def _build_step(network: StackedTransformer, optimizer: AdamW, labels: Tensor, rate: float) -> Step:
    mask_sequences: dict[int, Tensor] = {}

    def run_step(
        batch: Batch,
        row_indices: Tensor,
        loss_weights: Tensor,
        offsets: Tensor,
        learning_rate: Tensor,
    ) -> None:
        dropout = Dropout(float(rate), offsets, mask_sequences) if rate else None
        logits = network.compute_logits(batch, dropout)
        losses = compute_row_losses(logits, labels.gather(1, row_indices))
        optimizer.step((losses * loss_weights).sum(), learning_rate)

    return run_step
