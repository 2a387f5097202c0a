"""CUDA graphs. A small network's step is over a hundred kernels, each quicker than its launch."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import torch
from torch import Size, Tensor
from torch.utils._pytree import tree_leaves, tree_map

type Step = Callable[..., Any]


def capture_step(step: Step, device: torch.device) -> Step:
    """On a GPU, replays `step` as one graph for each combination of input shapes.

    `step` takes tensors or tuples of them, returns a tensor or None, draws no random numbers and
    never reads a value. The result keeps `step` alive, and so every tensor that it refers to.
    """
    return _CapturedStep(step, device) if device.type == "cuda" else step


class _Graph(NamedTuple):
    graph: torch.cuda.CUDAGraph
    inputs: list[Tensor]
    output: Tensor | None


class _CapturedStep:
    def __init__(self, step: Step, device: torch.device) -> None:
        self.step, self.device = step, device
        self.graphs: dict[tuple[Size, ...], _Graph | None] = {}
        # A replay's output is copied at once, so the graphs can share memory in any order.
        self.pool = torch.cuda.graph_pool_handle()

    def __call__(self, *arguments: Any) -> Tensor | None:
        inputs = tree_leaves(arguments)
        shapes = tuple(tensor.shape for tensor in inputs)
        with torch.cuda.device(self.device):
            if shapes not in self.graphs:
                self.graphs[shapes] = None
                return self._warm_up(arguments)
            captured = self.graphs[shapes] = self.graphs[shapes] or self._capture(arguments)
            for static_input, tensor in zip(captured.inputs, inputs, strict=True):
                static_input.copy_(tensor)
            captured.graph.replay()
            return None if captured.output is None else captured.output.clone()

    def _warm_up(self, arguments: tuple[Any, ...]) -> Tensor | None:
        """A real step on the capture stream, where kernels compile and libraries initialize."""
        main_stream, capture_stream = torch.cuda.current_stream(), _get_capture_stream()
        capture_stream.wait_stream(main_stream)
        with torch.cuda.stream(capture_stream):
            output = self.step(*arguments)
        main_stream.wait_stream(capture_stream)
        return output

    def _capture(self, arguments: tuple[Any, ...]) -> _Graph:
        graph, static_arguments = torch.cuda.CUDAGraph(), tree_map(torch.clone, arguments)
        with torch.cuda.graph(graph, self.pool, _get_capture_stream()):
            output = self.step(*static_arguments)
        return _Graph(graph, tree_leaves(static_arguments), output)


def _get_capture_stream() -> torch.cuda.Stream:
    return _make_stream(torch.cuda.current_device())


@cache
def _make_stream(device_index: int) -> torch.cuda.Stream:
    """One for each GPU, because cuBLAS keeps a workspace for every stream that it has used."""
    return torch.cuda.Stream(device_index)
