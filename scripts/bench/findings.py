"""The paired differences that the manual quotes, from the committed scores at a rate of 30%."""

from collections.abc import Iterator

import pandas as pd

from ifial.experiments.storage.committed_scores import read_committed_scores
from ifial.experiments.storage.scores_csv import is_shifted, select_scores
from scripts.bench.harness import BenchmarkRecords, make_plan

IMPUTERS = ["median", "gain", "diffputer", "knn", "mice", "missforest"]

Findings = Iterator[tuple[str, pd.DataFrame]]
"""Each finding's name and values, with a row for each data set and a column for each subject."""


def summarize_findings() -> BenchmarkRecords:
    """Means over data sets, with standard errors."""
    findings = [("mcar and mnar", *finding) for finding in compare_trial_counts()]
    for missing in ("mcar", "mnar"):
        for compare in (compare_budgets, compare_imputers, compare_test_masks):
            findings += [(missing, *finding) for finding in compare(f"missing={missing}")]
    for missing, name, table in findings:
        for subject, values in table.items():
            record = {"finding": name, "missing": missing, "subject": subject}
            yield record | {"mean": values.mean(), "se": values.sem(), "datasets": values.count()}


def read_experiment_scores(experiment: str, *overrides: str) -> pd.DataFrame:
    plan = make_plan(f"experiment={experiment}", *overrides)
    return select_scores(plan.list_cells(plan.fingerprints), read_committed_scores())


def average_by_dataset(scores: pd.DataFrame, metric: str = "auc") -> pd.DataFrame:
    return scores.pivot_table(metric, "dataset", "method")


def compare_trial_counts() -> Findings:
    scores = read_experiment_scores("seeds", "method=[main,ifial-interleaved]")
    first_auc = scores.auc_history.str.extract(r"^0=(\S+)", expand=False).astype(float)
    first, selected = average_by_dataset(scores.assign(auc=first_auc)), average_by_dataset(scores)
    for name, table in {"trial 0's AUC": first, "selected minus trial 0": selected - first}.items():
        yield name, table.assign(mean=table.mean(axis=1))


def compare_budgets(mask: str) -> Findings:
    laptop, paper_fixed = (
        average_by_dataset(read_experiment_scores("paper-network", mask, f"budget={budget}"))
        for budget in ("laptop", "paper-fixed")
    )
    yield "paper-fixed minus laptop", paper_fixed - laptop


def compare_imputers(mask: str) -> Findings:
    scores = read_experiment_scores("imputers", mask)
    aucs, errors = average_by_dataset(scores), average_by_dataset(scores, "imputation_rmse")
    means = {name: aucs[[f"{name}-gbt", f"{name}-ftt"]] for name in [*IMPUTERS, "indicator"]}
    aucs = pd.DataFrame({name: pair.mean(axis=1) for name, pair in means.items()})
    yield "AUC after imputation", aucs[["median"]]
    yield "imputer minus median", aucs.drop(columns="median").sub(aucs["median"], axis=0)
    errors = pd.DataFrame({name: errors[f"{name}-gbt"] for name in IMPUTERS})
    correlations = errors.corrwith(aucs.loc[errors.index, IMPUTERS], axis=1, method="spearman")
    yield "Spearman correlation", correlations.to_frame("NRMSE and AUC")


def compare_test_masks(mask: str) -> Findings:
    scores = read_experiment_scores("shift", mask)
    shifted, unshifted = scores[is_shifted(scores)], scores[~is_shifted(scores)]
    other_mechanism = average_by_dataset(shifted[shifted.test_rate == shifted.rate])
    yield "other mechanism minus own", other_mechanism - average_by_dataset(unshifted)
    aucs = average_by_dataset(shifted)
    yield "shifted, minus am-ftt", aucs.drop(columns="am-ftt").sub(aucs["am-ftt"], axis=0)
