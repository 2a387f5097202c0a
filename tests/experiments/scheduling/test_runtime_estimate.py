"""Estimates from recorded seconds."""

import numpy as np
import pytest

from ifial.experiments.scheduling.runtime_estimate import RuntimeEstimator
from ifial.experiments.storage.committed_scores import read_committed_scores
from ifial.experiments.storage.scores_csv import make_score_table, select_scores
from tests.support.commands import make_plan
from tests.support.scores import make_synthetic_scores

NO_SCORES = make_score_table([])
GAIN_METHODS = "method=[gain-gbt,gain-ftt]"


def make_timed_scores(*arguments, **columns):
    return make_synthetic_scores(make_plan(*arguments)).assign(**columns)


def make_estimator(*arguments, stored=NO_SCORES, committed=NO_SCORES):
    plan = make_plan(*arguments)
    return RuntimeEstimator(plan.dataset_specs, stored, committed), plan.list_cells(
        plan.fingerprints
    )


@pytest.mark.parametrize(
    ("override", "expected"),
    [("trials=8", 10 * 16 + 5 * 3), ("trials=4", 10 * 8 + 5 * 3), ("missing=none", 10 * 16)],
)
def test_total_scales_with_trials_and_counts_shared_imputation_once(override, expected):
    committed = make_timed_scores(GAIN_METHODS, fit_seconds=16.0, impute_seconds=3.0)
    estimator, cells = make_estimator(GAIN_METHODS, override, committed=committed)
    assert sum(estimator.estimate_cell_seconds(cells)) == expected


def test_fixed_method_does_not_scale_with_trials():
    committed = make_timed_scores("method=logistic-fixed", fit_seconds=16.0)
    estimator, cells = make_estimator("method=logistic-fixed", "trials=2", committed=committed)
    assert estimator.estimate_cell_seconds(cells) == [16] * 5


@pytest.mark.parametrize(("provenance", "expected"), [("cpu A", 20), ("cpu A; gpu B", 50)])
def test_stored_cpu_times_replace_committed_times(provenance, expected):
    estimator, cells = make_estimator(
        "method=ifial",
        stored=make_timed_scores("method=ifial", fit_seconds=8.0, provenance=provenance),
        committed=make_timed_scores("method=ifial", fit_seconds=20.0),
    )
    assert estimator.format_estimate(cells, worker_count=2) == f"{expected} seconds"


def test_unmeasured_budget_is_unknown_but_ordered():
    arguments = "method=[ifial,logistic]", "dataset=[kc2,kick]", "budget=paper"
    estimator, cells = make_estimator(*arguments, committed=read_committed_scores())
    assert estimator.format_estimate(cells, 1) == "unknown (no recorded times at budget=paper)"
    assert not estimator.find_slow_methods(cells, timeout=0)
    seconds = {(c.scenario.dataset, c.method.name): estimator.estimate(c) for c in cells}
    assert seconds["kc2", "logistic"] < seconds["kc2", "ifial"] < seconds["kick", "ifial"]


def test_unmeasured_method_is_reported_separately():
    committed = make_timed_scores("method=ifial", fit_seconds=8.0)
    estimator, cells = make_estimator("method=[ifial,tabm]", committed=committed)
    assert estimator.format_estimate(cells, 1) == "40 seconds, plus 5 cells with no recorded times"


@pytest.mark.parametrize("dataset", ["credit-g", "kc2", "yeast", "kick"])
def test_held_out_dataset_is_estimated_within_factor_of_two(dataset):
    scores = read_committed_scores()
    missing = "missing=none" if dataset == "kick" else "missing=mcar"
    others = scores[scores.dataset != dataset]
    estimator, cells = make_estimator(f"dataset={dataset}", missing, committed=others)
    recorded = select_scores(cells, scores)
    assert len(recorded) == len(cells)
    # Two methods share each imputation.
    expected = recorded.fit_seconds.sum() + recorded.impute_seconds.sum() / 2
    assert abs(np.log2(sum(estimator.estimate_cell_seconds(cells)) / expected)) < 1
