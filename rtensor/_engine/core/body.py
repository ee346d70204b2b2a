"""`Body`: the ops that an If, a Case or a While owns."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from rtensor._engine.core.operation import Operation
    from rtensor._engine.core.tensor import Tensor

#: Bodies are planned and run by recursion, so they may lie only this deep in each other.
DEEPEST = 48


class Dependencies(NamedTuple):
    """One `control_dependencies` block."""

    required: Sequence[Operation]
    made_inside: set[Operation]
    #: The id of the last op before the block.
    last_id: int


class Body:
    """A branch, or the condition or body of a loop.

    Its ops are in the one graph, under its names, scopes and collections, and use outer tensors as they are. The op
    that owns the body lists those among its inputs.
    """

    owner: Operation

    def __init__(self, parent: Body | None, dependencies: Sequence[Dependencies] = ()) -> None:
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
        #: For a body that differentiates another: that one, and a function that gives its tensors' values.
        self.forward: Body | None = None
        self.forward_value: Callable[[Tensor], Tensor] | None = None

        # The rest serves the count of ops.
        self.is_loop = False
        #: For each of TensorFlow's conds or loops that the body stands for, the outer tensors that have entered it.
        self.captured: Sequence[set[Any]] = [set()]
        #: The blocks that are open around the owner, and around its owners.
        self.outer_dependencies: Sequence[Dependencies] = [
            *(parent.outer_dependencies if parent else ()),
            *dependencies,
        ]


def usable_in(body: Body | None, tensor: Tensor) -> Tensor:
    """`tensor` as the ops of `body` can use it."""
    home = tensor.op._body
    while home is not None and body is not home:
        if body is None:
            raise ValueError(tensor.op._blame(*OUT_OF_REACH))
        if body.forward is home and body.forward_value:
            return body.forward_value(tensor)
        body = body.parent
    return tensor


def encloses(outer: Body | None, body: Body | None) -> bool:
    """Whether `body` is `outer`, or lies in it. `None` is the graph itself."""
    while body is not None and body is not outer:
        body = body.parent
    return body is outer


def _maker(item: Any) -> Operation:
    return getattr(item, "op", item)  # type: ignore[no-any-return]


def capture(body: Body | None, inputs: Iterable[Any]) -> int:
    """Note that `body` reads these tensors, and return how many ops TensorFlow adds for that.

    It takes a Switch or an Enter to bring a tensor into each cond or loop, once. An op stands for a resource's handle.
    """
    count = 0
    for x in inputs:
        inner = body
        while inner is not None and inner is not _maker(x)._body:
            for captured in inner.captured:
                count += x not in captured
                captured.add(x)
            inner = inner.parent
    return count


def capture_dependencies(loop: Body, inputs: Sequence[Any], inner: Sequence[Dependencies]) -> int:
    """The same for the ops outside `loop` that a new op waits for. Each takes an Identity of its first output."""
    makers = set(map(_maker, inputs))
    blocks = [block for block in (*loop.outer_dependencies, *inner) if all(op._id <= block.last_id for op in makers)]
    awaited = {op for block in blocks for op in block.required} - makers
    outputs = [op.outputs[0] for op in awaited if op.outputs and op._body is not loop]
    return len(outputs) + capture(loop, outputs)


OUT_OF_REACH = (
    "is inside a tf.cond or tf.while_loop, so it cannot be used, fetched or fed outside",
    "Return it from the function that made it. If it is a variable's initial value, pass a lambda that makes it.",
)
