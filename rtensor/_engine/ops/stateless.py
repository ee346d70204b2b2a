"""Random ops whose result depends only on their inputs, among which is a seed of two integers."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dtypes import FLOAT
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import Input, OpDef, indices, register, setting
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import arithmetic, random
from rtensor._engine.ops._random import INDEX_TYPES, dtype_among, requested_shape, shape_tensor
from rtensor._engine.ops.build import apply, convert, tensors_within
from rtensor._engine.ops.philox import Stream, blocks
from rtensor._engine.ops.shape_rules import merged

#: TensorFlow passes the seed through Philox with this key, so that similar seeds give unrelated streams.
_MIXING_KEY = 0x02461E29_3EC8F720
_SEED = indices("seed", "Tseed")


def _stream(seed: Array) -> Stream:
    words = seed.astype(np.int64).view(np.uint64)
    key, number = blocks(_MIXING_KEY, int(words[1]), words[:1]).view(np.uint64)[0]
    return Stream(np.array([key, number, 0], np.uint64))


def _register(
    op_type: str, inputs: tuple[str | Input, ...], rule: Callable[..., Dims], draw: Callable[..., Any], **fields: Any
) -> None:
    """`rule` and `draw` are those of the op with a state, which has all the inputs but the seed."""
    at = inputs.index(_SEED)

    def shape(*given: Static, **attrs: Any) -> Dims:
        merged(given[at].dims, (2,))
        return rule(*given[:at], *given[at + 1 :])

    def kernel(xp: Any, *given: Array, **attrs: Any) -> Any:
        return draw(_stream(given[at]), *given[:at], *given[at + 1 :], **attrs)[0]

    register(OpDef(op_type, inputs, shape, kernel, allocates=True, **fields))


_FLOAT_DRAWS = {
    "StatelessRandomUniform": functools.partial(random.draw_floats, random.FILLS["RandomUniform"]),
    "StatelessRandomNormal": functools.partial(random.draw_floats, random.FILLS["RandomStandardNormal"]),
    "StatelessTruncatedNormal": functools.partial(random.draw_floats, random.FILLS["TruncatedNormal"]),
}
_FLOAT_DTYPE = {"dtype": attr.type.among(FLOAT)(dtypes.float32)}
_BOUNDS = Input("minval", "dtype"), Input("maxval", "dtype")
for _type, _draw in _FLOAT_DRAWS.items():
    _register(_type, (setting("shape", "T"), _SEED), requested_shape, _draw, attrs=_FLOAT_DTYPE, outputs=("dtype",))
_register(
    "StatelessRandomUniformInt", (setting("shape", "T"), _SEED, *_BOUNDS),
    random.integers_shape, random.draw_integers, outputs=("dtype",), dtypes=INDEX_TYPES,
)  # fmt: skip
_register(
    "StatelessMultinomial", ("logits", setting("num_samples", dtypes.int32), _SEED), random.classes_shape,
    random.draw_classes, attrs={"output_dtype": attr.index_type(dtypes.int64)}, outputs=("output_dtype",), dtypes=FLOAT,
)  # fmt: skip


# TensorFlow 2 splits each of these ops in two: one mixes the seed into a key and a counter, and one draws from those.

_PHILOX, _ANY_ALGORITHM = 1, 3


def _key_and_counter(xp: Any, seed: Array) -> list[Array]:
    key, number, position = _stream(seed).state_after(0)
    return [np.array([key]), np.array([position, number])]


def _mixed_shapes(seed: Static) -> list[Dims]:
    merged(seed.dims, (2,))
    return [(1,), (2,)]


def _register_keyed(op_type: str, draw: Callable[..., Any], *bounds: Input, **fields: Any) -> None:
    def shape(sizes: Static, key: Static, counter: Static, algorithm: Static, *bounds: Static, **attrs: Any) -> Dims:
        merged(key.dims, (1,)), merged(counter.dims, (2,)), merged(algorithm.dims, *(x.dims for x in bounds), ())
        return requested_shape(sizes)

    def kernel(
        xp: Any, sizes: Array, key: Array, counter: Array, algorithm: Array, *bounds: Array, **attrs: Any
    ) -> Any:
        if algorithm not in (_PHILOX, _ANY_ALGORITHM):
            raise Refusal(f"has only the algorithm Philox, not number {algorithm}")
        return draw(Stream(np.array([key[0], counter[1], counter[0]])), sizes, *bounds, **attrs)[0]

    source = Input("key", dtypes.uint64), Input("counter", dtypes.uint64), Input("alg", dtypes.int32)
    inputs = setting("shape", "Tshape"), *source, *bounds
    register(OpDef(op_type, inputs, shape, kernel, ("dtype",), allocates=True, is_internal=True, **fields))


register(OpDef(
    "StatelessRandomGetKeyCounter", (_SEED,), _mixed_shapes, _key_and_counter, (dtypes.uint64, dtypes.uint64),
    output_names=("key", "counter"), allocates=True, is_internal=True,
))  # fmt: skip
for _type, _draw in _FLOAT_DRAWS.items():
    _register_keyed(f"{_type}V2", _draw, attrs=_FLOAT_DTYPE)
_register_keyed("StatelessRandomUniformIntV2", random.draw_integers, *_BOUNDS, dtypes=INDEX_TYPES)


def stateless_uniform(
    shape: Any, seed: Any, minval: Any = 0, maxval: Any = None, dtype: Any = dtypes.float32, name: str | None = None
) -> Tensor:
    """`tf.random.uniform`, with the same numbers in every run that has this seed."""
    dtype = dtype_among(FLOAT | INDEX_TYPES, dtype, "random.stateless_uniform", ValueError)
    if maxval is None and dtype.is_integer:
        raise ValueError(f"Must specify maxval for integer dtype {dtype.name}.")
    with name_scope(name, "stateless_random_uniform", [*tensors_within([shape, seed]), minval, maxval]) as scope:
        shape = shape_tensor(shape)
        low, high = convert(minval, dtype, "min"), convert(1 if maxval is None else maxval, dtype, "max")
        if dtype.is_integer:
            return apply("StatelessRandomUniformInt", shape, seed, low, high, name=scope)
        return arithmetic.add(apply("StatelessRandomUniform", shape, seed, dtype=dtype) * (high - low), low, scope)


def _scaled(op_type: str, shape: Any, seed: Any, mean: Any, stddev: Any, dtype: Any, name: str) -> Tensor:
    dtype = dtype_among(FLOAT, dtype, "random.stateless_normal")
    with name_scope(name, values=[*tensors_within([shape, seed]), mean, stddev]) as scope:
        shape = shape_tensor(shape)
        mean, stddev = convert(mean, dtype, "mean"), convert(stddev, dtype, "stddev")
        return arithmetic.add(apply(op_type, shape, seed, dtype=dtype) * stddev, mean, scope)


def stateless_normal(
    shape: Any, seed: Any, mean: Any = 0.0, stddev: Any = 1.0, dtype: Any = dtypes.float32, name: str | None = None
) -> Tensor:
    """`tf.random.normal`, with the same numbers in every run that has this seed."""
    return _scaled("StatelessRandomNormal", shape, seed, mean, stddev, dtype, name or "stateless_random_normal")


def stateless_truncated_normal(
    shape: Any, seed: Any, mean: Any = 0.0, stddev: Any = 1.0, dtype: Any = dtypes.float32, name: str | None = None
) -> Tensor:
    """`tf.random.truncated_normal`, with the same numbers in every run that has this seed."""
    return _scaled("StatelessTruncatedNormal", shape, seed, mean, stddev, dtype, name or "stateless_truncated_normal")


def stateless_categorical(
    logits: Any, num_samples: Any, seed: Any, dtype: Any = dtypes.int64, name: str | None = None
) -> Tensor:
    """`tf.random.categorical`, with the same classes in every run that has this seed."""
    dtype = dtype_among(INDEX_TYPES, dtype, "random.stateless_categorical")
    with name_scope(name, "stateless_categorical", [logits, *tensors_within(seed)]):
        return apply("StatelessMultinomial", convert(logits, name="logits"), num_samples, seed, output_dtype=dtype)


def stateless_multinomial(
    logits: Any, num_samples: Any, seed: Any, output_dtype: Any = dtypes.int64, name: str | None = None
) -> Tensor:
    """The older spelling of `stateless_categorical`."""
    return stateless_categorical(logits, num_samples, seed, output_dtype, name or "stateless_multinomial")
