"""Reads method entries: the YAML files and hyperimpute plugins of `add`, and built-in names."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from omegaconf import OmegaConf

from ifial.experiments.core import config_groups
from ifial.experiments.core.errors import UserError, make_unknown_name_error

HYPERIMPUTE_PREFIX = "hyperimpute:"
HYPERIMPUTE_ESTIMATOR = "ifial.experiments.methods.hyperimpute.HyperimputePlugin"
# Part of the stored keys. Raise a plugin's revision if the wrapper changes its results alone.
PLUGIN_REVISIONS = {"miwae": 1}


def read_method_file(source: str) -> tuple[dict[str, Any], Path]:
    """Return the method entries by name, and the directory that their paths are relative to."""
    if source.startswith(HYPERIMPUTE_PREFIX):
        plugin = source.removeprefix(HYPERIMPUTE_PREFIX)
        imputer = {"estimator": HYPERIMPUTE_ESTIMATOR, "settings": {"name": plugin}}
        return {
            f"hyperimpute-{plugin}-{classifier}": {"imputer": imputer, "classifier": classifier}
            for classifier in ("gbt", "ftt")
        }, Path()
    path = Path(source).expanduser().resolve()
    try:
        entries = config_groups.as_dict(OmegaConf.load(path))
    except (OSError, ValueError, yaml.YAMLError) as error:
        raise UserError(f"Cannot read {source}: {getattr(error, 'strerror', error)}") from None
    if not entries or not isinstance(entries, dict) or entries.keys() & {"imputer", "classifier"}:
        raise UserError(f"{source} must map each method name to its classifier and imputer.")
    return {str(name): entry for name, entry in entries.items()}, path.parent


def get_plugin_revision(
    estimator: Any, settings: Mapping[str, Any], space: Mapping[str, Mapping[str, Any]]
) -> int:
    """The revision of the hyperimpute plugins that an entry selects, and 0 for other entries."""
    if estimator != HYPERIMPUTE_ESTIMATOR:
        return 0
    names = [settings.get("name"), *space.get("name", {}).get("choices", ())]
    return sum(revision for name, revision in PLUGIN_REVISIONS.items() if name in names)


@cache
def get_builtin_entry(role: str, name: str) -> dict[str, Any]:
    """The entry of a built-in imputer or classifier, by its short name, such as `mice` or `gbt`."""
    methods, entries = config_groups.read_group("method", *config_groups.list_options("method")), {}
    for method_name, method in methods.items():
        if "imputer" in method:
            imputer_name, _, classifier_name = method_name.partition("-")
            entries[imputer_name if role == "imputer" else classifier_name] = method[role]
        elif role == "classifier":
            entries[method_name] = method[role]
    if name not in entries:
        raise make_unknown_name_error(role, name, entries)
    return dict(entries[name])
