"""Plans that know the sizes that a feed's value decides. Without them, no size further on is known.

They are the `dense_shape` of a sparse matrix in a product, and the number of segments for sorted ids.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, TypeAlias

from rtensor._engine.core.operation import Operation
from rtensor._engine.core.static import Array
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.passes.lower import Modes
from rtensor._engine.runtime.feeds import fed_array

#: So many sets of sizes get plans of their own. All others share those that find the sizes at each run.
_MOST_KNOWN = 8
_SORTED_SEGMENTS = frozenset(f"Segment{name}" for name in ("Sum", "Mean", "Prod", "Max", "Min"))

#: For each sparse shape, and each op on segments, the place of the feed that decides it.
Places: TypeAlias = dict[Tensor | Operation, int]


def deciding_feeds(ops: Iterable[Operation], fed: Sequence[Tensor]) -> Places:
    places = {tensor: place for place, tensor in enumerate(fed)}
    found: Places = {}
    for op in ops:
        is_product = op.type == "SparseTensorDenseMatMul"
        if is_product or op.type in _SORTED_SEGMENTS:
            source = op.inputs[2 if is_product else 1]
            while source not in places and source.op.type == "Identity":
                source = source.op.inputs[0]
            if source in places:
                found[source if is_product else op] = places[source]
    return found


def _size(subject: Tensor | Operation, array: Array) -> int | tuple[int, ...] | None:
    """`None` if the array gives none, or will be refused."""
    if isinstance(subject, Tensor):
        return tuple(array.tolist()) if array.shape == (2,) else None
    return int(array[-1]) + 1 if array.ndim == 1 and array.size and array[-1] >= 0 else None


class StepPerSizes:
    def __init__(self, fed: Sequence[Tensor], places: Places, make: Callable[[Modes], Any]) -> None:
        self._fed, self._places, self._make = fed, places, make
        self._steps: dict[tuple[Any, ...], Any] = {(): make(())}

    def _chosen(self, values: list[Any]) -> Any:
        """The step for these values. Those that it looks at are left as arrays."""
        for place in self._places.values():
            values[place] = fed_array(self._fed[place], values[place])
        key: tuple[Any, ...] = tuple(_size(subject, values[place]) for subject, place in self._places.items())
        if key not in self._steps and None not in key and len(self._steps) <= _MOST_KNOWN:
            self._steps[key] = self._make(tuple(zip(self._places, key, strict=True)))
        return self._steps.get(key, self._steps[()])

    def run(self, values: Collection[Any]) -> Any:
        return self._chosen(values := list(values)).run(values)

    def trace(self, values: Collection[Any], is_trial: bool) -> Any:
        return self._chosen(values := list(values)).trace(values, is_trial)
