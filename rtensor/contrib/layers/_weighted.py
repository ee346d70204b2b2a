"""Layers with weights. Each ends with a bias or a `normalizer_fn`, and then an `activation_fn`, by default ReLU."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Mapping
from typing import Any

from rtensor import layers
from rtensor._engine.core.respelling import respelled
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import as_int
from rtensor._engine.ops import activations, bias
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.elementwise import documented
from rtensor._engine.variables.scopes import VariableScope, variable_scope
from rtensor.contrib._initializers import xavier_initializer
from rtensor.contrib._variables import model_variable
from rtensor.contrib.framework import add_arg_scope
from rtensor.contrib.layers._common import channel_order, collect_variables, finish, model_scope, new_variable
from rtensor.contrib.layers.utils import two_element_tuple
from rtensor.layers.arguments import ZEROS
from rtensor.layers.input_spec import known_size
from rtensor.nn import depthwise_conv2d, embedding_lookup

_XAVIER = xavier_initializer()
_CONVOLUTIONS = {3: layers.Conv1D, 4: layers.Conv2D, 5: layers.Conv3D}


def _has_bias(given: Mapping[str, Any]) -> bool:
    return not given["normalizer_fn"] and given["biases_initializer"] is not None


def _apply(kind: Any, x: Tensor, scope: VariableScope, given: Mapping[str, Any], **options: Any) -> Any:
    """Make one of `tf.layers` with these `options`, and call it."""
    kernels = ("depthwise", "pointwise") if kind is layers.SeparableConv2D else ("kernel",)
    for kernel in kernels:
        initializer = given.get(f"{kernel}_initializer") or given["weights_initializer"]
        options |= {f"{kernel}_initializer": initializer, f"{kernel}_regularizer": given["weights_regularizer"]}
    if kind is not layers.Dense:
        options |= {"kernel_size": given["kernel_size"], "strides": given["stride"], "padding": given["padding"]}
        options["data_format"] = channel_order(given["data_format"])
    layer = kind(
        as_int(given["num_outputs"]), use_bias=_has_bias(given), bias_initializer=given["biases_initializer"],
        bias_regularizer=given["biases_regularizer"], trainable=given["trainable"], name=scope.name, _scope=scope,
        _reuse=given["reuse"], **options,
    )  # fmt: skip
    outputs = layer(x)
    collect_variables(given, "weights", *layer.weights[: len(kernels)])
    collect_variables(given, "biases", layer.bias)
    return finish(outputs, scope, given)


@add_arg_scope
def fully_connected(
    inputs: Any,
    num_outputs: int,
    activation_fn: Any = activations.relu,
    normalizer_fn: Any = None,
    normalizer_params: Any = None,
    weights_initializer: Any = _XAVIER,
    weights_regularizer: Any = None,
    biases_initializer: Any = ZEROS,
    biases_regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> Any:
    """The product of the last axis with a matrix of `weights`."""
    given = dict(locals())
    with model_scope("fully_connected", given) as own:
        return _apply(layers.Dense, convert(inputs), own, given)


@add_arg_scope
def convolution(
    inputs: Any,
    num_outputs: int,
    kernel_size: Any,
    stride: Any = 1,
    padding: str = "SAME",
    data_format: str | None = None,
    rate: Any = 1,
    activation_fn: Any = activations.relu,
    normalizer_fn: Any = None,
    normalizer_params: Any = None,
    weights_initializer: Any = _XAVIER,
    weights_regularizer: Any = None,
    biases_initializer: Any = ZEROS,
    biases_regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
    conv_dims: int | None = None,
) -> Any:
    """A convolution over sequences, images or volumes, by the rank of the inputs."""
    given = dict(locals())
    with model_scope("Conv", given) as own:
        x = convert(inputs)
        if x.shape.ndims not in (_CONVOLUTIONS if conv_dims is None else (conv_dims + 2,)):
            raise ValueError(f"A convolution over {conv_dims or 'one to three'} axes cannot take the shape {x.shape}.")
        return _apply(_CONVOLUTIONS[len(x.shape)], x, own, given, dilation_rate=rate)


def _convolution_over(axes: int) -> Any:
    parameters = [name for name in inspect.signature(convolution).parameters if name != "conv_dims"]
    function = respelled(convolution, " ".join(parameters), conv_dims=axes)
    return add_arg_scope(documented(function, f"convolution{axes}d", f"`convolution` over {axes} axes."))


convolution1d, convolution2d, convolution3d = map(_convolution_over, (1, 2, 3))


@add_arg_scope
def convolution2d_transpose(
    inputs: Any,
    num_outputs: int,
    kernel_size: Any,
    stride: Any = 1,
    padding: str = "SAME",
    data_format: str = "NHWC",
    activation_fn: Any = activations.relu,
    normalizer_fn: Any = None,
    normalizer_params: Any = None,
    weights_initializer: Any = _XAVIER,
    weights_regularizer: Any = None,
    biases_initializer: Any = ZEROS,
    biases_regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> Any:
    """The transpose of a convolution over images, which enlarges them by `stride`."""
    given = dict(locals())
    with model_scope("Conv2d_transpose", given) as own:
        return _apply(layers.Conv2DTranspose, convert(inputs), own, given)


@add_arg_scope
def separable_convolution2d(
    inputs: Any,
    num_outputs: int | None,
    kernel_size: Any,
    depth_multiplier: int = 1,
    stride: Any = 1,
    padding: str = "SAME",
    data_format: str = "NHWC",
    rate: Any = 1,
    activation_fn: Any = activations.relu,
    normalizer_fn: Any = None,
    normalizer_params: Any = None,
    weights_initializer: Any = _XAVIER,
    pointwise_initializer: Any = None,
    weights_regularizer: Any = None,
    biases_initializer: Any = ZEROS,
    biases_regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> Any:
    """Convolve each channel by itself, and then, unless `num_outputs` is `None`, mix the channels."""
    given = dict(locals())
    with model_scope("SeparableConv2d", given) as own:
        x = convert(inputs)
        if num_outputs is not None:
            return _apply(layers.SeparableConv2D, x, own, given, dilation_rate=rate, depth_multiplier=depth_multiplier)
        shape = (
            *two_element_tuple(kernel_size),
            known_size(x.shape, data_format.index("C"), own.name),
            int(depth_multiplier),
        )
        taps = new_variable(
            "depthwise_weights", shape, x.dtype, given, initializer=weights_initializer, regularizer=weights_regularizer
        )
        outputs = depthwise_conv2d(x, taps, stride, padding, rate, data_format=data_format)
        if _has_bias(given):
            outputs = _add_biases(outputs, own, given, initializer=biases_initializer, regularizer=biases_regularizer)
        return finish(outputs, own, given)


def _add_biases(x: Tensor, scope: VariableScope, given: Mapping[str, Any], **recipe: Any) -> Tensor:
    size = known_size(x.shape, 1 if channel_order(given["data_format"]) == "channels_first" else -1, scope.name)
    return bias.bias_add(x, new_variable("biases", [size], x.dtype, given, **recipe), given["data_format"])


@add_arg_scope
def bias_add(
    inputs: Any,
    activation_fn: Any = None,
    initializer: Any = ZEROS,
    regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    data_format: str = "NHWC",
    scope: Any = None,
) -> Any:
    """Add a learnt number to each channel."""
    given = dict(locals())
    with variable_scope(scope, "BiasAdd", [inputs], reuse=reuse) as own:
        outputs = _add_biases(convert(inputs), own, given, initializer=initializer, regularizer=regularizer)
        return finish(outputs, own, given)


def embed_sequence(
    ids: Any,
    vocab_size: int | None = None,
    embed_dim: int | None = None,
    unique: bool = False,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool = True,
    scope: Any = None,
    reuse: Any = None,
) -> Tensor:
    """The row of a learnt table for each id. `unique` is only a hint."""
    shape = [vocab_size, embed_dim] if vocab_size and embed_dim else None
    if not (shape or reuse):
        raise ValueError(f"embed_sequence needs vocab_size and embed_dim, but got {vocab_size} and {embed_dim}.")
    with variable_scope(scope, "EmbedSequence", [ids], reuse=reuse):
        table = model_variable(
            "embeddings", shape, initializer=initializer, regularizer=regularizer, trainable=trainable
        )
        return embedding_lookup(table, ids)


conv1d, conv2d, conv3d = convolution1d, convolution2d, convolution3d
conv2d_transpose, separable_conv2d = convolution2d_transpose, separable_convolution2d
linear, relu, relu6 = (
    functools.partial(fully_connected, activation_fn=function)
    for function in (None, activations.relu, activations.relu6)
)
