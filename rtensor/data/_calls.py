"""Running a dataset's function on elements: with the present values of variables, and random streams that go on."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from rtensor._engine.runtime.planner import SessionState
from rtensor.data._functions import Function, Runner, Signature
from rtensor.data.streams import Visit


def bound(function: Function, captured: Sequence[Any], visit: Visit, on_batches: bool = False) -> Callable[..., Any]:
    """`function`, from element to element, or from batch to batch."""
    signature = function.for_batches if on_batches else function.for_elements
    assert signature is not None
    if function.has_effects:
        visit.note_effects(function)
    if function.variables and visit.session:
        run = visit.runner(signature, functools.partial(_InSession, function, signature, visit.session))
    elif function.stateful_ops:
        run = visit.runner(signature, lambda: signature.runner(SessionState(1)))
    else:
        run = signature.shared_runner
    if function.eager_variables:
        variables = function.eager_variables
        return lambda element: run(*element, *_replaced(captured, {n: x._value for n, x in variables.items()}))
    return lambda element: run(*element, *captured)


def _replaced(values: Sequence[Any], changes: dict[int, Any]) -> list[Any]:
    return [changes.get(position, value) for position, value in enumerate(values)]


class _InSession:
    """A runner that takes variables from a session, in place of the values that the iterator was initialised with."""

    def __init__(self, function: Function, signature: Signature, session: Any) -> None:
        self._function, self._signature, self._session = function, signature, session
        self._variables = {len(signature.arguments) + n: x for n, x in function.variables.items()}
        self._own = SessionState(1)
        ops = list(function.variables.values())
        is_local = not session._master and not session._placer.place(ops, session._state.store)
        self._in_place = signature.runner(session._state, self._variables) if is_local else None

    def __call__(self, *values: Any) -> list[Any]:
        if self._in_place and not self._function.stateful_ops:
            return self._in_place(*values)
        if self._in_place and self._function.in_use.acquire(blocking=False):
            try:
                return self._with_own_streams(self._in_place, values)
            finally:
                self._function.in_use.release()
        fetched = self._session.run([op.outputs[0] for op in self._variables.values()])
        return self._on_copies(*_replaced(values, dict(zip(self._variables, fetched, strict=True))))

    def _with_own_streams(self, run: Runner, values: Sequence[Any]) -> list[Any]:
        """The random counters belong to the iterator, so they are in the session's store only during the call."""
        own, store = self._own.store.values, self._session._state.store
        store.values.update(own)
        try:
            return run(*values)
        finally:
            own.update({op: store.values.pop(op) for op in self._function.stateful_ops if op in store.values})

    @functools.cached_property
    def _on_copies(self) -> Runner:
        """For variables on a GPU or a cluster, and while another iterator has its counters in the store."""
        return self._signature.runner(self._own)
