"""`map_fn`, `scan`, `foldl` and `foldr`: loops over the first axis of one tensor, or of a structure of them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any

from rtensor._engine.control._structures import aligned
from rtensor._engine.control.loops import bounded_loop
from rtensor._engine.control.tensor_array import TensorArray
from rtensor._engine.core import nest
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.conversion import is_tensor_like
from rtensor._engine.core.counting import advance, count_op, uncounted
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import shapes
from rtensor._engine.ops.build import convert


class _Rows:
    """The rows of `elems`, to be read one at a time."""

    def __init__(self, fn: Any, elems: Any) -> None:
        if not callable(fn):
            raise TypeError("fn must be callable.")
        self._structure = elems
        self.tensors = [convert(x, name="elem") for x in nest.flatten(elems)]
        if not self.tensors or any(x._dims == () for x in self.tensors):
            raise ValueError("elems must be tensors of rank 1 or more, not scalars. A list is a structure of them.")
        counts = {x._dims[0] for x in self.tensors if x._dims} - {None}
        if len(counts) > 1:
            raise ValueError(f"All of elems must have the same first size, but they have {sorted(map(str, counts))}.")
        self._known_count = counts.pop() if counts else None
        self.is_open = self._known_count is None
        self.count: Any = shapes.shape(self.tensors[0])[0] if self.is_open else self._known_count
        self._arrays = [TensorArray(x.dtype, self.count).unstack(x) for x in self.tensors]

    def __getitem__(self, index: Any) -> Any:
        return nest.pack_sequence_as(self._structure, [array.read(index) for array in self._arrays])

    def stacked(self, structure: Any, arrays: Sequence[TensorArray]) -> Any:
        results = [array.stack() for array in arrays]
        for result in results:
            if result._dims:
                result.set_shape([self._known_count, *result._dims[1:]])
        return nest.pack_sequence_as(structure, results)

    def loop(self, step: Callable[[Any, Any], Any], state: Any, skip: int, reverse: bool, **options: Any) -> Any:
        """Replace `state` by `step(number, state)` for the number of each row but the first `skip`.

        TensorFlow's loop carries the row's number, and `step` counts the ops that move it on.
        """

        def has_more(done: Tensor, state: Any) -> Any:
            count_op(done, 0 if reverse else self.count)
            with uncounted():
                return done < self.count

        def body(done: Tensor, state: Any) -> tuple[Tensor, Any]:
            with uncounted():
                following, number = done + 1, self.count - 1 - done if reverse else done
            return following, step(number, state)

        is_computed = reverse and self.is_open  # then TensorFlow's first number is no constant
        with uncounted() if is_computed else nullcontext():
            first = convert(skip)
        return bounded_loop(has_more, body, (first, state), self.count, **options)[1]


def _written(arrays: Sequence[TensorArray], index: Any, values: Sequence[Any]) -> list[TensorArray]:
    return [array.write(index, value) for array, value in zip(arrays, values, strict=True)]


def map_fn(
    fn: Callable[[Any], Any],
    elems: Any,
    dtype: Any = None,
    parallel_iterations: int | None = None,
    back_prop: bool = True,
    swap_memory: bool = False,
    infer_shape: bool = True,
    name: str | None = None,
) -> Any:
    """`fn` of each row of `elems`, stacked. `dtype` gives the dtypes and structure, if not those of `elems`."""
    with name_scope(name, "map", nest.flatten(elems)):
        rows = _Rows(fn, elems)
        types = nest.pack_sequence_as(elems, [x.dtype for x in rows.tensors]) if dtype is None else dtype
        arrays = [TensorArray(kind, rows.count, infer_shape=infer_shape) for kind in nest.flatten(types)]

        def step(index: Any, arrays: list[TensorArray]) -> list[TensorArray]:
            values = aligned(types, fn(rows[index]), "fn's result differs from dtype or elems")
            count_op(index, 1)
            return _written(arrays, index, values)

        hint = 10 if parallel_iterations is None else parallel_iterations
        return rows.stacked(types, rows.loop(step, arrays, 0, False, parallel_iterations=hint, back_prop=back_prop))


def scan(
    fn: Callable[[Any, Any], Any],
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    infer_shape: bool = True,
    reverse: bool = False,
    name: str | None = None,
) -> Any:
    """Each value that `total = fn(total, row)` takes, stacked. Without `initializer`, the first row is the first."""
    with name_scope(name, "scan", nest.flatten(elems)):
        rows = _Rows(fn, elems)
        first = rows.count - 1 if reverse else 0
        if reverse and rows.is_open:
            count_op(first, 1)  # the row at which the loop starts
            if initializer is None:
                advance(4)  # TensorFlow computes `first` again to read that row, and to write it
        start = rows[first] if initializer is None else nest.map_structure(convert, initializer)
        arrays = [
            TensorArray(x.dtype, rows.count, infer_shape=infer_shape, element_shape=x.shape if infer_shape else None)
            for x in nest.flatten(start)
        ]
        if initializer is None:
            arrays = _written(arrays, first, nest.flatten(start))

        def step(index: Any, state: tuple[Any, list[TensorArray]]) -> tuple[Any, list[TensorArray]]:
            values = aligned(start, fn(state[0], rows[index]), "fn's result differs from the initializer")
            count_op(index, 1)
            return nest.pack_sequence_as(start, values), _written(state[1], index, values)

        options = {"parallel_iterations": parallel_iterations, "back_prop": back_prop}
        return rows.stacked(start, rows.loop(step, (start, arrays), int(initializer is None), reverse, **options)[1])


def _fold(fn: Any, elems: Any, initializer: Any, reverse: bool, **options: Any) -> Any:
    rows = _Rows(fn, elems)
    advance(2 * sum(not is_tensor_like(x) for x in nest.flatten(elems)))  # TensorFlow converts these twice more
    if initializer is None and executing_eagerly() and not rows.count:
        raise ValueError("There are no rows to fold, and there is no initializer.")
    start = rows[rows.count - 1 if reverse else 0] if initializer is None else initializer

    def step(index: Any, total: Any) -> Any:
        if reverse:
            count_op(index, 1)
        total = fn(total, rows[index])
        if not reverse:
            count_op(index, 1)
        return total

    return rows.loop(step, start, int(initializer is None), reverse, **options)


def foldl(
    fn: Callable[[Any, Any], Any],
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    name: str | None = None,
) -> Any:
    """The last value of `total = fn(total, row)`, from the first row on. Without `initializer`, that row starts it."""
    with name_scope(name, "foldl", nest.flatten(elems)):
        return _fold(fn, elems, initializer, False, parallel_iterations=parallel_iterations, back_prop=back_prop)


def foldr(
    fn: Callable[[Any, Any], Any],
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    name: str | None = None,
) -> Any:
    """Like `foldl`, from the last row back."""
    with name_scope(name, "foldr", nest.flatten(elems)):
        return _fold(fn, elems, initializer, True, parallel_iterations=parallel_iterations, back_prop=back_prop)
