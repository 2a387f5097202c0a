import pytest

from ifial.experiments.evaluation.estimator_checks import (
    find_contract_violations,
    make_synthetic_dataset,
)
from tests.support.commands import make_plan, run_cli, write_user_methods

LOGISTIC = {
    "estimator": "mine.py:make_logistic_pipeline",
    "space": {"logisticregression__tol": {"low": 0.001, "high": 0.1}},
}
XGBOOST = {"estimator": "xgboost.XGBClassifier", "settings": {"n_estimators": 3}}
INVALID_SPACE = {"quantile": {"low": 2.0, "high": 3.0}}


def make_imputer_entry(class_name, **options):
    return {"imputer": {"estimator": f"mine.py:{class_name}", **options}, "classifier": "gbt"}


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        (make_imputer_entry("QuantileImputer"), None),
        (make_imputer_entry("ModeImputer", input="table"), None),
        ({"imputer": {"estimator": "sklearn.impute.KNNImputer"}, "classifier": LOGISTIC}, None),
        ({"classifier": XGBOOST}, None),
        (make_imputer_entry("RefittingImputer"), "refits in transform"),
        (make_imputer_entry("StatefulImputer"), "refits in transform"),
        (make_imputer_entry("ForwardFillImputer"), "refits in transform"),
        (make_imputer_entry("RescalingImputer"), "modifies observed values"),
        (make_imputer_entry("IdentityImputer"), "returns NaN"),
        (make_imputer_entry("ColumnDroppingImputer"), "returns shape"),
        (make_imputer_entry("UnseededImputer"), "seed"),
        (make_imputer_entry("QuantileImputer", settings={"quantil": 1}), "mean 'quantile'"),
        (make_imputer_entry("QuantileImputer", space=INVALID_SPACE), "ValueError"),
        ({"classifier": LOGISTIC}, "contains NaN"),
        ({"classifier": {"estimator": "sklearn.svm.LinearSVC"}}, "has no predict_proba"),
    ],
)
def test_find_contract_violations_reports_cause(entry, expected, tmp_path):
    plan = make_plan(f"add={write_user_methods(tmp_path, {'mine': entry})}", "method=[]")
    cell = plan.list_cells(plan.fingerprints)[-1]
    violations = find_contract_violations(cell, make_synthetic_dataset()).values()
    assert [expected in message for message in violations] == ([True] if expected else [])


def test_check_command_reports_each_method_and_fails(tmp_path):
    class_names = {"good": "QuantileImputer", "bad": "RescalingImputer"}
    entries = {name: make_imputer_entry(class_name) for name, class_name in class_names.items()}
    write_user_methods(tmp_path, entries)
    result = run_cli("check", "mine.yaml", cwd=tmp_path)
    assert result.stdout == "good: ok\nbad, imputer: transform modifies observed values.\n"
    assert result.returncode == 1
