"""The calls of layers that are under way in a thread, and the parameters that a `call` method has."""

from __future__ import annotations

import functools
import inspect
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple


class Call(NamedTuple):
    inputs: Any
    #: Inner layers inherit this flag.
    training: Any
    #: Whether this layer, or one around it, is not trainable.
    is_frozen: bool


class _Thread(threading.local):
    def __init__(self) -> None:
        self.open_calls: list[Call] = []
        #: What each layer has passed to `add_loss` since the start of its last outermost call in eager mode.
        self.eager_losses: weakref.WeakKeyDictionary[Any, list[Any]] = weakref.WeakKeyDictionary()


thread = _Thread()


def current_call() -> Call | None:
    return thread.open_calls[-1] if thread.open_calls else None


def _is_from_call(loss: Any) -> bool:
    """Programs also append to `_losses` themselves, which leaves no mark."""
    return getattr(loss, "_is_from_call", False)


@contextmanager
def aside(owner: Any) -> Iterator[None]:
    """A block for calls that are no part of a model's graph: the losses, updates and metrics that they add are dropped.

    Inside it, `owner` and its layers show only those of the block, and the losses that no call has added.
    """
    records = ("_losses", "_updates", "_metric_results")
    before = {id(x): [vars(x)[name] for name in records] for x in owner._nested_layers() if "_losses" in vars(x)}
    owner._clear_losses()
    for layer in owner._nested_layers():
        if id(layer) in before:
            standing = [loss for loss in layer._losses if not _is_from_call(loss)]
            vars(layer).update(_losses=standing, _updates=[], _metric_results=[])
    thread.open_calls.append(Call((), None, False))
    try:
        yield
    finally:
        thread.open_calls.pop()
        for layer in owner._nested_layers():
            if "_losses" in vars(layer):
                old = before.get(id(layer)) or [[loss for loss in layer._losses if not _is_from_call(loss)], [], []]
                vars(layer).update(zip(records, old, strict=True))


class Parameters(NamedTuple):
    #: Those after the inputs.
    names: tuple[str, ...]
    takes_any_keyword: bool

    def takes(self, name: str) -> bool:
        return self.takes_any_keyword or name in self.names


def parameters_of(call: Callable[..., Any]) -> Parameters:
    """Those of a layer's `call`, which is usually a bound method."""
    return _of_method(call.__func__) if inspect.ismethod(call) else _read(call, 1)


@functools.lru_cache(512)
def _of_method(function: Callable[..., Any]) -> Parameters:
    return _read(function, 2)


def _read(function: Callable[..., Any], skipped: int) -> Parameters:
    listed = list(inspect.signature(function).parameters.values())
    names = tuple(item.name for item in listed[skipped:] if item.kind not in (item.VAR_KEYWORD, item.VAR_POSITIONAL))
    return Parameters(names, any(item.kind is item.VAR_KEYWORD for item in listed))
