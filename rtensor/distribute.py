"""`tf.distribute`, as a program without a strategy finds it: there is one replica. `tf.distributed` uses more."""

from __future__ import annotations

import enum
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.ops.constants import constant
from rtensor._engine.ops.reductions import reduce_mean, reduce_sum

__all__ = ["ReduceOp", "get_replica_context", "get_strategy", "has_strategy", "in_cross_replica_context"]


class ReduceOp(enum.Enum):
    """How the values of the replicas are combined."""

    SUM = "SUM"
    MEAN = "MEAN"


class _Place(threading.local):
    is_merging = False


_place = _Place()


class _Extended:
    """What optimisers ask of a strategy."""

    def call_for_each_replica(self, fn: Callable[..., Any], args: Any = (), kwargs: Any = None) -> Any:
        return _call(False, fn, args, kwargs)

    def reduce_to(self, reduce_op: Any, value: Any, destinations: Any) -> Any:
        return value

    def batch_reduce_to(self, reduce_op: Any, value_destination_pairs: Iterable[tuple[Any, Any]]) -> list[Any]:
        return [value for value, _ in value_destination_pairs]

    def update(self, var: Any, fn: Callable[..., Any], args: Any = (), kwargs: Any = None, group: bool = True) -> Any:
        result = fn(var, *args, **kwargs or {})
        return result if group else (result,)

    def colocate_vars_with(self, colocate_with_variable: Any) -> AbstractContextManager[None]:
        return nullcontext()


class _OneReplica:
    """The default strategy."""

    num_replicas_in_sync = 1
    extended = _Extended()

    def scope(self) -> AbstractContextManager[_OneReplica]:
        return nullcontext(self)

    def experimental_run_v2(self, fn: Callable[..., Any], args: Any = (), kwargs: Any = None) -> Any:
        return _call(False, fn, args, kwargs)

    def experimental_local_results(self, value: Any) -> tuple[Any]:
        return (value,)

    unwrap = experimental_local_results

    def reduce(self, reduce_op: Any, value: Any, axis: int | None = None) -> Any:
        reduction = {ReduceOp.SUM: reduce_sum, ReduceOp.MEAN: reduce_mean}[_as_reduce_op(reduce_op)]
        return value if axis is None else reduction(value, axis)


class _ReplicaContext:
    num_replicas_in_sync = 1
    strategy = _OneReplica()

    @property
    def replica_id_in_sync_group(self) -> Any:
        return constant(0)

    def merge_call(self, merge_fn: Callable[..., Any], args: Any = (), kwargs: Any = None) -> Any:
        return _call(True, merge_fn, (self.strategy, *args), kwargs)

    def all_reduce(self, reduce_op: Any, value: Any) -> Any:
        return value


_REPLICA = _ReplicaContext()


def _as_reduce_op(value: Any) -> ReduceOp:
    return ReduceOp(value.upper() if isinstance(value, str) else value)


def _call(is_merging: bool, function: Callable[..., Any], args: Any, kwargs: Mapping[str, Any] | None) -> Any:
    before, _place.is_merging = _place.is_merging, is_merging
    try:
        return function(*args, **kwargs or {})
    finally:
        _place.is_merging = before


def get_strategy() -> _OneReplica:
    """The default strategy, which calls each function once and reduces a value to itself."""
    return _REPLICA.strategy


def has_strategy() -> bool:
    """Whether another strategy than the default is in force. rtensor has none."""
    return False


def get_replica_context() -> _ReplicaContext | None:
    """That of the one replica, or `None` inside its `merge_call`."""
    return None if _place.is_merging else _REPLICA


def in_cross_replica_context() -> bool:
    """Whether this is inside a `merge_call`."""
    return _place.is_merging


declare_names(__name__)
