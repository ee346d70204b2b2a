"""Which ops treat each row by itself, so that they give the same on shards as on all the rows together.

A rule takes an op of one shard, whose shapes are known. Rows are always along the first axis.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rtensor._engine.core.operation import Operation
from rtensor._engine.core.tensor import Tensor

REDUCTIONS = frozenset({"All", "Any", "Max", "Mean", "Min", "Prod", "Sum"})
#: These make rows out of a shape.
GENERATORS = frozenset({"BroadcastTo", "Fill", "RandomStandardNormal", "RandomUniform", "Tile", "TruncatedNormal"})

_ELEMENTWISE = frozenset({
    "AddN", "Betainc", "BiasAdd", "BroadcastTo", "Cast", "CheckNumerics", "Digamma", "EnsureShape", "Erf", "Erfc",
    "IdentityN", "Igamma", "Igammac", "Lgamma", "OnesLike", "Polygamma", "PreventGradient", "SelectV2", "Snapshot",
    "SoftmaxCrossEntropyWithLogits", "ZerosLike", "Zeta",
})  # fmt: skip
#: The first input has the rows, and the others are the same for all of them.
_BY_FIRST_INPUT = frozenset({
    "AvgPool", "Conv2D", "DepthToSpace", "DepthwiseConv2dNative", "LRN", "MaxPool", "Reshape", "ResizeBilinear",
    "ResizeNearestNeighbor", "SpaceToDepth", "Squeeze",
})  # fmt: skip
_BY_ALL_INPUTS = frozenset({"Assert", "InTopKV2", "Select", "SparseSoftmaxCrossEntropyWithLogits"})


def _spares_rows(axes: Any, rank: int | None) -> bool:
    """Whether these axes are known, and the first is not among them."""
    if axes is None:
        return False
    return all(axis > 0 or (rank is not None and -rank < axis < 0) for axis in np.ravel(axes))


def _axis_in(slot: int, data: int = 0, added: int = 0) -> Callable[[Operation], bool]:
    def rule(op: Operation) -> bool:
        rank = op.inputs[data]._static.rank
        return _spares_rows(op.inputs[slot]._static.value, None if rank is None else rank + added)

    return rule


def _first(tensor: Tensor) -> object:
    known = tensor._static.partial if tensor._static.value is None else tensor._static.value
    return None if known is None else known[0].tolist() if known.ndim > 1 else known[0]


def _takes_all_rows(op: Operation) -> bool:
    masks = op._attrs
    if masks["ellipsis_mask"] & 1:
        rank, begin = op.inputs[0]._static.rank, op.inputs[1]._static.value
        return rank is not None and begin is not None and rank >= len(begin) - masks["new_axis_mask"].bit_count()
    is_open = (masks["begin_mask"] & 1 or _first(op.inputs[1]) == 0) and masks["end_mask"] & 1
    return bool(is_open and not (masks["new_axis_mask"] | masks["shrink_axis_mask"]) & 1 and _first(op.inputs[3]) == 1)


def _on_last_axis(op: Operation) -> bool:
    return _spares_rows(-1, op.inputs[0]._static.rank)


_RULES: dict[str, Callable[[Operation], bool]] = {
    **dict.fromkeys([*REDUCTIONS, "ArgMax", "ArgMin", "Cumprod", "Cumsum", "ReverseV2"], _axis_in(1)),
    **dict.fromkeys(["LogSoftmax", "Softmax", "TopKV2"], _on_last_axis),
    **dict.fromkeys(["MirrorPad", "Pad", "PadV2"], lambda op: _first(op.inputs[1]) == [0, 0]),
    "ConcatV2": _axis_in(-1),
    "ExpandDims": _axis_in(1, added=1),
    "FusedBatchNormV3": lambda op: not op._attrs["is_training"],
    "MatMul": lambda op: not op._attrs["transpose_a"],
    "OneHot": lambda op: op._attrs["axis"] != 0,
    "Pack": lambda op: _spares_rows(op._attrs["axis"], op.outputs[0]._static.rank),
    "Slice": lambda op: _first(op.inputs[1]) == 0 and _first(op.inputs[2]) == -1,
    "Split": _axis_in(0, data=1),
    "SplitV": _axis_in(2),
    "StridedSlice": _takes_all_rows,
    "Tile": lambda op: _first(op.inputs[1]) == 1,
    "Transpose": lambda op: _first(op.inputs[1]) == 0,
    "Unpack": lambda op: _spares_rows(op._attrs["axis"], op.inputs[0]._static.rank),
}


def keeps_rows_apart(op: Operation, has_rows: Sequence[bool]) -> bool:
    """`has_rows` says which of the op's inputs have."""
    if op._definition.scalar or op._definition.aliases_input or op.type in _ELEMENTWISE | {"BatchMatMulV2"}:
        rank = op.outputs[-1]._static.rank
        ranks = {x._static.rank for x, is_rows in zip(op.inputs, has_rows, strict=True) if is_rows} - {None}
        is_batched = op.type != "BatchMatMulV2" or (rank or 0) > 2
        return is_batched and len(ranks | {rank} - {None}) <= 1  # [n] with [n, 1] would pair every row with every other
    if op.type in _BY_ALL_INPUTS:
        return True
    if op.type == "GatherV2":
        picks_rows = op.inputs[2]._static.value == 0
        return not has_rows[0] and picks_rows if has_rows[1] else _axis_in(2)(op)
    if op.type not in ("ConcatV2", "Pack", "Split") and any(has_rows[1:]):
        return False
    return op.type in _BY_FIRST_INPUT or (op.type in _RULES and _RULES[op.type](op))


def reduces_rows(op: Operation, has_rows: Sequence[bool]) -> bool:
    """Whether the op's result on all the rows can be put together from its results on the shards."""
    if op.type == "MatMul":
        return all(has_rows) and op._attrs["transpose_a"] and not op._attrs["transpose_b"]
    if op.type == "UnsortedSegmentSum":
        return has_rows[0] and has_rows[1]
    if op.type not in REDUCTIONS:
        return op.type == "L2Loss"
    axes, rank = op.inputs[1], op.inputs[0]._static.rank
    if axes._static.value is None:  # all the axes, of a tensor of unknown rank
        return bool(axes.op.type == "Range" and axes.op.inputs[0]._static.value == 0)
    return any(axis == 0 or -axis == rank for axis in axes._static.value.flat)
