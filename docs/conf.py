"""Sphinx settings. The vignettes are run as notebooks, and any error in one fails the build."""

import re

project = "pyuima"
copyright = "2027, the pyuima developers"
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
exclude_patterns = ["_build", "conf.py", "benchmarks/*", "differences/*", "jupyter_execute"]
html_theme = "furo"
html_title = project

myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
nb_custom_formats = {".py": ["jupytext.reads", {"fmt": "py:percent"}]}
nb_execution_mode = "force"
nb_execution_in_temp = True
nb_execution_raise_on_error = True
nb_execution_timeout = 300

default_role = "code"
autodoc_typehints = "none"
add_module_names = False


def keep_bars(app, what, name, member, options, lines):
    """In docstrings a bar is an absolute value, never one of reST's substitutions."""
    lines[:] = [re.sub(r"(`+[^`]*`+)|\|", lambda found: found[1] or r"\|", line) for line in lines]


def setup(app):
    app.connect("autodoc-process-docstring", keep_bars)
