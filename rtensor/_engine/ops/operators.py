"""Python's operators on tensors. Each names its op after itself: `a + b` is `add`, where `tf.add` is `Add`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rtensor._engine.core import dtypes, hooks
from rtensor._engine.core.conversion import declared_dtype
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import arithmetic, elementary, logic, products, slicing
from rtensor._engine.ops.build import apply


def _named(name: str, function: Callable[..., Tensor]) -> Callable[[Any, Any], Tensor]:
    return lambda x, y: function(x, y, name=name)


def _add(x: Any, y: Any) -> Tensor:
    is_text = (declared_dtype(x) or declared_dtype(y)) is dtypes.string
    return apply("Add" if is_text else "AddV2", x, y, name="add")


def _xor(x: Any, y: Any) -> Tensor:
    with name_scope("xor", values=[x, y]) as scope:
        return logic.logical_xor(*arithmetic.operands(x, y), scope)


hooks.operators.update({
    "add": _add,
    "sub": _named("sub", arithmetic.subtract),
    "mul": _named("mul", arithmetic.multiply),
    "div": arithmetic.div,
    "truediv": arithmetic.truediv,
    "floordiv": arithmetic.floordiv,
    "mod": _named("mod", arithmetic.mod),
    "pow": _named("pow", arithmetic.pow),
    "matmul": _named("matmul", products.matmul),
    "and": _named("and", logic.logical_and),
    "or": _named("or", logic.logical_or),
    "xor": _xor,
    "eq": logic.equal,
    "ne": logic.not_equal,
    "lt": logic.less,
    "le": logic.less_equal,
    "gt": logic.greater,
    "ge": logic.greater_equal,
    "neg": arithmetic.negative,
    "abs": elementary.abs,
    "invert": logic.logical_not,
    "getitem": slicing.getitem,
})  # fmt: skip
