"""`FunctionGraph`: the graph in which a Python function is traced."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from rtensor._engine.control.replay import Replay, Trace
from rtensor._engine.core.defaults import recording_on
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.eager import EagerValue
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.modes import init_scope
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import GraphKeys, current_graph, get_default_graph
from rtensor._engine.core.tensor import Tensor, TensorLike, graph_element
from rtensor._engine.ops.build import apply
from rtensor._engine.variables.variable import Variable

#: The collections that list variables, which are made outside.
_OF_VARIABLES = frozenset({
    GraphKeys.GLOBAL_STEP, GraphKeys.GLOBAL_VARIABLES, GraphKeys.LOCAL_VARIABLES, GraphKeys.MODEL_VARIABLES,
    GraphKeys.TRAINABLE_VARIABLES,
})  # fmt: skip


class FunctionGraph(Graph):
    """Its ops use the tensors of outer graphs as they are. Eager values, and tensors in bodies, get a stand-in.

    No session runs it. `Replay` repeats its ops wherever the function is called.
    """

    building_function = True

    def __init__(self, may_create_variables: bool = True) -> None:
        super().__init__()
        self.outer_graph, self.seed = get_default_graph(), current_graph().seed
        self._collections = {key: items[:] for key, items in self.outer_graph._collections.items()}
        self._may_create_variables = may_create_variables
        self.has_created_variables = False
        #: The stand-in of each value from outside that has one.
        self.stand_ins: dict[Any, Tensor] = {}
        #: The variables that the function reads, as an ordered set.
        self.variables_read: dict[Variable, None] = {}
        #: The values of the arguments in the call that caused the trace, from which a new variable may start.
        self.arguments: dict[Tensor, Any] = {}
        #: Whether it uses a tensor that only one place can reach: one of a body, or of another function.
        self.is_local = False
        self._parameters: set[Operation] = set()
        self._first_id = getattr(self.outer_graph, "_first_id", 0) + 2**40

    @contextmanager
    def tracing(self) -> Iterator[None]:
        """A block whose ops join this graph, unseen by the tapes outside. The graph is told of reads as a tape is."""
        with self.as_default(), recording_on([self]):
            yield
        self.arguments.clear()

    def _on_variable_read(self, variable: Variable) -> None:
        self.variables_read[variable] = None

    def _record(self, op: Operation) -> None:
        """The graph has its ops already."""

    def placeholder(self, dtype: DType, dims: Dims, name: str | None = None) -> Tensor:
        """A tensor that each repetition replaces."""
        made = self._source("Placeholder", name=name, dtype=dtype.base_dtype, shape=dims)
        self._parameters.add(made.op)
        return made

    def _source(self, op_type: str, **attrs: Any) -> Tensor:
        with self.as_default(), self._blocks.changed(scope="", body=None, dependencies=(), is_counting=False):
            return apply(op_type, **attrs)

    def stand_in(self, x: Any) -> Tensor:
        """`x`, a tensor or an eager variable, as the ops of this graph take it."""
        if not isinstance(x, EagerValue):
            if x.graph is self:
                return x  # type: ignore[no-any-return]
            self.is_local |= x.op._body is not None or x.graph.building_function
            if x.op._body is None:
                return x  # type: ignore[no-any-return]
        if x not in self.stand_ins:
            if isinstance(x, Variable):
                made = self._source("VariableV2", dtype=x.dtype, shape=x.shape._dims, container="", shared_name="")
                self._variables[made.op] = x
            else:
                made = self.placeholder(x.dtype, x._dims, "captured")
                made._static = x._static
            self.stand_ins[x] = made
        return self.stand_ins[x]

    def _add(self, op: Operation) -> None:
        op.inputs = tuple(map(self.stand_in, op.inputs))
        super()._add(op)
        op._id += self._first_id  # so that sorting by id puts it after the outer ops that it uses
        for x in op.inputs:
            if x.graph is not self:
                x._consumers.remove(op)

    def as_graph_element(self, obj: Any, allow_tensor: bool = True, allow_operation: bool = True) -> Tensor | Operation:
        element = graph_element(obj)
        if allow_tensor and isinstance(element, TensorLike):
            return self.stand_in(element)
        if allow_operation and isinstance(element, Operation):
            return element
        return super().as_graph_element(obj, allow_tensor, allow_operation)

    def control_dependencies(self, control_inputs: Iterable[Any] | None) -> AbstractContextManager[None]:
        if control_inputs is not None:  # an eager op has run already, and gave `None` or a value
            control_inputs = [x for x in control_inputs if not isinstance(x, EagerValue | None)]
        return super().control_dependencies(control_inputs)

    def get_collection_ref(self, name: Any) -> list[Any]:
        return self.outer_graph.get_collection_ref(name) if _is_shared(name) else super().get_collection_ref(name)

    def get_collection(self, name: Any, scope: str | None = None) -> list[Any]:
        return self.outer_graph.get_collection(name, scope) if _is_shared(name) else super().get_collection(name, scope)

    def initial_value_outside(self, make: Callable[[], Tensor]) -> Tensor:
        """The first value of a variable that the function makes, computed where the variable will live."""
        if not self._may_create_variables:
            raise ValueError(
                "A tf.function tried to create variables on a non-first call. Create each variable once: outside the "
                "function, or only if an attribute does not hold it yet."
            )
        self.has_created_variables = True
        with self.control_dependencies(None):
            return self._lifted(make())

    def _lifted(self, x: Tensor) -> Tensor:
        if getattr(x, "graph", None) is not self:
            return x
        trace, outer = Trace(self, [x], keeps_effects=False), self.outer_graph
        if x.op._body or any(op in self._parameters and op.outputs[0] not in self.arguments for op in trace.ops):
            raise ValueError(
                f"A variable that a tf.function makes cannot start from {x.name}, which has no value before a call. "
                "Pass a lambda that makes the value from constants."
            )
        if not isinstance(outer, FunctionGraph):
            with init_scope():
                return Replay(self.arguments).call(trace)[0]
        outer.has_created_variables = True
        with outer.as_default(), outer.control_dependencies(None):
            return outer._lifted(Replay(self.arguments).call(trace)[0])


def _is_shared(key: Any) -> bool:
    """A class is the key of the graph's one instance of it, such as the store of `get_variable`."""
    return isinstance(key, type) or key in _OF_VARIABLES
