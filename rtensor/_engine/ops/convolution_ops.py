"""The ops of convolutions: for images and for volumes, three that are each other's gradients."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

from rtensor._engine.core import attr
from rtensor._engine.core.attr import Attr
from rtensor._engine.core.dims import Dims, Size, are_compatible, combine, show
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.static import Array, Static
from rtensor._engine.ops import _patches, _slabs
from rtensor._engine.ops.shape_rules import sizes_from, with_rank
from rtensor._engine.ops.siblings import Member, register_convolution
from rtensor._engine.ops.windows import (
    LAYOUTS,
    check_steps,
    convolution_spans,
    convolution_steps,
    image_axes,
    window_count,
)

#: By the rank of the input, the module that has the kernels.
_KERNELS = {4: _patches, 5: _slabs}


def _check_attrs(
    rank: int,
    strides: Sequence[int],
    padding: str,
    data_format: str,
    dilations: Sequence[int],
    explicit_paddings: Sequence[int] = (),
) -> None:
    fixed = image_axes(data_format, rank)[:: rank - 1]
    check_steps("strides", strides, fixed, rank)
    check_steps("dilations", dilations, fixed, rank)
    if padding not in (("EXPLICIT",) if explicit_paddings else ("SAME", "VALID")):
        raise Refusal(f"got padding {padding!r}, but it must be 'SAME', 'VALID' or, for images, four pairs")
    if any(amount < 0 or (amount and index // 2 in fixed) for index, amount in enumerate(explicit_paddings)):
        raise Refusal(f"got the paddings {list(explicit_paddings)}, but it can only add to the height and the width")


def output_shape(x: Static, filters: Static, rank: int = 4, **attrs: Any) -> Dims:
    _check_attrs(rank, **attrs)
    dims, (*window, inward, outward) = with_rank(x, rank, "input"), with_rank(filters, rank, "filter")
    _, *spatial, channel = image_axes(attrs["data_format"], rank)
    if not are_compatible((dims[channel],), (inward,)):
        raise Refusal(
            f"got {dims[channel]} channels in the input {x}, but the filter {filters} takes {inward}",
            "A filter is [window..., in, out]; that of a transpose is [window..., out, in].",
        )
    if 0 in window:
        raise Refusal(f"needs a filter of some height and width, but got {filters}")
    result = {0: dims[0], channel: outward}
    for axis, length, step in zip(spatial, window, convolution_steps(**attrs), strict=True):
        result[axis] = window_count(dims[axis], length, *step)
    return tuple(result[axis] for axis in range(rank))


def _checked_upstream(
    x: Static, filters: Static, upstream: Static, rank: int, attrs: dict[str, Any]
) -> tuple[Size, ...]:
    expected, found = output_shape(x, filters, rank, **attrs), with_rank(upstream, rank, "out_backprop")
    if not are_compatible(expected, found):
        raise Refusal(
            f"got {upstream} as the result of convolving {x} with the filter {filters}, which is {show(expected)}",
            "Check the sizes against the strides and the padding.",
        )
    return found


def _input_gradient_shape(sizes: Static, filters: Static, upstream: Static, rank: int, **attrs: Any) -> Dims:
    x = Static(sizes_from(sizes, "input_sizes"))
    batch, channels = _checked_upstream(x, filters, upstream, rank, attrs)[0], with_rank(filters, rank, "filter")[-2]
    return combine(x.dims, tuple({"N": batch, "C": channels}.get(letter) for letter in attrs["data_format"]))


def _filter_gradient_shape(x: Static, sizes: Static, upstream: Static, rank: int, **attrs: Any) -> Dims:
    filters = Static(sizes_from(sizes, "filter_sizes"))
    _checked_upstream(x, filters, upstream, rank, attrs)
    return with_rank(filters, rank, "filter")


def precise(x: Array) -> Array:
    """BLAS has no float16."""
    return x.astype("float32") if x.itemsize == 2 else x


def channels_last(x: Array, attrs: dict[str, Any]) -> Array:
    return precise(x).transpose(image_axes(attrs["data_format"], x.ndim))


def in_layout(xp: Any, x: Array, dtype: Any, attrs: dict[str, Any]) -> Any:
    return xp.ascontiguousarray(xp.moveaxis(x, -1, attrs["data_format"].index("C")), dtype)


def _convolve(xp: Any, x: Array, filters: Array, **attrs: Any) -> Any:
    spans = convolution_spans(x.shape, filters.shape, **attrs)
    return in_layout(
        xp, _KERNELS[x.ndim].convolve(xp, channels_last(x, attrs), precise(filters), spans), x.dtype, attrs
    )


def _back_to_input(xp: Any, sizes: Array, filters: Array, upstream: Array, **attrs: Any) -> Any:
    spans = convolution_spans(sizes.tolist(), filters.shape, **attrs)
    result = _KERNELS[filters.ndim].input_gradient(xp, precise(filters), channels_last(upstream, attrs), spans)
    return in_layout(xp, result, upstream.dtype, attrs)


def _back_to_filter(xp: Any, x: Array, sizes: Array, upstream: Array, **attrs: Any) -> Any:
    spans = convolution_spans(x.shape, sizes.tolist(), **attrs)
    result = _KERNELS[x.ndim].filter_gradient(xp, channels_last(x, attrs), channels_last(upstream, attrs), spans)
    return result.astype(x.dtype, copy=False)


def _register_family(rank: int, forward: str, to_input: str, to_filter: str, **own_attrs: Attr) -> None:
    attrs = {
        "strides": attr.ints, "padding": attr.string, **own_attrs, "data_format": attr.string(LAYOUTS[rank][0]),
        "dilations": attr.ints((1,) * rank),
    }  # fmt: skip
    register_convolution(
        Member(forward, functools.partial(output_shape, rank=rank), _convolve),
        Member(to_input, functools.partial(_input_gradient_shape, rank=rank), _back_to_input),
        Member(to_filter, functools.partial(_filter_gradient_shape, rank=rank), _back_to_filter),
        attrs,
        is_product=True,
    )


_register_family(
    4, "Conv2D", "Conv2DBackpropInput", "Conv2DBackpropFilter",
    use_cudnn_on_gpu=attr.bool(True).node_only, explicit_paddings=attr.ints(()),
)  # fmt: skip
_register_family(5, "Conv3D", "Conv3DBackpropInputV2", "Conv3DBackpropFilterV2")
