"""The batch normalisation layer."""

from __future__ import annotations

import functools
from typing import Any

from rtensor.core.errors import reject_unsupported
from rtensor.core.scopes import name_scope
from rtensor.core.shape import TensorShape
from rtensor.core.tensor import Tensor
from rtensor.core.values import as_ints
from rtensor.layers._arguments import ONES, ZEROS
from rtensor.layers._base import Layer
from rtensor.layers._flags import choose, known_flag
from rtensor.layers._input_spec import InputSpec, known_size
from rtensor.nn._batch_norm import fused_batch_norm
from rtensor.nn._normalization import batch_normalization, moments
from rtensor.ops import casts, constants, shapes, state
from rtensor.ops._build import convert
from rtensor.ops.variables import Variable


def fused_by_flag(x: Tensor, scale: Any, offset: Any, averages: list[Any], training: Any, **attrs: Any) -> Any:
    """`fused_batch_norm`, by the batch's moments in training, and otherwise by the two `averages`."""
    return choose(
        training,
        lambda: fused_batch_norm(x, scale, offset, **attrs),
        lambda: fused_batch_norm(x, scale, offset, *averages, is_training=False, **attrs),  # type: ignore[misc]
    )


def _move(average: Variable, value: Tensor, momentum: Any) -> Tensor:
    with name_scope("AssignMovingAvg") as scope:
        rate = casts.cast(convert(1.0 - momentum, name="decay"), average.dtype)
        return state.assign_sub(average, (average - casts.cast(value, average.dtype)) * rate, name=scope)


class BatchNormalization(Layer):
    """Normalises over all axes but `axis`: in training by the batch's moments, otherwise by their moving averages.

    The averages move only when the ops in `tf.GraphKeys.UPDATE_OPS` run.
    """

    def __init__(
        self,
        axis: Any = -1,
        momentum: Any = 0.99,
        epsilon: float = 0.001,
        center: bool = True,
        scale: bool = True,
        beta_initializer: Any = ZEROS,
        gamma_initializer: Any = ONES,
        moving_mean_initializer: Any = ZEROS,
        moving_variance_initializer: Any = ONES,
        beta_regularizer: Any = None,
        gamma_regularizer: Any = None,
        beta_constraint: Any = None,
        gamma_constraint: Any = None,
        renorm: bool = False,
        renorm_clipping: Any = None,
        renorm_momentum: float = 0.99,
        fused: bool | None = None,
        trainable: bool = True,
        virtual_batch_size: int | None = None,
        adjustment: Any = None,
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        reject_unsupported(
            "batch normalisation", renorm=renorm, virtual_batch_size=virtual_batch_size, adjustment=adjustment
        )
        super().__init__(trainable, name, **kwargs)
        self.axis, self.momentum, self.epsilon = list(as_ints(axis)), momentum, epsilon
        self.center, self.scale, self.fused = center, scale, fused is None or fused
        self._recipes: dict[str, dict[str, Any]] = {
            "gamma": {
                "initializer": gamma_initializer,
                "regularizer": gamma_regularizer,
                "constraint": gamma_constraint,
            },
            "beta": {"initializer": beta_initializer, "regularizer": beta_regularizer, "constraint": beta_constraint},
            "moving_mean": {"initializer": moving_mean_initializer, "trainable": False},
            "moving_variance": {"initializer": moving_variance_initializer, "trainable": False},
        }

    def build(self, input_shape: Any) -> None:
        rank = TensorShape(input_shape).ndims or 0
        axes = [axis + rank * (axis < 0) for axis in self.axis]
        if len(set(axes) & set(range(rank))) != len(axes):
            raise ValueError(f"Layer {self.name} needs distinct axes of the shape {input_shape}, but got {self.axis}.")
        sizes = {axis: known_size(input_shape, axis, self.name) for axis in axes}
        self.axis, self.input_spec = axes, InputSpec(ndim=rank, axes=sizes)
        self.fused = self.fused and rank == 4 and axes in ([1], [3])
        self._spread = [sizes.get(axis, 1) for axis in range(rank)]
        shape = self._spread if len(axes) > 1 else [*sizes.values()]
        dtype = "float64" if self.dtype == "float64" else "float32"

        def add(name: str) -> Any:
            return self.add_weight(name, shape, dtype, **self._recipes[name])

        def stand_in(value: float) -> Tensor | None:
            return constants.constant(value, dtype, shape) if self.fused else None

        self._factor = add("gamma") if self.scale else stand_in(1.0)
        self._shift = add("beta") if self.center else stand_in(0.0)
        self.gamma, self.beta = self._factor if self.scale else None, self._shift if self.center else None
        self.moving_mean, self.moving_variance = add("moving_mean"), add("moving_variance")
        self.built = True

    def call(self, inputs: Any, training: Any = False) -> Any:  # type: ignore[override]
        normalize = self._normalize_images if self.fused else self._normalize
        return normalize(inputs, training, [self.moving_mean, self.moving_variance])

    def _normalize_images(self, x: Tensor, training: Any, averages: list[Variable]) -> Any:
        attrs = {"epsilon": self.epsilon, "data_format": "NCHW" if self.axis == [1] else "NHWC"}
        outputs, *found = fused_by_flag(x, self._factor, self._shift, averages, training, **attrs)
        momentum = choose(training, lambda: convert(self.momentum), lambda: convert(1.0))
        if known_flag(training) is not False:
            self.add_update([functools.partial(_move, *pair, momentum) for pair in zip(averages, found, strict=True)])
        return outputs

    def _broadcast(self, parameter: Any) -> Any:
        is_aligned = parameter is None or len(self.axis) > 1 or self.axis == [len(self._spread) - 1]
        return parameter if is_aligned else shapes.reshape(parameter, self._spread)

    def _normalize(self, x: Tensor, training: Any, averages: list[Variable]) -> Tensor:
        def in_use(found: Tensor, average: Variable) -> Any:
            return choose(training, lambda: found, lambda: convert(average))

        def update(average: Variable, value: Any) -> Any:
            return choose(training, lambda: _move(average, value, self.momentum), lambda: average)

        scale, offset, used = self._broadcast(self.gamma), self._broadcast(self.beta), averages
        if known_flag(training) is not False:
            others = [axis for axis in range(len(self._spread)) if axis not in self.axis]
            found = moments(casts.cast(x, self.moving_mean.dtype), others, keep_dims=len(self.axis) > 1)
            used = list(map(in_use, found, averages))
            self.add_update([functools.partial(update, *pair) for pair in zip(averages, used, strict=True)])
        mean, variance, offset, scale = (
            each if each is None else casts.cast(each, x.dtype) for each in (*used, offset, scale)
        )
        outputs = batch_normalization(x, self._broadcast(mean), self._broadcast(variance), offset, scale, self.epsilon)
        outputs.set_shape(x.shape)
        return outputs
