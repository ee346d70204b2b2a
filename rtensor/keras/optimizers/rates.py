"""Learning rates as objects that are called with the step. The formulas are those of `tf.train`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

from rtensor._engine.ops.build import convert
from rtensor._engine.ops.casts import cast
from rtensor.keras.utils.serialization import deserialize_keras_object, serialize_keras_object
from rtensor.train import schedules


class LearningRateSchedule:
    """A subclass defines `__call__(step)` and `get_config`."""

    def __call__(self, step: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define __call__.")

    def get_config(self) -> dict[str, Any]:
        raise NotImplementedError(f"{type(self).__name__} does not define get_config.")

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Self:
        return cls(**config)


class _Decay(LearningRateSchedule):
    """Keeps the arguments of `__init__` as attributes, and passes them to a function of `tf.train`."""

    def __init__(self, function: Callable[..., Any], arguments: Mapping[str, Any]) -> None:
        settings = {name: value for name, value in arguments.items() if name not in ("self", "__class__")}
        self._function, self._names = function, list(settings)
        vars(self).update(settings)

    def _settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._names}

    def __call__(self, step: Any) -> Any:
        settings = self._settings()
        rate = [settings.pop("initial_learning_rate")] if "initial_learning_rate" in settings else []
        found = self._function(*rate, step, **settings)
        return found() if callable(found) else found  # in eager mode, `tf.train` gives a function

    def get_config(self) -> dict[str, Any]:
        return self._settings()


class PiecewiseConstantDecay(_Decay):
    """As `tf.train.piecewise_constant`."""

    def __init__(self, boundaries: Sequence[Any], values: Sequence[Any], name: str | None = None) -> None:
        if len(values) != len(boundaries) + 1:
            raise ValueError(f"{len(boundaries)} boundaries need {len(boundaries) + 1} values, not {len(values)}.")
        super().__init__(_piecewise_constant, locals())


def _piecewise_constant(step: Any, boundaries: Sequence[Any], **others: Any) -> Any:
    """An optimiser passes its step as a float, whatever the boundaries are."""
    step = convert(step)
    return schedules.piecewise_constant(step, [cast(bound, step.dtype.base_dtype) for bound in boundaries], **others)


class ExponentialDecay(_Decay):
    """As `tf.train.exponential_decay`."""

    def __init__(
        self,
        initial_learning_rate: Any,
        decay_steps: Any,
        decay_rate: Any,
        staircase: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(schedules.exponential_decay, locals())


class InverseTimeDecay(_Decay):
    """As `tf.train.inverse_time_decay`."""

    def __init__(
        self,
        initial_learning_rate: Any,
        decay_steps: Any,
        decay_rate: Any,
        staircase: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(schedules.inverse_time_decay, locals())


class PolynomialDecay(_Decay):
    """As `tf.train.polynomial_decay`."""

    def __init__(
        self,
        initial_learning_rate: Any,
        decay_steps: Any,
        end_learning_rate: Any = 0.0001,
        power: Any = 1.0,
        cycle: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(schedules.polynomial_decay, locals())


class CosineDecay(_Decay):
    """As `tf.train.cosine_decay`."""

    def __init__(self, initial_learning_rate: Any, decay_steps: Any, alpha: Any = 0.0, name: str | None = None) -> None:
        super().__init__(schedules.cosine_decay, locals())


class CosineDecayRestarts(_Decay):
    """As `tf.train.cosine_decay_restarts`."""

    def __init__(
        self,
        initial_learning_rate: Any,
        first_decay_steps: Any,
        t_mul: Any = 2.0,
        m_mul: Any = 1.0,
        alpha: Any = 0.0,
        name: str | None = None,
    ) -> None:
        super().__init__(schedules.cosine_decay_restarts, locals())


class LinearCosineDecay(_Decay):
    """As `tf.train.linear_cosine_decay`."""

    def __init__(
        self,
        initial_learning_rate: Any,
        decay_steps: Any,
        num_periods: Any = 0.5,
        alpha: Any = 0.0,
        beta: Any = 0.001,
        name: str | None = None,
    ) -> None:
        super().__init__(schedules.linear_cosine_decay, locals())


class NoisyLinearCosineDecay(_Decay):
    """As `tf.train.noisy_linear_cosine_decay`."""

    def __init__(
        self,
        initial_learning_rate: Any,
        decay_steps: Any,
        initial_variance: Any = 1.0,
        variance_decay: Any = 0.55,
        num_periods: Any = 0.5,
        alpha: Any = 0.0,
        beta: Any = 0.001,
        name: str | None = None,
    ) -> None:
        super().__init__(schedules.noisy_linear_cosine_decay, locals())


_SCHEDULES = {kind.__name__: kind for kind in _Decay.__subclasses__()}


def serialize(learning_rate_schedule: LearningRateSchedule) -> Any:
    """The class name and config."""
    return serialize_keras_object(learning_rate_schedule)


def deserialize(config: Any, custom_objects: Any = None) -> Any:
    """The inverse of `serialize`."""
    return deserialize_keras_object(config, _SCHEDULES, custom_objects, "decay")
