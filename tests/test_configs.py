"""The packaged methods and budgets: every setting reaches its estimator and has an effect."""

import json

import numpy as np
import pytest

from ifial import IFIALClassifier
from ifial.baselines import GBTClassifier, MIAXGBoostClassifier
from ifial.experiments.evaluation.search import Search
from ifial.experiments.methods import factory
from ifial.experiments.planning import plan as plan_module
from tests.support.cohort import make_cohort
from tests.support.commands import ROOT, make_plan, make_smoke_cells
from tests.support.tables import add_missing_values, make_classification_table

BUDGETS = sorted(path.stem for path in ROOT.glob("configs/budget/*.yaml"))
LIGHTGBM_ALIASES = {
    "min_child_samples": "min_data_in_leaf",
    "subsample": "bagging_fraction",
    "subsample_freq": "bagging_freq",
    "colsample_bytree": "feature_fraction",
    "reg_alpha": "lambda_l1",
    "reg_lambda": "lambda_l2",
    "min_split_gain": "min_gain_to_split",
}
PRACTICAL_ONLY = {"practical", "ifial-fixed", "catboost-fast"}
ALL_METHODS = "method=[all,ifial-interleaved,rivals,ifial-plus]"


def perturb_setting(value):
    return value + 1 if isinstance(value, int) else value / 2 or 0.5


def get_library_params(model):
    if isinstance(model, GBTClassifier):
        return model.model_.get_params()
    if isinstance(model, MIAXGBoostClassifier):
        learner = json.loads(model.model_.save_config())["learner"]
        return learner["gradient_booster"]["tree_train_param"]
    model.model_.model_from_string(model.model_.model_to_string())
    params = model.model_._get_loaded_param()
    return params | {alias: params[name] for alias, name in LIGHTGBM_ALIASES.items()}


def test_groups_have_sizes_of_paper():
    assert [len(make_plan(f"method={name}").methods) for name in ("main", "all")] == [12, 15]
    assert [len(make_plan(f"dataset={name}").dataset_specs) for name in ("complete", "all")] == [
        13,
        17,
    ]


@pytest.mark.parametrize("is_installed", [False, True])
def test_file_defaults_to_practical_methods(is_installed, tmp_path, monkeypatch):
    monkeypatch.setattr(plan_module, "find_spec", lambda name: is_installed)
    make_cohort().to_csv(path := tmp_path / "cohort.csv", index=False)
    options = "dataset=file", f"dataset.path={path}", "dataset.target=outcome"
    plan = make_plan(*options)
    assert len(plan.methods) == 6 + is_installed
    assert plan.skipped_methods == ({} if is_installed else {"catboost-fast": "catboost"})
    assert (plan.trial_count, plan.highlight) == (1, "ifial-plus")
    assert len(make_plan(*options, "method=main").methods) == 12


def test_fixed_ifial_is_first_trial_of_laptop_budget():
    fixed, tuned = (
        factory.build_estimator(method.classifier, {}, 3000, 0, "cpu").get_params()
        for method in make_plan("method=[ifial-fixed,ifial]").methods
    )
    assert fixed == tuned


def test_every_method_file_is_in_some_experiment():
    names = {path.stem for path in ROOT.glob("configs/method/*")} - {"main", "all", "rivals"}
    plans = make_plan("experiment=report"), make_plan("experiment=imputers")
    actual = {method.name for plan in plans for method in plan.methods}
    assert actual == names - PRACTICAL_ONLY - {"imputers"}


@pytest.mark.parametrize("methods", ["others", "catboost"])
@pytest.mark.parametrize("budget", BUDGETS)
def test_every_setting_and_sampled_parameter_reaches_its_estimator(budget, methods):
    for cell in make_plan(f"budget={budget}", ALL_METHODS).list_cells({"credit-g": ""}):
        if cell.fold or ("catboost" in cell.method.name) != (methods == "catboost"):
            continue
        sampled = Search(cell).ask(1).params
        assert sampled.keys() == cell.method.classifier.space.keys()
        for spec, params in ((cell.method.classifier, sampled), (cell.method.imputer, {})):
            if spec:
                factory.validate_spec(spec)
                expected = {k: factory.scale_setting(v, 700) for k, v in spec.settings.items()}
                actual = factory.build_estimator(spec, params, 700, 4, "cpu").get_params()
                assert actual.items() >= (expected | params).items()
                assert actual.get("random_state", 4) == 4


@pytest.mark.parametrize("budget", BUDGETS)
def test_all_transformers_share_one_search_space(budget):
    methods = make_plan(f"budget={budget}", ALL_METHODS).methods
    transformers = [m for m in methods if ("ftt" in m.name or "ifial" in m.name) and not m.fixed]
    spaces = [method.classifier.space for method in transformers]
    assert spaces == [spaces[0]] * 10


def test_fixed_methods_do_not_depend_on_budget():
    smoke, paper = (make_plan(f"budget={name}", ALL_METHODS).methods for name in ("smoke", "paper"))
    assert [a == b for a, b in zip(smoke, paper, strict=True) if a.fixed] == [True] * 7


@pytest.mark.parametrize("method", ["mice-gbt", "gain-gbt", "diffputer-gbt"])
def test_every_imputer_setting_changes_result(method):
    spec = make_smoke_cells(f"method={method}")[0].method.imputer
    X = add_missing_values(make_classification_table(600)[0])

    def impute_table(params):
        return factory.build_estimator(spec, params, 600, 0, "cpu").fit_transform(X)

    reference = impute_table({})
    for name, value in spec.settings.items():
        assert not impute_table({name: perturb_setting(value)}).equals(reference), name


def test_every_searched_transformer_parameter_changes_result():
    X, y = make_classification_table(100)
    settings = {"hidden_dim": 8, "max_epochs": 2, "steps_per_epoch": 2, "weight_decay": 0.1}
    model = IFIALClassifier(**settings, random_state=0)
    reference = model.fit(X, y).predict_proba(X)
    alternatives = {"n_heads": 2, "hidden_dim": 16, "activation": "gelu", "batch_size": 16}
    alternatives["warmup_ratio"] = 1.0
    for name in make_plan("method=ifial").methods[0].classifier.space:
        value = alternatives.get(name) or perturb_setting(getattr(model, name))
        variant = IFIALClassifier(**model.get_params() | {name: value}).fit(X, y)
        assert not np.array_equal(variant.predict_proba(X), reference), name


@pytest.mark.parametrize("method", ["median-gbt", "mia-xgboost", "mia-lightgbm"])
def test_every_searched_booster_parameter_reaches_its_library(method):
    cell = make_smoke_cells(f"method={method}")[0]
    params = Search(cell).ask(1).params | {"n_estimators": 3}
    model = factory.build_estimator(cell.method.classifier, params, 200, 0, "cpu")
    assert model.fit(*make_classification_table(200)).best_round_ <= params.pop("n_estimators")
    actual = get_library_params(model)
    assert {name: float(actual[name]) for name in params} == pytest.approx(params, rel=1e-4)
