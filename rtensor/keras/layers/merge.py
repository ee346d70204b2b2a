"""Layers that make one tensor of several, and the functions that make and call them."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

from rtensor._engine.core.counting import advance, uncounted
from rtensor._engine.core.shape import TensorShape
from rtensor._engine.core.values import as_ints
from rtensor.keras import backend
from rtensor.keras.engine.shapes import as_tuples
from rtensor.keras.layers._base import Configured


class Merge(Configured):
    """Combines elements. Inputs broadcast, and one of lower rank gets its new axes after that of the batch."""

    supports_masking = True
    _combine: Callable[[Any, Any], Any]
    _takes_two = False

    def __init__(self, **kwargs: Any) -> None:
        self._configure(locals())

    def _shapes(self, input_shape: Any) -> list[Any]:
        shapes = as_tuples(input_shape)
        is_list = isinstance(input_shape, list | tuple) and all(isinstance(x, tuple | None) for x in shapes or ())
        if not is_list or len(shapes) < 2 or (self._takes_two and len(shapes) > 2):
            count = "two" if self._takes_two else "at least two"
            raise ValueError(f"Layer {self.name} must be called on a list of {count} inputs, but got {input_shape}.")
        return list(shapes)

    def _common(self, sizes: Any, shapes: Any) -> Any:
        """The size that all known ones have."""
        if len(known := set(sizes) - {None}) > 1:
            raise ValueError(f"Layer {self.name} cannot merge inputs of the shapes {shapes}.")
        return known.pop() if known else None

    def build(self, input_shape: Any) -> None:
        if None not in self._shapes(input_shape):
            self.compute_output_shape(input_shape)
        self.built = True

    def call(self, inputs: Any) -> Any:
        return self._merge_function(list(inputs))

    def _merge_function(self, inputs: list[Any]) -> Any:
        rank = max(x.shape.ndims or 0 for x in inputs)
        aligned = [x[:, *[None] * (rank - x.shape.ndims)] if 0 < (x.shape.ndims or 0) < rank else x for x in inputs]
        return functools.reduce(self._combine, aligned)

    def compute_output_shape(self, input_shape: Any) -> Any:
        shapes = self._shapes(input_shape)
        rank = max(map(len, shapes))
        batches, *columns = zip(*(x[:1] + (1,) * (rank - len(x)) + x[1:] for x in shapes), strict=True)
        sizes = [self._common([size for size in column if size != 1] or [1], shapes) for column in columns]
        return TensorShape([self._common(batches, shapes), *sizes])

    def _masks(self, inputs: Any, mask: Any) -> Any:
        if mask is not None and not (isinstance(mask, list | tuple) and len(mask) == len(inputs)):
            raise ValueError(f"Layer {self.name} needs a list with a mask or None for each input, not {mask!r}.")
        return mask or ()

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        masks = [backend.cast(part, "bool") for part in self._masks(inputs, mask) if part is not None]
        advance(len(masks) + 5 if masks else 0)  # TensorFlow stacks them, and reduces the stack
        return functools.reduce(operator.and_, masks) if masks else None


class Add(Merge):
    """The sum of the inputs."""

    _combine = staticmethod(operator.add)


class Subtract(Merge):
    """The first input less the second."""

    _combine, _takes_two = staticmethod(operator.sub), True


class Multiply(Merge):
    """The product of the inputs, element by element."""

    _combine = staticmethod(operator.mul)


class Maximum(Merge):
    """The largest of the inputs, element by element."""

    _combine = staticmethod(backend.maximum)


class Minimum(Merge):
    """The smallest of the inputs, element by element."""

    _combine = staticmethod(backend.minimum)


class Average(Merge):
    """The mean of the inputs."""

    _combine = staticmethod(operator.add)

    def _merge_function(self, inputs: list[Any]) -> Any:
        return super()._merge_function(inputs) / len(inputs)


class Concatenate(Merge):
    """The inputs, joined along an axis."""

    def __init__(self, axis: Any = -1, **kwargs: Any) -> None:
        self._configure(locals())

    def _merge_function(self, inputs: list[Any]) -> Any:
        return backend.concatenate(inputs, self.axis)

    def compute_output_shape(self, input_shape: Any) -> Any:
        shapes = self._shapes(input_shape)
        joined = range(self._common(map(len, shapes), shapes))[self.axis]
        return TensorShape([
            (None if None in column else sum(column)) if axis == joined else self._common(column, shapes)
            for axis, column in enumerate(zip(*shapes, strict=True))
        ])  # fmt: skip

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        if all(part is None for part in self._masks(inputs, mask)):
            return None

        def of_steps(x: Any, given: Any) -> Any:
            """With a last axis of size 1."""
            if given is None:
                with uncounted():
                    first = x[..., :1]
                return backend.ones_like(first, "bool")
            return (
                backend.cast(backend.expand_dims(given), "bool")
                if len(given.shape) < len(x.shape)
                else backend.all(given, -1, keepdims=True)
            )

        return backend.all(backend.concatenate(list(map(of_steps, inputs, mask)), self.axis), -1)


class Dot(Merge):
    """For each item of the batch, the product of two inputs along `axes`. With `normalize`, it is their cosine."""

    _takes_two = True

    def __init__(self, axes: Any, normalize: bool = False, **kwargs: Any) -> None:
        self._configure(locals())
        if len(as_ints(axes)) != (2 if isinstance(axes, list | tuple) else 1):
            raise ValueError(f"Layer {self.name} needs one axis for both inputs, or one for each, not {axes!r}.")

    def _axes(self, shapes: list[Any]) -> list[int]:
        return [axis % len(shape) for axis, shape in zip(as_ints(self.axes) * 2, shapes, strict=False)]

    def _merge_function(self, inputs: list[Any]) -> Any:
        axes = self._axes([x.shape for x in inputs])
        left, right = map(backend.l2_normalize, inputs, axes) if self.normalize else inputs
        return backend.batch_dot(left, right, axes)

    def compute_output_shape(self, input_shape: Any) -> Any:
        left, right = shapes = list(map(list, self._shapes(input_shape)))
        given = as_tuples(input_shape)
        self._common([shape.pop(axis) for shape, axis in zip(shapes, self._axes(shapes), strict=True)], given)
        sizes = left + right[1:]
        return TensorShape(sizes if len(sizes) > 1 else [*sizes, 1])

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        return None


def add(inputs: Any, **kwargs: Any) -> Any:
    """Make a layer `Add`, and call it."""
    return Add(**kwargs)(inputs)


def subtract(inputs: Any, **kwargs: Any) -> Any:
    """Make a layer `Subtract`, and call it."""
    return Subtract(**kwargs)(inputs)


def multiply(inputs: Any, **kwargs: Any) -> Any:
    """Make a layer `Multiply`, and call it."""
    return Multiply(**kwargs)(inputs)


def average(inputs: Any, **kwargs: Any) -> Any:
    """Make a layer `Average`, and call it."""
    return Average(**kwargs)(inputs)


def maximum(inputs: Any, **kwargs: Any) -> Any:
    """Make a layer `Maximum`, and call it."""
    return Maximum(**kwargs)(inputs)


def minimum(inputs: Any, **kwargs: Any) -> Any:
    """Make a layer `Minimum`, and call it."""
    return Minimum(**kwargs)(inputs)


def concatenate(inputs: Any, axis: int = -1, **kwargs: Any) -> Any:
    """Make a layer `Concatenate`, and call it."""
    return Concatenate(axis, **kwargs)(inputs)


def dot(inputs: Any, axes: Any, normalize: bool = False, **kwargs: Any) -> Any:
    """Make a layer `Dot`, and call it."""
    return Dot(axes, normalize, **kwargs)(inputs)
