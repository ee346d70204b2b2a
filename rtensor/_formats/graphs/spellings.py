"""The few op types in files that are neither a record's own nor another name for one.

Each function takes a node's input tensors and attrs, and gives the type and the inputs of the op that takes its place.
It may change the attrs, and add ops of its own.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import shapes
from rtensor._engine.ops.build import apply

Attrs: TypeAlias = dict[str, Any]
Respelled: TypeAlias = tuple[str, Sequence[Any]]


def _restore_slice(inputs: Sequence[Tensor], attrs: Attrs) -> Respelled:
    attrs["dtypes"] = (attrs["dt"],)
    path, name, part, *_ = *inputs, ""
    return "RestoreV2", (path, shapes.reshape(name, [1]), shapes.reshape(part, [1]))


def _shuffle_and_repeat(inputs: Sequence[Tensor], attrs: Attrs) -> Respelled:
    return "RepeatDataset", (apply("ShuffleDataset", *inputs[:-1]), inputs[-1])


TYPES: dict[str, Callable[[Sequence[Tensor], Attrs], Respelled]] = {
    "DisableCopyOnRead": lambda inputs, attrs: ("NoOp", ()),
    **dict.fromkeys(["Restore", "RestoreSlice"], _restore_slice),
    **dict.fromkeys(["ShuffleAndRepeatDataset", "ExperimentalShuffleAndRepeatDataset"], _shuffle_and_repeat),
}


def respelled(op_type: str, inputs: Sequence[Tensor], attrs: Attrs) -> Respelled:
    return TYPES[op_type](inputs, attrs) if op_type in TYPES else (op_type, inputs)
