"""What the compilers of all devices share, such as running a group on NumPy when its code has declined."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, Protocol

import numpy as np

from rtensor._engine.backend import cpu
from rtensor._engine.compiler.culprits import culprit
from rtensor._engine.compiler.fuse import Group
from rtensor._engine.compiler.program import Program
from rtensor._engine.compiler.stages import obstacle
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.static import Array
from rtensor._engine.passes.graph import Node, Value
from rtensor._engine.passes.parts import Part
from rtensor._engine.passes.views import Views


class Committing(Protocol):
    """What a group needs of a run's transaction."""

    def stage(self, *writes: Callable[[], None]) -> None: ...

    def assign(self, values: Mapping[Operation, Any]) -> None: ...

    def commit(self, native_call: Iterable[int] = ()) -> int: ...


class Compiler(ABC):
    """Compiles the groups of one device."""

    kind: ClassVar[type[Program]]

    @abstractmethod
    def compile_group(self, group: Group, parts: list[Part] | None) -> Callable[..., Any]:
        """A function from `xp` and the group's inputs to a list of its outputs. It times itself into `parts`.

        If the group overwrites variables, the function takes the run's `Committing` after `xp`, and commits it.
        """

    @classmethod
    def obstacle(cls, node: Node) -> str | None:
        return obstacle(cls.kind, node)

    @classmethod
    def reason_not_compiled(cls, node: Node) -> str:
        """Why a node is still there after `compile_groups`."""
        if node.bodies and (cause := culprit(cls.kind, node)):
            return cause
        return "a view that NumPy's side reads" if Views([node]).nodes else cls.obstacle(node) or ""


@cpu.quietly
def replay(group: Group, inputs: Sequence[Array]) -> tuple[list[Array], dict[Value, Array]]:
    """Run a group on NumPy, after its code has declined: its outputs, and the new contents of overwritten inputs."""
    known: dict[Value, Any] = dict(zip(group.inputs, inputs, strict=True))

    def array(value: Value) -> Any:
        source = group.views.source(value)
        whole: Any = known.get(source, source.static.value)
        return whole if source is value else group.views[value].of_array(whole)

    for node in group.nodes:
        assert node.definition.kernel is not None
        try:
            results = node.definition.kernel(cpu.xp, *map(array, node.inputs), **node.settings)
        except Refusal as refusal:
            raise refusal.kind(None, node.op, node.op._blame(refusal.complaint, refusal.hint)) from None
        known.update(zip(node.outputs, results if node.definition.returns_list else [results], strict=True))
    # All are copied: on NumPy, a loop can hand on the very array of a variable.
    outputs = [np.array(known[value], order="C") for value in group.outputs]
    return outputs, {old: np.array(known[new], order="C") for new, old in group.overwritten.items()}


def assigned_values(group: Group, outputs: Sequence[Any]) -> dict[Operation, Any]:
    return {variable: outputs[place] for variable, place in group.assigned.items()}
