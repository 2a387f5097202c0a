from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from ifial.experiments.data.splits import make_split
from ifial.experiments.evaluation import cell_tuner, imputation
from ifial.experiments.evaluation.cell_tuner import CellTuner, tune_cells
from ifial.experiments.evaluation.search import Search
from ifial.experiments.evaluation.trials import is_trial_error
from ifial.experiments.methods.factory import build_estimator
from ifial.experiments.storage.records import decode_array
from ifial.experiments.storage.store import Store
from tests.experiments.evaluation.tuning import drop_seconds, make_dataset, tune_cell
from tests.support.commands import (
    add_instrumented_methods,
    assert_same_scores,
    make_failing_method,
    make_plan,
    make_smoke_cells,
    run_job,
)


def make_tuner(cell, directory):
    return CellTuner(cell, make_split(make_dataset(), cell.scenario, 0), Store(directory), "cpu")


def make_failing_cell(failure_mode, directory):
    method = make_failing_method(failure_mode, space={"max_depth": {"choices": [1, 3]}})
    override = add_instrumented_methods(directory, {failure_mode: method})
    return make_smoke_cells(override, "method=[]", "trials=6")[0]


@pytest.mark.parametrize("sampler", ["random", "tpe"])
def test_higher_trial_count_resumes_from_stored_trials(sampler, tmp_path):
    short_cell, long_cell = (
        make_smoke_cells("method=mia-xgboost", f"sampler={sampler}", f"trials={count}")[0]
        for count in (5, 9)
    )
    first = tune_cell(short_cell, tmp_path / "resumed")
    resumed = tune_cell(long_cell, tmp_path / "resumed")
    uninterrupted = tune_cell(long_cell, tmp_path / "uninterrupted")
    assert resumed.trials[:5] == first.trials
    assert drop_seconds(resumed) == drop_seconds(uninterrupted)
    assert resumed.scores == first.scores | uninterrupted.scores


def test_overlapping_trials_equal_sequential_trials(tmp_path):
    cell = make_smoke_cells("method=mia-xgboost", "budget.prune=false", "trials=4")[0]
    tuner = make_tuner(cell, tmp_path / "overlapping")
    trials = [tuner.ask() for _ in range(4)]
    for pending in reversed(trials):
        pending.classifier.fit(**pending.fit_arguments)
    with pytest.raises(RuntimeError, match="Expected trial 0, got trial 1"):
        tuner.tell(trials[1], fit_seconds=0)
    for pending in trials:
        tuner.tell(pending, fit_seconds=0)
    assert drop_seconds(tuner.record) == drop_seconds(tune_cell(cell, tmp_path / "sequential"))


@pytest.mark.parametrize("arguments", [[], ["budget.prune=false", "sampler=tpe"]])
def test_overlapping_trials_are_rejected_with_pruning_or_tpe(arguments, tmp_path):
    tuner = make_tuner(make_smoke_cells("method=mia-xgboost", *arguments)[0], tmp_path)
    tuner.ask()
    with pytest.raises(RuntimeError, match="trial 1 needs trial 0"):
        tuner.ask()


def test_lowest_validation_loss_is_scored_and_pruning_follows_median(tmp_path):
    record = tune_cell(make_smoke_cells("method=mia-lightgbm", "trials=12")[0], tmp_path)
    assert (record.trials[0].params, record.trials[0].state) == ({}, "complete")
    assert "pruned" in {trial.state for trial in record.trials}
    best_index = np.argmin([trial.loss or np.inf for trial in record.trials])
    assert record.scores["12"]["best_trial"] == best_index
    probabilities = decode_array(record.trials[best_index].predictions)[:, 1]
    expected_auc = roc_auc_score(decode_array(record.test_labels), probabilities)
    assert record.scores["12"]["auc"] == pytest.approx(expected_auc, abs=1e-14)
    for index, trial in enumerate(record.trials[1:], start=1):
        checkpoint = len(trial.validation_losses) - 1
        completed = [other for other in record.trials[:index] if other.state == "complete"]
        median = np.median([other.validation_losses[checkpoint] for other in completed])
        assert (trial.state == "pruned") == (trial.validation_losses[-1] > median)


def test_sampled_parameters_depend_only_on_space_dataset_and_seed():
    def sample_params(*arguments):
        cells = make_plan("budget=paper", *arguments).list_cells({"kc1": "", "kc2": ""})
        return {tuple(Search(cell).ask(1).params.items()) for cell in cells}

    params = sample_params("dataset=kc2", "method=[ifial,am-ftt,gain-ftt]", "rate=[0.1,0.5]")
    assert len(params) == 1
    assert params != sample_params("dataset=kc1", "method=ifial")
    assert params != sample_params("dataset=kc2", "method=ifial", "seed=1")


@pytest.mark.parametrize("stack_size", [1, 2])
def test_diverged_trial_is_skipped(stack_size, tmp_path):
    cells = make_smoke_cells("method=am-ftt", "budget.transformer.settings.learning_rate=1e30")
    splits = [make_split(make_dataset(), cell.scenario, cell.fold) for cell in cells[:stack_size]]
    tune_cells(cells[:stack_size], splits, Store(tmp_path), "cpu")
    record = Store(tmp_path).load_record(cells[stack_size - 1].key)
    assert [trial.state for trial in record.trials] == ["diverged", "complete"]
    assert record.scores["2"]["best_trial"] == 1


def test_failed_trial_is_recorded_and_skipped(tmp_path, caplog):
    record = tune_cell(make_failing_cell("raise", tmp_path), tmp_path / "out")
    assert record.trials[record.scores["6"]["best_trial"]].params == {"max_depth": 3}
    assert record.trials[0].state == "failed"
    assert "mine.py" in record.trials[0].error
    assert "A trial of raise failed" in caplog.text


def test_memory_error_fails_cell(tmp_path):
    with pytest.raises(MemoryError):
        tune_cell(make_failing_cell("memory", tmp_path), tmp_path / "out")


def test_fixed_method_is_one_fit_on_training_and_validation_rows(tmp_path):
    cell = make_smoke_cells("method=logistic-fixed", "trials=5")[0]
    split = make_split(make_dataset(), cell.scenario, 0)
    (trial,) = tune_cell(cell, tmp_path, split).trials
    indices = np.union1d(split.train, split.validation)
    model = build_estimator(cell.method.classifier, {}, len(indices), 0, "cpu")
    model.fit(split.features.iloc[indices], split.labels[indices])
    expected = model.predict_proba(split.features.iloc[split.test])
    assert decode_array(trial.predictions) == pytest.approx(expected)


def test_stored_imputation_is_reused_by_another_method(tmp_path, monkeypatch):
    gbt_cell, ftt_cell = make_smoke_cells("method=[mice-gbt,mice-ftt]")[:2]
    expected = tune_cell(ftt_cell, tmp_path / "separate")
    tune_cell(gbt_cell, tmp_path / "shared")
    monkeypatch.delattr(imputation, "build_estimator")
    assert tune_cell(ftt_cell, tmp_path / "shared").scores == expected.scores


def test_two_writers_score_the_trials_that_were_stored_first(tmp_path):
    cell = make_smoke_cells("method=logistic", "trials=3")[0]
    tuners = [make_tuner(cell, tmp_path) for _ in range(2)]
    for index in range(3):
        # The writers alternate in finishing first, and the second one's fits differ.
        for position, tuner in enumerate(tuners if index % 2 else tuners[::-1]):
            pending = tuner.ask()
            pending.classifier.set_params(C=1e-4 if position else 0.1 + index)
            pending.classifier.fit(**pending.fit_arguments)
            tuner.tell(pending, fit_seconds=100 * position)
    for tuner in tuners:
        tuner.save_scores()
    record = Store(tmp_path).load_record(cell.key)
    assert [trial.seconds < 100 for trial in record.trials] == [True] * 3
    probabilities = decode_array(record.trials[record.scores["3"]["best_trial"]].predictions)
    expected = roc_auc_score(decode_array(record.test_labels), probabilities[:, 1])
    assert record.scores["3"]["auc"] == pytest.approx(expected, abs=1e-14)


def test_resumed_cell_records_each_platform(tmp_path, monkeypatch):
    for trial_count, processor in ((2, "A"), (4, "B")):
        monkeypatch.setattr(cell_tuner, "get_provenance", lambda _, name=processor: {"cpu": name})
        tune_cell(make_smoke_cells("method=logistic", f"trials={trial_count}")[0], tmp_path)
    assert Store(tmp_path).load_scores().provenance.tolist() == ["cpu A", "cpu A + cpu B"]


def test_fixed_method_is_fitted_once_for_all_budgets(tmp_path, monkeypatch):
    run_job(tmp_path, "method=logistic-fixed")
    monkeypatch.setattr(CellTuner, "ask", lambda tuner: pytest.fail("A trial was run."))
    scores = run_job(tmp_path, "method=logistic-fixed", "budget=paper")
    aucs = scores.pivot(index="fold", columns="budget", values="auc")
    assert aucs.paper.tolist() == aucs.smoke.tolist()


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("allocation_ratio must be positive", True),
        ("column 'barracuda' has no allocated category", True),
        ("std::bad_alloc", False),
        ("DefaultCPUAllocator: can't allocate memory: you tried to allocate 8 bytes", False),
        ("CUDA error: CUBLAS_STATUS_ALLOC_FAILED", False),
        ("can't start new thread", False),
    ],
)
def test_only_resource_errors_stop_the_search(message, expected):
    assert is_trial_error(RuntimeError(message)) == expected


def test_fold_stack_scores_do_not_depend_on_selection_or_interruption(tmp_path):
    arguments = ("method=[ifial,median-ftt]", "trials=4")
    expected = run_job(tmp_path / "whole", *arguments)

    keys = expected.key[expected.fold == 3]
    assert_same_scores(run_job(tmp_path / "one", *arguments, f"cell=[{','.join(keys)}]"), expected)

    # As if the run had been killed between two folds' writes of trial 1.
    for key, trial_count in zip(expected.key, [2, 2, 1, 1, 1] * 2, strict=True):
        record = Store(tmp_path / "whole").load_record(key)
        partial_record = replace(record, trials=record.trials[:trial_count], scores={})
        Store(tmp_path / "killed").save_record(partial_record)
    assert_same_scores(run_job(tmp_path / "killed", *arguments), expected)
