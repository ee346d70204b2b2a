"""Queues of tensors, whose contents each session keeps from run to run."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import Any

from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.dims import Dims, is_known
from rtensor._engine.core.dtypes import DType, as_dtype
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.shape import TensorShape, as_dims
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import apply, convert, create
from rtensor._engine.ops.seeds import seed_attrs
from rtensor.data import queue_state  # noqa: F401 (it registers the ops)


class QueueBase:
    """Each element is a tensor for each of `dtypes`: a list of them, or with `names` a dictionary."""

    def __init__(self, dtypes: Sequence[DType], shapes: Any, names: Sequence[str] | None, queue_ref: Tensor) -> None:
        for label, items in (("shapes", shapes), ("names", names)):
            if items is not None and len(items) != len(dtypes):
                raise ValueError(f"Queue {label} must have the same length as dtypes.")
        self.dtypes, self.names, self.queue_ref = list(dtypes), names and list(names), queue_ref
        self.shapes = [TensorShape(shape) for shape in shapes or [None] * len(dtypes)]
        self.name = "queue" if executing_eagerly() else queue_ref.op.name
        self._label = self.name.rpartition("/")[2]

    def _create(
        self, op_type: str, dtypes: Any, shapes: Any, names: Any, shared_name: str | None, **attrs: Any
    ) -> None:
        types = tuple(map(as_dtype, dtypes if isinstance(dtypes, list | tuple) else [dtypes]))
        dims = None if shapes is None else _shape_list(shapes)
        is_padding = op_type == "PaddingFIFOQueueV2"
        if not all(x is not None if is_padding else is_known(x) for x in dims or ()):
            raise ValueError(f"All shapes must {'have a known rank' if is_padding else 'be fully defined'}: {shapes}")
        first = int(op_type == "PriorityQueueV2")  # its op leaves the priority out
        attrs |= {
            "component_types": types[first:],
            "shapes": tuple(dims or ())[first:],
            "shared_name": shared_name or "",
            "container": "",
        }
        QueueBase.__init__(self, types, dims, [names] if isinstance(names, str) else names, apply(op_type, **attrs))

    def _enqueue(self, op_type: str, label: str, vals: Any, name: str | None) -> Operation:
        if isinstance(vals, Mapping) != bool(self.names) or (self.names and sorted(vals) != sorted(self.names)):
            raise ValueError(f"The queue has the names {self.names}, so it cannot take {vals!r}.")
        values = [vals[key] for key in self.names] if self.names else vals if isinstance(vals, list | tuple) else [vals]
        if len(values) != len(self.dtypes):
            raise ValueError(
                f"The queue has {len(self.dtypes)} components, but got {len(values)}. A list is not one tensor."
            )
        with name_scope(name, f"{self._label}_{label}", [self.queue_ref, *values]) as scope:
            tensors = [convert(x, self.dtypes[index], f"component_{index}") for index, x in enumerate(values)]
            for x, shape in zip(tensors, self.shapes, strict=True):
                (x.shape.with_rank_at_least(1)[1:] if "Many" in op_type else x.shape).assert_is_compatible_with(shape)
            if "Many" in op_type:
                functools.reduce(TensorShape.merge_with, (x.shape[:1] for x in tensors))
            return create(op_type, self.queue_ref, tensors, name=scope)

    def enqueue(self, vals: Any, name: str | None = None) -> Operation:
        """An op that adds one element. Its run waits while the queue is full."""
        return self._enqueue("QueueEnqueueV2", "enqueue", vals, name)

    def enqueue_many(self, vals: Any, name: str | None = None) -> Operation:
        """An op that adds an element for each row."""
        return self._enqueue("QueueEnqueueManyV2", "EnqueueMany", vals, name)

    def _dequeue(self, label: str, name: str | None, *count: Any) -> Any:
        name = name or f"{self._label}_{label}"
        op = create(f"Queue{label}V2", self.queue_ref, *count, name=name, component_types=tuple(self.dtypes))
        rows = [op.inputs[1]._static.integer() if label == "DequeueMany" else None] * len(count) if count else []
        for x, shape in zip(op.outputs, self.shapes, strict=True):
            x.set_shape(TensorShape(rows).concatenate(shape))
        if self.names:
            return dict(zip(self.names, op.outputs, strict=True))
        return op.outputs[0] if len(op.outputs) == 1 else op.outputs[:]

    def dequeue(self, name: str | None = None) -> Any:
        """The next element. When the queue is closed and empty, its run raises `OutOfRangeError`."""
        return self._dequeue("Dequeue", name)

    def dequeue_many(self, n: Any, name: str | None = None) -> Any:
        """A batch of `n` elements."""
        return self._dequeue("DequeueMany", name, n)

    def dequeue_up_to(self, n: Any, name: str | None = None) -> Any:
        """Like `dequeue_many`, but the last batch of a closed queue may be smaller."""
        return self._dequeue("DequeueUpTo", name, n)

    def close(self, cancel_pending_enqueues: bool = False, name: str | None = None) -> Operation:
        name = name or f"{self._label}_Close"
        return create("QueueCloseV2", self.queue_ref, name=name, cancel_pending_enqueues=cancel_pending_enqueues)

    def is_closed(self, name: str | None = None) -> Tensor:
        return apply("QueueIsClosedV2", self.queue_ref, name=name or f"{self._label}_Is_Closed")

    def size(self, name: str | None = None) -> Tensor:
        return apply("QueueSizeV2", self.queue_ref, name=name or f"{self._label}_Size")


def _shape_list(shapes: Any) -> list[Dims]:
    """The shapes of the components. One shape stands for a list of one."""
    is_one = isinstance(shapes, TensorShape) or all(size is None or isinstance(size, int) for size in shapes)
    return list(map(as_dims, [shapes] if is_one else shapes))


class FIFOQueue(QueueBase):
    """Gives its elements in the order in which they came."""

    def __init__(
        self,
        capacity: int,
        dtypes: Any,
        shapes: Any = None,
        names: Any = None,
        shared_name: str | None = None,
        name: str = "fifo_queue",
    ) -> None:
        self._create("FIFOQueueV2", dtypes, shapes, names, shared_name, capacity=int(capacity), name=name)


class PaddingFIFOQueue(QueueBase):
    """A `FIFOQueue` whose shapes may have unknown sizes, which a batch pads with zeros to the largest."""

    def __init__(
        self,
        capacity: int,
        dtypes: Any,
        shapes: Any,
        names: Any = None,
        shared_name: str | None = None,
        name: str = "padding_fifo_queue",
    ) -> None:
        self._create("PaddingFIFOQueueV2", dtypes, shapes, names, shared_name, capacity=int(capacity), name=name)


class PriorityQueue(QueueBase):
    """Each element starts with a scalar int64, and the lowest comes out first. `types` is for the other components."""

    def __init__(
        self,
        capacity: int,
        types: Any,
        shapes: Any = None,
        names: Any = None,
        shared_name: str | None = None,
        name: str = "priority_queue",
    ) -> None:
        types = ["int64", *(types if isinstance(types, list | tuple) else [types])]
        shapes = None if shapes is None else [(), *_shape_list(shapes)]
        self._create("PriorityQueueV2", types, shapes, names, shared_name, capacity=int(capacity), name=name)


class RandomShuffleQueue(QueueBase):
    """Gives a random element, and until it is closed keeps `min_after_dequeue` to choose from."""

    def __init__(
        self,
        capacity: int,
        min_after_dequeue: int,
        dtypes: Any,
        shapes: Any = None,
        names: Any = None,
        seed: int | None = None,
        shared_name: str | None = None,
        name: str = "random_shuffle_queue",
    ) -> None:
        sizes = {"capacity": int(capacity), "min_after_dequeue": int(min_after_dequeue)}
        self._create("RandomShuffleQueueV2", dtypes, shapes, names, shared_name, name=name, **sizes, **seed_attrs(seed))
