"""A row of built-in layers as one graph, and a pass through them as one run of a session.

The graph has no state: inputs, parameters and random numbers are fed, in arrays that never change. A pass keeps its
feeds. So it need fetch only the blobs that someone is likely to read, and can run again for any other. The backward
pass is such a run too.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from rtensor.autodiff.gradients import gradients
from rtensor.caffe._axes import shape_of
from rtensor.caffe._blob import Blob
from rtensor.caffe._errors import CaffeError, blaming, require, show
from rtensor.caffe._fillers import generator
from rtensor.caffe._layer import Blobs, Layer, Link, register, weighted_sum
from rtensor.caffe._memory import Layout, Memory, stored_order
from rtensor.caffe._site import Formula, Site
from rtensor.core.dtypes import float32
from rtensor.core.errors import OpError
from rtensor.core.graph import Graph
from rtensor.core.operation import Operation
from rtensor.core.static import Array
from rtensor.core.tensor import Tensor
from rtensor.ops._build import convert
from rtensor.ops.constants import placeholder, zeros_like
from rtensor.runtime.session import Session

_SHAPES_KEPT = 8
Feeds = dict[Tensor, Array]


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
    return {tensor: memory.read(layout) for memory, layout, tensor in ports}


def _layout_for(shape: tuple[int, ...]) -> Layout:
    return Layout(shape, stored_order(len(shape)))


class _Results(NamedTuple):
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


class _Program:
    """The graph of some layers, for the shapes that their inputs have now."""

    def __init__(self, links: Sequence[Link]) -> None:
        self._session = Session(graph=Graph())
        self._inputs: list[Port] = []
        self._noise: dict[Tensor, tuple[int, ...]] = {}
        self._parameters: dict[tuple[Memory, Layout], Tensor] = {}
        self._updates: dict[Memory, Port] = {}
        self._traces: dict[Layer, _Trace] = {}
        self._makers: dict[Operation, Layer] = {}
        self._backward: dict[tuple[Link, ...], tuple[list[Port], _Results]] = {}
        self.top_shapes: dict[Blob, tuple[int, ...]] = {}
        tensors: dict[Blob, Tensor] = {}
        unread: set[Blob] = set()
        with self._session.graph.as_default():
            for link in links:
                tensors |= {x: self._feed(x._data, _layout_for(x.shape)) for x in link.bottom if x not in tensors}
                tensors |= zip(link.top, self._add(link, [tensors[blob] for blob in link.bottom]), strict=True)
                unread.difference_update(link.bottom)
                unread.update(link.top)
        due = {blob._data for blob in unread} | {blob._data for link in links for blob, _ in link.losses()}
        tops = {x._data: Port(x._data, _layout_for(shape), tensors[x]) for x, shape in self.top_shapes.items()}
        self.forward = _sorted_out(tops | self._updates, due | self._updates.keys(), added=[])

    def _feed(self, memory: Memory, layout: Layout) -> Tensor:
        self._inputs.append(Port.fed(memory, layout))
        return self._inputs[-1].tensor

    def _add(self, link: Link, bottoms: list[Tensor]) -> list[Tensor]:
        assert isinstance(link.layer, GraphLayer)
        site = Site(link.layer, len(link.top), self)
        tops = site.build(link.layer._formula, bottoms)
        self._traces[link.layer] = _Trace(bottoms, site.parameters, tops)
        self._makers |= {top.op: link.layer for top in tops}
        before = dict(zip(link.bottom, map(shape_of, bottoms), strict=True))
        for blob, shape in zip(link.top, map(shape_of, tops), strict=True):
            if before.get(blob, shape) != shape:
                raise CaffeError(f"{link.layer._culprit}: It changes the shape, so it cannot work in place.")
            self.top_shapes[blob] = shape
        return tops

    def parameter(self, blob: Blob) -> Tensor:
        key = blob._data, blob._layout
        if key not in self._parameters:
            self._parameters[key] = self._feed(*key)
        return self._parameters[key]

    def update(self, blob: Blob, value: Tensor) -> None:
        self._parameters[blob._data, blob._layout] = value
        self._updates[blob._data] = Port(blob._data, blob._layout, value)

    def noise(self, like: Tensor) -> Tensor:
        tensor = placeholder(float32, like.shape)
        self._noise[tensor] = _layout_for(shape_of(like)).stored_shape
        return tensor

    def feeds(self) -> Feeds:
        for memory, layout, _ in self._inputs:
            if memory.count != layout.count:
                raise CaffeError(f"A parameter of shape {show(layout.shape)} was reshaped to {memory.count} elements.")
        return read_all(self._inputs) | {x: generator.random(shape, np.float32) for x, shape in self._noise.items()}

    def backward(self, links: tuple[Link, ...]) -> tuple[list[Port], _Results]:
        """The diffs that these layers read, and those that they give. They come last layer first."""
        if links not in self._backward:
            with self._session.graph.as_default():
                self._backward[links] = self._differentiate(links)
        return self._backward[links]

    def _differentiate(self, links: Sequence[Link]) -> tuple[list[Port], _Results]:
        inputs, added, unread = [], [], set()
        diffs: dict[Memory, Port] = {}
        for link in links:
            trace, upstream = self._traces[link.layer], []
            for blob, top in zip(link.top, trace.tops, strict=True):
                if blob._diff not in diffs:
                    inputs.append(Port.fed(blob._diff, _layout_for(shape_of(top))))
                upstream.append(diffs.get(blob._diff, inputs[-1]).tensor)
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
            return dict(zip(tensors, self._session.run(tensors, feeds), strict=True)) if tensors else {}
        except OpError as error:  # a layer's ops come just before its tops
            owner = next((layer for op, layer in self._makers.items() if error.op and op._id >= error.op._id), None)
            raise CaffeError(f"{owner._culprit if owner else 'The backward pass'}: {error.message}") from None


def _sorted_out(ports: dict[Memory, Port], due: set[Memory], added: list[Port]) -> _Results:
    return _Results(
        [x for x in ports.values() if x.memory in due], [x for x in ports.values() if x.memory not in due], added
    )


class _Replay:
    """The results that a run left out. The first that is read brings all the others."""

    def __init__(self, program: _Program, ports: list[Port], feeds: Feeds) -> None:
        self._run = functools.partial(program.run, ports, feeds)

    @functools.cached_property
    def _fetched(self) -> dict[Tensor, Any]:
        return self._run()

    def value(self, port: Port) -> Array:
        return port.value(self._fetched[port.tensor])


class Pass:
    """Some layers, with the values that their inputs and parameters have now."""

    def __init__(self, program: _Program) -> None:
        self._program, self._feeds = program, program.feeds()

    def run(self, forward: bool = False, backward: tuple[Link, ...] = ()) -> None:
        """Write the tops, or take these layers backward, or both in one plan."""
        feeds, directions = self._feeds, [self._program.forward] * forward
        if backward:
            inputs, results = self._program.backward(backward)
            if any(port.memory.count != port.layout.count for port in inputs + results.due + results.optional):
                raise CaffeError("Blobs were reshaped after the forward pass. Run it again before the backward pass.")
            feeds, directions = feeds | read_all(inputs), [*directions, results]
        written = [port for results in directions for port in results.due]
        written += [port for results in directions for port in results.optional if port.memory.is_watched]
        added = [port for results in directions for port in results.added]
        fetched = self._program.run(written + added, feeds)
        for results in directions:
            replay = _Replay(
                self._program, results.optional, feeds if results is not self._program.forward else self._feeds
            )
            for port in results.optional:
                if not port.memory.is_watched:
                    port.memory.promise(functools.partial(replay.value, port))
        for port in written:
            port.memory.write(port.value(fetched[port.tensor]))
        for port in added:
            port.memory.add(port.value(fetched[port.tensor]))


class Segment:
    """Built-in layers in a row."""

    def __init__(self, links: Sequence[Link]) -> None:
        self.links = links
        self._losses = [(link, blob) for link in links for blob, _ in link.losses()]
        is_input: dict[Blob, bool] = {}
        for link in links:
            for blob in link.bottom + link.top:
                is_input.setdefault(blob, blob in link.bottom)
        self._inputs = [blob for blob in is_input if is_input[blob]]
        self._program_for = functools.lru_cache(_SHAPES_KEPT)(lambda *shapes: _Program(links))

    def reshape(self) -> _Program:
        program = self._program_for(*(blob.shape for blob in self._inputs))
        changed = [blob for blob, shape in program.top_shapes.items() if blob.shape != shape]
        for blob in changed:
            blob.reshape(program.top_shapes[blob])
        for link, blob in self._losses:
            if blob in changed:
                link.seed_diffs()
        return program

    def begin(self) -> Pass:
        return Pass(self.reshape())


class GraphLayer(Layer):
    """A layer that is a formula of engine ops. By itself, it is a segment of one."""

    _formula: ClassVar[Formula]
    _segment: Segment | None = None
    _last_pass: Pass | None = None

    def _between(self, bottom: Blobs, top: Blobs) -> Segment:
        link = Link(self, tuple(bottom), tuple(top))
        if self._segment is None or self._segment.links != [link]:
            with blaming(self._culprit):
                link.losses()
            self._segment, self._last_pass = Segment([link]), None
        return self._segment

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        self.reshape(bottom, top)
        self._between(bottom, top).links[0].seed_diffs()

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        self._between(bottom, top).reshape()

    def forward(self, bottom: Blobs, top: Blobs) -> float:
        segment = self._between(bottom, top)
        self._last_pass = segment.begin()
        self._last_pass.run(forward=True)
        return weighted_sum(segment.links[0].losses())

    def backward(self, top: Blobs, propagate_down: Sequence[bool], bottom: Blobs) -> None:
        flags = tuple(map(bool, np.ravel(propagate_down)))
        require(len(flags) == len(bottom), f"{self._culprit}: propagate_down needs one flag for each bottom.")
        segment = self._between(bottom, top)
        last = self._last_pass or segment.begin()
        last.run(backward=(segment.links[0]._replace(propagate_down=flags, learns=(True,) * len(self.blobs)),))


def layer_type(name: str, labels: Sequence[int] = ()) -> Callable[[Formula], Formula]:
    """Declare a function as a type of layer. `labels` are the bottoms that never get a gradient."""

    def declare(formula: Formula) -> Formula:
        members = {"_type": name, "_labels": labels, "_formula": staticmethod(formula), "__doc__": formula.__doc__}
        register(type(f"{name}Layer", (GraphLayer,), {**members, "__module__": "rtensor.caffe"}))
        return formula

    return declare
