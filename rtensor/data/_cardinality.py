"""How many elements a dataset has, as far as that follows from the way in which it was made."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from rtensor._engine.core.dtypes import int64
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import shapes
from rtensor._engine.ops.arithmetic import maximum, minimum
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.logic import equal, where_v2
from rtensor._engine.runtime.resources import OPAQUE
from rtensor.data.dataset import Dataset

INFINITE_CARDINALITY, UNKNOWN_CARDINALITY = -1, -2


def _if_finite(n: Tensor, count: Any) -> Tensor:
    return where_v2(n < 0, n, count)


def _groups(n: Any, size: Any) -> Any:
    return maximum(-(-n // size), 0)


def _batches(n: Tensor, size: Tensor, *others: Any) -> Tensor:
    return _if_finite(n, where_v2(others[-1], n // size, _groups(n, size)))


def _windows(n: Tensor, size: Tensor, shift: Tensor, stride: Tensor, drop_remainder: Tensor) -> Tensor:
    return _if_finite(n, _groups(where_v2(drop_remainder, n - (size - 1) * stride, n), shift))


def _repeated(n: Tensor, count: Tensor) -> Tensor:
    endless = where_v2(equal(n, 0), n, INFINITE_CARDINALITY)
    return where_v2(count < 0, endless, where_v2(equal(count, 0), count, _if_finite(n, n * count)))


def _shorter(a: Tensor, b: Tensor) -> Tensor:
    """Here -1 is without end, as it is for `take`."""
    return where_v2(equal(a, INFINITE_CARDINALITY), b, where_v2(equal(b, INFINITE_CARDINALITY), a, minimum(a, b)))


def _joined(a: Tensor, b: Tensor) -> Tensor:
    is_endless = equal(a, INFINITE_CARDINALITY) | equal(b, INFINITE_CARDINALITY)
    return where_v2(is_endless, convert(INFINITE_CARDINALITY, int64), _if_finite(minimum(a, b), a + b))


def _slices(components: list[Tensor]) -> Any:
    dense = [x for x in components if x.dtype is not OPAQUE]
    return shapes.shape(dense[0], out_type=int64)[0] if dense else UNKNOWN_CARDINALITY


_SAME = "CacheDataset MapDataset ParallelMapDataset PrefetchDataset ScanDataset ShuffleDataset"
#: For each op, the count from its inputs, in which each dataset is replaced by its own count.
_RULES: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(_SAME.split(), lambda n, *others: n),
    "BatchDatasetV2": _batches,
    "ConcatenateDataset": _joined,
    "PaddedBatchDatasetV2": _batches,
    "RandomDataset": lambda *seeds: INFINITE_CARDINALITY,
    "RangeDataset": lambda start, stop, step: _groups(stop - start, step),
    "RepeatDataset": _repeated,
    "ShardDataset": lambda n, count, index: _if_finite(n, _groups(n - index, count)),
    "SkipDataset": lambda n, count: _if_finite(n, where_v2(count < 0, n * 0, maximum(n - count, 0))),
    "TakeDataset": lambda n, count: _shorter(n, maximum(count, -1)),
    "TensorDataset": lambda components: 1,
    "TensorSliceDataset": _slices,
    "WindowDataset": _windows,
    "ZipDataset": lambda counts: functools.reduce(_shorter, counts),
}


def _counted(given: Any) -> Any:
    if isinstance(given, list):
        return list(map(_counted, given))
    return cardinality(given) if isinstance(given, Dataset) else given


def cardinality(dataset: Dataset) -> Tensor:
    """The number of elements, `INFINITE_CARDINALITY` or `UNKNOWN_CARDINALITY`. It reads no element."""
    op_type, *inputs = dataset._recipe
    return convert(_RULES[op_type](*_counted(inputs)) if op_type in _RULES else UNKNOWN_CARDINALITY, int64)
