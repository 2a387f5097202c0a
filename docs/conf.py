"""Sphinx configuration for `make docs`. The build needs no network."""

import re
import sys
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx

# Document this checkout, even if another copy of the package is installed.
sys.path.insert(0, str(Path(__file__).parents[1]))

project = "ifial"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
default_role = "literal"
myst_heading_anchors = 3

autodoc_default_options = {"members": True, "inherited-members": True}
autodoc_typehints = "none"
# The default style of this section drops the trailing underscore of a fitted attribute.
napoleon_custom_sections = [("Attributes", "params_style")]
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = "ifial"
html_show_copyright = False

REPOSITORY_LINK = re.compile(r"(?<!!)(\[[^\]]*\]\()(?=\.\./)")


def convert_repository_links(app: Sphinx, document_name: str, source: list[str]) -> None:
    """Link to a copy of a file outside docs/, such as a result table, which is not a page."""
    source[0] = REPOSITORY_LINK.sub(r"\1path:", source[0])


def skip_sklearn_member(app: Sphinx, kind: str, name: str, member: Any, *_: Any) -> bool | None:
    """scikit-learn's docstrings refer to labels that exist only in its manual."""
    return True if str(getattr(member, "__module__", "")).startswith("sklearn.") else None


def setup(app: Sphinx) -> None:
    app.connect("source-read", convert_repository_links)
    app.connect("autodoc-skip-member", skip_sklearn_member)
