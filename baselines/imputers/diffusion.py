"""An EDM diffusion model (Karras et al., 2022) of a table's rows, and its conditional sampler."""

from collections.abc import Callable
from copy import deepcopy
from itertools import pairwise
from typing import Self

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from ifial.baselines.imputers.mlp import MLP

SIGMA_DATA = 0.5
SIGMA_MAX, SIGMA_MIN, RHO = 80.0, 0.002, 7
LOG_SIGMA_MEAN, LOG_SIGMA_SD = -1.2, 1.2


class Denoiser(torch.nn.Module):
    """`padding` adds unused inputs and outputs, since tensor cores need multiples of 8."""

    frequencies: Tensor

    def __init__(
        self, width: int, hidden_dim: int, rng: np.random.Generator, padding: int = 0
    ) -> None:
        super().__init__()
        self.padding, n_frequencies = padding, max(1, hidden_dim // 2)
        self.register_buffer("frequencies", 1e-4 ** (torch.arange(n_frequencies) / n_frequencies))
        self.time = MLP([2 * n_frequencies, hidden_dim, hidden_dim], F.silu, rng)
        self.project = MLP([width + padding, hidden_dim], F.silu, rng)
        self.body = MLP(
            [hidden_dim, 2 * hidden_dim, 2 * hidden_dim, hidden_dim, width + padding], F.silu, rng
        )

    def with_precision(self, dtype: torch.dtype) -> Self:
        """Only the MLPs change: rows, noise levels and frequencies stay in float32."""
        if dtype == torch.float32:
            return self
        copy = deepcopy(self)
        for mlp in copy.children():
            mlp.to(dtype)
        return copy

    def forward(self, x: Tensor, sigma: Tensor) -> Tensor:
        """The expected clean rows, given (rows, width) with noise of (rows or 1, 1) `sigma`."""
        scale = (sigma**2 + SIGMA_DATA**2).rsqrt()
        phases = sigma.log() / 4 * self.frequencies
        time = self.time(torch.cat([phases.cos(), phases.sin()], dim=1))
        inputs = F.pad(x * scale, (0, self.padding)) if self.padding else x * scale
        residual = self.body(self.project(inputs) + time)[:, : x.shape[1]].float()
        return torch.addcmul((SIGMA_DATA * scale) ** 2 * x, residual, sigma * SIGMA_DATA * scale)

    def compute_loss(self, clean: Tensor, sigma_noise: Tensor, noise: Tensor) -> Tensor:
        """Both noises are standard normal: one number for each row, and one for each entry."""
        sigma = (LOG_SIGMA_MEAN + LOG_SIGMA_SD * sigma_noise).exp()
        denoised = self(torch.addcmul(clean, sigma, noise), sigma)
        return ((sigma**-2 + SIGMA_DATA**-2) * (denoised - clean) ** 2).mean()

    def sample(
        self, rows: Tensor, draw_noise: Callable[[], Tensor], n_levels: int, n_resamplings: int
    ) -> Tensor:
        """One draw of the NaN entries of `rows` given the others, by Heun's method."""
        missing_mask, observed = rows.isnan().float(), rows.nan_to_num()
        sigmas = np.linspace(SIGMA_MAX ** (1 / RHO), SIGMA_MIN ** (1 / RHO), n_levels) ** RHO
        x = SIGMA_MAX * draw_noise()
        for high, low in pairwise([*sigmas.tolist(), 0.0]):
            for resampling in range(n_resamplings):
                # The observed entries take new noise of this level, and the others go back to it.
                noise = draw_noise()
                if resampling:
                    x = x.add(noise, alpha=(high**2 - low**2) ** 0.5)
                x = torch.lerp(observed.add(noise, alpha=high), x, missing_mask)
                derivative = self._compute_derivative(x, high)
                if low:
                    euler_estimate = x.add(derivative, alpha=low - high)
                    derivative = (derivative + self._compute_derivative(euler_estimate, low)) / 2
                x = x.add(derivative, alpha=low - high)
        return x

    def _compute_derivative(self, x: Tensor, sigma: float) -> Tensor:
        return (x - self(x, x.new_full((1, 1), sigma))) / sigma
