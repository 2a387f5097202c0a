import numpy as np
import pyarrow as pa
import pytest

from ifial.experiments.data.user_tables.number_parsing import parse_numbers


@pytest.mark.parametrize(
    ("text", "with_point", "with_comma"),
    [
        ("1,234", 1234, 1.234),
        ("0,234", np.nan, 0.234),
        ("1'234.5", 1234.5, np.nan),
        ("\u22121e3", -1000, -1000),
        ("(1,234.5)", -1234.5, np.nan),
        ("1.234,5-", np.nan, -1234.5),
        ("\uff17\uff15\uff0e\uff14", 75.4, np.nan),
        *((text, np.nan, np.nan) for text in ("(1)", "1-", "(-1.5)", "1.2.3", "e", "", "1 kg")),
    ],
)
def test_parse_numbers_follows_convention(text, with_point, with_comma):
    actual = [parse_numbers(pa.array(["a", text]), name)[1] for name in ("point", "comma")]
    np.testing.assert_array_equal(actual, [with_point, with_comma])
