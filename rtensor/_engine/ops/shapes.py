"""Asking for a tensor's shape, and giving its elements another one."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.attr import Attr
from rtensor._engine.core.batch_rule import BatchRule
from rtensor._engine.core.dims import Dims, element_count, is_known, show
from rtensor._engine.core.dispatch import dispatching
from rtensor._engine.core.dtypes import DType, as_dtype
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import REGISTRY, Input, OpDef, indices, register, setting
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import as_ints
from rtensor._engine.ops import batch_rules, casts, joining, logic
from rtensor._engine.ops.build import apply, const, convert, either
from rtensor._engine.ops.elementwise import Gradients, sum_to_shape_of
from rtensor._engine.ops.shape_rules import axis_in, broadcast, scalar_shape, sizes_from, unknown_sizes, with_rank
from rtensor._engine.ops.sparse_tensor import SparseTensor, SparseTensorValue


def _measure(
    op_type: str, rule: Callable[..., Dims], of_dims: Callable[[Dims], Any], *other_names: str, **attrs: Attr
) -> None:
    """Register an op whose value is `of_dims(the shape of its input)`: int32, unless it has the attr `out_type`."""

    def known_value(x: Static, **attrs: DType) -> Array | None:
        value = of_dims(x.dims)
        return None if value is None else np.array(value, object)

    register(OpDef(
        op_type, ("input",), rule, outputs=tuple(attrs) or (dtypes.int32,), attrs=attrs, other_names=other_names,
        kernel=lambda xp, x, out_type=dtypes.int32: np.array(of_dims(x.shape), out_type._numpy),
        known_value=known_value, allocates=True, ignores_elements=True, self_checking=True,
    ))  # fmt: skip


_measure(
    "Shape", lambda x, out_type: (x.rank,), lambda dims: dims, "VariableShape", out_type=attr.index_type(dtypes.int32)
)
_measure("Size", scalar_shape, element_count, out_type=attr.index_type(dtypes.int32))
_measure("Rank", scalar_shape, lambda dims: None if dims is None else len(dims))


def _measured(op_type: str, x: Any, name: str | None, out_type: Any, optimize: bool = True) -> Tensor:
    """The op; or a constant in its place, if the answer is known already."""
    with name_scope(name, op_type, [x]) as scope:
        definition, out_type = REGISTRY[op_type], as_dtype(out_type)
        if isinstance(x, SparseTensor | SparseTensorValue):
            sizes = apply("Cast", x.dense_shape, DstT=out_type, Truncate=False)
            return size(sizes) if op_type == "Rank" else sizes if op_type == "Shape" else apply("Prod", sizes, 0)
        answer = definition.known_value(convert(x)._static)  # type: ignore[misc]
        if optimize and answer is not None and None not in answer and (answer <= out_type.max).all():
            return const(answer.astype(out_type._numpy), scope)
        return apply(op_type, x, name=scope, **definition.settings({"out_type": out_type}))


def shape(input: Any, name: str | None = None, out_type: Any = dtypes.int32) -> Tensor:
    """The shape that `input` has in a run, as a vector."""
    return _measured("Shape", input, name, out_type)


def shape_of(x: Tensor, optimize: bool) -> Tensor:
    return _measured("Shape", x, None, dtypes.int32, optimize)


@dispatching
def size(input: Any, name: str | None = None, out_type: Any = dtypes.int32) -> Tensor:
    """The number of elements."""
    return _measured("Size", input, name, out_type)


@dispatching
def rank(input: Any, name: str | None = None) -> Tensor:
    """The number of axes."""
    return _measured("Rank", input, name, dtypes.int32)


def _reshape_back(op: Operation, upstream: Tensor) -> Gradients:
    return reshape(upstream, shape(op.inputs[0])), *[None] * (len(op.inputs) - 1)


def _reshape_batch(op: Operation, x: Tensor, *others: Tensor) -> list[Tensor] | None:
    dims = op.outputs[0]._dims
    return [reshape(x, [shape(x)[0], *dims])] if is_known(dims) else None


_RESHAPES_ROWS = batch_rules.first_input(vectorize=_reshape_batch)


def _reshaping(
    op_type: str,
    inputs: tuple[str | Input, ...],
    rule: Any,
    kernel: Any,
    batch: BatchRule = _RESHAPES_ROWS,
    **fields: Any,
) -> None:
    register(OpDef(
        op_type, inputs, rule, kernel, gradient=_reshape_back, reshapes=True, moves_data=True, batch=batch, **fields
    ))  # fmt: skip


def _reshape_shape(x: Static, target: Static) -> Dims:
    if (target.rank or 0) > 1:
        raise Refusal(f"needs a vector for 'shape', but got shape {target}")
    sizes = target.entries()
    if sizes is None:
        return None
    if sizes.count(-1) > 1 or any(size is not None and size < -1 for size in sizes):
        raise Refusal(f"got the shape {show(sizes)}, but only one size may be -1, and none lower")
    fixed = [size for size in sizes if size is not None and size >= 0]
    count, taken, open_sizes = element_count(x.dims), math.prod(fixed), len(sizes) - len(fixed)
    if count is not None and (count % taken if open_sizes and taken else count != taken):
        raise Refusal(f"cannot put the {count} elements of {x} into the shape {show(sizes)}")
    rest = count // taken if count is not None and taken and open_sizes == 1 else None
    return tuple(rest if size in (None, -1) else size for size in sizes)


def _reshape(xp: Any, x: Array, target: Array) -> Any:
    sizes = target.ravel().tolist()
    if not x.size and 0 in sizes:  # -1 beside a 0 takes up the sizes that are not 0, where NumPy gives up
        rest = math.prod(filter(None, x.shape)) // math.prod(size for size in sizes if size > 0)
        sizes = [rest if size < 0 else size for size in sizes]
    return x.reshape(sizes)


_reshaping("Reshape", ("tensor", setting("shape", "Tshape")), _reshape_shape, _reshape)


def reshape(tensor: Any, shape: Any, name: str | None = None) -> Tensor:
    """The same elements, row by row, in another shape. One size may be -1, for whatever is left."""
    return apply("Reshape", tensor, shape, name=name)


def _expanded_shape(x: Static, axis: Static) -> Dims:
    index = axis.integer()
    if x.dims is None or index is None:
        return None
    index = axis_in(index, len(x.dims) + 1)
    return (*x.dims[:index], 1, *x.dims[index:])


_reshaping(
    "ExpandDims", ("input", setting("dim", "Tdim")), _expanded_shape, lambda xp, x, at: xp.expand_dims(x, at.item()),
    batch_rules.along("dim", new_axes=1),
    keywords={"dim": "axis"},
)  # fmt: skip


@dispatching
def expand_dims(input: Any, axis: Any = None, name: str | None = None, dim: Any = None) -> Tensor:
    """`input` with a new axis of size 1 at `axis`."""
    axis = either("axis", axis, "dim", dim)
    if axis is None:
        raise ValueError("Must specify an axis argument to tf.expand_dims()")
    return apply("ExpandDims", input, axis, name=name)


def _squeezed_shape(x: Static, squeeze_dims: tuple[int, ...]) -> Dims:
    if x.dims is None or (not squeeze_dims and None in x.dims):
        return None
    axes = {axis_in(axis, len(x.dims)) for axis in squeeze_dims}
    if wide := [axis for axis in axes if x.dims[axis] not in (1, None)]:
        raise Refusal(f"cannot remove axis {wide[0]} of {x}: its size is not 1")
    return tuple(size for axis, size in enumerate(x.dims) if (axis not in axes if axes else size != 1))


_reshaping(
    "Squeeze", ("input",), _squeezed_shape,
    lambda xp, x, squeeze_dims: x.reshape(_squeezed_shape(Static(x.shape), squeeze_dims)),
    attrs={"squeeze_dims": attr.ints(())}, keywords={"squeeze_dims": "axis"},
)  # fmt: skip


@dispatching
def squeeze(input: Any, axis: Any = None, name: str | None = None, squeeze_dims: Any = None) -> Tensor:
    """`input` without the given axes of size 1, or without all of them."""
    axis = either("axis", axis, "squeeze_dims", squeeze_dims)
    return apply("Squeeze", input, name=name, squeeze_dims=() if axis is None else as_ints(axis))


def _transposed_shape(x: Static, perm: Static) -> Dims:
    (length,) = with_rank(perm, 1, "perm")
    if None not in (length, x.rank) and length != x.rank:
        raise Refusal(f"needs one entry of 'perm' per axis of {x}, but got {length}")
    if x.dims is None or perm.value is None:
        return unknown_sizes(x.rank if length is None else length)
    order = [axis_in(axis, len(x.dims)) for axis in perm.value.tolist()]
    if len(set(order)) < len(order):
        raise Refusal(f"got {perm.value.tolist()} for 'perm', which is not a permutation")
    return tuple(x.dims[axis] for axis in order)


def _transpose_gradient(op: Operation, upstream: Tensor) -> Gradients:
    perm = op.inputs[1]
    return transpose(upstream, invert_permutation(perm % size(perm, out_type=perm.dtype))), None


def _transpose_batch(op: Operation, x: Tensor, perm: Tensor) -> list[Tensor] | None:
    axes = perm._static.entries()
    return [transpose(x, [0, *(axis % len(axes) + 1 for axis in axes)])] if is_known(axes) else None


register(OpDef(
    "Transpose", ("x", setting("perm", "Tperm")), _transposed_shape,
    kernel=lambda xp, x, perm: x.transpose(perm.tolist()), gradient=_transpose_gradient, makes_view=True,
    output_names=("y",),
    batch=batch_rules.first_input(lambda op: batch_rules.first_entry(op.inputs[1]) == 0, _transpose_batch),
    fails_for=frozenset(),
))  # fmt: skip


def transpose(a: Any, perm: Any = None, name: str | None = "transpose", conjugate: bool = False) -> Tensor:
    """`a` with its axes in the order `perm`, or reversed."""
    with name_scope(name, "transpose", [a]) as scope:
        if perm is None or conjugate:
            a = convert(a, name="a")
            a = casts.conj(a) if conjugate else a
        if perm is None and a._dims is None:
            count = apply("Rank", a)
            perm = (count - 1) - apply("Range", 0, count, 1)
        elif perm is None:
            perm = np.arange(len(a._dims))[::-1]
        return apply("Transpose", a, perm, name=scope)


register(OpDef(
    "ConjugateTranspose", ("x", setting("perm", "Tperm")), output_names=("y",),
    decompose=functools.partial(transpose, conjugate=True),
))  # fmt: skip


def matrix_transpose(a: Any, name: str | None = "matrix_transpose", conjugate: bool = False) -> Tensor:
    """`a` with its last two axes swapped."""
    with name_scope(name, "matrix_transpose", [a]):
        a = convert(a, name="a")
        if a._dims is None:
            count = rank(a)
            perm: Any = joining.concat([apply("Range", 0, count - 2, 1), [count - 1, count - 2]], 0)
        elif (axes := len(a._dims)) < 2:
            raise ValueError(f"Argument 'a' should be a (batch) matrix, with rank >= 2. Found: {a.shape}")
        else:
            perm = [*range(axes - 2), axes - 1, axes - 2]
        return transpose(a, perm, conjugate=conjugate)


def _invert_permutation(xp: Any, x: Array) -> Any:
    order = xp.argsort(x).astype(x.dtype)
    if (x[order] != xp.arange(x.size)).any():
        raise Refusal(f"got {x}, which is not a permutation")
    return order


register(OpDef(
    "InvertPermutation", (indices("x", "T"),), lambda x: with_rank(x, 1, "x"), _invert_permutation, output_names=("y",),
))  # fmt: skip


def invert_permutation(x: Any, name: str | None = None) -> Tensor:
    """The permutation that undoes `x`."""
    return apply("InvertPermutation", x, name=name)


def _reversed_shape(x: Static, axes: Static) -> Dims:
    with_rank(axes, 1, "axis")
    if x.dims is not None and axes.value is not None:
        flipped = [axis_in(axis, len(x.dims)) for axis in axes.value.tolist()]
        if len(set(flipped)) < len(flipped):
            raise Refusal(f"got an axis twice in {axes.value.tolist()}")
    return x.dims


register(OpDef(
    "ReverseV2", ("tensor", setting("axis")), _reversed_shape,
    kernel=lambda xp, x, axes: xp.flip(x, axes.tolist()) if axes.size else x,
    gradient=lambda op, upstream: (reverse(upstream, op.inputs[1]), None), moves_data=True,
    batch=batch_rules.along("axis"),
))  # fmt: skip


def reverse(tensor: Any, axis: Any, name: str | None = None) -> Tensor:
    """`tensor` backwards along each axis in the list `axis`."""
    return apply("ReverseV2", tensor, axis, name=name)


reverse_v2 = reverse


def _broadcast_to_shape(x: Static, target: Static) -> Dims:
    sizes = sizes_from(target)
    if x.dims is None or sizes is None:
        return sizes
    stretched = broadcast(x.dims, sizes) or ()
    if len(stretched) > len(sizes) or any(b == 1 and a not in (1, None) for a, b in zip(stretched, sizes, strict=True)):
        raise Refusal(f"cannot broadcast {x} to {show(sizes)}")
    return tuple(a if b is None else b for a, b in zip(stretched, sizes, strict=True))


register(OpDef(
    "BroadcastTo", ("input", setting("shape")), _broadcast_to_shape,
    kernel=lambda xp, x, target: xp.full(target.ravel().tolist(), x), scalar=lambda m, x: x,
    gradient=lambda op, upstream: (sum_to_shape_of(upstream, op.inputs[0]), None), allocates=True, makes_view=True,
    batch=BatchRule(batch_rules.have_equal_ranks, makes_rows=True),
))  # fmt: skip


def broadcast_to(input: Any, shape: Any, name: str | None = None) -> Tensor:
    """`input`, repeated along new leading axes and axes of size 1 until it has this shape."""
    return apply("BroadcastTo", input, shape, name=name)


def _stretched_axes(xp: Any, first: Array, second: Array) -> list[Array]:
    """For each of two shapes that broadcast together, the axes of the result along which it repeats."""
    count = max(first.size, second.size)
    padded = ([1] * (count - sizes.size) + sizes.tolist() for sizes in (first, second))
    return [np.array([axis for axis, size in enumerate(sizes) if size == 1], first.dtype) for sizes in padded]


register(OpDef(
    "BroadcastGradientArgs", (indices("s0", "T"), indices("s1", "T")), lambda first, second: [(None,), (None,)],
    _stretched_axes, outputs=("T", "T"), output_names=("r0", "r1"), self_checking=True,
))  # fmt: skip


register(OpDef(
    "Reverse", ("tensor", Input("dims", dtypes.bool)),
    decompose=lambda tensor, dims: reverse(tensor, reshape(logic.where(dims), [-1])),
))  # fmt: skip
