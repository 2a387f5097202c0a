"""ARFF files, as Weka defines them, with their declared attribute types."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ifial.experiments.core.errors import UserError
from ifial.experiments.data.readers.text import read_text
from ifial.experiments.data.user_tables.options import TableOptions

# Commas and whitespace separate tokens. A token keeps its quotes, so '?' differs from ?.
TOKEN_PATTERN = re.compile(r"""[^\x00- ,%'"{}]+|'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|%.*|[{}'"]""")
ESCAPE_PATTERN = re.compile(r"\\([0-3][0-7]{2}|[0-7]{1,2}|.)")
ESCAPED_CHARACTERS = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))
NUMBER_PATTERN = re.compile(r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan|inf(?:inity)?)", re.I)
TYPE_ALIASES = {"real": "numeric", "integer": "numeric", "{": "nominal"}

type NumberedLine = tuple[int, str]


@dataclass
class Attribute:
    name: str
    type: str  # "numeric", "nominal", "string" or "date"
    category_tokens: Sequence[str] = ()

    @property
    def sparse_default(self) -> str | None:
        """The token that a sparse row omits. Weka does not record which string that is."""
        if self.type == "nominal":
            # An unquoted ? in the declaration is a category, and in a row a missing value.
            return next(("'?'" if token == "?" else token for token in self.category_tokens), None)
        return None if self.type == "string" else "0"

    def parse_column(self, tokens: np.ndarray, line_numbers: list[int]) -> pd.Series:
        codes, unique_tokens = pd.Series(tokens, dtype=object).mask(tokens == "?").factorize()
        values = list(map(_unquote, unique_tokens))

        def reject_values(is_valid: Sequence[object], description: str) -> None:
            if not all(is_valid):
                code = list(map(bool, is_valid)).index(False)
                line_number = line_numbers[np.argmax(codes == code)]
                raise _make_error(line_number, f"attribute {self.name!r} has {description}")

        if self.type == "numeric":
            reject_values(list(map(NUMBER_PATTERN.fullmatch, values)), "a non-numeric value")
            return pd.Series(np.array([*map(float, values), np.nan])[codes])
        if self.type == "nominal":
            categories = pd.Index(list(map(_unquote, self.category_tokens)), dtype="str")
            indices = categories.get_indexer(values)
            reject_values((indices >= 0).tolist(), "an undeclared value")
            return pd.Series(pd.Categorical.from_codes(np.append(indices, -1)[codes], categories))
        return pd.Series(np.array([*values, None], dtype=object)[codes], dtype="str")


def read_arff(path: Path, options: TableOptions | None) -> pd.DataFrame:
    all_lines = enumerate(re.split(r"\r\n?|\n", read_text(path)), start=1)
    lines = (line for line in all_lines if _has_tokens(line[1]))
    attributes, data_lines = _parse_header(lines), list(lines)
    if options:
        options.validate_size(len(data_lines), len(attributes))
    defaults = [attribute.sparse_default for attribute in attributes]
    tokens, weights = np.empty((len(data_lines), len(attributes)), object), set()
    for index, (line_number, line) in enumerate(data_lines):
        row, weight = _split_weight(_tokenize(line_number, line))
        if row[0] == "{":
            row = _expand_sparse_row(line_number, row, defaults, attributes)
        elif len(row) != len(attributes) or "{" in row or "}" in row:
            cause = f"expected {len(attributes)} values, got {len(row)}"
            raise _make_error(line_number, f"{cause}. Spaces, braces and % must be within quotes")
        tokens[index] = row
        weights.add(weight)
    line_numbers = [line_number for line_number, _ in data_lines]
    table = pd.DataFrame(
        {
            attribute.name: attribute.parse_column(column, line_numbers)
            for attribute, column in zip(attributes, tokens.T, strict=True)
        }
    )
    if names := [attribute.name for attribute in attributes if attribute.type == "date"]:
        table.attrs["date_columns"] = names
    if len(weights) > 1:
        table.attrs["notes"] = ["The file's instance weights are not used: rows count equally."]
    return table


def _parse_header(lines: Iterator[NumberedLine]) -> list[Attribute]:
    attributes: dict[str, Attribute] = {}
    for index, (line_number, line) in enumerate(lines):
        keyword = TOKEN_PATTERN.findall(line)[0].lower()
        if (index == 0) != (keyword == "@relation"):
            raise _make_error(line_number, "the file must start with one @relation declaration")
        if keyword == "@data" and attributes:
            if len(_tokenize(line_number, line)) > 1:
                raise _make_error(line_number, "@data must be on a line of its own")
            return list(attributes.values())
        if index > 0:
            attribute = _parse_attribute(line_number, _tokenize(line_number, line))
            if attributes.setdefault(attribute.name, attribute) is not attribute:
                raise _make_error(line_number, f"attribute {attribute.name!r} is declared twice")
    raise UserError("The file is truncated or is not ARFF: it has no @data declaration.")


def _parse_attribute(line_number: int, tokens: list[str]) -> Attribute:
    if tokens[0].lower() != "@attribute" or len(tokens) < 3:
        raise _make_error(line_number, "expected @attribute with a name and a type")
    name, keyword = _unquote(tokens[1]), _unquote(tokens[2]).lower()
    attribute = Attribute(name, TYPE_ALIASES.get(keyword, keyword))
    if keyword == "relational":
        raise UserError(
            f"Attribute {name!r} at line {line_number} is relational, which is not supported. "
            "Flatten it into one row per instance."
        )
    if keyword == "{":
        if "}" not in tokens:
            raise _make_error(line_number, f"the values of attribute {name!r} must end with }}")
        attribute.category_tokens = tokens[3 : tokens.index("}")]
        if len(set(map(_unquote, attribute.category_tokens))) < len(attribute.category_tokens):
            raise _make_error(line_number, f"attribute {name!r} declares a value twice")
    elif attribute.type not in ("numeric", "string", "date"):
        raise _make_error(line_number, f"attribute {name!r} has the unknown type {keyword!r}")
    return attribute


def _split_weight(tokens: list[str]) -> tuple[list[str], float]:
    match tokens[-3:]:
        case ["{", weight, "}"] if len(tokens) > 3 and NUMBER_PATTERN.fullmatch(weight):
            return tokens[:-3], float(weight)
    return tokens, 1.0


def _expand_sparse_row(
    line_number: int, tokens: list[str], defaults: list[str | None], attributes: list[Attribute]
) -> list[str]:
    entries = tokens[1:-1]
    if tokens[-1] != "}" or len(entries) % 2 or "{" in entries or "}" in entries:
        raise _make_error(line_number, "a sparse row must have the form {index value, ...}")
    row, previous_index = defaults.copy(), -1
    for index, token in zip(entries[::2], entries[1::2], strict=True):
        if not (index.isdecimal() and previous_index < int(index) < len(row)):
            raise _make_error(line_number, f"indices must increase, from 0 to {len(row) - 1}")
        row[previous_index := int(index)] = token
    if None in row:
        name = attributes[row.index(None)].name
        raise _make_error(line_number, f"a sparse row must state the value of attribute {name!r}")
    return [token for token in row if token is not None]


def _has_tokens(line: str) -> bool:
    match = TOKEN_PATTERN.search(line)
    return match is not None and not match[0].startswith("%")


def _tokenize(line_number: int, line: str) -> list[str]:
    tokens = TOKEN_PATTERN.findall(line)
    if "'" in tokens or '"' in tokens:
        raise _make_error(line_number, "a quote is not closed")
    return tokens[:-1] if tokens[-1].startswith("%") else tokens


def _unquote(token: str) -> str:
    return ESCAPE_PATTERN.sub(_unescape, token[1:-1]) if token[0] in "'\"" else token


def _unescape(match: re.Match[str]) -> str:
    if match[1][0] in "01234567":
        return chr(int(match[1], 8))
    return ESCAPED_CHARACTERS.get(match[1], match[1])


def _make_error(line_number: int, cause: str) -> UserError:
    return UserError(f"The file is truncated or is not valid ARFF at line {line_number}: {cause}.")
