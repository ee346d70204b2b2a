"""How a pass writes new nodes."""

from __future__ import annotations

from typing import Any

import numpy as np

from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.opdef import REGISTRY, OpDef
from rtensor._engine.passes.graph import Node, PlanGraph, Value


class Builder:
    """Adds the nodes that replace or serve one node, and so take its blame."""

    def __init__(self, graph: PlanGraph, node: Node) -> None:
        self._graph, self._node = graph, node

    def __call__(self, op_type: str | OpDef, *inputs: Any, dtype: DType | None = None, **attrs: Any) -> Value:
        """Inputs that are not values are integers. The dtype is that of the node's result, unless it is given."""
        definition = REGISTRY[op_type] if isinstance(op_type, str) else op_type
        values = [x if isinstance(x, Value) else Value.constant(np.array(x, np.int64)) for x in inputs]
        dtypes = [dtype or self._node.outputs[0].dtype]
        return self._graph.add(definition, values, {**definition.defaults, **attrs}, dtypes, self._node.op)[0]

    def reshape(self, value: Value, *dims: int) -> Value:
        return value if value.dims == dims else self("Reshape", value, dims, dtype=value.dtype)

    def part(self, vector: Value, start: int, count: int) -> Value:
        return self("Slice", vector, [start], [count], dtype=vector.dtype)

    def number(self, number: float) -> Value:
        return Value.constant(np.array(number, self._node.outputs[0].dtype._numpy))
