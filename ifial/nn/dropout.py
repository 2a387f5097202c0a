"""Dropout that reads its masks from one long random sequence, at random offsets.

Drawing fresh masks costs a CPU more than the matrix products do. An offset is also all that a
model needs to keep its own randomness in a stack, whatever the other models are.
"""

from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

N_OFFSETS = 2**20


class Dropout:
    """One step's masks. Each call takes the next row of the (sites, models) `offsets`.

    `sequences` keeps the sequences that were read alive, as a captured CUDA graph needs.
    """

    def __init__(self, rate: float, offsets: Tensor, sequences: dict[int, Tensor]) -> None:
        self.rate, self.sequences = rate, sequences
        self._offsets = iter(offsets)

    def take_offsets(self) -> Tensor:
        return next(self._offsets)

    def __call__(self, x: Tensor) -> Tensor:
        size = x.numel() // len(x)
        length = 1 << (N_OFFSETS + size).bit_length()
        if length not in self.sequences:
            self.sequences[length] = _make_mask_sequence(self.rate, length, x.dtype, x.device)
        sequence, offsets = self.sequences[length], self.take_offsets()
        if not x.is_cpu:
            return x * sequence.unfold(0, size, 1)[offsets].view(x.shape)
        masks = [sequence[start : start + size] for start in offsets.tolist()]
        return x * (torch.cat(masks) if len(masks) > 1 else masks[0]).view(x.shape)


@lru_cache(maxsize=8)
def _make_mask_sequence(
    rate: float, length: int, dtype: torch.dtype, device: torch.device
) -> Tensor:
    """Zeros and 1 / (1 - rate). A longer sequence starts with the shorter ones."""
    keep_mask = np.random.default_rng(0).random(length, dtype=np.float32) >= rate
    return torch.from_numpy(keep_mask).to(device, dtype) / (1 - rate)
