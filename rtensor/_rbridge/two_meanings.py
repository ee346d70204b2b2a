"""Refusing the expressions that R and TensorFlow read differently. The drop-in refuses none.

`R/extract.R` does the same for indices, as far as it can before a run.
"""

from __future__ import annotations

import dataclasses
import functools
from typing import Any

import numpy as np

from rtensor._engine.core.dims import Dims, is_known, show
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import OpDef
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.static import Static
from rtensor._engine.core.tensor import TensorLike
from rtensor._rbridge import generics
from rtensor._rbridge.values import RArray, RList

_BROADCASTING = frozenset({"+", "-", "*", "/", "^", "%%", "%/%", "==", "!=", "<", "<=", ">", ">=", "&", "|", "log"})

#: The details that `check_in_runs` got, by the definition that it made. A saved graph keeps them.
run_checks: dict[OpDef, tuple[Any, ...]] = {}


class AmbiguityError(ValueError):
    """An expression has one meaning in R and another in TensorFlow."""


def apply_generic(name: str, /, *operands: Any, **options: Any) -> Any:
    if not any(isinstance(operand, TensorLike) for operand in operands):
        return generics.apply_generic(name, *operands, **options)
    if name == "log" and "base" in options:
        operands = (*operands, options.pop("base"))
    if name not in _BROADCASTING or len(operands) != 2:
        _check_function(name, operands[0])
        return generics.apply_generic(name, *operands, **options)
    shapes, are_plain = tuple(map(_dims, operands)), tuple(map(_is_plain_vector, operands))
    try:
        _check_broadcast(shapes, are_plain)
    except Refusal as refusal:
        raise AmbiguityError(f"`{name}` {refusal.complaint}. {refusal.hint}") from None
    result = generics.apply_generic(name, *operands, **options)
    if not all(map(is_known, shapes)) and _may_be_vector_and_matrix(shapes):
        check_in_runs(result.op, *are_plain)
    return result


def extract(x: TensorLike, *entries: Any, needs_all_axes: bool) -> Any:
    """`x[entries]`. R has counted the indices if the rank is known, and otherwise each run does."""
    result = generics.extract(x, *entries)
    if needs_all_axes and _dims(x) is None and result.op.type == "StridedSlice":
        check_in_runs(result.op, sum(entry is not None for entry in entries))
    return result


def check_in_runs(op: Operation, *details: Any) -> None:
    """Make each run check what only it can tell. An assertion op would change the graph's seeds."""
    with_check = _counting_in_runs if op.type == "StridedSlice" else _checking_in_runs
    op._definition = with_check(op._definition, *details)
    run_checks[op._definition] = details


def _check_function(name: str, x: Any) -> None:
    if name == "mean" and x.dtype.is_integer:
        raise AmbiguityError(
            "The mean of integers has a fraction in R, which TensorFlow drops. "
            "Write mean(tf$cast(x, tf$float64)) to keep it, or tf$reduce_mean(x) to drop it."
        )
    if name == "t" and generics.shape_of(x).rank == 1:
        raise AmbiguityError(
            "t() of a vector is a one-row matrix in R, and the same vector in TensorFlow. "
            "Write x[tf$newaxis, ] for the row, or x for the vector."
        )
    if name == "Arg" and not x.dtype.is_complex:
        raise AmbiguityError(
            "Arg() of a negative real number is pi in R, and 0 in TensorFlow. "
            "Write Arg(tf$cast(x, tf$complex128)) for pi, or tf$angle(x) for 0."
        )


def _dims(operand: Any) -> Dims:
    if isinstance(operand, TensorLike):
        shape = generics.shape_of(operand)
        return tuple(shape.as_list()) if shape else None
    if isinstance(operand, RArray):
        return operand.data.shape
    if isinstance(operand, list | tuple):
        first = _dims(operand[0]) if operand else ()
        return None if first is None else (len(operand), *first)
    return operand.shape if isinstance(operand, np.ndarray) else ()


def _is_plain_vector(operand: Any) -> bool:
    return isinstance(operand, RList) or (isinstance(operand, RArray) and not operand.has_dim)


def _may_be_vector_and_matrix(shapes: tuple[Dims, ...]) -> bool:
    return any(
        (vector is None or (len(vector) == 1 and vector != (1,))) and (matrix is None or len(matrix) > 1)
        for vector, matrix in (shapes, shapes[::-1])
    )


def _check_broadcast(shapes: tuple[Dims, ...], are_plain: tuple[bool, ...]) -> None:
    """R lays a vector down the columns of a matrix, and TensorFlow along its rows. They agree only on a single row.

    A tensor with one axis, such as a bias, goes along the rows, unless the matrix is a column of its length.
    """
    for vector, matrix, is_plain in zip(shapes, shapes[::-1], are_plain, strict=True):
        if vector is None or matrix is None or len(vector) != 1 or len(matrix) < 2 or vector[0] in (None, 0, 1):
            continue
        is_row = set(matrix[:-1]) == {1} and matrix[-1] != 1
        if (is_plain and not is_row) or matrix == (*vector, 1):
            column, row = ("matrix(v)", "rbind(v)") if is_plain else ("v[, tf$newaxis]", "v[tf$newaxis, ]")
            raise Refusal(
                f"got a vector of {vector[0]} and an array of shape {show(matrix)}",
                "R lays a vector v down the columns, and TensorFlow along the rows. "
                f"Write {column} for one value in each row, or {row} for one in each column.",
            )


@functools.cache
def _checking_in_runs(definition: OpDef, *are_plain: bool) -> OpDef:
    def shape(*inputs: Static, **attrs: Any) -> Any:
        _check_broadcast(tuple(x.dims for x in inputs), are_plain)
        return definition.shape(*inputs, **attrs)

    return dataclasses.replace(definition, shape=shape, self_checking=False)


@functools.cache
def _counting_in_runs(definition: OpDef, index_count: int) -> OpDef:
    def shape(x: Static, *bounds: Static, **attrs: Any) -> Any:
        if (x.rank or 0) > index_count:
            raise Refusal(
                f"got {index_count} indices for a tensor of shape {x}",
                "R counts through the elements, and TensorFlow takes the other axes whole. "
                "Write an index for each axis, as in x[1, 1], or x[1, all_dims()] to take the others whole.",
            )
        return definition.shape(x, *bounds, **attrs)

    return dataclasses.replace(definition, shape=shape, self_checking=False)
