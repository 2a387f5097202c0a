import re
import sys

import pytest
from omegaconf import OmegaConf

from ifial.experiments.cli import main
from tests.support.commands import (
    ROOT,
    SMOKE_OVERRIDES,
    assert_same_scores,
    make_plan,
    read_scores,
    run_cli,
    run_job,
    run_python,
    snapshot_directory,
)

ALL_METHODS = "method=[all,ifial-interleaved]"


@pytest.fixture
def run_main(tmp_path, monkeypatch):
    """Calls the entry point in this process, with `tmp_path` as the working directory."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HYDRA_FULL_ERROR", "0")
    monkeypatch.setattr(main.signal, "signal", lambda *arguments: None)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["run.py", *arguments])
        main.main()

    return run


def test_all_methods_run_once_with_scores_independent_of_worker_count(tmp_path):
    arguments = (*SMOKE_OVERRIDES, ALL_METHODS, "missing=mnar", "out=parallel", "workers=2")
    process = run_cli(*arguments, cwd=tmp_path)
    assert process.returncode == 0, process.stderr
    assert "80/80" in process.stderr
    assert "Warning" not in process.stderr
    assert process.stdout.strip().endswith("scores.csv")
    assert [path.name for path in tmp_path.iterdir()] == ["parallel"]

    scores = read_scores(tmp_path / "parallel")
    printed = dict(re.findall(r"^ *[\d.]+ +(\S+) +(\d\.\d{3}) ± ", process.stdout, re.MULTILINE))
    assert printed == scores.groupby("method").auc.mean().map("{:.3f}".format).to_dict()
    assert printed.keys() == {method.name for method in make_plan(ALL_METHODS).methods}
    assert list(printed.values()) == sorted(printed.values(), reverse=True)

    snapshot = snapshot_directory(tmp_path)
    assert run_cli(*arguments, cwd=tmp_path).stdout == process.stdout
    assert snapshot_directory(tmp_path) == snapshot
    assert_same_scores(run_job(tmp_path / "serial", ALL_METHODS, "missing=mnar"), scores)


@pytest.mark.parametrize(
    ("arguments", "expected_output"),
    [
        (["--help"], "ifial fetch"),
        (["verify", "--help"], "--cells"),
        (["experiment=table2"], "table2.md"),
        (["status", "experiment=table4", "fresh=true"], "Remaining time"),
    ],
    ids=["help", "verify-help", "table2", "status"],
)
def test_command_without_training_does_not_import_torch(arguments, expected_output, tmp_path):
    process = run_python("-X", "importtime", ROOT / "run.py", *arguments, cwd=tmp_path)
    assert process.returncode == 0, process.stderr
    assert expected_output in process.stdout
    modules = {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}
    assert "hydra" in modules
    assert "torch" not in modules


def test_cfg_prints_configuration_and_writes_nothing(run_main, tmp_path, capsys):
    run_main("budget=paper", "--cfg", "job")
    assert OmegaConf.create(capsys.readouterr().out).trials == 100
    assert not list(tmp_path.iterdir())


def test_multirun_runs_each_value_in_one_store(run_main, tmp_path):
    run_main("--multirun", *SMOKE_OVERRIDES, "method=logistic", "seed=0,1", "workers=0")
    assert read_scores(tmp_path / "results/runs").seed.value_counts().to_dict() == {0: 5, 1: 5}
    assert [path.name for path in tmp_path.iterdir()] == ["results"]


@pytest.mark.parametrize(
    ("argument", "pattern"),
    [
        ("dataset=credit", "Unknown data set 'credit'. Did you mean 'credit-g'"),
        ("method=[ifial,xgb]", "Unknown method 'xgb'"),
        ("budget=3", "Unknown budget '3'"),
        ("prune=maybe", "'prune=maybe'. Did you mean 'budget.prune'"),
        ("dataset.path=a.csv", "'dataset.path=a.csv'. It requires dataset=file"),
        ("rate=[0.1", r"Invalid option 'rate=\[0.1'"),
        ("credit-g", "Invalid option 'credit-g'. Expected key=value"),
        ("seed=0,1", "'seed=0,1'. Add --multirun"),
        ("rate=${absent}", r"Invalid option 'rate=\$\{absent\}'"),
        ("budget.prune=maybe", "budget.prune must be .* got 'maybe'"),
        ("budget.gbt.settings.max_rounds=abc", "max_rounds.*'abc'"),
        ("+budget.gbt.settings.depth=3", "'depth'"),
        ("budget.transformer.settings.n_heads=3", "n_heads"),
        ("budget.gbt.space.max_depth.low=99", "space.max_depth is invalid, got .*99"),
        ("device=cuda:99", "cuda:99"),
    ],
)
def test_invalid_option_gives_one_line_and_writes_nothing(argument, pattern, run_main, tmp_path):
    key = argument.partition("=")[0]
    others = [item for item in SMOKE_OVERRIDES if item.partition("=")[0] != key]
    with pytest.raises(SystemExit, match=pattern) as exit_info:
        run_main(argument, *others, "workers=0")
    assert re.fullmatch("error: .{10,600}", exit_info.value.code)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "pattern"),
    [
        (["fetch", "credit"], "Unknown data set 'credit'"),
        (["publish", "--budget", "huge"], "Unknown budget 'huge'"),
        (["verify", "--cells", "0"], "--cells must be at least 1, got 0"),
    ],
)
def test_subcommand_with_invalid_argument_names_it(arguments, pattern, run_main):
    with pytest.raises(SystemExit, match=pattern):
        run_main(*arguments)
