"""Functions that run a part of the graph in Keras's session."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rtensor._engine.core import nest
from rtensor._engine.core.conversion import is_tensor
from rtensor._engine.core.eager import EagerValue
from rtensor._engine.core.scopes import graph_of
from rtensor._engine.ops import dependencies, state
from rtensor._engine.ops.sparse_tensor import SparseTensor
from rtensor._engine.variables.variable import Variable
from rtensor.keras.backend._state import get_graph, initialize_variables, session_for, state_of
from rtensor.keras.backend._values import sparse_parts

_PLAIN = frozenset({np.ndarray, int, bool, float})


class GraphExecutionFunction:
    """Computes outputs from inputs, and makes its updates.

    Callers may change `feed_dict`, `fetches`, and `fetch_callbacks`, whose functions get the values of those fetches.
    """

    def __init__(
        self,
        inputs: Any,
        outputs: Any,
        updates: Sequence[Any] | None = None,
        name: str | None = None,
        **session_kwargs: Any,
    ) -> None:
        if not isinstance(updates, list | tuple | None):
            raise TypeError("`updates` in a Keras backend function should be a list or tuple.")
        if unknown := session_kwargs.keys() - {"feed_dict", "fetches", "options", "run_metadata"}:
            raise ValueError(f"A Keras backend function cannot pass {sorted(unknown)} to Session.run.")
        self.inputs, self.name = nest.flatten(inputs), name
        with get_graph().as_default():
            self._graph = graph = graph_of(nest.flatten([inputs, outputs, updates]))
        with graph.as_default():
            self.outputs = [dependencies.identity(y) if isinstance(y, Variable) else y for y in nest.flatten(outputs)]
            with graph.control_dependencies([y.values if isinstance(y, SparseTensor) else y for y in self.outputs[:1]]):
                made = [state.assign(*each) if isinstance(each, tuple) else each for each in updates or ()]
                self.updates_op = dependencies.group(*(each for each in made if each is not None))
        self.feed_dict, self.fetches = session_kwargs.get("feed_dict"), nest.flatten(session_kwargs.get("fetches", []))
        self.run_options, self.run_metadata = session_kwargs.get("options"), session_kwargs.get("run_metadata")
        self.fetch_callbacks: dict[Any, Callable[[Any], Any]] = {}
        self._wanted = [*self.outputs, self.updates_op] if made else self.outputs
        self._structure = outputs
        self._gives_list = type(outputs) is list and not any(map(nest.is_nested, outputs))
        self._new_variables, self._has_run = state_of(graph).new_variables, False

    def __call__(self, inputs: Any) -> Any:
        session = session_for(self._graph)
        if self._new_variables or not self._has_run:
            initialize_variables(session)
            self._has_run = True
        if type(inputs) is list and _PLAIN.issuperset(map(type, inputs)) and not self.feed_dict:
            feeds = dict(zip(self.inputs, inputs))  # noqa: B905
        else:
            feeds = self._feeds(session, inputs)
        wanted = self._wanted + self.fetches if self.fetches else self._wanted
        results = session.run(wanted, feeds, self.run_options, self.run_metadata)
        if self.fetch_callbacks:
            for fetch, value in zip(self.fetches, results[len(self._wanted) :], strict=True):
                if fetch in self.fetch_callbacks:
                    self.fetch_callbacks[fetch](value)
        del results[len(self.outputs) :]
        return results if self._gives_list else nest.pack_sequence_as(self._structure, results)

    def _feeds(self, session: Any, inputs: Any) -> dict[Any, Any]:
        """A value may be a tensor, which is computed first, or `None`, which leaves an input to its default."""
        is_listed = isinstance(inputs, list | tuple) and len(inputs) == len(self.inputs)
        feeds, symbolic = dict(self.feed_dict or {}), {}
        for tensor, value in zip(self.inputs, inputs if is_listed else nest.flatten(inputs), strict=False):
            if is_tensor(value) and not isinstance(value, EagerValue):
                symbolic[tensor] = value
            elif hasattr(value, "tocoo"):
                feeds[tensor] = sparse_parts(value) if isinstance(tensor, SparseTensor) else value.toarray()
            elif isinstance(tensor, SparseTensor):
                feeds[tensor] = value
            elif value is not None:
                feeds[tensor] = np.asarray(value, tensor.dtype.as_numpy_dtype)
        return feeds | session.run(symbolic, feeds) if symbolic else feeds


def function(
    inputs: Any, outputs: Any, updates: Sequence[Any] | None = None, name: str | None = None, **kwargs: Any
) -> GraphExecutionFunction:
    """A function from a list of values for `inputs` to the values of `outputs`.

    An update is an op, or a pair of a variable and its new value. `kwargs` go to `Session.run`.
    """
    return GraphExecutionFunction(inputs, outputs, updates, name, **kwargs)
