"""Copying part of a graph with its floats as float64."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np

import rtensor as tf
from rtensor._engine.control.owners import inside
from rtensor._engine.core import dtypes
from rtensor._engine.core.body import Body
from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import to_array
from rtensor._engine.core.walks import reachable
from rtensor._engine.ops.build import add_output, apply, enlist
from rtensor._engine.ops.constants import placeholder
from rtensor._engine.runtime.resources import HANDLE, OPAQUE
from rtensor._rbridge.arguments import RFunction
from rtensor.distributed.shards import Rows

_WIDER = {dtypes.float16: dtypes.float64, dtypes.float32: dtypes.float64, dtypes.complex64: dtypes.complex128}


def wider(dtype: DType) -> DType:
    return _WIDER.get(dtype.base_dtype, dtype.base_dtype)


def unrounded(constant: Tensor) -> Array:
    """The value of a constant in the wider dtype, with the digits that its own dtype lost."""
    value, dtype = constant.op._attrs["value"], wider(constant.dtype)
    if constant._source is None:
        return np.asarray(value, dtype._numpy)
    items = to_array(constant._source, dtype).ravel()[: value.size]
    return np.pad(items, (0, value.size - items.size), "edge").reshape(value.shape)  # as `tf.constant` repeats the last


class Widener:
    """Adds the copies to the default graph. Ops that have nothing to do with narrow floats are shared, not copied."""

    def __init__(self, fed: Collection[Tensor]) -> None:
        self._inputs: dict[Tensor, Tensor] = {}
        self._tensors: dict[Tensor, Tensor] = {}
        self._ops: dict[Operation, Operation] = {}
        self.add_inputs(fed)

    def add_inputs(self, fed: Collection[Tensor]) -> None:
        self._inputs |= {x: placeholder(wider(x.dtype), x.shape, x.op.name) if _is_narrow(x) else x for x in fed}

    def input_for(self, fed: Tensor) -> Tensor:
        """What to feed in place of `fed`."""
        return self._inputs[fed]

    def widen(self, tensors: Sequence[Tensor]) -> list[Tensor]:
        """Each call copies afresh, because a gradient that was taken since has given loops more outputs."""
        self._tensors, self._ops = {old: new for old, new in self._inputs.items() if new is not old}, {}
        ops = reachable([x.op for x in tensors if x not in self._inputs], self._sources)
        self._take(sorted((op for op in ops if op._body is None), key=lambda op: op._id))
        return list(map(self._counterpart, tensors))

    def _sources(self, op: Operation) -> list[Operation]:
        return [*(x.op for x in op.inputs if x not in self._inputs), *op.control_inputs]

    def _counterpart(self, tensor: Tensor) -> Tensor:
        return self._tensors.get(tensor, tensor)

    def _take(self, ops: Iterable[Operation]) -> None:
        for op in ops:
            inner = (x for body in _nested_bodies(op) for member in body.ops for x in member.outputs)
            is_affected = any(x in self._tensors for x in op.inputs) or any(x in self._ops for x in op.control_inputs)
            if op.type == "Range" and _is_narrow(op.outputs[0]):
                outputs = [self._range(op)]
            elif _keeps_dtypes(op):
                outputs = self._copy(op, is_widened=False).outputs if is_affected or op._body else op.outputs
                outputs = [_cast(x, wider(x.dtype)) if _is_narrow(x) else x for x in outputs]
            elif is_affected or op._body or any(map(_is_narrow, [*op.outputs, *inner])):
                outputs = self._copy(op, is_widened=True).outputs
            else:
                continue
            pairs = zip(op.outputs, outputs, strict=True)
            self._tensors |= {old: new for old, new in pairs if new is not old and old not in self._inputs}

    def _range(self, op: Operation) -> Tensor:
        """Rounding decides whether a range has one more element, so the narrow one says how many there are."""
        start, _, delta = map(self._counterpart, op.inputs)
        count = tf.size(self._copy(op, is_widened=False).outputs[0])
        return apply("Add", start, delta * _cast(apply("Range", 0, count, 1), start.dtype))

    def _copy(self, op: Operation, is_widened: bool) -> Operation:
        graph, attrs = op.graph, {key: value for key, value in op._attrs.items() if key != "_class"}
        inputs = list(map(self._counterpart, op.inputs))
        if is_widened:
            attrs = {key: _widened_attr(value) for key, value in attrs.items()}
        else:
            triples = zip(op._definition.slots(len(inputs)), op.inputs, inputs, strict=True)
            inputs = [old if slot.is_ref else _cast(new, old.dtype) for slot, old, new in triples]
        if op.type == "Const" and _is_narrow(op.outputs[0]):
            attrs["value"] = unrounded(op.outputs[0])
        copy = Operation(graph, op._definition, graph.unique_name(op.name), inputs, attrs)
        copy._bodies = tuple(self._copy_body(body, copy) for body in op._bodies)
        copy.control_inputs = [self._ops.get(other, other) for other in op.control_inputs]
        copy.device, copy._origin = op.device, op._origin
        for x in op.outputs:
            output = add_output(copy, wider(x.dtype) if is_widened else x.dtype, x._dims)
            output._static = Static.of(attrs["value"]) if op.type == "Const" else Static(x._dims)
        self._ops[op] = enlist(copy)
        return copy

    def _copy_body(self, body: Body, owner: Operation) -> Body:
        copy = Body(owner.graph._blocks.body)
        copy.owner = owner
        with inside(copy):
            self._take(body.ops)
        copy.arguments = list(map(self._counterpart, body.arguments))
        copy.results = {number: self._counterpart(x) for number, x in body.results.items()}
        return copy


def _is_narrow(tensor: Tensor) -> bool:
    return tensor.dtype.base_dtype in _WIDER


def _cast(tensor: Tensor, dtype: DType) -> Tensor:
    dtype = dtype.base_dtype
    return tensor if tensor.dtype.base_dtype is dtype else apply("Cast", tensor, DstT=dtype, Truncate=False)


def _nested_bodies(op: Operation) -> set[Body]:
    return reachable(op._bodies, lambda body: [inner for member in body.ops for inner in member._bodies])


def _keeps_dtypes(op: Operation) -> bool:
    """Whether the op would mean something else in float64, as a random op or a reader would, or has no such form."""
    definition, tensors = op._definition, [*op.inputs, *op.outputs]
    if op._bodies:
        return False
    stated = [*(slot.type for slot in definition.signature), *definition.outputs]
    return (
        op.type in ("Bitcast", "DecodeRaw", "VariableV2")
        or definition.writes
        or definition.initial_state is not None
        or not isinstance(op._attrs.get("function"), RFunction | Rows | None)
        or any(x.dtype is HANDLE or x.dtype is OPAQUE for x in tensors)
        or any(dtype in _WIDER for dtype in stated)
        or any(x.dtype.base_dtype in definition.dtypes and wider(x.dtype) not in definition.dtypes for x in tensors)
    )


def _widened_attr(value: Any) -> Any:
    if isinstance(value, Rows):
        return value._replace(dtype=wider(value.dtype))
    if type(value) is tuple:
        return tuple(map(_widened_attr, value))
    return wider(value) if isinstance(value, DType) else value
