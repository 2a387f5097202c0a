"""Compiles the kernels for an H100 from their real call sites, which needs no GPU."""

import subprocess
import sys
from types import SimpleNamespace

import pytest
import torch

from tests.support.commands import ROOT


def test_kernels_compile_for_hopper_in_bfloat16(monkeypatch):
    pytest.importorskip("triton")
    # This process has Triton's interpreter, which compiles nothing.
    monkeypatch.setenv("TRITON_INTERPRET", "0")
    command = [sys.executable, "-m", __name__]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert len(set(result.stdout.splitlines())) == 7


def compile_kernels_of_one_step():
    import triton
    from triton.backends.compiler import GPUTarget

    from ifial.core import devices
    from ifial.nn.layers import Architecture
    from ifial.nn.padding import PaddedBatch
    from ifial.nn.transformer import StackedTransformer
    from ifial.training.optimizer import make_optimizer

    driver = SimpleNamespace(
        get_current_device=lambda: 0,
        get_current_stream=lambda device: 0,
        get_current_target=lambda: GPUTarget("cuda", 90, 32),
    )
    triton.runtime.driver.set_active(driver)
    run = triton.JITFunction.run

    def compile_only(kernel, *arguments, **options):
        assert run(kernel, *arguments, **options | {"warmup": True}).asm["cubin"]
        print(kernel.fn.__module__, kernel.fn.__name__)

    triton.JITFunction.run, devices.supports_triton = compile_only, lambda device: True
    master = StackedTransformer.initialize(Architecture(128, 2, 8, 512, "gelu", 2), 9, 3, seed=0)
    network = master.map(lambda weight: weight.bfloat16().requires_grad_())
    batch = PaddedBatch(torch.zeros(1, 4, 11, dtype=torch.int64), torch.zeros(1, 4, 11))
    optimizer = make_optimizer(master.weights.values(), network.weights.values())
    optimizer.step(network.compute_logits(batch).sum(), torch.tensor(0.1))


if __name__ == "__main__":
    compile_kernels_of_one_step()
