"""A user's table, and writers for each file format. Every label starts with "secret"."""

import csv
import io
import tempfile
from contextlib import contextmanager
from pathlib import Path

import arff
import numpy as np
import pandas as pd
import pytest

from ifial.experiments.core.errors import UserError
from ifial.experiments.data.readers.registry import read_file
from ifial.experiments.data.user_tables.options import TableOptions
from ifial.experiments.data.user_tables.sources import load_user_dataset

_rng = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "age": _rng.integers(20, 40, 60).astype(float),
        "Größe": _rng.normal(1.7, 0.1, 60).round(3),
        "cost": _rng.normal(0, 2000, 60).round(2),
        "town": _rng.choice(["Zürich", "None", "St. John's, NL", 'a "b"; c'], 60),
    }
).mask(_rng.random((60, 4)) < 0.15)
TABLE["outcome"] = ["secret-ill", "secret-well"] * 30


def format_csv(table=TABLE, delimiter=",", decimal=".", missing="", padding="", **writer_options):
    def format_value(value):
        if isinstance(value, float):
            return missing if np.isnan(value) else f"{value:g}".replace(".", decimal)
        return value

    buffer = io.StringIO()
    rows = [table.columns, *table.itertuples(index=False)]
    writer = csv.writer(buffer, delimiter=delimiter, **{"lineterminator": "\n"} | writer_options)
    writer.writerows([f"{padding}{format_value(value)}{padding}" for value in row] for row in rows)
    return buffer.getvalue()


def format_arff():
    types = [*["NUMERIC"] * 3, "STRING", ["secret-well", "secret-ill"]]
    rows = TABLE.astype(object).where(TABLE.notna(), None).to_numpy().tolist()
    attributes = list(zip(TABLE, types, strict=True))
    return arff.dumps({"relation": "sample", "attributes": attributes, "data": rows})


def format_xlsx(sheets, **writer_options):
    with pd.ExcelWriter(buffer := io.BytesIO()) as workbook:
        for name, table in sheets.items():
            table.to_excel(workbook, sheet_name=name, **{"index": False} | writer_options)
    return buffer.getvalue()


def replace_value(column, value):
    """TABLE with `value` in the row that is line 9 of a CSV file."""
    table = TABLE.astype(object)
    table.loc[7, column] = value
    return table


@contextmanager
def write_table(content, suffix):
    """Yield the path of a file with text, bytes or a DataFrame (saved as CSV)."""
    content = format_csv(content) if isinstance(content, pd.DataFrame) else content
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, f"table{suffix}")
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        yield path


def read_table(content, suffix=".csv", **options):
    """The reader's result, before type inference."""
    with write_table(content, suffix) as path:
        return read_file(path, TableOptions(**{"target": "outcome"} | options))


def load_table(content=TABLE, suffix=".csv", **options):
    """Load `content` as `dataset=file` does."""
    with write_table(content, suffix) as path:
        return load_user_dataset({"path": path, "target": "outcome"} | options)


def load_column(values, suffix=".csv", name="x", **options):
    """Repeat `values` in a column that is added to TABLE, and return one repetition as read."""
    table = TABLE.assign(**{name: pd.Series(values).take(np.arange(60) % len(values)).array})
    content = table.to_parquet() if suffix == ".parquet" else table
    features = load_table(content, suffix, **options).dataset.features
    return [None if pd.isna(value) else value for value in features[name][: len(values)]]


def assert_rejected(content, pattern, suffix=".csv", **options):
    """Assert that the error message matches `pattern` and quotes no private value."""
    with pytest.raises(UserError, match=pattern) as error:
        load_table(content, suffix, **options)
    assert "secret" not in str(error.value).lower()
