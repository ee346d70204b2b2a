"""Initialisers: callables that give a variable's first value, from its shape."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from rtensor._engine.core import dtypes
from rtensor._engine.core.conversion import is_tensor_like
from rtensor._engine.core.dtypes import FLOAT, DType, as_dtype
from rtensor._engine.core.errors import reject_unsupported
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import as_ints, one_of
from rtensor._engine.ops import constants, decompositions, elementary, matrices, random, shapes

_TRUNCATED_STDDEV = 0.87962566103423978  # of a standard normal distribution that is cut off at -2 and 2


class Initializer:
    """The base of all initialisers. The public attributes of an instance are its constructor's arguments."""

    def __init__(self, dtype: Any = dtypes.float32) -> None:
        self.dtype = as_dtype(dtype)

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Tensor:
        raise NotImplementedError

    def get_config(self) -> dict[str, Any]:
        return {key: value.name if key == "dtype" else value for key, value in vars(self).items() if key[0] != "_"}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Initializer:
        return cls(**config)


class Zeros(Initializer):
    """Starts a variable at 0."""

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Tensor:
        return constants.zeros(shape, dtype or self.dtype)


class Ones(Initializer):
    """Starts a variable at 1."""

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Tensor:
        return constants.ones(shape, dtype or self.dtype)


class Constant(Initializer):
    """Starts a variable at `value`, laid out as `tf.constant` does."""

    def __init__(self, value: Any = 0, dtype: Any = dtypes.float32, verify_shape: bool = False) -> None:
        if is_tensor_like(value):
            raise TypeError(f"constant_initializer takes a number, a list or an array, not the tensor {value!r}.")
        self.value = value
        self._verify_shape = verify_shape
        super().__init__(dtype)

    def __call__(
        self, shape: Any, dtype: Any = None, partition_info: Any = None, verify_shape: bool | None = None
    ) -> Tensor:
        verifies = self._verify_shape if verify_shape is None else verify_shape
        return constants.constant(self.value, dtype or self.dtype, shape, verify_shape=verifies)


class RandomUniform(Initializer):
    """Starts a variable with `tf.random_uniform`."""

    def __init__(
        self, minval: Any = 0, maxval: Any = None, seed: int | None = None, dtype: Any = dtypes.float32
    ) -> None:
        self.minval, self.maxval, self.seed = minval, maxval, seed
        super().__init__(dtype)

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Tensor:
        return random.random_uniform(shape, self.minval, self.maxval, dtype or self.dtype, self.seed)


class _Normal(Initializer):
    def __init__(
        self, mean: Any = 0.0, stddev: Any = 1.0, seed: int | None = None, dtype: Any = dtypes.float32
    ) -> None:
        self.mean, self.stddev, self.seed = mean, stddev, seed
        super().__init__(_floating(dtype))


class RandomNormal(_Normal):
    """Starts a variable with `tf.random_normal`."""

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Tensor:
        return random.random_normal(shape, self.mean, self.stddev, dtype or self.dtype, self.seed)


class TruncatedNormal(_Normal):
    """Starts a variable with `tf.truncated_normal`."""

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Tensor:
        return random.truncated_normal(shape, self.mean, self.stddev, dtype or self.dtype, self.seed)


class UniformUnitScaling(Initializer):
    """Uniform weights under which a product keeps the scale of its input, times `factor`."""

    def __init__(self, factor: float = 1.0, seed: int | None = None, dtype: Any = dtypes.float32) -> None:
        self.factor, self.seed = factor, seed
        super().__init__(_floating(dtype))

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Tensor:
        limit = math.sqrt(3 / max(1, math.prod(_sizes(shape, partition_info)[:-1]))) * self.factor
        return random.random_uniform(shape, -limit, limit, dtype or self.dtype, self.seed)


class VarianceScaling(Initializer):
    """Random weights whose variance is `scale` over a unit's count of inputs, its count of outputs, or their mean."""

    def __init__(
        self,
        scale: float = 1.0,
        mode: str = "fan_in",
        distribution: str = "truncated_normal",
        seed: int | None = None,
        dtype: Any = dtypes.float32,
    ) -> None:
        if scale <= 0:
            raise ValueError(f"`scale` must be positive, not {scale}.")
        self.scale, self.seed = scale, seed
        self.mode = one_of("mode", mode, "fan_in", "fan_out", "fan_avg")
        self.distribution = one_of(
            "distribution", distribution.lower(), "uniform", "truncated_normal", "normal", "untruncated_normal"
        )
        super().__init__(_floating(dtype))

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Tensor:
        fan_in, fan_out = fans(_sizes(shape, partition_info))
        fan = {"fan_in": fan_in, "fan_out": fan_out, "fan_avg": (fan_in + fan_out) / 2}[self.mode]
        variance, dtype = self.scale / max(1, fan), dtype or self.dtype
        if self.distribution == "uniform":
            limit = math.sqrt(3 * variance)
            return random.random_uniform(shape, -limit, limit, dtype, self.seed)
        if self.distribution == "untruncated_normal":
            return random.random_normal(shape, 0.0, math.sqrt(variance), dtype, self.seed)
        return random.truncated_normal(shape, 0.0, math.sqrt(variance) / _TRUNCATED_STDDEV, dtype, self.seed)


class _Glorot(VarianceScaling):
    _distribution: str

    def __init__(self, seed: int | None = None, dtype: Any = dtypes.float32) -> None:
        super().__init__(1.0, "fan_avg", self._distribution, seed, dtype)

    def get_config(self) -> dict[str, Any]:
        return {"seed": self.seed, "dtype": self.dtype.name}


class GlorotUniform(_Glorot):
    """Uniform weights of variance 2 / (fan_in + fan_out), also named after Xavier. `get_variable`'s default."""

    _distribution = "uniform"


class GlorotNormal(_Glorot):
    """Truncated normal weights of variance 2 / (fan_in + fan_out)."""

    _distribution = "truncated_normal"


class Orthogonal(Initializer):
    """A random matrix with orthonormal rows or columns, times `gain`. All axes but the last count as rows."""

    def __init__(self, gain: Any = 1.0, seed: int | None = None, dtype: Any = dtypes.float32) -> None:
        self.gain, self.seed = gain, seed
        super().__init__(_floating(dtype))

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Tensor:
        reject_unsupported("orthogonal_initializer", partition_info=partition_info)
        if len(sizes := as_ints(shape)) < 2:
            raise ValueError(f"An orthogonal initialiser needs at least two dimensions, but got the shape {sizes}.")
        rows, columns = math.prod(sizes[:-1]), sizes[-1]
        tall = random.random_normal(sorted([rows, columns], reverse=True), dtype=dtype or self.dtype, seed=self.seed)
        q, r = decompositions.qr(tall)
        q *= elementary.sign(matrices.diag_part(r))  # undoes LAPACK's choice of signs, which would bias the matrix
        result: Tensor = self.gain * shapes.reshape(shapes.matrix_transpose(q) if rows < columns else q, shape)
        return result


class Identity(Initializer):
    """Starts a matrix with `gain` on its diagonal and 0 elsewhere."""

    def __init__(self, gain: Any = 1.0, dtype: Any = dtypes.float32) -> None:
        self.gain = gain
        super().__init__(_floating(dtype))

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Tensor:
        if len(sizes := as_ints(shape)) != 2:
            raise ValueError(f"An identity initialiser needs two dimensions, but got the shape {sizes}.")
        if partition_info is None:
            ones = matrices.eye(sizes[0], sizes[1], dtype=dtype or self.dtype)
        else:
            row, column = partition_info.var_offset
            ones = constants.constant(np.eye(sizes[0], sizes[1], row - column), dtype or self.dtype)
        result: Tensor = self.gain * ones
        return result


def he_normal(seed: int | None = None) -> VarianceScaling:
    """Truncated normal weights of variance 2 / fan_in, which suits `relu`."""
    return VarianceScaling(2.0, seed=seed)


def he_uniform(seed: int | None = None) -> VarianceScaling:
    """Uniform weights of variance 2 / fan_in."""
    return VarianceScaling(2.0, distribution="uniform", seed=seed)


def lecun_normal(seed: int | None = None) -> VarianceScaling:
    """Truncated normal weights of variance 1 / fan_in."""
    return VarianceScaling(seed=seed)


def lecun_uniform(seed: int | None = None) -> VarianceScaling:
    """Uniform weights of variance 1 / fan_in."""
    return VarianceScaling(distribution="uniform", seed=seed)


def fans(sizes: tuple[int, ...]) -> tuple[int, int]:
    """The counts of inputs and of outputs of a unit, for weights of the shape [*window, inputs, outputs]."""
    if len(sizes) < 2:
        return math.prod(sizes), math.prod(sizes)
    *window, inputs, outputs = sizes
    return math.prod(window) * inputs, math.prod(window) * outputs


def _sizes(shape: Any, partition_info: Any) -> tuple[int, ...]:
    """The shape of the whole variable."""
    return as_ints(shape if partition_info is None else partition_info.full_shape)


def _floating(dtype: Any) -> DType:
    if (found := as_dtype(dtype).base_dtype) not in FLOAT:
        raise ValueError(f"Expected floating point type, got {found.name}.")
    return found


constant_initializer = Constant
glorot_normal_initializer = GlorotNormal
glorot_uniform_initializer = GlorotUniform
ones_initializer = Ones
orthogonal_initializer = Orthogonal
random_normal_initializer = RandomNormal
random_uniform_initializer = RandomUniform
truncated_normal_initializer = TruncatedNormal
uniform_unit_scaling_initializer = UniformUnitScaling
variance_scaling_initializer = VarianceScaling
zeros_initializer = Zeros
