"""Keeping TensorFlow's count of ops where we need fewer: under a graph seed, that count seeds the next random op."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.scopes import get_default_graph
from rtensor._engine.core.tensor import Tensor, TensorLike
from rtensor._engine.ops.dependencies import no_op

#: For each body that is `counting_captures`, the outer tensors that have been counted.
_counted: dict[Any, set[Tensor]] = {}


def skip_ops(count: int) -> None:
    """Stand in for ops that TensorFlow makes here."""
    for _ in range(0 if executing_eagerly() else count):
        no_op("skipped")


def skip_to(count: int) -> None:
    """Stand in for as many as it takes to bring the graph to this count."""
    skip_ops(count - get_default_graph().version)


def captured(results: Iterable[Any] = ()) -> set[Tensor]:
    """The outer tensors that the open branch or loop has used so far, or gives as `results`.

    TensorFlow brings each of them in through an op.
    """
    body = get_default_graph()._blocks.body
    used = [x for op in (body.ops if body else ()) for x in op.inputs]
    used += [x._as_tensor() for x in results if isinstance(x, TensorLike)]
    return {x for x in used if x.op._body is not body}


@contextmanager
def counting_captures() -> Iterator[None]:
    """A block in the body of a loop, in which `count_captures` acts."""
    if (body := get_default_graph()._blocks.body) is None:
        yield
        return
    _counted[body] = captured()
    try:
        yield
        count_captures()
    finally:
        del _counted[body]


def count_captures() -> None:
    """Stand in for the ops that bring in the outer tensors which the open loop has newly used."""
    if (body := get_default_graph()._blocks.body) in _counted:
        now = captured()
        skip_ops(len(now - _counted[body]))
        _counted[body] = now
