"""Biases, and the fully connected layers made with them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from rtensor._engine.core import attr
from rtensor._engine.core.dims import Dims, are_compatible
from rtensor._engine.core.dtypes import NUMERIC
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import REGISTRY, OpDef, OtherName, register
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import batch_rules, constants, products, reductions, shapes
from rtensor._engine.ops.activations import relu
from rtensor._engine.ops.build import apply, convert
from rtensor._engine.ops.elementwise import Gradients
from rtensor._engine.ops.shape_rules import with_rank, with_rank_from, with_size


def channel_axis(rank: int, data_format: str) -> int:
    return 1 if data_format.startswith("NC") else rank - 1


def _biased_shape(value: Static, bias: Static, data_format: str) -> Dims:
    dims, (size,) = with_rank_from(value, 2, "value"), with_rank(bias, 1, "bias")
    if dims is None:
        return None
    axis = channel_axis(len(dims), data_format)
    if not are_compatible((dims[axis],), (size,)):
        raise Refusal(f"needs one bias for each of the {dims[axis]} channels of {value}, but got {bias}")
    return dims if size is None else with_size(dims, axis, size)


def _add_bias(xp: Any, value: Array, bias: Array, data_format: str) -> Any:
    return value + bias.reshape(bias.shape + (1,) * (value.ndim - 1 - channel_axis(value.ndim, data_format)))


def _bias_as_broadcast(value: Tensor, bias: Tensor, data_format: str) -> Tensor:
    rank = len(value.shape)
    biased: Tensor = value + shapes.reshape(bias, [-1] + [1] * (rank - 1 - channel_axis(rank, data_format)))
    return biased


def _bias_gradient(op: Operation, upstream: Tensor) -> Gradients:
    return upstream, apply("BiasAddGrad", upstream, data_format=op._attrs["data_format"])


def _channels_shape(x: Static, data_format: str) -> Dims:
    dims = with_rank_from(x, 2, "out_backprop")
    return (None if dims is None else dims[channel_axis(len(dims), data_format)],)


def _other_axes(rank: int, data_format: str) -> Array:
    return np.delete(np.arange(rank), channel_axis(rank, data_format))


def _sum_by_channel(xp: Any, x: Array, data_format: str) -> Any:
    return REGISTRY["Sum"].kernel(xp, x, _other_axes(x.ndim, data_format), keep_dims=False)  # type: ignore[misc]


def _spread_over_channels(op: Operation, upstream: Tensor) -> Gradients:
    return (bias_add(constants.zeros_like(op.inputs[0]), upstream, op._attrs["data_format"]),)


def _bias_batch(op: Operation, inputs: Sequence[Tensor], has_rows: Sequence[bool]) -> list[Tensor] | None:
    return None if has_rows[1] or op._attrs["data_format"] == "NCHW" else batch_rules.unchanged(op, *inputs)


_ATTRS = {"data_format": attr.string("NHWC").among(("NHWC", "NCHW"))}
register(OpDef(
    "BiasAdd", ("value", "bias"), _biased_shape, _add_bias, dtypes=NUMERIC, attrs=_ATTRS,
    gradient=_bias_gradient, takes_sparse_gradient=True, allocates=True,
    batch=batch_rules.EQUAL_RANKS._replace(vectorize=_bias_batch),
    other_names=(OtherName("BiasAddV1", attrs={}),), decompose=_bias_as_broadcast,
))  # fmt: skip
register(OpDef(
    "BiasAddGrad", ("out_backprop",), _channels_shape, _sum_by_channel, dtypes=NUMERIC,
    attrs=_ATTRS, gradient=_spread_over_channels, allocates=True,
    decompose=lambda x, data_format: reductions.reduce_sum(x, _other_axes(len(x.shape), data_format)),
))  # fmt: skip


def bias_add(value: Any, bias: Any, data_format: str | None = None, name: str | None = None) -> Tensor:
    """`value` plus one `bias` for each channel: the last axis, or the second if `data_format` starts with NC."""
    layout = data_format or "NHWC"
    if not (layout.startswith("NC") or (layout.startswith("N") and layout.endswith("C"))):
        raise ValueError(f"data_format must be like NHWC or NCHW, with the channels last or second, not {layout!r}.")
    with name_scope(name, "BiasAdd", [value, bias]) as scope:
        value = convert(value, name="input")
        bias = convert(bias, value.dtype.base_dtype, "bias")
        return apply("BiasAdd", value, bias, name=scope, data_format="NCHW" if layout.startswith("NC") else "NHWC")


def _affine(x: Any, weights: Any, biases: Any, name: str | None = None) -> Tensor:
    x, weights, biases = convert(x, name="x"), convert(weights, name="weights"), convert(biases, name="biases")
    return bias_add(products.matmul(x, weights), biases, name=name)


def xw_plus_b(x: Any, weights: Any, biases: Any, name: str | None = None) -> Tensor:
    """`matmul(x, weights) + biases`."""
    with name_scope(name, "xw_plus_b", [x, weights, biases]) as scope:
        return _affine(x, weights, biases, scope)


def relu_layer(x: Any, weights: Any, biases: Any, name: str | None = None) -> Tensor:
    """`relu(matmul(x, weights) + biases)`."""
    with name_scope(name, "relu_layer", [x, weights, biases]) as scope:
        return relu(_affine(x, weights, biases), scope)
