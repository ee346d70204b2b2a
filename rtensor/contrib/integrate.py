"""`tf.contrib.integrate`: ordinary differential equations, by explicit Runge-Kutta methods."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from rtensor._engine.control.assertions import Assert
from rtensor._engine.control.functional import scan
from rtensor._engine.control.loops import while_loop
from rtensor._engine.core.dtypes import float64
from rtensor._engine.core.errors import reject_unsupported
from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.core.scopes import control_dependencies, name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import one_of
from rtensor._engine.ops.arithmetic import maximum, minimum
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.clipping import clip_by_value
from rtensor._engine.ops.constants import convert_to_tensor
from rtensor._engine.ops.dependencies import identity, stop_gradient
from rtensor._engine.ops.elementary import sqrt
from rtensor._engine.ops.joining import concat
from rtensor._engine.ops.logic import is_finite, where_v2
from rtensor._engine.ops.reductions import reduce_all, reduce_mean

__all__ = ["odeint", "odeint_fixed"]

Slope = Callable[[Tensor, Tensor], Any]
#: A row has the weights of the slopes so far. The last row gives the result, and each other the point of a slope.
Tableau = Sequence[Sequence[float]]

_FIXED: dict[str, Tableau] = {
    "midpoint": [[1 / 2], [0, 1]],
    "rk4": [[1 / 2], [0, 1 / 2], [0, 0, 1], [1 / 6, 1 / 3, 1 / 3, 1 / 6]],
}
#: Dormand and Prince (1980), and the weights of their result of the fourth order.
_DOPRI5: Tableau = [
    [1 / 5],
    [3 / 40, 9 / 40],
    [44 / 45, -56 / 15, 32 / 9],
    [19372 / 6561, -25360 / 2187, 64448 / 6561, -212 / 729],
    [9017 / 3168, -355 / 33, 46732 / 5247, 49 / 176, -5103 / 18656],
    [35 / 384, 0, 500 / 1113, 125 / 192, -2187 / 6784, 11 / 84],
]
_LOWER_ORDER = [5179 / 57600, 0, 7571 / 16695, 393 / 640, -92097 / 339200, 187 / 2100, 1 / 40]


class _Control(NamedTuple):
    """The `options` of `odeint`."""

    first_step: float = 1.0
    safety: float = 0.9
    ifactor: float = 10.0
    dfactor: float = 0.2
    max_num_steps: int = 1000


def _change(weights: Sequence[float], slopes: list[Tensor], dt: Tensor) -> Any:
    terms = (weight * slope for weight, slope in zip(weights, slopes, strict=True) if weight)
    return cast(dt, slopes[0].dtype) * sum(terms, next(terms))


def _step(func: Slope, tableau: Tableau, y: Tensor, t: Tensor, dt: Tensor) -> tuple[Tensor, list[Tensor]]:
    slopes = [convert(func(y, t), y.dtype)]
    for row in tableau[:-1]:
        slopes.append(convert(func(y + _change(row, slopes, dt), t + sum(row) * dt), y.dtype))
    result = y + _change(tableau[-1], slopes, dt)
    result.set_shape(y.shape)
    return result, slopes


def _problem(y0: Any, t: Any) -> tuple[Tensor, Tensor]:
    y0, t = convert(y0, name="y0"), convert_to_tensor(t, name="t", preferred_dtype=float64)
    if not ((y0.dtype.is_floating or y0.dtype.is_complex) and t.dtype.is_floating):
        raise TypeError(f"y0 and t must be floats, not {y0.dtype.name} and {t.dtype.name}.")
    with control_dependencies([Assert(reduce_all(t[1:] > t[:-1]), ["`t` must be monotonic increasing"])]):
        return y0, identity(t)


def odeint_fixed(func: Slope, y0: Any, t: Any, dt: Any = None, method: str = "rk4", name: str | None = None) -> Tensor:
    """The solution of `y' = func(y, t)` at each time: in one step from each to the next, or in steps of `dt`."""
    tableau = _FIXED[one_of("method", method, *_FIXED)]

    def advance(y: Tensor, times: tuple[Tensor, Tensor]) -> Any:
        start, end = times
        if dt is None:
            return _step(func, tableau, y, start, end - start)[0]
        size = convert_to_tensor(dt, preferred_dtype=float64)
        with control_dependencies([Assert(size > 0, ["`dt` must be positive"])]):
            size = identity(cast(size, end.dtype))

        def turn(y: Tensor, now: Tensor) -> Any:
            return _step(func, tableau, y, now, minimum(size, end - now))[0], now + size

        return while_loop(lambda y, now: now < end, turn, (y, start))[0]

    with name_scope(name, "odeint_fixed", [y0, t, dt]):
        y0, t = _problem(y0, t)
        return concat([y0[None], scan(advance, (t[:-1], t[1:]), y0)], 0)


def odeint(
    func: Slope,
    y0: Any,
    t: Any,
    rtol: Any = 1e-6,
    atol: Any = 1e-12,
    method: str | None = None,
    options: Any = None,
    full_output: bool = False,
    name: str | None = None,
) -> Tensor:
    """The solution of `y' = func(y, t)` at each time, in steps whose errors are within the tolerances."""
    reject_unsupported("tf.contrib.integrate.odeint", full_output=full_output)
    if method not in (None, "dopri5") or (options and method is None):
        raise ValueError(f"The method must be 'dopri5', and must be named if there are options, but is {method!r}.")
    control = _Control(**options or {})
    errors = [high - low for high, low in zip([*_DOPRI5[-1], 0], _LOWER_ORDER, strict=True)]

    def advance(state: tuple[Tensor, Tensor], times: tuple[Tensor, Tensor]) -> Any:
        start, end = times

        def attempt(y: Tensor, size: Tensor, now: Tensor, count: Tensor) -> Any:
            is_sound = (count < control.max_num_steps) & (now + size > now) & reduce_all(is_finite(abs(y)))
            with control_dependencies([Assert(is_sound, ["odeint exceeded max_num_steps, or diverged, at", now])]):
                dt = minimum(size, end - now)
            z, slopes = _step(func, _DOPRI5, y, now, dt)
            error = _change(errors, [*slopes, convert(func(z, now + dt), y.dtype)], dt)
            ratio = cast(sqrt(reduce_mean((abs(error) / (atol + rtol * maximum(abs(y), abs(z)))) ** 2)), dt.dtype)
            factor = clip_by_value(control.safety * ratio**-0.2, control.dfactor, control.ifactor)
            is_good, is_last = ratio <= 1, size >= end - now
            wanted = where_v2(is_good & is_last, size, dt * where_v2(is_finite(ratio), factor, control.dfactor))
            later = where_v2(is_good, where_v2(is_last, end, now + dt), now)
            return where_v2(is_good, z, y), stop_gradient(wanted), later, count + 1

        return tuple(while_loop(lambda y, size, now, count: now < end, attempt, (*state, start, 0))[:2])

    with name_scope(name, "odeint", [y0, t]):
        y0, t = _problem(y0, t)
        return concat([y0[None], scan(advance, (t[:-1], t[1:]), (y0, convert(control.first_step, t.dtype)))[0]], 0)


declare_names(__name__)
