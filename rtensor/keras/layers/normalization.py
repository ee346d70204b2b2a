"""Batch and layer normalisation."""

from __future__ import annotations

import functools
import math
from typing import Any

from rtensor._engine.core.scopes import control_dependencies, name_scope
from rtensor._engine.core.shape import TensorShape
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import as_ints
from rtensor._engine.ops import casts, constants, elementary, shapes, state
from rtensor._engine.ops.arithmetic import maximum
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.clipping import clip_by_value
from rtensor._engine.ops.dependencies import stop_gradient
from rtensor._engine.ops.normalization import batch_normalization, moments
from rtensor._engine.ops.reductions import reduce_mean
from rtensor._engine.variables.variable import Variable
from rtensor.keras import backend
from rtensor.keras.layers._base import Elementwise
from rtensor.layers.flags import choose, known_flag
from rtensor.layers.input_spec import InputSpec, known_size
from rtensor.nn import fused_batch_norm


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


def _preceded_by(correction: Any, scale: Any, offset: Any, training: Any) -> tuple[Any, Any]:
    """The scale and the offset that, in training, first apply `correction`: a factor and a term."""
    pair = list(map(convert, correction))
    factor, term = choose(training, lambda: pair, lambda: [constants.ones_like(pair[0]), constants.zeros_like(pair[1])])
    if scale is not None:
        factor, term = factor * scale, term * scale
    return factor, term if offset is None else term + offset


class _Normalization(Elementwise):
    axis: Any

    def _settle_axes(self, input_shape: Any) -> dict[int, int]:
        """The size of each of `axis`, which from now on is a list that counts from the front."""
        rank = TensorShape(input_shape).ndims or 0
        axes = [axis + rank * (axis < 0) for axis in as_ints(self.axis)]
        if len(set(axes) & set(range(rank))) != len(axes):
            raise ValueError(f"Layer {self.name} needs distinct axes of the shape {input_shape}, but got {self.axis}.")
        sizes = {axis: known_size(input_shape, axis, self.name) for axis in axes}
        self.axis, self.input_spec = axes, InputSpec(ndim=rank, axes=sizes)
        self._spread = [sizes.get(axis, 1) for axis in range(rank)]
        return sizes


class LayerNormalization(_Normalization):
    """Normalises each item over `axis`, by its own moments (Ba et al., 2016)."""

    def __init__(
        self,
        axis: Any = -1,
        epsilon: float = 0.001,
        center: bool = True,
        scale: bool = True,
        beta_initializer: Any = "zeros",
        gamma_initializer: Any = "ones",
        beta_regularizer: Any = None,
        gamma_regularizer: Any = None,
        beta_constraint: Any = None,
        gamma_constraint: Any = None,
        trainable: bool = True,
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())

    def build(self, input_shape: Any) -> None:
        shape = self._settle_axes(input_shape).values()
        self.input_spec = None
        self.gamma = self._add("gamma", shape) if self.scale else None
        self.beta = self._add("beta", shape) if self.center else None
        self.built = True

    def call(self, inputs: Any) -> Any:
        is_aligned = self.axis == [len(self._spread) - 1]
        offset, scale = (
            x if x is None or is_aligned else shapes.reshape(x, self._spread) for x in (self.beta, self.gamma)
        )
        return batch_normalization(inputs, *moments(inputs, self.axis, keep_dims=True), offset, scale, self.epsilon)


class BatchNormalization(_Normalization):
    """Normalises over all axes but `axis`: in training by the batch's moments, otherwise by their moving averages."""

    def __init__(
        self,
        axis: Any = -1,
        momentum: Any = 0.99,
        epsilon: float = 0.001,
        center: bool = True,
        scale: bool = True,
        beta_initializer: Any = "zeros",
        gamma_initializer: Any = "ones",
        moving_mean_initializer: Any = "zeros",
        moving_variance_initializer: Any = "ones",
        beta_regularizer: Any = None,
        gamma_regularizer: Any = None,
        beta_constraint: Any = None,
        gamma_constraint: Any = None,
        renorm: bool = False,
        renorm_clipping: Any = None,
        renorm_momentum: Any = 0.99,
        fused: Any = None,
        trainable: bool = True,
        virtual_batch_size: Any = None,
        adjustment: Any = None,
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())

    def _set_up(self) -> None:
        size = self.virtual_batch_size
        if size is not None and (size <= 0 or self.adjustment is not None):
            raise ValueError(f"virtual_batch_size must be positive, and excludes `adjustment`, but is {size}.")
        self.renorm_clipping: Any = {key: x for key, x in (self.renorm_clipping or {}).items() if x is not None}
        if unknown := self.renorm_clipping.keys() - {"rmin", "rmax", "dmax"} if self.renorm else None:
            raise ValueError(f"renorm_clipping takes rmin, rmax and dmax, not {sorted(unknown)}.")
        self.fused: bool = self.fused is not False and not self.renorm and size is None and self.adjustment is None
        unused = ["fused", "adjustment", *["virtual_batch_size"] * (size is None)]
        unused += [] if self.renorm else ["renorm", "renorm_clipping", "renorm_momentum"]
        self._config_keys = tuple(key for key in self._config_keys if key not in unused)

    def build(self, input_shape: Any) -> None:
        sizes = self._settle_axes(input_shape)
        self.fused = self.fused and len(self._spread) == 4 and self.axis in ([1], [3])
        self._kept_axes = self.axis
        if self.virtual_batch_size is not None:  # axis 1 will count the virtual batches
            if 0 in self.axis:
                raise ValueError("With a virtual_batch_size, `axis` cannot include that of the batch.")
            self._kept_axes, self._spread = [1, *(axis + 1 for axis in self.axis)], [1, *self._spread]
        self._keeps_rank = len(self._kept_axes) > 1
        shape = self._spread if self._keeps_rank else [*sizes.values()]
        dtype = "float64" if self.dtype == "float64" else "float32"

        def stand_in(value: float) -> Tensor | None:
            return constants.constant(value, dtype, shape) if self.fused else None

        def deviation(*args: Any, **kwargs: Any) -> Tensor:
            return elementary.sqrt(self.moving_variance_initializer(*args, **kwargs))

        self.gamma = self._add("gamma", shape, dtype=dtype) if self.scale else None
        self._unit_scale = None if self.scale else stand_in(1.0)
        self.beta = self._add("beta", shape, dtype=dtype) if self.center else None
        self._zero_offset = None if self.center else stand_in(0.0)
        averages = {"moving_mean": self.moving_mean_initializer, "moving_variance": self.moving_variance_initializer}
        if self.renorm:
            averages |= {"moving_stddev": deviation, "renorm_mean": averages["moving_mean"], "renorm_stddev": deviation}
        for name, start in averages.items():
            setattr(self, name, self._add_average(name=name, shape=shape, dtype=dtype, initializer=start))
        self.built = True

    def _add_average(self, **options: Any) -> Any:
        return self.add_weight(**options, trainable=False)

    def call(self, inputs: Any, training: Any = None) -> Any:
        training = backend.learning_phase() if training is None else training
        normalize = self._normalize_images if self.fused else self._normalize
        averages, item = [self.moving_mean, self.moving_variance], inputs.shape.as_list()[1:]
        if self.virtual_batch_size is None:
            return normalize(inputs, training, averages)
        batches = shapes.reshape(inputs, [self.virtual_batch_size, -1, *item])
        return shapes.reshape(normalize(batches, training, averages), [-1, *item])

    def _normalize_images(self, x: Tensor, training: Any, averages: list[Variable]) -> Any:
        attrs = {"epsilon": self.epsilon, "data_format": "NCHW" if self.axis == [1] else "NHWC"}
        scale, offset = self.gamma if self.scale else self._unit_scale, self.beta if self.center else self._zero_offset
        outputs, *found = fused_by_flag(x, scale, offset, averages, training, **attrs)
        momentum = choose(training, lambda: convert(self.momentum), lambda: convert(1.0))
        if known_flag(training) is not False:
            self.add_update([functools.partial(_move, *pair, momentum) for pair in zip(averages, found, strict=True)])
        return outputs

    def _broadcast(self, parameter: Any) -> Any:
        is_aligned = parameter is None or self._keeps_rank or self.axis == [len(self._spread) - 1]
        return parameter if is_aligned else shapes.reshape(parameter, self._spread)

    def _normalize(self, x: Tensor, training: Any, averages: list[Variable]) -> Tensor:
        def in_use(found: Tensor, average: Variable) -> Any:
            return choose(training, lambda: found, lambda: convert(average))

        def update(move: Any, moment: Tensor, average: Variable) -> Any:
            return choose(training, lambda: move(moment), lambda: average)

        scale, offset, used = self._broadcast(self.gamma), self._broadcast(self.beta), averages
        if known_flag(training) is not False:
            if self.adjustment:
                scale, offset = _preceded_by(self.adjustment(shapes.shape(x)), scale, offset, training)
            others = [axis for axis in range(len(self._spread)) if axis not in self._kept_axes]
            found = moments(casts.cast(x, self.moving_mean.dtype), others, keep_dims=self._keeps_rank)
            used = pooled = list(map(in_use, found, averages))
            if self.virtual_batch_size is not None:
                pooled = [reduce_mean(moment, 1, keepdims=True) for moment in used]
            if self.renorm:
                scale, offset = _preceded_by(self._corrections(*pooled), scale, offset, training)
            moves = [self._move_mean, self._move_variance]
            self.add_update([functools.partial(update, *each) for each in zip(moves, pooled, averages, strict=True)])
        mean, variance, offset, scale = (
            each if each is None else casts.cast(each, x.dtype) for each in (*used, offset, scale)
        )
        outputs = batch_normalization(x, self._broadcast(mean), self._broadcast(variance), offset, scale, self.epsilon)
        outputs.set_shape(x.shape)
        return outputs

    def _move_mean(self, mean: Tensor) -> Tensor:
        with control_dependencies([_move(self.renorm_mean, mean, self.renorm_momentum)] if self.renorm else []):
            return _move(self.moving_mean, mean, self.momentum)

    def _move_variance(self, variance: Tensor) -> Tensor:
        if not self.renorm:
            return _move(self.moving_variance, variance, self.momentum)
        deviation = elementary.sqrt(variance + self.epsilon)
        with control_dependencies([_move(self.renorm_stddev, deviation, self.renorm_momentum)]):
            moved = _move(self.moving_stddev, deviation, self.momentum)
        return state.assign(self.moving_variance, maximum(moved * moved - self.epsilon, 0))

    def _corrections(self, mean: Tensor, variance: Tensor) -> tuple[Tensor, Tensor]:
        """The factor and the term that take a batch's normalisation to that of the averages (Ioffe, 2017)."""
        limits = {"rmin": -math.inf, "rmax": math.inf, "dmax": math.inf} | self.renorm_clipping
        deviation = maximum(self.renorm_stddev, self.epsilon**0.5)
        factor = clip_by_value(elementary.sqrt(variance + self.epsilon) / deviation, limits["rmin"], limits["rmax"])
        term = clip_by_value((mean - self.renorm_mean) / deviation, -limits["dmax"], limits["dmax"])
        return self._broadcast(stop_gradient(factor)), self._broadcast(stop_gradient(term))
