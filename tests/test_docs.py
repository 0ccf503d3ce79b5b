"""Runs the examples of the README and the docs. Only CI runs the `sh` code blocks, which install packages."""

import doctest
import os
import re
import shlex
import shutil
import sys
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from markdown_it import MarkdownIt

import flipfast
from flipfast._io.libraries import MIN_VERSIONS

from processes import COMMAND, run_process

pytestmark = pytest.mark.docs

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXECUTED_LANGUAGES = {"pycon", "console", "python"}
SKIPPED_LANGUAGES = {"sh", "text", "{eval-rst}"}


def list_fences(page):
    return [token for token in MarkdownIt().parse(page.read_text(encoding="utf-8")) if token.type == "fence"]


def list_code_blocks(page, language):
    return [fence.content for fence in list_fences(page) if fence.info == language]


def list_pages_with_language(language):
    return [pytest.param(page, id=page.name) for page in PAGES if list_code_blocks(page, language)]


def get_recipe_marks(recipe):
    if "pyspark" in recipe:
        return [pytest.mark.spark]
    needs_torch = re.search(r"^\s*(import|from) torch\b", recipe, re.M)
    return [pytest.mark.skip(reason="needs torch")] if needs_torch and not find_spec("torch") else []


@pytest.fixture(autouse=True)
def _use_temporary_directory(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


def test_docs_use_only_known_fence_languages():
    """A misspelt language, or a parser that finds no code blocks, would otherwise skip examples silently."""
    languages = {fence.info for page in PAGES for fence in list_fences(page)}
    assert languages - SKIPPED_LANGUAGES == EXECUTED_LANGUAGES


def list_anchors(page):
    tokens = MarkdownIt().parse(page.read_text(encoding="utf-8"))
    headings = (text.content for start, text in pairwise(tokens) if start.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_docs_links_resolve(page):
    for link in re.findall(r'<(?:a href|img src)="([^":]+)"', MarkdownIt().render(page.read_text(encoding="utf-8"))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in list_anchors(target), link


def test_docs_state_minimum_library_versions():
    page = (ROOT / "docs/pipelines.md").read_text(encoding="utf-8").lower()
    assert [library for library, version in MIN_VERSIONS.items() if f"{library} {version}" not in page] == []


def test_api_page_lists_every_public_name():
    page = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    documented_names = set(re.findall(r"\w+", page + flipfast.__doc__))
    assert set(flipfast.__all__) - documented_names == set()


def assert_pycon_blocks_pass(page):
    assert all(block.startswith(">>> ") for block in list_code_blocks(page, "pycon"))
    session = doctest.DocTestParser().get_doctest("\n".join(list_code_blocks(page, "pycon")), {}, page.name, None, 0)
    failed_count, attempted_count = doctest.DocTestRunner().run(session)
    assert (failed_count, attempted_count > 0) == (0, True)


@pytest.mark.parametrize("page", list_pages_with_language("pycon"))
def test_pycon_blocks_match_output(page):
    assert_pycon_blocks_pass(page)


def read_svg_files(directory):
    return {path.name: path.read_text(encoding="utf-8") for path in directory.glob("*.svg")}


def test_tutorial_images_are_current(tmp_path):
    assert_pycon_blocks_pass(ROOT / "docs/tutorial.md")
    assert read_svg_files(ROOT / "docs/images") == read_svg_files(tmp_path), f"copy {tmp_path}/*.svg to docs/images"


@pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")
@pytest.mark.parametrize("page", list_pages_with_language("console"))
def test_console_blocks_match_output(page):
    assert all(block.startswith("$ ") for block in list_code_blocks(page, "console"))
    for transcript in re.split(r"^\$ ", "".join(list_code_blocks(page, "console")), flags=re.M)[1:]:
        command, _, expected = transcript.partition("\n")
        result = run_process(["sh", "-c", f'flipfast() {{ {shlex.join(COMMAND)} "$@"; }}; {command}'])
        assert (result.stdout.rstrip(), result.stderr) == (expected.rstrip(), "")


@pytest.mark.recipes
@pytest.mark.parametrize(
    "recipe",
    [
        pytest.param(recipe, id=f"{page.stem}-{index}", marks=get_recipe_marks(recipe))
        for page in PAGES
        for index, recipe in enumerate(list_code_blocks(page, "python"))
    ],
)
def test_python_blocks_run_successfully(recipe):
    assert "assert " in recipe
    pq.write_table(pa.table({"board": [0x9D98, 0xA0D9, None]}), "boards.parquet")
    Path("recipe.py").write_text(recipe, encoding="utf-8")
    result = run_process([sys.executable, "recipe.py"], PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    assert result.returncode == 0, result.stderr
