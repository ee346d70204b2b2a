"""The dataset ops that choose elements by their position. An error has no position, and is always passed on."""

from __future__ import annotations

import itertools

from rtensor._engine.core import attr
from rtensor._engine.core.errors import OpError, Refusal
from rtensor.data._batching import with_maps_done
from rtensor.data.streams import DATASET, Items, Source, Visit, counts, positive, register_dataset

_NO_END = 2**63 - 1


def _sliced(source: Source, start: int, stop: int = _NO_END, step: int = 1) -> Source:
    source, wanted = with_maps_done(source), range(start, stop, step)

    def open(visit: Visit) -> Items:
        items = source.open(visit if stop == _NO_END else visit.cut_short())
        return itertools.islice(items, start, stop, step) if source.table else chosen(items)

    def chosen(items: Items) -> Items:
        position = 0
        while position < stop and (item := next(items, None)) is not None:
            is_error = isinstance(item, OpError)
            if is_error or position in wanted:
                yield item
            position += not is_error

    return source.reordered(open)


def _take(source: Source, count: int) -> Source:
    return source if count < 0 else _sliced(source, 0, count)


def _skip(source: Source, count: int) -> Source:
    return _sliced(source, _NO_END if count < 0 else count) if count else source


def _shard(source: Source, count: int, index: int) -> Source:
    if not 0 <= index < positive(count, "num_shards"):
        raise Refusal(f"needs an index in [0, {count}), but got {index}")
    return _sliced(source, index, step=count)


register_dataset("TakeDataset", [DATASET, *counts("count")], _take)
register_dataset("SkipDataset", [DATASET, *counts("count")], _skip)
register_dataset(
    "ShardDataset", [DATASET, *counts("num_shards", "index")], _shard, require_non_empty=attr.bool(False).node_only
)
