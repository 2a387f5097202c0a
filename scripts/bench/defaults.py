"""Scores the classifier's default parameters, with a seed that no committed score uses."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from ifial import IFIALClassifier
from ifial.estimators import text_embeddings
from ifial.experiments.core.specs import N_FOLDS
from ifial.training.trainer import SCHEDULES
from scripts.bench import harness
from scripts.bench.harness import BenchmarkRecords, evaluate_classifier, select_rows

SEED, RATE = 200, 0.3
VARIANTS: dict[str, dict[str, Any]] = {"defaults": {}, "algorithm_1": harness.ALGORITHM_1}
VARIANTS["lm"] = {"embeddings": "lm"}


def compare_variants() -> BenchmarkRecords:
    text_embeddings.load_encoder(IFIALClassifier().language_model)
    records, specs = [], harness.make_plan("dataset=complete").dataset_specs
    for spec, fold, variant in product(specs, range(N_FOLDS), VARIANTS):
        split = harness.make_mcar_split(spec.name, RATE, SEED, fold)
        train = select_rows(split, np.concatenate([split.train, split.validation]))
        model = IFIALClassifier(**VARIANTS[variant]).set_params(device="cpu", random_state=fold)
        scores = evaluate_classifier(model, train, select_rows(split, split.test))
        records.append([spec.name, variant, scores["auc"], scores["fit_seconds"]])
    table = pd.DataFrame(records, columns=["dataset", "variant", "auc", "seconds"])
    table = table.pivot_table(index="dataset", columns="variant")
    table.columns = [f"{variant}_{metric}" for metric, variant in table.columns]
    for variant in list(VARIANTS)[1:]:
        table[f"{variant}_gain"] = table[f"{variant}_auc"] - table.defaults_auc
    table.loc["mean"], table.loc["standard error"] = table.mean(), table.sem()
    yield from table.reset_index().to_dict("records")


def compare_schedules() -> BenchmarkRecords:
    """One fold of each large data set, under natural missingness."""
    for name, schedule in product(("kick", "okcupid-stem"), SCHEDULES):
        split = harness.make_mcar_split(name, 0.0, SEED)
        model = IFIALClassifier(device="cpu", random_state=0).set_params(schedule=schedule)
        train, test = harness.get_fit_arguments(split), select_rows(split, split.test)
        scores = evaluate_classifier(model, train, test)
        record = {"dataset": name, "schedule": schedule}
        yield record | {"auc": scores["auc"], "seconds": scores["fit_seconds"]}
