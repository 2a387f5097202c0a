"""A CPU's input layout: observed tokens end to end, so that a missing value costs nothing.

Shapes: M models, B rows in a batch, T packed tokens, L positions a row, K blocks of S positions.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ifial.core.tokenizer import CLS, MISSING, Tokens

TOKEN_COUNT_MULTIPLE = 32
"""Kernels are compiled and cached by shape."""


class PackedBatch(NamedTuple):
    """Tokens in packed order, and their indices in the two layouts that attention needs.

    Self-attention places whole rows in blocks: a few large matrices multiply far faster than one
    tiny matrix a row. The last layer, whose only query is CLS, pads each row to L positions. An
    unused position repeats some token and is masked. No row reads a padding token.
    """

    ids: Tensor  # (M, T)
    values: Tensor  # (M, T, 1)
    block_token_indices: Tensor  # (M·K·S,): the token at each block position
    token_block_indices: Tensor  # (M·T,): the block position of each token
    block_segment_ids: Tensor  # (M·K, S): positions attend to those with an equal id
    padded_token_indices: Tensor  # (M·B·L,)
    key_padding_mask: Tensor  # (M·B, 1, L)


class PackedDataset:
    """Every model's rows, each as CLS and then its observed tokens."""

    def __init__(self, tokens: Sequence[Tokens], dtype: torch.dtype = torch.float32) -> None:
        counts = [(table.ids != MISSING).sum(axis=1) for table in tokens]
        self.row_counts = np.array([len(table.ids) for table in tokens])
        self.sequence_length = 1 + max(int(count.max()) for count in counts)
        self.block_size = choose_block_size(self.sequence_length, dtype)
        shape = (len(tokens), self.row_counts.max(), self.sequence_length)
        self.ids, self.values = np.full(shape, CLS), np.zeros(shape, dtype=np.float32)
        self.lengths = np.ones(shape[:2], dtype=np.int64)
        for model, (table, count) in enumerate(zip(tokens, counts, strict=True)):
            is_observed = table.ids != MISSING
            is_filled = np.arange(self.sequence_length - 1) < count[:, None]
            self.ids[model, : len(count), 1:][is_filled] = table.ids[is_observed]
            self.values[model, : len(count), 1:][is_filled] = table.values[is_observed]
            self.lengths[model, : len(count)] += count

    def make_batches(self, row_indices: np.ndarray) -> list[PackedBatch]:
        """Packs (batches, M, B) row indices into batches of one shape, all at once."""
        n_batches, n_models, n_rows = row_indices.shape
        model, position = np.arange(n_models)[:, None], np.arange(self.sequence_length)
        lengths = self.lengths[model, row_indices]
        ends = lengths.cumsum(axis=-1)
        block_offsets = _compute_block_offsets(lengths, self.block_size)
        # Each model's last token is always padding, and its last block position always unused.
        n_tokens = _round_up(int(ends.max()) + 1, TOKEN_COUNT_MULTIPLE)
        n_positions = _round_up(int((block_offsets + lengths).max()) + 1, self.block_size)

        # Both masks select the real tokens, and in the same order.
        padded_mask = position < lengths[..., None]
        packed_mask = np.arange(n_tokens) < ends[..., -1:]
        token_indices = (ends - lengths + model * n_tokens)[..., None] + position * padded_mask
        block_indices = (block_offsets + model * n_positions)[..., None] + position
        batch_of_token, _, row_of_token, _ = np.nonzero(padded_mask)

        def pack(padded: np.ndarray, padding_value: Any) -> np.ndarray:
            packed = np.full(packed_mask.shape, padding_value, dtype=padded.dtype)
            packed[packed_mask] = padded[padded_mask]
            return packed

        def place_in_blocks(per_token: np.ndarray, padding_value: Any) -> np.ndarray:
            shape = (n_batches, n_models, n_positions)
            blocks = np.full(shape, padding_value).reshape(n_batches, -1)
            blocks[batch_of_token, block_indices[padded_mask]] = per_token
            return blocks

        arrays = (
            pack(self.ids[model, row_indices], CLS),
            pack(self.values[model, row_indices], 0)[..., None],
            place_in_blocks(token_indices[padded_mask], (model + 1) * n_tokens - 1),
            pack(block_indices, (model + 1) * n_positions - 1).reshape(n_batches, -1),
            place_in_blocks(row_of_token, -1).reshape(n_batches, -1, self.block_size),
            token_indices.reshape(n_batches, -1),
            ~padded_mask.reshape(n_batches, n_models * n_rows, 1, -1),
        )
        return list(map(PackedBatch, *map(torch.from_numpy, arrays)))


def choose_block_size(sequence_length: int, dtype: torch.dtype) -> int:
    """Attention scores grow as its square, so a block holds the longest row and little more."""
    if dtype == torch.bfloat16:
        # In bfloat16, a CPU's softmax is fast only on whole vectors of 32.
        return _round_up(sequence_length, 32)
    return max(16, _round_up(sequence_length, 8))


def _compute_block_offsets(lengths: np.ndarray, block_size: int) -> np.ndarray:
    """Each row's first position. A row that does not fit in the rest of a block starts the next."""
    offsets = []
    for batch_lengths in lengths.reshape(-1, lengths.shape[-1]).tolist():
        offset = 0
        for length in batch_lengths:
            if (remaining := -offset % block_size) < length:
                offset += remaining
            offsets.append(offset)
            offset += length
    return np.reshape(offsets, lengths.shape)


def _round_up(number: int, multiple: int) -> int:
    return number + -number % multiple
