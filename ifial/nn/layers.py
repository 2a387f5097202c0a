"""The transformer's forward pass, and its operations in plain PyTorch.

Shapes: M models, B rows, T tokens, L positions a row, D width.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import torch
import torch.nn.functional as F
from torch import Tensor

from ifial.nn.attention import SelfAttention, attend_from_cls
from ifial.nn.dropout import Dropout
from ifial.nn.packing import PackedBatch

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": F.relu_,
    "gelu": F.gelu,
    "leakyrelu": F.leaky_relu_,
}
DROPOUT_SITES_PER_LAYER = 3


@dataclass(frozen=True)
class Architecture:
    hidden_dim: int
    n_layers: int
    n_heads: int
    ffn_dim: int
    activation: str
    n_classes: int


@dataclass
class Layers[BatchType](ABC):
    """One forward pass of a stack over one batch."""

    architecture: Architecture
    weights: dict[str, Tensor]
    batch: BatchType
    dropout: Dropout | None

    def compute_logits(self) -> Tensor:
        last_layer = self.architecture.n_layers - 1
        x = self.embed_tokens()
        for layer in range(last_layer):
            x = self._apply_block(layer, x, self.attend(layer, x))
        # Only CLS is read out, so the last block computes nothing else.
        x = self._apply_block(last_layer, *self.attend_from_cls(last_layer, x))
        return _promote_to_float32(self.apply_linear("head", self.apply_norm("head_norm", x)))

    def _apply_block(self, layer: int, x: Tensor, attention_output: Tensor) -> Tensor:
        u = self.add_and_normalize(
            x, attention_output, f"{layer}.output_projection", f"{layer}.attention_norm"
        )
        hidden = self.compute_gated_hidden(layer, u)
        return self.add_and_normalize(u, hidden, f"{layer}.ffn_output", f"{layer}.ffn_norm")

    @abstractmethod
    def embed_tokens(self) -> Tensor:
        """Returns (M, T, D)."""

    @abstractmethod
    def attend(self, layer: int, x: Tensor) -> Tensor:
        """Self-attention within each row, before the output projection."""

    @abstractmethod
    def attend_from_cls(self, layer: int, x: Tensor) -> tuple[Tensor, Tensor]:
        """Returns CLS and its attention output, both (M, B, D)."""

    @abstractmethod
    def add_and_normalize(self, x: Tensor, branch: Tensor, linear: str, norm: str) -> Tensor:
        """norm(x + dropout(linear(branch)))"""

    @abstractmethod
    def compute_gated_hidden(self, layer: int, u: Tensor) -> Tensor:
        """dropout(activation(sigmoid(u · gate) (u W + b)))"""

    def apply_linear(self, name: str, x: Tensor) -> Tensor:
        return torch.baddbmm(self.weights[f"{name}.bias"], x, self.weights[f"{name}.weight"])

    def apply_norm(self, name: str, x: Tensor) -> Tensor:
        weight, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        if len(x) == 1:
            # PyTorch's kernel takes one model's scale and shift only.
            return F.layer_norm(x, x.shape[-1:], weight.view(-1), bias.view(-1))
        return torch.addcmul(bias[:, None], F.layer_norm(x, x.shape[-1:]), weight[:, None])

    def gather_embeddings(self, ids: Tensor, values: Tensor) -> Tensor:
        """(M, T) ids and (M, T, 1) values to (M, T, D)."""
        # An embedding's gradient sums a term from each token, which bfloat16 would round too much.
        slopes, vectors = (
            _promote_to_float32(self.weights[name]) for name in ("value_embeddings", "embeddings")
        )
        # CLS and categories have the value 0, so any slope serves them.
        slope = _gather_rows(slopes, ids.clamp(max=slopes.shape[1] - 1))
        embedded = torch.addcmul(_gather_rows(vectors, ids), slope, values)
        return embedded.to(self.weights["embeddings"].dtype)


class TorchLayers(Layers[PackedBatch]):
    def embed_tokens(self) -> Tensor:
        return self.gather_embeddings(self.batch.ids, self.batch.values)

    def attend(self, layer: int, x: Tensor) -> Tensor:
        return self._self_attention(self.apply_linear(f"{layer}.qkv", x))

    def attend_from_cls(self, layer: int, x: Tensor) -> tuple[Tensor, Tensor]:
        n_models, _, width = x.shape
        mask = self.batch.key_padding_mask
        tokens = x.view(-1, width).index_select(0, self.batch.padded_token_indices)
        tokens = tokens.view(len(mask), -1, width)
        cls = tokens[:, 0].view(n_models, -1, width)
        query = self.apply_linear(f"{layer}.query", cls)
        key, value = self.weights[f"{layer}.key"], self.weights[f"{layer}.value.weight"]
        output = attend_from_cls(query, tokens, mask, key, value)
        return cls, output + self.weights[f"{layer}.value.bias"]

    def add_and_normalize(self, x: Tensor, branch: Tensor, linear: str, norm: str) -> Tensor:
        return self.apply_norm(norm, x + self._apply_dropout(self.apply_linear(linear, branch)))

    def compute_gated_hidden(self, layer: int, u: Tensor) -> Tensor:
        gate = (u * self.weights[f"{layer}.gate"]).sum(-1, keepdim=True).sigmoid()
        # g (u W + b) as [g u, g] times W with b as its last row, which gates the narrow side.
        gated, weight = torch.cat([gate * u, gate], dim=-1), self.weights[f"{layer}.ffn_input"]
        if not u.is_cpu:
            # Tensor cores need multiples of 8.
            gated, weight = F.pad(gated, (0, 7)), F.pad(weight, (0, 0, 0, 7))
        activation = ACTIVATIONS[self.architecture.activation]
        return self._apply_dropout(activation(torch.bmm(gated, weight)))

    @cached_property
    def _self_attention(self) -> SelfAttention:
        dtype = self.weights["embeddings"].dtype
        return SelfAttention(self.batch, self.architecture.n_heads, dtype)

    def _apply_dropout(self, x: Tensor) -> Tensor:
        return self.dropout(x) if self.dropout else x


def _promote_to_float32(x: Tensor) -> Tensor:
    return x.to(torch.promote_types(x.dtype, torch.float32))


def _gather_rows(table: Tensor, ids: Tensor) -> Tensor:
    """Rows (M, T) of each model's (M, V, D) table."""
    if len(table) > 1:
        ids = ids + table.shape[1] * torch.arange(len(table), device=ids.device)[:, None]
    return table.flatten(0, 1).index_select(0, ids.view(-1)).view(*ids.shape, -1)
