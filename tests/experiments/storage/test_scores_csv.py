import pandas as pd

from ifial.experiments.storage.scores_csv import read_scores, write_scores
from tests.support.commands import make_plan
from tests.support.scores import make_synthetic_scores


def test_special_method_names_round_trip_and_formulas_are_escaped(tmp_path):
    names = ["a_b & <c>", "=1+1", "'quoted", "NA", "007"]
    scores = make_synthetic_scores(make_plan("method=ifial")).assign(method=names)
    write_scores(path := tmp_path / "scores.csv", scores)
    pd.testing.assert_frame_equal(read_scores(path), scores)
    assert ",=1+1," not in path.read_text()
