"""A module whose name starts with an underscore is imported only from within its own package."""

import ast
from pathlib import Path

import pytest

from support.paths import ROOT


def private_imports(importer, source):
    """The modules that `source`, the text of module `importer`, imports from another package's private ones."""
    imported = set()
    tree = ast.parse(source)
    if "declare_names(" in source:  # a public name may lead to a definition anywhere
        tree.body = [node for node in tree.body if not isinstance(node, ast.If)]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imported |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            imported |= {f"{node.module}.{alias.name}" for alias in node.names}
    found = set()
    for parts in (name.split(".") for name in imported if name.startswith("rtensor.")):
        for depth, part in enumerate(parts):
            path = Path(ROOT, *parts[: depth + 1])
            is_module = path.is_dir() or path.with_suffix(".py").exists()
            if is_module and part.startswith("_") and importer.split(".")[:depth] != parts[:depth]:
                found.add(".".join(parts[: depth + 1]))
    return sorted(found)


@pytest.mark.parametrize(("importer", "source", "expected"), [
    ("rtensor.math", "from rtensor.caffe._net import Net", ["rtensor.caffe._net"]),
    ("rtensor.math", "from rtensor.caffe import _net, io", ["rtensor.caffe._net"]),
    ("rtensor.math", "def f(): import rtensor.caffe._layers.losses", ["rtensor.caffe._layers"]),
    ("rtensor.math", "from rtensor._engine.core import dtypes", []),
    ("rtensor.caffe._layers.losses", "from rtensor.caffe._net import Net", []),
])  # fmt: skip
def test_a_private_import_is_noticed(importer, source, expected):
    assert private_imports(importer, source) == expected


def test_no_module_imports_a_private_module_of_another_package():
    sources = {".".join(path.relative_to(ROOT).parts): path.read_text() for path in (ROOT / "rtensor").rglob("*.py")}
    assert {name: found for name, source in sources.items() if (found := private_imports(name, source))} == {}
