"""What a saved session holds besides its variables: tables, queues, and its place in its input."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

import numpy as np

from rtensor._engine.core.errors import FailedPreconditionError, Refusal
from rtensor._engine.runtime.resources import Resource
from rtensor._engine.runtime.session import Session
from rtensor._rbridge.packing import packed, unpacked
from rtensor.data.iterators import _Cursor
from rtensor.data.queue_state import Queue
from rtensor.data.readers import _Reader
from rtensor.data.streams import shared
from rtensor.data.table_state import _Table


def saved(session: Session) -> dict[str, tuple[Any, ...]]:
    """The state of each resource that has any, by the name of its op."""
    with session._resources.changed:
        return {x.op.name: state for x in session._resources._made.values() if (state := _state(x))}


def restore(session: Session, states: Mapping[str, Sequence[Any]]) -> None:
    with session._resources.changed:
        for name, state in states.items():
            _restore(session._resources.behind(session.graph.get_operation_by_name(name)), *state)


def _state(resource: Resource) -> tuple[Any, ...]:
    """An iterator with an initializer has none: what that was fed is gone, and a run says to initialise it again."""
    match resource:
        case _Table() if resource.entries is not None:
            return tuple(map(packed, resource.export()))
        case Queue():
            elements = [*resource._items, *resource._overflow]
            return resource.is_closed, *(tuple(map(_packed_component, element)) for element in elements)
        case _Cursor() if resource.op and resource.op.type == "OneShotIterator":
            return (max(resource.taken, resource.resumes_at),)
        case _Reader():
            return resource.record_count, resource.file_count, resource._records is not None
    return ()


def _packed_component(value: Any) -> Any:
    return packed(np.array(value, object) if isinstance(value, bytes) else value)


def _restore(resource: Resource, *state: Any) -> None:
    match resource:
        case _Table():
            resource.fill(zip(*(unpacked(column).tolist() for column in state), strict=True))
        case Queue():
            resource._overflow.extend(shared(unpacked(x)[()] for x in element) for element in state[1:])
            resource._admit()
            resource.is_closed = state[0]
        case _Cursor():
            resource.resumes_at = int(state[0])
        case _Reader():
            resource.record_count, resource.file_count = map(int, state[:2])
            resource._records = iter(_refuse_to_resume, None) if state[2] else None


def _refuse_to_resume() -> NoReturn:
    complaint = "was in the middle of a file when its session was saved, and cannot go on from there"
    raise Refusal(complaint, "Run the reader's reset() to start on the next file.", FailedPreconditionError)
