"""Adding ops on the shards' tasks, inside copies of the conds and loops that the original ops are in.

A cond runs whole on one task, so each place has its own copy of it. When another place needs a value from a branch that
is still being built, that copy is closed, and later ops go into a new one. So a branch may combine the shards' rows.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, TypeAlias

from rtensor._engine.control import owners
from rtensor._engine.core.body import Body, encloses
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import control_dependencies, device, get_default_graph, name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.dependencies import identity
from rtensor.distributed import _tree

#: The number of a shard, or `None` for ops that serve all shards, and that the session places as it does any other.
Place: TypeAlias = int | None


@dataclasses.dataclass
class Frame:
    """A cond or a loop that is being copied."""

    original: Operation
    #: What the copy at a place takes first: the selector, or the loop's first values.
    given: Callable[[Place], Sequence[Tensor]]
    awaited: Callable[[Place], Sequence[Operation]]
    #: The number of the body that new ops join.
    current: int = 0
    bodies: dict[Place, list[Body]] = dataclasses.field(default_factory=dict)
    #: For each open copy, its `given` and `awaited`, as they can be used where it stands.
    inputs: dict[Place, tuple[list[Tensor], list[Operation]]] = dataclasses.field(default_factory=dict)


class Places:
    def __init__(self, tasks: Sequence[str]) -> None:
        self.shards = range(len(tasks))
        self.frames: list[Frame] = []
        self._tasks = tasks
        self._scopes = [f"{get_default_graph().unique_name('shard')}/" for _ in tasks]
        self._open: dict[Body, Place] = {}
        self._records: dict[Tensor, Tensor] = {}
        self._tokens: dict[Operation, Tensor] = {}

    def add(self, place: Place, make: Callable[..., Any], *inputs: Tensor, after: Sequence[Operation] = ()) -> Any:
        """The result of `make(*inputs)`, whose ops are at this place."""
        body = self.body(place)
        usable, awaited = [self.usable(x, body) for x in inputs], self._awaitable(after, place, body)
        with self.at(place, body), control_dependencies(awaited):
            made = make(*usable)
        if body is not None and isinstance(made, Operation) and not made.outputs:
            with self.at(place, body), control_dependencies([made]):
                self._tokens[made] = identity(convert(True))  # only a tensor can leave a body
        return made

    @contextmanager
    def at(self, place: Place, body: Body | None) -> Iterator[None]:
        with ExitStack() as stack:
            if place is not None:
                stack.enter_context(device(self._tasks[place]))
                stack.enter_context(name_scope(self._scopes[place]))
            if body is not None:
                stack.enter_context(owners.inside(body))
            yield

    # Bodies

    def body(self, place: Place, depth: int | None = None) -> Body | None:
        """The one that new ops at this place join, or that of an outer frame."""
        parent = None
        for frame in self.frames[:depth]:
            if place not in frame.bodies:
                given = [self.usable(x, parent) for x in frame.given(place)]
                frame.inputs[place] = given, self._awaitable(frame.awaited(place), place, parent)
                with self.at(place, parent):
                    frame.bodies[place] = [owners.new_body() for _ in frame.original._bodies]
                self._open |= dict.fromkeys(frame.bodies[place], place)
            parent = frame.bodies[place][frame.current]
        return parent

    def usable(self, tensor: Tensor, body: Body | None) -> Tensor:
        """The tensor as `body` can use it. One of a branch that is not taken has no meaningful value."""
        while not encloses(home := tensor.op._body, body):
            assert home is not None
            while home in self._open:
                self.close(self._open[home])
            if tensor not in self._records:
                self._records[tensor] = owners._record(home, tensor)
            tensor = self._records[tensor]
        return tensor

    def _awaitable(self, ops: Sequence[Operation], place: Place, body: Body | None) -> list[Operation]:
        def reached(op: Operation) -> Operation:
            if encloses(op._body, body):
                return op
            token = self.usable(op.outputs[0] if op.outputs else self._tokens[op], body)
            with self.at(place, body):
                return identity(token).op

        return list(map(reached, ops))

    def close(self, place: Place) -> Operation:
        """Finish the innermost cond or loop that is open at this place."""
        depth = max(depth for depth, frame in enumerate(self.frames) if place in frame.bodies)
        frame = self.frames[depth]
        bodies, (given, awaited) = frame.bodies.pop(place), frame.inputs.pop(place)
        for body in bodies:
            del self._open[body]
        with self.at(place, bodies[0].parent), control_dependencies(awaited):
            if frame.original.type != "While":
                return owners.close_branches(given[0], bodies)
            hint = frame.original.get_attr("parallel_iterations")
            return owners.close_loop(given, bodies[0], bodies[1], parallel_iterations=hint)

    # Between all shards

    def spread(self, tensor: Tensor) -> list[Tensor]:
        """The tensor for each shard, as it comes down the tree."""
        values = [self.usable(tensor, None)] * len(self.shards)
        for shard in self.shards[1:]:
            if below := _tree.children(shard, len(values)):
                with self.at(shard, None):
                    copies = _tree.fork(values[shard], len(below) + 1)
                for receiver, copy in zip([shard, *below], copies, strict=True):
                    values[receiver] = copy
        return values

    def combine(self, parts: Sequence[Tensor], join: Callable[[Sequence[Tensor]], Tensor] = _tree.join) -> Tensor:
        """What `join` makes of a tensor from each shard, on the way up the tree."""
        totals = list(parts)
        for shard in reversed(self.shards):
            if below := _tree.children(shard, len(totals)):
                terms = [totals[each] for each in (shard, *reversed(below))]
                totals[shard] = self.add(shard or None, lambda *terms: join(terms), *terms)
        return totals[0]
