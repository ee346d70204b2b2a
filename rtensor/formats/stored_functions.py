"""Importing the ops that call a GraphDef's functions. If, Case and While get bodies, and a plain call is inlined."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Sequence
from typing import Any

from rtensor.control import _owners
from rtensor.control.branches import predicate
from rtensor.core import dtypes
from rtensor.core.body import DEEPEST, Body
from rtensor.core.operation import Operation
from rtensor.core.tensor import Tensor
from rtensor.formats.building import Builder, Maker
from rtensor.formats.messages import NameAttrList
from rtensor.formats.nodes import Endpoint, Node, by_name
from rtensor.formats.output_names import output_number
from rtensor.ops import casts
from rtensor.ops._build import convert
from rtensor.ops.dependencies import identity, identity_n, no_op
from rtensor.runtime.resources import HANDLE

#: Each call gets its own copy of a function, so a small file could otherwise ask for any number of ops.
MOST_INLINED = 1_000_000

#: The attrs that name the functions of each type of call.
_CALLS = {
    **dict.fromkeys(["If", "StatelessIf"], ("then_branch", "else_branch")),
    **dict.fromkeys(["While", "StatelessWhile"], ("cond", "body")),
    **dict.fromkeys(["PartitionedCall", "StatefulPartitionedCall"], ("f",)),
    "Case": ("branches",),
}


class _Function:
    """A FunctionDef as nodes, among which each argument is one."""

    def __init__(self, stored: Any) -> None:
        types = {node.name: node.op for node in stored.node_def}

        def parse(name: str) -> Endpoint:
            node, *place = name.split(":")
            if len(place) != 2:
                return Endpoint.parse(name)
            return Endpoint(node, output_number(types.get(node, ""), place[0]) + Endpoint.parse(f":{place[1]}").output)

        signature = stored.signature
        self.arguments = [Endpoint(argument.name) for argument in signature.input_arg]
        self.are_handles = [argument.type == HANDLE._enum for argument in signature.input_arg]
        given = [Node(argument.node, "_Arg", [], [], {}) for argument in self.arguments]
        self.nodes = by_name([*given, *(Node.read(node, parse) for node in stored.node_def)])
        self.results = [parse(stored.ret[result.name]) for result in signature.output_arg]
        self.effects = sorted(stored.control_ret.values())

    def maker_of(self, number: int) -> Node:
        return self.nodes[self.results[number].node]


class _Library:
    def __init__(self, stored: Any, scope: str) -> None:
        self._stored = {function.signature.name: function for function in stored.function}
        self._scope = scope
        self._read: dict[str, _Function] = {}
        self._sizes: dict[_Function, int] = {}

    def called_by(self, node: Node) -> list[_Function]:
        values = [node.attrs.get(name) for name in _CALLS.get(node.op, ())]
        called = [each for value in values for each in (value if isinstance(value, tuple) else [value])]
        return [self._function(each.name if isinstance(each, NameAttrList) else "", node) for each in called]

    def _function(self, name: str, caller: Node) -> _Function:
        if name not in self._stored:
            raise ValueError(f"{caller.op} '{caller.name}' calls '{name}', which is not in the graph's library.")
        if name not in self._read:
            self._read[name] = _Function(self._stored[name])
        return self._read[name]

    def inlined_size(self, nodes: Iterable[Node], depth: int = 0) -> int:
        if depth > DEEPEST:
            raise ValueError(f"The graph's functions call each other more than {DEEPEST} deep.")
        called = [function for node in nodes for function in self.called_by(node)]
        for function in called:
            if function not in self._sizes:
                self._sizes[function] = len(function.nodes) + self.inlined_size(function.nodes.values(), depth + 1)
        return sum(map(self._sizes.__getitem__, called))

    def open(self, outer: Builder, function: _Function) -> Builder:
        """A builder for one copy of a function."""
        with outer.graph.name_scope(None):
            names = {name: outer.graph.unique_name(self._scope + name) for name in function.nodes}
        return Builder(outer.graph, function.nodes, names, outer.makers)


def makers(library: Any, nodes: Iterable[Node], scope: str) -> dict[str, Maker]:
    functions = _Library(library, scope)
    if functions.inlined_size(nodes) > MOST_INLINED:
        raise ValueError(f"The graph's function calls come to more than the limit of {MOST_INLINED:,} ops.")
    by_first_attr = {"then_branch": _branches, "branches": _branches, "cond": _loop, "f": _call}
    return {op_type: functools.partial(by_first_attr[attrs[0]], functions) for op_type, attrs in _CALLS.items()}


def _fill(builder: Builder, function: _Function, arguments: Sequence[Tensor | None], skipped: Iterable[str]) -> None:
    """Add a function's nodes to the body that is open."""
    for endpoint, tensor in zip(function.arguments, arguments, strict=True):
        if tensor is not None:
            builder.tensors[endpoint], builder.controls[endpoint.node] = tensor, [tensor.op]
    done = {*skipped, *builder.ops, *(endpoint.node for endpoint in function.arguments)}
    for node in function.nodes.values():
        if node.op == "Identity" and node.attrs.get("T") is HANDLE:
            builder.alias(node)
        elif node.name not in done:
            builder.add(node)


def _result(builder: Builder, function: _Function, endpoint: Endpoint) -> Tensor:
    """A tensor of the open body for a result, which waits for the function's effects."""
    tensor, effects = builder.tensor(endpoint), builder.awaited(function.effects)
    if tensor.op._body is builder.graph._blocks.body and not effects:
        return tensor
    with builder.graph.control_dependencies(effects):
        return identity(tensor, "result")


def _call(library: _Library, outer: Builder, node: Node, inputs: list[Tensor], scope: str) -> Operation:
    [function] = library.called_by(node)
    builder = library.open(outer, function)
    with outer.graph.control_dependencies(outer.awaited(node.controls)):
        _fill(builder, function, inputs, ())
    with outer.graph.control_dependencies(builder.awaited(function.effects)):
        return (
            identity_n(list(map(builder.tensor, function.results)), scope)[0].op if function.results else no_op(scope)
        )


def _branches(library: _Library, outer: Builder, node: Node, inputs: list[Tensor], scope: str) -> Operation:
    """An output that one branch leaves out, with a FakeParam, is a record of the other's."""
    selector, *arguments = inputs
    functions, bodies, rows = library.called_by(node), [], []
    for function in functions:
        builder, absent = (
            library.open(outer, function),
            {x.name for x in function.nodes.values() if x.op == "FakeParam"},
        )
        bodies.append(_owners.new_body())
        with _owners.inside(bodies[-1]):
            _fill(builder, function, arguments, absent)
            rows.append([None if x.node in absent else _result(builder, function, x) for x in function.results])
    columns = dict(enumerate(zip(*rows, strict=True)))
    shared = [number for number, column in columns.items() if all(x is not None for x in column)]
    for body, row in zip(bodies, rows, strict=True):
        body.results |= enumerate(x for number in shared if (x := row[number]) is not None)
    if node.op != "Case":
        selector = predicate(casts.cast(selector, dtypes.bool), "The condition")
    op = _owners.close_branches(selector, bodies, scope)
    outputs = dict(zip(shared, op.outputs, strict=True))
    for body, row in zip(bodies, rows, strict=True):
        for number, tensor in enumerate(row):
            if tensor is not None and number not in outputs:
                outputs[number] = _owners._record(body, tensor)
    _publish(outer, node, outputs)
    return op


def _publish(outer: Builder, node: Node, outputs: dict[int, Tensor]) -> None:
    for number, tensor in outputs.items():
        outer.tensors.setdefault(Endpoint(node.name, number), tensor)


def _loop(library: _Library, outer: Builder, node: Node, inputs: list[Tensor], scope: str) -> Operation:
    """Of what the node carries, some never changes and some is only appended to. The rest are the loop's variables."""
    test, step = library.called_by(node)
    kept = {n: x for n, x in enumerate(inputs) if step.results[n] == step.arguments[n] or step.are_handles[n]}
    records = [n for n in range(len(inputs)) if n not in kept and _is_record(step, n, outer.nodes[node.inputs[n].node])]
    carried = [n for n in range(len(inputs)) if n not in kept and n not in records]
    shapes = dict(enumerate(node.attrs.get("output_shapes", ())))
    has_counter = step.arguments[:1] == [Endpoint("argument_0")]  # as in the loops that rtensor writes

    def fill(function: _Function, body: Body, results: Sequence[Endpoint]) -> list[Tensor]:
        builder, arguments = library.open(outer, function), dict(kept)
        if not has_counter:
            _owners.add_argument(body, dtypes.int32, (), "turn")
        for n in carried:
            readers = builder.readers[function.arguments[n].node]
            name = builder.scope(readers[0]) if has_counter else "Identity"
            arguments[n] = _owners.add_argument(body, inputs[n].dtype, shapes.get(n), name)
            if has_counter:  # there, each argument has a node of its own
                builder.ops[readers[0].name] = arguments[n].op
        with _owners.inside(body):
            appends = [step.maker_of(n).name for n in records if function is step]
            _fill(builder, function, [arguments.get(n) for n in range(len(inputs))], appends)
            counted = [body.arguments[0] + 1] if function is step and not has_counter else []
            return [*counted, *(_result(builder, function, endpoint) for endpoint in results)]

    cond, body = _owners.new_body(), _owners.new_body()
    [cond.results[0]] = fill(test, cond, test.results)
    results = fill(step, body, [*(step.results[n] for n in carried), *(step.maker_of(n).inputs[1] for n in records)])
    start = [*([] if has_counter else [convert(0)]), *(inputs[n] for n in carried)]
    body.results |= enumerate(results[: len(start)])
    op = _owners.close_loop(start, cond, body, scope)
    outputs = kept | dict(zip(carried, op.outputs[not has_counter :], strict=True))
    outputs |= {n: _owners._record(body, x) for n, x in zip(records, results[len(start) :], strict=True)}
    _publish(outer, node, outputs)
    return op


def _is_record(step: _Function, number: int, first: Node) -> bool:
    append = step.maker_of(number)
    is_append = append.op == "TensorListPushBack" and append.inputs[0] == step.arguments[number]
    return is_append and first.op == "EmptyTensorList"
