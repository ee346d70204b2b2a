"""What all distributions share. A subclass gives its formulas as `_log_prob`, `_sample_n`, `_mean` and so on."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection
from typing import Any

from rtensor.control.assertions import assert_positive
from rtensor.core import dtypes
from rtensor.core.dtypes import DType
from rtensor.core.errors import reject_unsupported
from rtensor.core.scopes import control_dependencies, name_scope
from rtensor.core.shape import TensorShape
from rtensor.core.tensor import Tensor, TensorLike
from rtensor.core.values import to_array
from rtensor.ops._build import as_integers, convert
from rtensor.ops.dependencies import identity
from rtensor.ops.elementary import exp, log, sqrt
from rtensor.ops.joining import concat
from rtensor.ops.reductions import reduce_prod
from rtensor.ops.shape_queries import broadcast_dynamic_shape, broadcast_static_shape
from rtensor.ops.shapes import reshape, shape


class Distribution:
    """A batch of distributions of one family, whose parameters broadcast against each other."""

    #: How many of the last axes make up one draw.
    _event_rank = 0
    dtype: DType

    def _adopt(
        self, validate_args: bool, allow_nan_stats: bool, name: str, *given: Any, positive: Collection[int] = ()
    ) -> list[Tensor]:
        """The parameters as tensors of one float dtype. `positive` lists the places of those that must be so."""
        reject_unsupported(type(self).__name__, allow_nan_stats=None if allow_nan_stats else "False")
        self.validate_args, self.allow_nan_stats, self.name = validate_args, allow_nan_stats, name
        self.dtype = self._real = _common_dtype(given)
        with name_scope(name, values=given):
            tensors = [convert(value, self._real) for value in given]
            for place in positive if validate_args else ():
                with control_dependencies([assert_positive(tensors[place])]):
                    tensors[place] = identity(tensors[place])
        #: Tensors whose shapes broadcast to that of the batch and the event together.
        self._spanning = tensors
        return tensors

    def _static_shape(self) -> TensorShape:
        return functools.reduce(broadcast_static_shape, (x.shape for x in self._spanning))

    def _shape(self, *leading: Any) -> Tensor:
        """The shape of one draw from the whole batch, after the sizes `leading`."""
        static = self._static_shape()
        if static.is_fully_defined():
            return as_integers([*leading, *static.as_list()])
        sizes = functools.reduce(broadcast_dynamic_shape, map(shape, self._spanning))
        return concat([as_integers(list(leading)), sizes], 0)

    @property
    def batch_shape(self) -> TensorShape:
        return self._static_shape()[: -self._event_rank or None]  # type: ignore[no-any-return]

    @property
    def event_shape(self) -> TensorShape:
        return self._static_shape()[-self._event_rank :] if self._event_rank else TensorShape([])

    def _formula(self, method: str, name: str, *arguments: Any) -> Tensor:
        formula: Callable[..., Tensor] | None = getattr(self, f"_{method}", None)
        if formula is None:
            raise NotImplementedError(f"rtensor does not provide {type(self).__name__}.{method}.")
        with name_scope(self.name, values=self._spanning), name_scope(name):
            return formula(*arguments)

    def _at(self, method: str, name: str, value: Any) -> Tensor:
        with name_scope(None, name, self._spanning):
            value = self._as_value(value)
        return self._formula(method, name, value)

    def _as_value(self, value: Any) -> Tensor:
        return convert(value, self._real, "value")

    def sample(self, sample_shape: Any = (), seed: int | None = None, name: str = "sample") -> Tensor:
        """Draws, in the shape `sample_shape + batch_shape + event_shape`."""
        with name_scope(None, name, self._spanning):
            sizes = reshape(as_integers(sample_shape), [-1])
            draws = self._formula("sample_n", name, reduce_prod(sizes), seed)
            draws = reshape(draws, concat([sizes, self._shape()], 0))
        if (static := self._static_shape()) and draws.shape:
            draws.set_shape(draws.shape[: len(draws.shape) - len(static)].concatenate(static))
        return draws

    def log_prob(self, value: Any, name: str = "log_prob") -> Tensor:
        """The logarithm of the density, or of the mass."""
        return self._at("log_prob", name, value)

    def prob(self, value: Any, name: str = "prob") -> Tensor:
        """The density, or the mass."""
        return exp(self.log_prob(value, name))

    def cdf(self, value: Any, name: str = "cdf") -> Tensor:
        """The probability of a draw that is at most `value`."""
        return self._at("cdf", name, value)

    def log_cdf(self, value: Any, name: str = "log_cdf") -> Tensor:
        return log(self.cdf(value, name))

    def mean(self, name: str = "mean") -> Tensor:
        return self._formula("mean", name)

    def variance(self, name: str = "variance") -> Tensor:
        return self._formula("variance", name)

    def stddev(self, name: str = "stddev") -> Tensor:
        return sqrt(self.variance(name))

    def entropy(self, name: str = "entropy") -> Tensor:
        """In nats."""
        return self._formula("entropy", name)

    def kl_divergence(self, other: Distribution, name: str = "kl_divergence") -> Tensor:
        """The Kullback-Leibler divergence from another distribution of the same family."""
        if type(other) is not type(self):
            raise NotImplementedError(
                f"rtensor has no divergence of {type(self).__name__} from {type(other).__name__}."
            )
        return self._formula("kl_divergence", name, other)

    def __repr__(self) -> str:
        shapes = f"batch_shape={self.batch_shape} event_shape={self.event_shape}"
        return f"<tf.distributions.{type(self).__name__} '{self.name}' {shapes} dtype={self.dtype.name}>"


def kl_divergence(
    distribution_a: Distribution, distribution_b: Distribution, allow_nan_stats: bool = True, name: str | None = None
) -> Tensor:
    """`distribution_a.kl_divergence(distribution_b)`."""
    reject_unsupported("kl_divergence", allow_nan_stats=None if allow_nan_stats else "False")
    return distribution_a.kl_divergence(distribution_b, name or "KullbackLeibler")


def _common_dtype(values: Collection[Any]) -> DType:
    """That of the first tensor; else float64 if some array is; else float32."""
    for value in values:
        if isinstance(value, TensorLike):
            if not value.dtype.is_floating:
                raise TypeError(f"The parameters of a distribution must be floats, but one is {value!r}.")
            return value.dtype.base_dtype
    arrays = [to_array(value) for value in values if hasattr(value, "__array__")]
    return dtypes.float64 if any(array.dtype == dtypes.float64._numpy for array in arrays) else dtypes.float32
