import csv
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest

from ifial.experiments.core.errors import UserError
from ifial.experiments.reporting import registry
from ifial.experiments.reporting.figures.figure import Figure
from tests.support.commands import make_plan, run_python, snapshot_directory
from tests.support.scores import (
    SPECIAL_NAMES,
    draw_figure,
    make_report_data,
    make_timed_scores,
    write_user_dataset,
)


class ParsedPage(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts, self.urls, self.ids = set(), set(), [], set()
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.urls += [value for name, value in attributes if name in ("src", "href")]
        self.ids |= {value for name, value in attributes if name == "id"}

    def handle_data(self, text):
        self.texts.add(text)


@pytest.fixture(scope="module")
def report_data():
    plan = make_plan(
        "experiment=report",
        "dataset=[kc2,diabetes,credit-g,hepatitis]",
        "method=[ifial,am-ftt,ifial-interleaved,ifial-plus]",
        "missing=[mcar,none]",
        "rate=[0.1,0.5]",
    )
    user_methods = [replace(plan.methods[1], name=name) for name in SPECIAL_NAMES]
    plan = replace(plan, methods=[*plan.methods, *user_methods], highlight=SPECIAL_NAMES[0])
    return make_report_data(plan, make_timed_scores(plan))


@pytest.fixture(scope="module")
def report_directory(report_data, tmp_path_factory):
    directory = tmp_path_factory.mktemp("report")
    registry.write_outputs(["report"], report_data, directory)
    return directory


def test_page_with_special_names_shows_them_as_text(report_directory):
    page = ParsedPage(report_directory / "report.html")
    assert set(SPECIAL_NAMES) <= page.texts
    assert "c" not in page.tags


def test_page_is_self_contained_and_links_to_every_output(report_directory):
    page = ParsedPage(report_directory / "report.html")
    assert {url[1:] for url in page.urls if not url.startswith("data:")} == page.ids
    assert page.ids == {path.stem for path in report_directory.glob("*/*")}


def test_page_without_mnar_scores_states_why_its_tables_are_skipped(report_directory):
    page = ParsedPage(report_directory / "report.html")
    assert any(text.startswith("Skipped table3, table8: no scenario with") for text in page.texts)


@pytest.mark.parametrize(("methods", "expected"), [("all", {"ifial-plus"}), ("main", set())])
def test_report_omits_extra_methods_from_table2_only_beside_all_paper_methods(methods, expected):
    data = make_report_data(make_plan(f"method=[{methods},ifial-plus]"))
    outputs, _ = registry.build_outputs(["report"], data)
    ranked, listed = (set(outputs[stem].values.method) for stem in ("table2", "leaderboard-mcar"))
    assert listed - ranked == expected


def test_csv_files_with_special_names_contain_no_formula(report_directory):
    entries = {
        entry
        for path in report_directory.glob("tables/*.csv")
        for row in csv.reader(path.read_text(encoding="utf-8").splitlines())
        for entry in row
    }
    assert "'=1+1" in entries
    assert not any(entry.startswith("=") for entry in entries)


def test_write_outputs_repeated_changes_no_file(report_directory, report_data):
    expected = snapshot_directory(report_directory)
    registry.write_outputs(["report"], report_data, report_directory)
    assert snapshot_directory(report_directory) == expected


def build_and_render_report(data):
    """Return the outputs' file stems, after checking that each output exists or has a reason."""
    outputs, skipped = registry.build_outputs(["report"], data)
    for stem, output in outputs.items():
        if isinstance(output, Figure):
            assert any(axes.has_data() for axes in draw_figure(output).axes), stem
        else:
            assert len(output.rows) > 1, stem
            assert "nan" not in output.render_text().split(), stem
            assert all(output.render_files(stem).values()), stem
    stems = [*outputs, *(stem for text in skipped for stem in text.split(": ")[0].split(", "))]
    assert all(any(stem.startswith(name) for stem in stems) for name in registry.BUILDERS)
    return set(outputs)


@pytest.mark.parametrize(
    ("overrides", "n_missing", "expected"),
    [
        (
            "dataset=file missing=none method=[ifial,am-ftt]",
            0,
            "table4 table5 table6 figure3-none figure5 auc-against-time leaderboard-none",
        ),
        (
            "dataset=file missing=none method=catboost-fixed",
            5,
            "table4 table5 auc-against-time leaderboard-none",
        ),
        (
            "dataset=file missing=[mar,none] rate=0.25 method=ifial-k6",
            5,
            "ranks-mar scores-mar table4 table5 table6 figure4 auc-against-time leaderboard-mar "
            "leaderboard-none",
        ),
        (
            "dataset=file missing=mnar-row-order rate=0.3 method=[ifial-interleaved,logistic]",
            0,
            "table5 table6 auc-against-time leaderboard-mnar-row-order ranks-mnar-row-order "
            "scores-mnar-row-order figure3-mnar-row-order",
        ),
        (
            "dataset=[file,kc1,hepatitis] missing=none method=[ifial,mice-gbt,mia-xgboost]",
            0,
            "table4 table5 table6 published-none figure3-none significance-none intervals-none "
            "critical-difference-none auc-against-time leaderboard-none",
        ),
        (
            "dataset=[file,kc1] missing=[mnar,none] rate=0.3 method=[ifial,ifial-k2]",
            5,
            "table3 table4 table5 table6 table8 figure3-mnar figure4 figure5 auc-against-time "
            "leaderboard-mnar leaderboard-none",
        ),
    ],
)
def test_report_on_user_dataset_builds_every_supported_output(
    overrides, n_missing, expected, tmp_path
):
    dataset = write_user_dataset(tmp_path, n_missing=n_missing)
    plan = make_plan("experiment=report", *overrides.split(), *dataset)
    stems = build_and_render_report(make_report_data(plan, make_timed_scores(plan)))
    tuning_stems = {"auc-against-trials"} if "fixed" not in overrides else set()
    assert stems == {"table1", "figure6", *tuning_stems, *expected.split()}


def test_report_on_random_subsets_of_scores_builds_or_skips_every_output(tmp_path):
    methods = "method=[ifial,ifial-interleaved,ifial-k2,am-ftt,catboost]"
    dataset = "dataset=[file,kc1,kc2,hepatitis]", *write_user_dataset(tmp_path, n_missing=5)
    plan = make_plan("experiment=report", *dataset, methods, "rate=[0.1,0.5]")
    data, rng = make_report_data(plan, make_timed_scores(plan)), np.random.default_rng(0)

    def sample_scores(scores, columns):
        groups = scores.groupby(columns).ngroup()
        return scores[rng.random(len(scores))[groups] < 0.6]

    for columns in (["missing", "method"], ["dataset", "missing", "rate"], ["method", "fold"]):
        scores, timing_scores = (
            sample_scores(s, columns) for s in (data.scores, data.timing_scores)
        )
        build_and_render_report(replace(data, scores=scores, timing_scores=timing_scores))
    empty = replace(data, scores=data.scores[:0], timing_scores=data.scores[:0])
    assert build_and_render_report(empty) == {"table1", "table6", "figure6"}


def test_write_outputs_with_every_output_skipped_raises_with_the_reason(tmp_path):
    with pytest.raises(UserError, match="table3: no scenario with missing=mnar"):
        registry.write_outputs(["table3"], make_report_data(make_plan("missing=mcar")), tmp_path)
    assert not any(tmp_path.iterdir())


def test_write_outputs_with_one_output_skipped_writes_the_other(tmp_path, capsys):
    data = make_report_data(make_plan("missing=mcar"))
    registry.write_outputs(["significance", "table2"], data, tmp_path)
    assert {path.stem for path in tmp_path.glob("tables/*")} == {"table2"}
    assert "Skipped significance-mcar: tests need at least 3 data sets" in capsys.readouterr().out


def test_table_output_imports_no_model_or_plotting_library(tmp_path):
    program = """
import pathlib, sys
from tests.support.commands import make_plan
from tests.support.scores import make_report_data, registry
registry.write_outputs(["table2"], make_report_data(make_plan()), pathlib.Path(sys.argv[1]))
print({"torch", "matplotlib", "scikit_posthocs", "scipy.stats"} & set(sys.modules))
"""
    process = run_python("-c", program, tmp_path)
    assert process.stdout.endswith("\nset()\n"), process.stdout + process.stderr


def test_report_with_skipped_outputs_prints_one_line_for_them(tmp_path, capsys, monkeypatch):
    names = "table2", "table3", "significance"
    monkeypatch.setattr(registry, "BUILDERS", {name: registry.BUILDERS[name] for name in names})
    registry.write_outputs(["report"], make_report_data(make_plan("missing=mcar")), tmp_path)
    assert capsys.readouterr().out.count("Skipped") == 1
    texts = ParsedPage(tmp_path / "report.html").texts
    assert sum(text.startswith("Skipped") for text in texts) == 2
