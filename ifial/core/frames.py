"""Converts the supported table types to a DataFrame in which `isna` finds every missing value."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.utils import check_array


def has_column_names(table: Any) -> bool:
    return isinstance(table, pd.DataFrame) or hasattr(table, "to_pandas")


def as_frame(table: Any) -> pd.DataFrame:
    """Convert `table` to a non-empty DataFrame with unique column names."""
    frame = convert_table(table)
    if frame.empty:
        raise ValueError(f"The table is empty: its shape is {frame.shape}.")
    if frame.columns.has_duplicates:
        name = frame.columns[frame.columns.duplicated()][0]
        raise ValueError(f"More than one column is named {name!r}.")
    return frame


def convert_table(table: Any) -> pd.DataFrame:
    """Convert `table` to a DataFrame, without modifying it."""
    if isinstance(table, pd.DataFrame):
        return _normalize_columns(table)
    if isinstance(table, np.ma.MaskedArray):
        return pd.DataFrame(table)
    if not has_column_names(table):
        # A list of mixed-type rows would otherwise become an array of strings.
        dtype = object if isinstance(table, list) else None
        array = check_array(table, dtype=dtype, ensure_all_finite=False)
        return pd.DataFrame(array).infer_objects()
    if hasattr(table, "__arrow_c_stream__"):
        # By default, an integer column with nulls is rounded to float64.
        return _normalize_columns(pa.table(table).to_pandas(integer_object_nulls=True))
    return _normalize_columns(table.to_pandas())


def _normalize_columns(frame: pd.DataFrame) -> pd.DataFrame:
    for index, dtype in enumerate(frame.dtypes.tolist()):
        if isinstance(dtype, pd.ArrowDtype | pd.Float32Dtype | pd.Float64Dtype):
            frame = frame.copy(deep=False)
            frame.isetitem(index, _normalize_array(frame.iloc[:, index].array))
    return frame


def _normalize_array(array: Any) -> Any:
    if array.dtype.kind == "f":
        # These types can store NaN as a value that is distinct from null.
        return pd.Series(array).mask(np.isnan(array.to_numpy(float, na_value=np.nan))).array
    arrow_type = array.dtype.pyarrow_dtype
    if pa.types.is_null(arrow_type):
        return np.full(len(array), np.nan)
    if pa.types.is_string_view(arrow_type):
        return pd.arrays.ArrowExtensionArray(pa.array(array).cast(pa.large_string()))
    if pa.types.is_dictionary(arrow_type):
        encoded = pa.chunked_array(pd.Series(array)).combine_chunks()
        # An Arrow dictionary may contain null, NaN and repeated values.
        codes, categories = encoded.dictionary.to_pandas(integer_object_nulls=True).factorize()
        indices = encoded.indices.cast(pa.int64()).fill_null(-1).to_numpy()
        codes = np.append(codes, -1)[indices]
        return pd.Categorical.from_codes(codes, categories, arrow_type.ordered)
    return array
