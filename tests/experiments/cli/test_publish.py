"""`ifial publish` and `ifial verify`."""

import pytest

from ifial.experiments import runner
from ifial.experiments.cli import publish, verify
from ifial.experiments.core.errors import UserError
from ifial.experiments.storage.committed_scores import read_committed_scores
from ifial.experiments.storage.scores_csv import write_scores
from tests.support.commands import ROOT, SMOKE_OVERRIDES, make_plan, read_scores, run_job
from tests.support.scores import make_synthetic_scores

GRID = (*SMOKE_OVERRIDES, "experiment=table2", "method=[mia-xgboost,mia-lightgbm]", "rate=0.3")


def test_publish_covers_every_experiment():
    keys = {cell.key for cell in publish.list_unique_cells(publish.read_experiment_plans("laptop"))}
    for path in ROOT.glob("configs/experiment/*.yaml"):
        if (plan := make_plan(f"experiment={path.stem}")).options.compute:
            assert {cell.key for cell in plan.list_cells(plan.fingerprints)} <= keys, path.stem


def test_merged_cell_takes_shifted_and_unshifted_rows_from_one_source():
    plain, shifted = make_plan(*GRID), make_plan(*GRID, "test_rate=[0.1,0.5]")
    cells = publish.list_unique_cells({"shifted": shifted, "plain": plain})
    old = make_synthetic_scores(plain, auc=lambda cell: 0.6)
    new = make_synthetic_scores(shifted, auc=lambda cell: 0.7)
    assert publish.merge_scores(cells, [old, new]).auc.tolist() == [0.7] * 30
    assert publish.merge_scores(cells, [old, new[new.test_rate < 0.5]]).auc.tolist() == [0.6] * 10
    assert publish.merge_scores(cells, [new.assign(auc=0.8), new]).auc.tolist() == [0.8] * 30


def test_publish_replaces_stale_scores_and_verify_detects_altered_ones(
    committed_path, tmp_path, monkeypatch, capsys
):
    plan = make_plan(*GRID, f"out={tmp_path}", "workers=0")
    for module in (publish, verify):
        monkeypatch.setattr(module, "read_experiment_plans", lambda budget: {"table2": plan})
    monkeypatch.setattr(verify, "count_available_cores", lambda: 0)
    write_scores(committed_path, make_synthetic_scores(make_plan(*GRID, "revision.protocol=0")))
    runner.run_benchmark(plan)
    run_job(tmp_path, "method=mia-xgboost", "seed=1")

    publish.main(["--budget", "smoke"])
    expected_keys = read_scores(tmp_path).query("seed == 0").key.tolist()
    assert read_committed_scores().key.tolist() == expected_keys
    verify.main(["--cells", "3", "--budget", "smoke"])
    assert "0 of 3 cells differ" in capsys.readouterr().out

    write_scores(committed_path, read_committed_scores().assign(auc=0.5))
    with pytest.raises(UserError, match="scores differ"):
        verify.main(["--cells", "3", "--budget", "smoke"])
    publish.main(["--budget", "smoke"])
    assert (read_committed_scores().auc == 0.5).all()
    publish.main(["--budget", "smoke", "--replace"])
    expected_aucs = read_scores(tmp_path).query("seed == 0").auc.tolist()
    assert read_committed_scores().auc.tolist() == pytest.approx(expected_aucs)
