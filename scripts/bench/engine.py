"""Compares the trainer with a reference implementation, and its two precisions, on one core."""

from functools import partial
from itertools import product
from statistics import geometric_mean
from typing import Any

import pandas as pd

from ifial import IFIALClassifier
from scripts.bench import harness
from scripts.bench.harness import BenchmarkRecords, get_fit_arguments, make_mcar_split
from scripts.bench.stock import ReferenceTrainer

DATASETS = ("credit-g", "kc2", "wine-quality-red")
# Maps (hidden_dim, n_layers, ffn_dim) to a number of epochs that amortizes the set-up of a fit.
NETWORKS = {(64, 2, 128): 6, (128, 2, 2048): 2, (128, 4, 512): 2, (256, 6, 1024): 1}


def make_classifier(network: tuple[int, int, int], n_epochs: int, **params: Any) -> IFIALClassifier:
    settings: dict[str, Any] = {"n_heads": 8, "dropout": 0.3, "batch_size": 128}
    settings |= {"learning_rate": 1e-4, "max_epochs": n_epochs, "patience": n_epochs}
    settings |= zip(("hidden_dim", "n_layers", "ffn_dim"), network, strict=True)
    return IFIALClassifier(**harness.ALGORITHM_1 | settings | params)


def compare_with_reference() -> BenchmarkRecords:
    """Seconds for one epoch of every window."""
    for name, rate in product(DATASETS, (0.1, 0.5)):
        arguments, ratios = get_fit_arguments(make_mcar_split(name, rate)), []
        for network, n_epochs in NETWORKS.items():
            model = make_classifier(network, n_epochs)
            reference = ReferenceTrainer(model)
            float32_model = make_classifier(network, n_epochs, precision="float32")
            models: dict[str, Any] = {"stock": reference, "float32": float32_model, "ours": model}
            calls = {key: partial(models[key].fit, **arguments) for key in models}
            seconds = harness.time_interleaved(calls, repeats=2)
            assert reference.n_steps == sum(epoch.steps for epoch in model.history_)
            ratios.append(seconds["stock"] / seconds["ours"])
            record = {"dataset": name, "rate": rate, "network": "/".join(map(str, network))}
            per_epoch = {key: total / n_epochs for key, total in seconds.items()}
            yield record | per_epoch | {"precision": model.precision_, "ratio": ratios[-1]}
        yield record | {"network": "geometric mean", "ratio": geometric_mean(ratios)}


def compare_precisions() -> BenchmarkRecords:
    """Test AUC at 30% MCAR, averaged over three seeds that each give a mask and a fold."""
    params = {"n_heads": 4, "dropout": 0.1, "batch_size": 64, "learning_rate": 1e-3, "patience": 5}
    records, specs = [], harness.make_plan("dataset=complete").dataset_specs
    for spec, seed, precision in product(specs, range(3), ("float32", "bfloat16")):
        split = make_mcar_split(spec.name, 0.3, seed)
        model = make_classifier((64, 2, 128), 20, **params, precision=precision, random_state=seed)
        train, test = get_fit_arguments(split), harness.select_rows(split, split.test)
        auc = harness.evaluate_classifier(model, train, test)["auc"]
        records.append({"dataset": spec.name, precision: auc})
    table = pd.DataFrame(records).groupby("dataset", sort=False).mean()
    table.loc["mean"] = table.mean()
    yield from table.reset_index().to_dict("records")
