import re

import pytest
from omegaconf import OmegaConf

from ifial.experiments.cli.main import compose_config
from ifial.experiments.core.errors import UserError
from ifial.experiments.planning.plan import read_plan
from tests.support.commands import make_plan


def read_plan_with(option, value):
    config = OmegaConf.create(compose_config("launcher=slurm", "method=median-gbt"))
    OmegaConf.update(config, option, value, merge=False)
    return read_plan(OmegaConf.to_container(config))


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("rate", 1),
        ("rate", "30%"),
        ("trials", 0),
        ("trials", True),
        ("seed", "1"),
        ("sampler", "grid"),
        ("workers", -1),
        ("device", "tpu"),
        ("dry_run", "true"),
        ("fresh", 1),
        ("time_limit", 0),
        ("shard", "3/2"),
        ("out", None),
        ("embeddings", "bert"),
        ("revision", 3),
        ("revision.gbt", "new"),
        ("budget.prune", "maybe"),
        ("budget.gbt.settings", 3),
        ("budget.gbt.settings.max_rounds.power", "abc"),
        ("missing.mcar.revision", "new"),
        ("dataset.credit-g.rows", "many"),
        ("launcher.cpu.cores", 0),
        ("launcher.gpu.minutes", "4h"),
    ],
)
def test_invalid_value_error_names_option_and_value(option, value):
    with pytest.raises(UserError, match=re.escape(f", got {value!r}.")) as error:
        read_plan_with(option, value)
    assert str(error.value).startswith(f"{option} must ")


@pytest.mark.parametrize("option", ["rat", "budget.gtb", "budget.gbt.setting", "launcher.cpu.core"])
def test_unknown_key_error_suggests_closest(option):
    with pytest.raises(UserError, match=f"Unknown key '{option}'. Did you mean"):
        read_plan_with(option, 1)


@pytest.mark.parametrize(("option", "value"), [("rate", []), ("method", {}), ("missing", {})])
def test_empty_list_is_rejected(option, value):
    with pytest.raises(UserError, match=f"{option} is empty"):
        read_plan_with(option, value)


def test_worker_count_respects_cluster_allocation(monkeypatch):
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "1")
    assert make_plan().options.worker_count == 1
