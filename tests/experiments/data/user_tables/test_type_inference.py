import numpy as np
import pandas as pd
import pytest

from tests.experiments.data.sample_table import TABLE, assert_rejected, load_table, replace_value


@pytest.mark.parametrize(
    ("column", "value", "pattern"),
    [
        ("age", "secret", "'age' contains numbers, but text at line 9"),
        ("age", "None", "'age' contains numbers, but 'None' at line 9"),
        ("age", "1,234", "'age' is ambiguous at line 9"),
        ("cost", "1,5", "'cost' has no decimal point at line 9"),
        ("cost", "1,234", "'cost' is ambiguous at line 9"),
        ("cost", "1e999", "'cost' contains an infinite value at line 9"),
    ],
)
def test_numeric_column_invalid_value_reports_line(column, value, pattern):
    assert_rejected(replace_value(column, value), pattern)


@pytest.mark.parametrize(
    "values", ["12%", [f"{dose} mg" for dose in range(30)] * 2], ids=["%", "mg"]
)
def test_numeric_column_with_unit_is_rejected(values):
    assert_rejected(TABLE.assign(age=values), "'age' contains numbers with a unit")


@pytest.mark.parametrize(("decimal", "expected"), [("point", 1234), ("comma", 1.234)])
def test_ambiguous_number_follows_decimal_option(decimal, expected):
    spec = load_table(replace_value("age", "1,234"), decimal=decimal, drop=["Größe", "cost"])
    assert spec.dataset.features.age[7] == expected


def test_thousands_separator_is_inferred_from_same_column():
    features = load_table(TABLE.assign(cost=["1,234", "12,345.6", "0.5"] * 20)).dataset.features
    assert features.cost[:3].tolist() == [1234, 12345.6, 0.5]


def test_missing_code_matches_exact_number_in_its_scope():
    table = TABLE.assign(cost=[9.999, 9999.0, 0.5] * 20, age=0.0, outcome=[0, 1] * 30)
    features = load_table(table, missing_codes=np.array(["9999", "age:0"])).dataset.features
    assert features.cost[:3].isna().tolist() == [False, True, False]
    assert features.age.isna().all()


def test_undeclared_categories_sort_numbers_before_text():
    spec = load_table(TABLE.assign(town=["b", "10", "a", "9"] * 15), categorical="town")
    assert spec.dataset.features.town.cat.categories.tolist() == ["9", "10", "a", "b"]


def test_declared_categories_keep_their_order():
    order = ["low", "middle", "high"]
    content = TABLE.assign(town=pd.Categorical(["high", "low"] * 30, order)).to_parquet()
    assert load_table(content, ".parquet").dataset.features.town.cat.categories.tolist() == order
