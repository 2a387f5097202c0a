"""The schema of `configs/config.yaml`, against which every option is validated."""

import os
import re
from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, Literal

from loky import cpu_count
from pydantic import (
    BaseModel,
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    create_model,
    field_validator,
)

from ifial.experiments.core.errors import ConfigModel, validate_config
from ifial.experiments.core.metric_names import METRICS
from ifial.experiments.core.specs import MAX_FOLDS
from ifial.experiments.data.user_tables.options import as_list

MAX_TIMEOUT_SECONDS = 10**8
MAX_REPEATS = 100
CORE_COUNT_VARIABLES = (
    *("SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"),
    *("NCPUS", "NSLOTS", "LSB_DJOB_NUMPROC"),
)
"""Set by Slurm, PBS, Grid Engine and LSF. Not every cluster enforces its allocation."""


def count_available_cores() -> int:
    counts = (os.environ.get(name, "") for name in CORE_COUNT_VARIABLES)
    return max(1, min([cpu_count(), *(int(count) for count in counts if count.isdigit())]))


def _validate_rate(rate: Any) -> Any:
    if isinstance(rate, bool) or not isinstance(rate, int | float) or not 0 <= rate < 1:
        raise ValueError("must be a number in [0, 1), such as 0.3 for 30%")
    return rate


type Timeout = Annotated[float, Field(gt=0, lt=MAX_TIMEOUT_SECONDS)]
type Strings = Annotated[list[str], BeforeValidator(as_list)]
type Rate = Annotated[float, BeforeValidator(_validate_rate)]
type Rates = Annotated[list[Rate], BeforeValidator(as_list)]


class RevisionConfig(BaseModel, extra="allow", strict=True):
    """Every key other than `protocol` names an estimator family."""

    protocol: int


class ScaledSetting(ConfigModel):
    at_1000_rows: PositiveFloat
    power: float


class FamilyConfig(ConfigModel):
    settings: dict[str, Any] = Field(default_factory=dict)
    space: dict[str, dict[str, Any]] = Field(default_factory=dict)


class BudgetConfig(ConfigModel):
    """`validate_run_config` adds a FamilyConfig field for each estimator family."""

    name: str
    trials: PositiveInt
    prune: bool
    stack_folds: bool = False
    time_limit: Timeout


class QueueConfig(ConfigModel):
    partition: str | int | None
    max_jobs: PositiveInt
    cores: PositiveInt
    memory_gb: PositiveInt
    # Slurm may signal the end of a job up to a minute early.
    minutes: Annotated[int, Field(ge=2)]
    sbatch: dict[str, str | bool | int | float]


class GpuQueueConfig(QueueConfig):
    gpus: PositiveInt


class SlurmConfig(ConfigModel):
    name: Literal["slurm"]
    account: str | int | None
    max_requeues: NonNegativeInt
    cpu: QueueConfig
    gpu: GpuQueueConfig


class RunConfig(ConfigModel):
    """An alias is the name of the option on the command line."""

    revision: dict[str, NonNegativeInt]
    # Before `trials` and `time_limit`, which default to its values, so that its errors come first.
    budget: BudgetConfig
    dataset: dict[str, Any] = Field(default_factory=dict)
    missing: dict[str, Any] = Field(default_factory=dict)
    method: dict[str, Any] = Field(default_factory=dict)
    slurm: SlurmConfig | None = Field(alias="launcher")
    rates: Rates = Field(alias="rate")
    missing_columns: Annotated[list[str | int], BeforeValidator(as_list)]
    test_missing: Annotated[list[Any], BeforeValidator(as_list)]
    test_rates: Rates = Field(alias="test_rate")
    transductive: bool
    metric: str
    predictions_path: str | None = Field(alias="predictions")
    trials: PositiveInt
    sampler: Literal["random", "tpe"]
    seeds: Annotated[list[NonNegativeInt], BeforeValidator(as_list)] = Field(alias="seed")
    fold_count: Annotated[int, Field(ge=2, le=MAX_FOLDS)] | None = Field(alias="folds")
    repeat_count: Annotated[int, Field(ge=1, le=MAX_REPEATS)] = Field(alias="repeats")
    output_directory: str = Field(alias="out")
    workers: Literal["auto"] | NonNegativeInt
    device: str
    dry_run: bool
    method_files: Strings = Field(alias="add")
    embeddings: Literal["random", "lm"]
    trial_timeout: Timeout = Field(alias="time_limit")
    shard: tuple[int, int] | None
    selected_keys: Strings = Field(alias="cell")
    ignore_committed_scores: Literal["auto"] | bool = Field(alias="fresh")
    compute: bool
    outputs: Strings
    report_directory: str = Field(alias="reports")
    report_subdirectory: str = Field(alias="subdirectory")
    highlight: str
    style_files: Strings = Field(alias="styles")
    footer: bool
    holm: Literal["all", "highlight"]
    timing_seed: NonNegativeInt

    @property
    def worker_count(self) -> int:
        return count_available_cores() if self.workers == "auto" else self.workers

    @field_validator("slurm", mode="before")
    @classmethod
    def _drop_local_launcher(cls, launcher: Any) -> Any:
        return None if launcher == {"name": "local"} else launcher

    @field_validator("metric")
    @classmethod
    def _validate_metric(cls, metric: str) -> str:
        if metric not in ("auto", *METRICS):
            raise ValueError(f"must be one of {', '.join(METRICS)}")
        return metric

    @field_validator("device")
    @classmethod
    def _validate_device(cls, device: str) -> str:
        if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", device):
            raise ValueError("must be auto, cpu, cuda or cuda:N")
        return device

    @field_validator("shard", mode="before")
    @classmethod
    def _parse_shard(cls, shard: Any) -> tuple[int, int] | None:
        if shard is None:
            return None
        match = re.fullmatch(r"(\d+)/([1-9]\d*)", str(shard))
        if not match or int(match[1]) > int(match[2]):
            raise ValueError("must be i/n, with i from 1 to n or from 0 to n - 1")
        return int(match[1]), int(match[2])


def validate_run_config(config: Mapping[str, Any]) -> RunConfig:
    revisions = validate_config(RevisionConfig, config.get("revision"), "revision")
    families = tuple(revisions.model_extra or ())
    options = validate_config(_create_run_model(families), config)
    for family in families:
        for name, value in getattr(options.budget, family).settings.items():
            if isinstance(value, Mapping) and "at_1000_rows" in value:
                validate_config(ScaledSetting, value, f"budget.{family}.settings.{name}")
    return options


@cache
def _create_run_model(families: tuple[str, ...]) -> type[RunConfig]:
    fields: dict[str, Any] = dict.fromkeys(families, (FamilyConfig, FamilyConfig()))
    budget_model = create_model("BudgetConfig", __base__=BudgetConfig, **fields)
    return create_model("RunConfig", __base__=RunConfig, budget=(budget_model, ...))
