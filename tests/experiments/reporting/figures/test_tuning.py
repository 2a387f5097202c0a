import pytest

from tests.support.commands import SMOKE_OVERRIDES, make_plan, run_job
from tests.support.scores import (
    build_output,
    draw_figure,
    get_skip_reason,
    make_report_data,
    make_synthetic_scores,
)


def test_curve_equals_scores_of_shorter_searches(tmp_path):
    for trial_count in range(1, 5):
        scores = run_job(tmp_path, "method=logistic", f"trials={trial_count}")
    expected = scores.groupby("trials").auc.mean()
    assert expected.nunique() > 1
    plan = make_plan(*SMOKE_OVERRIDES, "method=logistic", "trials=4")
    (axes,) = draw_figure(build_output("auc-against-trials", make_report_data(plan, scores))).axes
    (line,) = axes.lines
    assert line.get_xdata().tolist() == [1, 2, 3, 4]
    assert line.get_ydata() == pytest.approx(expected.to_numpy(), abs=5e-5)


def test_curve_omits_fixed_methods_and_rates_without_history():
    plan = make_plan("method=[ifial,ifial-plus]", "rate=[0.1,0.3]", "trials=3")
    scores = make_synthetic_scores(plan, auc=lambda cell: 0.6 + cell.scenario.rate)
    scores.loc[scores.rate == 0.1, "auc_history"] = ""
    (axes,) = draw_figure(build_output("auc-against-trials", make_report_data(plan, scores))).axes
    (line,) = axes.lines
    assert line.get_ydata() == pytest.approx([0.5, 0.9, 0.9])
    assert axes.get_title() == "MCAR at 30%"


@pytest.mark.parametrize(
    ("override", "expected"), [("trials=1", "several trials"), ("metric=brier", "metric=auc")]
)
def test_curve_is_skipped_with_reason(override, expected):
    data = make_report_data(make_plan("method=ifial", override))
    assert expected in get_skip_reason("auc-against-trials", data)
