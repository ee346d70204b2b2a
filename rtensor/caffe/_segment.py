"""A pass through a row of built-in layers, as one run of a session.

A pass keeps its feeds, which are arrays that never change. So it need fetch only the blobs that someone is likely to
read, and can run again for any other. The backward pass is such a run too.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rtensor._engine.core.static import Array
from rtensor._engine.core.tensor import Tensor
from rtensor.caffe._blob import Blob
from rtensor.caffe._errors import CaffeError, blaming, require
from rtensor.caffe._layer import Blobs, Layer, Link, register, weighted_sum
from rtensor.caffe._program import Feeds, Port, Program, read_all
from rtensor.caffe._site import Formula

_SHAPES_KEPT = 8


class _Replay:
    """The results that a run left out. The first that is read brings all the others."""

    def __init__(self, program: Program, ports: list[Port], feeds: Feeds) -> None:
        self._run = functools.partial(program.run, ports, feeds)

    @functools.cached_property
    def _fetched(self) -> dict[Tensor, Any]:
        return self._run()

    def value(self, port: Port) -> Array:
        return port.value(self._fetched[port.tensor])


class Pass:
    """Some layers, with the values that their inputs and parameters have now."""

    def __init__(self, program: Program) -> None:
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
            replay = _Replay(self._program, results.optional, feeds)
            for port in results.optional:
                if not port.memory.is_watched:
                    port.memory.promise(functools.partial(replay.value, port))
        for port in written:
            port.memory.take(port.layout, fetched[port.tensor])
        for port in added:
            port.memory.add(port.layout, fetched[port.tensor])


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
        self._program_for = functools.lru_cache(_SHAPES_KEPT)(lambda *shapes: Program(links))

    def reshape(self) -> Program:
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

    _last: tuple[Segment, Pass] | None = None

    def _between(self, bottom: Blobs, top: Blobs) -> tuple[Segment, Pass | None]:
        """The segment for these blobs, and the last forward pass if that was between them."""
        link = Link(self, tuple(bottom), tuple(top))
        if self._last and self._last[0].links == [link]:
            return self._last
        with blaming(self._culprit):
            return Segment([link]), None

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        self.reshape(bottom, top)
        Link(self, tuple(bottom), tuple(top)).seed_diffs()

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        self._between(bottom, top)[0].reshape()

    def forward(self, bottom: Blobs, top: Blobs) -> float:
        segment, _ = self._between(bottom, top)
        self._last = segment, segment.begin()
        self._last[1].run(forward=True)
        return weighted_sum(segment.links[0].losses())

    def backward(self, top: Blobs, propagate_down: Sequence[bool], bottom: Blobs) -> None:
        flags = tuple(map(bool, np.ravel(propagate_down)))
        require(len(flags) == len(bottom), f"{self._culprit}: propagate_down needs one flag for each bottom.")
        segment, last = self._between(bottom, top)
        last = last or segment.begin()
        last.run(backward=(segment.links[0]._replace(propagate_down=flags, learns=(True,) * len(self.blobs)),))


def layer_type(name: str, labels: Sequence[int] = ()) -> Callable[[Formula], Formula]:
    """Declare a function as a type of layer. `labels` are the bottoms that never get a gradient."""

    def declare(formula: Formula) -> Formula:
        members = {
            "_type_name": name,
            "_label_bottoms": labels,
            "_formula": staticmethod(formula),
            "__doc__": formula.__doc__,
        }
        register(type(f"{name}Layer", (GraphLayer,), {**members, "__module__": "rtensor.caffe"}))
        return formula

    return declare
