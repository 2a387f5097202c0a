import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from ifial.experiments.data.readers.text import read_text, read_utf8
from tests.experiments.data.sample_table import assert_rejected, write_table


@given(st.text(min_size=1), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
@example("呈凌竭溉", "utf-8")
@example("charset=windows-1252 é", "utf-8")
def test_read_text_unicode_is_unchanged(value, encoding):
    text = "age,city,visit\n" + f"71,{value},2020-01-03\n58,Bern,2020-01-14\n50,Oslo,\n" * 8
    with write_table(text.encode(encoding), ".csv") as path:
        assert read_text(path) == text
        assert read_utf8(path) == text.encode()


@pytest.mark.parametrize("text", ["Größe,5 €", "é" + "a,b\n" * 2000])
def test_read_text_invalid_utf8_is_windows_1252(text):
    with write_table(text.encode("cp1252"), ".csv") as path:
        assert read_utf8(path).decode() == text


def test_read_text_undecodable_bytes_are_rejected():
    assert_rejected(b"outcome,\x81\x8d\n", "not text in UTF-8, UTF-16 or Windows-1252")
