"""Branches, loops over rows, gradients and printing."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from rtensor._engine.autodiff import gradients as autodiff
from rtensor._engine.control import functional, printing
from rtensor._engine.control.branches import cond
from rtensor._engine.core import dtypes
from rtensor._engine.core.conversion import is_tensor
from rtensor._engine.core.scopes import control_dependencies
from rtensor._engine.ops import casts, dependencies, logic
from rtensor._engine.ops.build import convert
from rtensor.keras.backend._state import learning_phase


def _value(given: Any) -> Any:
    return given() if callable(given) else given


def switch(condition: Any, then_expression: Any, else_expression: Any) -> Any:
    """One of two tensors, or of two functions' results. A condition that has axes chooses along the first axes."""
    condition = casts.cast(condition, dtypes.bool)
    if not condition.shape.ndims:
        return cond(condition, lambda: _value(then_expression), lambda: _value(else_expression))
    chosen = convert(_value(then_expression))
    if (missing := len(chosen.shape) - len(condition.shape)) < 0:
        raise ValueError(f"A condition of the shape {condition.shape} has more axes than the values, {chosen.shape}.")
    return logic.where_v2(condition[(..., *[None] * missing)], chosen, _value(else_expression))


def in_train_phase(x: Any, alt: Any, training: Any = None) -> Any:
    """`x` in training and otherwise `alt`, each a tensor or a function that gives one."""
    training = learning_phase() if training is None else training
    return switch(training, x, alt) if is_tensor(training) else _value(x if training else alt)


def in_test_phase(x: Any, alt: Any, training: Any = None) -> Any:
    """`alt` in training and otherwise `x`."""
    return in_train_phase(alt, x, training)


def map_fn(fn: Callable[..., Any], elems: Any, name: str | None = None, dtype: Any = None) -> Any:
    """`tf.map_fn`."""
    return functional.map_fn(fn, elems, dtype, name=name)


def foldl(fn: Callable[..., Any], elems: Any, initializer: Any = None, name: str | None = None) -> Any:
    """`tf.foldl`."""
    return functional.foldl(fn, elems, initializer, name=name)


def foldr(fn: Callable[..., Any], elems: Any, initializer: Any = None, name: str | None = None) -> Any:
    """`tf.foldr`."""
    return functional.foldr(fn, elems, initializer, name=name)


def gradients(loss: Any, variables: Any) -> Any:
    """`tf.gradients`."""
    return autodiff.gradients(loss, variables, colocate_gradients_with_ops=True)


def stop_gradient(variables: Any) -> Any:
    """`tf.stop_gradient` of a tensor, or of each in a list."""
    if isinstance(variables, list | tuple):
        return [dependencies.stop_gradient(x) for x in variables]
    return dependencies.stop_gradient(variables)


def identity(x: Any, name: str | None = None) -> Any:
    """`tf.identity`."""
    return dependencies.identity(x, name)


def print_tensor(x: Any, message: str = "") -> Any:
    """`x`, which prints itself after `message` whenever it is computed."""
    with control_dependencies([printing.print(message, x, output_stream=sys.stdout)]):
        return dependencies.identity(x)
