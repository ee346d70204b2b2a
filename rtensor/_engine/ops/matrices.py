"""Diagonals, bands and identity matrices. A matrix is the last two axes of a tensor; any others are a batch."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from rtensor._engine.core import dtypes
from rtensor._engine.core.conversion import is_tensor_like
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dtypes import BOOL, NUMERIC
from rtensor._engine.core.errors import Refusal, reject_unsupported
from rtensor._engine.core.opdef import OpDef, register, setting
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import as_int, as_ints
from rtensor._engine.ops import arithmetic, constants, joining, reductions, shapes
from rtensor._engine.ops._lapack import batched, diagonal_length, matrix_sizes
from rtensor._engine.ops.build import apply, convert, operand, tensors_within
from rtensor._engine.ops.elementwise import Gradients
from rtensor._engine.ops.shape_rules import known_integers, known_shape, merged, with_rank, with_rank_from

_ENTRIES = NUMERIC | BOOL


def _diag_shape(diagonal: Static) -> Dims:
    dims = with_rank_from(diagonal, 1, "diagonal")
    return dims and dims + dims


register(OpDef(
    "Diag", ("diagonal",), _diag_shape, lambda xp, x: xp.diag(x.ravel()).reshape(x.shape * 2), dtypes=NUMERIC,
    gradient=lambda op, upstream: (diag_part(upstream),), allocates=True,
))  # fmt: skip


def diag(diagonal: Any, name: str | None = None) -> Tensor:
    """A tensor of twice the rank, with `diagonal[i, j, ...]` at `[i, j, ..., i, j, ...]` and zeros elsewhere."""
    return apply("Diag", diagonal, name=name)


def _diag_part_shape(x: Static) -> Dims:
    if x.dims is None:
        return None
    half, odd = divmod(len(x.dims), 2)
    if odd or not half:
        raise Refusal(f"needs an even rank above 0, but got shape {x}", "For a batch, use tf.matrix_diag_part.")
    return merged(x.dims[:half], x.dims[half:])


def _diag_part(xp: Any, x: Array) -> Any:
    half = x.shape[: x.ndim // 2]
    return x.reshape(math.prod(half), math.prod(half)).diagonal().reshape(half)


register(OpDef(
    "DiagPart", ("input",), _diag_part_shape, _diag_part, dtypes=NUMERIC, output_names=("diagonal",),
    gradient=lambda op, upstream: (diag(upstream),),
))  # fmt: skip


def diag_part(input: Any, name: str | None = None) -> Tensor:
    """The entries that `diag` would have placed."""
    return apply("DiagPart", input, name=name)


def _main_diagonal_only(function: str, **arguments: tuple[Any, int]) -> None:
    """Refuse each (value, default) that differs. TensorFlow 1.15 takes these arguments, and then ignores them."""
    given = {
        name: is_tensor_like(value) or bool(np.any(np.not_equal(value, default)))
        for name, (value, default) in arguments.items()
    }
    reject_unsupported(function, **given)


def _write_diagonal(xp: Any, target: Array, diagonal: Array) -> Any:
    places = xp.arange(diagonal.shape[-1])
    target[..., places, places] = diagonal
    return target


def _select_band(below: int, above: int, inside: Tensor, outside: Any, dims: tuple[int, ...]) -> Tensor:
    """For matrices of these sizes, a choice by each entry's row and column. It fuses with its neighbours."""
    rows, columns = np.arange(dims[0], dtype=np.int32)[:, None], np.arange(dims[1], dtype=np.int32)
    if below == above == 0:
        return apply("SelectV2", apply("Equal", rows, columns), inside, outside)
    if below >= 0:
        inside = apply("SelectV2", apply("LessEqual", rows - below, columns), inside, outside)
    return inside if above < 0 else apply("SelectV2", apply("LessEqual", columns, rows + above), inside, outside)


def _diagonal_as_select(x: Any, diagonal: Tensor) -> Tensor:
    rows, columns = known_shape(x)[-2:] if isinstance(x, Tensor) else known_shape(diagonal)[-1:] * 2
    return _select_band(0, 0, shapes.expand_dims(diagonal, -1 if rows <= columns else -2), x, (rows, columns))


def _band_as_select(x: Tensor, below: Tensor, above: Tensor) -> Tensor:
    return _select_band(known_integers(below)[0], known_integers(above)[0], x, 0, known_shape(x)[-2:])


def _matrix_diag_shape(diagonal: Static) -> Dims:
    dims = with_rank_from(diagonal, 1, "diagonal")
    return dims and dims + dims[-1:]


register(OpDef(
    "MatrixDiag", ("diagonal",), _matrix_diag_shape, dtypes=_ENTRIES,
    kernel=lambda xp, x: _write_diagonal(xp, xp.zeros(x.shape + x.shape[-1:], x.dtype), x),
    gradient=lambda op, upstream: (matrix_diag_part(upstream),), allocates=True,
    decompose=lambda diagonal: _diagonal_as_select(0, diagonal),
))  # fmt: skip


def matrix_diag(
    diagonal: Any, name: str | None = "diag", k: Any = 0, num_rows: Any = -1, num_cols: Any = -1, padding_value: Any = 0
) -> Tensor:
    """Square matrices with the last axis of `diagonal` on their diagonals."""
    _main_diagonal_only(
        "tf.matrix_diag", k=(k, 0), num_rows=(num_rows, -1), num_cols=(num_cols, -1), padding_value=(padding_value, 0)
    )
    return apply("MatrixDiag", diagonal, name=name)


def _diagonal_shape(x: Static) -> Dims:
    batch, rows, columns = matrix_sizes(x)
    return batched(batch, diagonal_length(rows, columns))


register(OpDef(
    "MatrixDiagPart", ("input",), _diagonal_shape, lambda xp, x: x.diagonal(0, -2, -1), dtypes=_ENTRIES,
    output_names=("diagonal",), makes_view=True,
    gradient=lambda op, upstream: (matrix_set_diag(constants.zeros_like(op.inputs[0]), upstream),),
))  # fmt: skip


def matrix_diag_part(input: Any, name: str | None = "diag_part", k: Any = 0, padding_value: Any = 0) -> Tensor:
    """The diagonal of each matrix."""
    _main_diagonal_only("tf.matrix_diag_part", k=(k, 0), padding_value=(padding_value, 0))
    return apply("MatrixDiagPart", input, name=name)


def _set_diag_shape(x: Static, diagonal: Static) -> Dims:
    dims = merged(_diagonal_shape(x), with_rank_from(diagonal, 1, "diagonal"))
    return dims and batched(dims[:-1], *matrix_sizes(x)[1:])


def _set_diag_gradient(op: Operation, upstream: Tensor) -> Gradients:
    diagonal = matrix_diag_part(upstream)
    return matrix_set_diag(upstream, constants.zeros_like(diagonal)), diagonal


register(OpDef(
    "MatrixSetDiag", ("input", "diagonal"), _set_diag_shape,
    kernel=lambda xp, x, diagonal: _write_diagonal(xp, x.copy(), diagonal),
    dtypes=_ENTRIES, gradient=_set_diag_gradient, allocates=True, decompose=_diagonal_as_select,
))  # fmt: skip


def matrix_set_diag(input: Any, diagonal: Any, name: str | None = "set_diag", k: Any = 0) -> Tensor:
    """The matrices of `input`, with their diagonals replaced."""
    _main_diagonal_only("tf.matrix_set_diag", k=(k, 0))
    return apply("MatrixSetDiag", input, diagonal, name=name)


def _band_shape(x: Static, below: Static, above: Static) -> Dims:
    for label, width, size in zip(("num_lower", "num_upper"), (below, above), matrix_sizes(x)[1:], strict=True):
        with_rank(width, 0, label)
        if size is not None and (width.integer() or 0) > size:
            raise Refusal(f"got {width.integer()} for '{label}', which is more than {x} has", "-1 keeps them all.")
    return x.dims


def _band_part(xp: Any, x: Array, below: Array, above: Array) -> Any:
    band = x if below < 0 else xp.triu(x, -int(below))
    return band if above < 0 else xp.tril(band, int(above))


register(OpDef(
    "MatrixBandPart", ("input", setting("num_lower", "Tindex"), setting("num_upper", "Tindex")), _band_shape,
    _band_part, dtypes=_ENTRIES, output_names=("band",), decompose=_band_as_select,
    gradient=lambda op, upstream: (matrix_band_part(upstream, *op.inputs[1:]), None, None),
))  # fmt: skip


def matrix_band_part(input: Any, num_lower: Any, num_upper: Any, name: str | None = None) -> Tensor:
    """Each matrix, with zeros outside so many diagonals below and above the main one. A negative count keeps all."""
    widths = {} if tensors_within([num_lower, num_upper]) else {"Tindex": dtypes.int64}
    return apply("MatrixBandPart", input, num_lower, num_upper, name=name, **widths)


def eye(
    num_rows: Any,
    num_columns: Any = None,
    batch_shape: Any = None,
    dtype: Any = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """An identity matrix, or a batch of them."""
    with name_scope(name, "eye", [num_rows, num_columns, batch_shape]):
        batch = [] if batch_shape is None else batch_shape
        batch = batch if tensors_within(batch) else as_ints(batch)
        sizes = [num_rows, num_rows if num_columns is None else num_columns]
        length: Any
        if tensors_within(sizes):
            length, is_square = arithmetic.minimum(*sizes), num_columns is None
            length.set_shape(())
        else:
            sizes = [as_int(size) for size in sizes]
            length, is_square = min(sizes), sizes[0] == sizes[1]
        if is_tensor_like(batch) or isinstance(length, Tensor):
            batch = operand(batch, dtypes.int32, "shape")

        def in_batch(*inner: Any) -> Any:
            return joining.concat([batch, inner], 0) if isinstance(batch, Tensor) else [*batch, *inner]

        diagonal_shape, whole_shape = in_batch(length), None if is_square else in_batch(*sizes)
        ones = constants.ones(diagonal_shape, dtype)
        return matrix_diag(ones) if is_square else matrix_set_diag(constants.zeros(whole_shape, dtype), ones)


def trace(x: Any, name: str | None = None) -> Tensor:
    """The sum of the diagonal of each matrix."""
    with name_scope(name, "Trace", [x]) as scope:
        return reductions.reduce_sum(matrix_diag_part(convert(x, name="x")), [-1], name=scope)


def adjoint(matrix: Any, name: str | None = None) -> Tensor:
    """The conjugate transpose of each matrix."""
    with name_scope(name, "adjoint", [matrix]):
        return shapes.matrix_transpose(convert(matrix, name="matrix"), conjugate=True)
