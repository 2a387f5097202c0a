import subprocess
import sys
from pathlib import Path

import pytest

import ifial
from ifial import baselines
from ifial.core.optional_imports import MissingExtraError


def test_missing_extra_is_reported_with_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "tabm", None)
    with pytest.raises(MissingExtraError, match=r'pip install "\.\[tabm\]"'):
        baselines.TabMClassifier().check_settings()


@pytest.mark.parametrize("package", [ifial, baselines])
def test_lazy_package_lists_and_resolves_only_its_exports(package):
    assert [getattr(package, name).__name__ for name in package.__all__] == package.__all__
    assert set(package.__all__) <= set(dir(package))
    with pytest.raises(AttributeError, match="'Booster'"):
        _ = package.Booster


def test_importing_a_baseline_loads_no_unrelated_library():
    program = """
import sys
libraries = {"sklearn", "torch", "xgboost", "lightgbm", "catboost"}
import ifial.baselines
print(sorted(libraries & sys.modules.keys()))
from ifial.baselines import GBTClassifier, LogisticClassifier, MICEImputer
print(sorted(libraries & sys.modules.keys()))
"""
    root = Path(__file__).parents[2]
    output = subprocess.check_output([sys.executable, "-c", program], cwd=root, text=True)
    assert output.splitlines() == ["[]", "['sklearn']"]
