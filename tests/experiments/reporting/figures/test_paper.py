import numpy as np
import pytest

from ifial.experiments.reporting.figures.paper import compute_relative_operations
from ifial.training.partitions import make_feature_windows
from tests.support.commands import make_plan
from tests.support.scores import (
    build_output,
    draw_figure,
    get_skip_reason,
    make_report_data,
    make_synthetic_scores,
    write_user_dataset,
)


@pytest.fixture
def figure4_plan(tmp_path):
    overrides = "dataset=file", "method=[ifial,am-ftt]", "rate=0.5"
    return make_plan("experiment=figure4", *overrides, *write_user_dataset(tmp_path))


def get_plotted_methods(output):
    panels = draw_figure(output).axes
    return {axes.get_title(): [line.get_gid() for line in axes.lines] for axes in panels}


def test_figure3_shows_the_win_rate_of_the_row_over_the_column():
    plan = make_plan("method=[ifial,am-ftt]", "rate=[0.1,0.2,0.3,0.4]")
    data = make_report_data(
        plan, auc=lambda cell: 0.5 + (cell.scenario.rate if cell.method.name == "am-ftt" else 0.15)
    )
    (axes,) = draw_figure(build_output("figure3", data)).axes
    assert [text.get_text() for text in axes.get_yticklabels()] == ["AM-FTT", "IFIAL (k=d/2)"]
    percentages = {text.get_position(): text.get_text() for text in axes.texts}
    assert percentages == {(1.5, 0.5): "75", (0.5, 1.5): "25"}


def test_figure4_divides_by_the_unmasked_auc_of_each_method_and_dataset():
    plan = make_plan("experiment=figure4", "method=[ifial,am-ftt]", "dataset=[kc1,kc2]", "rate=0.5")

    def get_auc(cell):
        unmasked_auc = 0.8 if cell.method.name == "ifial" else 0.6
        return unmasked_auc * (1 - cell.scenario.rate if cell.scenario.dataset == "kc1" else 0.9)

    figure = draw_figure(build_output("figure4", make_report_data(plan, auc=get_auc)))
    points = np.concatenate([line.get_xydata() for axes in figure.axes for line in axes.lines])
    assert points == pytest.approx(np.array([[50, 75]] * 4))


def test_figure4_with_a_method_without_unmasked_scores_keeps_every_panel(figure4_plan):
    scores = make_synthetic_scores(figure4_plan).query("method == 'ifial' or missing == 'mnar'")
    output = build_output("figure4", make_report_data(figure4_plan, scores))
    assert get_plotted_methods(output) == {"MCAR, patients": ["ifial"], "MNAR, patients": ["ifial"]}
    assert "Panel mnar: With missing=none: No scores: AM-FTT." in output.notes


def test_figure4_with_an_unscored_mechanism_states_why_its_panel_is_skipped(figure4_plan):
    scores = make_synthetic_scores(figure4_plan).query("missing != 'mnar'")
    output = build_output("figure4", make_report_data(figure4_plan, scores))
    assert get_plotted_methods(output) == {"MCAR, patients": ["ifial", "am-ftt"]}
    assert output.notes[-1].startswith("Skipped panel mnar: no scenario with missing=mnar")


def test_figure4_without_unmasked_scores_is_skipped(figure4_plan):
    scores = make_synthetic_scores(figure4_plan).query("missing != 'none'")
    assert "missing=none" in get_skip_reason("figure4", make_report_data(figure4_plan, scores))


def test_figure5_on_user_dataset_averages_methods_with_the_same_window_size(tmp_path):
    auc = {"ifial": 0.6, "ifial-k2": 0.7, "ifial-k3": 0.75, "ifial-k6": 0.8, "am-ftt": 0.9}
    overrides = "dataset=file", f"method=[{','.join(auc)}]", *write_user_dataset(tmp_path)
    plan = make_plan("experiment=figure5", *overrides)
    data = make_report_data(plan, auc=lambda cell: auc[cell.method.name])
    (axes,) = draw_figure(build_output("figure5", data)).axes
    assert axes.lines[0].get_xydata() == pytest.approx(np.array([[2, 0.65], [3, 0.75], [4, 0.85]]))


@pytest.mark.parametrize("n_features", [10, 21])
def test_relative_operations_count_the_windows_that_training_uses(n_features):
    for window_size in range(2, n_features + 1):
        windows = make_feature_windows(np.zeros(n_features), window_size)
        expected = sum(len(window) ** 2 for window in windows) / n_features**2
        assert compute_relative_operations(n_features, window_size) == pytest.approx(expected)
