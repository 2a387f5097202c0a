import pytest

from ifial.experiments.cli.main import compose_config
from ifial.experiments.core.errors import UserError
from ifial.experiments.planning.plan import read_plan
from tests.support.commands import make_plan

METHODS = {"mice-gbt", "mice-ftt", "mia-xgboost"}


def test_lists_give_cartesian_product_with_one_unmasked_scenario():
    plan = make_plan(
        "dataset=[kc1,kc2]", "missing=[mar,none]", "rate=[0.1,0.5,0.1]", "method=ifial"
    )
    cells = plan.list_cells(plan.fingerprints)
    assert len({cell.key for cell in cells}) == len(cells) == 30
    scenarios = {tuple(cell.identifier_columns.values())[:3] for cell in cells}
    masks = [("mar", 0.1), ("mar", 0.5), ("none", 0)]
    assert scenarios == {(dataset, *mask) for dataset in ("kc1", "kc2") for mask in masks}


@pytest.mark.parametrize(
    ("override", "expected"),
    [
        ("trials=3", set()),
        ("device=cpu", set()),
        ("budget.mice.settings.n_rounds=7", {"mice-gbt", "mice-ftt"}),
        ("budget.xgboost.space.max_depth.high=7", {"mia-xgboost"}),
        ("revision.gbt=99", {"mice-gbt"}),
        ("seed=1", METHODS),
        ("rate=0.2", METHODS),
        ("sampler=tpe", METHODS),
        ("missing.mcar.revision=99", METHODS),
    ],
)
def test_override_changes_only_keys_that_depend_on_it(override, expected):
    methods = f"method=[{','.join(sorted(METHODS))}]"
    plans = make_plan(methods), make_plan(methods, override)
    pairs = zip(*(plan.list_cells(plan.fingerprints) for plan in plans), strict=True)
    assert {before.method.name for before, after in pairs if before.key != after.key} == expected


def test_rate_without_mechanism_is_rejected():
    arguments = ["missing=none", "rate=0.5"]
    with pytest.raises(UserError, match=r"rate=0\.5 requires missing="):
        read_plan(compose_config(*arguments), ["ifial", *arguments])
    assert (
        read_plan(
            compose_config("experiment=table2", "missing=none"), ["ifial"]
        ).mechanism_rate_pairs[0][1]
        == 0
    )


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["dataset=file"], ["none"]),
        (["dataset=file", "missing=mnar"], ["mnar"]),
        (["dataset=file", "experiment=table2"], ["mcar"]),
        (["dataset=kc2"], ["mcar"]),
    ],
)
def test_user_file_is_masked_only_on_request(arguments, expected):
    assert list(compose_config(*arguments)["missing"]) == expected


def test_seed_list_gives_cells_of_each_seed():
    plans = [make_plan("method=ifial", f"seed={seed}") for seed in ("[3,1,3]", 3, 1)]
    pooled, *separate = ([cell.key for cell in p.list_cells(p.fingerprints)] for p in plans)
    assert pooled == separate[0] + separate[1]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["test_rate=[0.3,0.5]"], [("mcar", 0.5)]),
        (["rate=0.2", "test_missing=[mcar,mar,none]"], [("mar", 0.2), ("none", 0)]),
        (["missing=none", "test_missing=block"], [("block", 0.3)]),
    ],
)
def test_shifts_default_to_training_condition_and_omit_it(arguments, expected):
    plan = make_plan("method=ifial", *arguments)
    shifts = plan.list_cells(plan.fingerprints)[0].scenario.shifts
    assert [(shift.mechanism.name, shift.rate) for shift in shifts] == expected


@pytest.mark.parametrize(
    ("arguments", "pattern"),
    [
        (["seed=[]"], "seed is empty"),
        (["metric=f1"], "metric must be one of auc"),
        (["metric=imputation_rmse", "method=ifial"], "requires an imputer"),
        (["missing=none", "test_rate=0.5"], "requires test_missing"),
        (["test_missing=mcr"], "Did you mean 'mcar'"),
        (["missing=none", "missing_columns=age"], "requires a mechanism"),
        (["missing=file"], "requires missing.path"),
        (["transductive=true"], "requires a user-defined imputer"),
    ],
)
def test_option_without_effect_or_with_invalid_value_is_rejected(arguments, pattern):
    with pytest.raises(UserError, match=pattern):
        make_plan(*arguments)


@pytest.mark.parametrize("override", ["seed=[0,1]", "metric=brier", "test_rate=0.5"])
def test_new_axes_do_not_write_to_committed_tables(override):
    assert str(make_plan(override).report_directory) == "results/runs"


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        (["experiment=seeds"], "results/seeds"),
        (["experiment=shift"], "results/shift"),
        (["experiment=shift", "metric=brier"], "results/runs/shift"),
        (["experiment=seeds", "out=mine"], "mine/seeds"),
    ],
)
def test_experiment_with_subdirectory_leaves_main_tables_unchanged(overrides, expected):
    assert str(make_plan(*overrides).report_directory) == expected
