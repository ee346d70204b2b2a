"""What a run needs of the user's graph."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from operator import attrgetter
from typing import TypeAlias

from rtensor._engine.core.body import OUT_OF_REACH
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.tensor import Tensor

#: An op; or one output of an op with bodies, which computes only those that are needed.
Need: TypeAlias = Operation | Tensor


def needs(fetches: Sequence[Tensor | Operation], fed: Collection[Tensor | Operation]) -> set[Need]:
    """All that the fetches depend on, inside bodies too. `fed` has fed tensors, and ops that nothing need wait for."""
    for op in (item.op if isinstance(item, Tensor) else item for item in fetches):
        if op._body is not None:
            raise ValueError(op._blame(*OUT_OF_REACH))
    found: set[Need] = set()
    pending = list(fetches)
    while pending:
        item = pending.pop()
        need = op if isinstance(item, Tensor) and not (op := item.op)._bodies else item
        if need not in found and item not in fed:
            found.add(need)
            pending += _of_op(need) if isinstance(need, Operation) else _of_output(need)
    return found


def in_order(found: Iterable[Need]) -> list[Operation]:
    return sorted((need for need in found if isinstance(need, Operation)), key=attrgetter("_id"))


def _of_op(op: Operation) -> list[Tensor | Operation]:
    if op.type == "_Arg":
        assert op._body is not None
        return [op._body.owner.outputs[op._attrs["index"]]]
    if not op._bodies:
        return [*op.inputs, *op.control_inputs]
    selector = op._bodies[0].results[0] if op.type == "While" else op.inputs[0]
    return [selector, *(other for other in op.control_inputs if other not in op._lazy_controls)]


def _of_output(output: Tensor) -> list[Tensor | Operation]:
    op, number = output.op, output.value_index
    if op.type != "While":
        return [op, *(branch.results[number] for branch in op._bodies if number in branch.results)]
    body = op._bodies[1]
    return [op, body.results[number], *op.inputs[: len(body.arguments)][number : number + 1]]
