"""The batching functions that drop each input for which the boolean tensor `keep_input` is false."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rtensor.data.producers import in_order, shuffled


def maybe_batch(
    tensors: Any,
    keep_input: Any,
    batch_size: Any,
    num_threads: int = 1,
    capacity: int = 32,
    enqueue_many: bool = False,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    """`batch`, of the inputs to keep."""
    settings = enqueue_many, shapes, dynamic_pad, allow_smaller_final_batch, shared_name
    return in_order([tensors], batch_size, num_threads, capacity, *settings, name or "batch", keep_input)


def maybe_batch_join(
    tensors_list: Sequence[Any],
    keep_input: Any,
    batch_size: Any,
    capacity: int = 32,
    enqueue_many: bool = False,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    """`batch_join`, of the inputs to keep."""
    settings = enqueue_many, shapes, dynamic_pad, allow_smaller_final_batch, shared_name
    return in_order(tensors_list, batch_size, 1, capacity, *settings, name or "batch_join", keep_input)


def maybe_shuffle_batch(
    tensors: Any,
    batch_size: Any,
    capacity: int,
    min_after_dequeue: int,
    keep_input: Any,
    num_threads: int = 1,
    seed: int | None = None,
    enqueue_many: bool = False,
    shapes: Any = None,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    """`shuffle_batch`, of the inputs to keep."""
    settings = seed, enqueue_many, shapes, allow_smaller_final_batch, shared_name
    return shuffled(
        [tensors], batch_size, capacity, min_after_dequeue, num_threads, *settings, name or "shuffle_batch", keep_input
    )


def maybe_shuffle_batch_join(
    tensors_list: Sequence[Any],
    batch_size: Any,
    capacity: int,
    min_after_dequeue: int,
    keep_input: Any,
    seed: int | None = None,
    enqueue_many: bool = False,
    shapes: Any = None,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    """`shuffle_batch_join`, of the inputs to keep."""
    settings = seed, enqueue_many, shapes, allow_smaller_final_batch, shared_name
    return shuffled(
        tensors_list, batch_size, capacity, min_after_dequeue, 1, *settings, name or "shuffle_batch_join", keep_input
    )
