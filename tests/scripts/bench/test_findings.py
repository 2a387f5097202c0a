import csv
from collections import defaultdict
from statistics import fmean, stdev

import pandas as pd
import pytest

from scripts.bench.findings import summarize_findings
from tests.support.commands import ROOT

KEYS = ["finding", "missing", "subject"]


@pytest.fixture(scope="module")
def findings():
    return pd.DataFrame(summarize_findings()).set_index(KEYS)


def test_stored_findings_follow_from_committed_scores(findings):
    stored = pd.read_csv(ROOT / "results/bench/findings.csv", index_col=KEYS)[findings.columns]
    pd.testing.assert_frame_equal(findings, stored, rtol=1e-4, obj="`make bench PARTS=findings`")


def test_imputer_difference_equals_sum_over_csv_rows(findings):
    signs = {"knn-gbt": 1, "knn-ftt": 1, "median-gbt": -1, "median-ftt": -1}
    columns = ("budget", "seed", "missing", "rate", "test_missing", "test_rate")
    differences = defaultdict(float)
    with (ROOT / "results/scores.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            if [row[name] for name in columns] == ["laptop", "0", *["mnar", "0.3"] * 2]:
                # A mean over two classifiers and five folds.
                differences[row["dataset"]] += signs.get(row["method"], 0) * float(row["auc"]) / 10
    values = list(differences.values())
    expected = [fmean(values), stdev(values) / 13**0.5, 13]
    assert findings.loc["imputer minus median", "mnar", "knn"].tolist() == pytest.approx(expected)
