import pandas as pd

from ifial.experiments.reporting.console import (
    format_pending_cells,
    format_ranked_tables,
    rank_methods,
)
from tests.support.commands import make_plan
from tests.support.scores import add_imputer_variants, make_synthetic_scores


def make_scores():
    auc = {"ifial": 0.7, "am-ftt": 0.8, "mia-xgboost": 0.7}
    plan = make_plan("method=[ifial,am-ftt,mia-xgboost]")
    return make_synthetic_scores(plan, lambda cell: auc[cell.method.name] + cell.fold / 100)


def parse_rows(text):
    return [" ".join(line.split()) for line in text.splitlines()[4:]]


def test_ranked_table_sorts_by_rank_and_subtracts_the_highlighted_method():
    assert parse_rows(format_ranked_tables(make_scores(), "ifial")) == [
        "1 am-ftt 0.820 ± 0.016 7.5 +0.100 [+0.100, +0.100]",
        "2.5 ifial 0.720 ± 0.016 6.2",
        "2.5 mia-xgboost 0.720 ± 0.016 13.8 +0.000 [+0.000, +0.000]",
    ]


def test_ranked_table_with_numeric_method_names_keeps_them_as_text():
    scores = make_scores().replace({"ifial": "007", "am-ftt": "1e3", "mia-xgboost": "1.50"})
    rows = parse_rows(format_ranked_tables(scores, "007"))
    assert [row.split()[1] for row in rows] == ["1e3", "007", "1.50"]


def test_ranked_table_omits_methods_with_a_missing_fold():
    scores = make_scores().query("fold > 0 or method == 'am-ftt'")
    assert parse_rows(format_ranked_tables(scores, "ifial")) == ["1 am-ftt 0.820 ± 0.016 7.5"]


def test_ranked_table_of_grouped_scores_names_the_grouping():
    assert "5 folds, seed" in format_ranked_tables(make_scores(), "ifial")
    text = format_ranked_tables(make_scores().assign(grouping="patient_id"), "ifial")
    assert "5 folds grouped by patient_id, seed" in text


def test_pending_cells_of_a_partly_finished_method_list_its_folds():
    cells = pd.DataFrame({"method": list("aaaaabb"), "fold": [0, 1, 2, 3, 4, 1, 3]})
    text = format_pending_cells(cells.assign(dataset="kc1", missing="mar", rate=0.3, seed=0))
    assert text == "kc1 mar 0.3: 7 cells of a, b (folds 1 3)"


def test_ranked_table_by_a_loss_puts_the_lowest_first_and_names_the_metric():
    text = format_ranked_tables(make_scores(), "ifial", "brier")
    assert "Brier score minus ifial's" in text
    assert parse_rows(text)[0] == "1 am-ftt 0.090 ± 0.008 7.5 -0.050 [-0.050, -0.050]"


def test_ranked_table_of_several_seeds_pools_them_and_lists_each_rank():
    auc = {"ifial": [0.6, 0.7, 0.8], "am-ftt": [0.65, 0.65, 0.65]}
    plan = make_plan("method=[ifial,am-ftt]", "seed=[0,1,2]")
    scores = make_synthetic_scores(plan, lambda cell: auc[cell.method.name][cell.scenario.seed])
    text = format_ranked_tables(scores, "ifial")
    assert "seeds 0, 1, 2" in text
    assert parse_rows(text)[0] == "1 ifial 0.700 ± 0.100 6.2 2 1 1"
    assert parse_rows(text)[1].startswith("2 am-ftt 0.650 ± 0.000 7.5 1 2 2 -0.050")


def test_ranked_table_with_shifts_lists_them_apart_from_the_ranking():
    plan = make_plan("method=ifial", "rate=0.3", "test_rate=0.5")
    scores = make_synthetic_scores(plan, lambda cell: 1 - cell.scenario.rate)
    rows = parse_rows(format_ranked_tables(scores, "ifial"))
    assert rows[0] == "1 ifial 0.700 ± 0.000 6.2"
    assert rows[-2:] == ["method mcar 0.3 mcar 0.5", "ifial 0.700 0.500"]


def test_ranked_table_with_an_imputer_alone_lists_only_its_imputation_errors():
    scores = make_synthetic_scores(add_imputer_variants(make_plan("method=mice-gbt", "rate=0.3")))
    _, ranking, errors, note = format_ranked_tables(scores, "ifial").split("\n\n")
    assert "lonely" not in ranking
    assert "lonely 1.450" in " ".join(errors.split())
    assert "joint†" in ranking
    assert note.startswith("†Transductive")


def test_ranked_table_highlighting_an_imputer_lists_the_imputation_errors():
    scores = make_synthetic_scores(make_plan("method=[ifial,mice-gbt]", "rate=0.3"))
    assert "imputation NRMSE" not in format_ranked_tables(scores, "ifial")
    assert parse_rows(format_ranked_tables(scores, "mice-gbt"))[-1].startswith("mice-gbt 1.570")


def test_ranked_table_by_an_undefined_metric_states_the_reason():
    scores = make_synthetic_scores(make_plan("dataset=kc1", "method=mice-gbt"))
    text = format_ranked_tables(scores, "ifial", "imputation_error_rate")
    assert "No imputation error rate: no test value of that type was masked." in text


def test_ranked_table_skips_a_fold_without_the_metric():
    scores = make_scores().query("fold < 3").assign(fold_count=3, split="by site (ward)")
    text = format_ranked_tables(scores.assign(auc=scores.auc.where(scores.fold > 0)), "ifial")
    assert "3 folds by site (ward), seed 0" in text
    assert parse_rows(text)[0] == "1 am-ftt 0.815 ± 0.007 4.5 +0.100 [+0.100, +0.100]"


def test_ranked_table_of_one_fold_has_no_spread():
    text = format_ranked_tables(make_scores().query("fold == 0").assign(fold_count=1), "ifial")
    assert "1 fold, seed 0" in text
    assert not any(word in text for word in ("nan", "sd", "interval"))
    assert parse_rows(text)[0] == "1 am-ftt 0.800 1.5 +0.100"


def test_pending_cells_with_another_fold_count_list_no_folds():
    plan = make_plan("dataset=kc1", "method=ifial", "folds=3")
    cells = pd.DataFrame(cell.identifier_columns for cell in plan.list_cells(plan.fingerprints))
    assert format_pending_cells(cells) == "kc1 mcar 0.3: 3 cells of ifial"


def test_ranks_use_unrounded_means_and_average_ties():
    aucs = {"a": [0.5, 0.75], "b": [0.75, 0.5], "c": [0.625, 0.62501], "d": [0.1, 0.2]}
    rows = [(method, auc, 1.0, 2.0) for method in aucs for auc in aucs[method]]
    table = rank_methods(
        pd.DataFrame(rows, columns=["method", "auc", "impute_seconds", "fit_seconds"])
    )
    assert table["rank"].to_dict() == {"c": 1, "a": 2.5, "b": 2.5, "d": 4}
    assert (table.seconds == 6).all()
