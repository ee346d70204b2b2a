"""Importing the ops that call a GraphDef's functions. If, Case and While get bodies, and a plain call is inlined."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rtensor._engine.control import owners
from rtensor._engine.control.branches import predicate
from rtensor._engine.core import dtypes
from rtensor._engine.core.body import DEEPEST, Body
from rtensor._engine.core.opdef import REGISTRY
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import casts
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.dependencies import identity, identity_n, no_op
from rtensor._engine.passes.needs import needs
from rtensor._engine.runtime.resources import HANDLE, OPAQUE
from rtensor._formats.graphs import raising
from rtensor._formats.graphs.building import Builder, Maker, blaming
from rtensor._formats.graphs.nodes import Endpoint, Node, by_name, listed, widened_dtype
from rtensor._formats.graphs.op_types import Lacking, at_worst_lacking, unrecorded_outputs
from rtensor._formats.protos.messages import NameAttrList

#: Each call gets its own copy of a function, so a small file could otherwise ask for any number of ops.
MOST_INLINED = 1_000_000

#: The attrs that name the functions of each type of call.
_CALLS = {
    **dict.fromkeys(["If", "StatelessIf"], ("then_branch", "else_branch")),
    **dict.fromkeys(["While", "StatelessWhile"], ("cond", "body")),
    **dict.fromkeys(["PartitionedCall", "StatefulPartitionedCall"], ("f",)),
    **dict.fromkeys(["Case", "StatelessCase"], ("branches",)),
}


def _output_starts(nodes: Mapping[str, Node], reads: Iterable[Sequence[str]]) -> dict[str, dict[str, int]]:
    """For each node, the number of the first tensor of each output. `reads` are a node, an output and a place.

    The outputs of a type that TensorFlow 1.15 lacks too are numbered in the order in which they are read.
    """
    for node in nodes.values():
        node.output_lengths = unrecorded_outputs(node.op)
    for name, output, place in reads:
        if name in nodes and place.isdecimal():
            lengths = nodes[name].output_lengths
            lengths[output] = max(lengths.get(output, 0), int(place) + 1)
    return {name: _starts_of(node) for name, node in nodes.items()}


def _starts_of(node: Node) -> dict[str, int]:
    if form := REGISTRY.form(node.op):
        with blaming(node):
            return form.declared.output_starts(node.attrs)
    return dict(zip(node.output_lengths, itertools.accumulate(node.output_lengths.values(), initial=0), strict=False))


class _Function:
    """A FunctionDef as nodes, among which each argument is one."""

    def __init__(self, stored: Any) -> None:
        nodes = [Node.read(node, parse=Endpoint) for node in stored.node_def]
        named = {node.name: node for node in nodes}
        places = [*(name for node in stored.node_def for name in node.input), *stored.ret.values()]
        starts = _output_starts(named, [name.split(":") for name in places if name.count(":") == 2])

        def parse(name: str) -> Endpoint:
            node, *place = name.split(":")
            if len(place) != 2 or node not in named:
                return Endpoint.parse(name)
            return Endpoint.parse(f"{node}:{starts[node].get(place[0], 0) + int(place[1])}")

        signature = stored.signature
        self.arguments = [Endpoint(argument.name) for argument in signature.input_arg]
        self.argument_types = [widened_dtype(argument.type) for argument in signature.input_arg]
        given = [Node(argument.node, raising.UNBOUND, [], [], {}) for argument in self.arguments]
        for node in nodes:
            with blaming(node):
                node.inputs = [parse(unparsed.node) for unparsed in node.inputs]
        self.nodes = by_name([*given, *nodes])
        self.results = [parse(stored.ret.get(result.name, "")) for result in signature.output_arg]
        self.effects = sorted(stored.control_ret.values())
        if missing := {*self.effects, *(result.node for result in self.results)} - self.nodes.keys():
            raise ValueError(f"The function '{signature.name}' has no node '{min(missing)}'.")

    def maker_of(self, number: int) -> Node:
        return self.nodes[self.results[number].node]


class Library:
    """The functions of a GraphDef, of which each call gets a copy."""

    def __init__(self, stored: Any, scope: str, nodes: Iterable[Node]) -> None:
        self._stored = {function.signature.name: function for function in stored.function}
        self._scope = scope
        self._read: dict[str, _Function] = {}
        self._sizes: dict[tuple[str, int], int] = {}
        if self._inlined_size(nodes, 0) > MOST_INLINED:
            raise ValueError(f"The graph's function calls come to more than the limit of {MOST_INLINED:,} ops.")

    def _inlined_size(self, nodes: Iterable[Node], depth: int) -> int:
        if depth > DEEPEST:
            raise ValueError(f"The graph's functions call each other more than {DEEPEST} deep.")
        called = [name for node in nodes for name in [node.op, *_names(node, node.attrs)] if name in self._stored]
        for name in called:
            if (name, depth) not in self._sizes:
                inner = self._function(name).nodes.values()
                self._sizes[name, depth] = 1 + len(inner) + self._inlined_size(inner, depth + 1)
        return sum(self._sizes[name, depth] for name in called)

    def _function(self, name: str) -> _Function:
        if name not in self._stored:
            raise ValueError(f"It calls '{name}', which is not in the graph's library.")
        if name not in self._read:
            self._read[name] = _Function(self._stored[name])
        return self._read[name]

    def called_by(self, node: Node) -> list[_Function]:
        """The functions of an If, a Case, a While or a plain call. The type of a `Defun`'s node is its function."""
        return list(map(self._function, _names(node, _CALLS[node.op]) if node.op in _CALLS else [node.op]))

    def function_of(self, node: Node, attr: str) -> _Function:
        if len(names := _names(node, [attr])) != 1:
            raise Lacking("was stored without the function that it calls")
        return self._function(names[0])

    def open(self, outer: Builder, function: _Function) -> Builder:
        """A builder for one copy of a function."""
        with outer.graph.name_scope(None):
            names = {name: outer.graph.unique_name(self._scope + name) for name in function.nodes}
        return Builder(outer.graph, function.nodes, names, outer.makers, outer.budget)

    def call(self, outer: Builder, function: _Function, arguments: Sequence[Tensor]) -> list[Tensor]:
        """The results of a new copy of a function. They wait for those of its effects that they do not follow from."""
        builder = self.open(outer, function)
        _fill(builder, function, arguments, ())
        results = list(map(builder.tensor, function.results))
        implied = needs(results, set(arguments))
        if not (effects := [op for op in builder.awaited(function.effects) if op not in implied]):
            return results
        with outer.graph.control_dependencies(effects):
            return [identity(tensor, "result") for tensor in results]

    def makers(self) -> dict[str, Maker]:
        by_first_attr = {"then_branch": _branches, "branches": _branches, "cond": _loop, "f": _call}
        by_type = {op_type: by_first_attr[attrs[0]] for op_type, attrs in _CALLS.items()}
        by_function = {name: _defun for name, stored in self._stored.items() if not stored.signature.attr}
        return {op_type: functools.partial(maker, self) for op_type, maker in (by_function | by_type).items()}


def _names(node: Node, attrs: Iterable[str]) -> list[str]:
    """The functions that these attrs name."""
    return [each.name for attr in attrs for each in listed(node.attrs.get(attr)) if isinstance(each, NameAttrList)]


def _fill(builder: Builder, function: _Function, arguments: Sequence[Tensor | None], skipped: Iterable[str]) -> None:
    """Add a function's nodes to the body that is open."""
    if len(arguments) != len(function.arguments):
        raise ValueError(f"It passes {len(arguments)} arguments to a function of {len(function.arguments)}.")
    for endpoint, tensor in zip(function.arguments, arguments, strict=True):
        if tensor is not None:
            builder.tensors[endpoint], builder.controls[endpoint.node] = tensor, [tensor.op]
    raising.build(builder, skipped={*skipped, *builder.ops})


def _result(builder: Builder, function: _Function, endpoint: Endpoint) -> Tensor:
    """A tensor of the open body for a result, which waits for the function's effects."""
    tensor, effects = builder.tensor(endpoint), builder.awaited(function.effects)
    if tensor.op._body is builder.graph._blocks.body and not effects:
        return tensor
    with builder.graph.control_dependencies(effects):
        return identity(tensor, "result")


def _call(library: Library, outer: Builder, node: Node, inputs: list[Tensor], scope: str) -> Operation:
    [function] = library.called_by(node)
    builder = library.open(outer, function)
    with outer.graph.control_dependencies(outer.awaited(node.controls)):
        _fill(builder, function, inputs, ())
    results = dict(enumerate(map(builder.tensor, function.results)))
    objects = {number: x for number, x in results.items() if x.dtype is HANDLE or x.dtype is OPAQUE}
    for number, tensor in objects.items():  # no op passes these on, so a zero holds the place of each
        outer.tensors.setdefault(Endpoint(node.name, number), tensor)
    with outer.graph.control_dependencies(builder.awaited(function.effects)):
        outputs = [convert(0) if number in objects else x for number, x in results.items()]
        return identity_n(outputs, scope)[0].op if outputs else no_op(scope)


def _defun(library: Library, outer: Builder, node: Node, inputs: list[Tensor], scope: str) -> Operation:
    with at_worst_lacking():
        return _call(library, outer, node, inputs, scope)


def _branches(library: Library, outer: Builder, node: Node, inputs: list[Tensor], scope: str) -> Operation:
    """An output that one branch leaves out, with a FakeParam, is a record of the other's."""
    selector, *arguments = inputs
    functions, bodies, rows = library.called_by(node), [], []
    for function in functions:
        builder, absent = (
            library.open(outer, function),
            {x.name for x in function.nodes.values() if x.op == "FakeParam"},
        )
        bodies.append(owners.new_body())
        with owners.inside(bodies[-1]):
            _fill(builder, function, arguments, absent)
            rows.append([None if x.node in absent else _result(builder, function, x) for x in function.results])
    columns = dict(enumerate(zip(*rows, strict=True)))
    shared = [number for number, column in columns.items() if all(x is not None for x in column)]
    for body, row in zip(bodies, rows, strict=True):
        body.results |= enumerate(x for number in shared if (x := row[number]) is not None)
    if not node.op.endswith("Case"):
        selector = predicate(casts.cast(selector, dtypes.bool), "The condition")
    records = {
        number: (body, x) for number, column in columns.items() if number not in shared
        for body, x in zip(bodies, column, strict=True) if x is not None
    }  # fmt: skip
    is_renumbered = any(old != new for new, old in enumerate([*shared, *records]))
    op = owners.close_branches(selector, bodies, f"{scope}{node.op}/" if is_renumbered else scope)
    outputs = dict(zip(shared, op.outputs, strict=True))
    outputs |= {number: owners._record(body, x) for number, (body, x) in records.items()}
    _publish(outer, node, op, outputs)
    return op


def _publish(outer: Builder, node: Node, op: Operation, outputs: dict[int, Tensor]) -> None:
    """Give the tensors the places of the node's outputs, and their names too if the op has another."""
    if (name := outer.names[node.name]) != op.name:
        outer.graph._stored_names |= {name: op, **{f"{name}:{number}": x for number, x in outputs.items()}}
    for number, tensor in outputs.items():
        outer.tensors.setdefault(Endpoint(node.name, number), tensor)


def _loop(library: Library, outer: Builder, node: Node, inputs: list[Tensor], scope: str) -> Operation:
    """Of what the node carries, some never changes and some is only appended to. The rest are the loop's variables."""
    test, step = library.called_by(node)
    is_kept = [x == y or t is HANDLE for x, y, t in zip(step.results, step.arguments, step.argument_types, strict=True)]
    kept = {n: x for n, x in enumerate(inputs) if is_kept[n]}
    records = [n for n in range(len(inputs)) if n not in kept and _is_record(step, n, outer.nodes[node.inputs[n].node])]
    carried = [n for n in range(len(inputs)) if n not in kept and n not in records]
    shapes = dict(enumerate(node.attrs.get("output_shapes", ())))
    has_counter = step.arguments[:1] == [Endpoint("argument_0")]  # as in the loops that rtensor writes

    def fill(function: _Function, body: Body, results: Sequence[Endpoint]) -> list[Tensor]:
        builder, arguments = library.open(outer, function), dict(kept)
        if not has_counter:
            owners.add_argument(body, dtypes.int32, (), "turn")
        for n in carried:
            readers = builder.readers[function.arguments[n].node]
            name = builder.scope(readers[0]) if has_counter else "Identity"
            arguments[n] = owners.add_argument(body, inputs[n].dtype, shapes.get(n), name)
            builder.starts[arguments[n]] = inputs[n]
            if has_counter:  # there, each argument has a node of its own
                builder.ops[readers[0].name] = arguments[n].op
        with owners.inside(body):
            appends = [step.maker_of(n).name for n in records if function is step]
            _fill(builder, function, [arguments.get(n) for n in range(len(inputs))], appends)
            counted = [body.arguments[0] + 1] if function is step and not has_counter else []
            return [*counted, *(_result(builder, function, endpoint) for endpoint in results)]

    cond, body = owners.new_body(), owners.new_body()
    [cond.results[0]] = fill(test, cond, test.results)
    results = fill(step, body, [*(step.results[n] for n in carried), *(step.maker_of(n).inputs[1] for n in records)])
    start = [*([] if has_counter else [convert(0)]), *(inputs[n] for n in carried)]
    body.results |= enumerate(results[: len(start)])
    op = owners.close_loop(start, cond, body, scope if has_counter else f"{scope}{node.op}/")
    outputs = kept | dict(zip(carried, op.outputs[not has_counter :], strict=True))
    outputs |= {n: owners._record(body, x) for n, x in zip(records, results[len(start) :], strict=True)}
    _publish(outer, node, op, outputs)
    return op


def _is_record(step: _Function, number: int, first: Node) -> bool:
    append = step.maker_of(number)
    is_append = append.op == "TensorListPushBack" and append.inputs[0] == step.arguments[number]
    return is_append and first.op == "EmptyTensorList"
