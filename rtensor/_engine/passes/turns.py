"""Counting a loop's turns before it runs. That sizes the lists which it records, and tells whether it is hot."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from rtensor._engine.passes.graph import Node, PlanGraph, Value


class Turns(NamedTuple):
    """How often a loop's body runs, as far as its counters tell."""

    exact: int | None
    most: int | None


class _Counter(NamedTuple):
    first: int
    step: int


def _integer(value: Value) -> int | None:
    known = value.static.value
    return int(known) if known is not None and known.ndim == 0 and value.dtype.is_integer else None


def fits(number: int, like: Value) -> bool:
    return bool(like.dtype.min <= number <= like.dtype.max)


def count_turns(body: PlanGraph, go: Value, start: Sequence[Value]) -> tuple[Turns, dict[int, _Counter]]:
    """The turns, and by their place in the state the integers that start at a constant and move by a constant.

    The body tells only how many there are once there is one. Whether there is, `go` alone decides.
    """
    counters, by_value = {}, {}
    for index, (initial, feed, result) in enumerate(zip(start, body.feeds, body.results[1:], strict=False)):
        node, first = result and result.node, _integer(initial)
        is_step = node and node.type in ("Add", "AddV2", "Sub") and node.inputs[0] is feed
        if node and is_step and first is not None and (step := _integer(node.inputs[1])):
            counters[index] = by_value[result] = _Counter(first, -step if node.type == "Sub" else step)
    limits, pending = [], list(filter(None, body.results[:1]))
    while pending:
        node = pending.pop().node
        if node and node.type == "LogicalAnd":
            pending += node.inputs
        else:
            limits.append(_turns_allowed(node, by_value.get) if node else None)
    most = min((limit for limit in limits if limit is not None), default=None)
    starts = go.static.value.item() if go.static.value is not None and go.dims == () else None
    if starts is False:
        return Turns(0, 0), counters
    return Turns(most if starts and None not in limits else None, most), counters


#: For each comparison of a counter with a limit: the direction in which it ends, and whether the limit itself passes.
_COMPARISONS = {"Less": (1, 0), "LessEqual": (1, 1), "Greater": (-1, 0), "GreaterEqual": (-1, 1)}


def _turns_allowed(test: Node, counter_of: Callable[[Value], _Counter | None]) -> int | None:
    if test.type not in _COMPARISONS:
        return None
    direction, extra = _COMPARISONS[test.type]
    counter, limit = counter_of(test.inputs[0]), _integer(test.inputs[1])
    if counter is None or limit is None or counter.step * direction < 0:
        return None
    count = max(1, -(-((limit - counter.first) * direction + extra) // abs(counter.step)))
    return count if fits(counter.first + count * counter.step, test.inputs[0]) else None
