"""`Layer`, what all layers have in common, and the table of their types."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np

from rtensor.caffe._blob import Blob, BlobVec
from rtensor.caffe._errors import NEEDS_FORK, CaffeError, require
from rtensor.caffe.proto import caffe_pb2

Blobs = Sequence[Blob]


class Layer:
    """An operation from a list of bottom blobs to a list of top blobs. Python layers derive from it.

    `blobs` holds its parameters.
    """

    _type_name: ClassVar[str] = "Python"
    #: The function that adds its ops to a graph, if it has one.
    _formula: ClassVar[Callable[..., Any]]
    #: The bottoms that `force_backward` leaves without a gradient.
    _label_bottoms: ClassVar[Sequence[int]] = ()

    def __init__(self, param: Any = None) -> None:
        self._definition = caffe_pb2.LayerParameter()
        if param is not None:
            self._definition.MergeFromString(param.SerializeToString())
        self._definition.type = self._type_name
        self._origin = ""
        self.blobs = BlobVec()
        #: What a recurrent layer keeps from pass to pass, by index and shape.
        self._states: dict[tuple[int, tuple[int, ...]], Blob] = {}
        self.phase: int = self._definition.phase
        self.param_str: str = self._definition.python_param.param_str
        #: Its name in Faster R-CNN's fork. Layers that were ported from there often set it themselves.
        self.param_str_ = self.param_str

    @property
    def type(self) -> str:
        return self._type_name

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        """Check the blobs and make the parameters. A built-in layer also gives the tops their shapes."""

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        """Give the tops the shapes that follow from those of the bottoms."""

    def forward(self, bottom: Blobs, top: Blobs) -> float | None:
        """Compute the data of the tops. A built-in layer returns its weighted loss."""
        return 0.0

    def backward(self, top: Blobs, propagate_down: Sequence[bool], bottom: Blobs) -> None:
        """From the diffs of the tops, set those of the chosen bottoms, and add to those of the parameters."""

    @property
    def _culprit(self) -> str:
        return culprit(self._definition, self._origin)

    def _loss_weights(self, top_count: int) -> list[float]:
        given = list(self._definition.loss_weight)
        if not given:
            return [float(self._type_name.endswith("Loss") and index == 0) for index in range(top_count)]
        require(len(given) == top_count, f"It has {top_count} tops, but {len(given)} values of loss_weight.")
        return given


class Link(NamedTuple):
    """A layer between its blobs, and the gradients that are wanted of it."""

    layer: Layer
    bottom: tuple[Blob, ...]
    top: tuple[Blob, ...]
    propagate_down: tuple[bool, ...] = ()
    #: For each parameter.
    learns: tuple[bool, ...] = ()

    def losses(self) -> list[tuple[Blob, float]]:
        """The tops that count towards the loss, and their weights."""
        weights = self.layer._loss_weights(len(self.top))
        return [(blob, weight) for blob, weight in zip(self.top, weights, strict=True) if weight]

    def seed_diffs(self) -> None:
        """Backward passes start from the loss weights, which Caffe keeps in the diffs of the tops."""
        for blob, weight in self.losses():
            blob._diff.write(np.full(blob.shape, weight, np.float32))


def weighted_sum(losses: Sequence[tuple[Blob, float]]) -> float:
    return sum((weight * float(blob._peek().sum()) for blob, weight in losses), 0.0)


def culprit(definition: Any, origin: str) -> str:
    """How an error names a layer."""
    name = f" {definition.name!r}" if definition.name else ""
    return f"Layer{name} ({definition.type})" + (f" in {origin}" if origin else "")


LAYER_TYPES: dict[str, type[Layer]] = {}
_Kind = TypeVar("_Kind", bound=type[Layer])


def register(kind: _Kind) -> _Kind:
    LAYER_TYPES[kind._type_name] = kind
    return kind


def layer_type_list() -> list[str]:
    return sorted([*LAYER_TYPES, "Python"])


def create_layer(param: Any) -> Layer:
    """The built-in layer that the `type` of a `LayerParameter` names."""
    if param.type not in LAYER_TYPES:
        hint = "".join(f" Did you mean {name}?" for name in difflib.get_close_matches(param.type, LAYER_TYPES, 1, 0.8))
        raise CaffeError(f"Unknown layer type {param.type!r}.{hint} {NEEDS_FORK} See caffe.layer_type_list().")
    return LAYER_TYPES[param.type](param)
