"""`Body`: the ops that an If, a Case or a While owns."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rtensor._engine.core.operation import Operation
    from rtensor._engine.core.tensor import Tensor

#: Bodies are planned and run by recursion, so they may lie only this deep in each other.
DEEPEST = 48


class Body:
    """A branch, or the condition or body of a loop.

    Its ops are in the one graph, under its names, scopes and collections, and use outer tensors as they are. The op
    that owns the body lists those among its inputs.
    """

    owner: Operation

    def __init__(self, parent: Body | None) -> None:
        self.parent = parent
        self.depth: int = 1 if parent is None else parent.depth + 1
        if self.depth > DEEPEST:
            raise ValueError(
                f"Control flow can be nested only {DEEPEST} deep. For many alternatives, use tf.case or tf.switch_case."
            )
        self.ops: list[Operation] = []
        #: One for each variable of a loop.
        self.arguments: list[Tensor] = []
        #: What it computes for each output of the owner, by number. A loop's condition has the one result 0.
        self.results: dict[int, Tensor] = {}
        #: For a body that differentiates another: that one, and what gives a tensor of it the value that it had.
        self.forward: Body | None = None
        self.recall: Callable[[Tensor], Tensor] | None = None


def reach(body: Body | None, tensor: Tensor) -> Tensor:
    """`tensor` as the ops of `body` can use it."""
    home = tensor.op._body
    while home is not None and body is not home:
        if body is None:
            raise ValueError(tensor.op._blame(*OUT_OF_REACH))
        if body.forward is home and body.recall:
            return body.recall(tensor)
        body = body.parent
    return tensor


def encloses(outer: Body | None, body: Body | None) -> bool:
    """Whether `body` is `outer`, or lies in it. `None` is the graph itself."""
    while body is not None and body is not outer:
        body = body.parent
    return body is outer


OUT_OF_REACH = (
    "is inside a tf.cond or tf.while_loop, so it cannot be used, fetched or fed outside",
    "Return it from the function that made it. If it is a variable's initial value, pass a lambda that makes it.",
)
