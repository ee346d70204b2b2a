"""Activations as layers."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core.values import as_ints
from rtensor.keras import backend
from rtensor.keras.layers._base import Elementwise, sizes_in
from rtensor.layers.input_spec import InputSpec, known_size


def _rounded(number: Any) -> float:
    """To the precision of `floatx`."""
    return float(backend.cast_to_floatx(number))


class Activation(Elementwise):
    """A function, or the name of one."""

    def __init__(self, activation: Any, **kwargs: Any) -> None:
        self._configure(locals())

    def call(self, inputs: Any) -> Any:
        return self.activation(inputs)


class Softmax(Elementwise):
    """Probabilities along an axis, in proportion to the exponentials of the inputs."""

    def __init__(self, axis: Any = -1, **kwargs: Any) -> None:
        self._configure(locals())

    def call(self, inputs: Any) -> Any:
        return backend.softmax(inputs, self.axis)


class ReLU(Elementwise):
    """The inputs from `threshold` up to `max_value`, and a line of `negative_slope` below."""

    def __init__(self, max_value: Any = None, negative_slope: Any = 0, threshold: Any = 0, **kwargs: Any) -> None:
        if min(max_value or 0, negative_slope) < 0:
            raise ValueError(f"ReLU's max_value and negative_slope cannot be negative: {max_value}, {negative_slope}.")
        max_value = None if max_value is None else _rounded(max_value)
        negative_slope, threshold = _rounded(negative_slope), _rounded(threshold)
        self._configure(locals())

    def call(self, inputs: Any) -> Any:
        return backend.relu(inputs, self.negative_slope, self.max_value, self.threshold)


class LeakyReLU(Elementwise):
    """The inputs, times `alpha` where they are negative."""

    def __init__(self, alpha: float = 0.3, **kwargs: Any) -> None:
        alpha = _rounded(alpha)
        self._configure(locals())

    def call(self, inputs: Any) -> Any:
        return backend.relu(inputs, self.alpha)


class ELU(Elementwise):
    """The inputs where they are positive, and otherwise `alpha * (exp(inputs) - 1)`."""

    def __init__(self, alpha: float = 1.0, **kwargs: Any) -> None:
        alpha = _rounded(alpha)
        self._configure(locals())

    def call(self, inputs: Any) -> Any:
        return backend.elu(inputs, self.alpha)


class ThresholdedReLU(Elementwise):
    """The inputs where they exceed `theta`, and otherwise 0."""

    def __init__(self, theta: float = 1.0, **kwargs: Any) -> None:
        theta = _rounded(theta)
        self._configure(locals())

    def call(self, inputs: Any) -> Any:
        return backend.relu(inputs, threshold=self.theta)


class PReLU(Elementwise):
    """`LeakyReLU` with a learnt slope for each element of an item, or one for all along `shared_axes`."""

    def __init__(
        self,
        alpha_initializer: Any = "zeros",
        alpha_regularizer: Any = None,
        alpha_constraint: Any = None,
        shared_axes: Any = None,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())
        self.shared_axes = None if shared_axes is None else list(as_ints(shared_axes))

    def build(self, input_shape: Any) -> None:
        rank = len(sizes_in(input_shape))
        own = (axis for axis in range(1, rank) if axis not in (self.shared_axes or ()))
        sizes = {axis: known_size(input_shape, axis, self.name) for axis in own}
        self.alpha = self._add("alpha", [sizes.get(axis, 1) for axis in range(1, rank)])
        self.input_spec, self.built = InputSpec(ndim=rank, axes=sizes), True

    def call(self, inputs: Any) -> Any:
        return backend.relu(inputs) + -self.alpha * backend.relu(-inputs)
