import io

import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from tests.experiments.data.sample_table import (
    TABLE,
    assert_rejected,
    load_column,
    load_table,
    read_table,
)


def test_read_parquet_matches_csv():
    assert load_table(TABLE.to_parquet(), ".parquet").fingerprint == load_table().fingerprint


def test_read_parquet_named_index_becomes_column():
    content = TABLE.set_index("age").to_parquet()
    assert load_table(content, ".parquet").fingerprint == load_table().fingerprint


def test_read_parquet_error_reports_row_number_instead_of_index():
    table = TABLE.assign(age=["1"] * 7 + ["text"] + ["2"] * 52)
    content = table.set_axis([f"secret-{index}" for index in range(60)]).to_parquet()
    assert_rejected(content, r"'age'.* at row 8\.", ".parquet")


@pytest.mark.parametrize("dtype", ["category", "str"])
def test_load_parquet_markers_stay_categories(dtype):
    values = ["?", "NA", "null", ".", "#DIV/0!", "low", None]
    assert load_column(pd.Series(values, dtype=dtype), ".parquet") == values


def test_load_parquet_numbers_stored_as_strings_have_markers():
    assert load_column(["1.5", "NA", "", "2"], ".parquet") == [1.5, None, None, 2]


def test_load_parquet_missing_code_applies_to_declared_category():
    values = pd.Categorical(["?", "low"])
    assert load_column(values, ".parquet", missing_codes="x:?") == [None, "low"]


def test_load_parquet_integer_categories_stay_categorical():
    assert load_column(pd.Categorical([3, 1, None]), ".parquet") == ["3", "1", None]


def test_load_parquet_durations_become_seconds():
    assert load_column(pd.to_timedelta(["1D", "1.5s", None]), ".parquet") == [86400, 1.5, None]


def test_load_parquet_ignores_stored_attrs():
    table = TABLE.copy()
    table.attrs = {"notes": ["secret"], "date_columns": ["age"]}
    assert load_table(table.to_parquet(), ".parquet").summary == load_table().summary


def test_read_parquet_long_integers_beside_nulls_stay_exact():
    pyarrow.parquet.write_table(pa.table({"id": [2**60 + 1, None]}), buffer := io.BytesIO())
    assert int(read_table(buffer.getvalue(), ".parquet").id[0]) == 2**60 + 1
