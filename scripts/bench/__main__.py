"""`make bench`: runs the named parts, or all, and stores each in results/bench/."""

import argparse
from pkgutil import resolve_name

import pandas as pd
import torch
from threadpoolctl import threadpool_limits

from ifial.experiments.cli.main import report_user_errors
from ifial.experiments.evaluation.provenance import get_provenance
from scripts.bench.harness import OUTPUT_DIRECTORY

# A part is imported when it runs, because some need packages that only .venv-bench has.
PARTS = {
    "engine": "engine:compare_with_reference",
    "transtab": "transtab_peer:compare_with_transtab",
    "precision": "engine:compare_precisions",
    "release": "release:compare_with_release",
    "gpu": "gpu:compare_stacks_with_reference",
    "gpu-command": "gpu:time_main_command",
    "gpu-paper": "gpu:time_paper_budget",
    "gpu-diffputer": "gpu:time_diffputer",
    "imputers": "interfaces:time_imputers",
    "classifiers": "interfaces:time_classifiers",
    "defaults": "defaults:compare_variants",
    "defaults-large": "defaults:compare_schedules",
    "reading": "reading:time_file_readers",
    "commands": "interfaces:time_commands",
    "study": "workflows:time_study_steps",
    "file-to-predictions": "workflows:time_file_to_predictions",
    "scale": "scale:time_large_tables",
    "memory": "scale:measure_peak_memory",
    "budget": "budget:evaluate_laptop_budget",
    "tuning": "tuning:score_every_trial",
    "tuning-effects": "tuning:summarize_trials",
    "findings": "findings:summarize_findings",
    "rivals": "fixed_baselines:evaluate_candidates",
    "plus-baselines": "plus_tables:score_baselines",
    "plus": "plus_tables:score_plus",
    "plus-leads": "plus_tables:compare_stored_scores",
    "plus-speed": "plus:time_against_catboost",
    "plus-release": "release:compare_plus_with_release",
    "ablation": "plus:run_ablation",
    "leak": "leak:measure_row_order_leak",
}


@report_user_errors()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=PARTS)
    names = parser.parse_args().parts or PARTS
    parts = {name: resolve_name(f"scripts.bench.{PARTS[name]}") for name in names}
    torch.set_num_threads(1)
    OUTPUT_DIRECTORY.mkdir(parents=True, exist_ok=True)
    for name, run_part in parts.items():
        with threadpool_limits(1):
            table = pd.DataFrame(run_part())
        if len(table):
            print(f"\n{name}\n{table.to_string(index=False, float_format='{:.4g}'.format)}")
            table = table.assign(cpu=get_provenance()["cpu"], torch=torch.__version__)
            table.to_csv(OUTPUT_DIRECTORY / f"{name}.csv", index=False, float_format="%.5g")


if __name__ == "__main__":
    main()
