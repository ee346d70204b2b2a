"""`x[i]` for an index that only the run knows, and its gradient, as ops whose shapes are known before it.

A loop over rows is full of them. As a StridedSlice, the index is a setting, and would keep the loop from compiling.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rtensor._engine.core import attr
from rtensor._engine.core.dims import is_known
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import Input, OpDef
from rtensor._engine.core.static import Array
from rtensor._engine.passes.builder import Builder
from rtensor._engine.passes.graph import Node, PlanGraph, Value

_INDICES = Input("indices", is_list=True)


def _key(dims: Sequence[int], indices: Sequence[Array], axes: Sequence[int], wraps: bool) -> tuple[Any, ...]:
    key: list[Any] = [slice(None)] * len(dims)
    for axis, index in zip(axes, indices, strict=True):
        if not -dims[axis] * wraps <= int(index) < dims[axis]:
            raise Refusal(f"got index {index}, which is out of bounds for an axis of size {dims[axis]}")
        key[axis] = int(index)
    return (*key, ...)


def _place(xp: Any, part: Array, *indices: Array, dims: tuple[int, ...], axes: tuple[int, ...], wraps: bool) -> Any:
    result = xp.zeros(dims, part.dtype)
    result[_key(dims, indices, axes, wraps)] = part
    return result


#: One scalar index for each of `axes`. If it `wraps`, a negative one counts from the end.
PICK = OpDef(
    "Pick", ("input", _INDICES), attrs={"axes": attr.ints(()), "wraps": attr.bool(False)},
    shape=lambda x, *indices, axes, wraps: tuple(size for axis, size in enumerate(x.dims) if axis not in axes),
    kernel=lambda xp, x, *indices, axes, wraps: x[_key(x.shape, indices, axes, wraps)],
)  # fmt: skip
PLACE = OpDef("Place", ("part", _INDICES), lambda *inputs, dims, axes, wraps: dims, _place, allocates=True)


def use_picks(graph: PlanGraph) -> None:
    def replace(node: Node) -> list[Value] | None:
        if node.type not in ("GatherV2", "StridedSlice", "StridedSliceGrad") or not is_known(node.outputs[0].dims):
            return None
        if not all(is_known(value.dims) for value in node.inputs):
            return None
        value = (_gathered if node.type == "GatherV2" else _sliced)(Builder(graph, node), node)
        return [value] if value else None

    graph.rewrite(replace)


def _gathered(add: Builder, node: Node) -> Value | None:
    x, index, axis = node.inputs
    if index.dims != () or not node.is_checked or not x.dims:
        return None
    axes = ((axis.static.integer() or 0) % len(x.dims),)
    return add(PICK, x, index, axes=axes, wraps=False)


def picked_axes(node: Node) -> tuple[int, ...]:
    """The axes of which a StridedSlice, or its gradient, takes one entry. None, unless it takes all of the others."""
    masks, steps = node.settings, node.inputs[3].static.entries() or ()
    axes = tuple(axis for axis in range(len(steps)) if masks["shrink_axis_mask"] >> axis & 1)
    whole_or_picked = masks["begin_mask"] & masks["end_mask"] | masks["shrink_axis_mask"]
    is_plain = whole_or_picked == 2 ** len(steps) - 1 and set(steps) == {1}
    return axes if is_plain and not (masks["ellipsis_mask"] or masks["new_axis_mask"]) else ()


def _sliced(add: Builder, node: Node) -> Value | None:
    first, begin, _, _, *part = node.inputs
    if node.is_checked or not (axes := picked_axes(node)):
        return None
    indices = [entry_of(add, begin, axis) for axis in axes]
    if not part:
        return add(PICK, first, *indices, axes=axes, wraps=True)
    dims = node.outputs[0].dims or ()
    if part[0].dims != tuple(size for axis, size in enumerate(dims) if axis not in axes):
        return None
    return add(PLACE, *part, *indices, axes=axes, wraps=True, dims=dims)


def entry_of(add: Builder, vector: Value, position: int) -> Value:
    if vector.node and vector.node.type == "Pack":
        return vector.node.inputs[position]
    return add.reshape(add.part(vector, position, 1))
