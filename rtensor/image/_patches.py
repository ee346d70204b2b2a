"""The windows of images as values: patches, the places of their maxima, and grey-scale morphology."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.opdef import OpDef, register
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import as_ints, one_of
from rtensor._engine.ops import constants, joining, logic, ordering, shapes
from rtensor._engine.ops.arithmetic import maximum
from rtensor._engine.ops.build import apply, convert, create, either
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.gathering import gather
from rtensor._engine.ops.reductions import reduce_max
from rtensor._engine.ops.windows import window_attrs


class MaxPoolWithArgmax(NamedTuple):
    output: Tensor
    argmax: Tensor


def _windows(
    x: Tensor,
    sizes: Sequence[Any],
    strides: Sequence[int],
    rates: Sequence[int],
    padding: str,
    filler: Any,
    rank: int = 4,
) -> Tensor:
    """A tensor of shape [batch, rows, columns, window rows, window columns, channels], or the like for volumes."""
    x.shape.with_rank(rank)
    for steps in (sizes, strides, rates):
        if len(steps) != rank or steps[0] != 1 or steps[-1] != 1 or any(isinstance(n, int) and n < 1 for n in steps):
            raise ValueError(
                f"Sizes, strides and rates must each be {rank} numbers, 1 at both ends, not {list(steps)}."
            )
    is_padded = one_of("padding", padding, "SAME", "VALID") == "SAME"
    margins, places = [], []
    for axis in range(1, rank - 1):
        length, reach = shapes.shape(x)[axis], (sizes[axis] - 1) * rates[axis] + 1
        starts = length if is_padded else maximum(length - reach + 1, 0)
        count = -(-starts // strides[axis])
        spare = maximum((count - 1) * strides[axis] + reach - length, 0)
        margins.append([spare // 2, spare - spare // 2])
        places.append(constants.range(count)[:, None] * strides[axis] + constants.range(sizes[axis]) * rates[axis])
    padded = joining.pad(x, [[0, 0], *margins, [0, 0]], constant_values=filler) if is_padded else x
    for axis in reversed(range(1, rank - 1)):
        padded = gather(padded, places[axis - 1], axis=axis)
    last = 2 * rank - 3
    return shapes.transpose(padded, [0, *range(1, last, 2), *range(2, last, 2), last])


def _merged(windows: Tensor, axes: int) -> Tensor:
    """With this many axes, from the window's rows on, as one."""
    sizes = joining.unstack(shapes.shape(windows), 6)
    return shapes.reshape(windows, [*sizes[:3], math.prod(sizes[3 : 3 + axes]), *sizes[3 + axes :]])


def _largest(windows: Tensor) -> tuple[Tensor, Tensor]:
    """The largest value of each window and channel, and its number there. The first of equal ones gets the gradient."""
    values, taps = ordering.top_k(shapes.matrix_transpose(_merged(windows, 2)))
    return values[..., 0], taps


def _lowest(x: Tensor) -> Any:
    return -math.inf if x.dtype.is_floating else x.dtype.min


def _patches(
    images: Tensor, ksizes: Sequence[int], strides: Sequence[int], rates: Sequence[int], padding: str
) -> Tensor:
    return _merged(_windows(images, ksizes, strides, rates, padding, 0), 3)


def _pool_with_places(
    x: Tensor, ksize: Sequence[int], strides: Sequence[int], Targmax: Any, padding: str, include_batch_in_index: bool
) -> list[Tensor]:
    values, taps = _largest(_windows(x, ksize, strides, [1] * 4, padding, _lowest(x)))
    numbers = shapes.reshape(constants.range(shapes.size(x, out_type=dtypes.int64)), shapes.shape(x))
    numbers = numbers if include_batch_in_index else numbers - numbers[:, :1, :1, :1]
    places = shapes.matrix_transpose(_merged(_windows(numbers, ksize, strides, [1] * 4, padding, -1), 2))
    # Padding wins only a window of the lowest values, in which any element will do.
    winners = gather(places, taps, batch_dims=4)[..., 0]
    return [values, cast(logic.where_v2(winners < 0, reduce_max(places, -1), winners), Targmax)]


def _dilate(x: Tensor, filters: Tensor, strides: Sequence[int], rates: Sequence[int], padding: str) -> Tensor:
    rows, columns, _ = joining.unstack(shapes.shape(filters), 3)
    sums = _windows(x, [1, rows, columns, 1], strides, rates, padding, 0) + filters
    is_inside = _windows(
        constants.ones_like(x[:1, ..., :1], dtypes.bool), [1, rows, columns, 1], strides, rates, padding, False
    )
    return _largest(logic.where_v2(is_inside, sums, convert(_lowest(x), x.dtype)))[0]


_STEPS = {"strides": attr.ints, "rates": attr.ints, "padding": attr.string}
# fmt: off
register(OpDef(
    "ExtractImagePatches", ("images",), dtypes=dtypes.REAL, attrs={"ksizes": attr.ints, **_STEPS},
    output_names=("patches",), decompose=_patches,
))
register(OpDef("Dilation2D", ("input", "filter"), dtypes=dtypes.REAL, attrs=_STEPS, decompose=_dilate))
register(OpDef(
    "MaxPoolWithArgmax", ("input",), outputs=("T", "Targmax"), dtypes=dtypes.REAL, output_names=("output", "argmax"),
    attrs={
        "ksize": attr.ints, "strides": attr.ints, "Targmax": attr.index_type(dtypes.int64), "padding": attr.string,
        "include_batch_in_index": attr.bool(False),
    },
    decompose=_pool_with_places,
))
# fmt: on


def extract_patches(images: Any, sizes: Any, strides: Any, rates: Any, padding: str, name: str | None = None) -> Tensor:
    """Each window of a batch of images, flattened into the channels."""
    steps = {"ksizes": as_ints(sizes), "strides": as_ints(strides), "rates": as_ints(rates)}
    return apply("ExtractImagePatches", images, name=name, padding=padding, **steps)


def extract_image_patches(
    images: Any,
    ksizes: Any = None,
    strides: Any = None,
    rates: Any = None,
    padding: Any = None,
    name: str | None = None,
    sizes: Any = None,
) -> Tensor:
    """The older spelling of `extract_patches`."""
    return extract_patches(images, either("sizes", sizes, "ksizes", ksizes), strides, rates, padding, name)


def extract_volume_patches(input: Any, ksizes: Any, strides: Any, padding: str, name: str | None = None) -> Tensor:
    """Each window of a batch of volumes, flattened into the channels."""
    with name_scope(name, "ExtractVolumePatches", [input]):
        windows = _windows(convert(input), as_ints(ksizes), as_ints(strides), [1] * 5, padding, 0, rank=5)
        sizes = joining.unstack(shapes.shape(windows), 8)
        return shapes.reshape(windows, [*sizes[:4], math.prod(sizes[4:])])


def max_pool_with_argmax(
    input: Any,
    ksize: Any,
    strides: Any,
    padding: str,
    data_format: str = "NHWC",
    Targmax: Any = None,
    name: str | None = None,
    output_dtype: Any = None,
    include_batch_in_index: bool = False,
) -> MaxPoolWithArgmax:
    """`max_pool`, and where each result lies in its flattened image, or else in the flattened batch."""
    layout = one_of("data_format", data_format, "NHWC")
    dtype = dtypes.as_dtype(either("output_dtype", output_dtype, "Targmax", Targmax) or dtypes.int64)
    attrs = window_attrs(2, padding, layout, ksize=ksize, strides=strides)
    del attrs["data_format"]
    op = create(
        "MaxPoolWithArgmax", input, name=name, Targmax=dtype, include_batch_in_index=include_batch_in_index, **attrs
    )
    return MaxPoolWithArgmax(*op.outputs)


def dilation2d(
    input: Any,
    filter: Any = None,
    strides: Any = None,
    rates: Any = None,
    padding: Any = None,
    name: str | None = None,
    filters: Any = None,
    dilations: Any = None,
) -> Tensor:
    """The largest sum of a pixel and the matching entry of a [height, width, channels] filter, in each window."""
    filter, rates = either("filters", filters, "filter", filter), either("dilations", dilations, "rates", rates)
    return apply(
        "Dilation2D", input, filter, name=name, strides=as_ints(strides), rates=as_ints(rates), padding=padding
    )


def erosion2d(value: Any, kernel: Any, strides: Any, rates: Any, padding: str, name: str | None = None) -> Any:
    """The dual of `dilation2d`: the smallest difference, with the kernel reversed."""
    with name_scope(name, "erosion2d", [value, kernel]):
        return -dilation2d(-convert(value), shapes.reverse(kernel, [0, 1]), strides, rates, padding)
