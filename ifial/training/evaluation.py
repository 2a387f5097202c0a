"""Runs a network without training it: predictions and validation losses."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ifial.core.devices import copy_to_device
from ifial.core.tokenizer import Tokens
from ifial.nn.padding import PaddedBatch
from ifial.nn.transformer import Batch, StackedTransformer
from ifial.training.batch_source import BatchSource, iterate_batches, make_batch_source

NO_LABEL = -1


def stack_labels(labels: Sequence[np.ndarray], device: torch.device) -> Tensor:
    return _pad_rows([row.astype(np.int64) for row in labels], NO_LABEL, device)


def compute_row_losses(logits: Tensor, labels: Tensor) -> Tensor:
    """The (models, rows) cross-entropies, 0 where there is no label."""
    losses = F.cross_entropy(
        logits.flatten(0, 1), labels.flatten(), ignore_index=NO_LABEL, reduction="none"
    )
    return losses.view(labels.shape)


@torch.inference_mode()
def predict_probabilities(
    network: StackedTransformer, tokens: Tokens, device: torch.device
) -> np.ndarray:
    """One network's (rows, classes) probabilities from all observed features."""
    network = network.map(lambda weight: weight.to(device))
    # One pass would not repay compiling the fused kernels for float32.
    batches = (
        batch.to_packed_batch() if isinstance(batch, PaddedBatch) else batch
        for batch in iterate_batches(make_batch_source([tokens], network))
    )
    logits = torch.cat([network.compute_logits(batch)[0] for batch in batches])
    return logits.cpu().double().softmax(-1).numpy()


class ValidationSet:
    """Every model's validation rows, batched once."""

    def __init__(
        self,
        source: BatchSource,
        labels: Sequence[np.ndarray],
        row_weights: Sequence[np.ndarray],
        device: torch.device,
    ) -> None:
        self.batches = list(iterate_batches(source))
        self.row_counts = copy_to_device(source.row_counts, device)
        self.labels = stack_labels(labels, device)
        self.row_weights = _pad_rows(row_weights, 0, device)

    # Not inference mode: a graph captured in it leaves generator state that others cannot update.
    @torch.no_grad()
    def compute_losses(self, compute_logits: Callable[[Batch], Tensor]) -> Tensor:
        """Each model's mean loss, in float64 on the device."""
        logits = torch.cat([compute_logits(batch) for batch in self.batches], dim=1)
        losses = compute_row_losses(logits, self.labels) * self.row_weights
        return losses.sum(dim=1).double() / self.row_counts


def _pad_rows(rows: Sequence[np.ndarray], padding_value: int, device: torch.device) -> Tensor:
    padded = pad_sequence(list(map(torch.from_numpy, rows)), True, padding_value)
    return copy_to_device(padded.numpy(), device)
