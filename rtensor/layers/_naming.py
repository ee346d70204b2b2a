"""The names of layers that were given none."""

from __future__ import annotations

import re
from collections import Counter

from rtensor._engine.variables.sharing import per_graph_instance


class _NamesGiven(Counter[str]):
    """How many layers of each kind a graph has named."""


def snake_case(name: str) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", re.sub(r"(.)([A-Z][a-z0-9]+)", r"\1_\2", name)).lower()
    return f"private{words}" if words.startswith("_") else words


def numbered(kind: str) -> str:
    """The next of `dense_1`, `dense_2` and so on in the default graph."""
    given = per_graph_instance(_NamesGiven)
    given[kind] += 1
    return f"{kind}_{given[kind]}"
