"""A binomial tree over the shards. Values go down it and sums come up, so that no task serves more than log2(n) others.

Passing a value down and adding values up are each other's gradients, so gradients of any order use the same tree.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import Any

from rtensor._engine.autodiff.gradients import sum_gradients
from rtensor._engine.core.opdef import CONSTANT, REGISTRY
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import create


def children(node: int, count: int) -> list[int]:
    """Those of a node, in a tree of `count` whose root is 0. The one with the deepest subtree comes first."""
    span = min(node & -node or count, count - node)
    return [node + (1 << bit) for bit in reversed(range((span - 1).bit_length()))]


def fork(x: Tensor, count: int) -> list[Tensor]:
    """`x` so many times. The gradients of these are added up on the device of this op."""
    op = create("IdentityN", [x] * count, name="fork")
    op._definition = _FORK
    return op.outputs


def join(terms: Sequence[Tensor]) -> Tensor:
    """Their sum. Its gradient reaches the terms through the device of this op."""
    op = create("AddN", terms, name="join")
    op._definition = _JOIN
    return op.outputs[0]


def _fork_gradient(op: Operation, *upstream: Any) -> list[Any]:
    are_dense = all(isinstance(x, Tensor) for x in upstream)
    return [join(upstream) if are_dense else sum_gradients(list(upstream)), *[CONSTANT] * (len(upstream) - 1)]


_FORK = dataclasses.replace(REGISTRY["IdentityN"], gradient=_fork_gradient)
_JOIN = dataclasses.replace(REGISTRY["AddN"], gradient=lambda op, upstream: fork(upstream, len(op.inputs)))
