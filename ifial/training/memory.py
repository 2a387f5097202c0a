"""Sizes a stack to the memory of its device."""

import os
from math import ceil

import torch

from ifial.nn.packing import choose_block_size
from ifial.training.batch_source import POSITIONS_PER_BATCH
from ifial.training.stack import ModelState, StackConfig

CPU_BYTES = 2**30
GPU_MEMORY_FRACTION = 0.6
"""The rest is for a shrunken stack, which exists beside the full one."""


def choose_stack_size(models: list[ModelState], config: StackConfig) -> int:
    """The size of near-equal stacks that each fit."""
    model_bytes = max(estimate_model_bytes(model, config) for model in models)
    max_size = max(1, _get_memory_budget(config.device) // model_bytes)
    return ceil(len(models) / ceil(len(models) / max_size))


def estimate_model_bytes(model: ModelState, config: StackConfig) -> int:
    """An upper estimate, for rows with nothing missing."""
    architecture = config.architecture
    # Initial, current and best weights, gradients, Adam's moments, and low-precision copies.
    weight_bytes = 7 * sum(weight.nbytes for weight in model.network.weights.values())

    def estimate_token_bytes(n_columns: int) -> int:
        """In one layer."""
        n_elements = (
            20 * architecture.hidden_dim
            + 4 * architecture.ffn_dim
            + 3 * architecture.n_heads * choose_block_size(1 + n_columns, config.dtype)
        )
        return n_elements * config.dtype.itemsize

    window_size, n_train_rows = len(model.windows[0]), len(model.train.labels)
    batch_tokens = min(config.batch_size, n_train_rows) * (1 + window_size)
    training_bytes = batch_tokens * architecture.n_layers * estimate_token_bytes(window_size)
    n_rows, n_columns = model.validation.tokens.ids.shape
    validation_tokens = n_rows * (1 + n_columns)
    validation_bytes = min(validation_tokens, POSITIONS_PER_BATCH) * estimate_token_bytes(n_columns)
    # A stored training token is an id and a value, and a validation token about eight indices.
    table_bytes = 12 * n_train_rows * (1 + window_size) * config.n_windows + 64 * validation_tokens
    return weight_bytes + training_bytes + validation_bytes + table_bytes


def _get_memory_budget(device: torch.device) -> int:
    """The benchmark sets IFIAL_GPU_PROCESSES to the number of its workers that share a GPU."""
    if device.type != "cuda":
        return CPU_BYTES
    free_bytes, total_bytes = torch.cuda.mem_get_info(device)
    cached_bytes = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    process_bytes = total_bytes / int(os.environ.get("IFIAL_GPU_PROCESSES", "1"))
    return int(GPU_MEMORY_FRACTION * min(process_bytes, free_bytes + cached_bytes))
