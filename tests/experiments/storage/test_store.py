import json
import zlib
from dataclasses import replace

import numpy as np
import pytest

from ifial.experiments.core.errors import UserError
from ifial.experiments.storage.records import Imputation, Record, Trial, decode_array
from ifial.experiments.storage.store import Store
from tests.support.commands import assert_same_scores, run_job, snapshot_directory

IDENTIFIER_COLUMNS = {"dataset": "d", "missing": "mcar", "rate": 0.3, "method": "m", "fold": 1}
IDENTIFIER_COLUMNS |= {"seed": 0, "budget": "smoke"}
RECORD = Record(
    key="k",
    identifier_columns=IDENTIFIER_COLUMNS,
    fingerprint="f",
    masked_fraction=0.25,
    impute_seconds=1.5,
    test_indices="indices",
    test_labels="labels",
    provenance={"cpu": "A"},
    trials=[Trial({"C": 0.5}, validation_losses=[0.7], loss=0.6, seconds=2.0, predictions="p")],
    scores={"1": {"best_trial": 0, "auc": 0.8, "log_loss": 0.4}},
)
FORMAT_1_RECORD = (
    b'{"format": 1, "key": "k", "labels": {"dataset": "d", "missing": "mcar", "rate": 0.3, '
    b'"method": "m", "fold": 1, "seed": 0, "budget": "smoke"}, "fingerprint": "f", '
    b'"removed_share": 0.25, "impute_seconds": 1.5, "test_rows": "indices", '
    b'"test_labels": "labels", "provenance": {"cpu": "A"}, "trials": [{"drawn": {"C": 0.5}, '
    b'"state": "complete", "curve": [0.7], "loss": 0.6, "seconds": 2.0, "device": "cpu", '
    b'"precision": null, "predictions": "p", "error": null}], '
    b'"scores": {"1": {"best_trial": 0, "auc": 0.8, "log_loss": 0.4}}'
)


def test_record_round_trips_through_format_1(tmp_path):
    Store(tmp_path).save_record(RECORD)
    checksum = b', "crc32": %d}' % zlib.crc32(FORMAT_1_RECORD)
    assert (tmp_path / "cells/k.json").read_bytes() == FORMAT_1_RECORD + checksum
    assert Store(tmp_path).load_record("k") == RECORD


def test_imputation_round_trips_through_format_1(tmp_path):
    Store(tmp_path).save_imputation("k", Imputation(np.array([0.1, 2.0]), 1.5, "cpu"))
    content = json.loads((tmp_path / "imputations/k.json").read_bytes())
    assert list(content) == ["format", "values", "seconds", "device", "crc32"]
    assert decode_array(content["values"]).tolist() == [0.1, 2.0]
    imputation = Store(tmp_path).load_imputation("k")
    assert (imputation.values.tolist(), imputation.seconds) == ([0.1, 2.0], 1.5)


def test_save_record_keeps_trials_of_concurrent_command(tmp_path):
    store = Store(tmp_path)
    store.save_record(RECORD)
    store.save_record(replace(RECORD, trials=[], scores={}))
    assert store.load_record("k") == RECORD


@pytest.mark.parametrize("second_trial_count", [1, 2])
def test_concurrent_records_are_never_mixed(second_trial_count, tmp_path):
    other_trial = replace(RECORD.trials[0], loss=0.5, predictions="q")
    scores = {str(second_trial_count): {"best_trial": 0, "auc": 0.7, "log_loss": 0.5}}
    second = replace(RECORD, trials=[other_trial] * second_trial_count, scores=scores)
    store = Store(tmp_path)
    store.save_record(RECORD)
    assert store.save_record(second) == store.load_record("k")
    assert store.load_record("k") == (RECORD if second_trial_count == 1 else second)


@pytest.mark.parametrize(
    "corrupt",
    [
        lambda content: content[:100],
        lambda content: bytes(len(content)),
        lambda content: b'{"format": 1}',
        lambda content: content.replace(b'"log_loss": ', b'"log_loss": -'),
    ],
    ids=["truncated", "zeroed", "emptied", "altered"],
)
def test_corrupt_record_is_reported_and_recomputed(corrupt, tmp_path, caplog):
    expected = run_job(tmp_path, "method=logistic-fixed")
    path = next(tmp_path.glob("cells/*.json"))
    path.write_bytes(corrupt(path.read_bytes()))
    assert_same_scores(run_job(tmp_path, "method=logistic-fixed"), expected)
    assert path.name in caplog.text


def test_newer_format_is_rejected_unmodified(tmp_path):
    (tmp_path / "cells").mkdir()
    (tmp_path / "cells/k.json").write_text(json.dumps({"format": 99}))
    snapshot = snapshot_directory(tmp_path)
    with pytest.raises(UserError, match="format 99"):
        run_job(tmp_path, "method=logistic-fixed")
    assert snapshot_directory(tmp_path) == snapshot


def test_foreign_scores_file_is_not_overwritten(tmp_path):
    (tmp_path / "scores.csv").write_text("student,grade")
    with pytest.raises(UserError, match="would overwrite"):
        run_job(tmp_path, "method=logistic-fixed")
    assert (tmp_path / "scores.csv").read_text() == "student,grade"
