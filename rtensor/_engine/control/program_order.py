"""Control dependencies that make a function's effects happen in the order of its program."""

from __future__ import annotations

from collections.abc import Sequence

from rtensor._engine.core.operation import Operation
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.walks import reachable


def has_effect(op: Operation) -> bool:
    """A random op advances only its own counter, so its place in the order does not matter."""
    definition = op._definition
    if definition.writes or (definition.has_effects and definition.initial_state is None):
        return True
    return any(has_effect(inner) for body in op._bodies for inner in body.ops)


def _variables_of(inputs: Sequence[Tensor]) -> set[Operation]:
    def aliased(producer: Operation) -> list[Operation]:
        return [producer.inputs[0].op] if producer._definition.aliases_input else []

    return {source for source in reachable([x.op for x in inputs], aliased) if source.type == "VariableV2"}


def uses_what_it_wrote(ops: Sequence[Operation]) -> bool:
    """Whether one of the ops takes a variable that an earlier one may have changed."""
    written: set[Operation] = set()
    for op in ops:
        if written & _variables_of([x for x in op.inputs if not has_effect(x.op)]):
            return True
        if has_effect(op):
            written |= _variables_of(op.inputs)
    return False


def _wait(op: Operation, earlier: list[Operation]) -> None:
    op.control_inputs += [other for other in earlier if other not in op.control_inputs]


def put_in_program_order(ops: Sequence[Operation]) -> list[Operation]:
    """Make the ops see the effects of earlier ones, and no effect of a later one. Returns the last effect, if any.

    An op with bodies and effects must be followed at once by a reader of its first output.
    """
    last: list[Operation] = []
    reads: list[Operation] = []
    for op in ops:
        if has_effect(op):
            _wait(op, last + reads)
            last, reads = [_effects_of_bodies(op) if op._bodies else op], []
        elif _variables_of(op.inputs) and op not in last:
            _wait(op, last)
            reads.append(op)
    return last


def _effects_of_bodies(owner: Operation) -> Operation:
    """An op that waits for them. A body computes only the results that are read, so those must wait too."""
    for body in owner._bodies:
        ends = {x.op for x in body.results.values() if x.op.type == "Identity" and not x.consumers()}
        last = put_in_program_order([op for op in body.ops if op not in ends])
        for end in ends:
            _wait(end, [op for op in last if op._id < end._id])
    return owner.outputs[0].consumers()[0]
