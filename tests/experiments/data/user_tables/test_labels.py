import numpy as np
import pytest

from tests.experiments.data.sample_table import TABLE, assert_rejected, load_table


def make_table(classes):
    return TABLE.assign(outcome=np.resize(classes, len(TABLE)))


@pytest.mark.parametrize("classes", [["ill", "well"], ["0", "1"], ["A+", "B-"]])
@pytest.mark.parametrize("placeholder", ["-", "\u2014", "...", "??", "n.a.", "Missing", "(blank)"])
def test_placeholder_is_no_label(classes, placeholder):
    spec = load_table(make_table([*classes, placeholder]))
    assert (spec.classes, spec.rows) == (2, 40)
    assert "without a label: 20." in spec.summary


@pytest.mark.parametrize(
    "classes",
    [
        ["secret-ill", "secret-well", "Unknown"],
        ["yes", "no", "None"],
        ["0", "1", "-99"],
        ["1", "2", "9"],
        ["ill", "well", "999"],
        ["1+", "2+", "-"],
    ],
)
def test_possible_placeholder_is_rejected_until_declared(classes):
    table = make_table(classes)
    assert_rejected(table, "value at line 4 that may be a placeholder")
    assert load_table(table, missing_codes=classes[2:]).classes == 2
    assert load_table(table, categorical=["outcome"]).classes == 3


@pytest.mark.parametrize(
    "classes",
    [
        ["+", "-"],
        ["-", "+", "++"],
        ["*", "**", "***"],
        ["-1", "1"],
        ["-1", "0", "1"],
        ["7", "8", "9"],
        ["None", "mild", "severe"],
        ["poor", "average", "total"],
    ],
)
def test_classes_that_resemble_placeholders_are_kept(classes):
    spec = load_table(make_table(classes))
    assert (spec.classes, spec.rows) == (len(classes), 60)


def test_format_with_nulls_loses_no_row_to_a_placeholder():
    spec = load_table(make_table(["ill", "well", "missing"]).to_parquet(), ".parquet")
    assert (spec.classes, spec.rows) == (3, 60)
    assert "class at row 3 that may belong in dataset.missing_codes" in spec.summary
    content = make_table(["ill", "well", "-"]).to_parquet()
    assert_rejected(content, "value at row 3 that may be a placeholder", ".parquet")
