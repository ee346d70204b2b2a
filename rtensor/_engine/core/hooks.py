"""The calls that go up the layers. The import contract lets this module, and no other, import from above.

Each function imports what it needs when it is called, so that protobuf and Dask load only for those who use them.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from rtensor._engine.core.dims import Dims
    from rtensor._engine.core.graph import Graph
    from rtensor._engine.core.operation import Operation
    from rtensor._formats.graphs.building import Maker
    from rtensor._formats.graphs.stored_functions import Library
    from rtensor.distributed.master import Master

#: The function behind each operator of a tensor, by its name in Python's `operator` module. `ops/operators.py` adds
#: them, so that an eager `x + y` pays for no import.
operators: dict[str, Callable[..., Any]] = {}


class Exporter(Protocol):
    """Turns the engine's objects into protocol buffers."""

    def graph_def(self, graph: Graph, add_shapes: bool) -> Any: ...

    def node_def(self, op: Operation) -> Any: ...

    def attr_value(self, op: Operation, name: str) -> Any: ...

    def variable_def(self, variable: Any, scope: str | None) -> Any: ...


def exporter() -> Exporter:
    from rtensor._formats.graphs import exporter

    return exporter


def shape_proto(dims: Dims) -> Any:
    from rtensor._formats.protos.tensors import shape_proto

    return shape_proto(dims)


def graph_picture(graph: Graph) -> str:
    """The graph as SVG, for a notebook."""
    from rtensor._formats.graphs.pictures import svg

    return svg(graph)


def input_pipeline_makers(library: Library) -> dict[str, Maker]:
    """For the importer: how to make the ops of `tf.data` that call a stored function or parse examples."""
    from rtensor.data.importing import makers

    return makers(library)


def master_class() -> type[Master]:
    """What runs the steps of a session that has a target."""
    from rtensor.distributed.requirements import require_dask

    require_dask()
    from rtensor.distributed.master import Master

    return Master


def ragged_parts(texts: Any, cut: Callable[[Any], Any]) -> Any:
    """A `RaggedTensor` of the parts of each string. `cut` gives a sparse matrix of those for a vector."""
    from rtensor.ragged.strings import in_parts

    return in_parts(texts, cut)
