"""Nests of shapes, in which a tuple or a list of sizes is one leaf."""

from __future__ import annotations

from numbers import Integral
from typing import Any

from rtensor._engine.core import nest
from rtensor._engine.core.shape import Dimension, TensorShape, as_dims
from rtensor.keras import backend


def _holds_shapes(item: Any) -> bool:
    if isinstance(item, list | tuple):
        return not all(isinstance(size, Integral | Dimension | None) for size in item)
    return nest.is_nested(item)


SHAPES = nest.Nesting(_holds_shapes)


def as_shapes(shapes: Any) -> Any:
    """With a `TensorShape` for each leaf."""
    return SHAPES.map(lambda shape: None if shape is None else TensorShape(shape), shapes)


def as_tuples(shapes: Any) -> Any:
    """With a tuple of numbers and `None`s for each leaf."""
    return SHAPES.map(lambda shape: None if shape is None else as_dims(TensorShape(shape)), shapes)


def placeholders_for(shapes: Any, dtype: Any = None) -> Any:
    return SHAPES.map(lambda shape: backend.placeholder(TensorShape(shape), dtype=dtype), shapes)
