"""Plans that know the `dense_shape` of fed sparse matrices. Without it, no size after their product is known."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

from rtensor._engine.core.operation import Operation
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.passes.lower import Modes
from rtensor._engine.runtime.feeds import fed_array

#: So many sets of shapes get plans of their own. All others share those that read the shapes at each run.
_MOST_KNOWN = 8


def fed_matrix_shapes(ops: Iterable[Operation], fed: Sequence[Tensor]) -> list[int]:
    """The places among the feeds of the shapes of sparse matrices that the ops multiply."""
    places, found = {tensor: place for place, tensor in enumerate(fed)}, set()
    for shape in (op.inputs[2] for op in ops if op.type == "SparseTensorDenseMatMul"):
        while shape not in places and shape.op.type == "Identity":
            shape = shape.op.inputs[0]
        if shape in places:
            found.add(places[shape])
    return sorted(found)


class StepPerSparseShape:
    def __init__(self, fed: Sequence[Tensor], places: Sequence[int], make: Callable[[Modes], Any]) -> None:
        self._tensors, self._make = {place: fed[place] for place in places}, make
        self._steps: dict[tuple[tuple[int, ...], ...], Any] = {(): make(())}

    def _chosen(self, values: Sequence[Any]) -> Any:
        shapes = [fed_array(tensor, values[place]) for place, tensor in self._tensors.items()]
        key = tuple(tuple(x.tolist()) for x in shapes) if all(x.shape == (2,) for x in shapes) else ()
        if key not in self._steps and len(self._steps) <= _MOST_KNOWN:
            self._steps[key] = self._make(tuple(zip(self._tensors.values(), key, strict=True)))
        return self._steps.get(key, self._steps[()])

    def run(self, values: Collection[Any]) -> Any:
        return self._chosen(list(values)).run(values)

    def trace(self, values: Collection[Any], is_trial: bool) -> Any:
        return self._chosen(list(values)).trace(values, is_trial)
