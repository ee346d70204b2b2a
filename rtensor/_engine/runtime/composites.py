"""Values that are fetched and fed in parts, such as a `SparseTensor`. A library may register its own."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from rtensor._engine.core.tensor import TensorLike, graph_element
from rtensor._engine.ops.indexed_slices import IndexedSlices, IndexedSlicesValue
from rtensor._engine.ops.sparse_tensor import SparseTensor, SparseTensorValue

#: The parts to fetch, and what makes the result from a list of their values.
Parts = tuple[Sequence[Any], Callable[[list[Any]], Any]]


class _Composite(NamedTuple):
    kind: type
    fetch: Callable[[Any], Parts]
    feed: Callable[[Any, Any], Iterable[tuple[Any, Any]]] | None
    fed_parts: Callable[[Any], Iterable[Any]] | None


_registry: list[_Composite] = []


def register_session_run_conversion_functions(
    tensor_type: type,
    fetch_function: Callable[[Any], Parts],
    feed_function: Callable[[Any, Any], Iterable[tuple[Any, Any]]] | None = None,
    feed_function_for_partial_run: Any = None,
) -> None:
    """Let sessions fetch and feed values of `tensor_type`.

    `fetch_function(value)` gives tensors, and a function from the list of their values to the result.
    `feed_function(key, value)` gives pairs of a tensor and its value. The last gives just those tensors.
    """
    if any(issubclass(each.kind, tensor_type) for each in _registry):
        raise ValueError(f"{tensor_type} has already been registered.")
    _registry.insert(0, _Composite(tensor_type, fetch_function, feed_function, feed_function_for_partial_run))
    _composite.cache_clear()


@functools.cache
def _composite(kind: type) -> _Composite | None:
    return next((each for each in _registry if issubclass(kind, each.kind)), None)


def is_plain(item: Any) -> bool:
    """Whether a fetch or a feed's key names the same single element in every run."""
    is_custom = not isinstance(item, TensorLike) and graph_element(item) is not item
    return not (is_custom or isinstance(item, tuple) or _composite(type(item)))  # type: ignore[arg-type]


def fetch_parts(fetch: Any) -> Parts:
    if (composite := _composite(type(fetch))) is None:  # type: ignore[arg-type]
        return (graph_element(fetch),), list.pop
    parts, join = composite.fetch(fetch)
    return list(map(graph_element, parts)), join


def feed_parts(key: Any, value: Any) -> Iterator[tuple[Any, Any]]:
    """A key may be a tuple of tensors, such as the state of a recurrent cell, with values in the same nesting."""
    if composite := _composite(type(key)):  # type: ignore[arg-type]
        if composite.feed is None:
            raise TypeError(f"{key!r} cannot be fed: its class was registered with no feed_function.")
        for part, part_value in composite.feed(key, value):
            yield graph_element(part), part_value
    elif isinstance(key, tuple):
        for pair in _paired(key, value):
            yield from feed_parts(*pair)
    else:
        yield graph_element(key), value


def partial_feed_parts(key: Any) -> list[Any]:
    """The tensors that a partial run must expect for this key of a feed."""
    if (composite := _composite(type(key))) is None:  # type: ignore[arg-type]
        return [graph_element(key)]
    return list(map(graph_element, composite.fed_parts(key) if composite.fed_parts else composite.fetch(key)[0]))


def _paired(keys: Sequence[Any], values: Any) -> Iterator[tuple[Any, Any]]:
    if not hasattr(values, "__len__") or len(values) != len(keys):
        raise ValueError(f"The feed_dict key {keys} has {len(keys)} parts, so its value must have {len(keys)} too.")
    return zip(keys, values, strict=True)


class QuantizedFetches:
    """A step that gives plain integers for quantized tensors, whose arrays are records of one field."""

    def __init__(self, step: Any) -> None:
        self._step = step

    def run(self, values: Any) -> list[Any]:
        results = self._step.run(values)
        return [x[names[0]] if (names := getattr(getattr(x, "dtype", None), "names", None)) else x for x in results]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._step, name)


def _fetch_slices(slices: IndexedSlices) -> Parts:
    if slices.dense_shape is None:
        return (slices.values, slices.indices), lambda values: IndexedSlicesValue(values[0], values[1], None)
    return (slices.values, slices.indices, slices.dense_shape), IndexedSlicesValue._make


def _feed_slices(slices: IndexedSlices, value: Any) -> Iterator[tuple[Any, Any]]:
    parts, _ = _fetch_slices(slices)
    return _paired(parts, value[: len(parts)] if isinstance(value, IndexedSlicesValue) else value)


def _feed_sparse(x: SparseTensor, value: Any) -> Iterator[tuple[Any, Any]]:
    """A constant shape may be left out."""
    lacks_shape = isinstance(value, list | tuple) and len(value) == 2
    return _paired(x._parts[:2] if lacks_shape else x._parts, value)


register_session_run_conversion_functions(IndexedSlices, _fetch_slices, _feed_slices)
register_session_run_conversion_functions(SparseTensor, lambda x: (x._parts, SparseTensorValue._make), _feed_sparse)
