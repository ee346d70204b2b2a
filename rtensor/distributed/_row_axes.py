"""Where one op puts the rows of its inputs. The batch rules know of the first axis, and this adds the others.

A list of tensors counts as its stack: axis 0 is the position in the list.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.inference import output_shapes
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.static import Static
from rtensor._engine.ops.batch_rules import ELEMENTWISE, rule_of

#: For each input of an op, the axis of its rows, if it has any.
Axes: TypeAlias = Sequence[int | None]

#: A number of rows that no shape has by itself, so that it can be followed through a shape rule.
_MARK = 2**31 - 1
#: Ops that keep rows apart if they leave the size of that axis alone.
_RESIZING = frozenset({
    "AddN", "ArgMax", "ArgMin", "BiasAdd", "ConcatV2", "ExpandDims", "Multinomial", "OneHot", "Pack", "Pad", "PadV2",
    "Select", "SelectV2", "Split", "SplitV", "Squeeze", "Tile", "Transpose", "Unpack",
})  # fmt: skip
#: What an op on lists adds to the axis of each input.
_LIST_SHIFTS = {
    "TensorListFromTensor": (0,), "TensorListStack": (0,), "TensorListResize": (0,), "TensorListGather": (0,),
    "TensorListGetItem": (-1,), "TensorListSetItem": (0, None, 1), "TensorListScatterIntoExistingList": (0, 0),
}  # fmt: skip
TRANSPOSED_CONVOLUTIONS = frozenset({"Conv2DBackpropInput", "Conv3DBackpropInputV2"})
_WHOLE_LIST = frozenset({"TensorListFromTensor", "TensorListStack", "TensorListResize"})


def reduces_rows(op: Operation, axes: Axes) -> bool:
    if op._definition.reduction and axes[0] and (reduced := _listed_axes(op)) is not None:
        return axes[0] in reduced
    is_first = not any(axes) or len(op.inputs) == 1 or op._definition.reduction is not None
    return is_first and rule_of(op).reduces_rows(op, [axis is not None for axis in axes])


def axis_after(op: Operation, axes: Axes) -> int | None:
    """The axis of the rows in the op's output, or `None` if it may mix them."""
    if op.type in _LIST_SHIFTS:
        return _after_list_op(op, axes)
    if op._definition.aliases_input or op._definition.takes_snapshot:
        return axes[0]
    if op.type == "ReverseSequence":
        return axes[0] if list(axes) == [op._attrs["batch_dim"], 0] else None
    if op.type in TRANSPOSED_CONVOLUTIONS:
        return 0 if list(axes) == [None, None, 0] else None
    if op.type == "GatherV2" and op._attrs["batch_dims"]:
        return 0 if op._attrs["batch_dims"] > 0 and list(axes[:2]) == [0, 0] else None
    if not any(axes) and rule_of(op).keeps_rows_apart(op, [axis is not None for axis in axes]):
        return 0
    return _marked_axis(op, axes) if _only_resizes(op, axes) else None


def _after_list_op(op: Operation, axes: Axes) -> int | None:
    found = set()
    for axis, shift in zip(axes, [*_LIST_SHIFTS[op.type], None, None], strict=False):
        if axis is not None:
            picks_rows = axis == 0 and shift != 1 and op.type not in _WHOLE_LIST
            found.add(None if shift is None or picks_rows else axis + shift)
    return found.pop() if len(found) == 1 else None


def _listed_axes(op: Operation) -> list[int] | None:
    """Those in the op's second input, counted from the front."""
    listed, rank = op.inputs[1]._static.value, op.inputs[0]._static.rank
    return None if listed is None or not rank else (np.ravel(listed) % rank).tolist()


def _only_resizes(op: Operation, axes: Axes) -> bool:
    """Whether the op can mix rows only by changing their number."""
    if op.type in _RESIZING or op._definition.reduction or rule_of(op) is ELEMENTWISE:
        return True
    if op.type in ("ReverseV2", "Cumsum", "Cumprod"):
        return axes[0] not in (_listed_axes(op) or axes[:1])
    if op.type in ("Softmax", "LogSoftmax"):
        return axes[0] != (op.inputs[0]._static.rank or 0) - 1
    if op.type == "StridedSlice":
        strides, leads = op.inputs[3]._static.value, bool(axes[0]) and not op._attrs["ellipsis_mask"] & 1
        return strides is not None and all(strides[1:] > 0 if leads else strides > 0)  # `[::-1]` keeps the size
    return op.type == "GatherV2" and None in axes[:2]


def _marked_axis(op: Operation, axes: Axes) -> int | None:
    inputs = []
    for x, axis in zip(op.inputs, axes, strict=True):
        if axis is None:
            inputs.append(x._static)
        elif not x._dims:
            return None
        else:
            inputs.append(Static((*x._dims[:axis], _MARK, *x._dims[axis + 1 :])))
    try:
        shapes = output_shapes(op._definition, inputs, op._definition.settings(op._attrs))
    except Refusal:
        return None
    found = [[axis for axis, size in enumerate(dims or ()) if size == _MARK] for dims in shapes]
    return found[0][0] if len(found[0]) == 1 and all(each == found[0] for each in found) else None
