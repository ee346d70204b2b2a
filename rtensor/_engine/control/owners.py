"""If, Case and While, which own bodies, and their gradients.

An If or a Case takes its selector, and a While the first values of its variables; then come the outer tensors that the
bodies use. Variable 0 of a loop counts the iterations.

The gradient of one of these ops is another of its kind. When that needs a tensor from inside the first, the first gets
one more output, which records it: for a loop, as a list with an item for each iteration. A run computes only the
outputs that it needs, so records cost nothing until a gradient is fetched. They have gradients too, for higher orders.
"""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any

from rtensor._engine.autodiff.gradients import backpropagate, is_differentiable, sum_gradients
from rtensor._engine.autodiff.overrides import none_as_constant, varying_inputs
from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.body import Body
from rtensor._engine.core.defaults import stacks
from rtensor._engine.core.dims import Dims, loosen
from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.opdef import REGISTRY, Input, OpDef, mixed, register
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import get_default_graph
from rtensor._engine.core.static import Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.walks import reachable
from rtensor._engine.ops import casts, constants, joining, lists, shapes
from rtensor._engine.ops.build import add_described, add_output, const, convert, enlist
from rtensor._engine.ops.dependencies import identity
from rtensor._engine.ops.indexed_slices import IndexedSlices
from rtensor._engine.ops.shape_rules import no_outputs


def new_body() -> Body:
    blocks = get_default_graph()._blocks
    return Body(blocks.body, blocks.dependencies)


def inside(body: Body) -> AbstractContextManager[None]:
    """A block whose ops join `body`. The control dependencies that are open bind its owner instead."""
    return get_default_graph()._blocks.changed(body=body, dependencies=())


def add_argument(body: Body, dtype: DType, dims: Dims, name: str = "Identity") -> Tensor:
    with inside(body):
        body.arguments += add_described("_Arg", [], [(dtype, dims)], name, index=len(body.arguments)).outputs
    return body.arguments[-1]


def add_results(body: Body, values: Iterable[Any], name: str = "result") -> None:
    with inside(body):
        for value in values:
            body.results[len(body.results)] = identity(convert(value), name)


def close_branches(selector: Tensor, branches: Sequence[Body], name: str | None = None) -> Operation:
    """An If, which takes the first branch if `selector` holds; or for an integer a Case."""
    columns = zip(*(branch.results.values() for branch in branches), strict=True)
    outputs = [(column[0].dtype, functools.reduce(loosen, (x._dims for x in column))) for column in columns]
    return close("If" if selector.dtype.is_bool else "Case", [selector], branches, outputs, name)


def close_loop(start: Sequence[Tensor], cond: Body, body: Body, name: str | None = None, **attrs: Any) -> Operation:
    return close("While", start, [cond, body], [(x.dtype, x._dims) for x in body.arguments], name, **attrs)


def close(
    op_type: str,
    given: Sequence[Tensor],
    bodies: Sequence[Body],
    outputs: Sequence[tuple[DType, Dims]],
    name: str | None,
    **attrs: Any,
) -> Operation:
    """The op that owns finished bodies. After `given`, its inputs are the outer tensors that they use."""
    graph, members = get_default_graph(), [op for body in bodies for op in body.ops]
    captured = dict.fromkeys(x for op in members for x in op.inputs if x.op._body is not op._body)
    name = name[:-1] if name else graph.unique_name(op_type)
    owner = Operation(graph, REGISTRY[op_type], name, [*given, *captured], attrs)
    inherited = dict.fromkeys(x for op in members for x in op.control_inputs if x._body is not op._body)
    owner.control_inputs += inherited
    owner._lazy_controls = inherited.keys() - {x for block in graph._blocks.dependencies for x in block.required}
    owner._bodies = tuple(bodies)
    for body in bodies:
        body.owner = owner
    for dtype, dims in outputs:
        add_output(owner, dtype, dims)
    return enlist(owner)


def _record(body: Body, tensor: Tensor) -> Tensor:
    """A new output of the body's owner, for a tensor of the body."""
    owner = body.owner
    output = add_output(owner, *((dtypes.variant, ()) if owner.type == "While" else (tensor.dtype, tensor._dims)))
    body.results[output.value_index] = tensor
    for tape in stacks.tapes:
        tape._record(owner)
    return output


def _backward_body(forward: Body, read: Callable[[Tensor, Tensor], Tensor]) -> Body:
    """A body in which the tensors of `forward` can be used. `read` takes such a tensor and its record."""
    body = new_body()

    @functools.cache
    def forward_value(tensor: Tensor) -> Tensor:
        with inside(body):
            if tensor.op.type == "Const":
                copy = const(tensor.op._attrs["value"])
                copy._source = tensor._source
                return copy
            return read(tensor, _record(forward, tensor))

    body.forward, body.forward_value = forward, forward_value
    return body


def _pull_back(forward: Body, upstream: Mapping[int, Any], sources: Sequence[Tensor]) -> list[Any]:
    """The gradients of `sources`, given those of some results of a body."""
    numbers = [number for number in upstream if number in forward.results]
    results = [forward.results[number] for number in numbers]
    weights = [_shaped_like(result, upstream[number]) for number, result in zip(numbers, results, strict=True)]
    return backpropagate(list(forward.ops), results, weights, sources)


def _shaped_like(result: Tensor, weight: Any) -> Any:
    """The weight as a body sees it. Its shape outside may be that of another branch's result."""
    if isinstance(weight, Tensor):
        weight = identity(weight)
        weight._static = Static(result._dims)
    return weight


def _branches_gradient(op: Operation, wanted: list[bool], *upstream: Any) -> list[Any]:
    sources = [x for x, is_wanted in zip(op.inputs, wanted, strict=True) if is_wanted]
    given = {number: gradient for number, gradient in enumerate(upstream) if gradient is not None}
    branches, rows = [], []
    for forward in op._bodies:
        branches.append(_backward_body(forward, lambda tensor, record: identity(record)))
        with inside(branches[-1]):
            rows.append(_pull_back(forward, given, sources))
    is_sparse = {}
    for x, column in zip(sources, zip(*rows, strict=True), strict=True):
        if present := [gradient for gradient in column if gradient is not None]:
            is_sparse[x] = all(isinstance(gradient, IndexedSlices) for gradient in present)
            for branch, gradient in zip(branches, column, strict=True):
                with inside(branch):
                    add_results(branch, _rows_of(x, gradient) if is_sparse[x] else [_dense(x, gradient)])
    outputs = iter(close_branches(op.inputs[0], branches).outputs)
    found = {
        x: IndexedSlices(next(outputs), next(outputs), shapes.shape(x)) if sparse else next(outputs)
        for x, sparse in is_sparse.items()
    }
    return none_as_constant(map(found.get, op.inputs))


def _dense(x: Tensor, gradient: Any) -> Tensor:
    return lists.zeros_like(x) if gradient is None else convert(gradient)


def _rows_of(x: Tensor, gradient: IndexedSlices | None) -> list[Tensor]:
    """The values and indices of a sparse gradient of `x`."""
    if gradient is None:
        return [constants.zeros(_no_rows(x), x.dtype.base_dtype), constants.zeros([0], dtypes.int64)]
    return [gradient.values, casts.cast(gradient.indices, dtypes.int64)]


def _no_rows(x: Tensor) -> Tensor:
    return joining.concat([[0], shapes.shape(x)[1:]], 0)


def _on_paths(
    op: Operation, sources: Iterable[Tensor], results: Iterable[int], inputs_of: Callable[[Operation], Iterable[Tensor]]
) -> set[Tensor]:
    """The tensors on a path of floats from the sources to these outputs of a loop, over any number of iterations."""
    body = op._bodies[1]
    edges = [(op.inputs[number], x) for number, x in enumerate(body.arguments)]
    edges += [(body.results[number], x) for number, x in enumerate(body.arguments)]
    ahead: dict[Any, list[Any]] = defaultdict(list)
    behind: dict[Any, list[Any]] = defaultdict(list)
    steps: list[tuple[Any, Any]] = [edge for edge in edges if is_differentiable(edge[0])]
    for inner in body.ops:
        steps += [(x, inner) for x in inputs_of(inner) if is_differentiable(x)] + [(inner, y) for y in inner.outputs]
    for start, end in steps:
        ahead[start].append(end)
        behind[end].append(start)
    ends = [body.arguments[number] if number < len(body.arguments) else body.results[number] for number in results]
    return reachable(sources, ahead.__getitem__) & reachable(ends, behind.__getitem__)


def _loop_gradient(op: Operation, wanted: list[bool], *upstream: Any) -> list[Any]:
    """A loop over the same iterations in reverse. It carries the variables' gradients, and sums those of the rest."""
    forward, iterations = op._bodies[1], op.outputs[0]
    count = len(forward.arguments)
    given = {number: gradient for number, gradient in enumerate(upstream) if gradient is not None}
    sources = [x for x, is_wanted in zip(op.inputs, wanted, strict=True) if is_wanted]
    active = _on_paths(op, sources, given, varying_inputs)
    carried = [number for number, x in enumerate(forward.arguments) if x in active]
    captured = [x for x in op.inputs[count:] if x in active]

    def at_iteration(like: Tensor, items: Tensor, shape: Tensor | None = None) -> Tensor:
        item = lists.get_item(
            items, iteration, lists.shape_input(None) if shape is None else shape, like.dtype.base_dtype
        )
        item.set_shape(like._dims)
        return item

    body = _backward_body(forward, at_iteration)
    start = [convert(0), *(_dense(op.outputs[number], given.get(number)) for number in carried)]
    done = add_argument(body, dtypes.int32, ())
    seeds = {number: add_argument(body, op.outputs[number].dtype, op.outputs[number]._dims) for number in carried}
    with inside(body):
        iteration = iterations - 1 - done
        for number in (number for number in given if number >= count):
            recorded = forward.results[number]
            shape = None if recorded.dtype is dtypes.variant else shapes.shape(recorded)
            seeds[number] = at_iteration(recorded, given[number], shape)
        variables = [forward.arguments[number] for number in carried]
        gradients = _pull_back(forward, seeds, [*variables, *captured])
        add_results(body, [done + 1, *map(_dense, variables, gradients)])
    terms = {
        x: gradient for x, gradient in zip(captured, gradients[len(carried) :], strict=True) if gradient is not None
    }
    sparse = {x: terms.pop(x) for x, gradient in list(terms.items()) if isinstance(gradient, IndexedSlices)}
    for x, gradient in terms.items():
        start.append(lists.zeros_like(x, _element_dtype(gradient)))
        with inside(body):
            add_results(body, [sum_gradients([add_argument(body, x.dtype, x._dims), gradient])])
    with inside(body):
        parts = {x: [identity(part) for part in _rows_of(x, gradient)] for x, gradient in sparse.items()}

    cond = new_body()
    done, *_ = [add_argument(cond, x.dtype, x._dims) for x in body.arguments]
    with inside(cond):
        add_results(cond, [done < iterations])
    outputs = close_loop(start, cond, body).outputs[1:]
    of_start = dict(zip(carried, outputs, strict=False))
    # As in TensorFlow, a variable that reaches the results only through `stop_gradient` or the like gets zeros.
    linked = _on_paths(op, sources, given, lambda inner: inner.inputs)
    for number, x in enumerate(forward.arguments):
        if x in linked and x not in active:
            of_start[number] = lists.zeros_like(op.inputs[number])
    found: dict[Tensor, Any] = dict(zip(terms, outputs[len(carried) :], strict=True))
    for x, (values, indices) in parts.items():
        values = lists.concat(_record(body, values), _any_rows(x), values.dtype)
        indices = lists.concat(_record(body, indices), lists.shape_input((None,)), indices.dtype)
        found[x] = IndexedSlices(values, indices, shapes.shape(x))
    return none_as_constant([*map(of_start.get, range(count)), *map(found.get, op.inputs[count:])])


def _any_rows(x: Tensor) -> Tensor:
    return joining.concat([[-1], shapes.shape(x)[1:]], 0)


def _element_dtype(gradient: Tensor) -> DType:
    """That of a list's items, where its op tells. Only a GraphDef shows it."""
    dtype: DType = gradient.op._attrs.get("element_dtype", dtypes.float32)
    return dtype


register(OpDef(
    "_Arg", (), no_outputs, attrs={"index": attr.int.node_only}, is_internal=True,
))  # fmt: skip
_BODY, _TYPES, _SHAPES = attr.func.node_only, attr.types.node_only, attr.shapes(()).node_only
register(OpDef(
    "If", (Input("cond", "Tcond"), mixed("input", "Tin")), no_outputs, outputs=("Tout", ...),
    attrs={"Tout": _TYPES, "then_branch": _BODY, "else_branch": _BODY, "output_shapes": _SHAPES},
    gradient=_branches_gradient,
))  # fmt: skip
register(OpDef(
    "Case", (Input("branch_index", dtypes.int32), mixed("input", "Tin")), no_outputs, outputs=("Tout", ...),
    attrs={"Tout": _TYPES, "branches": attr.funcs.node_only, "output_shapes": _SHAPES}, gradient=_branches_gradient,
))  # fmt: skip
register(OpDef(
    "While", (mixed("input", "T"),), no_outputs, outputs=("T", ...),
    attrs={"cond": _BODY, "body": _BODY, "output_shapes": _SHAPES, "parallel_iterations": attr.int(10).node_only},
    gradient=_loop_gradient,
))  # fmt: skip
