"""Learning rates that change with the global step.

Each makes TensorFlow's ops in TensorFlow's order, since seeds depend on their count; but a choice is a `where`.
"""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Sequence, Sized
from typing import Any, ParamSpec

from rtensor._engine.core import dtypes
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.conversion import is_tensor_like
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import ForeignValue
from rtensor._engine.ops import arithmetic, dependencies, elementary, logic, random
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.casts import cast

_P = ParamSpec("_P")


def _schedule(function: Callable[_P, Any]) -> Callable[_P, Any]:
    """In eager mode a rate would never change, so the result is a function that computes it afresh."""

    @functools.wraps(function)
    def scheduled(*args: _P.args, **kwargs: _P.kwargs) -> Any:
        return functools.partial(function, *args, **kwargs) if executing_eagerly() else function(*args, **kwargs)

    return scheduled


def _operands(learning_rate: Any, *others: Any) -> list[Tensor]:
    """The rate as a tensor, and the others in its dtype."""
    rate = convert(learning_rate, name="initial_learning_rate")
    if not rate.dtype.is_floating:
        raise TypeError(f"The learning rate must be a float, not {rate.dtype.base_dtype.name}.")
    return [rate, *(cast(other, rate.dtype) for other in others)]


def _periods(step: Tensor, period: Tensor, staircase: bool) -> Tensor:
    return elementary.floor(step / period) if staircase else step / period


def _cosine_plus_one(half_turns: Tensor) -> Tensor:
    return 1.0 + elementary.cos(convert(math.pi, half_turns.dtype) * half_turns)


@_schedule
def exponential_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    decay_rate: Any,
    staircase: bool = False,
    name: str | None = None,
) -> Any:
    """`learning_rate * decay_rate ** (global_step / decay_steps)`. `staircase` rounds the quotient down."""
    with name_scope(name, "ExponentialDecay", [learning_rate, global_step]) as scope:
        rate, period, factor, step = _operands(learning_rate, decay_steps, decay_rate, global_step)
        return arithmetic.multiply(rate, arithmetic.pow(factor, _periods(step, period, staircase)), scope)


def natural_exp_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    decay_rate: Any,
    staircase: bool = False,
    name: str | None = None,
) -> Any:
    """`learning_rate * exp(-decay_rate * global_step / decay_steps)`. `staircase` rounds the quotient down."""
    factor = elementary.exp(arithmetic.negative(decay_rate))
    return exponential_decay(learning_rate, global_step, decay_steps, factor, staircase, name)


@_schedule
def inverse_time_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    decay_rate: Any,
    staircase: bool = False,
    name: str | None = None,
) -> Any:
    """`learning_rate / (1 + decay_rate * global_step / decay_steps)`. `staircase` rounds the inner quotient down."""
    with name_scope(name, "InverseTimeDecay", [learning_rate, global_step]) as scope:
        rate, period, factor, step = _operands(learning_rate, decay_steps, decay_rate, global_step)
        periods = _periods(step, period, staircase)
        divisor = arithmetic.add(cast(convert(1), rate.dtype), arithmetic.multiply(factor, periods))
        return arithmetic.divide(rate, divisor, scope)


@_schedule
def polynomial_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    end_learning_rate: Any = 0.0001,
    power: Any = 1.0,
    cycle: bool = False,
    name: str | None = None,
) -> Any:
    """Falls to `end_learning_rate` at `decay_steps`, and stays; with `cycle`, it aims at the next multiple instead."""
    with name_scope(name, "PolynomialDecay", [learning_rate, global_step]) as scope:
        rate, end, power, step, period = _operands(learning_rate, end_learning_rate, power, global_step, decay_steps)
        if cycle:
            period *= arithmetic.maximum(elementary.ceil(step / period), 1)
        else:
            step = arithmetic.minimum(step, period if is_tensor_like(decay_steps) else decay_steps)
        done = step / period
        return arithmetic.add(arithmetic.multiply(rate - end, arithmetic.pow(1 - done, power)), end, scope)


@_schedule
def piecewise_constant(x: Any, boundaries: Sequence[Any], values: Sequence[Any], name: str | None = None) -> Any:
    """`values[0]` up to and including `boundaries[0]`, then `values[1]` up to `boundaries[1]`, and so on."""
    if isinstance(boundaries, ForeignValue) and not isinstance(boundaries, Sized):
        boundaries = [boundaries]  # R cannot tell a number from a vector of one
    if len(values) != len(boundaries) + 1:
        raise ValueError(f"{len(boundaries)} boundaries need {len(boundaries) + 1} values, not {len(values)}.")
    literals = [bound for bound in boundaries if not is_tensor_like(bound)]
    if any(low > high for low, high in itertools.pairwise(literals)):
        raise ValueError(f"The boundaries must be in increasing order, but are {list(boundaries)}.")
    with name_scope(name, "PiecewiseConstant", [x, *boundaries, *values]) as scope:
        x, (result, *later) = convert(x), map(convert, values)
        for given, value in zip(boundaries, later, strict=True):
            bound = convert(given, x.dtype.base_dtype if isinstance(given, ForeignValue) else None)
            pair = bound.dtype.base_dtype, x.dtype.base_dtype
            if pair[0] is not pair[1] and pair != (dtypes.int32, dtypes.int64):
                raise ValueError(f"The boundaries are {pair[0].name}, but x is {pair[1].name}.")
            if not value.dtype.is_compatible_with(result.dtype.base_dtype):
                raise ValueError(f"The values must share a dtype, but have {result.dtype.name} and {value.dtype.name}.")
            result = logic.where(x > cast(bound, x.dtype), value, result)
        return dependencies.identity(result, scope)


piecewise_constant_decay = piecewise_constant


@_schedule
def cosine_decay(
    learning_rate: Any, global_step: Any, decay_steps: Any, alpha: Any = 0.0, name: str | None = None
) -> Any:
    """Falls along half a cosine wave, to `alpha * learning_rate` at `decay_steps`, and stays."""
    with name_scope(name, "CosineDecay", [learning_rate, global_step]):
        rate, period, step = _operands(learning_rate, decay_steps, global_step)
        wave = 0.5 * _cosine_plus_one(arithmetic.minimum(step, period) / period)
        return arithmetic.multiply(rate, (1 - alpha) * wave + alpha)


@_schedule
def cosine_decay_restarts(
    learning_rate: Any,
    global_step: Any,
    first_decay_steps: Any,
    t_mul: Any = 2.0,
    m_mul: Any = 1.0,
    alpha: Any = 0.0,
    name: str | None = None,
) -> Any:
    """`cosine_decay` again and again, each time `t_mul` times as long and `m_mul` times as high."""
    with name_scope(name, "SGDRDecay", [learning_rate, global_step]) as scope:
        rate, period, alpha, t_mul, m_mul, step = _operands(
            learning_rate, first_decay_steps, alpha, t_mul, m_mul, global_step
        )
        elapsed, is_even = step / period, logic.equal(t_mul, 1)
        # Unless all are equal, the lengths of the waves form a geometric series.
        waves = logic.where(is_even, elapsed, elementary.log(1 - elapsed * (1 - t_mul)) / elementary.log(t_mul))
        restarts = elementary.floor(waves)
        length = t_mul**restarts
        start = logic.where(is_even, restarts, (1 - length) / (1 - t_mul))
        wave = 0.5 * m_mul**restarts * _cosine_plus_one((elapsed - start) / length)
        return arithmetic.multiply(rate, (1 - alpha) * wave + alpha, scope)


@_schedule
def linear_cosine_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    num_periods: Any = 0.5,
    alpha: Any = 0.0,
    beta: Any = 0.001,
    name: str | None = None,
) -> Any:
    """`learning_rate * ((alpha + line) * wave + beta)`: until `decay_steps`, the line falls from 1 to 0."""
    with name_scope(name, "LinearCosineDecay", [learning_rate, global_step]) as scope:
        rate, period, *shape, step = _operands(learning_rate, decay_steps, num_periods, alpha, beta, global_step)
        step = arithmetic.minimum(step, period)
        return arithmetic.multiply(rate, _wave_under((period - step) / period, step / period, *shape), scope)


@_schedule
def noisy_linear_cosine_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    initial_variance: Any = 1.0,
    variance_decay: Any = 0.55,
    num_periods: Any = 0.5,
    alpha: Any = 0.0,
    beta: Any = 0.001,
    name: str | None = None,
) -> Any:
    """`linear_cosine_decay`, with noise of variance `initial_variance / (1 + step) ** variance_decay` on the line."""
    with name_scope(name, "NoisyLinearCosineDecay", [learning_rate, global_step]) as scope:
        rate, period, variance, power, *shape, step = _operands(
            learning_rate, decay_steps, initial_variance, variance_decay, num_periods, alpha, beta, global_step
        )
        step = arithmetic.minimum(step, period)
        line = (period - step) / period
        deviation = elementary.sqrt(variance / arithmetic.pow(1.0 + step, power))
        line += random.random_normal(line.shape, stddev=deviation, dtype=line.dtype)
        return arithmetic.multiply(rate, _wave_under(line, step / period, *shape), scope)


def _wave_under(line: Tensor, done: Tensor, num_periods: Tensor, alpha: Tensor, beta: Tensor) -> Tensor:
    wave = 0.5 * _cosine_plus_one(2.0 * num_periods * done)
    return (alpha + line) * wave + beta
