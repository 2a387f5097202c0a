import io
import zipfile
from datetime import timedelta

import openpyxl
import pandas as pd
import pytest

from tests.experiments.data.sample_table import (
    TABLE,
    assert_rejected,
    format_xlsx,
    load_table,
    replace_value,
)


def test_read_xlsx_offset_table_on_second_sheet_matches_csv():
    sheets = {"notes": pd.DataFrame({"notes": ["about"]}), "data": TABLE}
    content = format_xlsx(sheets, startrow=3, startcol=2)
    assert load_table(content, ".xlsx").fingerprint == load_table().fingerprint


def test_read_xlsx_error_value_reports_spreadsheet_row():
    content = format_xlsx({"data": replace_value("cost", "#DIV/0!")}, startrow=3)
    assert_rejected(content, r"'cost'.*row 12\.", ".xlsx")


def test_read_xlsx_several_matching_sheets_requires_sheet_option():
    content = format_xlsx({"first": TABLE, "2024": TABLE[:20]})
    assert_rejected(content, "Set dataset.sheet", ".xlsx")
    assert_rejected(content, "Unknown dataset.sheet 'frist'.*'first'", ".xlsx", sheet="frist")
    assert load_table(content, ".xlsx", sheet=2024).rows == 20


def test_read_xlsx_cell_merged_across_rows_is_rejected():
    table = TABLE.assign(ward=["a"] * 30 + ["b"] * 30).set_index(["ward", "age"])
    assert_rejected(format_xlsx({"data": table}, index=True), r"Rows \d+ to \d+ .*merged", ".xlsx")


def test_read_xlsx_truncated_file_is_rejected():
    assert_rejected(format_xlsx({"data": TABLE})[:500], "corrupt", ".xlsx")


def edit_workbook(cells=(), merged_ranges=(), xml_replacement=(b"", b"")):
    """TABLE in B2:F62, with the given cells set and merged. The target is in column F."""
    workbook = openpyxl.load_workbook(io.BytesIO(format_xlsx({"s": TABLE}, startrow=1, startcol=1)))
    for reference, value in dict(cells).items():
        workbook.active[reference] = value
        workbook.active[reference].number_format = "[h]:mm" if isinstance(value, timedelta) else "0"
    for merged_range in merged_ranges:
        workbook.active.merge_cells(merged_range)
    workbook.save(saved := io.BytesIO())
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(edited := io.BytesIO(), "w") as copy:
        for name in source.namelist():
            copy.writestr(name, source.read(name).replace(*xml_replacement))
    return edited.getvalue()


@pytest.mark.parametrize(
    ("edits", "pattern"),
    [
        ({"cells": {"D9": "=1+1"}}, "'cost' has a formula without a stored result at row 9"),
        ({"cells": {"F63": "=F62"}}, "'outcome' has a formula without a stored result at row 63"),
        (
            {"cells": {"D9": "=1+1"}, "xml_replacement": (b"</f><v />", b"</f><v>0</v>")},
            "'cost' has a formula without a stored result at row 9",
        ),
        ({"cells": {"E9": "#REF!"}}, "'town' contains the spreadsheet error #REF! at row 9"),
        ({"cells": {"F9": "#VALUE!"}}, "'outcome' contains the spreadsheet error #VALUE! at row 9"),
        ({"cells": {"C9": 1}, "merged_ranges": ["C9:D9"]}, "Row 9 .* merged across 2 columns"),
        ({"cells": {"E9": "a"}, "merged_ranges": ["E9:F9"]}, "Row 9 .* merged across 2 columns"),
    ],
    ids=["formula", "label-formula", "zero-result", "error", "label-error", "merge", "label-merge"],
)
def test_read_xlsx_cell_without_own_value_reports_row(edits, pattern):
    assert_rejected(edit_workbook(**edits), pattern, ".xlsx")


def test_read_xlsx_formula_with_stored_result_is_its_result():
    content = edit_workbook({"D9": "=1+1"}, xml_replacement=(b"</f><v />", b"</f><v>2</v>"))
    assert load_table(content, ".xlsx").dataset.features.cost[6] == 2


def test_read_xlsx_formulas_and_merges_outside_the_data_are_ignored():
    cells = {"B1": "=TODAY()", "D9": "=1+1", "C63": "=SUM(C3:C62)", "F65": "A footnote"}
    spec = load_table(edit_workbook(cells, ["B1:F1", "F65:H65"]), ".xlsx", drop="cost")
    assert spec.fingerprint == load_table(drop="cost").fingerprint
    assert "only a merged cell: 1." in spec.summary


@pytest.mark.parametrize("error", ["#N/A", "#NULL!"])
def test_read_xlsx_missing_value_error_is_missing_and_counted(error):
    spec = load_table(edit_workbook({"D9": error, "E9": error}), ".xlsx")
    assert spec.dataset.features.loc[6, ["cost", "town"]].isna().all()
    assert f"{error} read as missing values: 2." in spec.summary


def test_read_xlsx_durations_become_seconds():
    hours = [index % 3 * 20 + 1 for index in range(60)]
    cells = {f"B{index + 3}": timedelta(hours=hour) for index, hour in enumerate(hours)}
    features = load_table(edit_workbook(cells), ".xlsx").dataset.features
    assert features.age.tolist() == [3600 * hour for hour in hours]
