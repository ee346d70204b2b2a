"""The op that stops a run when a condition does not hold."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import Input, OpDef, register
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.static import Array, Static
from rtensor._engine.ops import batch_rules
from rtensor._engine.ops.build import convert, create
from rtensor._engine.ops.display import first_entries
from rtensor._engine.ops.shape_rules import with_rank


def failure(data: Sequence[Array], summarize: int) -> str:
    return f"assertion failed: {' '.join(first_entries(item, summarize) for item in data)}"


def _scalar_condition(condition: Static, *data: Static, summarize: int) -> list[Dims]:
    with_rank(condition, 0, "condition")
    return []


def _check(xp: Any, condition: Array, *data: Array, summarize: int) -> list[Array]:
    if not condition:
        raise Refusal(failure(data, summarize))
    return []


register(OpDef(
    "Assert", (Input("condition", dtypes.bool), Input("data", is_list=True, is_mixed=True)), _scalar_condition, _check,
    outputs=(), attrs={"summarize": attr.int(3)}, has_effects=True, is_repeatable=True, batch=batch_rules.ALL_INPUTS,
))  # fmt: skip


def require(condition: Any, data: Sequence[Any], summarize: int) -> Operation:
    """An op that fails unless the scalar `condition` holds, and then shows `summarize` items of each of `data`."""
    with name_scope("Assert", values=[condition, *data]):
        for item in data:
            convert(item)  # TensorFlow converts these twice, and the spare constants count towards seeds
        return create("Assert", condition, list(data), summarize=summarize)
