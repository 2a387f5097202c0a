"""Each input layout against the paper's dense masks. The kernels run on a GPU if there is one."""

from importlib.util import find_spec

import numpy as np
import pytest
import torch
from hypothesis import example, given
from hypothesis import strategies as st

from ifial.core import devices
from ifial.core.tokenizer import MISSING, Tokens
from ifial.nn.dropout import N_OFFSETS, Dropout
from ifial.nn.layers import ACTIVATIONS, Architecture
from ifial.nn.packing import PackedDataset
from ifial.nn.padding import PaddedDataset
from ifial.nn.transformer import StackedTransformer
from tests.support.oracle import compute_dense_logits

CPU = torch.device("cpu")
KERNEL_DEVICE = devices.choose_device("auto")


def make_tokens(rng, n_rows, n_columns, rate):
    """The first half of the columns is numeric, and the others have three categories each."""
    n_numeric, column = n_columns // 2, np.arange(n_columns)
    category_ids = (
        1 + n_numeric + 3 * (column - n_numeric) + rng.integers(3, size=(n_rows, n_columns))
    )
    is_observed = rng.random((n_rows, n_columns)) >= rate
    is_observed[0] = False
    ids = np.where(is_observed, np.where(column < n_numeric, 1 + column, category_ids), MISSING)
    values = rng.normal(size=ids.shape) * (is_observed & (column < n_numeric))
    return Tokens(ids, values.astype(np.float32))


def make_stack(architecture, n_models, n_rows, n_columns, rate, extra_ids=0):
    """Returns a float64 network, each model's tokens, and the indices of one batch of all rows."""
    rng = np.random.default_rng(0)
    tokens = [make_tokens(rng, n_rows, n_columns, rate) for _ in range(n_models)]
    n_ids = 1 + 3 * n_columns + extra_ids
    networks = [
        StackedTransformer.initialize(architecture, n_ids, n_columns // 2, seed)
        for seed in range(n_models)
    ]
    # Biases and norms start at 0 and 1, which would hide a misplaced one.
    deviation = architecture.hidden_dim**-0.5
    network = StackedTransformer.stack(networks).map(
        lambda weight: (
            weight + torch.tensor(rng.normal(0, deviation, weight.shape))
        ).requires_grad_()
    )
    return network, tokens, np.tile(np.arange(n_rows), (1, n_models, 1))


def compute_oracle_logits(network, tokens):
    placeholder = torch.linspace(-50, 50, network.architecture.hidden_dim).double()
    return torch.stack(
        [
            compute_dense_logits(
                {name: weight[model] for name, weight in network.weights.items()},
                network.architecture,
                torch.tensor(table.ids),
                torch.tensor(table.values).double(),
                placeholder,
            )
            for model, table in enumerate(tokens)
        ]
    )


def collect_logits_and_gradients(network, logits):
    direction = torch.tensor(np.random.default_rng(1).normal(size=logits.shape)).to(logits)
    gradients = torch.autograd.grad(logits, [*network.weights.values()], direction)
    results = dict(zip(network.weights, gradients, strict=True)) | {"logits": logits.detach()}
    return {name: tensor.cpu().double() for name, tensor in results.items()}


@pytest.mark.parametrize("layout", ["packed", "padded"])
@given(
    n_models=st.integers(1, 3),
    n_rows=st.integers(1, 20),
    n_columns=st.integers(1, 45),
    rate=st.sampled_from([0, 0.3, 0.9, 1]),
    n_layers=st.integers(1, 3),
    n_heads=st.sampled_from([1, 2, 4]),
    activation=st.sampled_from(sorted(ACTIVATIONS)),
)
@example(2, 4, 150, 0.1, 2, 2, "relu")  # Rows this long take PyTorch's fused attention.
@example(1, 9, 31, 0, 3, 4, "gelu")  # Each row fills a block exactly.
def test_torch_layers_equal_dense_masks(
    layout, n_models, n_rows, n_columns, rate, n_layers, n_heads, activation
):
    architecture = Architecture(8, n_layers, n_heads, 12, activation, n_classes=3)
    network, tokens, row_indices = make_stack(architecture, n_models, n_rows, n_columns, rate)
    source = PackedDataset(tokens) if layout == "packed" else PaddedDataset(tokens, CPU)
    (batch,) = source.make_batches(row_indices)

    actual = collect_logits_and_gradients(network, network.compute_logits(batch))

    expected = collect_logits_and_gradients(network, compute_oracle_logits(network, tokens))
    torch.testing.assert_close(actual, expected, rtol=1e-8, atol=1e-8)


@pytest.fixture
def run_kernels(monkeypatch):
    if find_spec("triton") is None:
        pytest.skip("Triton is not installed")
    monkeypatch.setattr(devices, "supports_triton", lambda device: True)

    def run(network, tokens, row_indices, dtype=torch.float32, dropout=None):
        from ifial.nn.fused_layers import FusedLayers

        network = network.map(lambda w: w.detach().to(KERNEL_DEVICE, dtype).requires_grad_())
        (batch,) = PaddedDataset(tokens, KERNEL_DEVICE).make_batches(row_indices)
        assert FusedLayers.supports(network.architecture, batch)
        return collect_logits_and_gradients(network, network.compute_logits(batch, dropout))

    return run


def assert_relative_errors_below(actual, expected, tolerance):
    errors = {
        name: float((actual[name] - e).norm() / (e.norm() + 1e-3)) for name, e in expected.items()
    }
    assert not {name: error for name, error in errors.items() if not error < tolerance}


@pytest.mark.parametrize(
    ("architecture", "shape"),
    [
        (Architecture(12, 2, 2, 20, "gelu", 3), (2, 7, 4, 0.3)),
        (Architecture(32, 2, 1, 300, "leakyrelu", 2), (1, 3, 18, 0.5, 2000)),
        (Architecture(16, 1, 4, 32, "relu", 2), (2, 2, 37, 0.1)),
    ],
    ids=["several-rows-a-block", "large-vocabulary", "long-rows"],
)
def test_kernels_equal_dense_masks(run_kernels, architecture, shape):
    network, tokens, row_indices = make_stack(architecture, *shape)
    expected = collect_logits_and_gradients(network, compute_oracle_logits(network, tokens))
    assert_relative_errors_below(run_kernels(network, tokens, row_indices), expected, 1e-3)


@pytest.mark.skipif(KERNEL_DEVICE == CPU, reason="Triton's interpreter has no bfloat16 arithmetic")
@pytest.mark.parametrize(("width", "ffn_dim", "n_columns"), [(128, 2048, 10), (256, 512, 37)])
def test_bfloat16_kernels_follow_dense_masks(run_kernels, width, ffn_dim, n_columns):
    architecture = Architecture(width, 2, 8, ffn_dim, "gelu", 3)
    network, tokens, row_indices = make_stack(architecture, 2, 50, n_columns, 0.3)
    expected = collect_logits_and_gradients(network, compute_oracle_logits(network, tokens))
    actual = run_kernels(network, tokens, row_indices, torch.bfloat16)
    assert_relative_errors_below(actual, expected, 0.08)


class HashedDropout(Dropout):
    """The kernels' masks, computed with NumPy."""

    def __call__(self, x):
        seeds = self.take_offsets().numpy().astype(np.uint32)[:, None]
        bits = np.arange(x[0].numel(), dtype=np.uint32) + seeds * np.uint32(0x61C88647)
        bits = (bits ^ (bits >> 16)) * np.uint32(0x21F0AAAD)
        bits = (bits ^ (bits >> 15)) * np.uint32(0x735A2D97)
        return x * torch.tensor(bits / 2**32 >= self.rate).view(x.shape) / (1 - self.rate)


def test_kernels_with_dropout_equal_autograd(run_kernels):
    network, tokens, row_indices = make_stack(Architecture(12, 2, 2, 20, "gelu", 3), 2, 7, 4, 0.3)
    offsets = torch.tensor(np.random.default_rng(0).integers(N_OFFSETS, size=(6, 2)))
    (batch,) = PaddedDataset(tokens, CPU).make_batches(row_indices)
    logits = network.compute_logits(batch.to_packed_batch(), HashedDropout(0.25, offsets, {}))

    dropout = Dropout(0.25, offsets.to(KERNEL_DEVICE), {})
    actual = run_kernels(network, tokens, row_indices, dropout=dropout)

    assert_relative_errors_below(actual, collect_logits_and_gradients(network, logits), 1e-3)


@pytest.mark.parametrize("dropout_class", [Dropout, HashedDropout])
@pytest.mark.parametrize("n_models", [1, 3])
@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_dropout_masks_are_unbiased_and_independent(rate, n_models, dropout_class):
    offsets = torch.from_numpy(np.random.default_rng(0).integers(N_OFFSETS, size=(2, n_models)))
    dropout = dropout_class(rate, offsets, {})
    masks = torch.cat([dropout(torch.ones(n_models, 500, 100)) for _ in offsets]).flatten(1)
    assert masks.unique().tolist() == pytest.approx([0, 1 / (1 - rate)])
    assert masks.mean(dim=1).tolist() == pytest.approx([1] * len(masks), abs=0.02)
    with_neighbors = torch.cat([masks, masks.roll(1, dims=1)])
    torch.testing.assert_close(
        with_neighbors.corrcoef(), torch.eye(2 * len(masks)), atol=0.02, rtol=0
    )


def test_packed_batch_has_no_tokens_for_missing_values():
    tokens = make_tokens(np.random.default_rng(0), 200, 40, rate=0.9)
    (batch,) = PackedDataset([tokens]).make_batches(np.arange(200)[None, None])
    n_observed = 200 + (tokens.ids != MISSING).sum()
    assert n_observed <= batch.ids.numel() <= n_observed + 32
