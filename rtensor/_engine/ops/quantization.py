"""Rounding as if to a few bits, which stored graphs that were trained for small integers have."""

from __future__ import annotations

import functools
from typing import Any

from rtensor._engine.core import attr
from rtensor._engine.core.dtypes import float32
from rtensor._engine.core.opdef import Input, OpDef, register
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import arithmetic, dependencies, elementary
from rtensor._engine.ops.build import apply, convert
from rtensor._engine.ops.clipping import clip_by_value


def _quantized(x: Tensor, low: Tensor, high: Tensor, num_bits: int, narrow_range: bool) -> Tensor:
    """`x` rounded to steps that span a range, which is shifted to put 0 on a step. Gradients pass the rounding by."""
    if not 2 <= num_bits <= 16:
        raise ValueError(f"num_bits must be from 2 to 16, not {num_bits}.")
    first, last = float(narrow_range), 2.0**num_bits - 1
    step = (high - low) / (last - first)
    zero = elementary.floor(clip_by_value(first - arithmetic.div_no_nan(low, step), first, last) + 0.5)
    start = (first - zero) * step
    clipped = clip_by_value(x, start, (last - zero) * step)
    rounded = elementary.floor(arithmetic.div_no_nan(clipped - start, step) + 0.5) * step + start
    result: Tensor = dependencies.stop_gradient(rounded) + (clipped - dependencies.stop_gradient(clipped))
    return result


_STEPS = {"num_bits": attr.int(8), "narrow_range": attr.bool(False)}
_INPUTS = tuple(Input(name, float32) for name in ("inputs", "min", "max"))
_record = functools.partial(OpDef, outputs=(float32,), output_names=("outputs",))

register(_record("FakeQuantWithMinMaxVars", _INPUTS, attrs=_STEPS, decompose=_quantized))
register(_record("FakeQuantWithMinMaxVarsPerChannel", _INPUTS, attrs=_STEPS, decompose=_quantized))
register(_record(
    "FakeQuantWithMinMaxArgs", _INPUTS[:1], attrs={"min": attr.float(-6.0), "max": attr.float(6.0), **_STEPS},
    decompose=lambda x, min, max, **steps: _quantized(x, convert(min, float32), convert(max, float32), **steps),
))  # fmt: skip


def fake_quant_with_min_max_args(
    inputs: Any, min: float = -6, max: float = 6, num_bits: int = 8, narrow_range: bool = False, name: str | None = None
) -> Tensor:
    """The inputs, rounded to `2 ** num_bits` levels that span about `min` to `max` and include 0."""
    steps: dict[str, Any] = {"num_bits": num_bits, "narrow_range": narrow_range}
    return apply("FakeQuantWithMinMaxArgs", inputs, name=name, min=float(min), max=float(max), **steps)


def fake_quant_with_min_max_vars(
    inputs: Any, min: Any, max: Any, num_bits: int = 8, narrow_range: bool = False, name: str | None = None
) -> Tensor:
    """`fake_quant_with_min_max_args`, with scalar tensors for the range."""
    return apply("FakeQuantWithMinMaxVars", inputs, min, max, name=name, num_bits=num_bits, narrow_range=narrow_range)


def fake_quant_with_min_max_vars_per_channel(
    inputs: Any, min: Any, max: Any, num_bits: int = 8, narrow_range: bool = False, name: str | None = None
) -> Tensor:
    """`fake_quant_with_min_max_args`, with a range for each entry of the last axis."""
    steps: dict[str, Any] = {"num_bits": num_bits, "narrow_range": narrow_range}
    return apply("FakeQuantWithMinMaxVarsPerChannel", inputs, min, max, name=name, **steps)
