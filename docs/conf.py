"""Sphinx settings. The vignettes and the examples that draw are run, and any error in one fails the build."""

import re
import tempfile
import textwrap

from docutils import nodes

project = "pyuima"
copyright = "2027, the pyuima developers"
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "matplotlib.sphinxext.plot_directive"]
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
# With nb_execution_mode=off no kernel names the vignettes' language.
suppress_warnings = ["myst-nb.lexer"]

# Some examples write files.
scratch = tempfile.TemporaryDirectory()
plot_working_directory = scratch.name
plot_formats = [("png", 100)]
plot_html_show_formats = plot_html_show_source_link = False

default_role = "code"
autodoc_typehints = "none"
add_module_names = False


def keep_bars(app, what, name, member, options, lines):
    """In docstrings a bar is an absolute value, never one of reST's substitutions."""
    lines[:] = [re.sub(r"(`+[^`]*`+)|\|", lambda found: found[1] or r"\|", line) for line in lines]


def draw_examples(app, page, source):
    """An example that imports pyuima and calls `plot` is followed by its figures. On disk it stays plain Markdown."""

    def with_figures(example):
        code = example[1]
        if "from pyuima import *" not in code or not re.search(r"^([\w.]+\.)?plot\(", code, re.MULTILINE):
            return example[0]
        return f"{example[0]}\n\n```{{eval-rst}}\n.. plot::\n\n{textwrap.indent(code, '   ')}```"

    source[0] = re.sub(r"^```python\n(.*?)^```", with_figures, source[0], flags=re.MULTILINE | re.DOTALL)


def illustrate_gallery(app, doctree, page):
    """Each row of the gallery gets the last figure of the vignette to which it links."""
    if page != "gallery":
        return
    for link in list(doctree.findall(nodes.reference)):
        vignette = app.env.get_doctree(link["refuri"].removesuffix(".html"))
        if figures := list(vignette.findall(nodes.image)):
            figure = figures[-1].deepcopy()
            figure["alt"], figure["width"] = link.astext(), "360px"
            link.parent.parent += nodes.paragraph("", "", nodes.reference("", "", figure, refuri=link["refuri"]))


def setup(app):
    app.connect("source-read", draw_examples)
    app.connect("doctree-resolved", illustrate_gallery)
    app.connect("autodoc-process-docstring", keep_bars)
