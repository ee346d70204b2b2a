"""Floats as small integers that span a range, and back."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from rtensor._engine.core import attr
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dtypes import QUANTIZED_DTYPES, DType, as_dtype, float32
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import Input, OpDef, register
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import one_of
from rtensor._engine.ops.build import apply, create
from rtensor._engine.ops.shape_rules import with_rank

_MODES, _ROUNDINGS = ("MIN_COMBINED", "MIN_FIRST", "SCALED"), ("HALF_AWAY_FROM_ZERO", "HALF_TO_EVEN")
_NO_LIMIT = np.float32(np.inf)


class QuantizeV2(NamedTuple):
    output: Tensor
    output_min: Tensor
    output_max: Tensor


def _shape(x: Static, low: Static, high: Static, **attrs: Any) -> Dims:
    with_rank(low, 0, "min_range"), with_rank(high, 0, "max_range")
    return x.dims


def _rounded(x: Any) -> Any:
    return np.trunc(x + np.copysign(0.5, x, dtype=np.float64))


def _quantize(xp: Any, x: Array, low: Any, high: Any, T: DType, mode: str, round_mode: str) -> list[Any]:
    if high < low:
        raise Refusal(f"needs a min_range up to its max_range, but got {low} and {high}")
    if round_mode == "HALF_TO_EVEN" and mode != "SCALED":
        raise Refusal(f"rounds half to even only in the mode SCALED, not in {mode}")
    # The range must hold 0, and must not be empty.
    margin, low = np.float32(max(1, abs(low), abs(high)) / 100), np.minimum(low, 0)
    high = np.maximum(np.maximum(high, low + margin), 0)
    scale: Any = np.float32((T.max - T.min) / (high - low))
    if mode == "MIN_COMBINED":
        steps = _rounded((x.clip(low, high) - low) * scale + np.float32(T.min))
    elif mode == "MIN_FIRST":
        steps = _rounded(x * scale) - _rounded(low * scale) + T.min
    else:
        ends = (T.min, low), (T.max, high)
        scale = min(np.float32(end) / side if end * side > 0 else _NO_LIMIT for end, side in ends)
        low, high = np.float32(T.min) / scale, np.float32(T.max) / scale
        steps = (np.rint if round_mode == "HALF_TO_EVEN" else _rounded)(x * scale)
    integers = np.asarray(np.clip(steps, T.min, T.max, dtype=np.float64), T._numpy[0])
    return [integers.view(T._numpy), np.float32(low), np.float32(high)]


def _dequantize(xp: Any, x: Array, low: Any, high: Any, mode: str) -> Any:
    dtype = as_dtype(x.dtype)
    steps, step = x[dtype.name].astype(np.float64), (high - low) / np.float32(dtype.max - dtype.min)
    if mode == "SCALED":
        return np.float32(steps * max(high / dtype.max, low / dtype.min if dtype.min else -np.inf))
    start = _rounded(low / step) * step if mode == "MIN_FIRST" and step else low
    return np.float32((steps - dtype.min) * step + start)


_RANGE, _MODE = (Input("min_range", float32), Input("max_range", float32)), attr.string.among(_MODES)(_MODES[0])
register(OpDef(
    "QuantizeV2", (Input("input", float32), *_RANGE), lambda *inputs, **attrs: [_shape(*inputs), (), ()], _quantize,
    ("T", float32, float32), output_names=QuantizeV2._fields, allocates=True,
    attrs={
        "T": attr.type.among(QUANTIZED_DTYPES), "mode": _MODE,
        "round_mode": attr.string.among(_ROUNDINGS)(_ROUNDINGS[0]),
    },
))  # fmt: skip
register(OpDef("Dequantize", ("input", *_RANGE), _shape, _dequantize, (float32,), QUANTIZED_DTYPES, {"mode": _MODE}))


def quantize(
    input: Any,
    min_range: Any,
    max_range: Any,
    T: Any,
    mode: str = "MIN_COMBINED",
    round_mode: str = "HALF_AWAY_FROM_ZERO",
    name: str | None = None,
) -> QuantizeV2:
    """The input in a quantized dtype, and the range that this spans, which may be wider than the one given."""
    if as_dtype(T) not in QUANTIZED_DTYPES:
        raise TypeError(f"T must be a quantized dtype, such as tf.quint8, not {as_dtype(T).name}.")
    attrs: dict[str, Any] = {
        "mode": one_of("mode", mode, *_MODES),
        "round_mode": one_of("round_mode", round_mode, *_ROUNDINGS),
    }
    return QuantizeV2(*create("QuantizeV2", input, min_range, max_range, name=name, T=as_dtype(T), **attrs).outputs)


def quantize_v2(
    input: Any,
    min_range: Any,
    max_range: Any,
    T: Any,
    mode: str = "MIN_COMBINED",
    name: str | None = None,
    round_mode: str = "HALF_AWAY_FROM_ZERO",
) -> QuantizeV2:
    """The older spelling of `quantize`."""
    return quantize(input, min_range, max_range, T, mode, round_mode, name)


def dequantize(
    input: Any, min_range: Any, max_range: Any, mode: str = "MIN_COMBINED", name: str | None = None
) -> Tensor:
    """The floats that a quantized tensor of this range stands for."""
    return apply("Dequantize", input, min_range, max_range, name=name, mode=one_of("mode", mode, *_MODES))
