"""The functions that datasets call: traced once into ops that no graph lists, and run as a step of their own."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.defaults import recording_on
from rtensor._engine.core.dims import is_known
from rtensor._engine.core.eager import EagerValue
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import current_graph
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import apply
from rtensor._engine.ops.vectorizing import vectorized
from rtensor._engine.runtime.planner import SessionState
from rtensor._engine.runtime.resources import OPAQUE, Ready
from rtensor._engine.runtime.step import Step
from rtensor._engine.variables.eager import EagerVariable
from rtensor.data import _structure

#: From the values of a function's arguments, and then of what it captures, to those of its results.
Runner = Callable[..., list[Any]]


class _EagerHost(Graph):
    """Where a function is traced in eager mode. Each eager tensor that it uses becomes a placeholder."""

    def __init__(self) -> None:
        super().__init__()
        self.seed = current_graph().seed
        self.eager_values: dict[Tensor, Tensor] = {}

    def stand_in(self, x: Tensor) -> Tensor:
        if not isinstance(x, EagerValue):
            return x
        placeholder = apply("Placeholder", dtype=x.dtype, shape=x._dims)
        self.eager_values[placeholder] = x
        return placeholder

    def _add(self, op: Operation) -> None:
        op.inputs = tuple(map(self.stand_in, op.inputs))
        super()._add(op)


@contextmanager
def _unlisted(graph: Graph) -> Iterator[dict[str, Operation]]:
    """A block whose ops can use the tensors of `graph`, but stay out of its names, collections and count of ops."""
    with graph._lock, graph.as_default(), graph.control_dependencies(None), graph.name_scope(None), recording_on(()):
        outer = graph._operations, graph._op_count, graph._name_counts, graph._collections
        graph._operations, graph._op_count, graph._name_counts = {}, 0, {}
        graph._collections = {key: items[:] for key, items in graph._collections.items()}
        try:
            yield graph._operations
        finally:
            graph._operations, graph._op_count, graph._name_counts, graph._collections = outer


@dataclass(frozen=True, eq=False)
class Signature:
    """The tensors that a function takes and gives."""

    arguments: list[Tensor]
    captures: list[Tensor]
    results: list[Tensor]

    def runner(self, session_state: SessionState, unfed: Collection[int] = ()) -> Runner:
        """It ignores its arguments at the positions `unfed`, and computes those tensors itself."""
        taken = [*self.arguments, *self.captures]
        positions = [position for position in range(len(taken)) if position not in unfed]
        fed = [taken[position] for position in positions]
        run = Step(self.results, fed, session_state).run
        objects = [index for index, x in enumerate(fed) if x.dtype._numpy.hasobject]

        def runner(*values: Any) -> list[Any]:
            feeds = [values[position] for position in positions] if unfed else list(values)
            for index in objects:
                feeds[index] = Ready(feeds[index])
            return run(feeds)

        return runner

    @functools.cached_property
    def shared_runner(self) -> Runner:
        """For a function without state, which all iterators can share."""
        return self.runner(SessionState(1))


def _variable_behind(x: Tensor) -> Operation | None:
    while x.op.type == "Identity" and not x.op.control_inputs and x.op._body is None:
        x = x.op.inputs[0]
    return x.op if x.op.type == "VariableV2" else None


def _can_fail(op: Operation) -> bool:
    """Whether some values of its inputs may make the op raise an error."""
    if not op.outputs or not all(is_known(x._dims) for x in (*op.inputs, *op.outputs)):
        return True
    return op._definition.can_fail(op.outputs[0].dtype)


def _has_effects(op: Operation) -> bool:
    """Making a dataset is none."""
    return op._definition.has_effects and not any(x.dtype is OPAQUE for x in op.outputs)


class Function:
    """A user's function of one element. The op that calls it takes `captured` among its inputs."""

    def __init__(self, function: Callable[..., Any], specs: Any) -> None:
        if not callable(function):
            raise TypeError(f"A dataset's transformation needs a function, not {function!r}.")
        graph = _EagerHost() if executing_eagerly() else current_graph()
        with _unlisted(graph) as ops:
            self._arguments = [
                apply("Placeholder", name=f"args_{index}", dtype=spec.carrier[0], shape=spec.carrier[1])
                for index, spec in enumerate(_structure.flat(specs))
            ]
            element = _structure.decoded(specs, self._arguments)
            returned = function(*element) if type(element) is tuple else function(element)
            if returned is None:
                raise TypeError(f"The function {function!r} returned nothing, but a dataset needs its result.")
            self.specs, results = _structure.encoded(tuple(returned) if isinstance(returned, list) else returned)
            self._results = list(map(graph.stand_in, results)) if isinstance(graph, _EagerHost) else results
            self.can_fail = any(map(_can_fail, ops.values()))
            batched = vectorized(list(ops.values()), self._arguments, self._results)
        stand_ins = {x.op for x in getattr(graph, "stand_ins", {}).values()}  # those of a `tf.function` around this
        self.ops = [op for op in ops.values() if op not in stand_ins]
        self._capture(graph.eager_values if isinstance(graph, _EagerHost) else {})
        self.for_elements = Signature(self._arguments, self._captures, self._results)
        #: The same on whole batches, if the function is simple enough.
        self.for_batches = batched and Signature(batched[0], self._captures, batched[1])
        self.stateful_ops = [op for op in self.ops if op._definition.initial_state]
        #: Whether it matters when the function is called.
        self.has_effects = bool(self.variables or self.eager_variables) or (
            not self.for_batches and any(map(_has_effects, self.ops))
        )
        #: Held, and never waited for, while an iterator has the state of `stateful_ops` in a session's store.
        self.in_use = threading.Lock()

    def _capture(self, eager_values: dict[Tensor, Tensor]) -> None:
        ops, own = self.ops, set(self.ops)
        used = dict.fromkeys([*(x for op in ops for x in op.inputs), *self._results])
        outer = [x for x in used if x.op not in own]
        latest = max((x.op._id for x in outer), default=0)
        for op in ops:
            if op.type == "VariableV2" or op._definition.writes:
                raise ValueError(op._blame("is in a dataset's function, which cannot make or change a variable"))
            op._id += latest  # plans go by this order, and outer constants are part of them
        for x in outer:
            x._consumers = [op for op in x._consumers if op not in own]
        self._captures = [x for x in used if x in eager_values or (x.op not in own and x.op.type != "Const")]
        self.captured = [eager_values[x] if x.op in own else x for x in self._captures]
        # The variables among those, by position.
        self.variables = {n: found for n, x in enumerate(self._captures) if (found := _variable_behind(x))}
        self.eager_variables: dict[int, Any] = {
            n: x for n, x in enumerate(self.captured) if isinstance(x, EagerVariable)
        }

    @property
    def ends(self) -> tuple[list[Tensor], list[Tensor]]:
        """All that it takes, and what it gives."""
        return [*self._arguments, *self._captures], self._results


def dataset_result(function: Function, method: str) -> Any:
    """The element spec of the dataset that `function` returns."""
    if getattr(function.specs, "element_spec", None) is None:
        raise TypeError(f"The function given to {method} must return a Dataset, but returns {function.specs}.")
    return function.specs.element_spec
