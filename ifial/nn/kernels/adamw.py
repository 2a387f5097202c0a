"""AdamW's update from a gradient of any precision, which also refreshes the weight's copy."""

import triton
import triton.language as tl
from torch import Tensor

BLOCK = 1024


def update_weight(
    tensors: tuple[Tensor, ...], step: Tensor, learning_rate: Tensor, weight_decay: float
) -> None:
    """`tensors` are the float32 weight, its copy, its gradient and both moments, all contiguous."""
    size = tensors[0].numel()
    _update[(triton.cdiv(size, BLOCK),)](*tensors, step, learning_rate, weight_decay, size, BLOCK)


@triton.jit(do_not_specialize_on_alignment=["learning_rate"])
def _update(
    weights: tl.tensor, copies: tl.tensor, gradients: tl.tensor, first_moments: tl.tensor,
    second_moments: tl.tensor, step: tl.tensor, learning_rate: tl.tensor, weight_decay: tl.tensor,
    size: tl.tensor, BLOCK: tl.constexpr,
) -> None:  # fmt: skip
    offsets = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    mask = offsets < size
    gradient = tl.load(gradients + offsets, mask).to(tl.float32)
    first = 0.9 * tl.load(first_moments + offsets, mask) + 0.1 * gradient
    second = 0.999 * tl.load(second_moments + offsets, mask) + 0.001 * gradient * gradient
    count, rate = tl.load(step), tl.load(learning_rate)
    # 1 - beta^count, from log(0.9) and log(0.999).
    first_correction = 1 - tl.exp(count * -0.10536051565782628)
    second_correction = 1 - tl.exp(count * -0.0010005003335835344)
    direction = first / first_correction / (tl.sqrt(second / second_correction) + 1e-8)
    weight = tl.load(weights + offsets, mask) * (1 - rate * weight_decay) - rate * direction
    tl.store(first_moments + offsets, first, mask)
    tl.store(second_moments + offsets, second, mask)
    tl.store(weights + offsets, weight, mask)
    tl.store(copies + offsets, weight, mask)
