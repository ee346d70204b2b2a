"""Translating axes and sizes between data formats, and the functions that take any number of spatial axes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.conversion import is_tensor_like
from rtensor._engine.core.errors import InvalidArgumentError
from rtensor._engine.core.opdef import OpDef, register
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import convolution, pooling
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.gathering import gather


def _positions(letters: str, layout: str) -> list[int]:
    if sorted(letters) != sorted(layout) or not len(set(layout)) == len(layout) in (4, 5):
        message = f"The formats {letters!r} and {layout!r} must have the same 4 or 5 letters, each once."
        raise InvalidArgumentError(None, None, message)
    return list(map(layout.index, letters))


def _map_axes(x: Tensor, src_format: str, dst_format: str) -> Tensor:
    return gather(convert(_positions(src_format, dst_format), x.dtype), x % len(src_format))


def _permute(x: Tensor, src_format: str, dst_format: str) -> Tensor:
    return gather(x, _positions(dst_format, src_format))


for _type, _decompose in {"DataFormatDimMap": _map_axes, "DataFormatVecPermute": _permute}.items():
    register(OpDef(
        _type, ("x",), dtypes=frozenset({dtypes.int32, dtypes.int64}), output_names=("y",), decompose=_decompose,
        attrs={"src_format": attr.string("NHWC"), "dst_format": attr.string("NCHW")},
    ))  # fmt: skip


def _for_rank(
    functions: Sequence[Callable[..., Tensor]], rank: int | None, data_format: str | None
) -> Callable[..., Tensor]:
    """The function for sequences, images or volumes."""
    rank = rank or len(data_format or "")
    if rank not in (3, 4, 5):
        raise ValueError(f"The rank must be known from a shape or from data_format, and be 3, 4 or 5, not {rank}.")
    return functions[rank - 3]


def max_pool_v2(
    input: Any, ksize: Any, strides: Any, padding: str, data_format: str | None = None, name: str | None = None
) -> Tensor:
    """`max_pool1d`, `max_pool2d` or `max_pool3d`, by the rank of the input."""
    x, functions = convert(input), (pooling.max_pool1d, pooling.max_pool, pooling.max_pool3d)
    return _for_rank(functions, x.shape.ndims, data_format)(x, ksize, strides, padding, data_format, name)


def avg_pool_v2(
    input: Any, ksize: Any, strides: Any, padding: str, data_format: str | None = None, name: str | None = None
) -> Tensor:
    """`avg_pool1d`, `avg_pool2d` or `avg_pool3d`, by the rank of the input."""
    x, functions = convert(input), (pooling.avg_pool1d, pooling.avg_pool, pooling.avg_pool3d)
    return _for_rank(functions, x.shape.ndims, data_format)(x, ksize, strides, padding, data_format, name)


def conv_transpose(
    input: Any,
    filters: Any,
    output_shape: Any,
    strides: Any,
    padding: Any = "SAME",
    data_format: str | None = None,
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """`conv1d_transpose`, `conv2d_transpose` or `conv3d_transpose`, by the length of `output_shape`."""
    if not (is_tensor_like(output_shape) or hasattr(output_shape, "__len__")):
        raise ValueError(f"output_shape must be a tensor or a sequence, not {output_shape!r}.")
    rank = output_shape.shape.with_rank(1)[0].value if is_tensor_like(output_shape) else len(output_shape)
    functions = (convolution.conv1d_transpose, convolution.conv2d_transpose, convolution.conv3d_transpose)
    return _for_rank(functions, rank, data_format)(
        input, filters, output_shape, strides, padding, data_format, dilations=dilations, name=name or "conv_transpose"
    )
