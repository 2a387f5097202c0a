"""What the token-wise kernels share: addressing a tile of tokens, and its dropout mask.

Grid axis 0 runs over tiles and axis 1 over models.
"""

import triton
import triton.language as tl


@triton.jit
def locate_tile(
    tile: tl.tensor, n_tokens: tl.tensor, WIDTH: tl.constexpr, ROWS: tl.constexpr,
    BLOCK: tl.constexpr,
) -> tuple[tl.tensor, ...]:  # fmt: skip
    """Returns each element's index in its model, its offset in the stack, and whether it exists."""
    tokens, columns = tile * ROWS + tl.arange(0, ROWS)[:, None], tl.arange(0, BLOCK)[None, :]
    indices = tokens * WIDTH + columns
    offsets = tl.program_id(1).to(tl.int64) * n_tokens * WIDTH + indices
    return indices, offsets, (tokens < n_tokens) & (columns < WIDTH)


@triton.jit
def load_tile(pointer: tl.tensor, offsets: tl.tensor, mask: tl.tensor) -> tl.tensor:
    return tl.load(pointer + offsets, mask, other=0.0).to(tl.float32)


@triton.jit
def load_vector(
    pointer: tl.tensor, STRIDE: tl.constexpr, WIDTH: tl.constexpr, BLOCK: tl.constexpr,
) -> tl.tensor:  # fmt: skip
    """This model's (1, BLOCK) vector."""
    columns = tl.arange(0, BLOCK)[None, :]
    return load_tile(pointer, tl.program_id(1).to(tl.int64) * STRIDE + columns, columns < WIDTH)


@triton.jit
def store_partial_sum(
    pointer: tl.tensor, index: tl.tensor, tile: tl.tensor, WIDTH: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:  # fmt: skip
    """Sums over tokens into (indices, models, programs, WIDTH). Atomics would vary in order."""
    row = (index * tl.num_programs(1) + tl.program_id(1)) * tl.num_programs(0) + tl.program_id(0)
    columns = tl.arange(0, BLOCK)
    tl.store(pointer + row.to(tl.int64) * WIDTH + columns, tl.sum(tile, 0), columns < WIDTH)


@triton.jit
def compute_dropout_mask(seeds: tl.tensor, indices: tl.tensor, rate: tl.tensor) -> tl.tensor:
    """0 or 1 / (1 - rate), by an integer hash that the backward pass can repeat."""
    bits = indices.to(tl.uint32) + tl.load(seeds + tl.program_id(1)).to(tl.uint32) * 0x61C88647
    bits = (bits ^ (bits >> 16)) * 0x21F0AAAD
    bits = (bits ^ (bits >> 15)) * 0x735A2D97
    threshold = tl.cast(rate * 16777216.0, tl.int32)
    return tl.where((bits >> 8).to(tl.int32) >= threshold, 1.0 / (1.0 - rate), 0.0)
