"""`vectorized_map`, and the Jacobians that are built on it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from rtensor._engine.autodiff.gradients import gradients
from rtensor._engine.control import owners
from rtensor._engine.control.function_graph import FunctionGraph
from rtensor._engine.control.replay import Replay, Trace, has_custom_gradient
from rtensor._engine.control.tracing import Function
from rtensor._engine.core import dtypes, nest
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.dims import is_known
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import control_dependencies, name_scope
from rtensor._engine.core.shape import TensorShape
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import casts, constants, dependencies, gathering, joining, lists, logic, shapes
from rtensor._engine.ops.batch_rules import rule_of
from rtensor._engine.ops.build import const, convert, copy_op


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
    """`fn` of each row of the tensors in `elems`, stacked. It is traced once, and its ops then work on all rows."""
    elems = nest.map_structure(convert, elems)
    batches, graph = nest.flatten(elems), FunctionGraph()
    with graph.tracing():
        rows = [graph.placeholder(x.dtype, x.shape.with_rank_at_least(1)[1:]._dims) for x in batches]
        returned = fn(nest.pack_sequence_as(elems, rows))
        results = nest.map_structure(lambda x: None if x is None else dependencies.identity(x), returned)
    trace = Trace(graph, [x for x in nest.flatten(results) if x is not None])
    with name_scope("vectorized_map", values=batches):
        found = iter(_over_rows(trace, dict(zip(rows, batches, strict=True))))
    return nest.map_structure(lambda x: None if x is None else next(found), results)


def _over_rows(trace: Trace, batches: Mapping[Tensor, Tensor]) -> list[Tensor]:
    def one_row(position: Tensor) -> list[Tensor]:
        replay = Replay({row: gathering.gather(batch, position) for row, batch in batches.items()})
        results = replay.call(trace)
        with control_dependencies(replay.effects):
            return list(map(dependencies.identity, results))

    first = next(iter(batches.values()))
    for batch in batches.values():
        batch.shape[:1].assert_is_compatible_with(first.shape[:1])
    if not all(map(_can_batch, trace.ops)):
        return pfor(one_row, shapes.shape(first)[0])  # type: ignore[no-any-return]
    if executing_eagerly():  # the batch rules add ops to a graph
        return Function(lambda *xs: _batched(trace, dict(zip(batches, xs, strict=True))), None)(*batches.values())  # type: ignore[no-any-return]
    return _batched(trace, batches)


def _can_batch(op: Operation) -> bool:
    """An op with effects must run once for each row, and rows can be stacked only if they have one shape."""
    definition = op._definition
    is_plain = not (op._bodies or op.control_inputs or definition.has_effects or definition.writes)
    has_one_shape = all(is_known(y._dims) and y.dtype is not dtypes.variant for y in op.outputs)
    return is_plain and has_one_shape and not has_custom_gradient(op)


def _batched(trace: Trace, batches: Mapping[Tensor, Tensor]) -> list[Tensor]:
    """Each op by its batch rule, or else in a loop of its own. One that no row reaches runs once."""
    first, replay, with_rows = next(iter(batches.values())), Replay(batches), set(batches)
    count, known_count = shapes.shape(first)[0], first.shape[:1]
    replay.bind_captures(trace)
    for op in (op for op in trace.ops if batches.keys().isdisjoint(op.outputs)):
        has_rows = [x in with_rows for x in op.inputs]
        if not any(has_rows):
            replay.copy(op)
        elif all(y._static.value is not None for y in op.outputs):  # such as the shape of a row
            replay.values.update({y: const(y._static.value) for y in op.outputs})  # type: ignore[arg-type]
        else:
            inputs, vectorize = list(map(replay.value_of, op.inputs)), rule_of(op).vectorize
            outputs = (vectorize and vectorize(op, inputs, has_rows)) or _looped(op, inputs, has_rows, count)
            for old, new in zip(op.outputs, outputs, strict=True):
                new.set_shape(known_count.concatenate(old.shape))
                replay.values[old] = new
            with_rows.update(op.outputs)

    def with_all_rows(result: Tensor) -> Tensor:
        value: Tensor = replay.value_of(result)
        if result not in with_rows:
            value = joining.tile(shapes.expand_dims(value, 0), [count, *[1] * len(result._dims or ())])
            value.set_shape(known_count.concatenate(result.shape))
        return value

    return list(map(with_all_rows, trace.results))


def _looped(op: Operation, inputs: Sequence[Tensor], has_rows: Sequence[bool], count: Tensor) -> Any:
    def one_row(position: Tensor) -> list[Tensor]:
        pairs = zip(inputs, has_rows, strict=True)
        return copy_op(op, [gathering.gather(x, position) if is_batch else x for x, is_batch in pairs]).outputs

    return pfor(one_row, count)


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
        raise ValueError(f"batch_jacobian needs one batch size, but got shapes {output.shape} and {inp.shape}.")
    sizes = shapes.shape(output)
    flat = shapes.reshape(output, [sizes[0], -1])
    size = shapes.shape(flat)[1]

    def column(position: Tensor) -> Any:
        return gradients(flat, inp, constants.ones_like(flat) * _unit(position, size, flat))[0]

    if (columns := pfor(column, size)) is None:
        return None
    rows = shapes.transpose(shapes.reshape(columns, [size, sizes[0], -1]), [1, 0, 2])
    return shapes.reshape(rows, joining.concat([sizes, shapes.shape(inp)[1:]], 0))
