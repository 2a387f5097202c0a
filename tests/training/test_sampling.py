import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ifial.training.sampling import BatchSampler


@given(n_rows=st.integers(1, 200), batch_size=st.integers(1, 64), first_chunk=st.integers(1, 5))
def test_each_pass_uses_every_row_once(n_rows, batch_size, first_chunk):
    steps_per_pass = -(-n_rows // batch_size)
    sampler = BatchSampler([np.ones(n_rows)], [0], 0, batch_size, n_dropout_layers=1)
    chunks = sampler.draw(first_chunk), sampler.draw(2 * steps_per_pass)
    row_indices, loss_weights, _ = map(np.concatenate, zip(*chunks, strict=True))
    for steps in (slice(0, steps_per_pass), slice(steps_per_pass, 2 * steps_per_pass)):
        assert sorted(row_indices[steps][loss_weights[steps] > 0]) == list(range(n_rows))
    assert loss_weights.sum(axis=-1) == pytest.approx(1, abs=1e-5)
