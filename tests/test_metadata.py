"""Checks the installed package metadata. Reinstall the package after editing the README."""

import re
from importlib.metadata import metadata

from markdown_it import MarkdownIt


def test_metadata_description_has_only_absolute_links():
    package = metadata("flipfast")
    assert package["Description-Content-Type"] == "text/markdown"
    page = MarkdownIt("commonmark").enable("table").render(package["Description"])
    assert "<h1>flipfast</h1>" in page
    assert "<code>docs/interface.md</code>" in page
    targets = re.findall(r"""\b(?:href|src|srcset)=["']?([^"'\s>]+)""", page)
    assert [target for target in targets if not target.startswith("https://")] == []
