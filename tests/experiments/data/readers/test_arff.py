import numpy as np
import pandas as pd
import pytest
import scipy.io.arff

from ifial.experiments.data.readers.registry import read_typed_file
from tests.experiments.data.sample_table import assert_rejected, format_arff, load_table, read_table

HEADER = "@relation r\n@attribute n integer\n@attribute c {a,'?',NA}\n@attribute s string\n@data\n"


def test_read_arff_matches_csv():
    assert load_table(format_arff(), ".arff").fingerprint == load_table().fingerprint


def test_read_arff_kc2_matches_scipy(real_data):
    path = real_data / "1063-kc2.arff"
    expected = pd.DataFrame(scipy.io.arff.loadarff(path)[0]).select_dtypes("number")
    pd.testing.assert_frame_equal(read_typed_file(path).select_dtypes("number"), expected)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("1.5,a,x", [1.5, "a", "x"]),
        ("?,?,?", [None, None, None]),
        ("1,'?',\"?\"", [1, "?", "?"]),
        ("1\tNA  x", [1, "NA", "x"]),
        ("'2' , 'a' , '' % 'comment, {", [2, "a", ""]),
        (r"1,a,'50% {o\'k},\t\\\101\n'", [1, "a", "50% {o'k},\t\\A\n"]),
        ("1,a,x\u2028y", [1, "a", "x\u2028y"]),
        ("-1E2,a,x, {0.5}", [-100, "a", "x"]),
        ("{2 x}", [0, "a", "x"]),
        ("{0 ?, 1 '?', 2 'x y'}, {5}", [None, "?", "x y"]),
    ],
)
def test_read_arff_row_follows_weka_syntax(line, expected):
    row = read_table(f"{HEADER}% comment\n\n{line}", ".arff").iloc[0]
    assert [None if pd.isna(value) else value for value in row] == expected


def test_read_arff_header_follows_weka_syntax():
    text = (
        "% it's a comment\r\n@RELATION 'a b'\r\n  @Attribute\t\"x y\" REAL [0, 1] % range\r\n"
        "@attribute c{ b 'a,}' B}{2}\r\n@attribute 'it\\'s' STRING\r\n@DATA\r\n1,B,x\r\n"
    )
    expected = {"x y": [1.0], "c": pd.Categorical(["B"], ["b", "a,}", "B"]), "it's": ["x"]}
    pd.testing.assert_frame_equal(read_table(text, ".arff"), pd.DataFrame(expected))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("1,secret", "expected 3 values, got 2"),
        ("1,a,secret,secret", "expected 3 values, got 4"),
        ("1,secret,x", "attribute 'c' has an undeclared value"),
        ("1,A,x", "attribute 'c' has an undeclared value"),
        ("1_0,a,x", "attribute 'n' has a non-numeric value"),
        ("1,a,'secret", "a quote is not closed"),
        ("{2 x, 0 1}", "indices must increase"),
        ("{3 secret}", "indices must increase, from 0 to 2"),
        ("{2 secret", "a sparse row must have the form"),
        ("{0 1}", "a sparse row must state the value of attribute 's'"),
    ],
)
def test_read_arff_malformed_row_reports_line_and_cause(line, cause):
    assert_rejected(f"{HEADER}1,a,x\n{line}\n", f"at line 7: {cause}", ".arff")


@pytest.mark.parametrize(
    ("declaration", "pattern"),
    [
        ("bag relational\n@attribute f numeric\n@end bag", "'bag' at line 5 is relational"),
        ("n real", "'n' is declared twice"),
        ("d {a,'a'}", "'d' declares a value twice"),
        ("d {a,b", "'d' must end with }"),
        ("d float", "'d' has the unknown type 'float'"),
    ],
)
def test_read_arff_invalid_attribute_reports_name(declaration, pattern):
    assert_rejected(HEADER.replace("@data", f"@attribute {declaration}\n@data"), pattern, ".arff")


def make_labeled_arff(declaration, values, suffix=""):
    header = f"@relation r\n@attribute {declaration}\n@attribute y real\n@attribute outcome {{p,q}}"
    rows = (
        f"{values[i % len(values)]},{np.sqrt(i)},{'pq'[i % 2]}{suffix * (i % 2)}" for i in range(30)
    )
    return "\n".join([header, "@data", *rows])


def test_load_arff_declared_markers_stay_categories():
    text = make_labeled_arff("x {'?',NA,'',.,#REF!}", ["'?'", "NA", "''", ".", "#REF!", "?"])
    column = load_table(text, ".arff").dataset.features.x
    assert column.cat.categories.tolist() == ["?", "NA", "", ".", "#REF!"]
    assert column.cat.codes[:6].tolist() == [0, 1, 2, 3, 4, -1]


@pytest.mark.parametrize(
    ("date_format", "values"),
    [("", ["2024-01-31T10:00:00"]), ("yyyy", ["1999", "2004"]), ("'EEE w'", ["'Mon 3'", "?"])],
)
def test_load_arff_date_attribute_is_dropped_in_any_format(date_format, values):
    spec = load_table(make_labeled_arff(f"'first  visit' DATE {date_format}", values), ".arff")
    assert "Dropped 'first visit': dates" in spec.summary


def test_load_arff_unequal_weights_are_reported():
    weighted, plain = (
        load_table(make_labeled_arff("x real", ["1"], suffix), ".arff") for suffix in (",{2}", "")
    )
    assert weighted.fingerprint == plain.fingerprint
    assert "weights are not used" in weighted.summary
    assert "weights" not in plain.summary
