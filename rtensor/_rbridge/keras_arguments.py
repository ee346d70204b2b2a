"""Fitting R's values to Keras's parameters. R has no list of one that differs from its item, and no integer names."""

from __future__ import annotations

import inspect
import itertools
from collections.abc import Callable, Mapping
from typing import Any

from rtensor._rbridge.arguments import RFunction
from rtensor._rbridge.values import RDouble, RInteger, RList


def _sizes(value: Any) -> Any:
    return RList([value]) if isinstance(value, RDouble | RInteger) else value


def _listed(value: Any) -> Any:
    return value if value is None or isinstance(value, list | tuple | dict) else [value]


def _named(value: Any, name: str) -> Any:
    """Keras tells a function from a `Loss` by its name, and stores that. R's get theirs from their place."""
    if isinstance(value, dict):
        return {key: _named(item, f"{name}_{key}") for key, item in value.items()}
    if type(value) is list:
        return [_named(item, f"{name}_{place}") for place, item in enumerate(value, 1)]
    if not isinstance(value, RFunction):
        return value

    def function(y_true: Any, y_pred: Any) -> Any:
        return value(y_true, y_pred)

    function.__name__ = name
    return function


def _custom_objects(objects: Any) -> Any:
    if not isinstance(objects, dict):
        return objects
    prefixes = "r_loss", "r_metric", "r_weighted_metric"
    return {name: _named(item, name) if name.startswith(prefixes) else item for name, item in objects.items()}


def _by_class(weights: Any) -> Any:
    """Other keys are the names of outputs."""
    if isinstance(weights, dict):
        return {_class_number(key): _by_class(weight) for key, weight in weights.items()}
    if type(weights) is list:
        return list(map(_by_class, weights))
    return weights


def _class_number(key: Any) -> Any:
    return int(key) if isinstance(key, str) and key.isdecimal() else key


_ADAPTERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("input_shape", "batch_input_shape", "batch_shape", "target_shape", "output_shape"), _sizes),
    "loss": lambda value: _named(value, "r_loss"),
    "metrics": lambda value: _named(_listed(value), "r_metric"),
    "weighted_metrics": lambda value: _named(_listed(value), "r_weighted_metric"),
    "custom_objects": _custom_objects,
    "callbacks": _listed,
    "class_weight": _by_class,
}


def is_keras(function: Callable[..., Any]) -> bool:
    return str(getattr(function, "__module__", "")).startswith("rtensor.keras.")


def adapted(
    function: Callable[..., Any], args: tuple[Any, ...], kwargs: Mapping[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    def fitted(name: str, value: Any) -> Any:
        return _ADAPTERS[name](value) if name in _ADAPTERS else value

    names = itertools.chain(inspect.signature(function).parameters if args else (), itertools.repeat(""))
    return tuple(map(fitted, names, args)), {name: fitted(name, value) for name, value in kwargs.items()}
