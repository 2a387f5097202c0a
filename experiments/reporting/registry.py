"""Maps each value of the `outputs` option to its builder, and writes the files."""

import base64
from collections.abc import Callable, Sequence
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import Any

from ifial.experiments.core.atomic_write import write_if_changed
from ifial.experiments.core.errors import UserError, make_unknown_name_error
from ifial.experiments.planning.config import RunConfig
from ifial.experiments.reporting.figures import comparisons, tuning
from ifial.experiments.reporting.figures import imputation as imputation_figures
from ifial.experiments.reporting.figures import paper as paper_figures
from ifial.experiments.reporting.figures import robustness as robustness_figures
from ifial.experiments.reporting.figures.figure import Figure
from ifial.experiments.reporting.labels import PAPER_METHODS
from ifial.experiments.reporting.report_data import ReportData
from ifial.experiments.reporting.shifts import list_training_masks
from ifial.experiments.reporting.skipping import SkippedOutputError, build_available
from ifial.experiments.reporting.styles import read_figure_width, read_styles
from ifial.experiments.reporting.tables import (
    imputation,
    leaderboard,
    paper,
    replication,
    robustness,
    significance,
    stability,
)
from ifial.experiments.reporting.tables.columns import Bold
from ifial.experiments.reporting.tables.table import Table

BUILDERS: dict[str, Callable[..., Table | Figure]] = {
    "table1": paper.build_dataset_table,
    "table2": partial(paper.build_rank_table, mechanism="mcar", title_prefix="Table 2. "),
    "table3": partial(paper.build_rank_table, mechanism="mnar", title_prefix="Table 3. "),
    "ranks-mar": partial(paper.build_rank_table, mechanism="mar"),
    "ranks": paper.build_rank_table,
    "table4": paper.build_natural_missingness_table,
    "published": replication.build_replication_table,
    "figure3": paper_figures.build_win_matrix,
    "figure4": paper_figures.build_relative_score_figure,
    "figure5": paper_figures.build_window_size_figure,
    "significance": significance.build_significance_table,
    "critical-difference": comparisons.build_critical_difference_diagram,
    "intervals": significance.build_interval_table,
    "table5": paper.build_runtime_table,
    "auc-against-time": comparisons.build_score_time_figure,
    "figure6": paper_figures.build_operation_count_figure,
    "table6": paper.build_search_space_table,
    "table7": partial(paper.build_score_table, mechanism="mcar", title_prefix="Table 7. "),
    "table8": partial(paper.build_score_table, mechanism="mnar", title_prefix="Table 8. "),
    "scores": paper.build_score_table,
    "leaderboard": leaderboard.build_leaderboard,
    "auc-against-trials": tuning.build_auc_trials_figure,
    "rank-stability": stability.build_rank_stability_table,
    "imputation": imputation.build_imputation_table,
    "imputation-against-score": imputation_figures.build_error_score_figure,
    "robustness": robustness.build_robustness_table,
    "robustness-curves": robustness_figures.build_robustness_curves,
}
"""A builder takes a `ReportData`, and returns its output or raises `SkippedOutputError`."""


def _list_unnumbered_mechanisms(data: ReportData) -> list[str]:
    if mechanisms := [name for name in data.mechanisms if name not in ("mcar", "mnar", "none")]:
        return mechanisms
    raise SkippedOutputError("tables 2, 3, 4, 7 and 8 cover missing=mcar, mnar and none")


VARIANT_GETTERS: dict[str, Callable[[ReportData], Sequence[Any]]] = {
    **dict.fromkeys(["published", "leaderboard", "rank-stability"], attrgetter("mechanisms")),
    **dict.fromkeys(
        ["figure3", "significance", "critical-difference", "intervals"],
        attrgetter("plotted_mechanisms"),
    ),
    **dict.fromkeys(["imputation", "imputation-against-score"], attrgetter("plotted_mechanisms")),
    **dict.fromkeys(["robustness", "robustness-curves"], list_training_masks),
    **dict.fromkeys(["ranks", "scores"], _list_unnumbered_mechanisms),
}
"""These builders also take a mechanism or a mask, and give an output NAME-VARIANT for each."""

ALL_METHOD_OUTPUTS = {
    *("leaderboard", "rank-stability", "imputation", "imputation-against-score"),
    *("robustness", "robustness-curves"),
}
"""In a full report of all the paper's methods, only these contain the other built-in ones."""

REPORT = "report"
"""Every output, and one HTML page that contains them."""


def validate_report_options(options: RunConfig) -> None:
    for name in options.outputs:
        if name not in (*BUILDERS, REPORT):
            raise make_unknown_name_error("output", name, [*BUILDERS, REPORT])
    if options.style_files:
        read_styles(options.style_files)
        read_figure_width(options.style_files)


def build_outputs(names: Sequence[str], data: ReportData) -> tuple[dict[str, Any], list[str]]:
    """Return the tables and figures by file stem, and the reasons for skipping the others."""
    is_replication = REPORT in names and data.method_specs.keys() >= PAPER_METHODS
    paper_data = data.select_paper_methods() if is_replication else data
    builders: dict[str, Callable[[], Any]] = {}
    for name in BUILDERS if REPORT in names else names:
        inputs = data if name in ALL_METHOD_OUTPUTS else paper_data
        if name not in VARIANT_GETTERS:
            builders[name] = partial(BUILDERS[name], inputs)
            continue
        try:
            for variant in VARIANT_GETTERS[name](inputs):
                builders[f"{name}-{variant}"] = partial(BUILDERS[name], inputs, variant)
        except SkippedOutputError:
            # It raises again below, where the reasons are collected.
            builders[name] = partial(VARIANT_GETTERS[name], inputs)
    return build_available(builders)


def write_outputs(names: Sequence[str], data: ReportData, report_directory: Path) -> None:
    outputs, skipped = build_outputs(names, data)
    if not outputs:
        raise UserError(f"Cannot build {'; '.join(skipped)}. {data.format_run_metadata()}")
    for stem, output in outputs.items():
        files = {report_directory / path: body for path, body in output.render_files(stem).items()}
        for path, content in files.items():
            write_if_changed(path, content)
        if REPORT not in names:
            print(f"\n{output.render_text()}\n\nWritten: {', '.join(map(str, files))}")
    if REPORT not in names:
        for message in skipped:
            print(f"Skipped {message}.")
    else:
        if skipped:
            print("Skipped the outputs that need other runs. report.html lists them, with reasons.")
        paths = [report_directory / name for name in ("report.html", "tables", "figures")]
        write_if_changed(paths[0], _render_page(outputs=outputs, skipped=skipped, data=data))
        print(f"Written: {', '.join(map(str, paths))}")


def _render_page(**context: Any) -> bytes:
    import jinja2  # Only the page needs it.

    loader = jinja2.PackageLoader("ifial.experiments.reporting", ".")
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    environment.tests["bold"] = lambda entry: isinstance(entry, Bold)
    environment.tests["figure"] = lambda output: isinstance(output, Figure)
    return environment.get_template("page.html").render(context).encode()
