"""The transformer's operations on padded batches, as cuBLAS products between Triton kernels.

Shapes: M models, B rows, L positions a row, T = B·L tokens, D width.
"""

from functools import cached_property

import torch
import torch.nn.functional as F
from torch import Tensor

from ifial.core.tokenizer import CLS
from ifial.nn.kernels.attention import RowAttention
from ifial.nn.kernels.gated_hidden import GatedHidden
from ifial.nn.kernels.residual_norm import ResidualNorm
from ifial.nn.layers import Architecture, Layers
from ifial.nn.padding import PaddedBatch

MAX_ONE_HOT_IDS = 1024


class FusedLayers(Layers[PaddedBatch]):
    @staticmethod
    def supports(architecture: Architecture, batch: PaddedBatch) -> bool:
        """The kernels keep a row's attention matrix, or a token's hidden vector, in registers."""
        return (
            batch.ids.shape[-1] <= 64
            and architecture.hidden_dim <= min(1024, 64 * architecture.n_heads)
            and architecture.ffn_dim <= 4096
        )

    def embed_tokens(self) -> Tensor:
        # Attention masks the missing tokens, so any id serves them.
        ids, values = self.batch.ids.flatten(1).clamp(min=CLS), self.batch.values.flatten(1)
        vectors, slopes = self.weights["embeddings"], self.weights["value_embeddings"]
        n_ids = vectors.shape[1]
        if n_ids > MAX_ONE_HOT_IDS:
            return self.gather_embeddings(ids, values[..., None])
        # As a one-hot product, since a gather's gradient is atomic additions to a few rows.
        table = torch.cat([vectors, slopes], dim=1)
        table = F.pad(table, (0, 0, 0, -table.shape[1] % 8))
        indices = torch.stack([ids, n_ids + ids.clamp(max=slopes.shape[1] - 1)], dim=-1)
        entries = F.pad(values[..., None].to(table.dtype), (1, 0), value=1)
        one_hot = table.new_zeros(*ids.shape, table.shape[1]).scatter_(-1, indices, entries)
        return torch.bmm(one_hot, table)

    def attend(self, layer: int, x: Tensor) -> Tensor:
        weights = self.weights
        return self._attend(x, weights[f"{layer}.qkv.weight"], weights[f"{layer}.qkv.bias"])

    def attend_from_cls(self, layer: int, x: Tensor) -> tuple[Tensor, Tensor]:
        # Attending from every token is faster here than one tiny matrix product for each row.
        query, key, value, query_bias, value_bias = (
            self.weights[f"{layer}.{name}"]
            for name in ("query.weight", "key", "value.weight", "query.bias", "value.bias")
        )
        weight = torch.cat([query, key.flatten(1, 2).mT, value.flatten(1, 2).mT], dim=-1)
        bias = torch.cat([query_bias, torch.zeros_like(query_bias), value_bias], dim=-1)
        length = self.batch.ids.shape[-1]
        return x[:, ::length].contiguous(), self._attend(x, weight, bias)[:, ::length]

    def add_and_normalize(self, x: Tensor, branch: Tensor, linear: str, norm: str) -> Tensor:
        update = torch.bmm(branch, self.weights[f"{linear}.weight"])
        vectors = (self.weights[n] for n in (f"{linear}.bias", f"{norm}.weight", f"{norm}.bias"))
        return ResidualNorm.apply(x, update, *vectors, *self._take_dropout_arguments())

    def compute_gated_hidden(self, layer: int, u: Tensor) -> Tensor:
        weight, gate = self.weights[f"{layer}.ffn_input"], self.weights[f"{layer}.gate"]
        activation = self.architecture.activation
        return GatedHidden.apply(u, weight, gate, activation, *self._take_dropout_arguments())

    def _attend(self, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        qkv, ids = torch.bmm(x, weight), self.batch.ids.contiguous()
        return RowAttention.apply(qkv, bias, ids, self.architecture.n_heads)

    def _take_dropout_arguments(self) -> tuple[Tensor, float]:
        """Each model's seed, and the rate."""
        if self.dropout:
            return self.dropout.take_offsets().contiguous(), self.dropout.rate
        return self._unused_seeds, 0.0

    @cached_property
    def _unused_seeds(self) -> Tensor:
        return self.batch.ids.new_zeros(len(self.batch.ids))
