"""LayerNorm(x + dropout(update + bias)), with each model's own bias, scale and shift."""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

from ifial.nn.kernels.tiles import (
    compute_dropout_mask,
    load_tile,
    load_vector,
    locate_tile,
    store_partial_sum,
)

ELEMENTS_PER_TILE = 2048


class ResidualNorm(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        x: Tensor,
        update: Tensor,
        bias: Tensor,
        scale: Tensor,
        shift: Tensor,
        seeds: Tensor,
        rate: float,
    ) -> Tensor:
        n_models, n_tokens, width = x.shape
        block = triton.next_power_of_2(width)
        rows = min(ELEMENTS_PER_TILE // block, 32)
        ctx.grid = triton.cdiv(n_tokens, rows), n_models
        ctx.arguments = seeds, rate, n_tokens, width, rows, block
        ctx.save_for_backward(x, update, bias, scale)
        output = torch.empty_like(x)
        _compute_output[ctx.grid](x, update, bias, scale, shift, output, *ctx.arguments)
        return output

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        x = ctx.saved_tensors[0]
        d_x, d_update = torch.empty_like(x), torch.empty_like(x)
        sums = x.new_empty(3, len(x), ctx.grid[0], x.shape[-1], dtype=torch.float32)
        _compute_gradients[ctx.grid](
            *ctx.saved_tensors, gradients[0].contiguous(), d_x, d_update, sums, *ctx.arguments
        )
        d_bias, d_scale, d_shift = sums.sum(2).to(x.dtype)
        return d_x, d_update, d_bias[:, None], d_scale, d_shift, None, None


@triton.jit
def _standardize(
    x: tl.tensor, update: tl.tensor, bias: tl.tensor, offsets: tl.tensor, mask: tl.tensor,
    dropout: tl.tensor, WIDTH: tl.constexpr, BLOCK: tl.constexpr,
) -> tuple[tl.tensor, ...]:  # fmt: skip
    branch = load_tile(update, offsets, mask) + load_vector(bias, WIDTH, WIDTH, BLOCK)
    total = load_tile(x, offsets, mask) + dropout * branch
    centred = tl.where(mask, total - tl.sum(total, 1)[:, None] / WIDTH, 0.0)
    inverse_deviation = tl.rsqrt(tl.sum(centred * centred, 1)[:, None] / WIDTH + 1e-5)
    return centred * inverse_deviation, inverse_deviation


@triton.jit(do_not_specialize=["n_tokens"], do_not_specialize_on_alignment=["seeds"])
def _compute_output(
    x: tl.tensor, update: tl.tensor, bias: tl.tensor, scale: tl.tensor, shift: tl.tensor,
    output: tl.tensor, seeds: tl.tensor, rate: tl.tensor, n_tokens: tl.tensor, WIDTH: tl.constexpr,
    ROWS: tl.constexpr, BLOCK: tl.constexpr,
) -> None:  # fmt: skip
    indices, offsets, mask = locate_tile(tl.program_id(0), n_tokens, WIDTH, ROWS, BLOCK)
    dropout = compute_dropout_mask(seeds, indices, rate)
    standard, _ = _standardize(x, update, bias, offsets, mask, dropout, WIDTH, BLOCK)
    scaled = standard * load_vector(scale, WIDTH, WIDTH, BLOCK)
    tl.store(output + offsets, scaled + load_vector(shift, WIDTH, WIDTH, BLOCK), mask)


@triton.jit(do_not_specialize=["n_tokens"], do_not_specialize_on_alignment=["seeds"])
def _compute_gradients(
    x: tl.tensor, update: tl.tensor, bias: tl.tensor, scale: tl.tensor, d_output: tl.tensor,
    d_x: tl.tensor, d_update: tl.tensor, sums: tl.tensor, seeds: tl.tensor, rate: tl.tensor,
    n_tokens: tl.tensor, WIDTH: tl.constexpr, ROWS: tl.constexpr, BLOCK: tl.constexpr,
) -> None:  # fmt: skip
    indices, offsets, mask = locate_tile(tl.program_id(0), n_tokens, WIDTH, ROWS, BLOCK)
    dropout = compute_dropout_mask(seeds, indices, rate)
    standard, inverse_deviation = _standardize(
        x, update, bias, offsets, mask, dropout, WIDTH, BLOCK
    )
    gradient = load_tile(d_output, offsets, mask)
    d_standard = gradient * load_vector(scale, WIDTH, WIDTH, BLOCK)
    projection = (
        tl.sum(d_standard, 1)[:, None] + standard * tl.sum(d_standard * standard, 1)[:, None]
    )
    d_total = (d_standard - projection / WIDTH) * inverse_deviation
    tl.store(d_x + offsets, d_total, mask)
    tl.store(d_update + offsets, d_total * dropout, mask)
    store_partial_sum(sums, 0, d_total * dropout, WIDTH, BLOCK)
    store_partial_sum(sums, 1, gradient * standard, WIDTH, BLOCK)
    store_partial_sum(sums, 2, gradient, WIDTH, BLOCK)
