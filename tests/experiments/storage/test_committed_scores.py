"""The committed scores agree with the current keys and the committed tables."""

from itertools import product

import pytest

from ifial.experiments import runner
from ifial.experiments.cli.publish import list_unique_cells, read_experiment_plans
from ifial.experiments.reporting.figures.figure import Figure
from ifial.experiments.storage.committed_scores import read_committed_scores
from ifial.experiments.storage.scores_csv import select_scores
from tests.support.commands import ROOT, make_plan


def test_every_committed_score_has_current_key():
    scores = read_committed_scores()
    for budget, rows in scores.groupby("budget"):
        current = select_scores(list_unique_cells(read_experiment_plans(budget)), rows)
        assert len(current) == len(rows), "Run the experiments again, then `make publish`."
    assert scores.auc.between(0, 1).all()


@pytest.mark.parametrize(
    ("experiment", "budget"),
    [
        *product(["report", "seeds", "imputers", "shift", "paper-network"], ["laptop"]),
        ("paper-network", "paper-fixed"),
    ],
)
def test_committed_tables_follow_from_committed_scores(experiment, budget, tmp_path, monkeypatch):
    # Rendering is slow, and its bytes depend on the platform.
    monkeypatch.setattr(Figure, "images", dict.fromkeys(("pdf", "png", "svg"), b""))
    options = (f"experiment={experiment}", f"budget={budget}", "compute=false", f"out={tmp_path}")
    plan = make_plan(*options)
    runner.run_benchmark(plan)
    expected_directory = ROOT / "results" / plan.options.report_subdirectory
    actual, expected = (
        {path.name: path.read_text(encoding="utf-8") for path in directory.glob("tables/*")}
        for directory in (plan.report_directory, expected_directory)
    )
    assert actual == expected, f"Run `make {experiment}`."
