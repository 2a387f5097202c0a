from itertools import groupby

import numpy as np
import pytest
import torch
from sklearn.base import clone
from sklearn.metrics import log_loss

from ifial import IFIALClassifier
from ifial.core import devices
from ifial.nn.dropout import Dropout
from ifial.training import memory, trainer
from ifial.training.optimizer import AdamW
from ifial.training.stack import Stack
from ifial.training.trainer import SCHEDULES
from tests.support.tables import add_missing_values, make_classification_table

SMALL = {"hidden_dim": 8, "n_heads": 2, "learning_rate": 0.02, "device": "cpu", "random_state": 0}
SMALL |= {"schedule": "sequential", "steps_per_epoch": None}


def make_fit_arguments(n_rows=128, seed=0, rate=0.3):
    X, y = make_classification_table(n_rows + 40, seed)
    X = add_missing_values(X, rate, seed)
    return {"X": X[:n_rows], "y": y[:n_rows], "X_val": X[n_rows:], "y_val": y[n_rows:]}


@pytest.fixture
def learning_rates(monkeypatch):
    """Of every step taken."""
    rates, step = [], AdamW.step

    def record(self, loss, rate):
        rates.append(float(rate))
        step(self, loss, rate)

    monkeypatch.setattr(AdamW, "step", record)
    return rates


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_dropout_acts_in_every_step_and_never_in_prediction(schedule, monkeypatch):
    dropped, drop = [], Dropout.__call__

    def record(self, x):
        dropped.append(float(((y := drop(self, x)) == 0)[x != 0].float().mean()))
        return y

    monkeypatch.setattr(Dropout, "__call__", record)
    arguments = make_fit_arguments()
    model = IFIALClassifier(**SMALL | {"schedule": schedule}, dropout=0.4, max_epochs=3).fit(
        **arguments
    )
    model.predict_proba(arguments["X"])
    assert len(dropped) == 3 * model.n_layers * sum(epoch.steps for epoch in model.history_)
    assert dropped == pytest.approx([0.4] * len(dropped), abs=0.12)


def test_sequential_schedule_stops_each_window_separately():
    model = IFIALClassifier(**SMALL, patience=2, max_epochs=200).fit(**make_fit_arguments())
    runs = [(w, list(epochs)) for w, epochs in groupby(model.history_, lambda e: e.window)]
    assert [window for window, _ in runs] == list(range(len(model.windows_))) == [0, 1, 2, 3, 4]
    for _, epochs in runs:
        assert np.argmin([epoch.validation_loss for epoch in epochs]) == len(epochs) - 3


def test_best_weights_are_selected_by_window_loss():
    arguments = make_fit_arguments()
    model = IFIALClassifier(**SMALL, patience=3).fit(**arguments)
    best = min(epoch.validation_loss for epoch in model.history_ if epoch.window == 4)
    in_window = arguments["X_val"].copy()
    in_window.loc[:, ~in_window.columns.isin(model.windows_[-1])] = np.nan
    assert log_loss(arguments["y_val"], model.predict_proba(in_window)) == pytest.approx(best, 1e-5)


def test_interleaved_visits_every_window_in_every_epoch():
    model = IFIALClassifier(**SMALL | {"schedule": "interleaved"}, max_epochs=3).fit(
        **make_fit_arguments()
    )
    assert [epoch.steps for epoch in model.history_] == [5 * 2] * 3


def test_windows_are_ordered_by_training_missing_rate():
    arguments = make_fit_arguments()
    model = IFIALClassifier(**SMALL, partition_size=4, max_epochs=1).fit(**arguments)
    order = arguments["X"].isna().mean().sort_values(kind="stable").index.tolist()
    assert model.windows_ == [order[:4], order[2:6], order[3:]]


def test_warm_up_restarts_with_each_window(learning_rates):
    IFIALClassifier(**SMALL, partition_size=6, max_epochs=4, warmup_ratio=0.5).fit(
        **make_fit_arguments()
    )
    assert learning_rates == pytest.approx([0.005, 0.01, 0.015, *[0.02] * 5] * 2)


def test_max_total_epochs_is_divided_equally(learning_rates):
    model = IFIALClassifier(**SMALL | {"steps_per_epoch": 5}, max_total_epochs=7).fit(
        **make_fit_arguments()
    )
    assert len(learning_rates) == 35
    assert [epoch.steps for epoch in model.history_] == [5, 2] * 5


def test_monitor_gets_loss_on_all_features_and_prunes(learning_rates):
    arguments, reports = make_fit_arguments(), []
    model = IFIALClassifier(**SMALL, max_epochs=4).fit(
        **arguments, monitor=lambda *report: reports.append(report) or len(reports) == 2
    )
    assert [checkpoint for checkpoint, _ in reports] == [0, 1]
    assert len(learning_rates) == 5 * 4 * 2 // 2
    loss_on_all_features = log_loss(arguments["y_val"], model.predict_proba(arguments["X_val"]))
    assert reports[1][1] == pytest.approx(loss_on_all_features, 1e-5)


def test_bfloat16_accumulates_updates_below_its_resolution():
    arguments, settings = make_fit_arguments(), SMALL | {"learning_rate": 2e-4, "max_epochs": 20}
    float32_weights, bfloat16_weights = (
        IFIALClassifier(**settings, precision=name).fit(**arguments).network_.weights
        for name in ("float32", "bfloat16")
    )
    update = float32_weights["head_norm.weight"] - 1
    assert update.abs().max() > 0.005
    assert (
        bfloat16_weights["head_norm.weight"] - 1 - update
    ).abs().max() < 0.2 * update.abs().max()


def make_uneven_stack(schedule, **settings):
    """Models that differ in rows, categories and stopping epoch, one of which is pruned."""
    arguments = [make_fit_arguments(128 - 2 * seed, seed, 0.1 * (1 + seed)) for seed in range(5)]
    arguments[1]["X"] = arguments[1]["X"].assign(ward=lambda X: X.ward.mask(X.ward == "a"))
    arguments[2]["monitor"] = lambda checkpoint, loss: True
    settings |= SMALL | {"schedule": schedule, "patience": 2, "max_epochs": 10}
    settings |= {"activation": "gelu", "partition_size": 5, "learning_rate": 0.01}
    return [IFIALClassifier(**settings | {"random_state": seed}) for seed in range(5)], arguments


def assert_same_fits(actual_models, expected_models, arguments):
    assert len({len(model.history_) for model in expected_models}) > 1
    for actual, expected, data in zip(actual_models, expected_models, arguments, strict=True):
        assert [epoch[:2] for epoch in actual.history_] == [e[:2] for e in expected.history_]
        probabilities = expected.predict_proba(data["X_val"])
        assert actual.predict_proba(data["X_val"]) == pytest.approx(probabilities, abs=1e-3)


@pytest.fixture
def stack_sizes(monkeypatch):
    """Of every stack that is built."""
    sizes, initialize = [], Stack.__init__

    def record(self, models, *arguments):
        sizes.append(len(models))
        initialize(self, models, *arguments)

    monkeypatch.setattr(Stack, "__init__", record)
    return sizes


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_shrinking_stack_equals_models_trained_alone(schedule, stack_sizes):
    stack, arguments = make_uneven_stack(schedule)
    IFIALClassifier.fit_together(stack, arguments)
    assert stack_sizes[0] == 5 > stack_sizes[1]
    alone = [clone(model).fit(**data) for model, data in zip(stack, arguments, strict=True)]
    assert_same_fits(stack, alone, arguments)


@pytest.mark.parametrize("min_flop", [0, np.inf], ids=["shrinking", "fixed-size"])
@pytest.mark.parametrize("schedule", SCHEDULES)
def test_gpu_layout_and_late_reads_equal_cpu_path(schedule, min_flop, stack_sizes, monkeypatch):
    # The two layouts put dropout's masks on different tokens.
    packed, arguments = make_uneven_stack(schedule, dropout=0.0)
    IFIALClassifier.fit_together(packed, arguments)
    stack_sizes.clear()
    monkeypatch.setattr(devices, "is_asynchronous", lambda device: True)
    monkeypatch.setattr(trainer, "MIN_FLOP_TO_SHRINK_GPU_STACK", min_flop)
    padded = list(map(clone, packed))
    IFIALClassifier.fit_together(padded, arguments)
    assert (len(stack_sizes) > 1) == (min_flop == 0)
    assert_same_fits(padded, packed, arguments)


def test_stack_too_large_for_memory_is_split(stack_sizes, monkeypatch):
    monkeypatch.setattr(memory, "estimate_model_bytes", lambda *_: memory.CPU_BYTES // 4)
    X, y = make_classification_table(40)
    models = [IFIALClassifier(max_epochs=1, device="cpu") for _ in range(5)]
    IFIALClassifier.fit_together(models, [{"X": X, "y": y}] * 5)
    assert stack_sizes == [3, 2]
    assert all(model.predict(X).shape == y.shape for model in models)


@pytest.mark.skipif(torch.cuda.is_available(), reason="test_gpu.py runs the compiled kernels")
def test_interpreted_kernels_train_like_cpu_path(monkeypatch):
    pytest.importorskip("triton")
    arguments = [make_fit_arguments(12, seed) for seed in range(2)]
    settings = SMALL | {"partition_size": 6, "max_epochs": 1, "steps_per_epoch": 2, "dropout": 0.0}
    expected = [IFIALClassifier(**settings, activation="gelu", batch_size=4) for _ in arguments]
    IFIALClassifier.fit_together(expected, arguments)
    monkeypatch.setattr(devices, "is_asynchronous", lambda device: True)
    monkeypatch.setattr(devices, "supports_triton", lambda device: True)
    actual = list(map(clone, expected))
    IFIALClassifier.fit_together(actual, arguments)
    losses = [[e.validation_loss for m in fits for e in m.history_] for fits in (actual, expected)]
    assert losses[0] == pytest.approx(losses[1], abs=1e-4)
