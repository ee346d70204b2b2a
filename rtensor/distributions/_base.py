"""What all distributions share. A subclass gives its formulas as `_log_prob`, `_sample_n`, `_mean` and so on."""

from __future__ import annotations

import enum
import functools
import inspect
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np

from rtensor._engine.control.assertions import Assert, assert_positive
from rtensor._engine.core import dtypes
from rtensor._engine.core.conversion import convert_custom, declared_dtype
from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.shape import TensorShape
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import to_array
from rtensor._engine.ops.arithmetic import add
from rtensor._engine.ops.build import as_integers, convert
from rtensor._engine.ops.dependencies import after
from rtensor._engine.ops.elementary import exp, log, log1p, sqrt, square
from rtensor._engine.ops.elementwise import documented
from rtensor._engine.ops.joining import concat
from rtensor._engine.ops.logic import equal, is_nan, where_v2
from rtensor._engine.ops.reductions import reduce_all, reduce_prod, reduce_sum
from rtensor._engine.ops.shape_queries import broadcast_dynamic_shape, broadcast_static_shape
from rtensor._engine.ops.shapes import reshape, shape, size


class Reparameterization(enum.Enum):
    """Whether gradients flow from a sample to the parameters."""

    FULLY_REPARAMETERIZED = enum.auto()
    NOT_REPARAMETERIZED = enum.auto()


FULLY_REPARAMETERIZED, NOT_REPARAMETERIZED = Reparameterization

#: The formulas that follow from others: the ways to each, by the formula that a way starts from.
_DERIVED: dict[str, dict[str, Callable[[Tensor], Tensor]]] = {
    "prob": {"log_prob": exp},
    "log_prob": {"prob": log},
    "cdf": {"log_cdf": exp},
    "log_cdf": {"cdf": log},
    "survival_function": {"log_survival_function": exp, "cdf": lambda cdf: 1 - cdf},
    "log_survival_function": {"survival_function": log, "cdf": lambda cdf: log1p(-cdf)},
    "variance": {"stddev": square},
    "stddev": {"variance": sqrt},
}


def _of_value(method: str, summary: str) -> Callable[..., Tensor]:
    def at(self: Distribution, value: Any, name: str = method) -> Tensor:
        with name_scope(None, name, self._spanning):
            value = self._as_value(value)
            if self.validate_args and hasattr(self, "_supports"):
                value = required(self._supports(value), value, f"A value is outside the support of {self.name}.")
        return self._formula(method, name, value)

    return documented(at, method, summary)


def _statistic(method: str, summary: str) -> Callable[..., Tensor]:
    def statistic(self: Distribution, name: str = method) -> Tensor:
        return self._formula(method, name)

    return documented(statistic, method, summary)


class Distribution:
    """A batch of distributions of one family, whose parameters broadcast against each other."""

    #: How many of the last axes make up one draw.
    _event_rank = 0
    #: Tensors whose shapes broadcast to that of the batch and the event together. A user's subclass has none.
    _spanning: Sequence[Tensor] = ()
    _arguments: tuple[Any, Any]
    reparameterization_type = FULLY_REPARAMETERIZED
    dtype: DType

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        self = super().__new__(cls)
        self._arguments = args, kwargs
        return self

    def __init__(
        self,
        dtype: Any,
        reparameterization_type: Any,
        validate_args: bool,
        allow_nan_stats: bool,
        parameters: Mapping[str, Any] | None = None,
        graph_parents: Any = None,
        name: str | None = None,
    ) -> None:
        self.dtype, self.reparameterization_type, self._real = dtype, reparameterization_type, dtype
        self.validate_args, self.allow_nan_stats = validate_args, allow_nan_stats
        self.name = name or type(self).__name__
        if parameters:
            self._arguments = (), {key: value for key, value in parameters.items() if key not in ("self", "__class__")}

    def _adopt(
        self, validate_args: bool, allow_nan_stats: bool, name: str, *given: Any, positive: Collection[int] = ()
    ) -> list[Tensor]:
        """The parameters as tensors of one float dtype. `positive` lists the places of those that must be so."""
        dtype = _common_dtype(given)
        Distribution.__init__(self, dtype, self.reparameterization_type, validate_args, allow_nan_stats, name=name)
        with name_scope(name, values=given):
            tensors = [convert(value, dtype) for value in given]
            for place in positive if validate_args else ():
                tensors[place] = after([assert_positive(tensors[place])], tensors[place])
        self._spanning = tensors
        return tensors

    @property
    def parameters(self) -> dict[str, Any]:
        """The constructor's arguments."""
        bound = inspect.signature(type(self).__init__).bind(self, *self._arguments[0], **self._arguments[1])
        bound.apply_defaults()
        return {key: value for key, value in bound.arguments.items() if value is not self}

    def copy(self, **override_parameters_kwargs: Any) -> Self:
        """Another of this family, with some other arguments."""
        return type(self)(**self.parameters | override_parameters_kwargs)

    # Shapes

    def _static_shape(self) -> TensorShape:
        return functools.reduce(broadcast_static_shape, [x.shape for x in self._spanning] or [TensorShape(None)])

    def _shape(self, *leading: Any) -> Tensor:
        """The shape of one draw from the whole batch, after the sizes `leading`."""
        static = self._static_shape()
        if static.is_fully_defined():
            return as_integers([*leading, *static.as_list()])
        sizes = functools.reduce(broadcast_dynamic_shape, map(shape, self._spanning))
        return concat([as_integers(list(leading)), sizes], 0)

    def _batch_shape(self) -> Any:
        return self._static_shape()[: -self._event_rank or None]

    def _event_shape(self) -> Any:
        return self._static_shape()[-self._event_rank :] if self._event_rank else []

    def _batch_shape_tensor(self) -> Any:
        return self._shape()[: -self._event_rank or None] if self._spanning else as_integers(self.batch_shape.as_list())

    def _event_shape_tensor(self) -> Any:
        return self._shape()[-self._event_rank :] if self._event_rank else as_integers(self.event_shape.as_list())

    @property
    def batch_shape(self) -> TensorShape:
        return TensorShape(self._batch_shape())

    @property
    def event_shape(self) -> TensorShape:
        return TensorShape(self._event_shape())

    batch_shape_tensor = _statistic("batch_shape_tensor", "`batch_shape` in a run.")
    event_shape_tensor = _statistic("event_shape_tensor", "`event_shape` in a run.")

    def is_scalar_batch(self, name: str = "is_scalar_batch") -> Tensor:
        return equal(size(self.batch_shape_tensor()), 0, name)

    def is_scalar_event(self, name: str = "is_scalar_event") -> Tensor:
        return equal(size(self.event_shape_tensor()), 0, name)

    # Formulas

    def _formula(self, method: str, name: str, *arguments: Any) -> Tensor:
        for source, finish in {method: convert, **_DERIVED.get(method, {})}.items():
            if formula := getattr(self, f"_{source}", None):
                with name_scope(self.name, values=self._spanning), name_scope(name):
                    return finish(formula(*arguments))
        raise NotImplementedError(f"rtensor does not provide {type(self).__name__}.{method}.")

    def _as_value(self, value: Any) -> Tensor:
        return convert(value, self._real if self._spanning else None, "value")

    def _where_defined(self, is_defined: Tensor, statistic: Tensor) -> Tensor:
        """Elsewhere it is NaN, or without `allow_nan_stats` the run fails."""
        if self.allow_nan_stats:
            return where_v2(is_defined, statistic, math.nan)
        return required(is_defined, statistic, f"A statistic of {self.name} is not defined for its parameters.")

    def sample(self, sample_shape: Any = (), seed: int | None = None, name: str = "sample") -> Tensor:
        """Draws, in the shape `sample_shape + batch_shape + event_shape`."""
        with name_scope(None, name, self._spanning):
            sizes = reshape(as_integers(sample_shape), [-1])
            draws = self._formula("sample_n", name, reduce_prod(sizes), seed)
            draws = reshape(draws, concat([sizes, self._shape() if self._spanning else shape(draws)[1:]], 0))
        if (static := self._static_shape()) and draws.shape:
            draws.set_shape(draws.shape[: len(draws.shape) - len(static)].concatenate(static))
        return draws

    prob = _of_value("prob", "The density, or the mass.")
    log_prob = _of_value("log_prob", "The logarithm of `prob`.")
    cdf = _of_value("cdf", "The probability of a draw that is at most `value`.")
    log_cdf = _of_value("log_cdf", "The logarithm of `cdf`.")
    survival_function = _of_value("survival_function", "The probability of a draw above `value`.")
    log_survival_function = _of_value("log_survival_function", "The logarithm of `survival_function`.")
    quantile = _of_value("quantile", "The inverse of `cdf`.")
    mean = _statistic("mean", "The expected value.")
    mode = _statistic("mode", "The likeliest value.")
    variance = _statistic("variance", "The variance of each element of a draw.")
    stddev = _statistic("stddev", "The square root of `variance`.")
    covariance = _statistic("covariance", "The covariance matrix of a vector.")
    entropy = _statistic("entropy", "The entropy in nats.")

    def _family(self) -> Any:
        """The class that has the formula for the divergence."""
        return next((kind for kind in type(self).__mro__ if "_kl_divergence" in vars(kind)), None)

    def kl_divergence(self, other: Distribution, name: str = "kl_divergence") -> Tensor:
        """The Kullback-Leibler divergence from another distribution of the same family."""
        if registered := RegisterKL._nearest(type(self), type(other)):
            return convert(registered(self, other, name=name))
        if not isinstance(other, Distribution) or other._family() is not self._family():
            pair = f"{type(self).__name__} from {type(other).__name__}"
            raise NotImplementedError(f"rtensor has no divergence of {pair}.")
        return self._formula("kl_divergence", name, other)

    def cross_entropy(self, other: Distribution, name: str = "cross_entropy") -> Tensor:
        """`entropy() + kl_divergence(other)`."""
        if hasattr(self, "_cross_entropy"):
            return self._formula("cross_entropy", name, other)
        return add(self.entropy(), self.kl_divergence(other), name)

    def __repr__(self) -> str:
        shapes = f"batch_shape={self.batch_shape} event_shape={self.event_shape}"
        return f"<tf.distributions.{type(self).__name__} '{self.name}' {shapes} dtype={self.dtype.name}>"


def is_on_simplex(x: Tensor) -> Tensor:
    """For each vector, whether its entries are probabilities that sum to 1."""
    return reduce_all(x >= 0, -1) & (abs(reduce_sum(x, -1) - 1) < 20 * float(np.finfo(x.dtype._numpy).eps))


def required(condition: Tensor, value: Tensor, complaint: str) -> Tensor:
    """`value`, in a run where all of `condition` holds."""
    return after([Assert(reduce_all(condition), [complaint])], value)


class RegisterKL:
    """A decorator for `function(a, b, name)`, the divergence between distributions of two classes."""

    _functions: ClassVar[dict[tuple[type, type], Callable[..., Any]]] = {}

    def __init__(self, dist_cls_a: type, dist_cls_b: type) -> None:
        self._key = dist_cls_a, dist_cls_b

    def __call__(self, kl_fn: Callable[..., Any]) -> Callable[..., Any]:
        if not callable(kl_fn):
            raise TypeError(f"kl_fn must be callable, not {kl_fn!r}.")
        if self._key in self._functions:
            raise ValueError(f"The divergence of {self._key[0].__name__} from {self._key[1].__name__} is registered.")
        self._functions[self._key] = kl_fn
        return kl_fn

    @classmethod
    def _nearest(cls, a: type, b: type) -> Callable[..., Any] | None:
        keys = [key for key in cls._functions if key[0] in a.__mro__ and key[1] in b.__mro__]
        keys.sort(key=lambda key: a.__mro__.index(key[0]) + b.__mro__.index(key[1]))
        return cls._functions[keys[0]] if keys else None


def kl_divergence(
    distribution_a: Distribution, distribution_b: Distribution, allow_nan_stats: bool = True, name: str | None = None
) -> Tensor:
    """`distribution_a.kl_divergence(distribution_b)`. Without `allow_nan_stats`, a NaN fails the run."""
    registered = RegisterKL._nearest(type(distribution_a), type(distribution_b))  # the classes may be a library's
    divergence = registered or type(distribution_a).kl_divergence
    result = convert(divergence(distribution_a, distribution_b, name=name or "KullbackLeibler"))
    return result if allow_nan_stats else required(~is_nan(result), result, "The divergence is NaN.")


def _common_dtype(values: Collection[Any]) -> DType:
    """That of the first tensor; else float64 if some array is; else float32."""
    for value in values:
        if dtype := declared_dtype(value) or declared_dtype(convert_custom(value)):
            if not dtype.is_floating:
                raise TypeError(f"The parameters of a distribution must be floats, but one is {value!r}.")
            return dtype
    arrays = [to_array(value) for value in values if hasattr(value, "__array__")]
    return dtypes.float64 if any(array.dtype == dtypes.float64._numpy for array in arrays) else dtypes.float32
