"""Gradients that are written in other ops of one family, under the same attrs."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from rtensor._engine.core.attr import Attr
from rtensor._engine.core.dtypes import FLOAT, int32
from rtensor._engine.core.opdef import Input, OpDef, register, setting
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import batch_rules
from rtensor._engine.ops.build import apply
from rtensor._engine.ops.elementwise import Formula, Gradients
from rtensor._engine.ops.shapes import shape


def by_siblings(slopes: Formula) -> Callable[[Operation, Tensor], Gradients]:
    """A gradient rule from `slopes(like, upstream, *inputs, result)`.

    `like(op_type, *arguments)` adds an op with the attrs of the one that is being differentiated.
    """

    def gradient(op: Operation, upstream: Tensor) -> Gradients:
        attrs = op._definition.settings(op._attrs)
        return tuple(slopes(lambda *arguments: apply(*arguments, **attrs), upstream, *op.inputs, *op.outputs))

    return gradient


class Member(NamedTuple):
    """The fields in which the records of one family differ."""

    type: str
    shape: Callable[..., Any]
    kernel: Formula
    decompose: Formula | None = None


def register_convolution(
    forward: Member, to_input: Member, to_filter: Member, attrs: Mapping[str, Attr], is_product: bool
) -> None:
    """Register a convolution and its gradients by the input and by the filter. The three are each other's gradients."""
    of_y, of_x, of_w = forward.type, to_input.type, to_filter.type

    def add(member: Member, inputs: tuple[str | Input, ...], filter_at: int, slopes: Formula) -> None:
        def multiplications(*sizes: tuple[int, ...]) -> int:
            return math.prod(sizes[2]) * math.prod(sizes[filter_at][:-1])

        op_type, rule, kernel, decompose = member
        register(OpDef(
            op_type, inputs, rule, kernel, dtypes=FLOAT, attrs=attrs, gradient=by_siblings(slopes), allocates=True,
            multiplications=multiplications if is_product else None,
            batch=batch_rules.FIRST_INPUT if member is forward else None, decompose=decompose,
        ))  # fmt: skip

    add(
        forward, ("input", "filter"), 1,
        lambda like, up, x, w, y: (like(of_x, shape(x), w, up), like(of_w, x, shape(w), up)),
    )  # fmt: skip
    add(
        to_input, (setting("input_sizes", int32), "filter", "out_backprop"), 1,
        lambda like, up, sizes, w, dy, dx: (None, like(of_w, up, shape(w), dy), like(of_y, up, w)),
    )  # fmt: skip
    add(
        to_filter, ("input", setting("filter_sizes", int32), "out_backprop"), 3,
        lambda like, up, x, sizes, dy, dw: (like(of_x, shape(x), up, dy), None, like(of_y, x, up)),
    )  # fmt: skip
