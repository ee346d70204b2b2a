"""Telling which of a layer's losses and updates belong to which of its calls."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from rtensor._engine.core import nest
from rtensor._engine.core.conversion import is_tensor_like
from rtensor._engine.core.operation import Operation
from rtensor._engine.ops.build import convert


def dependents(inputs: Any, candidates: Iterable[Any]) -> list[Any]:
    """Those of these tensors or ops that are computed from some of `inputs`."""
    pending = [convert(x) for x in nest.flatten(inputs) if is_tensor_like(x)]
    reached: set[Operation] = set()
    while pending:
        fresh = set(pending.pop().consumers()) - reached
        reached |= fresh
        pending += [x for op in fresh for x in op.outputs]
    return [item for item in candidates if getattr(item, "op", item) in reached]
