"""Random ops that draw a sample for each value of a parameter: gamma and Poisson."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dtypes import FLOAT, DType
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import Input, OpDef, register, setting
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import _rejection, arithmetic, constants
from rtensor._engine.ops._random import INDEX_TYPES, dtype_among, register_sampler, requested_shape, shape_tensor
from rtensor._engine.ops.build import apply, convert, tensors_within
from rtensor._engine.ops.elementwise import sum_to_shape_of
from rtensor._engine.ops.philox import Stream
from rtensor._engine.ops.sampling import RESERVED
from rtensor._engine.ops.seeds import seed_attrs
from rtensor._engine.ops.shape_rules import broadcast_shape


def _sample_shape(shape: Static, parameter: Static, **attrs: Any) -> Dims:
    sizes = requested_shape(shape)
    return None if sizes is None or parameter.dims is None else (*sizes, *parameter.dims)


def _draw(
    stream: Stream, sampler: Callable[..., Array], shape: Array, parameter: Array, dtype: Any
) -> tuple[Array, int]:
    sizes = shape.tolist()
    sample = _rejection.for_each(stream, sampler, parameter.ravel(), math.prod(sizes), dtype)
    return sample.reshape([*sizes, *parameter.shape]), RESERVED * sample.size


def _check_range(parameter: Array, label: str, highest: float) -> None:
    """Outside this range there is no such distribution, or no trial would ever succeed."""
    if (wrong := parameter[~((parameter >= 0) & (parameter <= highest))]).size:
        raise Refusal(f"needs values from 0 to {highest:g} for '{label}', but got {wrong[0]}")


def _highest(dtype: Any) -> np.float64:
    return np.float64(np.finfo(dtype).max if dtype.kind == "f" else np.iinfo(dtype).max)


def _draw_gamma(stream: Stream, shape: Array, alpha: Array) -> tuple[Array, int]:
    _check_range(alpha, "alpha", _highest(alpha.dtype))
    return _draw(stream, _rejection.gamma, shape, alpha, alpha.dtype)


def _gamma_gradient(op: Operation, upstream: Tensor) -> tuple[None, Tensor]:
    _, alpha = op.inputs
    return None, sum_to_shape_of(upstream * apply("RandomGammaGrad", alpha, op.outputs[0]), alpha)


register_sampler(
    "RandomGamma", (setting("shape", "S"), "alpha"), _sample_shape, _draw_gamma, dtypes=FLOAT, gradient=_gamma_gradient
)
register(OpDef(
    "RandomGammaGrad", ("alpha", "sample"), broadcast_shape, dtypes=FLOAT, allocates=True,
    kernel=lambda xp, alpha, sample: _rejection.gamma_slope(alpha, sample).astype(sample.dtype),
))  # fmt: skip


def random_gamma(
    shape: Any,
    alpha: Any,
    beta: Any = None,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """A sample of `shape` for each concentration `alpha` and rate `beta`, whose axes come last."""
    dtype = dtype_among(FLOAT, dtype, "random_gamma")
    with name_scope(name, "random_gamma", [*tensors_within(shape), alpha, beta]):
        shape = shape_tensor(shape)
        alpha, beta = convert(alpha, dtype, "alpha"), convert(1 if beta is None else beta, dtype, "beta")
        sample = apply("RandomGamma", shape, alpha + constants.zeros_like(beta), **seed_attrs(seed))
        return arithmetic.maximum(np.finfo(dtype._numpy).tiny, sample / beta)


def _draw_poisson(stream: Stream, shape: Array, rate: Array, dtype: DType) -> tuple[Array, int]:
    highest = _highest(dtype._numpy)
    _check_range(rate, "lam", highest)
    return _draw(stream, functools.partial(_rejection.poisson, highest=highest), shape, rate, dtype._numpy)


register_sampler(
    "RandomPoissonV2", (setting("shape", "S"), Input("rate", "R")), _sample_shape, _draw_poisson,
    attrs={"dtype": attr.type(dtypes.int64).among(FLOAT | INDEX_TYPES)},
    outputs=("dtype",), dtypes=FLOAT | INDEX_TYPES,
)  # fmt: skip


def random_poisson(
    lam: Any, shape: Any, dtype: Any = dtypes.float32, seed: int | None = None, name: str | None = None
) -> Tensor:
    """A sample of `shape` for each mean in `lam`, whose axes come last."""
    dtype = dtype_among(FLOAT | INDEX_TYPES, dtype, "random_poisson")
    with name_scope(name, "random_poisson", [lam, *tensors_within(shape)]):
        return apply("RandomPoissonV2", shape_tensor(shape), lam, dtype=dtype, **seed_attrs(seed))
