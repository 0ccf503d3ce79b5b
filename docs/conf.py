"""Sphinx configuration. Run `sphinx-build -W -c docs . build/site` in the project root.

The source directory is the project root, so that relative links resolve as they do on a repository host.
"""

import re
import shutil
from pathlib import Path

import flipfast

project = "flipfast"
release = flipfast.__version__

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/*.md"]
exclude_patterns = [".*", "build"]

myst_enable_extensions = ["html_image"]
myst_heading_anchors = 4
smartquotes_action = "D"  # Convert only dashes, because the docstrings quote string literals.

default_role = "py:obj"
autodoc_member_order = "bysource"
autodoc_typehints = "none"  # The docstrings state the types.
napoleon_google_docstring = False
napoleon_use_param = False
napoleon_use_rtype = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"flipfast {release}"
html_static_path = ["static"]
html_css_files = ["manual.css"]
html_show_copyright = False
html_copy_source = False


def append_navigation(app, document_name, source):
    """Append a toctree to the README's `source` for each group in its table of pages.

    A page that the table omits is in no toctree, which Sphinx reports as a warning.
    """
    if document_name != root_doc:
        return
    pages_by_group = {}
    for group, page in re.findall(r"^\| (\w+) \| \[[^]]+\]\((\S+)\.md\) \|", source[0], re.MULTILINE):
        pages_by_group.setdefault(group, []).append(page)
    for group, pages in pages_by_group.items():
        source[0] += "\n".join(["", "```{toctree}", ":hidden:", f":caption: {group}", *pages, "```", ""])


def write_index_page(app, error):
    """Copy the README's page to index.html, unless the build raised `error`."""
    if error is None and app.builder.name == "html":
        shutil.copyfile(Path(app.outdir, f"{root_doc}.html"), Path(app.outdir, "index.html"))


def setup(app):
    """Connect the event handlers to the Sphinx application `app`."""
    app.connect("source-read", append_navigation)
    app.connect("build-finished", write_index_page)
