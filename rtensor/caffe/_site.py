"""What the function of a layer has to work with while it adds its ops to a graph."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.dependencies import identity
from rtensor.caffe._axes import shape_of
from rtensor.caffe._blob import Blob
from rtensor.caffe._errors import CaffeError, blaming, require, show
from rtensor.caffe._fillers import get_filler
from rtensor.caffe._layer import Layer
from rtensor.caffe._memory import Layout, stored_order
from rtensor.caffe.proto import caffe_pb2

#: From a `Site` and a tensor for each bottom, to the tensor of the top, or to a list of all the tops that it can have.
Formula = Callable[..., Any]


class Backing(Protocol):
    """Where the state of a layer comes from: a net feeds it, and a TensorFlow graph holds it."""

    def parameter(self, blob: Blob) -> Tensor: ...

    def update(self, blob: Blob, value: Tensor) -> None:
        """Give a parameter a new value with each forward pass."""

    def carried(self, blob: Blob) -> Tensor:
        """State that is no parameter, as the last forward pass left it."""

    def carry(self, blob: Blob, value: Tensor) -> None: ...

    def noise(self, like: Tensor) -> Tensor:
        """Uniform numbers from 0 to 1, which change with each forward pass."""


def op_name(name: str) -> str:
    """Caffe's names can hold any character."""
    return re.sub(r"[^A-Za-z0-9_./-]", "_", name).strip("_/-") or "unnamed"


class Site:
    """One layer in one graph. All its tensors have their axes in the stored order."""

    def __init__(self, layer: Layer, top_count: int, backing: Backing) -> None:
        self.definition, self.top_count = layer._definition, top_count
        self.is_training = layer.phase == caffe_pb2.TRAIN
        self.noise = backing.noise
        self.parameters: list[Tensor] = []
        self._layer, self._backing = layer, backing

    def parameter(self, shape: Sequence[int], filler: Any = None, order: tuple[int, ...] | None = None) -> Tensor:
        """The layer's next parameter, which the first call makes. `order` is how its axes are best stored."""
        blobs, index = self._layer.blobs, len(self.parameters)
        layout = Layout(tuple(shape), order or stored_order(len(shape)))
        if index == len(blobs):
            blob = Blob(shape)
            if filler is not None:
                get_filler(filler).fill(blob)
            blobs.append(blob)
        if blobs[index].shape != layout.shape:
            raise CaffeError(
                f"Its parameter {index} has the shape {show(blobs[index].shape)}, but this bottom needs {show(shape)}."
            )
        blobs[index]._layout = layout
        self.parameters.append(self._backing.parameter(blobs[index]))
        return self.parameters[-1]

    def update(self, index: int, value: Tensor) -> None:
        self._backing.update(self._layer.blobs[index], value)

    def carried(self, index: int, shape: tuple[int, ...]) -> Tensor:
        """What the last forward pass gave `carry` under this index. It is zeros at first."""
        return self._backing.carried(self._state(index, shape))

    def carry(self, index: int, value: Tensor) -> None:
        self._backing.carry(self._state(index, shape_of(value)), value)

    def _state(self, index: int, shape: tuple[int, ...]) -> Blob:
        return self._layer._states.setdefault((index, shape), Blob(shape))

    def each(self, function: Callable[[Tensor], Tensor], *bottoms: Tensor) -> list[Tensor]:
        """A top for each bottom, all by the same parameters."""
        require(self.top_count == len(bottoms), "It needs as many tops as bottoms.")
        tops = []
        for bottom in bottoms:
            self.parameters.clear()
            tops.append(function(bottom))
        return tops

    def build(self, bottoms: Sequence[Tensor]) -> list[Tensor]:
        """The tops, each a tensor of its own."""
        formula = type(self._layer)._formula
        with blaming(self._layer._culprit), name_scope(op_name(self.definition.name or self.definition.type)):
            try:
                inspect.signature(formula).bind(self, *bottoms)
            except TypeError:
                raise CaffeError(f"It cannot take {len(bottoms)} bottoms.") from None
            result = formula(self, *bottoms)
            tops = result if isinstance(result, list) else [result]
            require(bool(tops) <= self.top_count <= len(tops), f"It cannot give {self.top_count} tops.")
            return [identity(top, "top") for top in tops[: self.top_count]]
