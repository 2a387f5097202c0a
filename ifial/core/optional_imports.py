"""Deferred imports: optional extras and lazy package exports."""

import ast
import inspect
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any


class MissingExtraError(ImportError):
    """An optional dependency is not installed. The message names the extra that provides it."""


def import_extra(module: str, extra: str) -> Any:
    """Import `module`, or raise `MissingExtraError` with the command that installs `extra`."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        if module == "catboost" and sys.version_info >= (3, 15):
            raise MissingExtraError(
                "CatBoost has no build for Python 3.15. Install ifial with the catboost extra on "
                "Python 3.14, or choose another method."
            ) from None
        advice = f'In the ifial source directory, run: pip install ".[{extra}]"'
        raise MissingExtraError(f"The package {error.name} is not installed. {advice}") from None


def make_lazy_exports(package_name: str) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """Return a package's `__getattr__` and `__dir__`, which defer its `TYPE_CHECKING` imports."""
    package = sys.modules[package_name]
    nodes = ast.walk(ast.parse(inspect.getsource(package)))
    imports = [node for node in nodes if isinstance(node, ast.ImportFrom)]
    modules = {alias.name: str(node.module) for node in imports for alias in node.names}

    def get_export(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {package_name!r} has no attribute {name!r}")
        return getattr(import_module(modules[name]), name)

    return get_export, lambda: [*vars(package), *package.__all__]
