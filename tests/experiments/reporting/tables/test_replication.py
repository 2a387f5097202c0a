import pandas as pd
import pytest

from tests.support.commands import ROOT, make_plan
from tests.support.scores import build_output, get_skip_reason, make_report_data, write_user_dataset


def test_replication_averages_auc_over_the_common_scenarios_only():
    plan = make_plan("dataset=kc1", "method=[ifial,am-ftt]", "rate=[0.1,0.3]")
    data = make_report_data(plan, auc=lambda cell: 0.9 - cell.scenario.rate)
    row = build_output("published", data).values.set_index("method").loc["ifial"]
    published = pd.read_csv(
        ROOT / "experiments/reporting/published/auc.csv", index_col=[0, 1, 2, 3]
    )
    assert row.published_auc == published.auc.to_dict()["kc1", "mcar", 0.1, "ifial"]
    assert row[["our_auc", "published_rank", "published_place"]].tolist() == pytest.approx(
        [0.8, 4.4, 1]
    )


def test_replication_of_user_dataset_with_a_builtin_name_is_skipped(tmp_path):
    dataset = write_user_dataset(tmp_path, name="diabetes")
    plan = make_plan("dataset=file", "missing=mcar", "rate=0.1", *dataset)
    assert "the paper has no result" in get_skip_reason("published", make_report_data(plan))
