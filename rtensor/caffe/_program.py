"""A row of built-in layers as one graph without state: inputs, parameters and random numbers are all fed."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from rtensor._engine.autodiff.gradients import gradients
from rtensor._engine.core.dtypes import float32
from rtensor._engine.core.errors import OpError
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.static import Array
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.constants import placeholder, zeros_like
from rtensor.caffe._axes import shape_of
from rtensor.caffe._blob import Blob, checked_shape
from rtensor.caffe._devices import Runner
from rtensor.caffe._errors import CaffeError, blaming, require, show
from rtensor.caffe._fillers import generator
from rtensor.caffe._layer import Layer, Link
from rtensor.caffe._memory import Layout, Memory, stored_order
from rtensor.caffe._site import Site

Feeds = dict[Tensor, Any]


class Port(NamedTuple):
    """A tensor that is fed from a memory, or fetched into it."""

    memory: Memory
    layout: Layout
    tensor: Tensor

    @classmethod
    def fed(cls, memory: Memory, layout: Layout) -> Port:
        return cls(memory, layout, placeholder(float32, layout.stored_shape))

    def value(self, fetched: Any) -> Array:
        return self.layout.to_caffe(np.asarray(fetched))


def read_all(ports: Iterable[Port]) -> Feeds:
    return {tensor: memory.feed(layout) for memory, layout, tensor in ports}


def _layout_for(shape: tuple[int, ...]) -> Layout:
    return Layout(shape, stored_order(len(shape)))


class Results(NamedTuple):
    """What one direction of a pass gives."""

    due: list[Port]
    #: Fetched only if they are watched.
    optional: list[Port]
    #: Added to their memories.
    added: list[Port]


class _Trace(NamedTuple):
    """The tensors of one layer."""

    bottoms: list[Tensor]
    parameters: list[Tensor]
    tops: list[Tensor]


class Program:
    """The graph of some layers, for the shapes that their inputs have now."""

    def __init__(self, links: Sequence[Link]) -> None:
        self._runner = Runner()
        self._inputs: list[Port] = []
        self._noise: dict[Tensor, tuple[int, ...]] = {}
        self._parameters: dict[tuple[Memory, Layout], Tensor] = {}
        self._updates: dict[Memory, Port] = {}
        self._traces: dict[Layer, _Trace] = {}
        self._makers: dict[Operation, Layer] = {}
        self._backward: dict[tuple[Link, ...], tuple[list[Port], Results]] = {}
        self.top_shapes: dict[Blob, tuple[int, ...]] = {}
        tensors: dict[Blob, Tensor] = {}
        fed, unread = set[Blob](), set[Blob]()
        with self._runner.graph.as_default():
            for link in links:
                fresh = {x: self._feed(x._data, _layout_for(x.shape)) for x in link.bottom if x not in tensors}
                fed.update(fresh)
                tensors |= fresh
                tensors |= zip(link.top, self._add(link, [tensors[blob] for blob in link.bottom]), strict=True)
                unread.difference_update(link.bottom)
                unread.update(link.top)
        due = {blob._data for blob in unread | fed} | {blob._data for link in links for blob, _ in link.losses()}
        given = {blob._data for blob in fed}  # the tops of an input's split have its memory, and so their value
        written = {x: shape for x, shape in self.top_shapes.items() if x in fed or x._data not in given}
        tops = {x._data: Port(x._data, _layout_for(shape), tensors[x]) for x, shape in written.items()}
        self.forward = _sorted_out(tops | self._updates, due | self._updates.keys(), added=[])

    def _feed(self, memory: Memory, layout: Layout) -> Tensor:
        self._inputs.append(Port.fed(memory, layout))
        return self._inputs[-1].tensor

    def _add(self, link: Link, bottoms: list[Tensor]) -> list[Tensor]:
        site = Site(link.layer, len(link.top), self)
        tops = site.build(bottoms)
        self._traces[link.layer] = _Trace(bottoms, site.parameters, tops)
        self._makers |= {top.op: link.layer for top in tops}
        before = dict(zip(link.bottom, map(shape_of, bottoms), strict=True))
        for blob, shape in zip(link.top, map(shape_of, tops), strict=True):
            with blaming(link.layer._culprit):
                require(before.get(blob, shape) == shape, "It changes the shape, so it cannot work in place.")
                self.top_shapes[blob] = checked_shape(shape)
        return tops

    def parameter(self, blob: Blob) -> Tensor:
        key = blob._data, blob._layout
        if key not in self._parameters:
            self._parameters[key] = self._feed(*key)
        return self._parameters[key]

    def update(self, blob: Blob, value: Tensor) -> None:
        self._parameters[blob._data, blob._layout] = value
        self._updates[blob._data] = Port(blob._data, blob._layout, value)

    carried, carry = parameter, update

    def noise(self, like: Tensor) -> Tensor:
        tensor = placeholder(float32, like.shape)
        self._noise[tensor] = _layout_for(shape_of(like)).stored_shape
        return tensor

    def feeds(self) -> Feeds:
        for memory, layout, _ in self._inputs:
            if memory.count != layout.count:
                raise CaffeError(f"A blob of shape {show(layout.shape)} was reshaped to {memory.count} elements.")
        return read_all(self._inputs) | {x: generator().random(shape, np.float32) for x, shape in self._noise.items()}

    def backward(self, links: tuple[Link, ...]) -> tuple[list[Port], Results]:
        """The diffs that these layers read, and those that they give. They come last layer first."""
        if links not in self._backward:
            with self._runner.graph.as_default():
                self._backward[links] = self._differentiate(links)
        return self._backward[links]

    def _differentiate(self, links: Sequence[Link]) -> tuple[list[Port], Results]:
        inputs, added, unread = [], [], set()
        diffs: dict[Memory, Port] = {}
        for link in links:
            trace, upstream = self._traces[link.layer], []
            for blob, top in zip(link.top, trace.tops, strict=True):
                if blob._diff not in diffs:
                    inputs.append(Port.fed(blob._diff, _layout_for(shape_of(top))))
                upstream.append((diffs.get(blob._diff) or inputs[-1]).tensor)
                unread.discard(blob._diff)
            sources = trace.bottoms + trace.parameters
            slopes = gradients(trace.tops, sources, upstream, stop_gradients=sources)
            for blob, x, slope, is_wanted in zip(link.bottom, sources, slopes, link.propagate_down, strict=False):
                if is_wanted:
                    slope = zeros_like(x) if slope is None else convert(slope)
                    diffs[blob._diff] = Port(blob._diff, _layout_for(shape_of(x)), slope)
                    unread.add(blob._diff)
            learned = zip(link.layer.blobs, slopes[len(link.bottom) :], link.learns, strict=True)
            added += [Port(x._diff, x._layout, convert(dx)) for x, dx, learns in learned if learns and dx is not None]
        return inputs, _sorted_out(diffs, unread, added)

    def run(self, ports: Sequence[Port], feeds: Feeds) -> dict[Tensor, Any]:
        tensors = list(dict.fromkeys(port.tensor for port in ports))
        try:
            return dict(zip(tensors, self._runner.run(tensors, feeds), strict=True)) if tensors else {}
        except OpError as error:  # a layer's ops come just before its tops
            owner = next((layer for op, layer in self._makers.items() if error.op and op._id >= error.op._id), None)
            raise CaffeError(f"{owner._culprit if owner else 'The backward pass'}: {error.message}") from None


def _sorted_out(ports: dict[Memory, Port], due: set[Memory], added: list[Port]) -> Results:
    return Results(
        [x for x in ports.values() if x.memory in due], [x for x in ports.values() if x.memory not in due], added
    )
