"""Setting up the layers of a net between their blobs, and finding which gradients it needs."""

from __future__ import annotations

import importlib.util
import os
import sys
import warnings
from typing import Any

import rtensor.caffe._layers  # noqa: F401 (declares the types)
from rtensor.caffe import _files
from rtensor.caffe._blob import Blob
from rtensor.caffe._definitions import chosen_layers, with_splits
from rtensor.caffe._errors import CaffeError, blaming, require, show
from rtensor.caffe._layer import Layer, Link, create_layer, culprit
from rtensor.caffe._layers.forks.proposals import PythonProposalLayer
from rtensor.caffe.proto import caffe_pb2

_PERMISSION = "RTENSOR_CAFFE_PYTHON_LAYERS"


def _python_layer(definition: Any, is_allowed: bool) -> Layer:
    module, name = definition.python_param.module, definition.python_param.layer
    has_stand_in = PythonProposalLayer.serves(definition)
    package = module.partition(".")[0]  # looking for it runs none of its code
    if has_stand_in and not (package in sys.modules or importlib.util.find_spec(package)):
        return PythonProposalLayer(definition)
    if not (is_allowed or os.environ.get(_PERMISSION) == "1"):
        raise CaffeError(
            f"It would import the module {module!r}, and run its code. "
            f"If you trust that, pass allow_python_layers=True, or set {_PERMISSION}=1."
        )
    try:
        kind = getattr(importlib.import_module(module), name, None)
    except (ImportError, SyntaxError) as error:
        require(has_stand_in, f"Cannot import {module!r}: {error}")
        warnings.warn(f"The built-in proposal layer runs, as {module!r} cannot be imported: {error}", stacklevel=2)
        return PythonProposalLayer(definition)
    if not (isinstance(kind, type) and issubclass(kind, Layer)):
        raise CaffeError(f"The module {module!r} has no subclass of caffe.Layer called {name!r}.")
    return kind(definition)


class Wiring:
    """The layers and blobs of a `NetParameter`, for the state that it holds."""

    def __init__(self, net: Any, origin: str, allow_python_layers: bool) -> None:
        self.links: list[Link] = []
        self.blobs: dict[str, Blob] = {}
        self.unread: set[str] = set()
        #: Each distinct parameter, and its `ParamSpec`.
        self.parameters: list[tuple[Blob, Any]] = []
        #: The parameters that only share the memory of one of those.
        self.borrowed: set[Blob] = set()
        self._shared: dict[str, tuple[Blob, Any]] = {}
        for definition, is_added in with_splits(chosen_layers(net, origin), origin):
            with blaming(culprit(definition, origin)):
                is_python = definition.type == "Python"
                layer = _python_layer(definition, allow_python_layers) if is_python else create_layer(definition)
                layer._origin = origin
                link = self._connect(layer)
            layer.setup(list(link.bottom), list(link.top))
            if is_python:
                layer.reshape(list(link.bottom), list(link.top))
            for blob in link.top if is_added else ():
                blob._data = link.bottom[0]._data
            with blaming(layer._culprit):
                link.seed_diffs()
                self.links.append(link._replace(learns=self._take_parameters(layer)))
        self.backward = _backward_links(self.links, net.force_backward)

    def _connect(self, layer: Layer) -> Link:
        definition = layer._definition
        require(
            len(definition.propagate_down) in (0, len(definition.bottom)),
            "Give propagate_down for every bottom, or for none.",
        )
        self.unread.difference_update(definition.bottom)
        bottom = tuple(self.blobs[name] for name in definition.bottom)
        for index, name in enumerate(definition.top):
            if name not in definition.bottom[index : index + 1]:
                require(name not in self.blobs, f"Its top {name!r} is produced by multiple sources.")
                self.blobs[name] = Blob()
        self.unread.update(definition.top)
        top = tuple(self.blobs[name] for name in definition.top)
        if not top and layer.type.endswith("Loss"):
            self.blobs["(automatic)"] = Blob()
            top = (self.blobs["(automatic)"],)
        layer.blobs.extend(Blob(_files.blob_shape(proto)) for proto in definition.blobs)
        for blob, proto in zip(layer.blobs, definition.blobs, strict=False):
            blob._take(_files.blob_values(proto))
        return Link(layer, bottom, top)

    def _take_parameters(self, layer: Layer) -> tuple[bool, ...]:
        """Note the layer's parameters, and say which of them learn."""
        specs, count = list(layer._definition.param), len(layer.blobs)
        require(len(specs) <= count, f"It has {count} parameters, but `param` is given {len(specs)} times.")
        specs += [caffe_pb2.ParamSpec()] * (count - len(specs))
        for blob, spec in zip(layer.blobs, specs, strict=True):
            if spec.name in self._shared:
                _share(blob, spec, *self._shared[spec.name])
                self.borrowed.add(blob)
            else:
                self.parameters.append((blob, caffe_pb2.ParamSpec.FromString(spec.SerializeToString())))
                self._shared |= {spec.name: self.parameters[-1]} if spec.name else {}
        return tuple(bool(spec.lr_mult) for spec in specs)


def _share(blob: Blob, spec: Any, owner: Blob, owner_spec: Any) -> None:
    fits = blob.count == owner.count if spec.share_mode == spec.PERMISSIVE else blob.shape == owner.shape
    require(fits, f"It needs the shape {show(blob.shape)} of the shared {spec.name!r}, which is {show(owner.shape)}.")
    for field in filter(spec.HasField, ("lr_mult", "decay_mult")):
        agrees = not owner_spec.HasField(field) or getattr(owner_spec, field) == getattr(spec, field)
        require(agrees, f"It gives the shared {spec.name!r} another {field} than an earlier layer does.")
        setattr(owner_spec, field, getattr(spec, field))
    blob._data, blob._diff = owner._data, owner._diff


def _backward_links(links: list[Link], is_forced: bool) -> dict[Layer, Link]:
    """The layers that a backward pass visits, each with the gradients that it is to give.

    They lie after a parameter that learns, and before a loss that no `propagate_down` cuts off.
    """
    influenced: set[Blob] = set()
    flagged = []
    for link in links:
        flags = link.layer._definition.propagate_down or [blob in influenced for blob in link.bottom]
        is_influenced = any(link.learns) or not influenced.isdisjoint(link.bottom)
        influenced.update(link.top if is_influenced else ())
        flagged.append((link._replace(propagate_down=tuple(flags)), is_influenced))

    visited = {}
    under_loss: set[Blob] = set()
    cut_off: set[Blob] = set()
    for link, is_influenced in reversed(flagged):
        reaches_loss = bool(link.losses()) or not under_loss.isdisjoint(link.top)
        is_needed = reaches_loss and not (is_influenced and cut_off.issuperset(link.top))
        flags = tuple(flag and is_needed for flag in link.propagate_down)
        under_loss.update(link.bottom if reaches_loss else ())
        cut_off.update(blob for blob, flag in zip(link.bottom, flags, strict=True) if not flag)
        if is_forced:
            flags = tuple(flag or index not in link.layer._label_bottoms for index, flag in enumerate(flags))
            visited[link.layer] = link._replace(propagate_down=flags, learns=(True,) * len(link.learns))
        elif is_needed and is_influenced:
            visited[link.layer] = link._replace(propagate_down=flags)
    return visited
