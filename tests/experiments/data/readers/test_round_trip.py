"""A table that an independent library writes in a supported format is read back unchanged."""

import arff
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.experiments.data.sample_table import format_xlsx, load_table

ROW_COUNT = 12
# Workbooks store 15 significant digits.
NUMBERS = st.floats(-1e20, 1e20).map(lambda number: float(f"{number:.15g}")) | st.integers(-99, 99)
# The letters at both ends keep a word from being a number, a marker or padded.
WORDS = st.text("ab1 ,;|\t\n'\"%\\?#.é€", max_size=6).map(lambda text: f"k{text}z")


@st.composite
def generate_tables(draw):
    columns = {}
    for index in range(draw(st.integers(1, 4))):
        elements, dtype = draw(st.sampled_from([(NUMBERS, "float64"), (WORDS, "str")]))
        values = draw(
            st.lists(elements | st.none(), min_size=ROW_COUNT - 1, max_size=ROW_COUNT - 1)
        )
        name = draw(st.sampled_from(["x", "a b", "Größe", "a,b", "a;b", "50%"]))
        columns[f"{name} {index}"] = pd.Series([*values, draw(elements)], dtype=dtype)
    # Without a decimal separator in any other number, 1.234 would be ambiguous.
    columns["row"] = np.arange(ROW_COUNT) + 0.5
    return pd.DataFrame(columns).assign(outcome=["p", "q"] * (ROW_COUNT // 2))


def format_as_arff(table):
    types = ["STRING" if dtype == "str" else "NUMERIC" for dtype in table.dtypes]
    rows = table.astype(object).where(table.notna(), None).to_numpy().tolist()
    attributes = list(zip(table, types, strict=True))
    return arff.dumps({"relation": "table", "attributes": attributes, "data": rows})


WRITERS = {
    "comma.csv": lambda table: table.to_csv(index=False),
    "semicolon.csv": lambda table: table.to_csv(
        index=False, sep=";", decimal=",", lineterminator="\r\n"
    ).encode("cp1252"),
    "tab.tsv": lambda table: table.to_csv(index=False, sep="\t", na_rep="NA").encode("utf-16"),
    "bar.txt": lambda table: table.to_csv(index=False, sep="|", na_rep="."),
    "table.xlsx": lambda table: format_xlsx({"data": table}),
    "table.parquet": lambda table: table.to_parquet(),
    "table.arff": format_as_arff,
}


@pytest.mark.parametrize("file_name", WRITERS)
@given(table=generate_tables())
def test_written_table_is_read_back_unchanged(file_name, table):
    suffix, expected = file_name[file_name.index(".") :], table.drop(columns="outcome")
    dataset = load_table(WRITERS[file_name](table), suffix).dataset
    expected = expected.astype(dict.fromkeys(expected.select_dtypes("str"), "category"))
    pd.testing.assert_frame_equal(dataset.features, expected, check_exact=True)
    assert dataset.labels.tolist() == [0, 1] * (ROW_COUNT // 2)
