import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ifial.experiments.data.readers import csv_records
from tests.experiments.data.sample_table import (
    TABLE,
    assert_rejected,
    format_csv,
    load_table,
    read_table,
)


def test_read_csv_clean_file_matches_pandas():
    expected = pd.read_csv(io.StringIO(format_csv()), keep_default_na=False, na_values=[""])
    expected = expected.astype({"town": "category"}).drop(columns="outcome")
    dataset = load_table().dataset
    pd.testing.assert_frame_equal(dataset.features, expected)
    assert dataset.labels.tolist() == [0, 1] * 30


@given(
    separators=st.sampled_from([",.", ";,", ";.", "\t.", "\t,", ",,"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    newline=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    title=st.sampled_from(
        ["", "Outcome\n\n", "Study of outcome, 2024; by ward\nExported\n", "sep=;\n"]
    ),
    missing=st.sampled_from(["", "?", "NA", "n/a"]),
    padding=st.sampled_from(["", " "]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    target=st.sampled_from(["outcome", "OUTCOME"]),
)
def test_read_csv_any_dialect_gives_same_fingerprint(
    separators, encoding, newline, title, missing, padding, quoting, target
):
    table = TABLE.rename(columns={"outcome": target})
    text = format_csv(table, *separators, missing, padding, lineterminator=newline, quoting=quoting)
    blank_row = separators[0] * 4 + newline
    content = (title + text + blank_row).encode(encoding)
    assert load_table(content).fingerprint == load_table().fingerprint


@pytest.mark.parametrize("padding", ["", " "])
def test_read_csv_concatenated_files_skips_repeated_headers(padding):
    expected = pd.concat([load_table().dataset.features] * 20, ignore_index=True)
    pd.testing.assert_frame_equal(
        load_table(format_csv(padding=padding) * 20).dataset.features, expected
    )


def test_read_csv_quoted_line_break_stays_in_its_field():
    features = load_table(TABLE.assign(town=["a,b,c\nd,e,f", "c"] * 30)).dataset.features
    assert features.town.tolist() == ["a,b,c\nd,e,f", "c"] * 30


@pytest.mark.parametrize(
    ("last_lines", "pattern"),
    [
        ('1,2,3,",secret-ill\n' * 2, "opens at line 62"),
        ('1,2,3,x,"secret-ill\n1,2,3,x,secret-ill\n', "opens at line 62"),
        ("\0", "Line 62 contains a NUL"),
        ("1,2,secret\n", "Line 62 has 3 fields"),
        ("1,2,3,x,secret-ill,secret\n", "Line 62 has 6 fields"),
    ],
    ids=["stray-quotes", "unclosed-quote", "nul", "short-row", "long-row"],
)
def test_read_csv_malformed_row_reports_line(last_lines, pattern):
    assert_rejected(format_csv() + last_lines, pattern)


def test_read_csv_without_target_header_is_rejected():
    assert_rejected(format_csv().replace("outcome", "y"), "header with the column 'outcome'")


@pytest.mark.parametrize("text", ["", "age outcome\n30 secret\n"], ids=["empty", "spaces"])
def test_read_csv_without_delimiter_lists_supported_delimiters(text):
    assert_rejected(text, "empty or has one column.* a comma, a semicolon")


def test_read_csv_header_only_is_rejected():
    assert_rejected(TABLE[:0], "No row follows the header at line 1")


def make_long_csv(late_row, delimiter=",", second_value="7"):
    """Line 202 is `late_row`, below the rows that the reader samples."""
    rows = [[str(index % 9), second_value, f"secret-{index % 2}"] for index in range(200)]
    return "".join(delimiter.join(row) + "\n" for row in [["x", "y", "outcome"], *rows, late_row])


@given(
    rows=st.lists(
        st.sampled_from(
            ["1,a,p", "", "  ", ",,", ",", '2,"b\nc",q', '3, "d, e",p', "4,f,q,,", '5,"""g""",p']
        ),
        max_size=12,
    ),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    block_bytes=st.sampled_from([64, 2**20]),
)
def test_read_csv_values_and_line_numbers_match_csv_module(rows, newline, block_bytes):
    text = "\n".join(["Title", "", "x,y,outcome", *["0,z,p"] * 12, *rows])
    reader, expected, line_number = csv.reader(io.StringIO(text), skipinitialspace=True), {}, 1
    for fields in reader:
        if line_number > 3 and "".join(fields):
            expected[line_number] = [int(fields[0]), *fields[1:3]]
        line_number = reader.line_num + 1
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(csv_records, "BLOCK_BYTES", block_bytes)
        table = read_table(text.replace("\n", newline))
    assert dict(zip(table.index, table.to_numpy().tolist(), strict=True)) == expected


def test_read_csv_unclosed_quote_spanning_blocks_reports_line(monkeypatch):
    monkeypatch.setattr(csv_records, "BLOCK_BYTES", 256)
    text = format_csv(TABLE.drop(columns="town")) + '1,"2,3,secret\n' + "1,2,3,secret\n" * 200
    assert_rejected(text, "opens at line 62")


def test_read_csv_unclosed_quote_in_first_row_of_long_file_reports_line():
    assert_rejected('x,outcome\n"1,secret\n' + "1,secret\n" * 20_000, "opens at line 2")


def test_read_csv_trailing_delimiters_are_ignored():
    header, *lines = format_csv().splitlines()
    text = "\n".join([header, *(f"{line}," for line in lines)])
    assert load_table(text).fingerprint == load_table().fingerprint
    assert_rejected(text + "secret", "Line 61 has 6 fields, but the header at line 1 has 5")


@pytest.mark.parametrize(
    ("value", "pattern"),
    [("secret", "text at line 202"), ("#REF!", "#REF! at line 202"), ("inf", "at line 202")],
)
def test_read_csv_invalid_number_below_sample_reports_line(value, pattern):
    assert_rejected(make_long_csv([value, "7", "secret-0"]), pattern)


def test_read_csv_decimal_comma_below_sample_makes_points_ambiguous():
    text = make_long_csv(["1,5", "1.234", "secret-0"], "\t", second_value="2.345")
    assert_rejected(text, "'y' is ambiguous at line 2")
    assert load_table(text, decimal="comma").dataset.features.iloc[-1].tolist() == [1.5, 1234]


def test_read_csv_semicolons_make_points_ambiguous():
    assert_rejected(make_long_csv(["1", "1.234", "secret-0"], ";"), "'y' is ambiguous at line 202")


@pytest.mark.parametrize("value", [str(2**53 + 1), "1" * 25, "true", "2024-01-31T10:00"])
def test_read_csv_value_that_inference_would_alter_stays_text(value):
    table = read_table(make_long_csv(["1", value, "secret-0"], second_value=""))
    assert table.y.iloc[-1] == value


def test_read_csv_zero_padded_and_categorical_numbers_stay_text():
    text = make_long_csv(["1.0", "7", "secret-0"], second_value="007")
    assert read_table(text, categorical="x").iloc[-1].tolist() == ["1.0", "7", "secret-0"]


@pytest.mark.parametrize("decimal", [".", ","])
def test_read_csv_plain_numbers_are_converted_exactly_by_the_reader(decimal):
    """Numbers that reach type inference as text take several times as long."""
    numbers = np.append(np.random.default_rng(0).normal(size=59), np.nan)
    text = TABLE.assign(cost=numbers).to_csv(index=False, sep=";", decimal=decimal, na_rep="NA")
    np.testing.assert_array_equal(read_table(text).cost, numbers, strict=True)
