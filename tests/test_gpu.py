"""Whole fits on a GPU. With one, tests/nn and tests/training also compile the kernels for it."""

import numpy as np
import pytest
import torch
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

from ifial import IFIALClassifier, IFIALPlusClassifier
from ifial.baselines import DiffPuterImputer, GAINImputer, MedianImputer
from ifial.core import devices
from ifial.nn.transformer import StackedTransformer
from ifial.training import trainer
from ifial.training.stack import Stack
from tests.support.commands import read_scores, run_cli
from tests.support.tables import add_missing_values, make_classification_table

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

COMPLETE, Y = make_classification_table(300)
X = add_missing_values(COMPLETE)
REFERENCE = IFIALClassifier(max_epochs=4, activation="gelu", precision="float32", random_state=0)
REFERENCE.set_params(schedule="sequential", steps_per_epoch=None, learning_rate=1e-3, dropout=0.0)


@pytest.fixture
def _cpu_initialization(monkeypatch):
    initialize = StackedTransformer.initialize
    monkeypatch.setattr(
        StackedTransformer, "initialize", lambda *arguments: initialize(*arguments[:4])
    )


@pytest.mark.usefixtures("_cpu_initialization")
@pytest.mark.parametrize("use_triton", [True, False], ids=["triton", "pytorch"])
def test_shrinking_gpu_stack_equals_cpu_fits(use_triton, monkeypatch):
    monkeypatch.setattr(devices, "supports_triton", lambda device: use_triton)
    monkeypatch.setattr(trainer, "MIN_FLOP_TO_SHRINK_GPU_STACK", 0)
    stack = [clone(REFERENCE).set_params(random_state=seed, device="cuda") for seed in range(4)]
    pruned = {"X": X, "y": Y, "monitor": lambda checkpoint, loss: True}
    arguments = [pruned, {"X": X, "y": Y}] * 2
    IFIALClassifier.fit_together(stack, arguments)
    for model, data in zip(stack, arguments, strict=True):
        expected = clone(model).set_params(device="cpu").fit(**data)
        assert len(model.history_) == len(expected.history_)
        assert model.predict_proba(X) == pytest.approx(expected.predict_proba(X), abs=5e-3)


@pytest.mark.usefixtures("_cpu_initialization")
@pytest.mark.parametrize("copies", [1, 20], ids=["narrow", "wide"])
def test_bfloat16_stack_follows_float32_cpu_fit(copies):
    table = X.iloc[:, [*range(7)] * copies].set_axis(range(7 * copies), axis=1)
    reference = clone(REFERENCE).set_params(partition_size="all", device="cpu")
    stack = [clone(reference).set_params(device="cuda", precision="bfloat16") for _ in range(2)]
    IFIALClassifier.fit_together(stack, [{"X": table, "y": Y}] * 2)
    expected = reference.fit(table, Y).predict_proba(table)
    assert abs(stack[1].predict_proba(table) - expected).mean() < 0.02


@pytest.mark.parametrize("classifier_class", [IFIALClassifier, IFIALPlusClassifier])
def test_default_fit_uses_gpu_and_loads_on_cpu(classifier_class, tmp_path):
    model = classifier_class(random_state=0).fit(X, Y)
    assert model.device_ == "cuda"
    model.save(tmp_path / "model")
    on_cpu = classifier_class.load(tmp_path / "model", device="cpu")
    assert on_cpu.predict_proba(X) == pytest.approx(model.predict_proba(X), abs=1e-4)
    assert roc_auc_score(Y, on_cpu.predict_proba(X)[:, 1]) > 0.85


@pytest.mark.filterwarnings("ignore:Synchronization debug mode")
def test_epochs_after_capture_do_not_synchronize(monkeypatch):
    calls = []

    def forbid_synchronization(method):
        def call(*arguments):
            calls.append(method.__name__)
            # The first two epochs warm up and capture.
            torch.cuda.set_sync_debug_mode("error" if len(calls) > 4 else "default")
            try:
                return method(*arguments)
            finally:
                torch.cuda.set_sync_debug_mode("default")

        return call

    for name in ("train", "end_epoch"):
        monkeypatch.setattr(Stack, name, forbid_synchronization(getattr(Stack, name)))
    model = IFIALClassifier(schedule="sequential", max_epochs=3, random_state=0).fit(X, Y)
    assert calls.count("end_epoch") == len(model.history_) > 4


def compute_imputation_error(imputer):
    numeric = COMPLETE.select_dtypes("number")
    errors = (imputer.fit_transform(X)[numeric.columns] - numeric) / numeric.std()
    return np.sqrt(np.square(errors.to_numpy(float)[X[numeric.columns].isna()]).mean())


@pytest.mark.parametrize(
    "imputer",
    [GAINImputer(n_steps=1500), DiffPuterImputer(), DiffPuterImputer(precision="float32")],
    ids=str,
)
def test_deep_imputer_beats_median(imputer):
    error = compute_imputation_error(imputer.set_params(device="cuda"))
    assert error < 0.9 * compute_imputation_error(MedianImputer())


def test_main_job_trains_only_transformers_on_gpu(tmp_path):
    result = run_cli(
        "dataset=sklearn-wine", "budget=smoke", "method=all", "workers=4", cwd=tmp_path
    )
    assert result.returncode == 0, result.stderr
    scores = read_scores(tmp_path / "results/runs")
    is_transformer = scores.method.str.contains("ftt|ifial")
    assert (scores.device.str.startswith("cuda") == is_transformer).all()
    assert scores.auc.mean() > 0.8
