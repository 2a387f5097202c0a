"""Finds formulas without a stored result, which calamine returns as blank cells or as zeros."""

import re
from io import BytesIO
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree
from zipfile import ZipFile

FORMULA_TAG_PATTERN = re.compile(rb"<(?:\w+:)?f[ />]")


def find_uncomputed_formulas(path: Path, sheet_name: str) -> list[tuple[int, int]]:
    """The zero-based (row, column) of each such cell."""
    with ZipFile(path) as archive:
        workbook = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        content = archive.read(_find_sheet_member(archive, workbook, sheet_name))
    if not FORMULA_TAG_PATTERN.search(content):
        return []
    results = _read_formula_results(content)
    # XlsxWriter stores 0 for every formula, and asks the application to compute them.
    is_stale = workbook.find("{*}calcPr[@fullCalcOnLoad='1']") is not None
    if is_stale and set(results.values()) == {"0"}:
        return list(results)
    return [position for position, result in results.items() if result is None]


def _find_sheet_member(archive: ZipFile, workbook: ElementTree.Element, sheet_name: str) -> str:
    sheets = {sheet.get("name"): sheet for sheet in workbook.iterfind("{*}sheets/{*}sheet")}
    attributes = {key.rpartition("}")[2]: value for key, value in sheets[sheet_name].items()}
    relationships = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {element.get("Id"): element.get("Target", "") for element in relationships}
    return str(PurePosixPath("/xl", targets[attributes["id"]])).lstrip("/")


def _read_formula_results(content: bytes) -> dict[tuple[int, int], str | None]:
    results: dict[tuple[int, int], str | None] = {}
    row_index = -1
    for _, row in ElementTree.iterparse(BytesIO(content)):
        if row.tag.rpartition("}")[2] != "row":
            continue
        # The references of rows and cells are optional.
        row_index, column_index = int(row.get("r", row_index + 2)) - 1, -1
        for cell in row:
            reference = cell.get("r")
            column_index = _parse_column_index(reference) if reference else column_index + 1
            if cell.find("{*}f") is not None:
                result = cell.findtext("{*}v")
                # A formula may return an empty string.
                results[row_index, column_index] = (
                    result if cell.get("t") == "str" else result or None
                )
        row.clear()
    return results


def _parse_column_index(reference: str) -> int:
    letters = reference.rstrip("0123456789").upper()
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(letters[::-1])) - 1
