"""A reference implementation of IFIAL, built from PyTorch's standard modules.

It has one token per column, `nn.MultiheadAttention` with a padding mask, `F.dropout`, default Adam
and float32. It uses our encoding and windows, and runs the same number of steps.
"""

from copy import deepcopy
from math import ceil
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ifial import IFIALClassifier
from ifial.core.schema import TableSchema
from ifial.core.tokenizer import MISSING, Tokenizer
from ifial.training.partitions import make_feature_windows, resolve_window_size


class GatedLayer(nn.Module):
    def __init__(self, width: int, n_heads: int, ffn_dim: int, dropout: float) -> None:
        super().__init__()
        self.attention = nn.MultiheadAttention(width, n_heads, batch_first=True)
        self.gate = nn.Linear(width, 1, bias=False)
        self.ffn_input, self.ffn_output = nn.Linear(width, ffn_dim), nn.Linear(ffn_dim, width)
        self.attention_norm, self.ffn_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.dropout = nn.Dropout(dropout)

    def forward(self, x: Tensor, padding: Tensor) -> Tensor:
        attended, _ = self.attention(x, x, x, key_padding_mask=padding, need_weights=False)
        normalized = self.attention_norm(x + self.dropout(attended))
        hidden = F.relu(self.gate(normalized).sigmoid() * self.ffn_input(normalized))
        return self.ffn_norm(normalized + self.dropout(self.ffn_output(self.dropout(hidden))))


class ReferenceNetwork(nn.Module):
    def __init__(self, template: IFIALClassifier, n_ids: int, n_classes: int) -> None:
        super().__init__()
        width = template.hidden_dim
        ffn_dim = template.ffn_dim or template.ffn_ratio * width
        self.embeddings, self.value_embeddings = (nn.Embedding(n_ids, width) for _ in range(2))
        for table in (self.embeddings, self.value_embeddings):
            nn.init.uniform_(table.weight, -(width**-0.5), width**-0.5)
        self.layers = nn.ModuleList(
            GatedLayer(width, template.n_heads, ffn_dim, template.dropout)
            for _ in range(template.n_layers)
        )
        self.head = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, n_classes))

    def forward(self, ids: Tensor, values: Tensor) -> Tensor:
        ids, values = F.pad(ids, (1, 0)), F.pad(values, (1, 0))
        padding, ids = ids == MISSING, ids.clamp(min=0)
        x = self.embeddings(ids) + values[..., None] * self.value_embeddings(ids)
        for layer in self.layers:
            x = layer(x, padding)
        return self.head(x[:, 0])


class ReferenceTrainer:
    """Trains with `template`'s parameters for all of its `max_epochs`, and counts the steps."""

    def __init__(self, template: IFIALClassifier) -> None:
        self.template = template

    def fit(self, X: Any, y: np.ndarray, X_val: Any, y_val: np.ndarray) -> None:
        template, device = self.template, torch.device(self.template.device)
        schema = TableSchema.fit(X)
        codes = schema.encode(X)
        tokenizer = Tokenizer.fit(schema, codes)
        train, valid = (
            [torch.tensor(array, device=device) for array in (*tokenizer(table), labels)]
            for table, labels in ((codes, y), (schema.encode(X_val), y_val))
        )
        network = ReferenceNetwork(template, tokenizer.n_ids, int(y.max()) + 1).to(device)
        window_size, self.n_steps = resolve_window_size(template.partition_size, X.shape[1]), 0
        for window in make_feature_windows(np.isnan(codes).mean(axis=0), window_size):
            ids, values, labels = train[0][:, window], train[1][:, window], train[2]
            optimizer = torch.optim.Adam(network.parameters(), template.learning_rate)
            best_loss, best_state = np.inf, network.state_dict()
            for _ in range(template.max_epochs):
                network.train()
                permutation = torch.randperm(len(y), device=device)
                for indices in permutation.tensor_split(ceil(len(y) / template.batch_size)):
                    optimizer.zero_grad()
                    logits = network(ids[indices], values[indices])
                    F.cross_entropy(logits, labels[indices]).backward()
                    optimizer.step()
                    self.n_steps += 1
                network.eval()
                with torch.no_grad():
                    logits = network(valid[0][:, window], valid[1][:, window])
                if (loss := F.cross_entropy(logits, valid[2]).item()) < best_loss:
                    best_loss, best_state = loss, deepcopy(network.state_dict())
            network.load_state_dict(best_state)
