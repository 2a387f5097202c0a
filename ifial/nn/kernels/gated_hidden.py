"""dropout(activation(sigmoid(u · gate) (u W + b))), where b is the last row of the weight."""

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
TOKENS_PER_PARTIAL_SUM = 16


class GatedHidden(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        u: Tensor,
        weight: Tensor,
        gate: Tensor,
        activation: str,
        seeds: Tensor,
        rate: float,
    ) -> Tensor:
        product = torch.bmm(u, weight[:, :-1])
        (n_models, n_tokens, width), ffn_dim = u.shape, weight.shape[-1]
        blocks = triton.next_power_of_2(width), triton.next_power_of_2(ffn_dim)
        rows = min(max(1, ELEMENTS_PER_TILE // max(blocks)), TOKENS_PER_PARTIAL_SUM)
        ctx.arguments = seeds, rate, n_tokens, activation, width, ffn_dim, rows, *blocks
        ctx.save_for_backward(u, product, weight, gate)
        output = torch.empty_like(product)
        grid = triton.cdiv(n_tokens, rows), n_models
        _compute_output[grid](u, product, weight, gate, output, *ctx.arguments)
        return output

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        u, product, weight, _ = ctx.saved_tensors
        d_u, d_product, d_weight = map(torch.empty_like, (u, product, weight))
        grid = triton.cdiv(u.shape[1], TOKENS_PER_PARTIAL_SUM), len(u)
        gate_sums, bias_sums = (
            u.new_empty(len(u), grid[0], size, dtype=torch.float32)
            for size in (u.shape[-1], weight.shape[-1])
        )
        results = d_u, d_product, gate_sums, bias_sums
        _compute_gradients[grid](
            *ctx.saved_tensors,
            gradients[0].contiguous(),
            *results,
            *ctx.arguments,
            TOKENS_PER_PARTIAL_SUM,
        )
        torch.bmm(u.mT, d_product, out=d_weight[:, :-1])
        d_weight[:, -1] = bias_sums.sum(1)
        d_u.baddbmm_(d_product, weight[:, :-1].mT)
        return d_u, d_weight, gate_sums.sum(1, keepdim=True).to(u.dtype), None, None, None


@triton.jit
def _activate(x: tl.tensor, ACTIVATION: tl.constexpr) -> tuple[tl.tensor, ...]:
    """Returns the value and the derivative."""
    if ACTIVATION == "gelu":
        factor = 0.5 + 0.5 * tl.erf(x * 0.7071067811865476)
        derivative = factor + x * 0.3989422804014327 * tl.exp(-0.5 * x * x)
    else:
        factor = tl.where(x > 0, 1.0, 0.01 if ACTIVATION == "leakyrelu" else 0.0)
        derivative = factor
    return x * factor, derivative


@triton.jit(do_not_specialize=["n_tokens"], do_not_specialize_on_alignment=["seeds"])
def _compute_output(
    u: tl.tensor, product: tl.tensor, weight: tl.tensor, gate: tl.tensor, output: tl.tensor,
    seeds: tl.tensor, rate: tl.tensor, n_tokens: tl.tensor, ACTIVATION: tl.constexpr,
    WIDTH: tl.constexpr, FFN_DIM: tl.constexpr, ROWS: tl.constexpr, BLOCK: tl.constexpr,
    FFN_BLOCK: tl.constexpr,
) -> None:  # fmt: skip
    gate_weights = load_vector(gate, WIDTH, WIDTH, BLOCK)
    bias = load_vector(weight + WIDTH * FFN_DIM, (WIDTH + 1) * FFN_DIM, FFN_DIM, FFN_BLOCK)
    _, u_offsets, u_mask = locate_tile(tl.program_id(0), n_tokens, WIDTH, ROWS, BLOCK)
    indices, offsets, mask = locate_tile(tl.program_id(0), n_tokens, FFN_DIM, ROWS, FFN_BLOCK)
    gates = tl.sigmoid(tl.sum(load_tile(u, u_offsets, u_mask) * gate_weights, 1))[:, None]
    hidden, _derivative = _activate(gates * (load_tile(product, offsets, mask) + bias), ACTIVATION)
    tl.store(output + offsets, hidden * compute_dropout_mask(seeds, indices, rate), mask)


@triton.jit(do_not_specialize=["n_tokens"], do_not_specialize_on_alignment=["seeds"])
def _compute_gradients(
    u: tl.tensor, product: tl.tensor, weight: tl.tensor, gate: tl.tensor, d_output: tl.tensor,
    d_u: tl.tensor, d_product: tl.tensor, gate_sums: tl.tensor, bias_sums: tl.tensor,
    seeds: tl.tensor, rate: tl.tensor, n_tokens: tl.tensor, ACTIVATION: tl.constexpr,
    WIDTH: tl.constexpr, FFN_DIM: tl.constexpr, ROWS: tl.constexpr, BLOCK: tl.constexpr,
    FFN_BLOCK: tl.constexpr, TOKENS: tl.constexpr,
) -> None:  # fmt: skip
    gate_weights = load_vector(gate, WIDTH, WIDTH, BLOCK)
    bias = load_vector(weight + WIDTH * FFN_DIM, (WIDTH + 1) * FFN_DIM, FFN_DIM, FFN_BLOCK)
    d_gate, d_bias = tl.zeros((ROWS, BLOCK), tl.float32), tl.zeros((ROWS, FFN_BLOCK), tl.float32)
    for step in range(TOKENS // ROWS):
        tile = tl.program_id(0) * (TOKENS // ROWS) + step
        _indices, u_offsets, u_mask = locate_tile(tile, n_tokens, WIDTH, ROWS, BLOCK)
        indices, offsets, mask = locate_tile(tile, n_tokens, FFN_DIM, ROWS, FFN_BLOCK)
        inputs = load_tile(u, u_offsets, u_mask)
        linear = load_tile(product, offsets, mask) + bias
        gradient = load_tile(d_output, offsets, mask) * compute_dropout_mask(seeds, indices, rate)
        gates = tl.sigmoid(tl.sum(inputs * gate_weights, 1))[:, None]
        _hidden, derivative = _activate(gates * linear, ACTIVATION)
        d_linear = gradient * derivative * gates
        d_gate_logits = tl.sum(d_linear * linear, 1)[:, None] * (1 - gates)
        tl.store(d_product + offsets, d_linear, mask)
        tl.store(d_u + u_offsets, d_gate_logits * gate_weights, u_mask)
        d_gate += d_gate_logits * inputs
        d_bias += d_linear
    store_partial_sum(gate_sums, 0, d_gate, WIDTH, BLOCK)
    store_partial_sum(bias_sums, 0, d_bias, FFN_DIM, FFN_BLOCK)
