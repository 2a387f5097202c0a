"""Chooses the input layout for a device: packed tokens on a CPU, padded rows on a GPU."""

from collections.abc import Iterator, Sequence

import numpy as np

from ifial.core import devices
from ifial.core.tokenizer import Tokens
from ifial.nn.packing import PackedDataset
from ifial.nn.padding import PaddedDataset
from ifial.nn.transformer import Batch, StackedTransformer

type BatchSource = PackedDataset | PaddedDataset

POSITIONS_PER_BATCH = 4096
"""For each model, in validation and prediction."""


def make_batch_source(tokens: Sequence[Tokens], network: StackedTransformer) -> BatchSource:
    """Arithmetic is a CPU's cost. A GPU's is the host's work, and a graph for each shape."""
    if devices.is_asynchronous(network.device):
        return PaddedDataset(tokens, network.device)
    return PackedDataset(tokens, network.dtype)


def iterate_batches(source: BatchSource) -> Iterator[Batch]:
    """All rows in order."""
    n_rows = int(source.row_counts.max())
    batch_size = max(1, POSITIONS_PER_BATCH // source.sequence_length)
    for start in range(0, n_rows, batch_size):
        row_indices = np.arange(start, min(start + batch_size, n_rows))
        yield from source.make_batches(np.tile(row_indices, (1, len(source.row_counts), 1)))
