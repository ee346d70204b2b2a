"""Solves, inverses and determinants in two steps, so that those of one matrix, and their gradients, share the first."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from rtensor._engine.core import dtypes
from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.opdef import REGISTRY, OpDef
from rtensor._engine.core.static import Array, Static
from rtensor._engine.passes.graph import Node, PlanGraph, Value
from rtensor._engine.passes.views import has_elements, known_dims

_OP_TYPES = "LogMatrixDeterminant", "MatrixDeterminant", "MatrixInverse", "MatrixSolve"
#: Matrices up to this size are worked on in registers, in one step.
_LARGEST_SMALL_SIDE = 8
#: One thread factorises a matrix. Past this order, NumPy's LAPACK gains more from its threads.
_LARGEST_ORDER = 640


def is_small(node: Node) -> bool:
    return all(max(known_dims(value)[-2:]) <= _LARGEST_SMALL_SIDE for value in node.inputs)


def noise(dtype: DType) -> float:
    """A pivot under this share of the entries that it came from may be rounding error alone."""
    return 8 * float(np.finfo(dtype._numpy).eps)


def _factor_shapes(matrix: Static) -> list[Any]:
    assert matrix.dims is not None
    return [matrix.dims, (*matrix.dims[:-2], 2, matrix.dims[-1]), matrix.dims[:-2]]


def _factors(xp: Any, matrices: Array) -> list[Array]:
    """For a constant. Where compiled code would decline, the factors are NaN, so that the second step does."""
    size = matrices.shape[-1]
    both, orders = matrices.reshape(-1, size, size).copy(), np.tile(np.arange(size), (matrices.size // size**2, 1))
    each, signs, floors = np.arange(len(both)), np.ones(len(both), both.dtype), abs(both).max(1)
    floors *= noise(dtypes.as_dtype(both.dtype))
    for step in range(size):
        both[:, step:, step] -= (both[:, step:, :step] @ both[:, :step, step, None])[..., 0]
        best = step + abs(both[:, step:, step]).argmax(1)
        for rows in (both, orders):
            rows[each, step], rows[each, best] = rows[each, best], rows[each, step]
        signs[best != step] *= -1
        both[:, step, step + 1 :] -= (both[:, step, None, :step] @ both[:, :step, step + 1 :])[:, 0]
        both[:, step + 1 :, step] /= both[:, step, step, None]
    pivots = abs(both.diagonal(0, 1, 2))
    both[~((pivots > floors) & np.isfinite(pivots)).all(1)] = np.nan
    results = both, np.stack([orders, orders.argsort(1)], 1).astype(np.int64), signs
    return list(map(np.reshape, results, _factor_shapes(Static(matrices.shape))))


#: Both triangles of `matrix[order] == lower @ upper` in one; that order, and its inverse; and its sign.
FACTORS = OpDef(
    "LuFactors", ("matrix",), _factor_shapes, _factors, outputs=("T", dtypes.int64, "T"), allocates=True,
    output_names=("triangles", "orders", "sign"), fails_for=frozenset(),
)  # fmt: skip


@functools.cache
def _given_factors(op_type: str) -> OpDef:
    """The op, with the outputs of `FACTORS` before its own inputs. NumPy has no use for them."""
    whole = REGISTRY[op_type]

    def kernel(xp: Any, *arrays: Array, **settings: Any) -> Any:
        assert whole.kernel is not None
        return whole.kernel(xp, *arrays[3:], **settings)

    def shape(*inputs: Static, **settings: Any) -> Any:
        return whole.shape(*inputs[3:], **settings)

    inputs = (*FACTORS.output_names, *whole.inputs)
    return OpDef(
        f"Lu{op_type}", inputs, shape, kernel, outputs=whole.outputs, output_names=whole.output_names, allocates=True
    )


def share_factors(graph: PlanGraph) -> None:
    factors: dict[Value, list[Value]] = {}

    def replace(node: Node) -> list[Value] | None:
        if node.type not in _OP_TYPES or not has_elements(node) or is_small(node):
            return None
        matrix = node.inputs[0]
        if matrix.dtype not in dtypes.COMPILED_FLOAT or known_dims(matrix)[-1] > _LARGEST_ORDER:
            return None
        if matrix not in factors:
            factors[matrix] = graph.add(FACTORS, [matrix], {}, [matrix.dtype, dtypes.int64, matrix.dtype], node.op)
        inputs, types = [*factors[matrix], *node.inputs], [value.dtype for value in node.outputs]
        return graph.add(_given_factors(node.type), inputs, node.settings, types, node.op)

    graph.rewrite(replace)
