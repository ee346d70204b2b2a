"""Tensors that come from outside the graph or from nothing: constants, placeholders, fills and ranges."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from rtensor._engine.backend import cpu
from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.conversion import is_tensor_like
from rtensor._engine.core.dims import Dims, is_known
from rtensor._engine.core.dispatch import dispatching
from rtensor._engine.core.dtypes import BOOL, NUMERIC, REAL, as_dtype
from rtensor._engine.core.errors import Refusal, allocating
from rtensor._engine.core.inference import infer_values
from rtensor._engine.core.limits import check_rank, check_size
from rtensor._engine.core.opdef import Input, OpDef, OtherName, register, setting
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.shape import as_dims
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import SymbolicValueError, Tensor
from rtensor._engine.core.values import as_ints, to_array, zero_of
from rtensor._engine.core.walks import reachable
from rtensor._engine.ops import batch_rules, casts, reductions, shapes
from rtensor._engine.ops.build import (
    apply,
    as_integers,
    const,
    convert,
    either,
    known_value,
    operand,
    tensors_within,
    with_source,
)
from rtensor._engine.ops.eager import refusing_as
from rtensor._engine.ops.elementwise import Gradients
from rtensor._engine.ops.shape_rules import first_shape, merged, sizes_from, with_rank

_FILL_FROM = 1000  # TensorFlow makes smaller blocks of zeros or ones as a constant, and larger ones as a Fill

register(OpDef(
    "Const", (), outputs=("dtype",),
    attrs={"value": attr.tensor, "dtype": attr.type.node_only, "spelled_out": attr.int(None).node_only.private},
    shape=lambda value: value.shape, known_value=lambda value: value,
))  # fmt: skip


def constant(
    value: Any, dtype: Any = None, shape: Any = None, name: str | None = "Const", verify_shape: bool = False
) -> Tensor:
    """A tensor with a fixed value. With `shape`, the values are laid out by rows and the last one repeats."""
    try:
        array = to_array(value, None if dtype is None else as_dtype(dtype).base_dtype)
    except SymbolicValueError:
        raise TypeError("tf.constant takes values, not tensors. Use tf.convert_to_tensor or tf.stack.") from None
    if shape is not None and array.shape != (sizes := as_ints(shape)):
        if verify_shape:
            raise TypeError(f"Expected Tensor's shape: {sizes}, got {array.shape}.")
        return with_source(_stretched(array, sizes, name), value)
    return with_source(const(array, name), value)


@allocating
def _stretched(array: Array, sizes: tuple[int, ...], name: str | None) -> Tensor:
    """A constant in which the last element of `array` repeats. A GraphDef holds only those that are spelled out."""
    count = math.prod(as_dims(sizes) or ())  # type: ignore[arg-type]
    if array.size > count and array.ndim:
        raise ValueError(f"Too many elements provided. Needed at most {count}, but received {array.size}.")
    with refusing_as("Const"):
        check_rank(len(sizes))
        check_size(sizes, as_dtype(array.dtype))
    items = array.ravel()[:count]
    result = np.full(count, items[-1:] if items.size else zero_of(array.dtype), array.dtype)
    result[: items.size] = items
    result.flags.writeable = False
    return apply("Const", name=name, value=result.reshape(sizes), dtype=as_dtype(array.dtype), spelled_out=items.size)


def convert_to_tensor(
    value: Any, dtype: Any = None, name: str | None = None, preferred_dtype: Any = None, dtype_hint: Any = None
) -> Tensor:
    """A tensor for a tensor, a variable, an array, a number, or nested lists of those."""
    hint = either("dtype_hint", dtype_hint, "preferred_dtype", preferred_dtype)
    if dtype is None and hint is not None:
        with suppress(TypeError, ValueError):
            return operand(value, as_dtype(hint).base_dtype, name)
    return convert(value, None if dtype is None else as_dtype(dtype).base_dtype, name)


_EVALUATED = frozenset({"Cast", "ConcatV2", "Fill", "Identity", "Pack", "Range", "StopGradient"})


def _large_value(tensor: Tensor) -> Array | None:
    """The value of a constant that only a few ops have arranged, but is too large to have been tracked."""

    def sources(x: Tensor) -> Sequence[Tensor]:
        return x.op.inputs if x._static.value is None and x.op.type in _EVALUATED else ()

    known: dict[Tensor, Static] = {}
    tensors = sorted(reachable([tensor], sources), key=lambda x: x.op._id)
    if any(x._static.value is None and not sources(x) for x in tensors):
        return None
    for x in tensors:
        definition, inputs = x.op._definition, [known[source] for source in sources(x)]
        settings = definition.settings(x.op._attrs)
        known[x] = infer_values(definition, inputs, settings, [()], [x.dtype])[0] if inputs else x._static
    return known[tensor].value


def get_static_value(tensor: Any, partial: bool = False) -> Any:
    """The value of `tensor` if it is known without a run, else `None`. With `partial`, gaps hold `None`."""
    if not is_tensor_like(tensor):
        return tensor
    tensor = convert(tensor)
    if (value := known_value(tensor)) is None and (value := _large_value(tensor)) is not None:
        tensor.graph.prevent_feeding(tensor)
    value = tensor._static.partial if value is None and partial else value
    return None if value is None else value.copy()[()]


register(OpDef(
    "Placeholder", (), lambda shape: shape, outputs=("dtype",),
    attrs={"dtype": attr.type.node_only, "shape": attr.shape(None)},
    other_names=(OtherName("PlaceholderV2", attrs={"dtype": attr.type, "shape": attr.shape}),),
))  # fmt: skip


def placeholder(dtype: Any, shape: Any = None, name: str | None = None) -> Tensor:
    """A tensor whose value every run must supply in `feed_dict`. `None` in `shape` leaves a size open."""
    return apply("Placeholder", name=name, dtype=as_dtype(dtype).base_dtype, shape=as_dims(shape))


def _default_shape(default: Static, shape: Dims) -> Dims:
    merged(default.dims, shape)
    return shape


register(OpDef(
    "PlaceholderWithDefault", (Input("input", "dtype"),), _default_shape, outputs=("dtype",),
    attrs={"shape": attr.shape}, gradient=lambda op, upstream: (upstream,), aliases_input=True,
))  # fmt: skip


def placeholder_with_default(input: Any, shape: Any, name: str | None = None) -> Tensor:
    """A placeholder that gives `input` when it is not fed."""
    return apply("PlaceholderWithDefault", input, name=name, shape=as_dims(shape))


def _fill_shape(dims: Static, value: Static) -> Dims:
    with_rank(value, 0, "value")
    return sizes_from(dims, "dims")


register(OpDef(
    "Fill", (setting("dims", "index_type"), "value"), _fill_shape,
    kernel=lambda xp, dims, value: xp.full(dims.ravel().tolist(), value),
    gradient=lambda op, upstream: (None, reductions.reduce_sum(upstream)),
    allocates=True, batch=batch_rules.MAKES_ROWS,
))  # fmt: skip


def fill(dims: Any, value: Any, name: str | None = None) -> Tensor:
    """A tensor of shape `dims` with the scalar `value` everywhere."""
    return apply("Fill", dims, value, name=name)


def _filled(shape: Any, item: Array, name: str) -> Tensor:
    tensors = tensors_within(shape)
    with name_scope(name, values=tensors) as scope:
        if not tensors:
            sizes = as_ints(shape)
            if np.ndim(shape) and math.prod(sizes) < _FILL_FROM:
                return _stretched(item, sizes, scope)
            shape = as_integers(sizes, "shape_as_tensor")
        elif not is_tensor_like(shape):
            # TensorFlow tries its size test on these tensors too. The ops that it leaves behind count towards seeds.
            with suppress(TypeError, ValueError):
                apply("Less", math.prod(shape[1:], start=shape[0]), _FILL_FROM)
        shape = as_integers(shape)
        return fill(shape if shape.shape.rank else shapes.reshape(shape, [-1]), const(item), scope)


def zeros(shape: Any, dtype: Any = dtypes.float32, name: str | None = None) -> Tensor:
    """A tensor of zeros."""
    return _filled(shape, zero_of(as_dtype(dtype)._numpy), name or "zeros")


def ones(shape: Any, dtype: Any = dtypes.float32, name: str | None = None) -> Tensor:
    """A tensor of ones."""
    if as_dtype(dtype).base_dtype is dtypes.string:
        raise TypeError("tf.ones cannot make strings.")
    return _filled(shape, np.ones((), as_dtype(dtype)._numpy), name or "ones")


register(OpDef(
    "ZerosLike", ("x",), first_shape, kernel=lambda xp, x: xp.full(x.shape, zero_of(x.dtype)), output_names=("y",),
    constant_in=("x",), allocates=True, self_checking=True, batch=batch_rules.ELEMENTWISE,
))  # fmt: skip


@dispatching
def zeros_like(tensor: Any, dtype: Any = None, name: str | None = None, optimize: bool = True) -> Tensor:
    """Zeros in the shape of `tensor`."""
    with name_scope(name, "zeros_like", [tensor]) as scope:
        tensor = convert(tensor, name="tensor")
        dtype = as_dtype(tensor.dtype if dtype is None else dtype).base_dtype
        if optimize and is_known(tensor._dims):
            return zeros(tensor._dims, dtype, scope)
        if dtype is not tensor.dtype.base_dtype:
            return zeros(shapes.shape_of(tensor, optimize), dtype, scope)
        return apply("ZerosLike", tensor, name=scope)


@dispatching
def ones_like(tensor: Any, dtype: Any = None, name: str | None = None, optimize: bool = True) -> Tensor:
    """Ones in the shape of `tensor`."""
    with name_scope(name, "ones_like", [tensor]) as scope:
        tensor = convert(tensor, name="tensor")
        result = ones(shapes.shape_of(tensor, optimize), tensor.dtype if dtype is None else dtype, scope)
        result.set_shape(tensor.shape)
        return result


@cpu.quietly
def _range_length(start: Array, limit: Array, delta: Array) -> int:
    if delta == 0 or not np.isfinite([start, limit, delta]).all() or (start > limit if delta > 0 else start < limit):
        raise Refusal(f"cannot go from {start} to {limit} in steps of {delta}")
    if start.dtype.kind == "f":
        return math.ceil(min(float((limit - start) / delta), sys.float_info.max))
    return -((int(start) - int(limit)) // int(delta))


def _range_shape(*bounds: Static) -> Dims:
    for bound, label in zip(bounds, ("start", "limit", "delta"), strict=True):
        with_rank(bound, 0, label)
    values = [bound.value for bound in bounds if bound.value is not None]
    return (_range_length(*values) if len(values) == len(bounds) else None,)


def _range(xp: Any, start: Array, limit: Array, delta: Array) -> Any:
    steps = xp.full(_range_length(start, limit, delta), delta)
    steps[:1] = start
    return xp.cumsum(steps, dtype=steps.dtype)  # step by step, which rounds as TensorFlow does


def _positions(like: Tensor) -> Tensor:
    """0, 1, 2 and so on, for each element of a vector."""
    return casts.cast(range(shapes.size(like)), like.dtype)


def _range_gradient(op: Operation, upstream: Tensor) -> Gradients:
    return reductions.reduce_sum(upstream), None, reductions.reduce_sum(upstream * _positions(upstream))


register(OpDef(
    "Range", tuple(Input(name, "Tidx", decides_shape=True) for name in ("start", "limit", "delta")),
    _range_shape, _range, outputs=("Tidx",), dtypes=REAL, gradient=_range_gradient, constant_in=("limit",),
    allocates=True,
))  # fmt: skip


def range(start: Any, limit: Any = None, delta: Any = 1, dtype: Any = None, name: str | None = "range") -> Tensor:
    """The numbers from `start` up to, but without, `limit`. With one argument, from 0 up to that."""
    bounds = {"start": 0, "limit": start} if limit is None else {"start": start, "limit": limit}
    bounds["delta"] = delta
    with name_scope(name, "Range", bounds.values()) as scope:
        tensors = [convert_to_tensor(value, dtype, label) for label, value in bounds.items()]
        widest = max((tensor.dtype.base_dtype for tensor in tensors), key=dtypes.TABLE.index)
        return apply("Range", *(casts.cast(tensor, widest) for tensor in tensors), name=scope)


def _lin_space_shape(start: Static, stop: Static, num: Static) -> Dims:
    with_rank(start, 0, "start")
    with_rank(stop, 0, "stop")
    count = num.integer()
    if count is not None and count < 1:
        raise Refusal(f"needs at least one point, but got num = {count}")
    return (count,)


def _lin_space(xp: Any, start: Array, stop: Array, num: Array) -> Any:
    count = num.item()
    points = start + (stop - start) / max(count - 1, 1) * xp.arange(count, dtype=start.dtype)
    points[max(count - 1, 1) :] = stop
    return points


def _lin_space_gradient(op: Operation, upstream: Tensor) -> Gradients:
    shares = _positions(upstream) / casts.cast(apply("Maximum", op.inputs[2] - 1, 1), upstream.dtype)
    return reductions.reduce_sum(upstream * (1 - shares)), reductions.reduce_sum(upstream * shares), None


register(OpDef(
    "LinSpace", ("start", "stop", setting("num")), _lin_space_shape, _lin_space, dtypes=dtypes.FLOAT, allocates=True,
    gradient=_lin_space_gradient,
))  # fmt: skip


def linspace(start: Any, stop: Any, num: Any, name: str | None = None) -> Tensor:
    """`num` evenly spaced numbers from `start` to `stop`, both included."""
    return apply("LinSpace", start, stop, num, name=name)


lin_space = linspace


register(OpDef(
    "OnesLike", ("x",), dtypes=NUMERIC | BOOL, output_names=("y",),
    decompose=lambda x: fill(shapes.shape(x), ones([], x.dtype.base_dtype)),
))  # fmt: skip
