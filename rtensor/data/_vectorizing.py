"""Rewriting a function of one element as a function of a batch, so that `map` and then `batch` is one call per batch.

Each rule takes an op and its inputs, of which those in `rows` have gained a first axis. It gives the outputs with that
axis, or `None` if it does not cover the case.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import Any, TypeAlias

from rtensor._engine.core.dims import is_known
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import joining, shapes
from rtensor._engine.ops.build import apply, create
from rtensor._engine.ops.shape_rules import broadcast_shape
from rtensor.data import _example_ops

_Outputs: TypeAlias = Sequence[Tensor] | None
_Rule: TypeAlias = Callable[[Operation, list[Tensor], Collection[Tensor]], _Outputs]


def _settings(op: Operation) -> dict[str, Any]:
    return op._definition.settings(op._attrs)


def _elementwise(op: Operation, inputs: list[Tensor], rows: Collection[Tensor]) -> _Outputs:
    rank = op.outputs[0]._static.rank
    if rank is None or "N" in op._attrs or (len(inputs) > 1 and op._definition.shape is not broadcast_shape):
        return None
    aligned = []
    for x in inputs:
        for _ in range(rank + 1 - len(x._dims or ()) if x in rows else 0):
            x = shapes.expand_dims(x, 1)
        aligned.append(x)
    return create(op.type, *aligned, **op._attrs).outputs


def _pack(op: Operation, inputs: list[Tensor], rows: Collection[Tensor]) -> _Outputs:
    axis = op._attrs["axis"]
    return [joining.stack(inputs, axis + (axis >= 0))] if all(x in rows for x in inputs) else None


def _gather(op: Operation, inputs: list[Tensor], rows: Collection[Tensor]) -> _Outputs:
    table, _, axis = inputs
    is_lookup = table not in rows and axis._static.entries() == (0,) and not op._attrs["batch_dims"]
    return [apply(op.type, *inputs)] if is_lookup else None


def _by_first_input(rule: Callable[..., _Outputs]) -> _Rule:
    """For an op whose other inputs must be the same for all elements."""
    return lambda op, inputs, rows: None if any(x in rows for x in inputs[1:]) else rule(op, *inputs)


def _reshape(op: Operation, x: Tensor, *others: Tensor) -> _Outputs:
    dims = op.outputs[0]._dims
    return [shapes.reshape(x, [shapes.shape(x)[0], *dims])] if is_known(dims) else None


def _transpose(op: Operation, x: Tensor, perm: Tensor) -> _Outputs:
    axes = perm._static.entries()
    return [shapes.transpose(x, [0, *(axis % len(axes) + 1 for axis in axes)])] if is_known(axes) else None


def _one_hot(op: Operation, *inputs: Tensor) -> _Outputs:
    return [apply(op.type, *inputs)] if op._attrs["axis"] == -1 else None


def _parse(op: Operation, serialized: Tensor, *defaults: Tensor) -> _Outputs:
    if not all(is_known(x._dims) for x in op.outputs):
        return None
    columns = op._attrs["columns"]
    inputs = _example_ops.arguments("ParseExample", columns, defaults)
    return _example_ops.parsing_op("ParseExample", serialized, columns, inputs).outputs


_RULES: dict[str, _Rule] = {
    "Pack": _pack,
    "GatherV2": _gather,
    "OneHot": _by_first_input(_one_hot),
    "Transpose": _by_first_input(_transpose),
    "ParseSingleExample": _by_first_input(_parse),
    "DecodeCSV": _by_first_input(lambda op, x, *defaults: create(op.type, x, defaults, **_settings(op)).outputs),
    **dict.fromkeys(["Reshape", "ExpandDims", "Squeeze"], _by_first_input(_reshape)),
    **dict.fromkeys(["Identity", "Cast", "StringToNumber"], _elementwise),
    "DecodeRaw": lambda op, inputs, rows: [apply(op.type, *inputs, **_settings(op))],
}

_NEVER_FAILING = {"Placeholder", "Const", "Identity", "Pack", "Transpose", "Reshape", "ExpandDims", "Squeeze", "OneHot"}
_DIVIDING = {"RealDiv", "FloorDiv", "TruncateDiv", "FloorMod", "TruncateMod", "Reciprocal", "Pow"}


def can_fail(op: Operation) -> bool:
    """Whether some values of its inputs may make the op raise an error."""
    if not all(is_known(x._dims) for x in (*op.inputs, *op.outputs)):
        return True
    if op._definition.scalar:
        return op.type in _DIVIDING and op.outputs[0].dtype.is_integer
    return op.type not in _NEVER_FAILING


def vectorized(
    ops: Sequence[Operation], arguments: Sequence[Tensor], results: Sequence[Tensor]
) -> tuple[list[Tensor], list[Tensor]] | None:
    """Arguments and results for a batch, if every op that the arguments reach has a rule, and none has effects."""
    if not all(is_known(x._dims) for x in arguments):
        return None
    batched = {x: apply("Placeholder", dtype=x.dtype, shape=(None, *(x._dims or ()))) for x in arguments}
    rows = set(batched.values())
    for op in ops:
        if op.control_inputs or op._body or op._bodies or (op._definition.has_effects and op.type not in _RULES):
            return None
        if any(x in batched for x in op.inputs):
            rule = _RULES.get(op.type, _elementwise if op._definition.scalar else None)
            if rule is None or (outputs := rule(op, [batched.get(x, x) for x in op.inputs], rows)) is None:
                return None
            for old, new in zip(op.outputs, outputs, strict=True):
                new.set_shape(None if old._dims is None else (None, *old._dims))
                batched[old] = new
            rows.update(outputs)
    if not all(x in batched for x in results):
        return None
    return [batched[x] for x in arguments], [batched[x] for x in results]
