"""A GPU's input layout: one position for each column, so that all batches have one shape.

Shapes: M models, B rows in a batch, L positions a row (CLS, then the columns).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ifial.core.devices import copy_to_device
from ifial.core.tokenizer import CLS, MISSING, Tokens
from ifial.nn.packing import PackedBatch


class PaddedBatch(NamedTuple):
    ids: Tensor  # (M, B, L), MISSING where a value is missing
    values: Tensor  # (M, B, L)

    def to_packed_batch(self) -> PackedBatch:
        """Each row as a block, in which the missing tokens form a segment that nothing reads."""
        is_missing = (self.ids == MISSING).flatten(0, 1)
        indices = torch.arange(self.ids.numel(), device=self.ids.device)
        return PackedBatch(
            ids=self.ids.flatten(1).clamp(min=CLS),
            values=self.values.flatten(1)[..., None],
            block_token_indices=indices,
            token_block_indices=indices,
            block_segment_ids=is_missing,
            padded_token_indices=indices,
            key_padding_mask=is_missing[:, None],
        )


class PaddedDataset:
    """Every model's rows on the device, where batches are gathered. Windows have equal sizes."""

    def __init__(self, tokens: Sequence[Tokens], device: torch.device) -> None:
        self.row_counts = np.array([len(table.ids) for table in tokens])
        self.sequence_length = 1 + max(table.ids.shape[1] for table in tokens)
        shape = (len(tokens), self.row_counts.max(), self.sequence_length)
        ids, values = np.full(shape, MISSING), np.zeros(shape, dtype=np.float32)
        ids[..., 0] = CLS
        for model, table in enumerate(tokens):
            n_rows, n_columns = table.ids.shape
            ids[model, :n_rows, 1 : 1 + n_columns] = table.ids
            values[model, :n_rows, 1 : 1 + n_columns] = table.values
        self.ids, self.values = copy_to_device(ids, device), copy_to_device(values, device)
        self.model_indices = torch.arange(len(tokens), device=device)[:, None]

    def make_batches(self, row_indices: np.ndarray) -> list[PaddedBatch]:
        """(batches, M, B) row indices to batches."""
        index = self.model_indices, copy_to_device(row_indices, self.ids.device)
        return list(map(PaddedBatch, self.ids[index], self.values[index]))
