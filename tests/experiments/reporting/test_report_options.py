"""Properties that every output of the full report has, under each option."""

import re
from dataclasses import replace

import pandas as pd
import pytest

from ifial.experiments.reporting import registry
from ifial.experiments.reporting.metrics import Metric
from ifial.experiments.reporting.tables.columns import Bold
from ifial.experiments.reporting.tables.table import Table
from tests.support.commands import make_plan
from tests.support.scores import add_imputer_variants, list_texts, make_report_data

OUTPUTS_WITHOUT_CLASSIFIER_SCORES = {"table1", "table6", "figure6", "imputation-mcar"}


@pytest.fixture(scope="module")
def data():
    plan = make_plan(
        *("dataset=[kc2,diabetes,credit-g,hepatitis]", "method=[ifial,am-ftt,mice-gbt]"),
        *("missing=[mcar,none]", "rate=0.3", "test_missing=mnar", "seed=[0,1]"),
    )
    return make_report_data(add_imputer_variants(plan))


def build_report(data):
    return registry.build_outputs(["report"], data)[0]


@pytest.fixture(scope="module")
def auc_outputs(data):
    return build_report(data)


@pytest.fixture(scope="module")
def brier_outputs(data):
    return build_report(replace(data, metric=Metric("brier"), has_footer=False))


@pytest.fixture(scope="module")
def brier_texts(brier_outputs):
    return {stem: "\n".join(list_texts(output)) for stem, output in brier_outputs.items()}


def test_report_by_a_decreasing_function_of_auc_has_the_same_ranks_and_tests(
    auc_outputs, brier_outputs
):
    assert auc_outputs.keys() - brier_outputs.keys() == {"published-none", "auc-against-trials"}
    for stem, actual in brier_outputs.items():
        if isinstance(actual, Table):
            expected, pattern = auc_outputs[stem], "method|rank|place|wins|beaten|p_holm|friedman"
            pd.testing.assert_frame_equal(
                actual.values.filter(regex=pattern), expected.values.filter(regex=pattern), obj=stem
            )
            actual_bold, expected_bold = (
                [isinstance(entry, Bold) for entry in list_texts(table) if entry not in table.notes]
                for table in (actual, expected)
            )
            assert actual_bold == expected_bold, stem
    for stem in ("figure3-mcar", "critical-difference-mcar"):
        actual, expected = (list_texts(item[stem])[:-1] for item in (brier_outputs, auc_outputs))
        assert [text.replace("Brier score", "AUC") for text in actual] == expected


def test_report_by_brier_score_names_it_in_every_output(brier_texts):
    unnamed = {stem for stem, text in brier_texts.items() if "Brier score" not in text}
    assert unnamed == OUTPUTS_WITHOUT_CLASSIFIER_SCORES
    assert all("leaderboard" in stem for stem, text in brier_texts.items() if "AUC" in text)


def test_report_without_footer_omits_the_run_metadata(auc_outputs, brier_texts):
    assert "seed: 0, 1;" in auc_outputs["table2"].notes[-1]
    assert not [stem for stem, text in brier_texts.items() if "Budget:" in text]


def test_report_marks_and_explains_a_transductive_method_wherever_it_appears(brier_texts):
    texts = {stem: text for stem, text in brier_texts.items() if "joint" in text}
    assert brier_texts.keys() - texts.keys() == {"table1", "table6", "figure5", "figure6"}
    for stem, text in texts.items():
        assert text.count("joint") == text.count("joint†"), stem
        assert "†Transductive" in text, stem


def test_report_lists_an_imputer_alone_only_in_the_imputation_table(brier_texts):
    assert [stem for stem, text in brier_texts.items() if "lonely" in text] == ["imputation-mcar"]


def test_report_with_shifts_has_the_ordinary_tables_of_a_run_without_them():
    overrides = "dataset=[kc1,kc2,yeast]", "method=[ifial,am-ftt,mice-gbt]", "rate=[0.1,0.5]"

    def get_auc(cell):
        return 0.9 - cell.scenario.rate * len(cell.method.name) / 10

    expected, actual = (
        build_report(make_report_data(make_plan(*overrides, *shift), auc=get_auc))
        for shift in ([], ["test_rate=[0.1,0.7]"])
    )
    assert all(stem.startswith("robustness") for stem in actual.keys() - expected.keys())
    for stem, output in expected.items():
        assert actual[stem].render_text() == output.render_text()


def test_report_by_an_imputation_metric_ranks_only_methods_with_an_imputer(data):
    table = build_report(replace(data, metric=Metric("imputation_rmse")))["leaderboard-mcar"]
    assert table.values.method.tolist() == ["lonely", "mice-gbt", "joint"]


@pytest.mark.parametrize("fold_count", [1, 3])
def test_report_with_other_folds_names_them_and_skips_an_undefined_one(fold_count):
    plan = make_plan("dataset=kc1", "method=[ifial,mice-gbt]", "missing=[none,mcar]")
    spec = replace(plan.dataset_specs[0], fold_count=fold_count, split="by site (ward)")
    plan = replace(plan, dataset_specs=[spec])
    data = make_report_data(plan, auc=lambda cell: [0.5, float("nan"), 1][cell.fold])
    outputs, _ = registry.build_outputs(["report"], data)
    assert outputs["table7"].values.auc.tolist() == [0.5 if fold_count == 1 else 0.75] * 2
    text = outputs["table7"].render_markdown()
    assert f"folds: {fold_count} by site (ward)" in text
    assert ("standard deviation" in text) == (fold_count > 1)
    assert not any(re.search(r"\bnan\b", output.render_text()) for output in outputs.values())
