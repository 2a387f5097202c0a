"""Turns a resolved configuration into a plan, which lists the requested cells."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from typing import Any

from ifial.experiments.core import config_groups
from ifial.experiments.core.errors import UserError, make_unknown_name_error
from ifial.experiments.core.keys import derive_seed
from ifial.experiments.core.metric_names import IMPUTATION_METRICS
from ifial.experiments.core.specs import (
    N_FOLDS,
    Budget,
    Cell,
    FixedMask,
    Mechanism,
    Method,
    Scenario,
    Shift,
)
from ifial.experiments.data.dataset_lists import read_dataset_specs
from ifial.experiments.data.datasets import DatasetSpec, UserDatasetSpec
from ifial.experiments.data.user_tables.options import as_list
from ifial.experiments.methods.method_config import read_method
from ifial.experiments.methods.method_file import read_method_file
from ifial.experiments.planning.config import RunConfig, validate_run_config
from ifial.experiments.planning.mechanisms import bind_mask, read_mechanisms

DEFAULT_OUTPUT_DIRECTORY = Path("results/runs")


@dataclass(frozen=True)
class Plan:
    config: Mapping[str, Any]
    options: RunConfig  # `config`, validated
    arguments: Sequence[str] | None  # the command line, starting with the program
    dataset_specs: list[DatasetSpec]
    mechanism_rate_pairs: list[tuple[Mechanism, float]]
    test_mechanisms: list[Mechanism]
    methods: list[Method]
    budget: Budget
    seed: int | list[int]
    metric: str
    timing_seed: int
    output_directory: Path
    report_directory: Path
    export_path: Path | None  # of the out-of-fold predictions
    highlight: str
    ignore_committed_scores: bool
    skipped_methods: Mapping[str, str]  # the optional extra that each lacks

    @property
    def private_tables(self) -> list[Any]:
        """The `PreparedTable` of each of the user's files or DataFrames."""
        specs = self.dataset_specs
        return [s for s in specs if isinstance(s, UserDatasetSpec) and s.dataset.private]

    @property
    def fingerprints(self) -> dict[str, str]:
        """By data set name, as the configuration states them."""
        return {spec.name: spec.fingerprint for spec in self.dataset_specs}

    @property
    def seeds(self) -> list[int]:
        return list(dict.fromkeys(as_list(self.seed)))

    @property
    def trial_count(self) -> int:
        """The highest number of trials that a cell runs."""
        return self.budget.trials if any(method.has_search for method in self.methods) else 1

    @property
    def has_shifts(self) -> bool:
        return any(self.get_shifts(*pair) for pair in self.mechanism_rate_pairs)

    @property
    def is_partial(self) -> bool:
        return bool(self.options.shard or self.options.selected_keys)

    def get_fold_count(self, spec: DatasetSpec) -> int:
        return spec.fold_count or self.options.fold_count or N_FOLDS

    def get_shifts(self, mechanism: Mechanism, rate: float) -> tuple[Shift, ...]:
        """The requested test conditions, except for that of the training rows."""
        has_rate = mechanism.simulator and not isinstance(mechanism, FixedMask)
        rates = self.options.test_rates or ([rate] if has_rate else self.options.rates)
        return tuple(
            Shift(test_mechanism, test_rate)
            for test_mechanism in self.test_mechanisms or [mechanism]
            for test_rate in test_mechanism.list_rates(rates)
            if (test_mechanism.key, test_rate) != (mechanism.key, rate)
        )

    def list_cells(self, fingerprints: Mapping[str, str]) -> list[Cell]:
        masks = [(*pair, self.get_shifts(*pair)) for pair in self.mechanism_rate_pairs]
        scenarios = [
            Scenario(
                spec.name,
                fingerprints[spec.name],
                bind_mask(mechanism, spec),
                rate,
                seed,
                spec.seed_name,
                spec.grouping,
                tuple(Shift(bind_mask(item.mechanism, spec), item.rate) for item in shifts),
                self.get_fold_count(spec),
                spec.split,
            )
            for seed, spec, (mechanism, rate, shifts) in product(
                self.seeds, self.dataset_specs, masks
            )
        ]
        return [
            Cell(scenario, fold, method, self.budget)
            for scenario in scenarios
            for fold, method in product(range(scenario.fold_count), self.methods)
        ]

    def select_cells(self, cells: Sequence[Cell]) -> list[Cell]:
        """Apply the options `shard` and `cell`. A shard depends on neither store nor order."""
        keys = set(self.options.selected_keys)
        if unknown_keys := keys and keys - {cell.key for cell in cells}:
            raise UserError(
                f"cell={min(unknown_keys)} matches no cell of these options. If a setting, the "
                "data or a method's code has changed, omit the option `cell`."
            )
        if self.options.shard:
            index, count = self.options.shard
            cells = [cell for cell in cells if derive_seed(cell.group_key) % count == index % count]
        return [cell for cell in cells if not keys or cell.key in keys]


def read_plan(
    config: Mapping[str, Any],
    arguments: Sequence[str] | None = None,
    dataset_specs: Sequence[DatasetSpec] = (),
    method_entries: Mapping[str, Any] | None = None,
    allow_download: bool = True,
) -> Plan:
    """`dataset_specs` and `method_entries` come from the Python API, instead of from files."""
    options = validate_run_config(config)
    entries, skipped_methods = _select_installed_methods(_list_method_entries(options, arguments))
    builtin_methods = [read_method(*item, config, None) for item in entries.items()]
    user_methods = _read_user_methods(options.method_files, method_entries or {}, config)
    methods = [*builtin_methods, *user_methods]
    required: dict[str, Any] = {"dataset": dataset_specs or options.dataset}
    required["missing"] = options.missing
    required |= {"rate": options.rates, "seed": options.seeds, "method": methods}
    for name, values in required.items():
        if not values:
            raise UserError(f"{name} is empty. Specify at least one value.")
    method_names = [method.name for method in methods]
    if options.highlight not in ("auto", "ifial", *method_names):
        raise make_unknown_name_error("method to highlight", options.highlight, method_names)
    columns = list(map(str, options.missing_columns))
    mechanisms, test_mechanisms = read_mechanisms(options.missing, options.test_missing, columns)
    # Experiments set a rate too, so only the command line shows that the user asked for one.
    has_rate = any(options.rates) and any(item.startswith("rate=") for item in arguments or ())
    if has_rate and not takes_rate(mechanisms):
        raise UserError(
            f"rate={config['rate']} requires missing=mcar or another simulator. missing=none, the "
            "default for dataset=file, masks no values, and a fixed mask has no rate."
        )
    if options.test_rates and not takes_rate(test_mechanisms or mechanisms):
        raise UserError(
            f"test_rate={config['test_rate']} requires test_missing=mcar or another simulator."
        )
    if options.transductive and not any(method.transductive for method in methods):
        raise UserError("transductive=true requires a user-defined imputer, from the option `add`.")
    is_masked = any(mechanism.simulator for mechanism in (*mechanisms, *test_mechanisms))
    metric = _choose_metric(options.metric, methods, is_masked)
    if options.predictions_path and not any(method.has_classifier for method in methods):
        raise UserError("predictions requires a method with a classifier.")
    specs = list(dataset_specs) or read_dataset_specs(options.dataset, allow_download)
    _validate_cross_validation(options, specs)
    seeds = [seed + repeat for seed in options.seeds for repeat in range(options.repeat_count)]
    output_directory = report_directory = Path(options.output_directory).expanduser()
    # A user's study must not overwrite the committed tables.
    is_extended = test_mechanisms or options.test_rates or len(seeds) > 1
    is_builtin = (
        not (user_methods or columns or (is_extended and not options.report_subdirectory))
        and (options.fold_count or N_FOLDS, metric) == (N_FOLDS, "auc")
        and all(type(spec) is DatasetSpec for spec in specs)
        and all(type(mechanism) is Mechanism for mechanism in mechanisms)
    )
    job_name = config_groups.get_multirun_job_name()
    if options.report_directory != "auto":
        report_directory = Path(options.report_directory).expanduser()
    elif is_builtin and not job_name and output_directory == DEFAULT_OUTPUT_DIRECTORY:
        report_directory = output_directory.parent
    export_path = Path(options.predictions_path).expanduser() if options.predictions_path else None
    is_practical = "ifial-fixed" in method_names and "ifial-plus" in method_names
    default_highlight = "ifial-plus" if is_practical else "ifial"
    default_highlight = user_methods[0].name if user_methods else default_highlight
    is_ignored, budget = options.ignore_committed_scores, options.budget
    return Plan(
        config=config,
        options=options,
        arguments=arguments,
        dataset_specs=specs,
        mechanism_rate_pairs=[
            (mechanism, rate)
            for mechanism in mechanisms
            for rate in mechanism.list_rates(options.rates)
        ],
        test_mechanisms=test_mechanisms,
        methods=methods,
        budget=Budget(
            budget.name,
            options.trials,
            budget.prune,
            options.sampler,
            options.revision["protocol"],
            budget.stack_folds,
        ),
        seed=seeds if len(seeds) > 1 else seeds[0],
        metric=metric,
        timing_seed=options.timing_seed,
        output_directory=output_directory,
        report_directory=report_directory / options.report_subdirectory / job_name,
        export_path=export_path and export_path.parent / job_name / export_path.name,
        highlight=default_highlight if options.highlight == "auto" else options.highlight,
        ignore_committed_scores=not user_methods if is_ignored == "auto" else is_ignored,
        skipped_methods=skipped_methods,
    )


def _list_method_entries(options: RunConfig, arguments: Sequence[str] | None) -> dict[str, Any]:
    """`experiment=report` lists the committed methods, which omit some of a file's default ones."""
    names = [item.partition("=")[0] for item in arguments or ()]
    if (
        "experiment=report" in (arguments or ())
        and "method" not in names
        and "path" in options.dataset
    ):
        return config_groups.read_group("method", "practical") | options.method
    return options.method


def _select_installed_methods(entries: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
    """The entries without `optional_extra`, and the extra of each method that is skipped."""
    selected, skipped = {}, {}
    for name, entry in entries.items():
        entry = dict(entry) if isinstance(entry, Mapping) else entry
        extra = entry.pop("optional_extra", None) if isinstance(entry, dict) else None
        if extra is None or find_spec(extra):
            selected[name] = entry
        else:
            skipped[name] = extra
    return selected, skipped


def takes_rate(mechanisms: Sequence[Mechanism]) -> bool:
    return any(item.simulator and not isinstance(item, FixedMask) for item in mechanisms)


def _validate_cross_validation(options: RunConfig, specs: Sequence[DatasetSpec]) -> None:
    if options.repeat_count > 1 and len(options.seeds) > 1:
        raise UserError(
            f"repeats={options.repeat_count} requires one seed, got seed={options.seeds}. A list "
            "of seeds already repeats the cross-validation."
        )
    for spec in filter(lambda spec: spec.split, specs):
        reason = f"requires random folds, but those of {spec.name} are {spec.split}."
        if options.fold_count:
            hint = " dataset.periods sets the number of folds of dataset.time."
            raise UserError(f"folds={options.fold_count} {reason}{hint * ('by time' in reason)}")
        if options.repeat_count > 1:
            hint = "A list such as seed=[0,1,2] repeats the fits on the same folds."
            raise UserError(f"repeats={options.repeat_count} {reason} {hint}")


def _choose_metric(metric: str, methods: Sequence[Method], is_masked: bool) -> str:
    """Resolve `auto`, and reject a metric that no method would have."""
    has_classifier = any(method.has_classifier for method in methods)
    if metric == "auto":
        metric = "auc" if has_classifier else "imputation_rmse"
    for method in methods:
        if not (is_masked or method.has_classifier):
            raise UserError(
                f"{method.name} has no classifier, so it is scored on masked values. Set "
                "missing=mcar or another mechanism."
            )
    if metric not in IMPUTATION_METRICS and not has_classifier:
        raise UserError(f"metric={metric} requires a method with a classifier.")
    if metric in IMPUTATION_METRICS and not (is_masked and any(m.imputer for m in methods)):
        raise UserError(f"metric={metric} requires an imputer, and a mechanism such as mcar.")
    return metric


def _is_reserved_name(name: str, config: Mapping[str, Any]) -> bool:
    """Whether a method of this run or of the committed scores, or a list of methods, has `name`."""
    if name not in config_groups.list_options("method"):
        return False
    is_list = name not in config_groups.read_group("method", name)
    committed_names = config_groups.compose("experiment=report")["method"]
    return is_list or name in (*committed_names, *config.get("method", ()))


def _read_user_methods(
    paths: Sequence[str], api_entries: Mapping[str, Any], config: Mapping[str, Any]
) -> list[Method]:
    methods: dict[str, Method] = {}
    for entries, directory in (*map(read_method_file, paths), (api_entries, Path())):
        for name, entry in entries.items():
            if name in methods or _is_reserved_name(name, config):
                raise UserError(f"There is a method named {name!r} already. Choose another name.")
            methods[name] = read_method(name, entry, config, directory)
    return list(methods.values())
