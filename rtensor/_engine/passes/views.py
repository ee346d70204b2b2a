"""Reshapes, transposes, slices and broadcasts as strides into the array that they start from.

Compiled code reads through the strides, so these ops cost it nothing.
"""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.opdef import OpDef
from rtensor._engine.core.static import Array
from rtensor._engine.passes.graph import Node, Value


class View(NamedTuple):
    """Elements of `source`, which is stored by rows. Strides and the offset count elements."""

    source: Value
    dims: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int = 0

    @classmethod
    def of(cls, source: Value, dims: tuple[int, ...] | None = None) -> View:
        """All of `source`, in its own shape or in another."""
        if dims is not None:
            return cls(source, dims, _row_strides(dims))
        if source.whole is None:
            source.whole = cls.of(source, known_dims(source))
        return source.whole  # type: ignore[no-any-return]

    @property
    def dtype(self) -> DType:
        return self.source.dtype

    @property
    def size(self) -> int:
        return math.prod(self.dims)

    @property
    def is_whole(self) -> bool:
        """Whether it shows every element of the source once, in order."""
        if self is self.source.whole:
            return True
        return not self.offset and _dense_size(self.dims, self.strides) == math.prod(known_dims(self.source))

    def squeezed(self) -> View:
        return self.with_axes(axis for axis, size in enumerate(self.dims) if size != 1) if 1 in self.dims else self

    def with_axes(self, axes: Iterable[int]) -> View:
        """These axes in this order, and the first entry along the others."""
        order = list(axes)
        dims, strides = (tuple(map(entries.__getitem__, order)) for entries in (self.dims, self.strides))
        return View(self.source, dims, strides, self.offset)

    def broadcast_to(self, dims: tuple[int, ...]) -> View:
        if dims == self.dims and 1 not in dims:
            return self
        return View(self.source, dims, _broadcast_strides(self.dims, self.strides, len(dims)), self.offset)

    def of_array(self, source: Array) -> Array:
        """The view as NumPy has it, given the source's value."""
        memory = np.ascontiguousarray(source)
        strides = [stride * memory.itemsize for stride in self.strides]
        return np.ndarray(self.dims, memory.dtype, memory, self.offset * memory.itemsize, strides)

    def views_by(self, function: Callable[[Array], list[Array]]) -> list[View] | None:
        """What a NumPy function makes of this, unless it has to copy. It is tried on memory that nobody touches."""
        memory = np.empty(View.of(self.source).size, np.uint8)
        results = function(self.of_array(memory))
        if not all(np.may_share_memory(result, memory) for result in results):
            return None
        return [View(self.source, x.shape, x.strides, x.ctypes.data - memory.ctypes.data) for x in results]

    def part(self, index: Any) -> View:
        """What NumPy gives for a basic index that selects something."""
        views = self.views_by(lambda x: [x[index]])
        assert views is not None
        return views[0]


@functools.lru_cache(32)
def _row_strides(dims: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(math.prod(dims[axis + 1 :]) for axis in range(len(dims)))


@functools.lru_cache(32)
def _broadcast_strides(dims: tuple[int, ...], strides: tuple[int, ...], rank: int) -> tuple[int, ...]:
    own = (0 if size == 1 else stride for size, stride in zip(dims, strides, strict=True))
    return *[0] * (rank - len(dims)), *own


@functools.lru_cache(32)
def _dense_size(dims: tuple[int, ...], strides: tuple[int, ...]) -> int | None:
    """The number of elements, if they lie in order with no gap."""
    axes = zip(dims, strides, _row_strides(dims), strict=True)
    return math.prod(dims) if all(size == 1 or stride == dense for size, stride, dense in axes) else None


def known_dims(value: Value) -> tuple[int, ...]:
    dims: Any = value.dims
    assert None not in dims
    return dims  # type: ignore[no-any-return]


def known_array(value: Value) -> Array:
    assert value.static.value is not None
    return value.static.value


def has_elements(node: Node) -> bool:
    """Whether every shape around the node is known, and no data among it is empty."""
    return node.is_checked and all(x.dims is not None and all(x.dims) for x in data_inputs(node) + node.outputs)


def rearranges(node: Node) -> bool:
    """Whether its outputs may be views of its input."""
    return (node.definition.moves_data and not node.definition.allocates) or node.definition.makes_view


def data_inputs(node: Node) -> list[Value]:
    """The inputs but for settings, such as an axis."""
    return list(itertools.compress(node.inputs, _are_data(node.definition, len(node.inputs))))


@functools.lru_cache(1024)
def _are_data(definition: OpDef, count: int) -> list[bool]:
    return [not slot.decides_shape for slot in definition.slots(count)]


class Views:
    """The nodes of a graph that need not run for compiled code, and the view that each value is."""

    def __init__(self, nodes: Iterable[Node]) -> None:
        self._views: dict[Value, View] = {}
        self.nodes: dict[Node, Value] = {}  # each with its source
        for node in nodes:
            if views := self._made_by(node):
                self._views.update(zip(node.outputs, views, strict=True))
                self.nodes[node] = views[0].source

    def __getitem__(self, value: Value) -> View:
        return self._views.get(value) or value.whole or View.of(value)

    def source(self, value: Value) -> Value:
        return self._views[value].source if value in self._views else value

    def _made_by(self, node: Node) -> list[View] | None:
        definition = node.definition
        if not (rearranges(node) and has_elements(node)):
            return None
        [data] = data_inputs(node)
        if node.type == "BroadcastTo":
            return [self[data].broadcast_to(known_dims(node.outputs[0]))]

        def run(array: Array) -> Any:
            assert definition.kernel is not None
            results = definition.kernel(
                np, *(array if x is data else x.static.value for x in node.inputs), **node.settings
            )
            return results if definition.returns_list else [results]

        return self[data].views_by(run)
