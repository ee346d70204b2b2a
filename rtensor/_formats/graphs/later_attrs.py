"""The attrs that TensorFlow 2 added to older ops, and that change a result. No record declares them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from rtensor._engine.core import dtypes
from rtensor._formats.graphs.op_types import Lacking

_TENSOR_SCATTERS = "TensorScatterAdd TensorScatterMax TensorScatterMin TensorScatterSub TensorScatterUpdate"
_REAL_TRANSFORMS = "IRFFT IRFFT2D IRFFT3D RFFT RFFT2D RFFT3D"
#: For each attr: the value at which the op does what it always did, and the types that have gained it.
_ADDED: dict[str, tuple[Any, str]] = {
    "axis": (-1, "Dequantize QuantizeV2 QuantizeAndDequantizeV2"),
    "bad_indices_policy": ("", f"GatherNd ScatterNd {_TENSOR_SCATTERS}"),
    "blank_index": (-1, "CTCGreedyDecoder"),
    "dtype": (dtypes.float32, "Dequantize"),
    "ensure_minimum_range": (0.009999999776482582, "QuantizeV2"),
    "explicit_paddings": ((), "DepthwiseConv2dNativeBackpropFilter DepthwiseConv2dNativeBackpropInput MaxPoolGrad"),
    "multiply_linear_by_lr": (False, "ApplyFtrl ApplyFtrlV2 SparseApplyFtrl SparseApplyFtrlV2"),
    "narrow_range": (False, "Dequantize QuantizeV2"),
    "perturb_singular": (False, "TridiagonalSolve"),
    "Treal": (dtypes.float32, _REAL_TRANSFORMS),
}
_BY_TYPE: dict[str, dict[str, Any]] = {}
for _name, (_neutral, _types) in _ADDED.items():
    for _type in _types.split():
        _BY_TYPE.setdefault(_type, {})[_name] = _neutral


def check(op_type: str, attrs: Mapping[str, Any]) -> None:
    """Refuse a node whose op would give another result here, since it would pass over one of its attrs."""
    added = _BY_TYPE.get(op_type, {})
    if op_type == "FusedBatchNormV3" and attrs.get("is_training", True):
        added = {"exponential_avg_factor": 1.0}
    for name, neutral in added.items():
        value = attrs.get(name, neutral)
        if value != neutral and not (name == "bad_indices_policy" and value in ("DEFAULT", "ERROR")):
            raise Lacking(f"has {name}={getattr(value, 'name', value)}, which rtensor does not support")
