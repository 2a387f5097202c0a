import numpy as np
import pandas as pd
import pytest

from ifial.baselines.one_hot import BlockOneHotEncoder, ScaledOneHotEncoder
from ifial.core.schema import TableSchema
from tests.support.tables import make_classification_table


def test_encode_pools_all_but_the_twenty_most_frequent_categories():
    frame = pd.DataFrame({"town": [f"t{n}" for n in range(25) for _ in range(n + 1)]})
    schema = TableSchema.fit(frame)
    counts = BlockOneHotEncoder(schema.cardinalities).encode(schema.encode(frame)).sum(axis=0)
    assert counts.tolist() == [*range(25, 5, -1), 5 + 4 + 3 + 2 + 1]


def test_decode_never_selects_the_pooled_indicator():
    scores = np.arange(21.0)[None]
    assert BlockOneHotEncoder(np.array([25])).decode(scores).tolist() == [[19]]


@pytest.mark.parametrize("min_max", [False, True])
def test_scaled_decode_inverts_encode_and_clips_to_training_range(min_max):
    frame = make_classification_table(50)[0]
    schema = TableSchema.fit(frame)
    codes = schema.encode(frame)
    encoder = ScaledOneHotEncoder(codes, schema.cardinalities, min_max)
    assert encoder.decode(encoder.encode(codes)) == pytest.approx(codes)
    assert (encoder.decode(encoder.encode(codes) + 100)[:, 0] == frame.height.max()).all()
