"""Matrix products."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from rtensor._engine.backend import blas
from rtensor._engine.core import attr
from rtensor._engine.core.batch_rule import BatchRule
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dtypes import NUMERIC
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import OpDef, register
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import arithmetic, batch_rules, casts, reductions, shapes
from rtensor._engine.ops.build import apply
from rtensor._engine.ops.elementwise import Gradients, sum_to_shape_of
from rtensor._engine.ops.shape_rules import broadcast, known_shape, with_rank, with_rank_from


def _product_sizes(a: Static, b: Static, flip_a: bool, flip_b: bool) -> tuple[int | None, int | None]:
    rows, inner_a = (a.dims or (None, None))[-2:][:: -1 if flip_a else 1]
    inner_b, columns = (b.dims or (None, None))[-2:][:: -1 if flip_b else 1]
    if None not in (inner_a, inner_b) and inner_a != inner_b:
        fits_flipped = inner_a == columns and not flip_b
        raise Refusal(
            f"cannot multiply {a}{' transposed' * flip_a} by {b}{' transposed' * flip_b}: "
            f"inner sizes {inner_a} and {inner_b} differ",
            "To use the second matrix transposed, pass transpose_b=True." if fits_flipped else "",
        )
    return rows, columns


def _matmul_shape(a: Static, b: Static, transpose_a: bool, transpose_b: bool) -> Dims:
    with_rank(a, 2, "a")
    with_rank(b, 2, "b")
    return _product_sizes(a, b, transpose_a, transpose_b)


def _multiplications(a: tuple[int, ...], b: tuple[int, ...], product: tuple[int, ...]) -> int:
    return math.prod(product) * math.prod(a[-2:]) // max(product[-2], 1)


def _matmul(xp: Any, a: Array, b: Array, transpose_a: bool, transpose_b: bool) -> Any:
    return blas.matmul(a.T if transpose_a else a, b.T if transpose_b else b)


def _product_gradients(upstream: Tensor, a: Tensor, b: Tensor, flip_a: bool, flip_b: bool) -> tuple[Tensor, Tensor]:
    """For the product of `a` and `b`, each taken as its adjoint if flipped."""
    of_a = (
        matmul(b, upstream, adjoint_a=flip_b, adjoint_b=True) if flip_a else matmul(upstream, b, adjoint_b=not flip_b)
    )
    of_b = (
        matmul(upstream, a, adjoint_a=True, adjoint_b=flip_a) if flip_b else matmul(a, upstream, adjoint_a=not flip_a)
    )
    return of_a, of_b


def _matmul_gradient(op: Operation, upstream: Tensor) -> Gradients:
    flips = op.get_attr("transpose_a"), op.get_attr("transpose_b")
    a, b = (casts.conj(x) if flip else x for x, flip in zip(op.inputs, flips, strict=True))
    gradients = _product_gradients(upstream, a, b, *flips)
    return tuple(casts.conj(x) if flip else x for x, flip in zip(gradients, flips, strict=True))


def _sums_over_rows(op: Operation, has_rows: Sequence[bool]) -> bool:
    return all(has_rows) and op._attrs["transpose_a"] and not op._attrs["transpose_b"]


def _product_with_vector(a: Tensor, b: Tensor, transpose_a: bool, transpose_b: bool) -> Tensor | None:
    """A tile would be nearly empty. A loop reads the matrix in its own order, in one pass with what else reads it."""
    rows, depth = known_shape(a)[:: -1 if transpose_a else 1]
    columns = known_shape(b)[0 if transpose_b else 1]
    if depth == 1:
        return arithmetic.multiply(shapes.reshape(a, [rows, 1]), shapes.reshape(b, [1, columns]))
    if rows != 1 and columns != 1:
        return None
    matrix, vector, axis = (a, b, 1 - transpose_a) if columns == 1 else (b, a, int(transpose_b))
    terms = matrix * shapes.reshape(vector, [1, depth] if axis else [depth, 1])
    return shapes.reshape(reductions.reduce_sum(terms, axis), [rows, columns])


def _matmul_batch(op: Operation, inputs: Sequence[Tensor], has_rows: Sequence[bool]) -> list[Tensor]:
    return [matmul(inputs[0], inputs[1], op._attrs["transpose_a"], op._attrs["transpose_b"])]


register(OpDef(
    "MatMul", ("a", "b"), _matmul_shape, _matmul, dtypes=NUMERIC,
    attrs={"transpose_a": attr.bool(False), "transpose_b": attr.bool(False)}, output_names=("product",),
    gradient=_matmul_gradient, multiplications=_multiplications, allocates=True,
    batch=batch_rules.first_input(lambda op: not op._attrs["transpose_a"])._replace(
        reduces_rows=_sums_over_rows, vectorize=_matmul_batch
    ),
    decompose=_product_with_vector,
))  # fmt: skip


def _batch_shape(x: Static, y: Static, adj_x: bool, adj_y: bool) -> Dims:
    left, right = with_rank_from(x, 2, "a"), with_rank_from(y, 2, "b")
    sizes = _product_sizes(x, y, adj_x, adj_y)
    batch = broadcast(left and left[:-2], right and right[:-2])
    return None if batch is None else batch + sizes


def _batch_matmul(xp: Any, x: Array, y: Array, adj_x: bool, adj_y: bool) -> Any:
    return blas.matmul(x.mT.conj() if adj_x else x, y.mT.conj() if adj_y else y)


def _batch_gradient(op: Operation, upstream: Tensor) -> Gradients:
    x, y = op.inputs
    gradients = _product_gradients(upstream, x, y, op.get_attr("adj_x"), op.get_attr("adj_y"))
    return tuple(map(sum_to_shape_of, gradients, op.inputs))


def _multiplies_within_rows(op: Operation, has_rows: Sequence[bool]) -> bool:
    return (op.outputs[0]._static.rank or 0) > 2 and batch_rules.have_equal_ranks(op, has_rows)


register(OpDef(
    "BatchMatMulV2", ("x", "y"), _batch_shape, _batch_matmul, dtypes=NUMERIC,
    attrs={"adj_x": attr.bool(False), "adj_y": attr.bool(False)}, gradient=_batch_gradient,
    multiplications=_multiplications, allocates=True, batch=BatchRule(_multiplies_within_rows),
    other_names=("BatchMatMul",),
))  # fmt: skip


def matmul(
    a: Any,
    b: Any,
    transpose_a: bool = False,
    transpose_b: bool = False,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    name: str | None = None,
) -> Tensor:
    """The matrix product over the last two axes; earlier axes broadcast. `*_is_sparse` are only hints."""
    if (transpose_a and adjoint_a) or (transpose_b and adjoint_b):
        raise ValueError("Only one of transpose and adjoint can be True for each matrix.")
    with name_scope(name, "MatMul", [a, b]) as scope:
        a, b = arithmetic.operands(a, b, ("a", "b"))
        flip_a, flip_b = bool(transpose_a or adjoint_a), bool(transpose_b or adjoint_b)
        if a._dims is None or b._dims is None or len(a._dims) > 2 or len(b._dims) > 2:
            a, b = casts.conj(a) if transpose_a else a, casts.conj(b) if transpose_b else b
            return apply("BatchMatMulV2", a, b, name=scope, adj_x=flip_a, adj_y=flip_b)
        a, b = casts.conj(a) if adjoint_a else a, casts.conj(b) if adjoint_b else b
        return apply("MatMul", a, b, name=scope, transpose_a=flip_a, transpose_b=flip_b)
