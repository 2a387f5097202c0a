"""Complete runs with the user methods of a YAML file."""

import pytest
from sklearn.metrics import roc_auc_score

from ifial.experiments.core.errors import UserError
from ifial.experiments.data.datasets import load_dataset
from ifial.experiments.data.splits import make_split
from ifial.experiments.storage.scores_csv import write_scores
from tests.support.commands import SMOKE_OVERRIDES, make_plan, run_job, write_user_methods
from tests.support.scores import make_synthetic_scores
from tests.support.user_estimators import make_logistic_pipeline


def write_imputer_method(directory, method_name, class_name="QuantileImputer"):
    entry = {"imputer": {"estimator": f"mine.py:{class_name}"}, "classifier": "gbt"}
    return f"add={write_user_methods(directory, {method_name: entry})}"


def test_tuned_user_method_matches_direct_computation(tmp_path):
    entry = {
        "imputer": {
            "estimator": "mine.py:QuantileImputer",
            "space": {"quantile": {"low": 0.1, "high": 0.9}},
        },
        "classifier": {
            "estimator": "mine.py:make_logistic_pipeline",
            "space": {"logisticregression__tol": {"low": 0.001, "high": 0.5, "log": True}},
        },
    }
    override = f"add={write_user_methods(tmp_path, {'mine': entry})}"
    scores = run_job(tmp_path / "out", override, "method=[]", "trials=6")
    assert scores.best_trial.max() > 0
    plan = make_plan(*SMOKE_OVERRIDES, "method=ifial")
    for row, cell in zip(scores.itertuples(), plan.list_cells(plan.fingerprints), strict=True):
        assignments = row.settings.split() if row.best_trial else []
        params = {name: float(value) for name, value in (item.split("=") for item in assignments)}
        split = make_split(load_dataset(plan.dataset_specs[0]), cell.scenario, cell.fold)
        X, y = split.features, split.labels
        X = X.fillna(X.iloc[split.train].quantile(params.pop("imputer.quantile", 0.5)))
        model = make_logistic_pipeline().set_params(**params)
        model.fit(X.iloc[split.train], y[split.train])
        probabilities = model.predict_proba(X.iloc[split.test])
        auc = roc_auc_score(y[split.test], probabilities, multi_class="ovr", average="weighted")
        assert row.auc == pytest.approx(auc, abs=2e-3)


def test_user_method_is_ranked_against_committed_scores(committed_path, tmp_path, capsys):
    write_scores(committed_path, make_synthetic_scores(make_plan(*SMOKE_OVERRIDES)))
    override = write_imputer_method(tmp_path, "a_b & <c>")
    assert set(run_job(tmp_path / "out", override).method) == {"a_b & <c>"}
    output = capsys.readouterr().out
    assert "AUC minus a_b & <c>'s" in output
    assert output.count(" ± 0.") == 13
    assert make_plan("experiment=table2", override).report_directory == make_plan().output_directory


@pytest.mark.parametrize("class_name", ["RefittingImputer", "RescalingImputer", "IdentityImputer"])
def test_run_with_invalid_imputer_stores_nothing(class_name, tmp_path):
    with pytest.raises(UserError, match="transform"):
        run_job(tmp_path / "out", write_imputer_method(tmp_path, "mine", class_name), "method=[]")
    assert not (tmp_path / "out").exists()


def test_user_method_with_builtin_name_is_rejected(tmp_path):
    with pytest.raises(UserError, match="'ifial'"):
        make_plan(write_imputer_method(tmp_path, "ifial"))
