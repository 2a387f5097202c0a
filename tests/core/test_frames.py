import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from ifial.core.frames import as_frame

NUMBERS = [1.5, np.nan, None, 1.5]


@pytest.mark.parametrize(
    "array",
    [
        pa.array(NUMBERS, pa.float64()),
        pa.array(NUMBERS, pa.float32()),
        pa.array(NUMBERS).dictionary_encode(),
        pa.DictionaryArray.from_arrays([1, 2, None, 1], ["unused", "a", None]),
        pa.chunked_array(
            [pa.array(part).dictionary_encode() for part in (["a", None], [None, "b"])]
        ),
        pa.array(["a", None, None, "b"], pa.string_view()),
    ],
    ids=lambda array: str(array.type),
)
def test_arrow_nan_and_null_are_missing_and_input_is_unchanged(array):
    frame = pd.DataFrame({"a": pd.arrays.ArrowExtensionArray(array)}, index=[7, 7, 2, 0])
    original, converted = frame.copy(), as_frame(frame)
    assert converted.a.isna().tolist() == [False, True, True, False]
    assert converted.a.dropna().tolist() == array.to_pylist()[::3]
    assert frame.dtypes.equals(original.dtypes)
    assert frame.isna().equals(original.isna())


def test_unmasked_nan_in_a_nullable_column_is_missing():
    array = pd.arrays.FloatingArray(np.array([1.0, np.nan]), np.zeros(2, bool))
    assert as_frame(pd.DataFrame({"a": array})).a.isna().tolist() == [False, True]


def test_masked_array_entry_is_missing():
    frame = as_frame(np.ma.masked_equal([[1, -99], [3, 4]], -99))
    assert frame.isna().to_numpy().tolist() == [[False, True], [False, False]]


def test_arrow_table_keeps_large_integers_beside_nulls():
    assert as_frame(pa.table({"a": [2**60 + 1, None]})).a.tolist() == [2**60 + 1, None]
