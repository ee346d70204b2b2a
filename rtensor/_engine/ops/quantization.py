"""Rounding as if to a few bits, which stored graphs that were trained for small integers have."""

from __future__ import annotations

import functools
import math
from typing import Any, NamedTuple

from rtensor._engine.core import attr
from rtensor._engine.core.dtypes import FLOAT, float32
from rtensor._engine.core.opdef import Input, OpDef, register
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import one_of
from rtensor._engine.ops import arithmetic, constants, dependencies, elementary, logic, reductions, shapes
from rtensor._engine.ops.build import apply, convert
from rtensor._engine.ops.clipping import clip_by_value


class RangeGradients(NamedTuple):
    backprops_wrt_input: Tensor
    backprop_wrt_min: Tensor
    backprop_wrt_max: Tensor


def _with_gradient_of(value: Any, source: Any) -> Tensor:
    result: Tensor = dependencies.stop_gradient(value) + (source - dependencies.stop_gradient(source))
    return result


def _levels(low: Any, high: Any, num_bits: int, narrow_range: bool) -> tuple[Tensor, Tensor, Tensor]:
    """The ends of the range, shifted to put 0 on a level, and the distance between levels."""
    if not 2 <= num_bits <= 16:
        raise ValueError(f"num_bits must be from 2 to 16, not {num_bits}.")
    low, high, first, last = convert(low, float32), convert(high, float32), float(narrow_range), 2.0**num_bits - 1
    step = (high - low) / (last - first)
    zero = elementary.floor(clip_by_value(first - arithmetic.div_no_nan(low, step), first, last) + 0.5)
    return _with_gradient_of((first - zero) * step, low), _with_gradient_of((last - zero) * step, high), step


def _quantized(x: Tensor, low: Any, high: Any, num_bits: int, narrow_range: bool) -> Tensor:
    """`x` rounded to the levels. Gradients pass the rounding and the shift by."""
    start, end, step = _levels(low, high, num_bits, narrow_range)
    clipped = clip_by_value(x, start, end)
    return _with_gradient_of(
        elementary.floor(arithmetic.div_no_nan(clipped - start, step) + 0.5) * step + start, clipped
    )


def _symmetric(
    x: Tensor, low: Tensor, high: Tensor, signed_input: bool, num_bits: int, range_given: bool, round_mode: str,
    narrow_range: bool,
) -> Tensor:  # fmt: skip
    """`x` rounded to multiples of the smallest step at which the integers cover its range."""
    if not 0 < num_bits < 62:
        raise ValueError(f"num_bits must be from 1 to 61, not {num_bits}.")
    last = 2.0 ** (num_bits - signed_input) - 1
    first = -last - (not narrow_range) if signed_input else 0.0
    low, high = (low, high) if range_given else (reductions.reduce_min(x), reductions.reduce_max(x))
    step = arithmetic.maximum(arithmetic.maximum(high / last, low / first if first else 0), 0)
    steps = clip_by_value(arithmetic.div_no_nan(x, step), first if range_given else -math.inf, last)
    is_even = one_of("round_mode", round_mode, "HALF_TO_EVEN", "HALF_UP") == "HALF_TO_EVEN"
    return _with_gradient_of((elementary.rint(steps) if is_even else elementary.floor(steps + 0.5)) * step, x)


_STEPS = {"num_bits": attr.int(8), "narrow_range": attr.bool(False)}
_INPUTS = tuple(Input(name, float32) for name in ("inputs", "min", "max"))
_record = functools.partial(OpDef, outputs=(float32,), output_names=("outputs",))

register(_record("FakeQuantWithMinMaxVars", _INPUTS, attrs=_STEPS, decompose=_quantized))
register(_record("FakeQuantWithMinMaxVarsPerChannel", _INPUTS, attrs=_STEPS, decompose=_quantized))
register(_record(
    "FakeQuantWithMinMaxArgs", _INPUTS[:1], attrs={"min": attr.float(-6.0), "max": attr.float(6.0), **_STEPS},
    decompose=lambda x, min, max, **steps: _quantized(x, min, max, **steps),
))  # fmt: skip
register(OpDef(
    "QuantizeAndDequantizeV2", ("input", "input_min", "input_max"), dtypes=FLOAT, decompose=_symmetric,
    attrs={
        "signed_input": attr.bool(True), "num_bits": attr.int(8), "range_given": attr.bool(False),
        "round_mode": attr.string("HALF_TO_EVEN"), "narrow_range": attr.bool(False),
    },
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


def _gradients(upstream: Any, inputs: Any, *levels: Any, is_per_channel: bool = False) -> RangeGradients:
    upstream, x, (start, end, _) = convert(upstream, float32), convert(inputs, float32), _levels(*levels)
    axes = constants.range(shapes.rank(x) - int(is_per_channel))
    below, above = (reductions.reduce_sum(logic.where_v2(side, upstream, 0.0), axes) for side in (x < start, x > end))
    return RangeGradients(logic.where_v2((x >= start) & (x <= end), upstream, 0.0), below, above)


def fake_quant_with_min_max_args_gradient(
    gradients: Any,
    inputs: Any,
    min: float = -6,
    max: float = 6,
    num_bits: int = 8,
    narrow_range: bool = False,
    name: str | None = None,
) -> Tensor:
    """`gradients` where the inputs are in range, and elsewhere 0."""
    with name_scope(name, "FakeQuantWithMinMaxArgsGradient", [gradients, inputs]):
        return _gradients(gradients, inputs, min, max, num_bits, narrow_range)[0]


def fake_quant_with_min_max_vars_gradient(
    gradients: Any,
    inputs: Any,
    min: Any,
    max: Any,
    num_bits: int = 8,
    narrow_range: bool = False,
    name: str | None = None,
) -> RangeGradients:
    """`gradients` where the inputs are in range, and their sums below it and above it."""
    with name_scope(name, "FakeQuantWithMinMaxVarsGradient", [gradients, inputs]):
        return _gradients(gradients, inputs, min, max, num_bits, narrow_range)


def fake_quant_with_min_max_vars_per_channel_gradient(
    gradients: Any,
    inputs: Any,
    min: Any,
    max: Any,
    num_bits: int = 8,
    narrow_range: bool = False,
    name: str | None = None,
) -> RangeGradients:
    """`fake_quant_with_min_max_vars_gradient`, with a range for each entry of the last axis."""
    with name_scope(name, "FakeQuantWithMinMaxVarsPerChannelGradient", [gradients, inputs]):
        return _gradients(gradients, inputs, min, max, num_bits, narrow_range, is_per_channel=True)


def quantize_and_dequantize(
    input: Any,
    input_min: Any,
    input_max: Any,
    signed_input: bool = True,
    num_bits: int = 8,
    range_given: bool = False,
    round_mode: str = "HALF_TO_EVEN",
    name: str | None = None,
    narrow_range: bool = False,
) -> Tensor:
    """The input, rounded to multiples of a step with which `num_bits` cover its own range, or the one given."""
    return apply(
        "QuantizeAndDequantizeV2", input, input_min, input_max, name=name, signed_input=signed_input, num_bits=num_bits,
        range_given=range_given, round_mode=round_mode, narrow_range=narrow_range,
    )  # fmt: skip
