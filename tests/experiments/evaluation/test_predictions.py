import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from ifial.experiments.api import compare
from ifial.experiments.core.errors import UserError
from ifial.experiments.evaluation.predictions import load_out_of_fold
from ifial.experiments.storage.store import Store
from tests.experiments.evaluation.tuning import make_dataset, tune_cell
from tests.support.commands import make_smoke_cells, run_job
from tests.support.tables import make_classification_table

FEATURES, LABELS = make_classification_table(100)
TABLE = FEATURES.assign(outcome=np.array(["=ill", "well"])[LABELS])
TABLE.loc[[0, 7], "outcome"] = None


def test_out_of_fold_predictions_cover_each_row_once(tmp_path):
    cells = make_smoke_cells("method=logistic")
    with pytest.raises(UserError, match="no predictions of logistic on fold 0"):
        load_out_of_fold(Store(tmp_path), cells)
    expected = [tune_cell(cell, tmp_path).scores["2"]["auc"] for cell in cells]
    result = load_out_of_fold(Store(tmp_path), cells)
    assert result.row_indices.tolist() == list(range(200))
    assert result.labels.tolist() == make_dataset().labels.tolist()
    masks = (result.folds == fold for fold in range(5))
    aucs = [roc_auc_score(result.labels[m], result.probabilities[m, 1]) for m in masks]
    assert aucs == pytest.approx(expected, abs=1e-14)


def test_export_has_file_rows_and_escaped_labels(tmp_path):
    TABLE.to_csv(tmp_path / "table.csv", index=False)
    arguments = "dataset=file", f"dataset.path={tmp_path}/table.csv", "dataset.target=outcome"
    arguments += "method=logistic-fixed", f"predictions={tmp_path}/predictions.csv"
    run_job(tmp_path / "out", *arguments)
    exported = pd.read_csv(tmp_path / "predictions.csv", index_col="row")
    assert exported.label.to_dict() == TABLE.outcome.dropna().replace("=ill", "'=ill").to_dict()
    assert (exported.prediction == "well").equals(exported.probability_well > 0.5)
    content = (tmp_path / "predictions.csv").read_bytes()
    (tmp_path / "predictions.csv").unlink()
    run_job(tmp_path / "out", *arguments, "compute=false")
    assert (tmp_path / "predictions.csv").read_bytes() == content


def test_compare_predictions_have_index_labels_and_reproduce_every_score():
    table = TABLE.set_axis([f"p{99 - index}" for index in range(100)])
    options = {"missing": "mcar", "test_rate": 0.6, "seed": [0, 1], "workers": 0}
    scores, predictions = compare(
        table, "outcome", None, "logistic-fixed", return_predictions=True, **options
    )
    assert predictions.label.tolist() == table.outcome[predictions.row].tolist()
    groups = predictions.groupby(["fold", "seed", "test_rate"])
    aucs = [roc_auc_score(rows.label == "well", rows.probability_well) for _, rows in groups]
    assert (len(aucs), aucs) == (20, pytest.approx(scores.auc.tolist(), abs=1e-14))


def test_export_does_not_overwrite_other_file(tmp_path):
    (path := tmp_path / "patients.csv").write_text("age,outcome")
    with pytest.raises(UserError, match="would overwrite"):
        run_job(tmp_path / "out", f"predictions={path}")
    assert path.read_text() == "age,outcome"
    assert not (tmp_path / "out").exists()
