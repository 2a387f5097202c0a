import csv

import pytest

from tests.experiments.data.sample_table import (
    TABLE,
    assert_rejected,
    format_csv,
    load_column,
    load_table,
    replace_value,
)

COMPLETE_TABLE = TABLE.fillna({"age": 30, "Größe": 1.5, "cost": 0.5, "town": "Bern"})
COUNTRIES = ["DE", "NA", "US"] * 20


@pytest.mark.parametrize(
    "marker",
    ["NA", ".", ".a", ".Z", "._", " ", "#NULL!", "#N/A", "\\N", "NULL", "<NA>", "NaT", "-nan"],
)
def test_marker_is_missing_in_numeric_and_text_columns(marker):
    assert load_table(format_csv(missing=marker)).fingerprint == load_table().fingerprint


@pytest.mark.parametrize("error", ["#DIV/0!", "#VALUE!", "#NAME?", "#WERT!", "Err:502", "#####"])
@pytest.mark.parametrize("column", ["age", "town"])
def test_spreadsheet_error_is_rejected_by_name_unless_a_missing_code(column, error):
    table = replace_value(column, error)
    assert_rejected(table, f"'{column}' .* error {error.rstrip('?')}.? at line 9")
    assert load_table(table, missing_codes=f"{column}:{error}").dataset.features[column].isna()[7]


@pytest.mark.parametrize("placeholder", ["-", "missing", "n.a.", "-Inf"])
def test_placeholder_among_numbers_is_rejected_by_name(placeholder):
    assert_rejected(replace_value("age", placeholder), f"but '{placeholder}' at line 9")


@pytest.mark.parametrize(
    "values",
    [
        ["None", "low", "high"],
        ["NA", "EU", "AS"],
        ["NA", "EMEA", "APAC", "Other"],
        ["NA", "DE", "US"],
        [".c", ".py", ".txt"],
        [".", ",", "!"],
        ["+", "-"],
    ],
    ids=lambda values: "".join(values),
)
def test_category_that_resembles_a_marker_is_kept(values):
    assert load_column(values) == values


@pytest.mark.parametrize("others", [["M", "F"], ["YES", "NO"], ["Europe", "Asia"]])
def test_na_among_words_is_missing(others):
    assert load_column(["NA", *others]) == [None, *others]


@pytest.mark.parametrize(
    "text",
    [
        format_csv(TABLE.assign(x=COUNTRIES), missing="NA"),
        format_csv(COMPLETE_TABLE.assign(x=COUNTRIES), quoting=csv.QUOTE_ALL).replace('"NA"', "NA"),
    ],
    ids=["na-in-other-columns", "only-na-unquoted"],
)
def test_na_among_codes_is_missing_if_the_file_shows_it(text):
    assert load_table(text).dataset.features.x.isna().tolist() == [False, True, False] * 20


def test_na_among_codes_without_other_evidence_requires_an_option():
    table = COMPLETE_TABLE.assign(x=COUNTRIES)
    assert_rejected(table, r"'x' is ambiguous at line 3.*dataset\.categorical.*'x:NA'")
    assert load_table(table, categorical="x").dataset.features.x.tolist() == COUNTRIES
    assert load_table(table, missing_codes="x:NA").missing_cells == 20
