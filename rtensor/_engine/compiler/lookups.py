"""Where the elements lie that arrays of indices choose."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from rtensor._engine.passes.graph import Node
from rtensor._engine.passes.views import View, Views, known_array

GATHERS = "GatherNd", "GatherV2"


class Lookup(NamedTuple):
    """The slices of an array that indices choose along some axes, as views in the shape of them all together."""

    #: What indices of 0 would choose.
    first: View
    #: For each of the axes: its indices, and its size and stride.
    indices: list[View]
    axes: list[tuple[int, int]]

    @classmethod
    def along(cls, whole: View, axes: range, indices: Sequence[View], batch: int = 0) -> Lookup:
        """The first `batch` axes of `whole` and of the indices go together."""
        picked, before, after = indices[0].dims[batch:], whole.dims[: axes.start], whole.dims[axes.stop :]
        shape = before + picked + after
        strides = whole.strides[: axes.start] + (0,) * len(picked) + whole.strides[axes.stop :]
        between, behind = (0,) * (axes.start - batch), (0,) * len(after)
        return cls(
            whole._replace(dims=shape, strides=strides),
            [x._replace(dims=shape, strides=x.strides[:batch] + between + x.strides[batch:] + behind) for x in indices],
            [(whole.dims[axis], whole.strides[axis]) for axis in axes],
        )

    @classmethod
    def of(cls, gather: Node, views: Views) -> Lookup:
        """Without axes of size 1."""
        whole, indices = map(views.__getitem__, gather.inputs[:2])
        if gather.type == "GatherNd":
            axes = range(indices.dims[-1])
            found = cls.along(whole, axes, [indices.part((..., axis)) for axis in axes])
        else:
            axis = known_array(gather.inputs[2]).item() % len(whole.dims)
            found = cls.along(whole, range(axis, axis + 1), [indices], gather.settings["batch_dims"])
        return cls(found.first.squeezed(), [view.squeezed() for view in found.indices], found.axes)
