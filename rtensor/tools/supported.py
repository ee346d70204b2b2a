"""The page of supported names: `python -m rtensor.tools.supported > docs/supported.md`."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Iterator
from types import ModuleType

import rtensor
from rtensor.core.opdef import REGISTRY
from rtensor.formats import op_types, spellings

_INTRODUCTION = """\
# Supported names

Every public name that rtensor has, by namespace. `rtensor check PATH` holds a script or a model against this list, and
[differences.md](differences.md) says where behaviour differs from TensorFlow's. `tf.compat.v1` has the names of `tf`.

This page is the output of `python -m rtensor.tools.supported`."""

#: Namespaces that repeat others, or are not TensorFlow's.
_LEFT_OUT = frozenset({"tf.caffe", "tf.compat.v1", "tf.compat.v2"})


def _public(module: ModuleType) -> dict[str, object]:

    names = [name for name in getattr(module, "__all__", None) or dir(module) if not name.startswith("_")]
    return {name: getattr(module, name) for name in names}


def _namespaces() -> Iterator[tuple[str, list[str], str | None]]:
    """Each with its names, or with the earlier namespace that it is."""
    pending: list[tuple[str, ModuleType]] = [("tf", rtensor)]
    seen: dict[ModuleType, str] = {}
    for path, module in pending:
        if seen.setdefault(module, path) != path:
            yield path, [], seen[module]
            continue
        members = _public(module)
        modules = {f"{path}.{name}": item for name, item in members.items() if isinstance(item, ModuleType)}
        pending += [item for item in modules.items() if item[0] not in _LEFT_OUT and "rtensor" in item[1].__name__]
        yield path, [name for name in members if f"{path}.{name}" not in modules], None


def _section(title: str, names: Iterable[str]) -> str:
    words = " ".join(f"`{name}`" for name in sorted(names, key=lambda name: (name.lower(), name)))
    return f"## {title}\n\n{textwrap.fill(words, 120)}"


def page() -> str:
    sections = [
        f"## {path}\n\nThe same as `{same}`." if same else _section(path, names)
        for path, names, same in sorted(_namespaces())
        if names or same
    ]
    op_types.find("")  # no op has that type, so this loads them all
    ops = {op_type for op_type in [*REGISTRY, *spellings.TYPES] if not op_type.startswith("_")}
    return "\n\n".join([_INTRODUCTION, *sections, _section("Op types in stored graphs", ops)]) + "\n"


if __name__ == "__main__":
    print(page(), end="")
