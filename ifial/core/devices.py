"""Device and precision selection, and copies between the host and a device."""

import os
import re
import shutil
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec

import numpy as np
import torch

PRECISIONS = {"float32": torch.float32, "bfloat16": torch.bfloat16}
MIN_WIDTH_FOR_CPU_BFLOAT16 = 64
AMPERE = (8, 0)
"""The first CUDA compute capability with native bfloat16, and the oldest that Triton supports."""


def choose_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if not re.fullmatch(r"cpu|cuda(:\d+)?", str(name)):
        raise ValueError(f"device must be 'auto', 'cpu', 'cuda' or 'cuda:N', not {name!r}.")
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise ValueError(f"device is {name!r}, but PyTorch finds no such GPU.")
    return device


def choose_precision(name: str, device: torch.device, hidden_dim: int) -> torch.dtype:
    """`auto` is bfloat16 where the hardware has it and the matrices are large enough to gain."""
    if name != "auto":
        return PRECISIONS[name]
    if device.type == "cuda":
        use_bfloat16 = torch.cuda.get_device_capability(device) >= AMPERE
    else:
        use_bfloat16 = hidden_dim >= MIN_WIDTH_FOR_CPU_BFLOAT16 and cpu_has_bfloat16()
    return torch.bfloat16 if use_bfloat16 else torch.float32


def cpu_has_bfloat16() -> bool:
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def is_asynchronous(device: torch.device) -> bool:
    """Whether the host only queues work, so that fixed shapes and late reads pay."""
    return device.type != "cpu"


@cache
def supports_triton(device: torch.device) -> bool:
    """Triton comes with PyTorch's Linux CUDA builds, and needs a C compiler for its launchers."""
    return (
        device.type == "cuda"
        and torch.version.hip is None
        and torch.cuda.get_device_capability(device) >= AMPERE
        and find_spec("triton") is not None
        and any(map(shutil.which, [os.environ.get("CC", "gcc"), "clang"]))
    )


def copy_to_device(array: np.ndarray, device: torch.device) -> torch.Tensor:
    tensor = torch.from_numpy(array)
    # A copy from pageable memory would wait for the GPU to drain its queue.
    return (tensor.pin_memory() if device.type == "cuda" else tensor).to(device, non_blocking=True)


def start_copy_to_host(tensor: torch.Tensor) -> Callable[[], np.ndarray]:
    """Returns a function that waits for this copy alone, not for work that is queued after it."""
    copy = tensor.to("cpu", non_blocking=True)
    event = torch.cuda.current_stream(tensor.device).record_event() if tensor.is_cuda else None

    def wait_for_copy() -> np.ndarray:
        if event is not None:
            event.synchronize()
        return copy.numpy()

    return wait_for_copy
