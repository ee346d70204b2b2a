"""A Caffe net as part of a TensorFlow graph."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Mapping
from typing import Any

import numpy as np

from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.defaults import session_for
from rtensor._engine.core.dtypes import float32
from rtensor._engine.core.scopes import GraphKeys, add_to_collection, name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import casts, shapes
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.constants import zeros
from rtensor._engine.ops.dependencies import identity, stop_gradient
from rtensor._engine.ops.random import random_uniform
from rtensor._engine.ops.reductions import reduce_sum
from rtensor._engine.variables.variable import Variable
from rtensor.caffe._axes import to_caffe, to_stored
from rtensor.caffe._blob import Blob
from rtensor.caffe._errors import require, show
from rtensor.caffe._layer import Link
from rtensor.caffe._memory import Layout, Memory, inverse
from rtensor.caffe._net import Net
from rtensor.caffe._segment import GraphLayer
from rtensor.caffe._site import Site, op_name


class _Variables:
    """The backing of layers whose state is in variables."""

    def __init__(self) -> None:
        self.held: dict[Memory, tuple[Variable, Layout]] = {}

    def hold(self, blob: Blob, name: str, is_trainable: bool) -> None:
        variable = Variable(blob._data.read(blob._layout), trainable=is_trainable, name=name)
        self.held[blob._data] = variable, blob._layout

    def parameter(self, blob: Blob) -> Tensor:
        variable, layout = self.held[blob._data]
        if layout == blob._layout:
            return convert(variable)
        in_order = shapes.reshape(shapes.transpose(variable, inverse(layout.order)), blob.shape)
        return shapes.transpose(in_order, blob._layout.order)

    def update(self, blob: Blob, value: Tensor) -> None:
        assignment = self.held[blob._data][0].assign(value)
        if not executing_eagerly():
            add_to_collection(GraphKeys.UPDATE_OPS, assignment)

    def carried(self, blob: Blob) -> Tensor:
        """A graph keeps nothing between runs."""
        return zeros(blob._layout.stored_shape)

    def carry(self, blob: Blob, value: Tensor) -> None:
        pass

    def noise(self, like: Tensor) -> Tensor:
        return random_uniform(shapes.shape(like))


class GraphModel:
    """The layers of a net as a function of tensors, with a `tf.Variable` for each parameter.

    `params` has the variables of each layer. They start from the net's values, in TensorFlow's layouts: a filter is
    [height, width, in, out] and a matrix [in, out]. Those with `lr_mult: 0` are not trainable.
    """

    def __init__(self, net: Net, name: str | None = None) -> None:
        self._net, self._variables = net, _Variables()
        names = {
            x: f"{op_name(layer._definition.name)}/{index}"
            for layer in net.layers
            for index, x in enumerate(layer.blobs)
        }
        with name_scope(name, op_name(net.name or "caffe")) as self._scope:
            for blob, spec in net._wiring.parameters:
                self._variables.hold(blob, names[blob], is_trainable=bool(spec.lr_mult))
        held = self._variables.held
        self.params = OrderedDict((layer, [held[x._data][0] for x in blobs]) for layer, blobs in net.params.items())

    def __call__(self, **inputs: Any) -> dict[str, Tensor]:
        """A tensor for every blob that follows from the given ones, in Caffe's order of axes.

        A blob from inside the net can be given too, and the layers that write it are then left out. The first size of
        a tensor may be unknown.
        """
        links = [link for link in self._net._wiring.links if link.bottom or isinstance(link.layer, GraphLayer)]
        made = {top for link in links for top in set(link.top) - set(link.bottom)}
        with name_scope(self._scope):
            tensors = {name: self._entered(name, value) for name, value in inputs.items()}
            settled = {name for name in inputs if self._net.blobs[name] in made}
            for link in links:
                bottoms, tops = link.layer._definition.bottom, link.layer._definition.top
                if tensors.keys() >= set(bottoms) and not settled.issuperset(tops):
                    results = self._through(link, [tensors[name] for name in bottoms])
                    tensors.update(pair for pair in zip(tops, results, strict=True) if pair[0] not in settled)
            return {name: identity(to_caffe(tensor), f"blobs/{op_name(name)}") for name, tensor in tensors.items()}

    def _through(self, link: Link, bottoms: list[Tensor]) -> list[Tensor]:
        layer = link.layer
        require(isinstance(layer, GraphLayer), f"{layer._culprit}: It cannot be part of a graph. Give its tops.")
        flags = layer._definition.propagate_down or [True] * len(bottoms)
        bottoms = [x if flag else stop_gradient(x) for x, flag in zip(bottoms, flags, strict=True)]
        return Site(layer, len(link.top), self._variables).build(bottoms)

    def _entered(self, name: str, value: Any) -> Tensor:
        require(name in self._net.blobs, f"{self._net._origin} has no blob {name!r}.")
        x, expected = casts.cast(convert(value), float32), self._net.blobs[name].shape
        is_known = x.shape.rank is not None and None not in x.shape.as_list()[1:]
        require(is_known, f"The tensor for {name!r} needs a known shape, such as {show((-1, *expected[1:]))}.")
        return to_stored(x)

    def loss(self, blobs: Mapping[str, Tensor]) -> Any:
        """The weighted sum of the losses among the results of a call."""
        weights = self._net.blob_loss_weights
        terms = [weights[name] * reduce_sum(tensor) for name, tensor in blobs.items() if weights[name]]
        require(terms, "None of these blobs is a loss. Were the labels given?")
        return sum(terms[1:], terms[0])

    def copy_to_net(self, session: Any = None) -> None:
        """Give the net the values that the variables have now, for example to save them as a `.caffemodel`."""
        variables = [variable for variable, _ in self._variables.held.values()]
        if executing_eagerly() or not variables:
            values: list[Any] = list(map(np.array, variables))
        else:
            values = session_for(variables[0], session, "copy_to_net").run(variables)
        for (memory, (_, layout)), value in zip(self._variables.held.items(), values, strict=True):
            memory.write(layout.to_caffe(np.asarray(value)))
