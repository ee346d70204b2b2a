"""`vectorized_map`, and the Jacobians that are built on it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rtensor._engine.autodiff.gradients import gradients
from rtensor._engine.control import owners
from rtensor._engine.core import dtypes, nest
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.shape import TensorShape
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import casts, constants, dependencies, gathering, joining, lists, logic, shapes
from rtensor._engine.ops.build import convert


def pfor(loop_fn: Callable[[Tensor], Any], iters: Any, parallel_iterations: int | None = None) -> Any:
    """The results of `loop_fn(i)` for each `i` below `iters`, stacked. It is a loop, whatever the last argument."""
    if executing_eagerly():
        if not int(iters):
            raise ValueError("In eager mode, a function cannot be mapped over no elements.")
        results = [loop_fn(convert(position)) for position in range(int(iters))]
        return nest.map_structure(lambda *items: None if items[0] is None else joining.stack(items), *results)
    with name_scope("pfor") as scope:
        count = casts.cast(iters, dtypes.int32)
        test, step = owners.new_body(), owners.new_body()
        with owners.inside(test):
            owners.add_results(test, [owners.add_argument(test, dtypes.int32, ()) < count])
        with owners.inside(step):
            position = owners.add_argument(step, dtypes.int32, ())
            items = nest.map_structure(lambda x: None if x is None else dependencies.identity(x), loop_fn(position))
            owners.add_results(step, [position + 1])
        owners.close_loop([convert(0)], test, step, scope)

        def stacked(item: Tensor) -> Tensor:
            rows = lists.stack(owners._record(step, item), lists.shape_input(item._dims), item.dtype)
            rows.set_shape(TensorShape([constants.get_static_value(count)]).concatenate(item.shape))
            return rows

        return nest.map_structure(lambda item: None if item is None else stacked(item), items)


def vectorized_map(fn: Callable[[Any], Any], elems: Any) -> Any:
    """`fn` of each row of the tensors in `elems`, stacked. Unlike `map_fn`, it needs no dtypes."""
    elems = nest.map_structure(convert, elems)
    count = shapes.shape(nest.flatten(elems)[0])[0]
    return pfor(lambda position: fn(nest.map_structure(lambda x: gathering.gather(x, position), elems)), count)


def _unit(position: Tensor, size: Tensor, like: Tensor) -> Tensor:
    return casts.cast(logic.equal(constants.range(size), position), like.dtype.base_dtype)


def jacobian(output: Tensor, inputs: Any, use_pfor: bool = True, parallel_iterations: int | None = None) -> Any:
    """For each of `inputs`, the derivatives in the shape `output.shape + x.shape`. The last arguments are hints."""
    flat, sources, size = shapes.reshape(output, [-1]), nest.flatten(inputs), shapes.size(output)
    found = pfor(lambda position: gradients(flat, sources, _unit(position, size, flat)), size)
    return nest.pack_sequence_as(inputs, [
        None if rows is None else shapes.reshape(rows, joining.concat([shapes.shape(output), shapes.shape(x)], 0))
        for rows, x in zip(found, sources, strict=True)
    ])  # fmt: skip


def batch_jacobian(
    output: Tensor, inp: Tensor, use_pfor: bool = True, parallel_iterations: int | None = None
) -> Tensor | None:
    """The Jacobian of each row of `output` by the same row of `inp`. The rows must not depend on each other."""
    if not output.shape[:1].is_compatible_with(inp.shape[:1]):
        raise ValueError(f"Need first dimension of output shape ({output.shape}) and inp shape ({inp.shape}) to match.")
    sizes = shapes.shape(output)
    flat = shapes.reshape(output, [sizes[0], -1])
    size = shapes.shape(flat)[1]

    def column(position: Tensor) -> Any:
        return gradients(flat, inp, constants.ones_like(flat) * _unit(position, size, flat))[0]

    if (columns := pfor(column, size)) is None:
        return None
    rows = shapes.transpose(shapes.reshape(columns, [size, sizes[0], -1]), [1, 0, 2])
    return shapes.reshape(rows, joining.concat([sizes, shapes.shape(inp)[1:]], 0))
