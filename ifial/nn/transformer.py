"""The gated transformer's weights. Each has a leading model axis: one network is a stack of one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ifial.core import devices
from ifial.nn.dropout import Dropout
from ifial.nn.layers import Architecture, TorchLayers
from ifial.nn.packing import PackedBatch
from ifial.nn.padding import PaddedBatch

type Batch = PackedBatch | PaddedBatch

CPU = torch.device("cpu")


@dataclass(frozen=True)
class StackedTransformer:
    architecture: Architecture
    weights: dict[str, Tensor]

    @classmethod
    def initialize(
        cls,
        architecture: Architecture,
        n_ids: int,
        n_numeric: int,
        seed: int,
        device: torch.device = CPU,
    ) -> Self:
        """One network with random weights, drawn by `device`'s own generator."""
        width, ffn_dim = architecture.hidden_dim, architecture.ffn_dim
        sample_unit_interval = _make_random_source(seed, device)
        weights: dict[str, Tensor] = {}

        def sample_uniform(fan_in: int, *shape: int) -> Tensor:
            return sample_unit_interval(shape).mul_(2).sub_(1).mul_(fan_in**-0.5)

        def make_bias(size: int) -> Tensor:
            return torch.zeros(1, size, dtype=torch.float32, device=device)

        def add_linear(name: str, n_inputs: int, n_outputs: int) -> None:
            weights[f"{name}.weight"] = sample_uniform(n_inputs, n_inputs, n_outputs)
            weights[f"{name}.bias"] = make_bias(n_outputs)

        def add_norm(name: str) -> None:
            bias = make_bias(width)[0]
            weights[f"{name}.weight"], weights[f"{name}.bias"] = bias + 1, bias

        for layer in range(architecture.n_layers):
            if layer < architecture.n_layers - 1:
                add_linear(f"{layer}.qkv", width, 3 * width)
            else:
                add_linear(f"{layer}.query", width, width)
                head_shape = (architecture.n_heads, width // architecture.n_heads, width)
                weights[f"{layer}.key"] = sample_uniform(width, *head_shape)
                weights[f"{layer}.value.weight"] = sample_uniform(width, *head_shape)
                weights[f"{layer}.value.bias"] = make_bias(width)
            add_linear(f"{layer}.output_projection", width, width)
            add_norm(f"{layer}.attention_norm")
            weights[f"{layer}.gate"] = sample_uniform(width, 1, width)
            # The bias is the last row.
            weights[f"{layer}.ffn_input"] = torch.cat(
                [sample_uniform(width, width, ffn_dim), make_bias(ffn_dim)]
            )
            add_linear(f"{layer}.ffn_output", ffn_dim, width)
            add_norm(f"{layer}.ffn_norm")
        add_norm("head_norm")
        add_linear("head", width, architecture.n_classes)
        weights["value_embeddings"] = sample_uniform(width, 1 + n_numeric, width)
        weights["embeddings"] = sample_uniform(width, n_ids, width)
        return cls(architecture, {name: weight[None] for name, weight in weights.items()})

    @classmethod
    def stack(cls, networks: Sequence[Self]) -> Self:
        """Joins single networks. Smaller vocabularies get rows that no token reads."""
        weights = {}
        for name in networks[0].weights:
            parts = [network.weights[name][0] for network in networks]
            is_ragged = len({len(part) for part in parts}) > 1
            weights[name] = pad_sequence(parts, True) if is_ragged else torch.stack(parts)
        return cls(networks[0].architecture, weights)

    @property
    def device(self) -> torch.device:
        return self.weights["embeddings"].device

    @property
    def dtype(self) -> torch.dtype:
        return self.weights["embeddings"].dtype

    def select_model(self, index: int) -> Self:
        """A copy of one network of the stack, on the CPU."""
        return self.map(lambda weight: weight[index : index + 1].to("cpu", copy=True))

    def map(self, transform: Callable[[Tensor], Tensor]) -> Self:
        weights = {name: transform(weight) for name, weight in self.weights.items()}
        return type(self)(self.architecture, weights)

    def compute_logits(self, batch: Batch, dropout: Dropout | None = None) -> Tensor:
        """Returns (models, rows, classes) in float32 or better."""
        if isinstance(batch, PaddedBatch):
            if devices.supports_triton(self.device):
                from ifial.nn.fused_layers import FusedLayers  # It imports Triton.

                if FusedLayers.supports(self.architecture, batch):
                    # Triton launches on the current GPU, whichever holds its arguments.
                    with torch.cuda.device_of(batch.ids):
                        layers = FusedLayers(self.architecture, self.weights, batch, dropout)
                        return layers.compute_logits()
            batch = batch.to_packed_batch()
        return TorchLayers(self.architecture, self.weights, batch, dropout).compute_logits()


def _make_random_source(seed: int, device: torch.device) -> Callable[[tuple[int, ...]], Tensor]:
    if device.type == "cuda":
        generator = torch.Generator(device).manual_seed(seed)
        return lambda shape: torch.rand(
            shape, generator=generator, dtype=torch.float32, device=device
        )
    rng = np.random.default_rng(seed)
    return lambda shape: torch.from_numpy(rng.random(shape, dtype=np.float32)).to(device)
