"""Which elements of a run's results can depend on which elements of its feeds.

Each value gets a pattern: a sparse boolean matrix with a row for each of its elements, in C order, and a column for
each source. A pattern holds for all values of the parameters, and may have entries to spare but lacks none. An op
without a rule here ties each of its outputs to all of its inputs.
"""

from __future__ import annotations

import functools
import math
import operator
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from rtensor._engine.backend import cpu
from rtensor._engine.core.dims import is_known
from rtensor._engine.core.static import Array
from rtensor._engine.ops.shape_rules import broadcast_shape
from rtensor._engine.passes.graph import Node, PlanGraph, Value
from rtensor._engine.passes.views import known_dims

Pattern: TypeAlias = Any

#: A pattern takes 5 bytes an entry, and a Hessian with this many entries takes gigabytes to factorise.
MOST_ENTRIES = 10**8

#: Each element of the output is one of an input, or zero.
COPIES = frozenset({
    "Diag", "DiagPart", "MatrixBandPart", "MatrixDiag", "MatrixSetDiag", "MirrorPad", "Pad", "PadV2",
    "StridedSliceGrad", "TensorScatterUpdate",
})  # fmt: skip
_ELEMENTWISE = frozenset({"BesselI0e", "BesselI1e", "Betainc", "Igamma", "IgammaGradA", "Igammac", "Polygamma", "Zeta"})
_SCATTERS = frozenset({"ScatterNd", "TensorScatterAdd", "TensorScatterSub"})
_SCANS = frozenset({"Cumsum", "Cumprod", "CumulativeLogsumexp"})
_PER_MATRIX = frozenset({
    "Cholesky", "LogMatrixDeterminant", "MatrixDeterminant", "MatrixInverse", "Qr", "SelfAdjointEigV2", "Svd",
})  # fmt: skip


class Dense(Exception):
    """No useful pattern gets past `node`."""

    def __init__(self, node: Node) -> None:
        self.op = node.op


def dependence(graph: PlanGraph, sources: Sequence[Value], data: Mapping[Value, Array]) -> Pattern:
    """Rows for the results and columns for `sources`, each array by columns. Feeds outside `data` may vary."""
    walk = _Walk(sum(map(_size, sources)), data)
    start = 0
    for value in sources:
        places = np.arange(start, start := start + _size(value)).reshape(known_dims(value), order="F").ravel()
        walk.patterns[value] = _links(np.arange(len(places)), places, len(places), walk.width)
    readers = Counter([*graph.exits(), *(value for node in graph.nodes for value in node.inputs)])
    for node in graph.nodes:
        walk.visit(node)
        for value in node.inputs:
            readers[value] -= 1
            if not readers[value]:
                walk.forget(value)
    return sparse.vstack([walk.pattern(x)[_numbers(known_dims(x)).ravel("F")] for x in graph.results if x], "csr")


def copies_elements(definition: Any) -> bool:
    return bool(definition.moves_data or definition.makes_view or definition.gathers or definition.type in COPIES)


class _Walk:
    def __init__(self, width: int, data: Mapping[Value, Array]) -> None:
        self.width = width
        self.patterns: dict[Value, Pattern] = {}
        self._arrays = dict(data)
        #: For a value that varies but has fixed zeros, such as a scaled precision matrix: where it may be nonzero.
        self._supports: dict[Value, Array] = {}

    def forget(self, value: Value) -> None:
        for table in (self.patterns, self._arrays, self._supports):
            table.pop(value, None)

    def pattern(self, value: Value) -> Pattern:
        found = self.patterns.get(value)
        return sparse.csr_array((_size(value), self.width), dtype=bool) if found is None else found

    def _array(self, value: Value) -> Any:
        return self._arrays.get(value, value.static.value)

    def _support(self, value: Value) -> Array:
        array = self._array(value)
        return self._supports.get(value, np.array(True)) if array is None else np.asarray(array != 0)

    def visit(self, node: Node) -> None:
        arrays, definition = list(map(self._array, node.inputs)), node.definition
        if all(array is not None for array in arrays) and definition.kernel and not definition.has_effects:
            self._arrays.update(zip(node.outputs, _run(node, arrays), strict=True))
            return
        if not all(is_known(value.dims) for value in node.inputs + node.outputs):
            if any(value in self.patterns for value in node.inputs):
                raise Dense(node)
            return
        self._note_support(node)
        if any(value in self.patterns for value in node.inputs):
            try:
                found = self._through(node) if any(map(_is_inexact, node.outputs)) else []
            except MemoryError:
                raise Dense(node) from None
            self.patterns.update(zip(node.outputs, found, strict=False))

    def _note_support(self, node: Node) -> None:
        if node.type in ("Mul", "Add", "AddV2", "AddN", "Sub", "Neg", "RealDiv"):
            operands = node.inputs[:1] if node.type == "RealDiv" else node.inputs
            combine = operator.and_ if node.type == "Mul" else operator.or_
            support = functools.reduce(combine, map(self._support, operands))
            if not support.all():
                self._supports[node.outputs[0]] = np.broadcast_to(support, known_dims(node.outputs[0]))

    def _through(self, node: Node) -> list[Pattern]:
        """A pattern for each output."""
        definition, kind = node.definition, node.type
        if copies_elements(definition) and self._has_fixed_indices(node):
            return self._copied(node)
        if definition.scalar or definition.shape is broadcast_shape or kind in _ELEMENTWISE:
            return [self._elementwise(node)] * len(node.outputs)
        if self._has_fixed_indices(node):
            if definition.reduction:
                return [self._reduced(node)]
            if kind.startswith(("Segment", "UnsortedSegment")) or kind in _SCATTERS:
                return [self._scattered(node)]
            if kind in ("MatMul", "BatchMatMulV2"):
                return [self._product(node)]
            if kind in ("MatrixSolve", "MatrixTriangularSolve"):
                return [
                    self._tied(node.inputs[0], (-2, -1), *node.outputs) + self._tied(node.inputs[1], -2, *node.outputs)
                ]
            if kind in _SCANS or kind in ("Softmax", "LogSoftmax"):
                axis = int(self._array(node.inputs[1])) if kind in _SCANS else -1
                return [self._tied(node.inputs[0], axis, *node.outputs)]
            if kind in _PER_MATRIX:
                return [self._per_matrix(node.inputs[0], output) for output in node.outputs]
        everything = sparse.vstack([self.patterns[x] for x in node.inputs if x in self.patterns], "csr")
        union = _collect(everything, np.zeros(everything.shape[0], int), 1)
        return [_rows(union, np.zeros(_size(output), int)) for output in node.outputs]

    def _has_fixed_indices(self, node: Node) -> bool:
        return all(_is_inexact(value) or self._array(value) is not None for value in node.inputs)

    def _copied(self, node: Node) -> list[Pattern]:
        """The kernel itself tells where elements go, if each is its own number. Zero stands for no dependence."""
        if node.definition.reshapes:
            return [self.patterns[node.inputs[0]]]
        stack, arrays, count = [sparse.csr_array((1, self.width), dtype=bool)], [], 1
        for value in node.inputs:
            if value in self.patterns:
                stack.append(self.patterns[value])
                arrays.append(_numbers(known_dims(value)) + float(count))
                count += _size(value)
            else:
                arrays.append(np.zeros(known_dims(value)) if _is_inexact(value) else self._array(value))
        stacked = sparse.vstack(stack, "csr")
        return [_rows(stacked, result.real.astype(int)) for result in _run(node, arrays)]

    def _elementwise(self, node: Node) -> Pattern:
        dims, terms = known_dims(node.outputs[0]), {}
        for position, value in enumerate(node.inputs):
            if value in self.patterns:
                term = self.patterns[value]
                if value.dims != dims:
                    term = _rows(term, np.broadcast_to(_numbers(known_dims(value)), dims))
                if not (counts := self._where_it_counts(node, position)).all():
                    kept = np.flatnonzero(np.broadcast_to(counts, dims))
                    term = _links(kept, kept, term.shape[0], term.shape[0]) @ term
                terms[id(term)] = term
        return functools.reduce(operator.add, terms.values())

    def _where_it_counts(self, node: Node, position: int) -> Array:
        if node.type == "SelectV2" and (condition := self._array(node.inputs[0])) is not None:
            return np.asarray(condition if position == 1 else ~condition)
        return self._support(node.inputs[1 - position]) if node.type == "Mul" else np.array(True)

    def _collected(self, value: Value, axes: Any) -> tuple[Pattern, Array]:
        """The unions along `axes`, and the number of each in an array that has kept those axes."""
        dims = known_dims(value)
        reduced = {axis % len(dims) for axis in np.ravel(axes).tolist()}
        groups = _numbers([1 if axis in reduced else size for axis, size in enumerate(dims)])
        return _collect(self.pattern(value), np.broadcast_to(groups, dims), groups.size), groups

    def _tied(self, value: Value, axes: Any, output: Value) -> Pattern:
        """For an op that mixes the elements of `value` along `axes`, and broadcasts along the others."""
        unions, groups = self._collected(value, axes)
        return _rows(unions, np.broadcast_to(groups, known_dims(output)))

    def _reduced(self, node: Node) -> Pattern:
        return self._collected(node.inputs[0], self._array(node.inputs[1]))[0]

    def _per_matrix(self, value: Value, output: Value) -> Pattern:
        unions, groups = self._collected(value, (-2, -1))
        return _rows(unions, np.repeat(groups, _size(output) // max(groups.size, 1)))

    def _scattered(self, node: Node) -> Pattern:
        dims = known_dims(node.outputs[0])
        if node.type in _SCATTERS:
            indices, updates = node.inputs[:2] if node.type == "ScatterNd" else node.inputs[1:]
            targets = _numbers(dims)[tuple(np.moveaxis(self._array(indices), -1, 0))]
        else:
            updates, width = node.inputs[0], math.prod(dims[1:])
            targets = self._array(node.inputs[1]).reshape(-1, 1).astype(int) * width + np.arange(width)
        found = _collect(self.pattern(updates), targets, math.prod(dims))
        return found + self.pattern(node.inputs[0]) if node.type.startswith("TensorScatter") else found

    def _product(self, node: Node) -> Pattern:
        dims, terms = known_dims(node.outputs[0]), []
        flags = ("transpose_a", "transpose_b") if node.type == "MatMul" else ("adj_x", "adj_y")

        def upright(side: int, array: Array) -> Array:
            array = np.broadcast_to(array, known_dims(node.inputs[side]))
            return array.mT if node.settings[flags[side]] else array

        for side, value in enumerate(node.inputs):
            if value not in self.patterns:
                continue
            numbers = upright(side, _numbers(known_dims(value)))
            support = self._support(node.inputs[1 - side])
            if len(dims) > 2 or support.all():
                lines = _numbers((*numbers.shape[:-2], *((dims[-2], 1) if side == 0 else (1, dims[-1]))))
                unions = _collect(
                    self.patterns[value][numbers.ravel()], np.broadcast_to(lines, numbers.shape), lines.size
                )
                terms.append(_rows(unions, np.broadcast_to(lines, dims)))
            else:
                other, unit = sparse.csr_array(upright(1 - side, support)), sparse.eye_array(dims[side], dtype=bool)
                _check_size(other.nnz * dims[side] * max(1, self.patterns[value].nnz // max(_size(value), 1)))
                links = sparse.kron(unit, other.T, "csr") if side == 0 else sparse.kron(other, unit, "csr")
                terms.append(links.astype(bool) @ self.patterns[value][numbers.ravel()])
        return functools.reduce(operator.add, terms)


def _run(node: Node, arrays: Sequence[Any]) -> list[Array]:
    assert node.definition.kernel is not None
    with np.errstate(all="ignore"):
        results = node.definition.kernel(cpu.xp, *arrays, **node.settings)
    return list(results) if node.definition.returns_list else [results]


def _is_inexact(value: Value) -> bool:
    """Whether derivatives can pass through it. A list of tensors counts."""
    return not (value.dtype.is_integer or value.dtype.is_bool)


def _size(value: Value) -> int:
    return math.prod(known_dims(value))


def _numbers(dims: Sequence[int]) -> Array:
    return np.arange(math.prod(dims)).reshape(dims)


def _check_size(entries: int) -> None:
    if entries > MOST_ENTRIES:
        raise MemoryError


def _links(rows: Array, columns: Array, *shape: int) -> Pattern:
    return sparse.csr_array((np.ones(len(rows), bool), (rows, columns)), shape)


def _rows(pattern: Pattern, numbers: Array) -> Pattern:
    _check_size(np.diff(pattern.indptr)[numbers].sum())
    return pattern[np.ravel(numbers)]


def _collect(pattern: Pattern, groups: Array, count: int) -> Pattern:
    """The union of the rows in each group. A row of a negative group is dropped."""
    members = np.flatnonzero(groups >= 0)
    return _links(np.ravel(groups)[members], members, count, pattern.shape[0]) @ pattern
