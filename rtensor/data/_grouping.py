"""Gathering the elements of a dataset by a key, as for batches of sequences of about one length."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from rtensor._engine.control.assertions import assert_less, assert_positive
from rtensor._engine.core.dtypes import int64
from rtensor._engine.core.errors import OpError
from rtensor._engine.core.scopes import control_dependencies
from rtensor._engine.core.shape import TensorShape
from rtensor._engine.ops import gathering, reductions
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.dependencies import identity
from rtensor._engine.runtime.resources import OPAQUE
from rtensor.data._structure import Spec, flat_up_to, refilled
from rtensor.data.dataset import Dataset, made
from rtensor.data.streams import DATASET, Items, Source, Visit, register_dataset, shared


def _windows(source: Source) -> Source:
    """From elements that start with a key and the size of its windows, to pairs of a key and a dataset."""

    def window(key: Any, members: list[Any]) -> list[Any]:
        return [key, Source(lambda visit: iter(members))]

    def open(visit: Visit) -> Items:
        waiting = defaultdict(list)
        for item in source.elements(visit):
            if isinstance(item, OpError):
                yield item
                continue
            key, size, *element = item
            waiting[key].append(shared(element))
            if len(waiting[key]) >= size:
                yield window(key, waiting.pop(key))
        yield from (window(key, waiting[key]) for key in sorted(waiting))

    return Source(open)


register_dataset("KeyedWindowDataset", [DATASET], _windows, is_internal=True)


def group_by_window(
    key_func: Callable[..., Any],
    reduce_func: Callable[[Any, Dataset], Dataset],
    window_size: Any = None,
    window_size_func: Callable[[Any], Any] | None = None,
) -> Callable[[Dataset], Dataset]:
    """The elements of `reduce_func(key, window)`, whenever a window of one key is full, and at the end for the rest."""
    if (window_size is None) == (window_size_func is None):
        raise ValueError("group_by_window takes exactly one of window_size and window_size_func.")

    def transform(dataset: Dataset) -> Dataset:
        specs, spreads = dataset.element_spec, type(dataset.element_spec) is tuple

        def keyed(*parts: Any) -> Any:
            key = convert(key_func(*parts), int64)
            size = convert(window_size_func(key) if window_size_func else window_size, int64)
            with control_dependencies([assert_positive(size, message="A window's size must be greater than zero.")]):
                return identity(key), size, parts if spreads else parts[0]

        pairs = Spec(int64, ()), Spec(OPAQUE, (), Dataset, specs)
        return made("KeyedWindowDataset", pairs, dataset.map(keyed)).flat_map(reduce_func)

    return transform


def bucket_by_sequence_length(
    element_length_func: Callable[..., Any],
    bucket_boundaries: Sequence[int],
    bucket_batch_sizes: Sequence[int],
    padded_shapes: Any = None,
    padding_values: Any = None,
    pad_to_bucket_boundary: bool = False,
    no_padding: bool = False,
    drop_remainder: bool = False,
) -> Callable[[Dataset], Dataset]:
    """Padded batches of elements whose lengths lie between the same two boundaries.

    With `pad_to_bucket_boundary`, unknown sizes are padded to one less than the upper boundary.
    """
    if len(bucket_batch_sizes) != len(bucket_boundaries) + 1:
        raise ValueError("bucket_batch_sizes needs one item more than bucket_boundaries has.")

    def bucket(*parts: Any) -> Any:
        return reductions.reduce_sum(cast(element_length_func(*parts) >= list(bucket_boundaries), int64))

    def size(number: Any) -> Any:
        return gathering.gather(convert(list(bucket_batch_sizes), int64), number)

    def boundary(number: Any) -> Any:
        complaint = "With pad_to_bucket_boundary, each element must be shorter than the last of bucket_boundaries."
        with control_dependencies([assert_less(number, convert(len(bucket_boundaries), int64), message=complaint)]):
            return gathering.gather(convert(list(bucket_boundaries), int64), number)

    def batched(number: Any, window: Dataset) -> Dataset:
        if no_padding:
            return window.batch(size(number), drop_remainder)
        shapes = padded_shapes or window.output_shapes
        if pad_to_bucket_boundary:
            longest = boundary(number) - 1
            given = (TensorShape(shape).as_list() for shape in flat_up_to(window.element_spec, shapes))
            filled = (convert([longest if n is None else n for n in sizes], int64) for sizes in given)
            shapes = refilled(window.element_spec, filled)
        return window.padded_batch(size(number), shapes, padding_values, drop_remainder)

    return group_by_window(bucket, batched, window_size_func=size)
