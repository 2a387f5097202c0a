"""The strings that statistics packages, databases and spreadsheets write for a missing value."""

import re
from collections.abc import Collection
from string import ascii_letters

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

# SAS and Stata: the system missing value, and the special missing values.
DOT_MARKERS = frozenset([".", "._", *(f".{letter}" for letter in ascii_letters)])
MISSING_MARKERS = DOT_MARKERS.union(
    ["", "?"],
    ["NA", "na", "NA_real_", "NA_integer_", "NA_character_"],  # R
    ["N/A", "n/a", "#N/A", "#N/A N/A", "#NA", "#NULL!"],  # Spreadsheets and SPSS
    ["NULL", "null", "Null", "(null)", "[NULL]", "<null>", "\\N"],  # SQL
    ["<NA>", "NaT", "<undefined>", "<missing>"],  # pandas and MATLAB
    ["NaN", "nan", "NAN", "-NaN", "-nan", "nan(ind)", "-nan(ind)"],
    ["1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"],
)
# These may be missing values or real values, such as a dose of "None". They identify no one, so
# an error message can quote them.
PLACEHOLDER_PATTERN = re.compile(
    r"[-\u2013\u2014.:*_/?]{1,4}|n[./]?[ad]\.?|nan|none|nil|null|missing|unknown"
    r"|[-+]?inf(?:inity)?",
    re.IGNORECASE,
)
# A failed formula, such as #DIV/0! or its translation, or a column too narrow for its number.
SPREADSHEET_ERROR_PATTERN = re.compile(
    r"#[¡¿]?[A-ZÄÖÜ][A-Z/0_]{1,11}[!?]|#GETTING_DATA|#{4,}|Err:5\d\d"
)

REGION_CODES = frozenset(
    [
        *("AF", "AN", "AS", "EU", "OC", "SA", "AP", "ME"),
        *("ANZ", "APAC", "APJ", "ASIA", "EMEA", "LATAM", "MEA", "MENA", "OCE", "ROW"),
    ]
)
COUNTRY_CODE_PATTERN = re.compile("[A-Z]{2}")
EXTENSION_OR_PUNCTUATION_PATTERN = re.compile(r"\.[A-Za-z]\w+|[,;:!]")


def select_markers(values: Collection[str]) -> frozenset[str]:
    """The markers that mean a missing value in a column with these distinct `values`."""
    markers, others = MISSING_MARKERS, set(values) - MISSING_MARKERS
    if are_region_codes(others) or are_country_codes(others):
        markers -= {"NA", "na"}  # North America, or Namibia.
    if 2 * sum(map(bool, map(EXTENSION_OR_PUNCTUATION_PATTERN.fullmatch, others))) > len(others):
        markers -= DOT_MARKERS
    return markers


def find_spreadsheet_errors(strings: pa.Array) -> np.ndarray:
    is_error = np.array(pc.or_(pc.starts_with(strings, "#"), pc.starts_with(strings, "Err:")))
    candidates = strings.filter(is_error).to_pylist()
    is_error[is_error] = list(map(bool, map(SPREADSHEET_ERROR_PATTERN.fullmatch, candidates)))
    return is_error


def are_region_codes(values: Collection[str]) -> bool:
    return 2 * sum(value.upper() in REGION_CODES for value in values) > len(values)


def are_country_codes(values: Collection[str]) -> bool:
    return len(values) > 1 and all(map(COUNTRY_CODE_PATTERN.fullmatch, values))
