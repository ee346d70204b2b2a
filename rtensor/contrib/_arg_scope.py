"""Blocks that give functions default arguments."""

from __future__ import annotations

import functools
import threading
import weakref
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, TypeVar, cast

from rtensor._engine.core.defaults import pushed

F = TypeVar("F", bound=Callable[..., Any])
_Scope = dict[Callable[..., Any], dict[str, Any]]


class _OpenScopes(threading.local):
    def __init__(self) -> None:
        self.stack: list[_Scope] = [{}]


_open = _OpenScopes()
_decorated: weakref.WeakSet[Callable[..., Any]] = weakref.WeakSet()


def current_arg_scope() -> _Scope:
    """The default arguments that are in force, by function."""
    return _open.stack[-1]


def add_arg_scope(func: F) -> F:
    """Decorate a function so that `arg_scope` can give it defaults."""

    @functools.wraps(func)
    def scoped(*args: Any, **kwargs: Any) -> Any:
        return func(*args, **{**current_arg_scope().get(scoped, {}), **kwargs})

    _decorated.add(scoped)
    return cast(F, scoped)


def has_arg_scope(func: Any) -> bool:
    """Whether `add_arg_scope` made this function."""
    return func in _decorated


def arg_scope(list_ops_or_scope: Any, **kwargs: Any) -> AbstractContextManager[_Scope]:
    """A block in which `kwargs` are defaults for the listed functions. What it yields can open it again later."""
    if isinstance(list_ops_or_scope, dict):
        if kwargs:
            raise ValueError(f"An arg_scope that is opened again takes no new arguments, but got {sorted(kwargs)}.")
        return pushed(_open.stack, dict(list_ops_or_scope))
    if not isinstance(list_ops_or_scope, list | tuple):
        raise TypeError(f"arg_scope needs a list of functions or an earlier scope, not {list_ops_or_scope!r}.")
    scope = dict(current_arg_scope())
    for function in list_ops_or_scope:
        if not has_arg_scope(function):
            raise ValueError(f"{function!r} is not decorated with @add_arg_scope.")
        scope[function] = scope.get(function, {}) | kwargs
    return pushed(_open.stack, scope)
