"""`dispatch`: a function that refuses its arguments leaves the call to one that was registered for their types."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rtensor._dropin.internals.decorators import make_decorator


class OpDispatcher:
    """Handles some of the calls that a function refuses."""

    NOT_SUPPORTED = object()

    def handle(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return self.NOT_SUPPORTED

    def register(self, op: Any) -> None:
        if not hasattr(op, "_tf_dispatchers"):
            raise AssertionError(f"Dispatching not enabled for {op}. In rtensor, only `add_dispatch_support` does so.")
        op._tf_dispatchers.append(self)


class _ByType(OpDispatcher):
    def __init__(self, function: Callable[..., Any], types: tuple[type, ...]) -> None:
        self._function, self._types = function, types

    def handle(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        values = [*args, *kwargs.values()]
        values += [item for value in values if isinstance(value, list | tuple) for item in value]
        if any(isinstance(value, self._types) for value in values):
            return self._function(*args, **kwargs)
        return self.NOT_SUPPORTED


def dispatch(op: Any, *args: Any, **kwargs: Any) -> Any:
    """The result of the first dispatcher of `op` that handles the call."""
    results = (each.handle(args, kwargs) for each in op._tf_dispatchers)
    return next((each for each in results if each is not OpDispatcher.NOT_SUPPORTED), OpDispatcher.NOT_SUPPORTED)


def dispatch_for_types(op: Any, *types: type) -> Callable[[Any], Any]:
    """A decorator for the function that takes the place of `op` when an argument has one of these types."""

    def decorate(function: Any) -> Any:
        _ByType(function, types).register(op)
        return function

    return decorate


def add_dispatch_list(target: Any) -> Any:
    """Let dispatchers register with `target`."""
    target._tf_dispatchers = []
    return target


def add_dispatch_support(target: Any) -> Any:
    """A function that tries its dispatchers when `target` raises `TypeError` or `ValueError`."""

    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            return target(*args, **kwargs)
        except (TypeError, ValueError):
            if (result := dispatch(call, *args, **kwargs)) is OpDispatcher.NOT_SUPPORTED:
                raise
            return result

    return add_dispatch_list(make_decorator(target, call))
