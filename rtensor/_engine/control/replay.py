"""Repeating the ops of a traced function: as copies in the default graph, or in eager mode at once."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from typing import Any

from rtensor._engine.control import _structures, owners
from rtensor._engine.control.program_order import has_effect, put_in_program_order
from rtensor._engine.core import dtypes
from rtensor._engine.core.body import Body
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.counting import uncounted
from rtensor._engine.core.defaults import stacks
from rtensor._engine.core.eager import EagerValue
from rtensor._engine.core.opdef import REGISTRY, OpDef
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import control_dependencies, device, get_default_graph, graph_of
from rtensor._engine.core.tensor import Tensor, TensorLike
from rtensor._engine.core.walks import reachable
from rtensor._engine.ops import constants, lists
from rtensor._engine.ops.build import convert, enlist
from rtensor._engine.ops.dependencies import identity
from rtensor._engine.ops.eager import call_for, run_described


def has_custom_gradient(op: Operation) -> bool:
    return op.type == "IdentityN" and op._definition is not REGISTRY["IdentityN"]


class Trace:
    """The ops of a `FunctionGraph` that some results need, and those that have effects."""

    def __init__(self, graph: Any, results: Sequence[Tensor], keeps_effects: bool = True) -> None:
        self.graph, self.results = graph, list(results)
        made = graph.get_operations()
        ends = [x.op for x in results if not isinstance(x, EagerValue)]
        if keeps_effects:  # a custom gradient may use any tensor that its function made
            last_custom = max((op._id for op in made if has_custom_gradient(op)), default=0)
            ends += [op for op in made if op._id <= last_custom or has_effect(op)]

        def sources(op: Operation) -> list[Operation]:
            given = [x.op for body in op._bodies for x in (*body.arguments, *body.results.values())]
            return [*(x.op for x in op.inputs), *op.control_inputs, *given] if op.graph is graph else []

        self.needed = reachable(ends, sources) - {x.op for x in graph.stand_ins.values()}
        self.ops = self.among(op for op in made if op._body is None)

    def among(self, ops: Iterable[Operation]) -> list[Operation]:
        return [op for op in ops if op in self.needed]


class Replay:
    """One repetition. `values` has what takes the place of each tensor of the trace so far."""

    def __init__(self, values: Mapping[Tensor, Any]) -> None:
        self.values: dict[Tensor, Any] = dict(values)
        self._copies: dict[Operation, Operation] = {}
        self._made: list[Operation] = []
        #: In a graph, after `call`: what must run for all of the function's effects to happen.
        self.effects: list[Operation] = []

    def bind_captures(self, trace: Trace) -> None:
        self._trace = trace
        for outer, stand_in in trace.graph.stand_ins.items():
            self.values[stand_in] = self.value_of(outer)._as_graph_element()
        for variable in trace.graph.variables_read if stacks.tapes else ():
            variable._notify_tapes() if variable._is_resource else variable._as_tensor()

    def call(self, trace: Trace) -> list[Tensor]:
        """The results. In a graph, the ops that are added have their effects in order."""
        self.bind_captures(trace)
        if executing_eagerly():
            self._run_all(trace.ops)
        else:
            with uncounted():
                self._copy_all(trace.ops)
            self.effects = put_in_program_order([op for op in self._made if op._body is _open_body()])
        return list(map(self.value_of, trace.results))

    def value_of(self, x: Tensor) -> Any:
        return self.values.get(x, x)

    def _pending(self, ops: Iterable[Operation]) -> list[Operation]:
        given = ("Placeholder", "_Arg")
        return [op for op in self._trace.among(ops) if not (op.type in given and op.outputs[0] in self.values)]

    def _definition_of(self, op: Operation) -> OpDef:
        if not has_custom_gradient(op):
            return op._definition
        return dataclasses.replace(op._definition, gradient=functools.partial(_custom_gradient, op, dict(self.values)))

    # In a graph

    def _copy_all(self, ops: Iterable[Operation]) -> None:
        for op in self._pending(ops):
            self.copy(op)

    def copy(self, op: Operation) -> None:
        graph = get_default_graph()
        awaited = [self._copies.get(other, other) for other in op.control_inputs if other not in op._lazy_controls]
        awaited = [other for other in awaited if other.graph is not op.graph]  # not the arguments, which are there
        with control_dependencies(awaited), device(op.device) if op.device else nullcontext():
            copy = self._copy_owner(op) if op._bodies else self._copy_plain(op, graph)
        copy._origin = op._origin
        self._copies[op] = copy
        self._made.append(copy)
        self.values.update(zip(op.outputs, copy.outputs, strict=True))
        if op._bodies and has_effect(op):
            identity(copy.outputs[0], "effects")

    def _inputs(self, tensors: Iterable[Tensor]) -> list[Tensor]:
        inputs, graph = list(map(self.value_of, tensors)), get_default_graph()
        if graph_of(inputs) is not graph:
            raise ValueError(f"A function that uses {inputs} was called in a graph to which they do not belong.")
        return inputs

    def _copy_plain(self, op: Operation, graph: Any) -> Operation:
        copy = Operation(
            graph, self._definition_of(op), graph.unique_name(op.name), self._inputs(op.inputs), _attrs(op)
        )
        for old in op.outputs:
            new = type(old)(copy, old.value_index, old.dtype)
            new._static, new._source = old._static, old._source
            copy.outputs.append(new)
        return enlist(copy)

    def _copy_owner(self, op: Operation) -> Operation:
        bodies = []
        for old in op._bodies:
            bodies.append(new := owners.new_body())
            new.is_loop = old.is_loop
            self.values.update({x: owners.add_argument(new, x.dtype, x._dims) for x in old.arguments})
            with owners.inside(new):
                self._copy_all(old.ops)
            new.results = {number: self.value_of(x) for number, x in old.results.items()}
        given = self._inputs(op.inputs[: len(op._bodies[0].arguments) or 1])
        return owners.close(op.type, given, bodies, [(y.dtype, y._dims) for y in op.outputs], None, **_attrs(op))

    # In eager mode

    def _run_all(self, ops: Iterable[Operation]) -> None:
        for op in self._pending(ops):
            run = self._run_loop if op.type == "While" else self._run_branch if op._bodies else self._run_plain
            self.values.update(zip(op.outputs, run(op), strict=True))

    def _run_plain(self, op: Operation) -> Sequence[Any]:
        if op._definition.describe:
            inputs = list(map(self._eager_input, op.inputs))
            return run_described(op._definition, inputs, _attrs(op), [y.dtype for y in op.outputs]).outputs
        slots = op._definition.slots(len(op.inputs))
        inputs = [self._eager_input(x, slot.is_ref) for x, slot in zip(op.inputs, slots, strict=True)]
        arrays = [x._value for x in inputs]
        call = call_for(op._definition, _attrs(op), arrays)
        outputs = call.run(inputs, arrays)
        if stacks.tapes:
            call.trace(inputs, outputs)._definition = self._definition_of(op)
        return outputs

    def _eager_input(self, x: Tensor, is_ref: bool = False) -> Any:
        value = self.value_of(x)
        if not isinstance(value, EagerValue):
            raise TypeError(f"A function runs eagerly here, but uses {x!r}, which belongs to a graph.")
        return value._as_graph_element() if is_ref else value._as_tensor()

    def _run_body(self, body: Body, arguments: Sequence[Any]) -> dict[int, Any]:
        self.values.update(zip(body.arguments, arguments, strict=True))
        self._run_all(body.ops)
        return {number: self._eager_input(x) for number, x in body.results.items()}

    def _run_branch(self, op: Operation) -> list[Any]:
        selector = self._eager_input(op.inputs[0])
        number = int(not selector) if op.type == "If" else int(selector)
        results = self._run_body(op._bodies[number if 0 <= number < len(op._bodies) else -1], ())
        return [results[y.value_index] if y.value_index in results else _unrecorded(y) for y in op.outputs]

    def _run_loop(self, op: Operation) -> list[Any]:
        test, step = op._bodies
        count = len(step.arguments)
        state = list(map(self._eager_input, op.inputs[:count]))
        records: dict[int, list[Tensor]] = {number: [] for number in range(count, len(op.outputs))}
        while self._run_body(test, state)[0]:
            results = self._run_body(step, state)
            state = [results[number] for number in range(count)]
            for number, items in records.items():
                items.append(results[number])
        return [*state, *(_as_list(items, step.results[number].dtype) for number, items in records.items())]


def _open_body() -> Body | None:
    return get_default_graph()._blocks.body


def _attrs(op: Operation) -> dict[str, Any]:
    """Its colocations name ops of the trace, and its device says the same."""
    return {key: value for key, value in op._attrs.items() if key != "_class"}


def _unrecorded(output: Tensor) -> Tensor:
    """A value for the record of a tensor in a branch that was not taken. No result depends on it."""
    if output.dtype is dtypes.variant:
        return _as_list([], dtypes.float32)
    return constants.zeros([size or 0 for size in output._dims or ()], output.dtype)


def _as_list(items: Sequence[Tensor], dtype: dtypes.DType) -> Tensor:
    found = lists.reserve(convert(len(items)), dtype.base_dtype)
    for index, item in enumerate(items):
        found = lists.set_item(found, convert(index), item)
    return found


def _custom_gradient(traced: Operation, values: Mapping[Tensor, Any], op: Operation, *upstream: Any) -> list[Any]:
    """The user's function for it knows the tensors of the trace, so it is traced too, and repeated with `values`."""
    graph: Any = type(traced.graph)()
    weights = _structures.all_parts(upstream)
    with graph.tracing():
        holes = [graph.placeholder(x.dtype, x._dims) for x in weights]
        found = list(traced._definition.gradient(traced, *_structures.rebuilt(upstream, holes)))  # type: ignore[misc]
        present = [_structures.as_leaf(x) for x in found if isinstance(x, TensorLike)]
    results = Replay({**values, **dict(zip(holes, weights, strict=True))}).call(
        Trace(graph, _structures.all_parts(present))
    )
    gradients = iter(_structures.rebuilt(present, results))
    return [next(gradients) if isinstance(x, TensorLike) else x for x in found]
