"""Writes `core/op_index.txt`, which says where each op type is defined: `python -m rtensor._cli.op_index`."""

from __future__ import annotations

import importlib
import pkgutil

import rtensor
from rtensor._engine.core.opdef import INDEX, REGISTRY


def text() -> str:
    """A line for each op type, with its module and its other names.

    This imports the whole package, so it needs every extra but `gpu`.
    """
    for module in pkgutil.walk_packages(rtensor.__path__, "rtensor."):
        importlib.import_module(module.name)
    rows = ((op_type, module, *list(REGISTRY[op_type].forms)[1:]) for op_type, module in REGISTRY.modules.items())
    return "".join(" ".join(row) + "\n" for row in sorted(rows))


if __name__ == "__main__":
    INDEX.write_text(text(), "utf-8")
