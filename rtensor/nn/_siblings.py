"""Gradients that are written in other ops of one family, under the same attrs."""

from __future__ import annotations

from collections.abc import Callable

from rtensor.core.operation import Operation
from rtensor.core.tensor import Tensor
from rtensor.ops._build import apply
from rtensor.ops._elementwise import Formula, Gradients


def by_siblings(slopes: Formula) -> Callable[[Operation, Tensor], Gradients]:
    """A gradient rule from `slopes(like, upstream, *inputs, result)`.

    `like(op_type, *arguments)` adds an op with the attrs of the one that is being differentiated.
    """

    def gradient(op: Operation, upstream: Tensor) -> Gradients:
        attrs = op._definition.settings(op._attrs)
        return tuple(slopes(lambda *arguments: apply(*arguments, **attrs), upstream, *op.inputs, *op.outputs))

    return gradient
