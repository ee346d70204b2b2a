"""The op types that files spell otherwise than rtensor does: older ones, and those on resource variables.

A respelling takes a node's input tensors and attrs, and gives the type and the arguments of the op that takes its
place. It may change the attrs, and add ops of its own.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from rtensor._engine.core.opdef import REGISTRY
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import shapes
from rtensor._engine.ops.build import apply

Attrs: TypeAlias = dict[str, Any]
Respelling: TypeAlias = Callable[[Sequence[Tensor], Attrs], tuple[str, Sequence[Any]]]

#: Types that differ only in name.
_RENAMED = {
    "AssignAddVariableOp": "AssignAdd",
    "AssignSubVariableOp": "AssignSub",
    "BatchMatMul": "BatchMatMulV2",
    "BiasAddV1": "BiasAdd",
    "FusedBatchNorm": "FusedBatchNormV3",
    "FusedBatchNormV2": "FusedBatchNormV3",
    "ExperimentalCSVDataset": "CSVDataset",
    "ExperimentalIgnoreErrorsDataset": "IgnoreErrorsDataset",
    "ExperimentalUnbatchDataset": "UnbatchDataset",
    "Iterator": "IteratorV2",
    "IteratorFromStringHandle": "IteratorFromStringHandleV2",
    "Inv": "Reciprocal",
    "InvGrad": "ReciprocalGrad",
    "Mod": "TruncateMod",
    "PlaceholderV2": "Placeholder",
    "RefIdentity": "Identity",
    "VarHandleOp": "VariableV2",
    "VarIsInitializedOp": "IsVariableInitialized",
    "VariableShape": "Shape",
}
_ON_RESOURCE = re.compile(r"Resource((?:Sparse)?Apply\w+|Scatter\w+|CountUpTo|GatherNd|StridedSliceAssign)")


def _to(op_type: str, arguments: Callable[..., Sequence[Any]], *dropped: str) -> Respelling:
    """`arguments` takes the inputs, and the `dropped` attrs that the node has as keywords. The new op has none."""

    def respell(inputs: Sequence[Tensor], attrs: Attrs) -> tuple[str, Sequence[Any]]:
        return op_type, arguments(*inputs, **{name: attrs.pop(name) for name in dropped if name in attrs})

    return respell


def _variable(inputs: Sequence[Tensor], attrs: Attrs) -> tuple[str, Sequence[Any]]:
    attrs["shape"] = attrs.get("shape") or None  # this op could not tell a scalar from an unknown shape
    return "VariableV2", inputs


def _assign_variable(inputs: Sequence[Tensor], attrs: Attrs) -> tuple[str, Sequence[Any]]:
    attrs["validate_shape"] = inputs[0].shape.is_fully_defined()
    return "Assign", inputs


def _restore_slice(inputs: Sequence[Tensor], attrs: Attrs) -> tuple[str, Sequence[Any]]:
    attrs.pop("preferred_shard", None)
    attrs["dtypes"] = (attrs.pop("dt"),)
    path, name, part, *_ = *inputs, ""
    return "RestoreV2", (path, shapes.reshape(name, [1]), shapes.reshape(part, [1]))


def _div(inputs: Sequence[Tensor], attrs: Attrs) -> tuple[str, Sequence[Any]]:
    return "TruncateDiv" if inputs[0].dtype.is_integer else "RealDiv", inputs


def _shuffled(dataset: Tensor, size: Tensor, seed: Tensor, seed2: Tensor, count: Tensor) -> Sequence[Tensor]:
    return apply("ShuffleDataset", dataset, size, seed, seed2), count


_RESPELLINGS: dict[str, Respelling] = {
    "AccumulateNV2": _to("AddN", lambda *terms, **dropped: terms, "shape"),
    "AssignVariableOp": _assign_variable,
    "BatchDataset": _to("BatchDatasetV2", lambda *inputs: (*inputs, False)),
    "Concat": _to("ConcatV2", lambda axis, *parts: (*parts, axis)),
    "DisableCopyOnRead": _to("NoOp", lambda variable: ()),
    "Div": _div,
    "FixedLengthRecordDataset": _to("FixedLengthRecordDatasetV2", lambda *inputs: (*inputs, "")),
    "FusedBatchNormGrad": _to("FusedBatchNormGradV3", lambda *inputs: (*inputs, 0.0)),
    "FusedBatchNormGradV2": _to("FusedBatchNormGradV3", lambda *inputs: (*inputs, 0.0)),
    "Gather": _to("GatherV2", lambda params, indices, **dropped: (params, indices, 0), "validate_indices"),
    "InTopK": _to("InTopKV2", lambda predictions, targets, k: (predictions, targets, k), "k"),
    "NonMaxSuppression": _to(
        "NonMaxSuppressionV3", lambda *inputs, iou_threshold=0.5: (*inputs, iou_threshold, -math.inf), "iou_threshold"
    ),
    "NonMaxSuppressionV2": _to("NonMaxSuppressionV3", lambda *inputs: (*inputs, -math.inf)),
    "PaddedBatchDataset": _to("PaddedBatchDatasetV2", lambda *inputs: (*inputs, False)),
    "ReadVariableOp": _to("Snapshot", lambda variable: (variable,)),
    "ResourceGather": _to("GatherV2", lambda params, indices, **dropped: (params, indices, 0), "validate_indices"),
    "Restore": _restore_slice,
    "RestoreSlice": _restore_slice,
    "ShuffleAndRepeatDataset": _to("RepeatDataset", _shuffled),
    "ExperimentalShuffleAndRepeatDataset": _to("RepeatDataset", _shuffled),
    "TopK": _to("TopKV2", lambda x, k: (x, k), "k"),
    "Variable": _variable,
}

TYPES = frozenset({*_RENAMED, *_RESPELLINGS})


def respelling(op_type: str) -> Respelling | None:
    """How to build a node of this type, or `None` if rtensor cannot."""
    if op_type in _RESPELLINGS:
        return _RESPELLINGS[op_type]
    match = _ON_RESOURCE.fullmatch(op_type)
    ours = match[1] if match else _RENAMED.get(op_type, op_type)
    return (lambda inputs, attrs: (ours, inputs)) if REGISTRY.find(ours) else None
