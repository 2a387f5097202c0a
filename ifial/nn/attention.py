"""Multi-head attention among the tokens of each row.

Shapes: M models, B rows, T packed tokens, L positions a row, K blocks of S positions, D width,
H heads, E = D / H.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from ifial.nn.packing import PackedBatch

MAX_STORED_BLOCK = 128
"""Larger blocks go to PyTorch's fused kernel, which stores no scores but is slow on small ones."""


class SelfAttention:
    """Attention over one batch. Its layers share the mask that keeps the rows of a block apart."""

    def __init__(self, batch: PackedBatch, n_heads: int, dtype: torch.dtype) -> None:
        self.batch, self.n_heads = batch, n_heads
        segments = batch.block_segment_ids[:, None, None]
        self.mask = _make_additive_mask(segments != segments.mT, dtype)  # (K, 1, S, S)

    def __call__(self, qkv: Tensor) -> Tensor:
        """(M, T, 3·D) to (M, T, D)."""
        if self.mask.shape[-1] <= MAX_STORED_BLOCK:
            output: Tensor = _BlockAttention.apply(qkv, self)
            return output
        q, k, v = self.gather_blocks(qkv, n_parts=3).mT.contiguous()
        output = F.scaled_dot_product_attention(q, k, v, self.mask)
        return self.ungather_blocks(output.mT[None])

    def gather_blocks(self, packed: Tensor, n_parts: int) -> Tensor:
        """(M, T, n_parts·D) to (n_parts, K, H, E, S).

        Positions go last, because a CPU's matrix product is slow if its result has short rows.
        """
        blocks = packed.flatten(0, 1).index_select(0, self.batch.block_token_indices)
        shape = (*self.batch.block_segment_ids.shape, n_parts, self.n_heads, -1)
        return blocks.view(shape).permute(2, 0, 3, 4, 1)

    def ungather_blocks(self, blocks: Tensor) -> Tensor:
        """(n_parts, K, H, E, S) to (M, T, n_parts·D)."""
        # One copy of all parts would be three times as slow.
        per_position = torch.cat(list(blocks.flatten(2, 3).mT), dim=-1).flatten(0, 1)
        return per_position.index_select(0, self.batch.token_block_indices).view(
            *self.batch.ids.shape, -1
        )


class _BlockAttention(torch.autograd.Function):
    """Has its gradient written out, since autograd would scatter where a gather will do.

    Unused positions attend only to each other and pair with padding tokens, whose gradient is 0. So
    `gather_blocks` and `ungather_blocks` act as each other's transposes.
    """

    @staticmethod
    def forward(ctx: Any, qkv: Tensor, layout: SelfAttention) -> Tensor:
        blocks = layout.gather_blocks(qkv, n_parts=3)
        q, k, v = blocks.flatten(1, 2).contiguous()
        ctx.layout, ctx.shape, ctx.scale = layout, blocks.shape[1:], q.shape[1] ** -0.5
        # Keys run down and queries across, because a CPU's softmax is slow along the last axis.
        scores = torch.bmm(k.mT, q).unflatten(0, ctx.shape[:2])
        torch.add(layout.mask, scores, alpha=ctx.scale, out=scores)
        attention = scores.flatten(0, 1).softmax(-2)
        output = torch.bmm(v, attention)
        ctx.save_for_backward(q, k, v, attention, output)
        return layout.ungather_blocks(output.view(1, *ctx.shape))

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        q, k, v, attention, output = ctx.saved_tensors
        d_output = ctx.layout.gather_blocks(gradients[0], n_parts=1).reshape(v.shape)
        d_scaled = d_output * ctx.scale
        # The softmax's Σ attention · d_attention equals Σ output · d_output, which has fewer terms.
        d_scores = torch.bmm(v.mT, d_scaled).sub_((d_scaled * output).sum(1, keepdim=True))
        d_scores.mul_(attention)
        d_qkv = v.new_empty(3, *v.shape)
        torch.bmm(k, d_scores, out=d_qkv[0])
        torch.bmm(q, d_scores.mT, out=d_qkv[1])
        torch.bmm(d_output, attention.mT, out=d_qkv[2])
        return ctx.layout.ungather_blocks(d_qkv.view(3, *ctx.shape)), None


def attend_from_cls(
    query: Tensor, tokens: Tensor, key_padding_mask: Tensor, key: Tensor, value: Tensor
) -> Tensor:
    """Attention from each row's (M, B, D) query to its (M·B, L, D) tokens, before the value bias.

    The (M, H, E, D) key and value maps move to the query's side, so no token is projected:
    q·(Wk x) = (q Wk)·x, and Σ a (Wv x) = Wv (Σ a x). A key bias would cancel in the softmax.
    """
    n_models, n_heads, head_width, _ = key.shape
    per_head = _swap_batch_and_heads(query.view(-1, n_heads, head_width), n_models)  # (M·H, B, E)
    projected_query = _swap_batch_and_heads(
        torch.bmm(per_head, key.flatten(0, 1)), n_models
    )  # (M·B, H, D)
    mask = _make_additive_mask(key_padding_mask, query.dtype)
    scores = torch.baddbmm(mask, projected_query, tokens.mT, alpha=head_width**-0.5)
    # Positions go first, where a CPU's softmax is fast.
    attention = scores.permute(2, 0, 1).softmax(0).permute(1, 2, 0).contiguous()
    pooled = _swap_batch_and_heads(torch.bmm(attention, tokens), n_models)  # (M·H, B, D)
    return _swap_batch_and_heads(torch.bmm(pooled, value.flatten(0, 1).mT), n_models).reshape(
        query.shape
    )


def _swap_batch_and_heads(x: Tensor, n_models: int) -> Tensor:
    """(M·B, H, X) to (M·H, B, X), or back."""
    return x.view(n_models, -1, *x.shape[1:]).transpose(1, 2).flatten(0, 1)


def _make_additive_mask(is_masked: Tensor, dtype: torch.dtype) -> Tensor:
    return torch.zeros_like(is_masked, dtype=dtype).masked_fill_(is_masked, -torch.inf)
