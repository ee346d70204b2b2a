"""The op that stops a run when a condition does not hold."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rtensor.core import dtypes
from rtensor.core.errors import Refusal
from rtensor.core.opdef import Input, OpDef, register
from rtensor.core.operation import Operation
from rtensor.core.scopes import name_scope
from rtensor.core.static import Array
from rtensor.ops._build import convert, create
from rtensor.ops._rules import no_outputs


def _summary(data: Array, count: int) -> str:
    items = [item.decode(errors="replace") if isinstance(item, bytes) else str(item) for item in data.flat[:count]]
    return f"[{' '.join(items)}{'...' * (data.size > count)}]"


def _check(xp: Any, condition: Array, *data: Array, summarize: int) -> list[Array]:
    if not condition:
        raise Refusal(f"assertion failed: {' '.join(_summary(item, summarize) for item in data)}")
    return []


register(OpDef(
    "Assert", (Input("condition", dtypes.bool), Input("data", is_list=True, is_mixed=True)), no_outputs, _check,
    outputs=(), attrs={"summarize": 3}, has_effects=True,
))  # fmt: skip


def require(condition: Any, data: Sequence[Any], summarize: int) -> Operation:
    """An op that fails unless the scalar `condition` holds, and then shows `summarize` items of each of `data`."""
    with name_scope("Assert", values=[condition, *data]):
        for item in data:
            convert(item)  # TensorFlow converts these twice, and the spare constants count towards seeds
        return create("Assert", condition, list(data), summarize=summarize)
