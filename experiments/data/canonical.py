"""The canonical table form (float64 or string-categorical columns) and its fingerprint."""

import hashlib
import json

import numpy as np
import pandas as pd


def canonicalize_table(frame: pd.DataFrame) -> pd.DataFrame:
    """Unify dtypes across formats: OpenML stores small integers as uint8 in Parquet only."""
    columns = {
        str(name): column.astype(np.float64)
        if pd.api.types.is_numeric_dtype(column)
        else column.astype("category").cat.as_unordered().cat.rename_categories(str)
        for name, column in frame.items()
    }
    return pd.DataFrame(columns).reset_index(drop=True)


def compute_fingerprint(frame: pd.DataFrame) -> str:
    """Hash a canonical table's column names, categories and values, including their order."""
    digest = hashlib.sha256()
    for name, column in frame.items():
        categories = column.cat.categories.tolist() if column.dtype == "category" else None
        digest.update(json.dumps([name, categories]).encode())
        values = _encode_column(column)
        if categories is None:
            # NaN and zero each have more than one bit pattern.
            values = values + 0.0
            np.copyto(values, np.nan, where=np.isnan(values))
        digest.update(values.astype("<f8", copy=False))
    return digest.hexdigest()[:20]


def encode_table(frame: pd.DataFrame) -> np.ndarray:
    """A canonical table as float64, with category codes for categorical columns."""
    return np.column_stack([_encode_column(column) for _, column in frame.items()])


def decode_column(values: np.ndarray, dtype: pd.CategoricalDtype | None) -> pd.Series:
    """Decode one column of `encode_table`. `dtype` is None for a numeric column."""
    if dtype is None:
        return pd.Series(values)
    codes = np.nan_to_num(values, nan=-1).astype(int)
    return pd.Series(pd.Categorical.from_codes(codes, dtype=dtype))


def _encode_column(column: pd.Series) -> np.ndarray:
    if column.dtype == "category":
        numbers = np.append(np.arange(len(column.array.categories)), np.nan)
        return numbers.take(column.array.codes)
    return np.asarray(column, dtype=np.float64)
