"""The batch normalisation layer."""

from __future__ import annotations

import functools
import math
from contextlib import nullcontext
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
from rtensor.layers._base import Layer
from rtensor.layers.arguments import ONES, ZEROS, as_initializer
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
        if virtual_batch_size is not None and (virtual_batch_size <= 0 or adjustment is not None):
            raise ValueError(
                f"virtual_batch_size must be positive, and excludes `adjustment`, but is {virtual_batch_size}."
            )
        self.renorm, self.renorm_momentum = renorm, renorm_momentum
        self.renorm_clipping = {key: limit for key, limit in (renorm_clipping or {}).items() if limit is not None}
        if unknown := self.renorm_clipping.keys() - {"rmin", "rmax", "dmax"} if renorm else None:
            raise ValueError(f"renorm_clipping takes rmin, rmax and dmax, not {sorted(unknown)}.")
        self.virtual_batch_size, self.adjustment = virtual_batch_size, adjustment
        super().__init__(trainable, name, **kwargs)
        self.axis, self.momentum, self.epsilon = list(as_ints(axis)), momentum, epsilon
        self.center, self.scale = center, scale
        self.fused = fused is not False and not renorm and virtual_batch_size is None and adjustment is None

        def deviation(*args: Any, **kwargs: Any) -> Tensor:
            return elementary.sqrt(as_initializer(moving_variance_initializer)(*args, **kwargs))

        #: For each variable: its initialiser, its regulariser, whether it is trainable, and its constraint.
        self._recipes: dict[str, tuple[Any, ...]] = {
            "gamma": (gamma_initializer, gamma_regularizer, True, gamma_constraint),
            "beta": (beta_initializer, beta_regularizer, True, beta_constraint),
            **dict.fromkeys(["moving_mean", "renorm_mean"], (moving_mean_initializer, None, False)),
            "moving_variance": (moving_variance_initializer, None, False),
            **dict.fromkeys(["moving_stddev", "renorm_stddev"], (deviation, None, False)),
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
        if self.virtual_batch_size is not None:  # axis 1 will count the virtual batches
            if 0 in axes:
                raise ValueError("With a virtual_batch_size, `axis` cannot include that of the batch.")
            self.axis, self._spread = [axis + 1 for axis in axes], [1, *self._spread]
        self._keeps_rank = len(axes) > 1 or self.virtual_batch_size is not None
        shape = self._spread if self._keeps_rank else [*sizes.values()]
        dtype = "float64" if self.dtype == "float64" else "float32"

        def add(name: str) -> Any:
            options = zip(("initializer", "regularizer", "trainable", "constraint"), self._recipes[name], strict=False)
            is_average = name not in ("gamma", "beta")
            with self._scope._unpartitioned() if is_average and self._scope else nullcontext():
                return self.add_weight(name=name, shape=shape, dtype=dtype, **dict(options))

        def stand_in(value: float) -> Tensor | None:
            return constants.constant(value, dtype, shape) if self.fused else None

        self._factor = add("gamma") if self.scale else stand_in(1.0)
        self._shift = add("beta") if self.center else stand_in(0.0)
        self.gamma, self.beta = self._factor if self.scale else None, self._shift if self.center else None
        self.moving_mean, self.moving_variance = add("moving_mean"), add("moving_variance")
        if self.renorm:
            self.moving_stddev, self.renorm_mean = add("moving_stddev"), add("renorm_mean")
            self.renorm_stddev = add("renorm_stddev")
        self.built = True

    def call(self, inputs: Any, training: Any = False) -> Any:  # type: ignore[override]
        normalize = self._normalize_images if self.fused else self._normalize
        averages, item = [self.moving_mean, self.moving_variance], inputs.shape.as_list()[1:]
        if self.virtual_batch_size is None:
            return normalize(inputs, training, averages)
        batches = shapes.reshape(inputs, [self.virtual_batch_size, -1, *item])
        return shapes.reshape(normalize(batches, training, averages), [-1, *item])

    def compute_output_shape(self, input_shape: Any) -> TensorShape:
        return TensorShape(input_shape)

    def _normalize_images(self, x: Tensor, training: Any, averages: list[Variable]) -> Any:
        attrs = {"epsilon": self.epsilon, "data_format": "NCHW" if self.axis == [1] else "NHWC"}
        outputs, *found = fused_by_flag(x, self._factor, self._shift, averages, training, **attrs)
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
            apart = self.axis if self.virtual_batch_size is None else [1, *self.axis]
            others = [axis for axis in range(len(self._spread)) if axis not in apart]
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
