"""Checks the numpydoc sections of every public docstring, and runs its examples."""

import doctest
import inspect
import re

import pytest

import flipfast
from flipfast import Puzzle, Solution, searches

pytestmark = pytest.mark.docs

PUBLIC_OBJECTS = {
    f"{module.__name__}.{name}": value
    for module in (flipfast, searches)
    for name in module.__all__
    if callable(value := getattr(module, name))
} | {
    f"{owner.__name__}.{name}": getattr(owner, name)
    for owner in (Puzzle, Solution)
    for name in vars(owner)
    if not name.startswith("_")
}
PUBLIC_MODULES = {"flipfast": flipfast, "flipfast.searches": searches}


def parse_sections(value):
    """Return the text of each numpydoc section in the docstring of `value`, by title."""
    _, *parts = re.split(r"\n\n([A-Z][\w ]+)\n-{3,}\n", inspect.getdoc(value))
    return dict(zip(parts[::2], parts[1::2], strict=True))


def get_parameter_names(value):
    # Users never call the constructors of the result types.
    if isinstance(value, property) or value in (Solution, flipfast.Solutions, flipfast.BoundedSolutions):
        return set()
    return set(inspect.signature(value).parameters) - {"self"}


@pytest.mark.parametrize("name", PUBLIC_OBJECTS)
def test_docstring_has_required_sections(name):
    value = PUBLIC_OBJECTS[name]
    sections = parse_sections(value)
    parameter_names = get_parameter_names(value)
    entries = re.findall(r"^\w[\w, ]*\w", sections.get("Parameters", ""), re.MULTILINE)
    assert {parameter for entry in entries for parameter in entry.split(", ")} == parameter_names
    if not inspect.isclass(value):
        assert "Returns" in sections
        assert "Raises" in sections or not parameter_names
    assert ">>> " in sections["Examples"]


@pytest.mark.parametrize("name", PUBLIC_OBJECTS | PUBLIC_MODULES)
def test_docstring_examples_pass(name):
    docstring = inspect.getdoc((PUBLIC_OBJECTS | PUBLIC_MODULES)[name])
    examples = doctest.DocTestParser().get_doctest(docstring, {"Puzzle": Puzzle}, name, None, 0)
    result = doctest.DocTestRunner().run(examples)
    assert result.attempted > 0
    assert result.failed == 0
