import numpy as np
import pandas as pd
import pytest
from hypothesis import given

from ifial.experiments.data.canonical import (
    canonicalize_table,
    compute_fingerprint,
    decode_column,
    encode_table,
)
from ifial.experiments.data.readers.registry import read_typed_file
from tests.support.tables import mixed_type_frames


@given(mixed_type_frames())
def test_fingerprint_depends_on_names_values_and_order(frame):
    frame = canonicalize_table(frame.assign(row=np.arange(len(frame)), label="a"))
    variants = [
        frame[::-1],
        frame.rename(columns={"row": "line"}),
        frame.assign(row=np.nextafter(frame.row, 99)),
        frame.assign(label=frame.label.cat.set_categories(["b", "a"])),
    ]
    assert len({compute_fingerprint(table) for table in (frame, frame.copy(), *variants)}) == 5


def test_fingerprint_ignores_sign_of_zero_and_nan():
    frame = pd.DataFrame({"x": [0.0, np.nan]})
    assert compute_fingerprint(frame) == compute_fingerprint(-frame)


@given(mixed_type_frames())
def test_from_numbers_inverts_as_matrix(frame):
    frame = canonicalize_table(frame)
    for (_, column), values in zip(frame.items(), encode_table(frame).T, strict=True):
        dtype = column.dtype if column.dtype == "category" else None
        pd.testing.assert_series_equal(decode_column(values, dtype), column, check_names=False)


def test_fingerprint_of_openml_arff_equals_parquet(real_data):
    if not (directories := sorted(real_data.parent.glob("openml-responses/*"))):
        pytest.skip("The parent of IFIAL_DATA has no openml-responses directory")
    for directory in directories:
        tables = (read_typed_file(directory / name) for name in ("dataset.arff", "dataset.pq"))
        assert len({compute_fingerprint(canonicalize_table(table)) for table in tables}) == 1
