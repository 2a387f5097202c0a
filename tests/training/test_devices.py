"""What a machine with no GPU can check of the GPU's path. `test_gpu.py` has the rest."""

import pytest
import torch
from sklearn.base import clone
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from ifial import IFIALClassifier
from ifial.baselines import DiffPuterImputer, GAINImputer
from ifial.baselines.imputers import diffputer, gain, mlp
from ifial.core import devices
from ifial.estimators import classifier
from ifial.training import memory
from tests.support.tables import add_missing_values, make_classification_table

META = torch.device("meta")


class OnOneDevice(TorchDispatchMode):
    """Fails on an operation that mixes devices. Meta tensors also fail on being read."""

    def __init__(self):
        super().__init__()
        self.operations, self.upload_count = [], 0

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
        if any(tensor.is_meta for tensor in tensors):
            assert all(tensor.is_meta for tensor in tensors if tensor.ndim), operation
            self.operations.append(str(operation))
        if tensors and tensors[0].is_cpu and (kwargs or {}).get("device") == META:
            self.upload_count += 1
        if "_fused_adamw" in str(operation):
            return None  # It works in place, and has no meta kernel for a tensor's learning rate.
        return operation(*args, **kwargs or {})

    def count(self, name):
        return sum(name in operation for operation in self.operations)


@pytest.mark.parametrize("n_models", [1, 2])
@pytest.mark.parametrize("copies", [1, 20], ids=["narrow", "wide"])
def test_epoch_reads_nothing_back_and_uploads_per_chunk(n_models, copies, monkeypatch):
    monkeypatch.setattr(classifier, "choose_device", lambda name: META)
    X, y = make_classification_table(64)
    X = add_missing_values(X.iloc[:, [*range(7)] * copies].set_axis(range(7 * copies), axis=1))
    upload_counts = set()
    for n_steps in (1, 3):
        settings = {"partition_size": "all", "steps_per_epoch": n_steps, "precision": "bfloat16"}
        models = [IFIALClassifier(**settings, dropout=0.0) for _ in range(n_models)]
        with OnOneDevice() as mode, pytest.raises(NotImplementedError, match="meta") as error:
            IFIALClassifier.fit_together(models, [{"X": X, "y": y}] * n_models)
        assert "start_copy_to_host" in [entry.name for entry in error.traceback]
        assert mode.count("_fused_adamw") == n_steps
        upload_counts.add(mode.upload_count)
    assert len(upload_counts) == 1


@pytest.mark.parametrize(
    ("module", "imputer", "n_updates"),
    [
        (gain, GAINImputer(n_steps=2), 4),
        (diffputer, DiffPuterImputer(n_rounds=2, n_steps=1, n_levels=2, n_resamplings=2), 2),
    ],
    ids=["gain", "diffputer"],
)
def test_deep_imputers_stay_on_the_device_until_they_are_fitted(
    module, imputer, n_updates, monkeypatch
):
    monkeypatch.setattr(module, "choose_device", lambda name: META)
    # The meta device has no generator.
    monkeypatch.setattr(
        mlp.RandomSource,
        "__init__",
        lambda self, seed, device: vars(self).update(options={"device": device}),
    )
    with OnOneDevice() as mode, pytest.raises(NotImplementedError, match="meta") as error:
        imputer.fit(add_missing_values(make_classification_table(50)[0]))
    assert "cpu" in [entry.name for entry in error.traceback]
    assert mode.count("_fused_adamw") == n_updates


@pytest.mark.parametrize(
    ("has_bfloat16", "width", "expected"),
    [(True, 64, "bfloat16"), (True, 32, "float32"), (False, 256, "float32")],
)
def test_precision_follows_hardware_and_width(has_bfloat16, width, expected, monkeypatch):
    monkeypatch.setattr(devices, "cpu_has_bfloat16", lambda: has_bfloat16)
    model = IFIALClassifier(hidden_dim=width, max_epochs=1, device="cpu").fit(
        *make_classification_table(20)
    )
    assert model.precision_ == expected


@pytest.mark.parametrize("shape", [(16, 2, 32), (64, 6, 64), (32, 3, 1024)], ids=str)
def test_memory_estimate_covers_saved_activations(shape):
    X, y = make_classification_table(300)
    settings = dict(zip(["hidden_dim", "n_layers", "ffn_dim"], shape, strict=True))
    model = IFIALClassifier(
        **settings,
        partition_size="all",
        activation="gelu",
        batch_size=300,
        steps_per_epoch=1,
        max_epochs=1,
        device="cpu",
    )
    saved_bytes = {}

    def record_size(tensor):
        saved_bytes[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
        return tensor

    with torch.autograd.graph.saved_tensors_hooks(record_size, lambda tensor: tensor):
        IFIALClassifier.fit_together([model, clone(model)], [{"X": X, "y": y}] * 2)
    config, state = model._prepare_training(X, y)
    assert 1 < 2 * memory.estimate_model_bytes(state, config) / sum(saved_bytes.values()) < 4
