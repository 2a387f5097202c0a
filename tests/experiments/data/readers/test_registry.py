import pytest

from ifial.experiments.core.errors import UserError
from ifial.experiments.data.readers import registry
from ifial.experiments.data.user_tables.options import TableOptions
from tests.experiments.data.sample_table import TABLE, assert_rejected, format_arff, load_table


def test_read_file_uppercase_suffix_selects_reader():
    assert load_table(TABLE, ".CSV").fingerprint == load_table(format_arff(), ".ARFF").fingerprint


def test_read_file_unknown_suffix_lists_supported_suffixes():
    assert_rejected(TABLE, r"\.csv.*\.arff, got '\.sav'", ".sav")


def test_read_file_nonexistent_path_is_rejected(tmp_path):
    with pytest.raises(UserError, match="does not exist"):
        registry.read_file(tmp_path / "table.csv", TableOptions("outcome"))


def test_read_file_above_byte_limit_is_rejected(monkeypatch):
    monkeypatch.setattr(registry, "MAX_BYTES", 100)
    assert_rejected(TABLE, "larger than the limit")
