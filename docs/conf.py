"""Sphinx's settings. The repository's root is the source folder, so relative links mean the same here."""

import sys
from importlib.metadata import version as installed_version
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))

project = "econ-envs"
copyright = "The econ-envs developers"
release = installed_version(project)
language = "en"

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
extensions += ["_site.api", "_site.commands", "_site.mathml", "_site.navigation"]
root_doc = "docs/index"
source_suffix = ".md"
include_patterns = ["*.md", "docs", "docs/**"]
exclude_patterns = [".*", "build", "runs"]

myst_enable_extensions = ["dollarmath"]
myst_dmath_allow_space = myst_dmath_allow_digits = False  # as on GitHub, so that prices stay text
myst_fence_as_directive = ["math"]
myst_heading_anchors = 6
smartquotes_action = "D"  # dashes only, as quotation marks often stand for strings

default_role = "literal"
autodoc_mock_imports = ["benchmarl"]  # it cannot be installed beside our TorchRL
autodoc_inherit_docstrings = False
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
autodoc_typehints = "description"
autodoc_typehints_description_target = "documented_params"
napoleon_numpy_docstring = False
napoleon_use_ivar = True
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = project
html_math_renderer = "mathml"
html_copy_source = False
html_static_path = ["_site/style.css"]
html_css_files = ["style.css"]
