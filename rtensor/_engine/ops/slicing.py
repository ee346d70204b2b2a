"""Rectangular parts of a tensor: `x[...]`, `strided_slice` and `slice`."""

from __future__ import annotations

import builtins
from typing import Any, NoReturn

import numpy as np

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.conversion import convert_custom, declared_dtype, is_tensor_like
from rtensor._engine.core.dims import Dims, Size, show
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import OpDef, OtherName, ref, register, setting
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import graph_of, name_scope
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor, TensorLike
from rtensor._engine.core.values import as_int
from rtensor._engine.ops import batch_rules, casts, constants, gathering, joining, shapes
from rtensor._engine.ops.build import apply, convert, create, rebuild
from rtensor._engine.ops.elementwise import Gradients
from rtensor._engine.ops.shape_rules import sizes_from, unknown_sizes, with_rank

_MASKS = dict.fromkeys(("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"), attr.int(0))
_BOUNDS = (setting("begin", "Index"), setting("end", "Index"), setting("strides", "Index"))
_OPEN = "?"  # in an index: a number that only a run can tell


def _index(begin: Any, end: Any, strides: Any, masks: dict[str, int]) -> list[Any]:
    """The op's encoding, read back into the index that NumPy would take. It always has an ellipsis."""
    items: list[Any] = []
    for position, (start, stop, step) in enumerate(zip(begin, end, strides, strict=True)):
        bit = 1 << position
        if masks["ellipsis_mask"] & bit:
            items.append(...)
        elif masks["new_axis_mask"] & bit:
            items.append(None)
        elif masks["shrink_axis_mask"] & bit:
            items.append(start)
        else:
            start, stop = None if masks["begin_mask"] & bit else start, None if masks["end_mask"] & bit else stop
            items.append(builtins.slice(start, stop, step))
    return items if ... in items else [*items, ...]


def numpy_index(begin: Array, end: Array, strides: Array, masks: dict[str, int]) -> tuple[Any, ...]:
    return tuple(_index(begin.tolist(), end.tolist(), strides.tolist(), masks))


def _sliced_shape(x: Static, begin: Static, end: Static, strides: Static, **masks: int) -> Dims:
    bounds = {"begin": begin, "end": end, "strides": strides}
    if len({with_rank(bound, 1, label) for label, bound in bounds.items()} - {(None,)}) > 1:
        raise Refusal(f"needs begin, end and strides of one length, but got shapes {begin}, {end} and {strides}")
    entries = [bound.entries() for bound in bounds.values()]
    if x.dims is None or None in entries:
        return None
    starts, stops, steps = ([_OPEN if entry is None else entry for entry in row or ()] for row in entries)
    items = _index(starts, stops, steps, masks)
    spare = len(x.dims) - sum(item is not None and item is not ... for item in items)
    if spare < 0 or items.count(...) > 1:
        raise Refusal(f"got {'too many indices' if spare < 0 else 'more than one ellipsis'} for shape {x}")
    sizes = iter(x.dims)
    result: list[Size] = []
    for item in items:
        if item is ...:
            result += [next(sizes) for _ in range(spare)]
        elif item is None:
            result.append(1)
        elif isinstance(item, builtins.slice):
            result.append(_slice_length(item, next(sizes)))
        elif (size := next(sizes)) is not None and item != _OPEN and not -size <= item < size:
            raise Refusal(f"got index {item}, which is out of bounds for an axis of size {size} in {x}")
    return tuple(result)


def _slice_length(item: Any, size: Size) -> Size:
    if item.step == 0:
        raise Refusal("got a step of 0")
    return None if size is None or _OPEN in (item.start, item.stop, item.step) else len(range(size)[item])


def _masks_of(op: Operation) -> dict[str, Any]:
    return op._definition.settings(op._attrs)


def _strided_slice_gradient(op: Operation, upstream: Tensor) -> Gradients:
    x, *bounds = op.inputs
    shape = shapes.shape(x, out_type=bounds[0].dtype)
    return apply("StridedSliceGrad", shape, *bounds, upstream, **_masks_of(op)), None, None, None


def _takes_all_rows(op: Operation) -> bool:
    masks, (x, begin, _, strides) = op._attrs, op.inputs
    if masks["ellipsis_mask"] & 1:
        rank, starts = x._static.rank, begin._static.value
        return rank is not None and starts is not None and rank >= len(starts) - masks["new_axis_mask"].bit_count()
    is_open = (masks["begin_mask"] & 1 or batch_rules.first_entry(begin) == 0) and masks["end_mask"] & 1
    keeps_axis = not (masks["new_axis_mask"] | masks["shrink_axis_mask"]) & 1
    return bool(is_open and keeps_axis and batch_rules.first_entry(strides) == 1)


def _strided_slice_batch(op: Operation, x: Tensor, *bounds: Tensor) -> list[Tensor]:
    """The same slice, after a `:` for the rows."""
    masks = {name: op._attrs[name] << 1 | (name in ("begin_mask", "end_mask")) for name in _MASKS}
    return rebuild(op, [x, *(apply("ConcatV2", [[1], bound], 0) for bound in bounds)], **masks).outputs


register(OpDef(
    "StridedSlice", ("input", *_BOUNDS), _sliced_shape, attrs=_MASKS,
    kernel=lambda xp, x, begin, end, strides, **masks: x[numpy_index(begin, end, strides, masks)],
    gradient=_strided_slice_gradient, moves_data=True,
    batch=batch_rules.first_input(_takes_all_rows, _strided_slice_batch),
))  # fmt: skip


def _into_zeros(xp: Any, shape: Array, begin: Array, end: Array, strides: Array, part: Array, **masks: int) -> Any:
    result = xp.zeros(shape.tolist(), part.dtype)
    result[numpy_index(begin, end, strides, masks)] = part
    return result


register(OpDef(
    "StridedSliceGrad", (setting("shape", "Index"), *_BOUNDS, "dy"), attrs=_MASKS, kernel=_into_zeros,
    shape=lambda shape, *others, **masks: sizes_from(shape),
    gradient=lambda op, up: (None, None, None, None, apply("StridedSlice", up, *op.inputs[1:4], **_masks_of(op))),
    allocates=True,
))  # fmt: skip


def _assigned_shape(x: Static, begin: Static, end: Static, strides: Static, part: Static, **masks: int) -> Dims:
    target = _sliced_shape(x, begin, end, strides, **masks)
    if target is not None and part.dims is not None and None not in (*target, *part.dims) and target != part.dims:
        raise Refusal(f"cannot put a value of shape {part} into a slice of shape {show(target)}")
    return x.dims


def _assign_slice(xp: Any, x: Array, begin: Array, end: Array, strides: Array, part: Array, **masks: int) -> Any:
    result = xp.array(x)
    result[numpy_index(begin, end, strides, masks)] = part
    return result


register(OpDef(
    "StridedSliceAssign", (ref("ref"), *_BOUNDS, "value"), _assigned_shape, _assign_slice, attrs=_MASKS,
    output_names=("output_ref",), allocates=True,
    other_names=(OtherName("ResourceStridedSliceAssign", output_names=()),),
))  # fmt: skip


def strided_slice(
    input_: Any,
    begin: Any,
    end: Any,
    strides: Any = None,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
    var: Any = None,
    name: str | None = None,
) -> Tensor:
    """The general form of `x[...]`. With `var`, the result has an `assign` method that writes to that slice."""
    if strides is None:
        with graph_of([input_]).as_default():
            strides = casts.cast(constants.ones_like(begin), declared_dtype(begin) or "int32")
    values = (begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)
    masks: dict[str, Any] = dict(zip(_MASKS, map(as_int, values), strict=True))
    if var is None:
        part = apply("StridedSlice", input_, begin, end, strides, name=name, **masks)
        part.assign = _refuse_assignment  # type: ignore[attr-defined]
        return part
    op = create("StridedSlice", input_, begin, end, strides, name=name, **masks)
    bounds, default_name = op.inputs[1:], f"{op.name}/_assign/"

    def assign(val: Any, name: str | None = None) -> Tensor:
        return apply("StridedSliceAssign", var, *bounds, val, name=name or default_name, **masks)

    op.outputs[0].assign = assign  # type: ignore[attr-defined]
    return op.outputs[0]


def _refuse_assignment(val: Any, name: str | None = None) -> NoReturn:
    raise ValueError(
        "Sliced assignment is only supported for variables. For a tensor, use tf.tensor_scatter_nd_update."
    )


def getitem(x: TensorLike, key: Any) -> Tensor:
    """`x[key]`: integers, slices, `...` and `None` as in NumPy, or one Boolean mask."""
    x, key = convert_custom(x), convert_custom(key)
    if isinstance(key, bool) or (isinstance(key, TensorLike | np.ndarray) and key.dtype == bool):
        return gathering.boolean_mask(x, key)
    rows, masks = [], dict.fromkeys(_MASKS, 0)
    for position, item in enumerate(key if isinstance(key, tuple | list) else [key]):
        row, flags = _encode(item)
        rows.append(row)
        for flag in flags:
            masks[flag] |= 1 << position
    with name_scope(None, "strided_slice", [x]) as scope:
        leader = next((bound.dtype for row in rows for bound in row if type(bound) is not int), dtypes.int32)
        begin, end, strides = (convert([row[part] for row in rows], leader.base_dtype, "stack") for part in range(3))
        var = x if x._is_mutable else None
        return strided_slice(x, begin, end, strides, **masks, var=var, name=scope)


def _encode(item: Any) -> tuple[tuple[Any, Any, Any], list[str]]:
    """One entry of an index as (begin, end, stride), and the masks that it sets."""
    if item is ... or item is None:
        return (0, 0, 1), ["new_axis_mask" if item is None else "ellipsis_mask"]
    if not isinstance(item, builtins.slice):
        position = _bound(item)
        return (position, position + 1, 1), ["shrink_axis_mask"]
    start, stop, step = (
        default if part is None else _bound(part) for part, default in ((item.start, 0), (item.stop, 0), (item.step, 1))
    )
    return (start, stop, step), ["begin_mask"] * (item.start is None) + ["end_mask"] * (item.stop is None)


def _bound(item: Any) -> Any:
    if is_tensor_like(item):
        item = convert_custom(item)
        if item.dtype.is_integer and not convert(item)._dims:
            return item
    elif np.ndim(item) == 0 and hasattr(item, "__index__"):
        return max(min(as_int(item), 2**31 - 2), 1 - 2**31)  # `sys.maxsize` is a common way to say "to the end"
    raise TypeError(
        "Only integers, slices (`:`), ellipsis (`...`), tf.newaxis (`None`) and scalar integer tensors are valid "
        f"indices, got {item!r}. To pick several rows, use tf.gather."
    )


def _block_shape(x: Static, begin: Static, size: Static) -> Dims:
    ranks = {with_rank(begin, 1, "begin")[0], with_rank(size, 1, "size")[0], x.rank} - {None}
    if len(ranks) > 1:
        raise Refusal(f"needs a begin and a size per axis of {x}, but got shapes {begin} and {size}")
    if (unknown := unknown_sizes(next(iter(ranks), None))) is None:
        return None
    result = []
    for whole, start, length in zip(
        x.dims or unknown, begin.entries() or unknown, size.entries() or unknown, strict=True
    ):
        first, count = start or 0, length or 0
        if first < 0 or count < -1 or (whole is not None and first + max(count, 0) > whole):
            raise Refusal(f"cannot take sizes {show(size.entries())} at {show(begin.entries())} from {x}")
        result.append(length if length != -1 else None if whole is None or start is None else whole - start)
    return tuple(result)


def _block(xp: Any, x: Any, begin: Array, size: Array) -> Any:
    pairs = zip(begin.tolist(), size.tolist(), strict=True)
    return x[(*(builtins.slice(start, None if length < 0 else start + length) for start, length in pairs), ...)]


def _block_gradient(op: Operation, upstream: Tensor) -> Gradients:
    x, begin, _ = op.inputs
    after = shapes.shape(x, out_type=begin.dtype) - shapes.shape(op.outputs[0], out_type=begin.dtype) - begin
    return joining.pad(upstream, joining.stack([begin, after], axis=1)), None, None


register(OpDef(
    "Slice", ("input", setting("begin", "Index"), setting("size", "Index")), _block_shape, _block,
    gradient=_block_gradient, moves_data=True,
    batch=batch_rules.first_input(lambda op: list(map(batch_rules.first_entry, op.inputs[1:])) == [0, -1]),
))  # fmt: skip


def slice(input_: Any, begin: Any, size: Any, name: str | None = None) -> Tensor:
    """The block of shape `size` that starts at `begin`. A size of -1 takes the rest of that axis."""
    return apply("Slice", input_, begin, size, name=name)
