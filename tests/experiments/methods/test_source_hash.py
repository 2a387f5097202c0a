import pytest
from sklearn.dummy import DummyClassifier

from ifial.experiments.core.errors import UserError
from ifial.experiments.methods.factory import validate_spec
from ifial.experiments.methods.source_hash import hash_instance
from tests.experiments.methods.method_specs import make_spec

MODEL_SOURCE = """from sklearn.dummy import DummyClassifier
from . import helpers
def build():
    return DummyClassifier(strategy=helpers.STRATEGY)
"""


@pytest.fixture
def load_spec(tmp_path, unload_user_code):
    (tmp_path / "model.py").write_text(MODEL_SOURCE)
    (tmp_path / "helpers.py").write_text('STRATEGY = "prior"\n')

    def load(path="model.py:build", **entry):
        unload_user_code()
        return make_spec(path, directory=tmp_path, **entry)

    return load


def test_user_estimator_key_is_stable(load_spec):
    """The expected keys are those that version 0.1.0 stores."""
    entry = {"family": "gbt", "settings": {"b": 2.0}, "space": {"c": {"choices": [1, "x"]}}}
    assert load_spec().key == "ef28b2427db4929f9fc9"
    assert load_spec(**entry, input="table").key == "13ae6bd0191963f63a52"


@pytest.mark.parametrize(
    ("file_name", "text", "changes_key"),
    [
        ("model.py", "\n# A comment.\n", False),
        ("model.py", "VERSION = 2\n", True),
        ("helpers.py", "VERSION = 2\n", True),
        ("unrelated.py", "VERSION = 2\n", False),
    ],
)
def test_key_changes_only_with_imported_code(file_name, text, changes_key, load_spec, tmp_path):
    original_key = load_spec().key
    with (tmp_path / file_name).open("a") as file:
        file.write(text)
    assert (load_spec().key != original_key) is changes_key
    assert not (tmp_path / "__pycache__").exists()


@pytest.mark.parametrize("package", ["thesis", "baselines"])
def test_key_covers_function_level_package_import(package, load_spec, tmp_path, monkeypatch):
    (directory := tmp_path / package).mkdir()
    (directory / "__init__.py").touch()
    (directory / "model.py").write_text(f"def build():\n    from {package}.core import SIGN")
    monkeypatch.syspath_prepend(tmp_path)
    keys = set()
    for sign in (1, -1):
        (directory / "core.py").write_text(f"SIGN = {sign}")
        keys.add(load_spec(f"{package}.model.build").key)
    assert len(keys) == 2


def test_edit_after_planning_is_rejected(load_spec, tmp_path, unload_user_code):
    spec = load_spec()
    (tmp_path / "helpers.py").write_text('STRATEGY = "uniform"\n')
    unload_user_code()
    with pytest.raises(UserError, match="changed during the run"):
        validate_spec(spec)


def test_hash_instance_depends_on_parameters():
    first, repeated, other = (hash_instance(DummyClassifier(constant=value)) for value in (0, 0, 1))
    assert first == repeated != other
