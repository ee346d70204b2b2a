"""The sparse Hessian of a loss with respect to its random effects.

Nested and serial effects need a few colours. Crossed effects would need one for each level of a factor, but they enter
the loss through linear predictors, so their Hessian is taken as `J' G J`: `J` is the Jacobian of the predictors, and
`G` the Hessian with respect to them. Each of those needs a few colours again.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from scipy import sparse

from rtensor._engine.core.operation import Operation
from rtensor._engine.core.static import Array
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.passes.lower import needed_ops
from rtensor._rbridge.derivatives.compressed import CompressedMatrix, longest_row, one_of_each_pair
from rtensor._rbridge.derivatives.dependence import MOST_ENTRIES, Dense, Pattern, copies_elements, dependence
from rtensor._rbridge.derivatives.model import Function, Layout, Model, length, spans

#: Up to this many products with the whole Hessian, factoring it does not pay.
_FEW_COLOURS = 6

_SUMS = frozenset({
    "Add", "AddN", "AddV2", "BiasAdd", "Cast", "Cumsum", "Mean", "Neg", "ScatterNd", "SegmentMean", "SegmentSum",
    "Select", "SelectV2", "Sub", "Sum", "TensorScatterAdd", "TensorScatterSub", "UnsortedSegmentSum",
})  # fmt: skip
#: The inputs in which an op is linear, while the others stay as they are.
_FACTORS = {
    "Mul": (0, 1), "MatMul": (0, 1), "BatchMatMulV2": (0, 1), "RealDiv": (0,), "MatrixSolve": (1,),
    "MatrixTriangularSolve": (1,),
}  # fmt: skip


class SparseHessian(Protocol):
    """It has each entry or its mirror image, once. `CompressedMatrix` describes the methods."""

    rows: Array
    columns: Array

    def values(self, point: Array) -> Array: ...

    def pullback(self, point: Array, weights: Array) -> Array: ...


def sparse_hessian(model: Model, loss: Tensor, effects: Layout, slopes: Sequence[Tensor]) -> SparseHessian:
    """`slopes` is the gradient of `loss` with respect to `effects`."""
    pattern = _symmetric(jacobian_pattern(Function(model, slopes), effects, length(effects)))
    colours = longest_row(one_of_each_pair(pattern))
    factored = _factored(model, loss, effects, colours) if colours > _FEW_COLOURS else None
    return factored or _compressed_hessian(model, slopes, effects, pattern)


def jacobian_pattern(function: Function, sources: Layout, height: int) -> Pattern:
    try:
        return dependence(*function.plan_graph(sources))
    except Dense as obstacle:
        if height * length(sources) > MOST_ENTRIES:
            complaint = f"ties {length(sources)} random effects to each other, which are too many for a dense Hessian"
            raise ValueError(obstacle.op._blame(complaint)) from None
        return sparse.csr_array(np.ones((height, length(sources)), bool))


def _symmetric(pattern: Pattern) -> Pattern:
    """The true pattern is symmetric, so an entry without its mirror image is one to spare."""
    return pattern.multiply(pattern.T).tocsr()


def _compressed_hessian(
    model: Model, slopes: Sequence[Tensor], variables: Layout, pattern: Pattern, stops: Sequence[Tensor] = ()
) -> CompressedMatrix:
    direction = model.placeholders(variables)
    product = model.pullback(slopes, variables, direction, stops)
    return CompressedMatrix(model, product, variables, direction, pattern, one_of_each_pair(pattern))


def _is_linear(op: Operation, positions: Sequence[int]) -> bool:
    if op.type in _FACTORS:
        return len(positions) == 1 and positions[0] in _FACTORS[op.type]
    is_sum = op.type in _SUMS or copies_elements(op._definition)
    return is_sum and all(x.dtype.is_floating for x in op.outputs)


def _linear_predictors(model: Model, loss: Tensor, effects: Layout) -> list[Tensor]:
    """The last tensors on the way from the effects to the loss that are affine in the effects."""
    affine, dependent = set(effects), set(effects)
    predictors: dict[Tensor, None] = {}
    for op in needed_ops([loss], {*model.parameters, *model.data}):
        positions = [position for position, x in enumerate(op.inputs) if x in dependent]
        if not positions or op._body or op._definition.ignores_elements:
            continue
        dependent.update(op.outputs)
        if all(op.inputs[position] in affine for position in positions) and _is_linear(op, positions):
            affine.update(op.outputs)
        else:
            predictors |= dict.fromkeys(x for x in op.inputs if x in affine)
    return list(predictors)


def _factored(model: Model, loss: Tensor, effects: Layout, colours: int) -> _FactoredHessian | None:
    """`None` unless this is well below the work of so many products."""
    stops = _linear_predictors(model, loss, effects)
    if len(shapes := model.layout_of(stops)) < len(stops):
        return None
    slopes = dict(zip(stops, model.pullback([loss], shapes, stops=stops), strict=True))
    computed = {x: shape for x, shape in shapes.items() if x not in model.parameters}
    try:
        inner = _symmetric(dependence(*Function(model, list(slopes.values()), computed).plan_graph(shapes)))
        is_curved = np.diff(inner.indptr) > 0
        predictors = {x: shapes[x] for x, span in spans(shapes).items() if is_curved[span].any()}
        if not predictors:
            return None
        outer = dependence(*Function(model, list(predictors)).plan_graph(effects))
    except Dense:
        return None
    kept = np.concatenate([np.arange(span.start, span.stop) for x, span in spans(shapes).items() if x in predictors])
    inner = inner[kept][:, kept]
    outer = (sparse.diags_array(is_curved[kept], dtype=bool) @ outer).tocsr()
    row_lengths = np.diff(outer.indptr).astype(float)
    terms = row_lengths @ (inner @ row_lengths)
    products = longest_row(one_of_each_pair(inner)) + longest_row(outer) + terms / (4 * len(kept))
    if terms > MOST_ENTRIES or products > colours / 2:
        return None
    direction = model.placeholders(effects)
    product = model.pushforward(predictors, effects, direction)
    return _FactoredHessian(
        CompressedMatrix(model, product, predictors, direction, outer, outer),
        _compressed_hessian(model, [slopes[x] for x in predictors], predictors, inner, stops),
        [span for x, span in spans(model.parameters).items() if x not in effects],
        (len(kept), length(effects)),
    )


class _FactoredHessian:
    """`J' G J`, as a list of terms: each is the product of an entry of `G` and two of `J`."""

    def __init__(
        self, jacobian: CompressedMatrix, inner: CompressedMatrix, fixed: Sequence[slice], shape: tuple[int, int]
    ) -> None:
        """`fixed` is where a point has the parameters that are not random, and `shape` is that of `J`."""
        self._jacobian, self._inner, self._fixed = jacobian, inner, fixed
        mirrored = np.flatnonzero(inner.rows != inner.columns)
        middle = np.concatenate([np.arange(len(inner.rows)), mirrored])
        first = np.concatenate([inner.rows, inner.columns[mirrored]])
        second = np.concatenate([inner.columns, inner.rows[mirrored]])
        starts = np.searchsorted(jacobian.rows, np.arange(shape[0] + 1))
        lengths = np.diff(starts)
        counts = lengths[first] * lengths[second]
        owner = np.repeat(np.arange(len(middle)), counts)
        offsets = np.divmod(np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner], lengths[second][owner])
        left, right = starts[first][owner] + offsets[0], starts[second][owner] + offsets[1]
        is_upper = jacobian.columns[left] <= jacobian.columns[right]
        self._left, self._middle, self._right = left[is_upper], middle[owner[is_upper]], right[is_upper]
        places = jacobian.columns[self._left] * shape[1] + jacobian.columns[self._right]
        places, self._entries = np.unique(places, return_inverse=True)
        self.rows, self.columns = np.divmod(places, shape[1])
        self._key: list[bytes] | None = None

    def _update(self, point: Array) -> None:
        """`J` does not change with the random effects, so it serves all of Newton's steps."""
        if (key := [point[span].tobytes() for span in self._fixed]) != self._key:
            self._key, values = None, self._jacobian.values(point)
            self._factors = values[self._left], values[self._right]
            self._key, self._coefficients = key, self._factors[0] * self._factors[1]

    def values(self, point: Array) -> Array:
        self._update(point)
        return np.bincount(self._entries, self._coefficients * self._inner.values(point)[self._middle])

    def pullback(self, point: Array, weights: Array) -> Array:
        self._update(point)
        of_terms, size = weights[self._entries], len(self._jacobian.rows)
        of_inner = np.bincount(self._middle, of_terms * self._coefficients, len(self._inner.rows))
        of_terms *= self._inner.values(point)[self._middle]
        of_jacobian = np.bincount(self._left, of_terms * self._factors[1], size)
        of_jacobian += np.bincount(self._right, of_terms * self._factors[0], size)
        return self._inner.pullback(point, of_inner) + self._jacobian.pullback(point, of_jacobian)
