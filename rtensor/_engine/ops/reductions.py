"""Sums, means, products and extremes over axes, whole or running."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dispatch import dispatching
from rtensor._engine.core.dtypes import NUMERIC, REAL, DType, as_dtype
from rtensor._engine.core.opdef import Input, OpDef, Reduction, register, setting
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import graph_of, name_scope
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import batch_rules, casts, constants, elementary, joining, logic, ordering, shapes
from rtensor._engine.ops.build import apply, const, convert, either, known_value
from rtensor._engine.ops.elementwise import Formula, Gradients, documented
from rtensor._engine.ops.shape_rules import axis_in, reduced_shape

#: NumPy adds pairwise along the last axis only. Elsewhere, narrow floats stay accurate for about this many terms.
_LONGEST_PLAIN_SUM = 1024


class Reducer(Protocol):
    def __call__(
        self,
        input_tensor: Any,
        axis: Any = None,
        keepdims: bool | None = None,
        name: str | None = None,
        reduction_indices: Any = None,
        keep_dims: bool | None = None,
    ) -> Tensor: ...


def _reduces_rows(op: Operation, has_rows: Sequence[bool]) -> bool:
    axes, rank = op.inputs[1], op.inputs[0]._static.rank
    if axes._static.value is None:  # all the axes, of a tensor of unknown rank
        return bool(axes.op.type == "Range" and axes.op.inputs[0]._static.value == 0)
    return any(axis == 0 or -axis == rank for axis in axes._static.value.flat)


def _reduction(
    op_type: str,
    summary: str,
    allowed: frozenset[DType] | DType,
    reduce: Formula,
    compiled: Reduction,
    gradient: Callable[[Operation, Tensor], Tensor] | None = None,
) -> Reducer:
    """Register a reduction whose kernel is `reduce(xp, x, axes, keep_dims)`, and return its public function."""

    def kernel(xp: Any, x: Array, axes: Array, keep_dims: bool) -> Any:
        return reduce(xp, x, tuple({axis % x.ndim for axis in axes.ravel().tolist()}), keep_dims)

    element = allowed if isinstance(allowed, DType) else "T"
    register(OpDef(
        op_type, (Input("input", element), setting("reduction_indices")), reduced_shape, kernel, outputs=(element,),
        dtypes=dtypes.ANY if isinstance(allowed, DType) else allowed, attrs={"keep_dims": attr.bool(False)},
        reduction=compiled, batch=batch_rules.along("reduction_indices")._replace(reduces_rows=_reduces_rows),
        keywords={"reduction_indices": "axis"},
        gradient=gradient and (lambda op, upstream: (gradient(op, upstream), None)), allocates=True,
    ))  # fmt: skip

    @dispatching
    def function(
        input_tensor: Any,
        axis: Any = None,
        keepdims: bool | None = None,
        name: str | None = None,
        reduction_indices: Any = None,
        keep_dims: bool | None = None,
    ) -> Tensor:
        axis = either("axis", axis, "reduction_indices", reduction_indices)
        keep = bool(either("keepdims", keepdims, "keep_dims", keep_dims))
        result = apply(
            op_type, input_tensor, _all_axes(input_tensor) if axis is None else axis, name=name, keep_dims=keep
        )
        if axis is None and not keep:
            result.set_shape(())
        return result

    return documented(function, op_type, f"{summary} over `axis`, or over all axes.")


def _all_axes(x: Any) -> Tensor:
    with graph_of([x]).as_default():
        if isinstance(x, Tensor) and x._dims is not None:
            return const(np.arange(len(x._dims), dtype=np.int32))
        return constants.range(0, shapes.rank(x))


def _wide_sum(xp: Any, x: Array, axes: tuple[int, ...], keep_dims: bool) -> Any:
    """The sum, in a wider dtype if that of `x` would lose accuracy."""
    dtype = x.dtype
    if dtype.kind in "fc" and (dtype.itemsize == 2 or (x.size > _LONGEST_PLAIN_SUM and not _is_pairwise(x, axes))):
        dtype = xp.result_type(dtype, xp.float64)
    return xp.add.reduce(x, axes, dtype, None, keep_dims)


def _is_pairwise(x: Array, axes: tuple[int, ...]) -> bool:
    """Whether NumPy adds few terms one after another: the rest lie along a contiguous tail of axes."""
    outer = set(axes)
    if x.flags.c_contiguous:
        for axis in reversed(range(x.ndim)):
            if axis not in outer and x.shape[axis] > 1:
                break
            outer.discard(axis)
    return math.prod(x.shape[axis] for axis in outer) <= _LONGEST_PLAIN_SUM


def _sum(xp: Any, x: Array, axes: tuple[int, ...], keep_dims: bool) -> Any:
    total = _wide_sum(xp, x, axes, keep_dims)
    return total if total.dtype == x.dtype else total.astype(x.dtype)


def _mean(xp: Any, x: Array, axes: tuple[int, ...], keep_dims: bool) -> Any:
    count = math.prod([x.shape[axis] for axis in axes])
    if x.dtype.kind in "fc":
        return (_wide_sum(xp, x, axes, keep_dims) / count).astype(x.dtype)
    total = xp.sum(x, axes, keepdims=keep_dims)  # in 64 bits, so that the mean of bytes does not wrap
    return ((total - xp.fmod(total, count)) // count).astype(x.dtype)


def _lowest(dtype: DType) -> Any:
    return -math.inf if dtype.is_floating else dtype.min


def _highest(dtype: DType) -> Any:
    return math.inf if dtype.is_floating else dtype.max


def _aligned(op: Operation, reduced: Tensor) -> Tensor:
    """`reduced`, which has the shape of the op's result, in a shape that broadcasts against the op's input."""
    x, axes = op.inputs
    if op.get_attr("keep_dims") or op.outputs[0]._dims == ():
        return reduced
    if x._dims is not None and (known := known_value(axes)) is not None:
        for axis in sorted({axis % len(x._dims) for axis in known.ravel().tolist()}):
            reduced = shapes.expand_dims(reduced, axis)
        return reduced
    every = constants.range(shapes.rank(x))
    is_reduced = reduce_any(logic.equal(shapes.expand_dims(every, 1), _axis_vector(op)), 1)
    return shapes.reshape(reduced, logic.where_v2(is_reduced, 1, shapes.shape(x)))


def _axis_vector(op: Operation) -> Tensor:
    x, axes = op.inputs
    return shapes.reshape(casts.cast(axes, dtypes.int32), [-1]) % shapes.rank(x)


def _sum_gradient(op: Operation, upstream: Tensor) -> Tensor:
    return shapes.broadcast_to(_aligned(op, upstream), shapes.shape(op.inputs[0]))


def _mean_gradient(op: Operation, upstream: Tensor) -> Tensor:
    before, after = (shapes.size(x, out_type=dtypes.int64) for x in (op.inputs[0], op.outputs[0]))
    return _sum_gradient(op, upstream / casts.cast(before // apply("Maximum", after, 1), upstream.dtype))


def _extreme_gradient(op: Operation, upstream: Tensor) -> Tensor:
    x, axes = op.inputs
    is_winner = casts.cast(logic.equal(x, _aligned(op, op.outputs[0])), upstream.dtype)
    return _aligned(op, upstream) * (is_winner / reduce_sum(is_winner, axes, keepdims=True))  # ties share evenly


def _product_gradient(op: Operation, upstream: Tensor) -> Tensor:
    """The product of all the other factors, without dividing, so that a factor of zero does no harm."""
    x = op.inputs[0]
    reduced = ordering.unique(_axis_vector(op)).y
    order = joining.concat([reduced, ordering.setdiff1d(constants.range(shapes.rank(x)), reduced).out], 0)
    moved = shapes.transpose(x, order)
    count = reduce_prod(apply("GatherV2", shapes.shape(x), reduced, 0))
    columns = shapes.reshape(moved, [count, shapes.size(op.outputs[0])])
    others = cumprod(columns, exclusive=True) * cumprod(columns, exclusive=True, reverse=True)
    others = shapes.transpose(shapes.reshape(others, shapes.shape(moved)), shapes.invert_permutation(order))
    return _aligned(op, upstream) * casts.conj(others)


reduce_sum = _reduction(
    "Sum", "The sum", NUMERIC, _sum, Reduction(lambda dtype: 0, lambda m, a, b: a + b, is_sum=True), _sum_gradient
)
reduce_mean = _reduction(
    "Mean", "The mean", NUMERIC, _mean,
    Reduction(lambda dtype: 0, lambda m, a, b: a + b, is_sum=True, averages=True), _mean_gradient,
)  # fmt: skip
reduce_prod = _reduction(
    "Prod", "The product", NUMERIC, lambda xp, x, axes, keep: xp.multiply.reduce(x, axes, x.dtype, None, keep),
    Reduction(lambda dtype: 1, lambda m, a, b: a * b), _product_gradient,
)  # fmt: skip
reduce_max = _reduction(
    "Max", "The largest value", REAL,
    lambda xp, x, axes, keep: xp.maximum.reduce(x, axes, keepdims=keep, initial=_lowest(as_dtype(x.dtype))),
    Reduction(_lowest, lambda m, a, b: m.maximum(a, b)), _extreme_gradient,
)  # fmt: skip
reduce_min = _reduction(
    "Min", "The smallest value", REAL,
    lambda xp, x, axes, keep: xp.minimum.reduce(x, axes, keepdims=keep, initial=_highest(as_dtype(x.dtype))),
    Reduction(_highest, lambda m, a, b: m.minimum(a, b)), _extreme_gradient,
)  # fmt: skip
reduce_all = _reduction(
    "All", "Logical and", dtypes.bool, lambda xp, x, axes, keep: xp.all(x, axes, keepdims=keep),
    Reduction(lambda dtype: True, lambda m, a, b: a & b),
)  # fmt: skip
reduce_any = _reduction(
    "Any", "Logical or", dtypes.bool, lambda xp, x, axes, keep: xp.any(x, axes, keepdims=keep),
    Reduction(lambda dtype: False, lambda m, a, b: a | b),
)  # fmt: skip


def count_nonzero(
    input_tensor: Any = None,
    axis: Any = None,
    keepdims: bool | None = None,
    dtype: Any = dtypes.int64,
    name: str | None = None,
    reduction_indices: Any = None,
    keep_dims: bool | None = None,
    input: Any = None,
) -> Tensor:
    """How many elements are not zero, over `axis` or over all axes."""
    x = either("input", input, "input_tensor", input_tensor)
    with name_scope(name, "count_nonzero", [x]):
        x = convert(x, name="input")
        ones = casts.cast(logic.not_equal(x, constants.zeros([], x.dtype)), dtypes.int64)
        return casts.cast(reduce_sum(ones, axis, keepdims, None, reduction_indices, keep_dims), dtype)


def reduce_variance(input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None) -> Tensor:
    """The mean squared distance from the mean, over `axis` or over all axes."""
    with name_scope(name or "reduce_variance"):
        mean = reduce_mean(input_tensor, axis, keepdims=True)
        return reduce_mean(elementary.square(input_tensor - mean), axis, keepdims)


def reduce_std(input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None) -> Tensor:
    """The square root of `reduce_variance`."""
    with name_scope(name or "reduce_std"):
        return elementary.sqrt(reduce_variance(input_tensor, axis, keepdims))


def reduce_logsumexp(
    input_tensor: Any,
    axis: Any = None,
    keepdims: bool | None = None,
    name: str | None = None,
    reduction_indices: Any = None,
    keep_dims: bool | None = None,
) -> Tensor:
    """`log(sum(exp(input_tensor)))` over `axis` or over all axes, without overflow."""
    axis = either("axis", axis, "reduction_indices", reduction_indices)
    keepdims = either("keepdims", keepdims, "keep_dims", keep_dims)
    x = convert(input_tensor)
    with name_scope(name, "ReduceLogSumExp", [x]):
        peak = reduce_max(x, axis, keepdims=True)
        shift = apply("StopGradient", logic.where(logic.is_finite(peak), peak, constants.zeros_like(peak)))
        rest = elementary.log(reduce_sum(elementary.exp(apply("Sub", x, shift)), axis, keepdims))
        return apply("Add", rest, shift if keepdims else shapes.reshape(shift, shapes.shape(rest)))


def _running_shape(x: Static, axis: Static, **attrs: bool) -> Dims:
    if x.dims is not None and (index := axis.integer()) is not None:
        axis_in(index, len(x.dims))
    return x.dims


def _running(op_type: str, accumulate: Formula, start: int, gradient: Callable[..., Tensor]) -> None:
    def kernel(xp: Any, x: Array, axis: Array, exclusive: bool, reverse: bool) -> Any:
        result = xp.full(x.shape, start, x.dtype)
        source, target = (xp.moveaxis(array, axis.item(), 0)[:: -1 if reverse else 1] for array in (x, result))
        accumulate(xp)(source[:-1] if exclusive else source, 0, x.dtype, target[1:] if exclusive else target)
        return result

    def backwards(op: Operation, upstream: Tensor) -> Gradients:
        def sum_back(terms: Tensor) -> Tensor:
            return cumsum(terms, op.inputs[1], op.get_attr("exclusive"), not op.get_attr("reverse"))

        return gradient(sum_back, upstream, op.inputs[0], op.outputs[0]), None

    register(OpDef(
        op_type, ("x", setting("axis")), _running_shape, kernel, dtypes=NUMERIC,
        attrs={"exclusive": attr.bool(False), "reverse": attr.bool(False)}, output_names=("out",),
        gradient=backwards, allocates=True, batch=batch_rules.along("axis"),
    ))  # fmt: skip


_running("Cumsum", lambda xp: xp.cumsum, 0, lambda sum_back, up, x, y: sum_back(up))
_running("Cumprod", lambda xp: xp.cumprod, 1, lambda sum_back, up, x, y: sum_back(up * casts.conj(y)) / casts.conj(x))


def cumsum(x: Any, axis: Any = 0, exclusive: bool = False, reverse: bool = False, name: str | None = None) -> Tensor:
    """Running sums along `axis`. With `exclusive`, each leaves out its own element."""
    return apply("Cumsum", x, axis, name=name, exclusive=bool(exclusive), reverse=bool(reverse))


def cumprod(x: Any, axis: Any = 0, exclusive: bool = False, reverse: bool = False, name: str | None = None) -> Tensor:
    """Running products along `axis`. With `exclusive`, each leaves out its own element."""
    return apply("Cumprod", x, axis, name=name, exclusive=bool(exclusive), reverse=bool(reverse))
