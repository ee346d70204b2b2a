"""Random ops. Each has a Philox stream in each session, which every run advances as TensorFlow's does."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dtypes import FLOAT, DType
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import Input, setting
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import arithmetic, batch_rules, dependencies, reductions, sampling, shapes, slicing
from rtensor._engine.ops._random import INDEX_TYPES, dtype_among, register_sampler, requested_shape, shape_tensor
from rtensor._engine.ops.assertions import require
from rtensor._engine.ops.build import apply, convert, tensors_within
from rtensor._engine.ops.philox import Stream
from rtensor._engine.ops.sampling import RESERVED
from rtensor._engine.ops.seeds import seed_attrs
from rtensor._engine.ops.shape_rules import first_shape, sizes_from, with_rank


def draw_floats(fill: Callable[..., None], stream: Stream, shape: Array, dtype: DType) -> tuple[Array, int]:
    sample = np.empty(shape.tolist(), dtype._numpy)
    fill(stream, sample.ravel())
    return sample, RESERVED * sample.size


FILLS = {
    "RandomUniform": sampling.fill_uniform,
    "RandomStandardNormal": sampling.fill_normal,
    "TruncatedNormal": sampling.fill_truncated_normal,
}
for _type, _fill in FILLS.items():
    register_sampler(
        _type, (setting("shape", "T"),), requested_shape, functools.partial(draw_floats, _fill),
        attrs={"dtype": attr.type.among(FLOAT)}, outputs=("dtype",), batch=batch_rules.MAKES_ROWS,
    )  # fmt: skip


def integers_shape(shape: Static, minval: Static, maxval: Static, **attrs: Any) -> Dims:
    with_rank(minval, 0, "minval")
    with_rank(maxval, 0, "maxval")
    return requested_shape(shape)


def draw_integers(stream: Stream, shape: Array, minval: Array, maxval: Array) -> tuple[Array, int]:
    sample = np.empty(shape.tolist(), minval.dtype)
    if sample.size and minval >= maxval:
        raise Refusal(f"needs minval < maxval, but got {minval} and {maxval}")
    sampling.fill(stream, sample.ravel(), lambda words: sampling.integers(words, minval, maxval))
    return sample, RESERVED * sample.size


register_sampler(
    "RandomUniformInt", (setting("shape", "T"), Input("minval", "Tout"), Input("maxval", "Tout")),
    integers_shape, draw_integers, outputs=("Tout",), dtypes=INDEX_TYPES,
)  # fmt: skip


def random_uniform(
    shape: Any,
    minval: Any = 0,
    maxval: Any = None,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Numbers spread evenly over [minval, maxval). For floats, `maxval` defaults to 1."""
    dtype = dtype_among(FLOAT | INDEX_TYPES, dtype, "random_uniform", ValueError)
    if maxval is None and dtype.is_integer:
        raise ValueError(f"Must specify maxval for integer dtype {dtype.name}.")
    with name_scope(name, "random_uniform", [*tensors_within(shape), minval, maxval]) as scope:
        shape = shape_tensor(shape)
        low, high = convert(minval, dtype, "min"), convert(1 if maxval is None else maxval, dtype, "max")
        if dtype.is_integer:
            return apply("RandomUniformInt", shape, low, high, name=scope, **seed_attrs(seed))
        fractions = apply("RandomUniform", shape, dtype=dtype, **seed_attrs(seed))
        return arithmetic.add(fractions * (high - low), low, scope)


def _scaled(
    op_type: str, function: str, shape: Any, mean: Any, stddev: Any, dtype: Any, seed: int | None, name: str | None
) -> Tensor:
    dtype = dtype_among(FLOAT, dtype, function)
    with name_scope(name, function, [*tensors_within(shape), mean, stddev]) as scope:
        shape = shape_tensor(shape)
        mean, stddev = convert(mean, dtype, "mean"), convert(stddev, dtype, "stddev")
        return arithmetic.add(apply(op_type, shape, dtype=dtype, **seed_attrs(seed)) * stddev, mean, scope)


def random_normal(
    shape: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Numbers from a normal distribution. Gradients reach `mean` and `stddev`."""
    return _scaled("RandomStandardNormal", "random_normal", shape, mean, stddev, dtype, seed, name)


def truncated_normal(
    shape: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Numbers from a normal distribution, drawn again until they are within two `stddev` of the mean."""
    return _scaled("TruncatedNormal", "truncated_normal", shape, mean, stddev, dtype, seed, name)


def _draw_order(stream: Stream, value: Array) -> tuple[Array, int]:
    if value.size <= 1:
        return value.copy(), 0
    return value[sampling.permutation(stream, len(value))], (len(value) + 2) // 4


register_sampler("RandomShuffle", ("value",), first_shape, _draw_order, self_checking=True)


def random_shuffle(value: Any, seed: int | None = None, name: str | None = None) -> Tensor:
    """The rows of `value` in a random order."""
    with name_scope(name, "RandomShuffle", tensors_within(value)) as scope:
        attrs = seed_attrs(seed)  # before a literal becomes an op
        return apply("RandomShuffle", convert(value, name="value"), name=scope, **attrs)


def random_crop(value: Any, size: Any, seed: int | None = None, name: str | None = None) -> Tensor:
    """A block of shape `size` from a random place in `value`."""
    with name_scope(name, "random_crop", [value, *tensors_within(size)]) as scope:
        value, size = convert(value, name="value"), convert(size, dtypes.int32, "size")
        whole = shapes.shape(value)
        fits = require(reductions.reduce_all(whole >= size), ["Need value.shape >= size, got ", whole, size], 1000)
        whole = dependencies.after([fits], whole)
        places = whole - size + 1
        corner = random_uniform(shapes.shape(whole), 0, dtypes.int32.max, dtypes.int32, seed) % places
        return slicing.slice(value, corner, size, scope)


def classes_shape(logits: Static, num_samples: Static, **attrs: Any) -> Dims:
    rows, _ = with_rank(logits, 2, "logits")
    with_rank(num_samples, 0, "num_samples")
    return (rows, *(sizes_from(num_samples, "num_samples") or (None,)))


def draw_classes(stream: Stream, logits: Array, num_samples: Array, output_dtype: DType) -> tuple[Array, int]:
    if not logits.shape[1] or not np.isfinite(logits).any(axis=1).all():
        raise Refusal("has no class to draw from: each row of 'logits' needs a finite value")
    count = int(num_samples)
    reserved = len(logits) * (count + -count % 4) * 2
    return sampling.categories(stream, logits, count).astype(output_dtype._numpy, copy=False), RESERVED * reserved


register_sampler(
    "Multinomial", ("logits", setting("num_samples", dtypes.int32)), classes_shape, draw_classes,
    attrs={"output_dtype": attr.index_type(dtypes.int64)}, outputs=("output_dtype",), dtypes=FLOAT,
)  # fmt: skip


def multinomial(
    logits: Any, num_samples: Any, seed: int | None = None, name: str | None = None, output_dtype: Any = None
) -> Tensor:
    """The older spelling of `tf.random.categorical`."""
    return categorical(logits, num_samples, output_dtype, seed, name or "multinomial")


def categorical(
    logits: Any, num_samples: Any, dtype: Any = None, seed: int | None = None, name: str | None = None
) -> Tensor:
    """`num_samples` class numbers for each row of `logits`, which are log-probabilities up to a constant."""
    dtype = dtype_among(INDEX_TYPES, dtypes.int64 if dtype is None else dtype, "random.categorical")
    with name_scope(name, "categorical", [logits]):
        logits = convert(logits, name="logits")
        return apply("Multinomial", logits, num_samples, output_dtype=dtype, **seed_attrs(seed))
