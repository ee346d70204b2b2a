"""The graph that holds Keras's symbolic tensors in eager mode, and the session that runs it on eager variables."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable, Collection, Sequence
from typing import Any

from rtensor._engine.control.function_graph import FunctionGraph
from rtensor._engine.core.context import EAGER
from rtensor._engine.core.eager import EagerTensor
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.static import as_array
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import state
from rtensor._engine.passes.lower import needed_ops
from rtensor._engine.runtime.config import ConfigProto
from rtensor._engine.runtime.feeds import fed_tensor
from rtensor._engine.runtime.session import Session


class EagerGraph(FunctionGraph):
    """In it an eager tensor is a constant, and an eager variable has a copy that `session` keeps up to date."""

    is_for_eager_mode = True

    def __init__(self) -> None:
        super().__init__()
        del self.seed

    def __getattr__(self, name: str) -> Any:
        """Until one is set here, the seed is that of eager mode."""
        return EAGER.seed if name == "seed" else object.__getattribute__(self, name)

    def stand_in(self, x: Any) -> Tensor:
        if isinstance(x, EagerTensor):
            return self._source("Const", value=x._value, dtype=x.dtype)
        return super().stand_in(x)

    def _add(self, op: Operation) -> None:
        op._thread = threading.get_ident()  # type: ignore[attr-defined]
        super()._add(op)

    def own_ops(self, start: int) -> list[Operation]:
        """Those that this thread has made after the first `start`. All threads share the graph."""
        return [op for op in self.get_operations()[start:] if vars(op).get("_thread") == threading.get_ident()]

    @functools.cached_property
    def session(self) -> Session:
        return _EagerSession(self)


class _Copy:
    """An eager variable's value in the session. Each side takes the other's only when it needs it."""

    def __init__(self, graph: EagerGraph, op: Operation, run: Callable[..., Any]) -> None:
        self.variable, self._reference, self._run = graph._variables[op], op.outputs[0], run
        self.attributes = vars(self.variable)
        #: The variable's array when the two last agreed.
        self.agreed: Any = None
        with graph.as_default(), graph.control_dependencies(None), graph.name_scope(None):
            self.new_value = graph.placeholder(self._reference.dtype, self._reference._dims)
            self.assignment = state.assign(self._reference, self.new_value, self._reference.shape.is_fully_defined()).op

    def __call__(self) -> Any:
        self.agreed = as_array(self._run([self._reference], {})[0])
        return self.agreed


class _SharingStep:
    def __init__(self, step: Any, used: list[_Copy], written: list[_Copy], run: Callable[..., Any]) -> None:
        self._step, self._used, self._written, self._run = step, used, written, run

    def _around(self, work: Callable[..., Any], *arguments: Any) -> Any:
        stale = [
            copy
            for copy in self._used
            if (copy.attributes["_value"] is not copy.agreed if "_value" in copy.attributes
                else copy.attributes["_holder"] is not copy)
        ]  # fmt: skip
        if stale:
            values = [copy.variable._value for copy in stale]
            self._run([x.assignment for x in stale], dict(zip((x.new_value for x in stale), values, strict=True)))
            for copy, value in zip(stale, values, strict=True):
                copy.agreed = value
        try:
            return work(*arguments)
        finally:
            for copy in self._written:
                copy.attributes["_holder"], copy.agreed = copy, None
                copy.attributes.pop("_value", None)

    def run(self, values: Collection[Any]) -> Any:
        return self._around(self._step.run, values)

    def trace(self, values: Collection[Any], is_trial: bool) -> Any:
        return self._around(self._step.trace, values, is_trial)


def _variable_behind(x: Tensor) -> Operation:
    while x.op._definition.aliases_input:
        x = x.op.inputs[0]
    return x.op


class _EagerSession(Session):
    def __init__(self, graph: EagerGraph) -> None:
        super().__init__(graph=graph, config=ConfigProto(allow_soft_placement=True))
        self._plain_step_for = self._step_for
        self._copy_of = functools.cache(lambda op: _Copy(graph, op, self._run_plain))
        self._step_for = self._timed_step_for = functools.lru_cache(512)(self._sharing_step)

    def _run_plain(self, fetches: Sequence[Any], feeds: dict[Tensor, Any]) -> Any:
        return self._plain_step_for(tuple(fetches), tuple(feeds)).run(feeds.values())

    def _sharing_step(self, fetches: Sequence[Any], keys: Sequence[Any]) -> _SharingStep | None:
        if (step := self._plain_step_for(fetches, keys)) is None:
            return None
        fed = {fed_tensor(self.graph, key) for key in keys}
        ops = needed_ops(list(map(self.graph.as_graph_element, fetches)), fed)
        written = {
            _variable_behind(x)
            for op in ops
            if op._definition.writes
            for x, slot in zip(op.inputs, op._definition.slots(len(op.inputs)), strict=True)
            if slot.is_ref
        }
        used = [op for op in ops if op.type == "VariableV2"]
        copies = [self._copy_of(op) for op in used if op in written]
        return _SharingStep(step, list(map(self._copy_of, used)), copies, self._run_plain)
