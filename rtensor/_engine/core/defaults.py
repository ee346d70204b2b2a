"""Each thread's default graph, default session and gradient tapes, and the switches of the whole process."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

T = TypeVar("T")


class _Stacks(threading.local):
    def __init__(self) -> None:
        self.graphs: list[Any] = []
        self.sessions: list[Any] = []
        self.tapes: tuple[Any, ...] = ()  # those that are recording


@dataclass(slots=True)
class _Switches:
    eager: bool | None = None  # `None` is graph mode, in a program that has not chosen
    resource_variables: bool = False
    tensor_equality: bool = False
    v2: bool = False  # whether `enable_v2_behavior` is in force


stacks = _Stacks()
switches = _Switches()


@contextmanager
def recording_on(tapes: Iterable[Any]) -> Iterator[None]:
    """Let only these tapes record in a block."""
    before, stacks.tapes = stacks.tapes, tuple(tapes)
    try:
        yield
    finally:
        stacks.tapes = before


@contextmanager
def pushed(stack: list[T], item: T) -> Iterator[T]:
    """Keep `item` on `stack` for a block. Blocks may end out of order: an `InteractiveSession` closes at any time."""
    stack.append(item)
    try:
        yield item
    finally:
        withdraw(stack, item)


def withdraw(stack: list[T], item: T) -> None:
    del stack[max(index for index, other in enumerate(stack) if other is item)]


def get_default_session() -> Any:
    """The innermost session of this thread that is in a `with` block or interactive, or `None`."""
    return stacks.sessions[-1] if stacks.sessions else None


def session_for(element: Any, session: Any, method: str) -> Any:
    """The session in which `element.eval()` or `element.run()` is to work."""
    session = get_default_session() if session is None else session
    if session is None:
        raise ValueError(
            f"Cannot {method} '{element.name}': No default session is registered. "
            f"Use `with sess.as_default():`, or pass one: `{method}(session=sess)`."
        )
    return session
