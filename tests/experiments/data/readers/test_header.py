import pytest

from tests.experiments.data.sample_table import (
    TABLE,
    assert_rejected,
    format_xlsx,
    load_table,
    read_table,
)

NUMERIC_TABLE = TABLE.drop(columns="town").assign(outcome=[0] * 10 + [0, 1] * 25)
CATEGORICAL_TABLE = TABLE[["town", "outcome"]].assign(size=["small", "large", "large"] * 20)


@pytest.mark.parametrize(
    ("table", "target"),
    [
        (NUMERIC_TABLE, "0"),
        (NUMERIC_TABLE, "1"),
        (NUMERIC_TABLE, "outcome"),
        (TABLE, "secret-ill"),
        (CATEGORICAL_TABLE, "secret-well"),
    ],
)
def test_file_without_header_is_rejected_with_the_option(table, target):
    text = table.to_csv(index=False, header=False)
    assert_rejected(text, r"appears to have no header.*dataset\.header=false", target=target)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_header_false_numbers_the_columns_and_keeps_the_first_row(suffix):
    text = "Title\n" + TABLE.to_csv(index=False, header=False, sep=";", decimal=",")
    content = text if suffix == ".csv" else format_xlsx({"data": TABLE}, header=False)
    expected = load_table(TABLE.set_axis(list("12345"), axis=1), target=5, missing_codes="1:30")
    actual = load_table(content, suffix, header=False, target=5, missing_codes="1:30")
    assert actual.fingerprint == expected.fingerprint
    assert actual.rows == 60


def test_header_false_is_rejected_for_a_format_with_names():
    assert_rejected(TABLE.to_parquet(), "header=false does not apply", ".parquet", header=False)


@pytest.mark.parametrize(
    ("names", "labels", "target"),
    [
        (["2019", "2020", "2021", "outcome"], [0, 1], "outcome"),
        (["2019", "2020", "2021", "2022"], [0, 1], "2022"),
        (["0", "1", "2", "3"], [2, 3], "3"),
        (["age", "size", "cost", "spam"], ["spam", "ham"], "spam"),
    ],
    ids=["years", "year-as-target", "pandas", "class-named-as-target"],
)
def test_header_that_resembles_data_is_accepted(names, labels, target):
    table = NUMERIC_TABLE.assign(outcome=labels * 30).set_axis(names, axis=1)
    assert load_table(table, target=target).rows == 60


def test_header_true_accepts_any_names():
    table = NUMERIC_TABLE.set_axis(["8", "4", "2", "1"], axis=1).fillna(5.0)
    assert_rejected(table, r"dataset\.header=true", target="1")
    assert list(read_table(table, target="1", header=True)) == ["8", "4", "2", "1"]
