"""Products that sum over chosen axes, and norms."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from rtensor._engine.core import dtypes
from rtensor._engine.core.conversion import is_tensor_like
from rtensor._engine.core.dims import Dims, are_compatible, is_known
from rtensor._engine.core.dtypes import REAL
from rtensor._engine.core.errors import FailedPreconditionError, Refusal
from rtensor._engine.core.opdef import OpDef, register
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.static import Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import as_int, as_ints
from rtensor._engine.ops import arithmetic, casts, constants, elementary, gathering, joining, logic, ordering, shapes
from rtensor._engine.ops.build import apply, convert, either, operand, tensors_within
from rtensor._engine.ops.decompositions import svd
from rtensor._engine.ops.products import matmul
from rtensor._engine.ops.reductions import reduce_max, reduce_prod, reduce_sum
from rtensor._engine.ops.shape_rules import merged, with_rank_from


def matvec(
    a: Any,
    b: Any,
    transpose_a: bool = False,
    adjoint_a: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    name: str | None = None,
) -> Tensor:
    """Each matrix of `a` times the matching vector of `b`. `*_is_sparse` are only hints."""
    with name_scope(name, "MatVec", [a, b]):
        return shapes.squeeze(matmul(a, shapes.expand_dims(b, -1), transpose_a, adjoint_a=adjoint_a), -1)


def _cross_shape(a: Static, b: Static) -> Dims:
    dims = merged(with_rank_from(a, 1, "a"), with_rank_from(b, 1, "b"))
    if dims and dims[-1] not in (None, 3):
        raise Refusal(f"needs vectors of 3 elements, but got shapes {a} and {b}", kind=FailedPreconditionError)
    return dims and (*dims[:-1], 3)


register(OpDef(
    "Cross", ("a", "b"), _cross_shape, lambda xp, a, b: xp.cross(a, b), dtypes=REAL, output_names=("product",),
    allocates=True, gradient=lambda op, upstream: (cross(op.inputs[1], upstream), cross(upstream, op.inputs[0])),
))  # fmt: skip


def cross(a: Any, b: Any, name: str | None = None) -> Tensor:
    """The cross products of the vectors along the last axis."""
    return apply("Cross", a, b, name=name)


def _paired_axes(a: Tensor, axes: Any) -> tuple[Any, Any]:
    """The axes of `a` and of `b` to sum over, each as a list or as a tensor."""
    if is_tensor_like(axes):
        axes = convert(axes, dtypes.int32)
        return axes[0], axes[1]
    if np.iterable(axes):
        sides = [side if tensors_within(side) else list(as_ints(side)) for side in axes]
        if len(sides) != 2 or (not tensors_within(sides) and len(sides[0]) != len(sides[1])):
            raise ValueError(f"'axes' must be a count, or two lists of axes of one length, not {axes!r}.")
        return sides[0], sides[1]
    count = as_int(axes)
    if count < 0 or (a._dims is not None and count > len(a._dims)):
        raise ValueError(f"'axes' must be between 0 and the rank of 'a', of shape {a.shape}, not {count}.")
    if a._dims is not None:
        return list(range(len(a._dims) - count, len(a._dims))), list(range(count))
    rank = shapes.rank(a)
    return constants.range(rank - count, rank, dtype=dtypes.int32), constants.range(count, dtype=dtypes.int32)


def _known_sizes(x: Tensor, axes: Any) -> Dims:
    """The sizes of `x` along `axes`, as far as they are known before a run."""
    if x._dims is None or tensors_within(axes):
        return None
    if not all(-len(x._dims) <= axis < len(x._dims) for axis in axes):
        raise ValueError(f"tf.tensordot got the axes {axes} for a tensor of shape {x.shape}.")
    return tuple(x._dims[axis] for axis in axes)


def _as_matrix(x: Tensor, axes: Any, summed_first: bool) -> tuple[Tensor, Any]:
    """`x` with the summed axes merged into one and the free axes into another, and the sizes of the free axes."""
    order, dims = -1 if summed_first else 1, x._dims
    free: Any
    if dims is None or tensors_within(axes):
        shape, rank = shapes.shape(x), shapes.rank(x)
        axes = operand(axes, dtypes.int32, "axes")
        axes = logic.where(axes >= 0, axes, axes + rank)
        free = ordering.setdiff1d(constants.range(rank), axes).out
    else:
        axes = [axis % len(dims) for axis in axes]
        free = [axis for axis in range(len(dims)) if axis not in axes]
        if is_known(dims):
            first, second = (free, axes)[::order]
            sides = [math.prod(dims[axis] for axis in group) for group in (first, second)]
            return shapes.reshape(shapes.transpose(x, first + second), sides), [dims[axis] for axis in free]
        axes, free = operand(axes, dtypes.int32, "axes"), operand(free, dtypes.int32, "free")
        shape = shapes.shape(x)
    sizes = gathering.gather(shape, free), gathering.gather(shape, axes)
    counts = [reduce_prod(group) for group in sizes]
    permutation, merged_shape = joining.concat([free, axes][::order], 0), joining.stack(counts[::order])
    return shapes.reshape(shapes.transpose(x, permutation), merged_shape), sizes[0]


def tensordot(a: Any, b: Any, axes: Any, name: str | None = None) -> Tensor:
    """Sums of products over two lists of axes; or over the last `axes` axes of `a` and the first of `b`."""
    with name_scope(name, "Tensordot", [a, b, axes]) as scope:
        a, b = arithmetic.operands(a, b, ("a", "b"))
        of_a, of_b = _paired_axes(a, axes)
        if not are_compatible(_known_sizes(a, of_a), _known_sizes(b, of_b)):
            raise ValueError(f"tf.tensordot cannot pair axes {of_a} of {a.shape} with axes {of_b} of {b.shape}.")
        (left, rows), (right, columns) = _as_matrix(a, of_a, False), _as_matrix(b, of_b, True)
        product = matmul(left, right)
        if isinstance(rows, list) and isinstance(columns, list):
            return shapes.reshape(product, rows + columns, scope)
        shape = joining.concat([operand(sizes, dtypes.int32) for sizes in (rows, columns)], 0)
        return shapes.reshape(product, shape, scope)


def _spectral_norm(x: Tensor, axes: tuple[int, ...]) -> Tensor:
    if x._dims is not None and len({axis % len(x._dims) for axis in axes if -len(x._dims) <= axis < len(x._dims)}) < 2:
        raise ValueError(f"'axis' must be two different axes of a tensor of shape {x.shape}, not {axes}.")
    rank = shapes.rank(x)
    inner = convert(axes) + rank * convert([int(axis < 0) for axis in axes])
    order = joining.concat([ordering.setdiff1d(constants.range(rank), inner).out, inner], 0)
    values = svd(shapes.transpose(x, order), compute_uv=False)
    largest = reduce_sum(values[..., :1], -1)  # the norm of an empty matrix is 0
    return shapes.transpose(largest[..., None, None], shapes.invert_permutation(order))


def _kept_norm(x: Tensor, order: Any, axes: tuple[int, ...] | None) -> Tensor:
    """The norm, with the axes kept."""
    if axes and len(axes) == 2 and order == 2:
        return _spectral_norm(x, axes)
    if order in ("euclidean", "fro", 2):
        return elementary.sqrt(reduce_sum(x * casts.conj(x), axes, keepdims=True))
    sizes = elementary.abs(x)
    if order not in (1, math.inf):
        return arithmetic.pow(reduce_sum(arithmetic.pow(sizes, order), axes, keepdims=True), 1 / order)
    if axes and len(axes) == 2:
        summed, compared = axes if order == 1 else reversed(axes)
        return reduce_max(reduce_sum(sizes, summed, keepdims=True), compared, keepdims=True)
    return (reduce_sum if order == 1 else reduce_max)(sizes, axes and axes[0], keepdims=True)


def norm(
    tensor: Any,
    ord: Any = "euclidean",
    axis: Any = None,
    keepdims: bool | None = None,
    name: str | None = None,
    keep_dims: bool | None = None,
) -> Tensor:
    """The norm of all elements, of the vectors along one axis, or of the matrices along two.

    For vectors, `ord` is "euclidean" or any positive number. For matrices it is "euclidean" or "fro", which are the
    same, or 1, 2 or infinity for the induced norms.
    """
    keep = either("keepdims", keepdims, "keep_dims", keep_dims)
    axes = None if axis is None else as_ints(axis)
    if axes is not None and not 1 <= len(set(axes)) == len(axes) <= 2:
        raise ValueError(f"'axis' must be None, an integer, or two different integers, not {axis!r}.")
    if axes is not None and len(axes) == 2:
        if ord not in ("euclidean", "fro", 1, 2, math.inf):
            raise ValueError(f"'ord' must be 'euclidean', 'fro', 1, 2 or np.inf for a matrix norm, not {ord!r}.")
    elif not (ord == "euclidean" if isinstance(ord, str) else ord > 0):
        raise ValueError(f"'ord' must be 'euclidean' or a positive number for a vector norm, not {ord!r}.")
    with name_scope(name, "norm", [tensor]):
        result = _kept_norm(convert(tensor), ord, axes)
        return result if keep else shapes.squeeze(result, axes)
