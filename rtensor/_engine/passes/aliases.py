"""What the tensors of a run stand for: a variable that is yet to be read, or another tensor."""

from collections.abc import Collection, Iterable, Sequence

from rtensor._engine.core.operation import Operation
from rtensor._engine.core.tensor import Tensor


def aliases(ops: Iterable[Operation], fed: Collection[Tensor]) -> dict[Tensor, Tensor | Operation]:
    """For each output that has no value of its own, the variable or tensor behind it. `ops` are in running order."""
    behind: dict[Tensor, Tensor | Operation] = {}
    for op in ops:
        sources: Sequence[Tensor | Operation]
        if op._definition.type == "VariableV2":
            sources = [op]
        elif op._definition.aliases_input:
            sources = [behind.get(op.inputs[0], op.inputs[0])]
        elif op._definition.writes and not op._definition.outputs_old_value:
            sources = [source for source in map(behind.get, refs(op)) if isinstance(source, Operation)]
        else:
            continue
        behind.update((x, source) for x, source in zip(op.outputs, sources, strict=False) if x not in fed)
    return behind


def refs(op: Operation) -> list[Tensor]:
    """The inputs that stand for variables themselves, and not for their values."""
    return [x for slot, x in zip(op._definition.slots(len(op.inputs)), op.inputs, strict=False) if slot.is_ref]
