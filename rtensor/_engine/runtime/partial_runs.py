"""One run that is fed and fetched in several calls."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from rtensor._engine.core.errors import InvalidArgumentError
from rtensor._engine.core.lists import TensorList
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.passes.needs import in_order, needs
from rtensor._engine.runtime.feeds import fed_array
from rtensor._engine.runtime.resources import as_feeds, is_resource

Element = Tensor | Operation
#: What a program gets for the flow of a `TensorArray`.
_FLOW = np.float32(0)


class PartialRun:
    """Each call also fetches what later calls need of the ops that it runs, and feeds that to them.

    `make_step` takes fetches, fed tensors, and as `finished` the ops that have run, for which nothing need wait.
    """

    def __init__(self, fetches: Sequence[Element], feeds: Sequence[Tensor], make_step: Callable[..., Any]) -> None:
        self._fetches, self._feeds, self._make_step = set(fetches), set(feeds), make_step
        self._unfetched = dict.fromkeys(fetches)
        self._values: dict[Tensor, Any] = {}
        self._finished: set[Operation] = set()

    @property
    def is_complete(self) -> bool:
        return not self._unfetched and self._feeds <= self._values.keys()

    def run(self, fetches: Sequence[Element], feeds: Mapping[Tensor, Any]) -> list[Any]:
        self._check(fetches, feeds)
        values = self._values | {x: np.array(fed_array(x, value)) for x, value in feeds.items()}  # copies, to keep
        wanted = [x for x in fetches if x not in self._finished]
        ops = in_order(needs(wanted, {*values, *self._finished}))
        for x in (*wanted, *(x for op in ops for x in op.inputs)):
            if x in self._feeds and x not in values:
                raise _refusal(f"The fetches can't be computed from the feeds that have been fed so far: {x.name}.")
        kept = self._needed_later(ops, [x for x in self._unfetched if x not in fetches], values)
        results = self._make_step([*wanted, *kept], list(values), finished=frozenset(self._finished)).run(
            values.values()
        )
        results = [_copied(value) if isinstance(value, TensorList) else value for value in results]
        found = {x: _FLOW if isinstance(y, TensorList) else y for x, y in zip(wanted, results, strict=False)}
        self._values = values | dict(zip(kept, as_feeds(results[len(wanted) :], kept), strict=True))
        self._finished.update(ops)
        for x in fetches:
            self._unfetched.pop(x, None)
        return [found.get(x) for x in fetches]

    def _check(self, fetches: Sequence[Element], feeds: Mapping[Tensor, Any]) -> None:
        for x in feeds:
            if x not in self._feeds:
                raise _refusal(f"The feed {x.name} was not specified in partial_run_setup.")
            if x in self._values:
                raise _refusal(f"The feed {x.name} has already been fed.")
        for item in fetches:
            if item not in self._fetches:
                raise _refusal(f"The fetch {item.name} was not specified in partial_run_setup.")
            if item not in self._unfetched:
                raise _refusal(f"The fetch {item.name} has already been fetched.")

    def _needed_later(self, ops: list[Operation], later: list[Element], values: Mapping[Tensor, Any]) -> list[Tensor]:
        made = {y for op in ops for y in op.outputs if _is_worth_keeping(y) and y not in self._feeds} - values.keys()
        pending = in_order(needs(later, {*values, *self._feeds, *made, *self._finished, *ops}))
        return [x for x in dict.fromkeys([*later, *(x for op in pending for x in op.inputs)]) if x in made]


def _is_worth_keeping(x: Tensor) -> bool:
    """Constants, variables and resources are there for every call."""
    source = x.op
    while source._definition.aliases_input:
        source = source.inputs[0].op
    is_there = source.type in ("Const", "VariableV2") or is_resource(source)
    return not is_there and x.op._body is None


def _copied(value: Any) -> Any:
    """The items of a fetched list may be arrays that a later call overwrites, such as those of variables."""
    if not isinstance(value, TensorList):
        return np.array(value)
    return TensorList(0).with_items([(index, _copied(item)) for index, item in value.written().items()], value.length)


def _refusal(message: str) -> InvalidArgumentError:
    return InvalidArgumentError(None, None, message)
