"""The plain network and the random source inside GAIN and DiffPuter."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn


class MLP(nn.Module):
    """Linear maps with an activation between them. It computes in its weights' precision."""

    def __init__(
        self,
        widths: Sequence[int],
        activation: Callable[[Tensor], Tensor],
        rng: np.random.Generator,
    ) -> None:
        super().__init__()
        self.activation = activation
        for layer, shape in enumerate(pairwise(widths)):
            # Glorot's normal initialization.
            weight = torch.from_numpy(rng.normal(0, (2 / sum(shape)) ** 0.5, shape)).float()
            self.register_parameter(f"weight{layer}", nn.Parameter(weight))
            self.register_parameter(f"bias{layer}", nn.Parameter(torch.zeros(shape[1])))

    def forward(self, x: Tensor) -> Tensor:
        # In pairs. Calling a module for each layer would cost as much as a small layer does.
        parameters = self.parameters(recurse=False)
        for layer, (weight, bias) in enumerate(zip(parameters, parameters, strict=True)):
            x = torch.addmm(bias, self.activation(x) if layer else x.to(weight.dtype), weight)
        return x


class RandomSource:
    """Seeded random tensors on one device."""

    def __init__(self, seed: int, device: torch.device) -> None:
        self.options: dict[str, Any] = {
            "generator": torch.Generator(device).manual_seed(seed),
            "device": device,
        }

    def draw_uniform(self, *shape: int) -> Tensor:
        return torch.rand(shape, **self.options)

    def draw_normal(self, *shape: int) -> Tensor:
        return torch.randn(shape, **self.options)

    def draw_indices(self, n_rows: int, batch_size: int) -> Tensor:
        return torch.randint(n_rows, (batch_size,), **self.options)
