"""Convolution and pooling over however many axes the input has, and with dilation.

TensorFlow dilates by moving pixels into the batch and back. Our convolutions take the dilation themselves.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from rtensor._engine.core.counting import advance
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import as_ints, one_of
from rtensor._engine.ops import arithmetic, shapes
from rtensor._engine.ops.array_helpers import required_space_to_batch_paddings
from rtensor._engine.ops.blocks import batch_to_space_nd, space_to_batch_nd
from rtensor._engine.ops.build import convert, either, operand
from rtensor._engine.ops.constants import get_static_value
from rtensor._engine.ops.convolution import conv1d, conv2d, conv2d_transpose, conv3d
from rtensor._engine.ops.pooling import avg_pool, avg_pool3d, max_pool, max_pool3d
from rtensor._engine.ops.shapes import shape
from rtensor._engine.ops.windows import as_planar, per_axis


def declare_dilation(rates: Sequence[int]) -> None:
    """Check the rates, and add the constant that TensorFlow makes of them, which counts towards seeds."""
    if min(rates) < 1:
        raise ValueError(f"Dilation rates must be positive, not {list(rates)}.")
    convert(list(rates), name="dilation_rate")


def count_dilation(padding: str) -> int:
    """How many ops TensorFlow puts around a window to dilate it."""
    return 9 + (padding == "VALID")


def prepare_convolution(strides: Sequence[int], rates: Sequence[int], padding: str) -> None:
    """What comes once, before any number of calls of `convolve`."""
    if max(strides) > 1 and max(rates) > 1:
        raise ValueError(f"Strides above 1 do not go with dilation, but got {list(strides)} and {list(rates)}.")
    declare_dilation(rates)
    advance(2 * (max(rates) > 1 and padding == "SAME"))


def convolve(
    x: Any, filters: Any, strides: Any, rates: Sequence[int], padding: str, layout: str | None, name: str | None = None
) -> Tensor:
    """`conv1d`, `conv2d` or `conv3d`: `strides` and `rates` have an entry for each spatial axis."""
    advance(count_dilation(padding) * (max(rates) > 1))
    function: Callable[..., Tensor] = (conv1d, conv2d, conv3d)[len(rates) - 1]
    return function(x, filters, strides, padding, data_format=layout, dilations=rates, name=name)


def _spatial(value: Any, label: str, count: int, data_format: str | None) -> tuple[int, ...]:
    """An entry for each spatial axis."""
    if count not in (1, 2, 3):
        raise ValueError(f"Windows slide over one, two or three axes, but the arguments have {count}.")
    sizes = per_axis(value, label, count, data_format or "")
    return sizes[2:] if (data_format or "").startswith("NC") else sizes[1:-1]


def convolution(
    input: Any,
    filter: Any,
    padding: str,
    strides: Any = None,
    dilation_rate: Any = None,
    name: str | None = None,
    data_format: str | None = None,
    filters: Any = None,
    dilations: Any = None,
) -> Tensor:
    """`conv1d`, `conv2d` or `conv3d`, by the rank of the input."""
    filter = either("filters", filters, "filter", filter)
    rates = either("dilations", dilations, "dilation_rate", dilation_rate)
    with name_scope(name, "convolution", [input, filter]) as scope:
        x = convert(input, name="input")
        filter = operand(filter, x.dtype.base_dtype, "filter")
        if (rank := x.shape.ndims or filter.shape.ndims) is None:
            raise ValueError("convolution needs to know the rank of the input or of the filter.")
        strides = _spatial(strides, "strides", rank - 2, data_format)
        rates = _spatial(rates, "dilations", rank - 2, data_format)
        if set(rates) != {1}:
            prepare_convolution(strides, rates, padding)
        return convolve(x, filter, strides, rates, padding, data_format, scope)


class Convolution:
    """`convolution` with its options settled, as a function of the input and the filter."""

    def __init__(
        self,
        input_shape: Any,
        filter_shape: Any,
        padding: str,
        strides: Any = None,
        dilation_rate: Any = None,
        name: str | None = None,
        data_format: str | None = None,
    ) -> None:
        count = (input_shape.ndims or len(filter_shape)) - 2
        steps, rates = (
            _spatial(*pair, count, data_format) for pair in ((strides, "strides"), (dilation_rate, "dilations"))
        )
        prepare_convolution(steps, rates, padding)
        self._options = steps, rates, padding, data_format, name

    def __call__(self, inp: Any, filter: Any) -> Tensor:
        return convolve(inp, filter, *self._options)


def atrous_conv2d(value: Any, filters: Any, rate: int, padding: str, name: str | None = None) -> Tensor:
    """`conv2d` with a filter whose taps lie `rate` apart."""
    return convolution(value, filters, padding, dilation_rate=rate, name=name)


def atrous_conv2d_transpose(
    value: Any, filters: Any, output_shape: Any, rate: int, padding: str, name: str | None = None
) -> Tensor:
    """The transpose of the `atrous_conv2d` that takes `output_shape` to the shape of `value`."""
    with name_scope(name, "atrous_conv2d_transpose", [value, filters, output_shape]):
        return conv2d_transpose(value, filters, output_shape, 1, padding, dilations=rate)


def _dilated_pool(x: Tensor, is_max: bool, window: Sequence[int], rates: Sequence[int], first_axis: int) -> Tensor:
    for axis, (size, rate) in enumerate(zip(window, rates, strict=True), first_axis):
        taps = [x[*[slice(None)] * axis, tap * rate : (tap + 1 - size) * rate or None] for tap in range(size)]
        x = functools.reduce(arithmetic.maximum, taps) if is_max else arithmetic.add_n(taps) / size
    return x


def pool(
    input: Any,
    window_shape: Any,
    pooling_type: str,
    padding: str,
    dilation_rate: Any = None,
    strides: Any = None,
    name: str | None = None,
    data_format: str | None = None,
    dilations: Any = None,
) -> Tensor:
    """The "MAX" or the "AVG" of each window. `window_shape` has a size for each spatial axis."""
    if pooling_type not in ("MAX", "AVG"):
        raise ValueError(f"pooling_type must be 'MAX' or 'AVG', not {pooling_type!r}.")
    window, rates = as_ints(window_shape), either("dilations", dilations, "dilation_rate", dilation_rate)
    strides, rates = _spatial(strides, "strides", len(window), None), _spatial(rates, "dilations", len(window), None)
    maximum, mean = (max_pool3d, avg_pool3d) if len(window) == 3 else (max_pool, avg_pool)
    function = maximum if pooling_type == "MAX" else mean
    with name_scope(name, f"{pooling_type.lower()}_pool", [input]) as scope:
        x = convert(input, name="input")
        x.shape.assert_has_rank(len(window) + 2)
        declare_dilation(rates)
        if max(rates) > 1:
            if padding != "VALID" or max(strides) > 1:
                raise ValueError("A dilated pooling needs padding='VALID' and strides of 1.")
            return _dilated_pool(x, pooling_type == "MAX", window, rates, 1 + (data_format or "").startswith("NC"))
        if len(window) > 1:
            return function(x, window, strides, padding, data_format, scope)
        layout, row = as_planar(data_format)
        pooled = function(shapes.expand_dims(x, row), (1, *window), (1, *strides), padding, layout, scope)
        return shapes.squeeze(pooled, [row])


def with_space_to_batch(
    input: Any,
    dilation_rate: Any,
    padding: str,
    op: Callable[[Tensor, int, str], Tensor],
    filter_shape: Any = None,
    spatial_dims: Sequence[int] | None = None,
    data_format: str | None = None,
) -> Tensor:
    """The dilated form of `op(input, spatial rank, padding)`, which runs on each of the interleaved grids."""
    if (known := get_static_value(convert(dilation_rate))) is None or known.min() < 1:
        raise ValueError(f"dilation_rate must be positive, and known when the graph is built, not {dilation_rate}.")
    rates, x, first = known.tolist(), convert(input), 2 if (data_format or "").startswith("NC") else 1
    if set(rates) == {1}:
        return op(x, len(rates), padding)
    axes = list(range(first, first + len(rates)) if spatial_dims is None else spatial_dims)
    if padding == "SAME" and filter_shape is None:
        raise ValueError("filter_shape must be given for SAME padding.")
    blocks, margins = [1] * axes[-1], [[0, 0]] * axes[-1]
    for n, (axis, rate) in enumerate(zip(axes, rates, strict=True)):
        spare = (convert(filter_shape)[n] - 1) * rate if one_of("padding", padding, "SAME", "VALID") == "SAME" else 0
        blocks[axis - 1], margins[axis - 1] = rate, [spare // 2, spare - spare // 2]
    paddings, crops = required_space_to_batch_paddings(shape(x)[1 : axes[-1] + 1], blocks, margins)
    return batch_to_space_nd(op(space_to_batch_nd(x, blocks, paddings), len(rates), "VALID"), blocks, crops)
