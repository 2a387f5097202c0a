import pytest
import torch

from ifial.core import devices
from ifial.training.optimizer import AdamW, MixedPrecisionAdamW


def run_reference_steps(initial, n_steps):
    weight = initial.clone().requires_grad_()
    optimizer = torch.optim.AdamW([weight], 0.05, weight_decay=0.1)
    for _ in range(n_steps):
        optimizer.zero_grad()
        weight.sin().sum().backward()
        optimizer.step()
    return weight.detach()


def test_adamw_equals_pytorch_optimizer():
    weight = torch.linspace(-1, 2, 50).requires_grad_()
    expected, optimizer = run_reference_steps(weight.detach(), 10), AdamW([weight], 0.1)
    for _ in range(10):
        optimizer.step(weight.sin().sum(), 0.05)
    torch.testing.assert_close(weight, expected)


def test_adamw_kernel_equals_pytorch_optimizer(monkeypatch):
    pytest.importorskip("triton")
    monkeypatch.setattr(devices, "supports_triton", lambda device: True)
    weight = torch.linspace(-1, 1, 1500, device=devices.choose_device("auto"))
    expected, copy = run_reference_steps(weight, 10), weight.clone().requires_grad_()
    optimizer = MixedPrecisionAdamW([weight], [copy], 0.1)
    for _ in range(10):
        optimizer.step(copy.sin().sum(), weight.new_tensor(0.05))
    torch.testing.assert_close(weight, expected, rtol=1e-4, atol=1e-4)
    assert torch.equal(copy, weight)
