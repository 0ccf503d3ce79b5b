"""Checks the import graph, including function-level and type-checking imports."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import flipfast

PACKAGE = Path(flipfast.__file__).parent
PATHS = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}


def iter_imports(module):
    path = PATHS[module]
    package = module if path.stem == "__init__" else module.rpartition(".")[0]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            for alias in node.names:
                yield f"{source}.{alias.name}" if f"{source}.{alias.name}" in PATHS else source


DEPENDENCIES = {module: set(iter_imports(module)) & set(PATHS) for module in PATHS}


def test_imports_have_no_cycle():
    order = list(TopologicalSorter(DEPENDENCIES).static_order())
    assert order.index("flipfast._linalg.gf2") < order.index("flipfast._solver") < order.index("flipfast.puzzle")


def test_imports_follow_layer_order():
    layers = [
        f"flipfast.{name}"
        for name in ("_linalg", "_model", "_kernels", "_decoding", "_solver", "_io", "_batch", "_generate", "cli")
    ]
    for index, layer in enumerate(layers):
        imported_modules = set().union(*(DEPENDENCIES[module] for module in DEPENDENCIES if module.startswith(layer)))
        assert not [module for module in imported_modules if module.startswith(tuple(layers[index + 1 :]))]


def test_cli_imports_internals_only_for_bulk_io():
    internal_packages = tuple(
        f"flipfast.{name}" for name in ("_kernels", "_decoding", "_solver", "_batch", "_generate")
    )
    importers = {
        module.removeprefix("flipfast.cli.")
        for module, path in PATHS.items()
        if module.startswith("flipfast.cli")
        and (
            any(name.startswith(internal_packages) for name in DEPENDENCIES[module])
            or "puzzle._" in path.read_text(encoding="utf-8")
        )
    }
    assert importers == {"input_files", "formats", "fragments", "solve", "random"}
