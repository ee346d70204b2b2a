"""The graph's count of ops, which seeds a random op that has only the graph's seed.

The count is of the ops that TensorFlow 1.15 would have made. Each new op adds to it. A function whose ops are not
TensorFlow's makes them `uncounted`, and counts TensorFlow's at the place where those would be made.
"""

from contextlib import AbstractContextManager
from typing import Any

from rtensor._engine.core.body import capture
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import current_graph
from rtensor._engine.core.tensor import Tensor

#: The ops of `tf.shape(x)[i]`: the shape, three constants and the slice.
SIZE_OPS = 5
#: The ops that open a `tf.cond`: a Switch, and an Identity for each branch and for the predicate.
COND_OPS = 4


def uncounted() -> AbstractContextManager[None]:
    """A block that leaves the count as it is. It must make no random op, and so call no function of the user's."""
    return current_graph()._blocks.changed(is_counting=False)


def advance(count: int) -> None:
    """Count ops that read nothing from outside the open branch or loop."""
    current_graph()._count(count)


def count_captures(*inputs: Any) -> None:
    """Count the ops that would bring those of these tensors that are new to the open branch or loop into it."""
    graph = current_graph()
    if graph._blocks.is_counting:
        graph._count(capture(graph._blocks.body, inputs))


def count_op(*inputs: Any) -> None:
    """Count one op that reads `inputs`, with their captures. A Python value among them counts as a constant."""
    tensors = [x for x in inputs if isinstance(x, Tensor | Operation)]
    graph = current_graph()
    if len(tensors) == len(inputs):
        graph._count_op(tensors)
        return
    for _ in range(len(inputs) - len(tensors)):
        graph._count_op(())
    count_captures(*tensors)
    advance(1)
