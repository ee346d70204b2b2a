"""A session's callables that are described by `CallableOptions`, as Keras makes them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from rtensor._engine.runtime.session import Session


@dataclass
class _Connection:
    from_tensor: str = ""
    to_tensor: str = ""


class _Connections(list[_Connection]):
    def add(self, **names: str) -> _Connection:
        self.append(_Connection(**names))
        return self[-1]


class _RunOptions:
    """Holds the `tf.RunOptions` that are copied into it."""

    given: Any = None

    def CopyFrom(self, options: Any) -> None:
        self.given = options


@dataclass(kw_only=True)
class CallableOptions:
    """The names of what a callable feeds, fetches and runs, and of tensors that take the value of others."""

    feed: list[str] = field(default_factory=list)
    fetch: list[str] = field(default_factory=list)
    target: list[str] = field(default_factory=list)
    tensor_connection: _Connections = field(default_factory=_Connections)
    run_options: _RunOptions = field(default_factory=_RunOptions)


def make_callable_from_options(session: Session, callable_options: CallableOptions) -> Callable[..., list[Any]]:
    """A function from the values of the feeds to those of the fetches."""
    element = session.graph.as_graph_element
    fed = [element(name) for name in callable_options.feed]
    wanted = [element(name) for name in (*callable_options.fetch, *callable_options.target)]
    sources = [element(each.from_tensor) for each in callable_options.tensor_connection]
    sinks = [element(each.to_tensor) for each in callable_options.tensor_connection]
    count, options = len(callable_options.fetch), callable_options.run_options.given

    def call(*values: Any, run_metadata: Any = None) -> list[Any]:
        feeds = dict(zip(fed, values, strict=True))
        if sources:  # they are fed as well, so that an iterator among them advances once
            found = session.run(sources, feeds)
            feeds |= dict(zip([*sources, *sinks], found * 2, strict=True))
        return list(session.run(wanted, feeds, options, run_metadata)[:count])

    return call
