"""How a class of the library, such as `RaggedTensor`, takes over the calls that are given one of its values."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])
#: It takes a `dispatching` function or an op's type, and then the arguments of the call.
Handler = Callable[..., Any]

handlers: dict[type, Handler] = {}


def handler_for(arguments: Iterable[Any]) -> Handler | None:
    """That of the first argument that has one, or that is a list with such an item."""
    for argument in arguments:
        kind = type(argument)
        if kind in handlers:
            return handlers[kind]
        if (kind is list or kind is tuple) and (found := handlers.keys() & map(type, argument)):
            return handlers[found.pop()]
    return None


def dispatching(function: F) -> F:
    """Offer the calls of a function to the handlers. One that only calls `apply` need not, since `apply` does."""

    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        if handlers and (handler := handler_for((*arguments, *keywords.values()))):
            return handler(call, *arguments, **keywords)
        return function(*arguments, **keywords)

    vars(call)["__signature__"] = inspect.signature(function)  # `getfullargspec` does not follow `__wrapped__`
    return cast(F, call)
