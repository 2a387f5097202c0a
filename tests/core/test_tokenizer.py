import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm, rankdata

from ifial.core.schema import TableSchema
from ifial.core.tokenizer import CLS, MISSING, Tokenizer


def tokenize(frame, training_frame=None):
    training_frame = frame if training_frame is None else training_frame
    schema = TableSchema.fit(training_frame)
    return Tokenizer.fit(schema, schema.encode(training_frame))(schema.encode(frame))


def test_values_are_normal_scores_of_mid_ranks():
    values = np.random.default_rng(0).poisson(2, 200).astype(float)
    expected = norm.ppf((rankdata(values) - 0.5) / len(values))
    assert tokenize(pd.DataFrame({"a": values})).values[:, 0] == pytest.approx(expected, abs=1e-6)


def test_each_numeric_column_and_category_has_a_distinct_id():
    frame = pd.DataFrame({"a": ["x", "y", None], "b": [0.0, None, 2.0], "c": ["x", "x", "y"]})
    ids = tokenize(frame).ids
    assert ((ids == MISSING) == frame.isna()).all(axis=None)
    assert len(set(ids.ravel()) - {MISSING, CLS}) == 2 + 1 + 2


@pytest.mark.parametrize("value", ["text", 1.5])
def test_column_that_was_empty_in_training_gives_no_token(value):
    tokens = tokenize(pd.DataFrame({"note": [value]}), pd.DataFrame({"note": [None, None]}))
    assert tokens.ids.tolist() == [[MISSING]]
