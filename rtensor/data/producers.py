"""The usual queues of an input pipeline, each with its runner: those that start one, and those that make batches."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from rtensor._engine.control.branches import cond
from rtensor._engine.core import dtypes
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import GraphKeys, control_dependencies, name_scope
from rtensor._engine.core.shape import TensorShape
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import arithmetic, casts, constants, dependencies, gathering, logic, random
from rtensor._engine.ops import shapes as measures
from rtensor._engine.ops.assertions import require
from rtensor._engine.ops.build import convert, tensors_within
from rtensor._engine.ops.sparse_tensor import SparseTensor
from rtensor._engine.variables.variable import Variable
from rtensor.data._sparse_batches import packed, unpacked
from rtensor.data.queues import FIFOQueue, PaddingFIFOQueue, QueueBase, RandomShuffleQueue
from rtensor.data.runners import QueueRunner, add_queue_runner
from rtensor.summary import scalar


def _require_graph_mode() -> None:
    if executing_eagerly():
        raise RuntimeError("Input pipelines based on queues are not supported in eager mode. Use tf.data.")


def _summarize(name: str, size: Tensor, capacity: int) -> None:
    scalar(name, casts.cast(size, dtypes.float32) * (1 / capacity))


def limit_epochs(tensor: Any, num_epochs: int | None = None, name: str | None = None) -> Any:
    """`tensor` for `num_epochs` runs, and then `OutOfRangeError`. The count is a local variable."""
    if num_epochs is None:
        return tensor
    if num_epochs <= 0:
        raise ValueError(f"num_epochs must be > 0, not {num_epochs}.")
    with name_scope(name, "limit_epochs", [tensor]) as scope:
        zero = constants.constant(0, dtypes.int64)
        epochs = Variable(zero, name="epochs", trainable=False, collections=[GraphKeys.LOCAL_VARIABLES])
        with control_dependencies([epochs.count_up_to(num_epochs)]):
            return dependencies.identity(tensor, scope)


def input_producer(
    input_tensor: Any,
    element_shape: Any = None,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: str | None = None,
    summary_name: str | None = None,
    name: str | None = None,
    cancel_op: Operation | None = None,
) -> FIFOQueue:
    """A queue of the rows of a tensor, epoch after epoch."""
    _require_graph_mode()
    with name_scope(name, "input_producer", [input_tensor]) as scope:
        rows = convert(input_tensor, name="input_tensor")
        shape = rows.shape[1:].merge_with(element_shape)
        if not shape.is_fully_defined():
            raise ValueError("Either `input_tensor` must have a fully defined shape or `element_shape` must be given.")
        rows = limit_epochs(random.random_shuffle(rows, seed) if shuffle else rows, num_epochs)
        queue = FIFOQueue(capacity, [rows.dtype.base_dtype], [shape], shared_name=shared_name, name=scope)
        add_queue_runner(QueueRunner(queue, [queue.enqueue_many([rows])], cancel_op=cancel_op))
        if summary_name is not None:
            _summarize(summary_name, queue.size(), capacity)
        return queue


def string_input_producer(
    string_tensor: Any,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: str | None = None,
    name: str | None = None,
    cancel_op: Operation | None = None,
) -> FIFOQueue:
    """A queue of strings, such as file names for a reader."""
    complaint = "string_input_producer requires a non-null input tensor: are there any files?"
    if isinstance(string_tensor, list | tuple) and not string_tensor:
        raise ValueError(complaint)
    with name_scope(name, "input_producer", [string_tensor]) as scope:
        names = convert(string_tensor, dtypes.string)
        with control_dependencies([require(logic.greater(measures.size(names), 0), [complaint], 3)]):
            names = dependencies.identity(names)
        summary = f"fraction_of_{capacity}_full"
        return input_producer(names, [], num_epochs, shuffle, seed, capacity, shared_name, summary, scope, cancel_op)


def range_input_producer(
    limit: Any,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: str | None = None,
    name: str | None = None,
) -> FIFOQueue:
    """A queue of the integers below `limit`."""
    with name_scope(name, "input_producer", [limit]) as scope:
        summary = f"fraction_of_{capacity}_full"
        return input_producer(
            constants.range(limit), [], num_epochs, shuffle, seed, capacity, shared_name, summary, scope
        )


def slice_input_producer(
    tensor_list: Sequence[Any],
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: str | None = None,
    name: str | None = None,
) -> list[Tensor]:
    """The same row of each tensor, and another in each run."""
    if not len(tensor_list):
        raise ValueError("Expected at least one tensor in slice_input_producer().")
    with name_scope(name, "input_producer", tensors_within(tensor_list)):
        tensors = list(map(convert, tensor_list))
        row = range_input_producer(
            measures.shape(tensors[0])[0], num_epochs, shuffle, seed, capacity, shared_name
        ).dequeue()
        return [gathering.gather(x, row) for x in tensors]


class _Batcher:
    """The steps that the batching functions share. Each of `examples` is a list or a dictionary of tensors."""

    def __init__(self, examples: Sequence[Any], enqueue_many: bool, shapes: Any) -> None:
        _require_graph_mode()
        self._keys = sorted(examples[0]) if len(examples) and isinstance(examples[0], Mapping) else None
        listed = [list(x) if self._keys is None else [x[key] for key in self._keys] for x in examples]
        if not listed or not all(listed):
            raise ValueError("Expected at least one tensor to batch.")
        self._is_many = enqueue_many
        self._sparse = {index: x for index, x in enumerate(listed[0]) if isinstance(x, SparseTensor)}
        self._examples = [[packed(x) if isinstance(x, SparseTensor) else convert(x) for x in row] for row in listed]
        convert(True)  # TensorFlow's `keep_input`, which counts towards seeds
        self.types = [x.dtype.base_dtype for x in self._examples[0]]
        if any([x.dtype.base_dtype for x in row] != self.types for row in self._examples):
            raise TypeError(f"Expected every list of tensors to have the dtypes {self.types}.")
        self.shapes = shapes or [
            TensorShape([]) if index in self._sparse else x.shape.with_rank_at_least(1)[1:] if enqueue_many else x.shape
            for index, x in enumerate(self._examples[0])
        ]

    def _enqueue(self, queue: QueueBase, example: list[Tensor], keep: Any) -> Operation:
        enqueue = queue.enqueue_many if self._is_many else queue.enqueue
        if keep is True:
            return enqueue(example)
        keep = convert(keep, dtypes.bool)
        if keep.shape.ndims == 0:
            return dependencies.group(cond(keep, lambda: enqueue(example), dependencies.no_op))
        if keep.shape.ndims != 1 or not self._is_many:
            raise ValueError(f"keep_input must be a scalar, or with enqueue_many a vector, but has shape {keep.shape}.")
        if self._sparse:
            raise NotImplementedError("rtensor takes a vector for keep_input only with dense tensors.")
        return enqueue([gathering.boolean_mask(x, keep) for x in example])

    def supply(self, queue: QueueBase, threads: int, keep: Any) -> None:
        add_queue_runner(QueueRunner(queue, [self._enqueue(queue, x, keep) for x in self._examples] * threads))

    def batches(self, queue: QueueBase, size: Any, may_be_smaller: bool, name: str) -> Any:
        found = (queue.dequeue_up_to if may_be_smaller else queue.dequeue_many)(size, name)
        parts = found if isinstance(found, list) else [found]
        for index, x in self._sparse.items():
            parts[index] = unpacked(parts[index], x.dtype, x._dims and (None, *x._dims[self._is_many :]))
        if self._keys is not None:
            return dict(zip(self._keys, parts, strict=True))
        return parts if len(parts) > 1 else parts[0]


def in_order(
    examples: Sequence[Any], size: Any, threads: int, capacity: int, enqueue_many: bool, shapes: Any,
    dynamic_pad: bool, may_be_smaller: bool, shared_name: str | None, name: str, keep: Any = True,
) -> Any:  # fmt: skip
    with name_scope(name) as scope:
        batcher = _Batcher(examples, enqueue_many, shapes)
        queue = (PaddingFIFOQueue if dynamic_pad else FIFOQueue)(
            capacity, batcher.types, batcher.shapes, None, shared_name
        )
        batcher.supply(queue, threads, keep)
        _summarize(f"fraction_of_{capacity}_full", queue.size(), capacity)
        return batcher.batches(queue, size, may_be_smaller, scope)


def shuffled(
    examples: Sequence[Any], size: Any, capacity: int, reserve: int, threads: int, seed: int | None, enqueue_many: bool,
    shapes: Any, may_be_smaller: bool, shared_name: str | None, name: str, keep: Any = True,
) -> Any:  # fmt: skip
    if capacity <= reserve:
        raise ValueError(f"capacity {capacity} must be bigger than min_after_dequeue {reserve}.")
    with name_scope(name) as scope:
        batcher = _Batcher(examples, enqueue_many, shapes)
        queue = RandomShuffleQueue(capacity, reserve, batcher.types, batcher.shapes, None, seed, shared_name)
        batcher.supply(queue, threads, keep)
        spare = arithmetic.maximum(0, queue.size() - reserve)
        _summarize(f"fraction_over_{reserve}_of_{capacity - reserve}_full", spare, capacity - reserve)
        return batcher.batches(queue, size, may_be_smaller, scope)


def batch(
    tensors: Any,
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
    """Batches of the values that `tensors` take in successive runs; with `enqueue_many`, of the rows of those."""
    settings = enqueue_many, shapes, dynamic_pad, allow_smaller_final_batch, shared_name
    return in_order([tensors], batch_size, num_threads, capacity, *settings, name or "batch")


def batch_join(
    tensors_list: Sequence[Any],
    batch_size: Any,
    capacity: int = 32,
    enqueue_many: bool = False,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    """Like `batch`, from several sources in turn."""
    settings = enqueue_many, shapes, dynamic_pad, allow_smaller_final_batch, shared_name
    return in_order(tensors_list, batch_size, 1, capacity, *settings, name or "batch_join")


def shuffle_batch(
    tensors: Any,
    batch_size: Any,
    capacity: int,
    min_after_dequeue: int,
    num_threads: int = 1,
    seed: int | None = None,
    enqueue_many: bool = False,
    shapes: Any = None,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    """Like `batch`, with each element drawn from more than `min_after_dequeue`."""
    settings = seed, enqueue_many, shapes, allow_smaller_final_batch, shared_name
    return shuffled([tensors], batch_size, capacity, min_after_dequeue, num_threads, *settings, name or "shuffle_batch")


def shuffle_batch_join(
    tensors_list: Sequence[Any],
    batch_size: Any,
    capacity: int,
    min_after_dequeue: int,
    seed: int | None = None,
    enqueue_many: bool = False,
    shapes: Any = None,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    """Like `shuffle_batch`, from several sources in turn."""
    settings = seed, enqueue_many, shapes, allow_smaller_final_batch, shared_name
    return shuffled(tensors_list, batch_size, capacity, min_after_dequeue, 1, *settings, name or "shuffle_batch_join")
