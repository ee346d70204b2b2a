"""`Operation`: one node of a graph."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

from rtensor._engine.core import hooks
from rtensor._engine.core.defaults import session_for
from rtensor._engine.core.opdef import OpDef
from rtensor._engine.core.origin import blame, current_origin
from rtensor._engine.core.tensor import Tensor

if TYPE_CHECKING:
    from rtensor._engine.core.body import Body
    from rtensor._engine.core.graph import Graph

#: The attr that says why an imported op cannot run. TensorFlow passes over attrs with such names.
REASON = "_refusal"


class Operation:
    """An op type applied to particular tensors. The functions of `tf` make these."""

    #: The body that the op is in, if any, and those that it owns.
    _body: Body | None = None
    _bodies: tuple[Body, ...] = ()
    #: If the op came from a stored graph: how many ops the graph had before, all of them the caller's own.
    _imported_after: int | None = None

    def __init__(
        self, graph: Graph, definition: OpDef, name: str, inputs: Sequence[Tensor], attrs: dict[str, Any]
    ) -> None:
        self.graph = graph
        self.name = name
        self.inputs = tuple(inputs)
        self.outputs: list[Tensor] = []
        self.control_inputs: list[Operation] = []
        #: The control inputs that only ops in its bodies wait for. They run only if one of those is needed.
        self._lazy_controls: Collection[Operation] = ()
        self.device = ""
        self._definition = definition
        self._attrs = attrs
        self._origin = current_origin()
        self._id = 0  # counts from 1 in order of creation, which is an order in which the ops can run

    @property
    def type(self) -> str:
        return self._definition.type

    @property
    def node_def(self) -> Any:
        """A copy of the op as a `tf.NodeDef`."""
        return hooks.exporter().node_def(self)

    def values(self) -> tuple[Tensor, ...]:
        return tuple(self.outputs)

    def get_attr(self, name: str) -> Any:
        """The value of an attr, as TensorFlow gives it: text as `bytes`, sequences as lists, tensors as messages."""
        declared = self._definition.all_attrs.get(name)
        if name not in self._attrs or declared is None or declared.field in ("shape", "tensor"):
            return hooks.exporter().attr_value(self, name)
        values = self._attrs[name] if declared.is_list else [self._attrs[name]]
        values = [value.encode() if isinstance(value, str) else value for value in values]
        return values if declared.is_list else values[0]

    def colocation_groups(self) -> list[bytes]:
        return [group.encode() for group in self._attrs.get("_class", [f"loc:@{self.name}"])]

    def run(self, feed_dict: Any = None, session: Any = None) -> None:
        """Run the op in `session`, or in the default session."""
        session_for(self, session, "run").run(self, feed_dict)

    def _why_no_more_outputs(self) -> str:
        if REASON in self._attrs:
            return f"{self.type} '{self.name}' {self._attrs[REASON]}, so its outputs are not known"
        return f"{self.name!r} has {len(self.outputs)} outputs"

    def _blame(self, complaint: str, hint: str = "") -> str:
        return blame(self.type, self.name, self._origin, complaint, hint)

    def __str__(self) -> str:
        return str(self.node_def)

    def __repr__(self) -> str:
        return f"<tf.Operation '{self.name}' type={self.type}>"
