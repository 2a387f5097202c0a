import pytest

from ifial.experiments.core.errors import UserError
from ifial.experiments.methods.method_config import read_method
from ifial.experiments.methods.method_file import read_method_file
from tests.experiments.methods.method_specs import CONFIG


def test_read_method_file_returns_entries_and_directory(tmp_path):
    (path := tmp_path / "mine.yaml").write_text("2024:\n  classifier: gbt\n")
    assert read_method_file(str(path)) == ({"2024": {"classifier": "gbt"}}, tmp_path)


@pytest.mark.parametrize(
    ("text", "pattern"),
    [
        (None, "Cannot read .*mine.yaml: No such file"),
        ("a: [", "Cannot read .*mine.yaml"),
        ("", "must map each method name"),
        ("- gbt", "must map each method name"),
        ("classifier: gbt", "must map each method name"),
    ],
)
def test_read_method_file_invalid_file_is_rejected(text, pattern, tmp_path):
    if text is not None:
        (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(UserError, match=pattern):
        read_method_file(str(tmp_path / "mine.yaml"))


def test_hyperimpute_source_defines_methods_with_stable_key():
    entries, directory = read_method_file("hyperimpute:mean")
    assert list(entries) == ["hyperimpute-mean-gbt", "hyperimpute-mean-ftt"]
    method = read_method("mine", entries["hyperimpute-mean-gbt"], CONFIG, directory)
    assert method.imputer.key == "afce7e61b1a1a867d60c"  # As stored by version 0.1.0.
