"""`tf_decorator` and `tf_contextlib`: wrappers that remember what they wrap, and the signature that they present."""

from __future__ import annotations

import contextlib
import functools
import sys
from collections.abc import Callable
from typing import Any


class TFDecorator:
    """A decorator as an object. It calls its target, and binds as the target would."""

    def __init__(self, decorator_name: str, target: Any, decorator_doc: str = "", decorator_argspec: Any = None):
        self._decorator_name, self._decorated_target = decorator_name, target
        self._decorator_doc, self._decorator_argspec = decorator_doc, decorator_argspec
        vars(self).update({key: getattr(target, key) for key in ("__name__", "__qualname__") if hasattr(target, key)})
        self.__doc__ = decorator_doc or getattr(target, "__doc__", None) or ""

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self._decorated_target.__get__(instance, owner)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._decorated_target(*args, **kwargs)

    @property
    def decorated_target(self) -> Any:
        return self._decorated_target

    @property
    def decorator_name(self) -> str:
        return self._decorator_name

    @property
    def decorator_doc(self) -> str:
        return self._decorator_doc

    @property
    def decorator_argspec(self) -> Any:
        return self._decorator_argspec


def make_decorator(
    target: Any,
    decorator_func: Any,
    decorator_name: str | None = None,
    decorator_doc: str = "",
    decorator_argspec: Any = None,
) -> Any:
    """Make `decorator_func` look like `target`, which it wraps. The name is by default that of the caller."""
    decorator_name = sys._getframe(1).f_code.co_name if decorator_name is None else decorator_name
    record = TFDecorator(decorator_name, target, decorator_doc, decorator_argspec)
    own = dict(vars(decorator_func))
    functools.update_wrapper(decorator_func, target, updated=() if isinstance(target, type) else ("__dict__",))
    vars(decorator_func).update(own, _tf_decorator=record, __wrapped__=target, __original_wrapped__=target)
    decorator_func.__doc__ = record.__doc__
    return decorator_func


def unwrap(maybe_tf_decorator: Any) -> tuple[list[TFDecorator], Any]:
    """The decorators, outermost first, and what the innermost wraps."""
    found, target = [], maybe_tf_decorator
    while isinstance(record := getattr(target, "_tf_decorator", target), TFDecorator):
        found.append(record)
        target = record.decorated_target
    return found, target


def contextmanager(target: Callable[..., Any]) -> Any:
    """`contextlib.contextmanager`, which `unwrap` sees through."""
    return make_decorator(target, contextlib.contextmanager(target), "contextmanager")
