import numpy as np
import pytest
import torch

from ifial.baselines import DiffPuterImputer
from ifial.baselines.imputers.diffusion import Denoiser


def test_sampler_matches_conditional_distribution_of_a_gaussian():
    covariance = 0.25 * torch.tensor([[1, 0.8], [0.8, 1]])

    class GaussianDenoiser(Denoiser):
        def forward(self, x, sigma):
            return x @ torch.linalg.solve(covariance + sigma**2 * torch.eye(2), covariance)

    generator = torch.Generator().manual_seed(0)
    rows = torch.tensor([[0.5, torch.nan]]).repeat(4000, 1)
    samples = GaussianDenoiser(2, 2, np.random.default_rng(0)).sample(
        rows, lambda: torch.randn(4000, 2, generator=generator), n_levels=50, n_resamplings=20
    )[:, 1]
    assert float(samples.mean()) == pytest.approx(0.8 * 0.5, abs=0.04)
    assert float(samples.std()) == pytest.approx(0.5 * (1 - 0.8**2) ** 0.5, abs=0.04)


def test_bfloat16_diffputer_imputes_as_well_as_float32():
    rng = np.random.default_rng(0)
    complete = rng.normal(size=(200, 1)) + rng.normal(0, 0.3, (200, 5))
    is_missing = rng.random(complete.shape) < 0.2
    imputer = DiffPuterImputer(n_rounds=1, hidden_dim=16, n_steps=300, n_levels=8, device="cpu")
    errors = {}
    for precision in ("float32", "bfloat16"):
        imputed = imputer.set_params(precision=precision).fit_transform(
            np.where(is_missing, np.nan, complete)
        )
        errors[precision] = np.sqrt(np.mean((imputed - complete)[is_missing] ** 2))
    assert errors["float32"] < 0.8 * complete.std()
    assert errors["bfloat16"] == pytest.approx(errors["float32"], abs=0.08)
