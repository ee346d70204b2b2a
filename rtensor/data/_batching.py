"""Making batches, and running on a whole batch the maps that were put off.

That never shows in the results: where a batch fails, its elements go through the maps again one by one.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.dims import Dims, show
from rtensor._engine.core.errors import DataLossError, OpError, Refusal
from rtensor._engine.core.opdef import Input, OtherName, mixed
from rtensor._engine.core.static import Array
from rtensor.data.streams import (
    DATASET,
    ELEMENT,
    PRIVATE_TYPES,
    Items,
    Source,
    Visit,
    counts,
    each,
    positive,
    register_dataset,
)

DROP_REMAINDER = Input("drop_remainder", dtypes.bool)
#: The most elements that `with_maps_done` makes at once.
_MOST_AHEAD = 128


def stacked(parts: Sequence[Any]) -> Array:
    """One component of several elements, along a new first axis."""
    first = parts[0]
    if isinstance(first, np.generic | np.ndarray):
        if (other := next((x for x in parts if np.shape(x) != first.shape), None) if first.ndim else None) is not None:
            raise Refusal(
                f"Cannot batch tensors with different shapes: {show(first.shape)} and {show(np.shape(other))}",
                "Pad them to one shape, as padded_batch and dynamic_pad=True do.",
            )
        return np.array(parts, first.dtype)
    return np.array(parts, object)


def padded(parts: Sequence[Any], dims: Dims, filler: Any) -> Array:
    """Like `stacked`, with each part padded at its ends: to `dims`, and where that has no size, to the largest."""
    shapes = [np.shape(x) for x in parts]
    assert dims is not None
    for shape in shapes:
        if len(shape) != len(dims) or any(
            size is not None and size < own for own, size in zip(shape, dims, strict=True)
        ):
            raise Refusal(f"Cannot pad an element of shape {show(shape)} to {show(dims)}", kind=DataLossError)
    if not dims:
        return stacked(parts)
    sizes = [max(own) if size is None else size for size, own in zip(dims, zip(*shapes, strict=True), strict=True)]
    batch = np.empty([len(parts), *sizes], parts[0].dtype)
    batch.fill(filler)
    for row, part in zip(batch, parts, strict=True):
        row[tuple(map(slice, part.shape))] = part
    return batch


def _groups(items: Items, size: int, drop_remainder: bool) -> Items:
    """Lists of `size` items. An error takes the place of the list that it interrupts."""
    group: list[Any] = []
    for item in items:
        if isinstance(item, OpError):
            yield item
            group = []
            continue
        group.append(item)
        if len(group) == size:
            yield group
            group = []
    if group and not drop_remainder:
        yield group


def _stacked_elements(group: list[Any]) -> list[Array]:
    return list(map(stacked, zip(*group, strict=True)))


def _first_error(group: list[Any]) -> OpError | None:
    return next((item for item in group if isinstance(item, OpError)), None)


def _at_once(source: Source, visit: Visit) -> Callable[[list[Any]], list[Array] | None]:
    """A function from a group of items to the batch of their elements, or to `None` if there is any error."""
    maps = [pending.bind(visit, True) for pending in source.maps]

    def batch_of(group: list[Any]) -> list[Array] | None:
        if not source.table and _first_error(group):
            return None
        try:
            if source.table:
                rows = np.array(group, np.intp)
                batch = [column.take(rows, axis=0) for column in source.table]
            else:
                batch = _stacked_elements(group)
            for function in maps:
                batch = function(batch)
        except (OpError, Refusal):
            return None
        return batch

    return batch_of


def _batch(source: Source, size: int, drop_remainder: bool) -> Source:
    size = positive(size, "batch_size")

    def open(visit: Visit) -> Items:
        items, batch_of = source.open(visit), _at_once(source, visit)
        while group := list(itertools.islice(items, size)):
            if (batch := batch_of(group)) is not None:
                if len(group) == size or not drop_remainder:
                    yield batch
            elif source.ends_with_map and visit.is_optimized:
                yield from fused(list(source.finished(iter(group), visit)))
            else:
                yield from up_to_a_batch(source.finished(itertools.chain(group, items), visit))

    def fused(elements: list[Any]) -> Items:
        """TensorFlow makes one op of a map and a batch, in which an error fills a place and spoils the whole batch."""
        error = _first_error(elements)
        return iter([error]) if error else one_by_one(iter(elements))

    def up_to_a_batch(elements: Items) -> Items:
        """A complete batch after an error has used up the group that held the error."""
        for result in one_by_one(elements):
            yield result
            if not isinstance(result, OpError):
                return

    def one_by_one(elements: Items) -> Items:
        return each(_groups(elements, size, drop_remainder), _stacked_elements)

    return Source(open)


def with_maps_done(source: Source) -> Source:
    """The same elements, fit to be chosen or ordered. An error must arise before that, as it takes no place."""

    def open(visit: Visit) -> Items:
        effects: set[Any] = set()
        visit = replace(visit, watchers=(*visit.watchers, effects))
        items, batch_of, size = source.open(visit), _at_once(source, visit), 1

        def may_read_ahead() -> bool:
            """Elements that are made in vain could advance a shuffle's seeds, or complete a cache."""
            return not effects and not (visit.is_cut_short and visit.memory)

        while may_read_ahead() and (group := list(itertools.islice(items, size))):
            batch = batch_of(group)
            yield from source.finished(iter(group), visit) if batch is None else zip(*map(_rows, batch), strict=True)
            size = min(2 * size, _MOST_AHEAD)
        yield from source.finished(items, visit)

    return source if source.commutes else Source(open)


def _rows(column: Array) -> Iterable[Any]:
    """Copies, since one row in a buffer would keep the whole batch in memory."""
    return map(np.ndarray.copy, column) if column.ndim > 1 else column


def _padded_batch(source: Source, size: int, *settings: Any) -> Source:
    size, count, drop_remainder = positive(size, "batch_size"), len(settings) // 2, settings[-1]
    shapes = [tuple(None if n < 0 else n for n in shape.tolist()) for shape in settings[:count]]

    def pad(group: list[Any]) -> list[Array]:
        return list(map(padded, zip(*group, strict=True), shapes, settings[count:-1]))

    return Source(lambda visit: each(_groups(source.elements(visit), size, drop_remainder), pad))


def _keeping_remainder(op_type: str) -> OtherName:
    return OtherName(op_type, attrs=ELEMENT, given={"drop_remainder": False})


_PARALLEL_COPY = attr.bool(False).node_only
register_dataset(
    "BatchDatasetV2",
    [DATASET, *counts("batch_size"), DROP_REMAINDER],
    _batch,
    _keeping_remainder("BatchDataset"),
    parallel_copy=_PARALLEL_COPY,
)
register_dataset(
    "PaddedBatchDatasetV2",
    [DATASET, *counts("batch_size"), mixed("padding", "Tpadding"), DROP_REMAINDER],
    _padded_batch,
    _keeping_remainder("PaddedBatchDataset"),
    is_internal=True,
    Tpadding=PRIVATE_TYPES,
    Toutput_types=attr.types.node_only,
    N=attr.int.node_only,
    parallel_copy=_PARALLEL_COPY,
)
