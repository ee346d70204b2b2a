"""The entries of a sparse matrix from a few of its products with vectors.

Columns that hide none of each other's wanted entries get one colour, and one product with the sum of their unit vectors
gives those entries of all of them.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse

from rtensor._engine.core.static import Array
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.passes.lower import needed_ops
from rtensor._rbridge.derivatives.dependence import Pattern
from rtensor._rbridge.derivatives.model import Function, Layout, Model, length

#: With more products than this, it pays to compute apart what they have in common.
_FEW_COLOURS = 8


def one_of_each_pair(symmetric: Pattern) -> Pattern:
    """Each entry or its mirror image, whichever is in the fuller column: a dense row then costs one colour."""
    size, entries = symmetric.shape[0], symmetric.tocoo()
    rank = np.diff(symmetric.indptr).astype(np.int64) * size + np.arange(size)
    kept = rank[entries.col] >= rank[entries.row]
    return sparse.csr_array((entries.data[kept], (entries.row[kept], entries.col[kept])), symmetric.shape)


def longest_row(pattern: Pattern) -> int:
    return int(np.diff(pattern.indptr).max(initial=0))


def colouring(pattern: Pattern, wanted: Pattern) -> Array:
    """A colour for each column, greedily, so that a wanted entry is the only one of its colour in its row."""
    height, width = pattern.shape
    if longest_row(pattern) <= 1:
        return np.zeros(width, int)
    if longest_row(wanted) == width:
        return np.arange(width)
    in_row, wanted_in_row, colours = [0] * height, [0] * height, []  # sets of colours, as bits
    for rows, wanted_rows in zip(_columns(pattern), _columns(wanted), strict=True):
        taken = 0
        for row in rows:
            taken |= wanted_in_row[row]
        for row in wanted_rows:
            taken |= in_row[row]
        lowest_free = ~taken & (taken + 1)
        for row in rows:
            in_row[row] |= lowest_free
        for row in wanted_rows:
            wanted_in_row[row] |= lowest_free
        colours.append(lowest_free.bit_length() - 1)
    return np.array(colours)


def _columns(pattern: Pattern) -> Iterator[list[int]]:
    by_columns = pattern.tocsc()
    rows = by_columns.indices.tolist()
    return (rows[start:stop] for start, stop in itertools.pairwise(by_columns.indptr.tolist()))


class CompressedMatrix:
    """The `wanted` entries, by rows, of a matrix whose product with `direction` is `product`."""

    def __init__(
        self,
        model: Model,
        product: Sequence[Tensor],
        shapes: Layout,
        direction: Layout,
        pattern: Pattern,
        wanted: Pattern,
    ) -> None:
        """`shapes` is a layout like the product's, and `pattern` has all the entries that may be nonzero."""
        self._model, self._product, self._shapes, self._direction = model, product, shapes, direction
        entries = wanted.tocoo()
        self.rows, self.columns = entries.row.astype(int), entries.col.astype(int)
        self._colours = colouring(pattern, wanted)
        of_entries = self._colours[self.columns]
        order = np.argsort(of_entries, kind="stable")
        colours, starts = np.unique(of_entries[order], return_index=True)
        groups = zip(colours, np.split(order, starts[1:]), strict=False)
        self._groups = [(colour, entries, self.rows[entries]) for colour, entries in groups]
        self._shared = _shared_tensors(model, product, direction) if len(self._groups) > _FEW_COLOURS else {}
        self._share = Function(model, list(self._shared)) if self._shared else lambda point: point[:0]
        self._multiply = Function(model, product, direction, self._shared)

    def _seed(self, colour: int) -> Array:
        return np.asarray(self._colours == colour, float)

    def values(self, point: Array) -> Array:
        values, shared = np.empty(len(self.rows)), self._share(point)
        for colour, entries, rows in self._groups:
            values[entries] = self._multiply(point, self._seed(colour), shared)[rows]
        return values

    @functools.cached_property
    def _differentiate(self) -> Function:
        weights = self._model.placeholders(self._shapes)
        slopes = self._model.pullback(self._product, {**self._model.parameters, **self._shared}, weights, self._shared)
        return Function(self._model, slopes, self._direction, self._shared, weights)

    @functools.cached_property
    def _differentiate_shared(self) -> Function:
        weights = self._model.placeholders(self._shared)
        return Function(self._model, self._model.pullback(self._shared, self._model.parameters, weights), weights)

    def pullback(self, point: Array, weights: Array) -> Array:
        """The gradient of `weights @ values(point)` with respect to all parameters."""
        shared = self._share(point)
        total = np.zeros(len(point) + len(shared))
        for colour, entries, rows in self._groups:
            of_rows = np.zeros(length(self._shapes))
            of_rows[rows] = weights[entries]
            total += self._differentiate(point, self._seed(colour), shared, of_rows)
        direct, of_shared = np.split(total, [len(point)])
        return direct + self._differentiate_shared(point, of_shared) if self._shared else direct


def _shared_tensors(model: Model, product: Sequence[Tensor], direction: Layout) -> Layout:
    """What every product reads and no direction changes, such as a covariance's factor: it is computed only once."""
    of_parameters, of_direction = set(model.parameters), set(direction)
    shared: dict[Tensor, None] = {}
    for op in needed_ops(product, {*model.parameters, *direction, *model.data}):
        if op._body or op._definition.ignores_elements:
            continue
        if not of_direction.isdisjoint(op.inputs):
            of_direction.update(op.outputs)
            shared |= {x: None for x in op.inputs if x in of_parameters and x not in model.parameters}
        elif not of_parameters.isdisjoint(op.inputs):
            of_parameters.update(op.outputs)
    return model.layout_of([x for x in shared if x.dtype.is_floating])
