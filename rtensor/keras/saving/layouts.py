"""Converting a layer's stored weights from another layout: cuDNN's, Theano's, or that of Keras 1."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from rtensor._engine.core.static import Array

_GATES = {"GRU": 3, "CuDNNGRU": 3, "LSTM": 4, "CuDNNLSTM": 4}
#: For each gate, the place of its three weights in a file of Keras 1.
_KERAS_1_GATES = {9: (0, 1, 2), 12: (0, 2, 1, 3)}
_CONVOLUTIONS = {"Conv1D": 1, "Conv2D": 1, "Conv3D": 1, "Conv2DTranspose": 1, "ConvLSTM2D": 2}  # with their kernels


class Origin(NamedTuple):
    """What wrote a file."""

    is_keras_1: bool
    is_theano: bool


def in_file_order(layer: Any) -> list[Any]:
    return [*layer.trainable_weights, *layer.non_trainable_weights]


def converted(layer: Any, values: list[Array], origin: Origin) -> list[Array]:
    """The values in the layout of the layer's weights. Those that fit no known layout stay as they are."""
    kind = type(layer).__name__
    if hasattr(layer, "forward_layer"):
        half = len(values) // 2
        return converted(layer.forward_layer, values[:half], origin) + converted(
            layer.backward_layer, values[half:], origin
        )
    if kind == "TimeDistributed":
        return converted(layer.layer, values, origin)
    if hasattr(layer, "layers"):
        return _of_model(layer, values, origin)
    if origin.is_keras_1 and values:
        values = _from_keras_1(layer, values)
    if origin.is_theano:  # it convolves, where TensorFlow correlates
        count = _CONVOLUTIONS.get(kind, 0)
        values = [np.flip(x, tuple(range(x.ndim - 2))) for x in values[:count]] + values[count:]
    return _between_cudnn(layer, *values) if kind in _GATES and len(values) == 3 else values


def _of_model(model: Any, values: list[Array], origin: Origin) -> list[Array]:
    if len(weights := in_file_order(model)) != len(values):
        return values
    stored = dict(zip(map(id, weights), values, strict=True))
    result = dict(stored)
    for layer in model.layers:
        keys = list(map(id, in_file_order(layer)))
        result |= zip(keys, converted(layer, [stored[key] for key in keys], origin), strict=True)
    return [result[id(weight)] for weight in weights]


def _from_keras_1(layer: Any, values: list[Array]) -> list[Array]:
    kind = type(layer).__name__
    if kind in ("GRU", "LSTM") and (gates := _KERAS_1_GATES.get(len(values))):
        return [np.concatenate([values[3 * gate + part] for gate in gates], -1) for part in range(3)]
    kernel, *others = values
    if kind not in ("Conv1D", "Conv2D", "Conv3D") or kernel.ndim < 4:
        return values
    if kernel.shape[0] != layer.kernel_size[0] or kernel.shape[-1] != layer.filters:  # the filters come first
        kernel = kernel.transpose(*range(2, kernel.ndim), 1, 0)
    return [kernel[:, 0] if kind == "Conv1D" else kernel, *others]


def _between_cudnn(layer: Any, kernel: Array, recurrent: Array, bias: Array) -> list[Array]:
    """cuDNN has a flat pair of biases, and reads each gate's block of a kernel as its transpose."""
    kind = type(layer).__name__
    gates, units = _GATES[kind], layer.units
    is_stored_so, is_wanted_so = bias.shape == (2 * gates * units,), kind.startswith("CuDNN")
    if is_stored_so == is_wanted_so or kernel.ndim != 2 or recurrent.shape != (units, gates * units):
        return [kernel, recurrent, bias]
    if gates == 3 and not (bias.ndim == 2 if is_wanted_so else layer.reset_after):
        raise ValueError("a GRU shares its weights with a CuDNNGRU only if it has reset_after=True")

    def rearranged(matrix: Array) -> Array:
        blocks = np.hsplit(matrix, gates)
        return np.hstack([x.T.reshape(x.shape) if is_wanted_so else x.reshape(x.shape[::-1]).T for x in blocks])

    if gates == 3:
        bias = bias.ravel() if is_wanted_so else bias.reshape(2, -1)
    else:
        bias = np.tile(bias / 2, 2) if is_wanted_so else bias.reshape(2, -1).sum(0)
    return [rearranged(kernel), rearranged(recurrent), bias]
