"""Telling which of a layer's losses and updates belong to which of its calls."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from rtensor._engine.core import nest
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.tensor import Tensor, graph_element
from rtensor._engine.core.walks import reachable
from rtensor._engine.ops.sparse_tensor import SparseTensor


def graph_tensors(structure: Any) -> list[Tensor]:
    """The dense tensors of a graph that a nest holds, with the parts of sparse ones."""
    leaves = nest.ANY_KEYS.flatten(structure)
    parts = [(x.indices, x.values, x.dense_shape) if isinstance(x, SparseTensor) else graph_element(x) for x in leaves]
    return [x for x in nest.flatten(parts) if isinstance(x, Tensor) and hasattr(x, "op")]


def dependents(inputs: Any, candidates: Iterable[Any]) -> list[Any]:
    """Those of these tensors or ops that are among `inputs`, or are computed from some of them."""

    def users(item: Tensor | Operation) -> list[Any]:
        return item.outputs if isinstance(item, Operation) else item.consumers()

    candidates = list(candidates)
    reached = reachable(graph_tensors(inputs), users) if candidates else ()
    return [item for item in candidates if item in reached]
