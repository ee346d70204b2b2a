"""The page of supported names: `python -m rtensor._cli.supported > docs/supported.md`."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable
from types import ModuleType

from rtensor._cli import coverage
from rtensor._dropin import public
from rtensor._engine.core.opdef import REGISTRY
from rtensor._formats.graphs import spellings

_INTRODUCTION = """\
# Supported names

Every public name that rtensor has, by namespace. `rtensor check PATH` holds a script or a model against this list, and
[differences.md](differences.md) says where behaviour differs from TensorFlow's. `tf.compat.v1` has the names of `tf`.

This page is the output of `python -m rtensor._cli.supported`."""

#: Namespaces that repeat others, or are not TensorFlow's.
_LEFT_OUT = frozenset({"tf.caffe", "tf.compat.v1", "tf.compat.v2"})


def _section(title: str, names: Iterable[str]) -> str:
    words = " ".join(f"`{name}`" for name in sorted(names, key=lambda name: (name.lower(), name)))
    return f"## {title}\n\n{textwrap.fill(words, 120)}"


def page() -> str:
    sections = []
    for path, module, first_path in sorted(public.namespaces(_LEFT_OUT)):
        if first_path != path:
            sections.append(f"## {path}\n\nThe same as `{first_path}`.")
        elif names := [name for name, item in public.members(module).items() if not isinstance(item, ModuleType)]:
            sections.append(_section(path, names))
    ops = {op_type for op_type in [*REGISTRY.types_by_name, *spellings.TYPES] if not op_type.startswith("_")}
    return (
        "\n\n".join([_INTRODUCTION, coverage.section(), *sections, _section("Op types in stored graphs", ops)]) + "\n"
    )


if __name__ == "__main__":
    print(page(), end="")
