"""Flags such as `training`, which may be tensors."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from rtensor._engine.control.branches import cond
from rtensor._engine.core import nest
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.scopes import get_default_graph
from rtensor._engine.core.tensor import TensorLike
from rtensor._engine.ops.build import known_value
from rtensor.nn._counts import captured, skip_to

#: How many ops TensorFlow's `cond` makes before its first branch.
COND_PREAMBLE = 4


def known_flag(flag: Any) -> bool | None:
    """The truth of a flag, or `None` if only a run can tell."""
    if executing_eagerly() or not isinstance(flag, TensorLike):
        return bool(flag)
    value = known_value(flag._as_tensor())
    return None if value is None else bool(value)


def choose(flag: Any, if_true: Callable[[], Any], if_false: Callable[[], Any], name: str | None = None) -> Any:
    """One branch if the flag is known. Otherwise `cond`, with TensorFlow's count of ops."""
    if (truth := known_flag(flag)) is not None:
        return if_true() if truth else if_false()
    graph = get_default_graph()
    counts = [graph.version, COND_PREAMBLE]

    def counted(branch: Callable[[], Any]) -> Any:
        start, results = graph.version, branch()
        counts.append(graph.version - start + len(captured(nest.flatten(results))))
        return results

    results = cond(flag, functools.partial(counted, if_true), functools.partial(counted, if_false), name=name)
    skip_to(sum(counts) + len(nest.flatten(results)))
    return results
