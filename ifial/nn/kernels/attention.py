"""Self-attention within short rows. A program takes one head of as many rows as fill its block.

PyTorch's fused attention pads each row to 64 tokens or more, and a window often has 3 to 11.
"""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

MIN_DOT_SIZE = 16


class RowAttention(torch.autograd.Function):
    """(models, rows·length, 3·width) to (models, rows·length, width). Negative `ids` are masked."""

    @staticmethod
    def forward(ctx: Any, qkv: Tensor, bias: Tensor, ids: Tensor, n_heads: int) -> Tensor:
        n_models, n_rows, length = ids.shape
        width = qkv.shape[-1] // 3
        block, head_block = (
            max(MIN_DOT_SIZE, triton.next_power_of_2(size)) for size in (length, width // n_heads)
        )
        ctx.grid = n_heads * triton.cdiv(n_rows, block // length), n_models
        ctx.arguments = ids, n_rows * length, length, width, width // n_heads, block, head_block
        ctx.num_warps = max(1, block * max(block, head_block) // 1024)
        ctx.save_for_backward(qkv, bias)
        output = qkv.new_empty(n_models, n_rows * length, width)
        _compute_output[ctx.grid](qkv, bias, output, *ctx.arguments, num_warps=ctx.num_warps)
        return output

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        qkv, bias = ctx.saved_tensors
        d_qkv = torch.empty_like(qkv)
        _compute_gradients[ctx.grid](
            qkv, bias, gradients[0].contiguous(), d_qkv, *ctx.arguments, num_warps=ctx.num_warps
        )
        return d_qkv, d_qkv.sum(1, keepdim=True), None, None


@triton.jit
def _multiply(left: tl.tensor, right: tl.tensor) -> tl.tensor:
    return tl.dot(left.to(right.dtype), right, input_precision="ieee")


@triton.jit
def _compute_attention(
    qkv: tl.tensor, bias: tl.tensor, ids: tl.tensor, n_tokens: tl.tensor, length: tl.tensor,
    WIDTH: tl.constexpr, HEAD_DIM: tl.constexpr, BLOCK: tl.constexpr, HEAD_BLOCK: tl.constexpr,
) -> tuple[tl.tensor, ...]:  # fmt: skip
    """Returns q, k, v, the attention matrix, and the tile's tokens, columns and mask."""
    head, tile = tl.program_id(0) % (WIDTH // HEAD_DIM), tl.program_id(0) // (WIDTH // HEAD_DIM)
    model, positions = tl.program_id(1).to(tl.int64), tl.arange(0, BLOCK)
    tile_length = BLOCK // length * length
    exists = (positions < tile_length) & (tile * tile_length + positions < n_tokens)
    tokens = model * n_tokens + tile * tile_length + positions
    in_head = tl.arange(0, HEAD_BLOCK)[None, :] < HEAD_DIM
    columns = head * HEAD_DIM + tl.arange(0, HEAD_BLOCK)[None, :]
    mask = exists[:, None] & in_head
    inputs = qkv + tokens[:, None] * (3 * WIDTH) + columns
    biases = bias + model * (3 * WIDTH) + columns
    q = tl.load(inputs, mask, 0.0) + tl.load(biases, in_head, 0.0)
    k = tl.load(inputs + WIDTH, mask, 0.0) + tl.load(biases + WIDTH, in_head, 0.0)
    v = tl.load(inputs + 2 * WIDTH, mask, 0.0) + tl.load(biases + 2 * WIDTH, in_head, 0.0)
    rows, is_observed = positions // length, tl.load(ids + tokens, exists, -1) >= 0
    is_visible = (rows[:, None] == rows[None, :]) & is_observed[None, :]
    scores = tl.where(is_visible, _multiply(q, tl.trans(k)) * HEAD_DIM**-0.5, -1e30)
    weights = tl.exp(scores - tl.max(scores, 1)[:, None])
    return q, k, v, weights / tl.sum(weights, 1)[:, None], tokens[:, None], columns, mask


@triton.jit(do_not_specialize=["n_tokens", "length"], do_not_specialize_on_alignment=["ids"])
def _compute_output(
    qkv: tl.tensor, bias: tl.tensor, output: tl.tensor, ids: tl.tensor, n_tokens: tl.tensor,
    length: tl.tensor, WIDTH: tl.constexpr, HEAD_DIM: tl.constexpr, BLOCK: tl.constexpr,
    HEAD_BLOCK: tl.constexpr,
) -> None:  # fmt: skip
    _q, _k, v, attention, tokens, columns, mask = _compute_attention(
        qkv, bias, ids, n_tokens, length, WIDTH, HEAD_DIM, BLOCK, HEAD_BLOCK
    )
    tl.store(output + tokens * WIDTH + columns, _multiply(attention, v), mask)


@triton.jit(do_not_specialize=["n_tokens", "length"], do_not_specialize_on_alignment=["ids"])
def _compute_gradients(
    qkv: tl.tensor, bias: tl.tensor, d_output: tl.tensor, d_qkv: tl.tensor, ids: tl.tensor,
    n_tokens: tl.tensor, length: tl.tensor, WIDTH: tl.constexpr, HEAD_DIM: tl.constexpr,
    BLOCK: tl.constexpr, HEAD_BLOCK: tl.constexpr,
) -> None:  # fmt: skip
    q, k, v, attention, tokens, columns, mask = _compute_attention(
        qkv, bias, ids, n_tokens, length, WIDTH, HEAD_DIM, BLOCK, HEAD_BLOCK
    )
    gradient = tl.load(d_output + tokens * WIDTH + columns, mask, 0.0)
    d_attention = _multiply(gradient, tl.trans(v))
    mean = tl.sum(d_attention * attention, 1)[:, None]
    d_scores = (attention * (d_attention - mean) * HEAD_DIM**-0.5).to(q.dtype)
    outputs = d_qkv + tokens * (3 * WIDTH) + columns
    tl.store(outputs, _multiply(d_scores, k), mask)
    tl.store(outputs + WIDTH, _multiply(tl.trans(d_scores), q), mask)
    tl.store(outputs + 2 * WIDTH, _multiply(tl.trans(attention.to(q.dtype)), gradient), mask)
