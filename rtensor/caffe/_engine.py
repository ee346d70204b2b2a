"""Taking a range of a net's layers forward and backward.

Built-in layers in a row are one segment, and so one plan. Data layers and Python layers run between the segments.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from itertools import groupby

from rtensor.caffe._layer import Layer, Link, weighted_sum
from rtensor.caffe._segment import GraphLayer, Pass, Segment
from rtensor.caffe._wiring import Wiring

_RANGES_KEPT = 32


def _stages(links: Sequence[Link], start: int, stop: int) -> list[Segment | Link]:
    stages: list[Segment | Link] = []
    sources_first = sorted(links[start:stop], key=lambda link: bool(link.bottom) or isinstance(link.layer, GraphLayer))
    for is_built_in, row in groupby(sources_first, lambda link: isinstance(link.layer, GraphLayer)):
        members = list(row)
        stages += [Segment(members)] if is_built_in else members
    return stages


class Engine:
    def __init__(self, wiring: Wiring) -> None:
        self._links, self._backward = wiring.links, wiring.backward
        self._losses = [loss for link in self._links for loss in link.losses()]
        self._stages = functools.lru_cache(_RANGES_KEPT)(functools.partial(_stages, self._links))
        #: The pass that last took each built-in layer forward.
        self._passes: dict[Layer, Pass] = {}

    def forget_graphs(self) -> None:
        """Call this when a blob gets another memory."""
        self._stages.cache_clear()

    def loss(self) -> float:
        return weighted_sum(self._losses)

    def reshape(self) -> None:
        for stage in self._stages(0, len(self._links)):
            if isinstance(stage, Segment):
                stage.reshape()
            else:
                stage.layer.reshape(list(stage.bottom), list(stage.top))

    def forward(self, start: int = 0, stop: int | None = None, and_backward: bool = False) -> None:
        """With `and_backward`, the last segment goes both ways in one plan."""
        stages = self._stages(start, len(self._links) if stop is None else stop)
        joined: tuple[Link, ...] = ()
        for stage in stages:
            if isinstance(stage, Segment):
                current = stage.begin()
                self._passes.update((link.layer, current) for link in stage.links)
                if and_backward and stage is stages[-1]:
                    joined = self._visited(stage.links)
                current.run(forward=True, backward=joined)
            else:
                stage.layer.reshape(list(stage.bottom), list(stage.top))
                stage.layer.forward(list(stage.bottom), list(stage.top))
        if and_backward:
            done = {link.layer for link in joined}
            self._go_back([link for link in self._visited(self._links[start:stop]) if link.layer not in done])

    def backward(self, start: int = 0, stop: int | None = None) -> None:
        self._go_back(self._visited(self._links[start:stop]))

    def _visited(self, links: Sequence[Link]) -> tuple[Link, ...]:
        return tuple(self._backward[link.layer] for link in reversed(links) if link.layer in self._backward)

    def _go_back(self, links: Sequence[Link]) -> None:
        for last, row in groupby(links, lambda link: self._passes.get(link.layer)):
            if last is not None:
                last.run(backward=tuple(row))
                continue
            for link in row:
                link.layer.backward(list(link.top), list(link.propagate_down), list(link.bottom))
