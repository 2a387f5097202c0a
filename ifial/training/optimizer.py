"""AdamW in fused calls, for float32 weights and for their copies in lower precision."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor
from torch.optim.adamw import adamw

from ifial.core import devices


class AdamW:
    """PyTorch's functional AdamW with its state.

    `torch.optim.AdamW` would import the compiler, which takes longer than a small fit.
    """

    def __init__(self, weights: Iterable[Tensor], weight_decay: float = 0.0) -> None:
        self.weights = list(weights)
        self.weight_decay = weight_decay
        self.first_moments = [torch.zeros_like(weight) for weight in self.weights]
        self.second_moments = [torch.zeros_like(weight) for weight in self.weights]
        self.step_counts = torch.zeros(len(self.weights), device=self.weights[0].device)
        self._step_count_views = list(self.step_counts)

    def reset_state(self) -> None:
        torch._foreach_zero_([*self.first_moments, *self.second_moments, self.step_counts])

    def copy_state(self, source: "AdamW", model_indices: Tensor) -> None:
        """Takes over the state of some models of a larger stack."""
        self.step_counts.copy_(source.step_counts)
        for moment, source_moment in zip(
            self.first_moments + self.second_moments,
            source.first_moments + source.second_moments,
            strict=True,
        ):
            moment.copy_(source_moment[model_indices])

    def step(self, loss: Tensor, learning_rate: float | Tensor) -> None:
        self._update(torch.autograd.grad(loss, self.weights), learning_rate)

    @torch.no_grad()
    def _update(self, gradients: Sequence[Tensor], learning_rate: float | Tensor) -> None:
        adamw(
            self.weights,
            [gradient.contiguous() for gradient in gradients],
            self.first_moments,
            self.second_moments,
            [],
            self._step_count_views,
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=learning_rate,
            weight_decay=self.weight_decay,
            eps=1e-8,
            maximize=False,
        )


class MixedPrecisionAdamW(AdamW):
    """For a network that computes in bfloat16, in which a small update would round to nothing.

    It updates the float32 `weights`, and refreshes the network's `low_precision_weights`. On a GPU
    the learning rate must be a tensor.
    """

    def __init__(
        self,
        weights: Iterable[Tensor],
        low_precision_weights: Iterable[Tensor],
        weight_decay: float = 0.0,
    ) -> None:
        super().__init__(weights, weight_decay)
        self.low_precision_weights = list(low_precision_weights)
        self.uses_triton = devices.supports_triton(self.weights[0].device)
        self.gradients = [] if self.uses_triton else list(map(torch.empty_like, self.weights))

    def reset_state(self) -> None:
        super().reset_state()
        self._refresh_copies()

    def step(self, loss: Tensor, learning_rate: float | Tensor) -> None:
        gradients = torch.autograd.grad(loss, self.low_precision_weights)
        if self.uses_triton:
            self._update_in_one_pass(gradients, torch.as_tensor(learning_rate))
        else:
            torch._foreach_copy_(self.gradients, gradients)
            self._update(self.gradients, learning_rate)
            self._refresh_copies()

    def _update_in_one_pass(self, gradients: Sequence[Tensor], learning_rate: Tensor) -> None:
        from ifial.nn.kernels.adamw import update_weight  # It imports Triton.

        self.step_counts += 1
        for tensors in zip(
            self.weights,
            self.low_precision_weights,
            (gradient.contiguous() for gradient in gradients),
            self.first_moments,
            self.second_moments,
            strict=True,
        ):
            update_weight(tensors, self.step_counts, learning_rate, float(self.weight_decay))

    @torch.no_grad()
    def _refresh_copies(self) -> None:
        torch._foreach_copy_(self.low_precision_weights, self.weights)


def make_optimizer(
    master_weights: Iterable[Tensor], compute_weights: Iterable[Tensor], weight_decay: float = 0.0
) -> AdamW:
    """In float32, `compute_weights` are the `master_weights` themselves."""
    compute_weights = list(compute_weights)
    if compute_weights[0].dtype == torch.float32:
        return AdamW(compute_weights, weight_decay)
    return MixedPrecisionAdamW(master_weights, compute_weights, weight_decay)
