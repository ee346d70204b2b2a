"""`import_graph_def`: adding a stored graph to the default graph."""

from __future__ import annotations

import itertools
from collections import ChainMap
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from rtensor._engine.core import hooks
from rtensor._engine.core.conversion import is_tensor_like
from rtensor._engine.core.counting import advance, uncounted
from rtensor._engine.core.errors import allocating
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import get_default_graph, name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import convert
from rtensor._formats.graphs import raising, stored_lists
from rtensor._formats.graphs.budget import Budget
from rtensor._formats.graphs.building import Builder
from rtensor._formats.graphs.functions import with_inner_ops
from rtensor._formats.graphs.nodes import COUNT_OFFSET, Endpoint, Node, by_name, source_name
from rtensor._formats.graphs.stored_functions import Library
from rtensor._formats.protos.messages import GRAPH_DEF_VERSION, GraphDef
from rtensor._formats.protos.schema import as_own

#: Up to this version of the format, a placeholder of unknown shape was written as a scalar.
_LAST_WITHOUT_SCALAR_PLACEHOLDERS = 21


def import_graph_def(
    graph_def: Any,
    input_map: Mapping[str, Any] | None = None,
    return_elements: Iterable[str] | None = None,
    name: str | None = None,
    op_dict: Any = None,
    producer_op_list: Any = None,
) -> list[Tensor | Operation] | None:
    """Add the ops of a GraphDef to the default graph, under the scope `name`, which by default is "import".

    `input_map` goes from names in the GraphDef to tensors that are read in their place. The result has a tensor or an
    op for each name in `return_elements`. An import that fails adds no op.
    """
    wanted = [return_elements] if isinstance(return_elements, str | bytes) else return_elements
    if wanted is not None and not all(isinstance(each, str | bytes) for each in wanted):
        raise TypeError("return_elements must be a list of strings.")
    input_map = {} if input_map is None else input_map
    if not (isinstance(input_map, Mapping) and all(isinstance(key, str | bytes) for key in input_map)):
        raise TypeError("input_map must be a dictionary mapping strings to Tensor objects.")
    with name_scope(name, "import", input_map.values()) as scope, undone_on_error(get_default_graph()):
        builder = add_graph(graph_def, input_map, scope)
        return None if wanted is None else [_element(builder, _as_text(each)) for each in wanted]


@allocating
def add_graph(graph_def: Any, input_map: Mapping[str, Any], scope: str, unbound: Collection[str] = ()) -> Builder:
    """`unbound` names nodes that the graph reads but does not have, which `input_map` supplies."""
    graph, graph_def = get_default_graph(), as_own(graph_def, GraphDef)
    _check_versions(graph_def.versions)
    nodes = by_name([*(Node(each, raising.UNBOUND, [], [], {}) for each in unbound), *_read_nodes(graph_def)])
    library = Library(graph_def.library, scope, nodes.values())
    makers = stored_lists.makers(graph_def.versions.producer > GRAPH_DEF_VERSION) | library.makers()
    if graph_def.library.function or any(node.op.startswith("Parse") for node in nodes.values()):
        makers |= hooks.input_pipeline_makers(library)
    with graph.as_default(), graph._blocks.changed(dependencies=()):
        builder = Builder(graph, nodes, _claim_names(graph, scope, nodes), makers, Budget())
        _map_inputs(builder, {_as_text(key): value for key, value in input_map.items()})
        own_count = graph.version
        with uncounted():
            raising.build(builder)
        offset = sum(node.attr[COUNT_OFFSET].i for node in graph_def.node if COUNT_OFFSET in node.attr)
        advance(max(len(graph_def.node) + offset, 0))
    for op in with_inner_ops(graph.get_operations()[own_count:]):
        op._imported_after = own_count
    return builder


def _check_versions(versions: Any) -> None:
    if versions.min_consumer > GRAPH_DEF_VERSION:
        raise ValueError(
            f"The graph needs a reader of version {versions.min_consumer} or later (its min_consumer), and rtensor "
            f"reads version {GRAPH_DEF_VERSION}, as TensorFlow 1.15 does."
        )
    if GRAPH_DEF_VERSION in versions.bad_consumers:
        raise ValueError(f"The graph lists version {GRAPH_DEF_VERSION}, which rtensor reads, among its bad_consumers.")


def _element(builder: Builder, name: str) -> Tensor | Operation:
    """What a name in the file has become."""
    if source_name(name) not in builder.nodes:
        raise ValueError(f"Requested return element '{name}' not found in graph def.")
    if source_name(name) not in builder.ops:
        raise ValueError(f"Requested return element '{name}' is inside a cond or a loop, and is no op here.")
    return builder.original(Endpoint.parse(name)) if ":" in name else builder.ops[source_name(name)]


def _as_text(name: str | bytes) -> str:
    return name.decode() if isinstance(name, bytes) else name


def _read_nodes(graph_def: Any) -> Iterator[Node]:
    is_old = graph_def.versions.producer <= _LAST_WITHOUT_SCALAR_PLACEHOLDERS
    for node in map(Node.read, graph_def.node):
        knows_no_scalars = node.op == "Variable" or (is_old and node.op == "Placeholder")
        if knows_no_scalars and node.attrs.get("shape", ()) == ():
            node.attrs["shape"] = None
        yield node


@contextmanager
def undone_on_error(graph: Graph) -> Iterator[None]:
    """A block whose ops are taken out again if it fails."""
    graph._check_open()
    count, op_count, names = graph.version, graph._op_count, dict(graph._name_counts)
    stored_names = dict(graph._stored_names)
    try:
        yield
    except BaseException:
        while graph.version > count:
            _, op = graph._operations.popitem()
            graph._variables.pop(op, None)
            for tensor in op.inputs:
                tensor._consumers.remove(op)
        graph._op_count, graph._name_counts, graph._stored_names = op_count, names, stored_names
        raise


def _claim_names(graph: Graph, scope: str, nodes: Mapping[str, Node]) -> dict[str, str]:
    """The name of each node in the graph. One that is taken there gets a number."""
    names, taken = {}, ChainMap[str, Any](graph._operations, graph._stored_names)
    for name in nodes:
        others = (other for number in itertools.count(1) if (other := f"{name}_{number}") not in nodes)
        free = next(each for each in itertools.chain([name], others) if scope + each not in taken)
        names[name] = scope + free
        graph._name_counts.setdefault(names[name].lower(), 1)
    return names


def _map_inputs(builder: Builder, input_map: Mapping[str, Any]) -> None:
    if missing := [key for key in input_map if source_name(key) not in builder.nodes]:
        raise ValueError(f"Attempted to map inputs that were not found in graph_def: [{', '.join(missing)}]")
    for key, value in input_map.items():
        if key.startswith("^"):
            builder.controls[key[1:]] = [builder.graph._as_operation(value)]
        elif is_tensor_like(value):
            builder.tensors[Endpoint.parse(key)] = convert(value)
        else:
            with name_scope("_inputs" if builder.graph.get_name_scope() else "inputs"):
                builder.tensors[Endpoint.parse(key)] = convert(value)
