"""Python objects that a session keeps for ops, such as iterators and queues, and the runs that use them.

An op without inputs whose output is a `HANDLE` stands for a resource. Its kernel makes one, once in each session, and
the session feeds that to every run.
"""

from __future__ import annotations

import threading
import weakref
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Sequence
from typing import Any

import numpy as np

from rtensor._engine.backend import cpu
from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.locks import released_at_fork
from rtensor._engine.core.operation import REASON, Operation
from rtensor._engine.core.static import Array
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import ForeignValue
from rtensor._engine.passes.lower import Modes, needed_ops
from rtensor._engine.passes.needs import in_order, needs
from rtensor._engine.runtime.placement import Placement
from rtensor._engine.runtime.planner import SessionState
from rtensor._engine.runtime.step import Step

#: The dtype of a tensor that holds a `Resource`, and of one that holds other Python objects, such as a dataset.
HANDLE: DType = DType("resource", 20, np.object_, "")
OPAQUE = DType("variant", 21, np.object_, "")


def boxed(item: Any) -> Array:
    """An array of rank 0 around any object."""
    box = np.empty((), object)
    box[()] = item
    return box


class Ready(ForeignValue):
    """A value of objects that came out of a run, so that it needs no check on its way into another."""

    __slots__ = ("_array",)

    def __init__(self, value: Any) -> None:
        self._array = value if isinstance(value, np.ndarray) else boxed(value)

    def to_array(self, dtype: DType | None) -> Array:
        return self._array


def as_feeds(values: Sequence[Any], tensors: Sequence[Tensor]) -> list[Any]:
    """The results of one run, as values for `tensors` in another."""
    return [Ready(x) if tensor.dtype._numpy.hasobject else x for x, tensor in zip(values, tensors, strict=True)]


class Resources:
    """Those of one session. In eager mode there is no session, and each resource is on its own."""

    def __init__(self, session: Any = None) -> None:
        self.session: Any = session and weakref.proxy(session)
        #: Guards the queues and tables.
        self.changed = threading.Condition(released_at_fork(threading.RLock()))
        self.is_closed = False
        #: For each thread whose run enqueues after writing a variable: the queues that it has added to so far.
        #: Other threads take nothing from those until the run has ended, so that they see its writes.
        self.uncommitted: dict[threading.Thread, set[Resource]] = {}
        self._made: dict[Hashable, Any] = {}

    def behind(self, op: Operation) -> Any:
        """The resource that `op` stands for."""
        key = (op.type, op._attrs.get("container"), name) if (name := op._attrs.get("shared_name")) else op
        with self.changed:
            if key not in self._made:
                assert op._definition.kernel is not None
                resource = op._definition.kernel(cpu.xp, **op._definition.settings(op._attrs))[()]
                resource.home, resource.op = self, op
                self._made[key] = resource
            return self._made[key]

    def committing_first(self, run: Callable[[list[Any]], Any], feeds: list[Any]) -> Any:
        thread = threading.current_thread()
        try:
            self.uncommitted.setdefault(thread, set())
            return run(feeds)
        finally:
            if self.uncommitted.pop(thread, None):
                with self.changed:
                    self.changed.notify_all()

    def close(self) -> None:
        self.is_closed = True
        self._made = {}


class Resource:
    def __init__(self) -> None:
        self.home = Resources()
        self.op: Operation | None = None

    def settle(self) -> None:
        """Called after each run that used this, when the run holds no lock."""


class StepWithResources:
    """A step in two parts: the ops that bring input, and then the rest, which is fed what they brought.

    So a run waits for its input before it reads any variable, and the rest is compiled for the shapes that come.
    """

    def __init__(
        self,
        fetches: Sequence[Tensor | Operation],
        fed: Sequence[Tensor],
        state: SessionState,
        home: Resources,
        placement: Placement | None = None,
        modes: Modes = (),
        finished: Collection[Operation] | None = None,
    ) -> None:
        ops = in_order(needs(fetches, {*fed, *(finished or ())}))
        handles = [op.outputs[0] for op in ops if is_resource(op)]
        self._resources = [home.behind(handle.op) for handle in handles]
        enqueues = [_outermost(op) for op in ops if op._definition.enqueues]
        self._home = home
        ends: list[Tensor | Operation] = [*enqueues, *(y for op in enqueues for y in op.outputs)]
        # Any op may come before an enqueue that is in a branch or a loop.
        earlier = ops if any(op._body for op in enqueues) else needed_ops(ends, set(fed))
        self._signals_writes = any(op._definition.writes for op in earlier)
        self._handles = list(map(Ready, self._resources))
        fed = [*fed, *handles]
        self._brought = [x for op in _going_first(ops, fetches, set(fed)) for x in op.outputs if x not in fed]
        self._first = Step(self._brought, fed, state, None, modes) if self._brought else None
        only_fetches_input = set(self._brought) == set(fetches) and len(self._brought) == len(fetches)
        if only_fetches_input:
            self._first, self._brought = None, []
        self._rest = Step(fetches, [*fed, *self._brought], state, placement, modes, finished)

    def run(self, values: Collection[Any]) -> list[Any]:
        results: list[Any] = self._around(self._rest.run, values)
        return results

    def trace(self, values: Collection[Any], is_trial: bool) -> Any:
        return self._around(lambda feeds: self._rest.trace(feeds, is_trial), values)

    def _around(self, rest: Callable[[list[Any]], Any], values: Collection[Any]) -> Any:
        feeds = [*values, *self._handles]
        if self._first:
            feeds += as_feeds(self._first.run(feeds), self._brought)
        results = self._home.committing_first(rest, feeds) if self._signals_writes else rest(feeds)
        for resource in self._resources:
            resource.settle()
        return results


def _outermost(op: Operation) -> Operation:
    """The op, or the branch or loop at the top of the graph in which it lies."""
    while op._body is not None:
        op = op._body.owner
    return op


def is_resource(op: Operation) -> bool:
    is_made = not op.inputs and op.type != "Placeholder" and REASON not in op._attrs
    return is_made and any(x.dtype is HANDLE for x in op.outputs)


def _is_plain_argument(op: Operation) -> bool:
    """Whether the op only hands on a constant, a feed or a resource."""
    finds_resource = not op._bodies and [x.dtype for x in op.outputs] == [HANDLE]
    return op.type == "Const" or op._definition.aliases_input or finds_resource


def _going_first(ops: list[Operation], fetches: Sequence[Tensor | Operation], fed: set[Tensor]) -> list[Operation]:
    """The suppliers that nothing else in the run is ordered against."""
    awaited = {*fetches, *(other for op in ops for other in op.control_inputs)}
    users = Counter(x for op in ops if not op._definition.inspects_only for x in op.inputs if x.dtype is HANDLE)
    return [
        op
        for op in ops
        if op._definition.supplies_input and op not in awaited and users[op.inputs[0]] == 1 and op._body is None
        if all(other is op or _is_plain_argument(other) for other in needed_ops([op], fed))
    ]
