"""The docstrings of the public API agree with its signatures and fitted attributes."""

import inspect
import re

import pytest

from ifial import missingness
from tests.support.builtin_estimators import ESTIMATOR_CLASSES, make_small_estimator
from tests.support.tables import make_classification_table

PUBLIC_API = ESTIMATOR_CLASSES | {name: getattr(missingness, name) for name in missingness.__all__}


def parse_section(member, title):
    """Return {name: type} for the entries of a NumPy-style section that have a description."""
    pattern = rf"^{title}\n-+\n(.*?)(?=^\w[\w ]*\n-+$|\Z)"
    section = re.search(pattern, inspect.getdoc(member), re.MULTILINE | re.DOTALL)
    entries = re.findall(r"^(\w[\w, ]*) : (.+)\n +\S", section[1] if section else "", re.MULTILINE)
    return {name: type_text for names, type_text in entries for name in names.split(", ")}


def assert_parameters_are_documented(member):
    assert inspect.getdoc(member), member
    parameters, documented = (
        inspect.signature(member).parameters,
        parse_section(member, "Parameters"),
    )
    assert documented.keys() == parameters.keys() - {"self"}, member
    for name, type_text in documented.items():
        if default := re.search(r"default=(.+)", type_text):
            assert eval(default[1]) == parameters[name].default, (member, name)


@pytest.mark.parametrize("name", PUBLIC_API)
def test_docstring_documents_every_parameter_method_and_attribute(name):
    member = PUBLIC_API[name]
    assert_parameters_are_documented(member)
    if name not in ESTIMATOR_CLASSES:
        return
    for method_name, method in inspect.getmembers(member, inspect.isroutine):
        if not method_name.startswith("_") and method.__module__.startswith("ifial."):
            assert_parameters_are_documented(method)
    estimator = make_small_estimator(name).fit(*make_classification_table(40))
    attributes = {key for key in vars(estimator) if re.fullmatch(r"[a-z]\w*_", key)}
    assert parse_section(member, "Attributes").keys() == attributes
