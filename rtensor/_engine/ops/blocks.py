"""Moving blocks of an image between its spatial axes and its channels or its batch."""

from __future__ import annotations

import functools
import math
from typing import Any

import numpy as np

from rtensor._engine.core import attr
from rtensor._engine.core.dims import Dims, Size, element_count
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import OpDef, OtherName, register, setting
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import as_int
from rtensor._engine.ops import batch_rules
from rtensor._engine.ops.build import apply, either
from rtensor._engine.ops.shape_rules import merged, total, unknown_sizes, with_rank, with_rank_from


def _divided(size: Size, block: int, label: str) -> Size:
    if size is not None and size % block:
        raise Refusal(f"needs {label} that is a multiple of {block}, but got {size}")
    return None if size is None else size // block


def _space_to_depth_sizes(height: Size, width: Size, depth: Size, block: int) -> tuple[Size, ...]:
    return _divided(height, block, "a height"), _divided(width, block, "a width"), element_count((depth, block, block))


def _depth_to_space_sizes(height: Size, width: Size, depth: Size, block: int) -> tuple[Size, ...]:
    return element_count((height, block)), element_count((width, block)), _divided(depth, block * block, "a depth")


def _depth_op(op_type: str, sizes_for: Any, inverse: str) -> None:
    def shape(x: Static, block_size: int, data_format: str) -> Dims:
        if block_size < 2 or data_format not in ("NHWC", "NCHW"):
            raise Refusal(f"needs blocks of 2 or more, and NHWC or NCHW, but got {block_size} and {data_format}")
        sizes = dict(zip(data_format, with_rank(x, 4, "input"), strict=True))
        sizes.update(zip("HWC", sizes_for(sizes["H"], sizes["W"], sizes["C"], block_size), strict=True))
        return tuple(sizes.values())

    def kernel(xp: Any, x: Array, block_size: int, data_format: str) -> Any:
        x = xp.moveaxis(x, data_format.index("C"), 3)
        sizes = (len(x), *sizes_for(*x.shape[1:], block_size))
        height, width, depth = map(min, x.shape[1:], sizes[1:])
        # Both directions exchange the row within a block and the column of the block.
        middle = (block_size, width) if op_type == "SpaceToDepth" else (width, block_size)
        moved = x.reshape(len(x), height, *middle, block_size * depth).swapaxes(2, 3).reshape(sizes)
        return xp.moveaxis(moved, 3, data_format.index("C"))

    register(OpDef(
        op_type, ("input",), shape, kernel, attrs={"block_size": attr.int, "data_format": attr.string("NHWC")},
        gradient=lambda op, upstream: (apply(inverse, upstream, **op._definition.settings(op._attrs)),),
        batch=batch_rules.FIRST_INPUT,
    ))  # fmt: skip


_depth_op("SpaceToDepth", _space_to_depth_sizes, "DepthToSpace")
_depth_op("DepthToSpace", _depth_to_space_sizes, "SpaceToDepth")


def space_to_depth(input: Any, block_size: int, name: str | None = None, data_format: str = "NHWC") -> Tensor:
    """Images in which each square block of pixels has become the channels of one pixel."""
    return apply("SpaceToDepth", input, name=name, block_size=as_int(block_size), data_format=data_format)


def depth_to_space(input: Any, block_size: int, name: str | None = None, data_format: str = "NHWC") -> Tensor:
    """Images in which the channels of each pixel have become a square block of pixels."""
    return apply("DepthToSpace", input, name=name, block_size=as_int(block_size), data_format=data_format)


def _batch_op_shape(to_batch: bool, x: Static, block: Static, margins: Static) -> Dims:
    [count] = with_rank(block, 1, "block_shape")
    merged((count, 2), margins.dims)
    if count is None or (dims := with_rank_from(x, 1 + count, "input")) is None:
        return unknown_sizes(x.rank)
    if block.value is None:
        return (None,) * (1 + count) + dims[1 + count :]
    steps = block.value.tolist()
    widths = [None] * len(steps) if margins.value is None else margins.value.sum(1).tolist()
    if min(steps, default=1) < 1 or (margins.value is not None and (margins.value < 0).any()):
        raise Refusal("needs positive block sizes, and margins that are not negative")
    axes = list(zip(dims[1:], steps, widths, strict=False))
    if to_batch:
        batch = element_count((dims[0], *steps))
        sizes = [_divided(total([size, width]), step, "a padded size") for size, step, width in axes]
    else:
        batch = _divided(dims[0], math.prod(steps), "a batch size")
        sizes = [total([element_count((size, step)), width and -width]) for size, step, width in axes]
        if any(size is not None and size < 0 for size in sizes):
            raise Refusal(f"cannot crop {widths} from blocks of {steps} made of {x}")
    return (batch, *sizes, *dims[1 + len(steps) :])


def _offsets_first(count: int, rank: int) -> list[int]:
    """From the axes `batch, size, step, size, step, ..., rest` to `steps, batch, sizes, rest`."""
    end = 2 * count + 1
    return [*range(2, end, 2), 0, *range(1, end, 2), *range(end, rank)]


def _space_to_batch(xp: Any, x: Array, block: Array, paddings: Array) -> Any:
    steps, rest = block.tolist(), x.shape[1 + len(block) :]
    x = xp.pad(x, [(0, 0), *paddings.tolist(), *[(0, 0)] * len(rest)])
    pairs = [(size // step, step) for size, step in zip(x.shape[1:], steps, strict=False)]
    split = x.reshape(len(x), *(size for pair in pairs for size in pair), *rest)
    moved = split.transpose(_offsets_first(len(steps), split.ndim))
    return moved.reshape(len(x) * math.prod(steps), *(size for size, _ in pairs), *rest)


def _batch_to_space(xp: Any, x: Array, block: Array, crops: Array) -> Any:
    steps, batch = block.tolist(), len(x) // math.prod(block.tolist())
    split = x.reshape(*steps, batch, *x.shape[1:])
    sizes = [size * step for size, step in zip(x.shape[1:], steps, strict=False)]
    moved = split.transpose(np.argsort(_offsets_first(len(steps), split.ndim)).tolist())
    kept = (slice(before, size - after) for size, (before, after) in zip(sizes, crops.tolist(), strict=True))
    return moved.reshape(batch, *sizes, *x.shape[1 + len(steps) :])[:, *kept]


_BLOCK = setting("block_shape", "Tblock_shape")


def _with_square_blocks(op_type: str) -> OtherName:
    given = {"block_shape": lambda block_size, **others: [block_size] * 2}
    return OtherName(op_type, attrs={"block_size": attr.int}, given=given)


register(OpDef(
    "SpaceToBatchND", ("input", _BLOCK, setting("paddings", "Tpaddings")),
    functools.partial(_batch_op_shape, True), _space_to_batch,
    gradient=lambda op, upstream: (batch_to_space_nd(upstream, op.inputs[1], op.inputs[2]), None, None),
    other_names=(_with_square_blocks("SpaceToBatch"),),
))  # fmt: skip
register(OpDef(
    "BatchToSpaceND", ("input", _BLOCK, setting("crops", "Tcrops")),
    functools.partial(_batch_op_shape, False), _batch_to_space,
    gradient=lambda op, upstream: (space_to_batch_nd(upstream, op.inputs[1], op.inputs[2]), None, None),
    other_names=(_with_square_blocks("BatchToSpace"),),
))  # fmt: skip


def space_to_batch_nd(input: Any, block_shape: Any, paddings: Any, name: str | None = None) -> Tensor:
    """The padded `input` as a larger batch, with one item for each position within a block."""
    return apply("SpaceToBatchND", input, block_shape, paddings, name=name)


def batch_to_space_nd(input: Any, block_shape: Any, crops: Any, name: str | None = None) -> Tensor:
    """The inverse of `space_to_batch_nd`."""
    return apply("BatchToSpaceND", input, block_shape, crops, name=name)


def _on_images(op_type: str, input: Any, margins: Any, block_size: Any, block_shape: Any, name: str | None) -> Tensor:
    size = as_int(either("block_shape", block_shape, "block_size", block_size))
    result = apply(op_type, input, [size, size], margins, name=name)
    result.set_shape([None] * 4)
    return result


def space_to_batch(
    input: Any, paddings: Any, block_size: int | None = None, name: str | None = None, block_shape: int | None = None
) -> Tensor:
    """`space_to_batch_nd` for images and square blocks."""
    return _on_images("SpaceToBatchND", input, paddings, block_size, block_shape, name)


def batch_to_space(
    input: Any, crops: Any, block_size: int | None, name: str | None = None, block_shape: int | None = None
) -> Tensor:
    """`batch_to_space_nd` for images and square blocks."""
    return _on_images("BatchToSpaceND", input, crops, block_size, block_shape, name)
