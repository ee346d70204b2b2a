"""Functions that run a part of the graph in Keras's session."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from rtensor._engine.core import nest
from rtensor._engine.core.conversion import is_tensor
from rtensor._engine.core.scopes import control_dependencies
from rtensor._engine.ops import dependencies, state
from rtensor.keras.backend._state import get_session
from rtensor.keras.backend._values import sparse_parts


class GraphExecutionFunction:
    """Computes outputs from inputs, and makes its updates. Callers may change `fetches` and `feed_dict`."""

    def __init__(
        self,
        inputs: Any,
        outputs: Any,
        updates: Sequence[Any] | None = None,
        name: str | None = None,
        *,
        feed_dict: dict[Any, Any] | None = None,
        fetches: Any = (),
        options: Any = None,
        run_metadata: Any = None,
    ) -> None:
        if not isinstance(updates, list | tuple | None):
            raise TypeError("`updates` in a Keras backend function should be a list or tuple.")
        self.inputs, self.outputs, self.name = nest.flatten(inputs), nest.flatten(outputs), name
        self._outputs_structure = outputs
        with control_dependencies(self.outputs[:1]):
            made = [state.assign(*each) if isinstance(each, tuple) else each for each in updates or ()]
            self.updates_op = dependencies.group(*made)
        self.feed_dict, self.fetches = feed_dict, nest.flatten(fetches)
        self.run_options, self.run_metadata = options, run_metadata

    def __call__(self, inputs: Any) -> Any:
        session = get_session(self.inputs)
        feeds, symbolic = dict(self.feed_dict or {}), {}
        for tensor, value in zip(self.inputs, nest.flatten(inputs), strict=False):
            if is_tensor(value):
                symbolic[tensor] = value
            elif hasattr(value, "tocoo"):
                feeds[tensor] = sparse_parts(value)
            elif value is not None:
                feeds[tensor] = np.asarray(value, tensor.dtype.as_numpy_dtype)
        if symbolic:
            feeds |= session.run(symbolic, feeds)
        wanted = [*self.outputs, *self.fetches, self.updates_op]
        results = session.run(wanted, feeds, self.run_options, self.run_metadata)
        return nest.pack_sequence_as(self._outputs_structure, results[: len(self.outputs)])


def function(
    inputs: Any, outputs: Any, updates: Sequence[Any] | None = None, name: str | None = None, **kwargs: Any
) -> GraphExecutionFunction:
    """A function from a list of values for `inputs` to the values of `outputs`.

    An update is an op, or a pair of a variable and its new value. `kwargs` go to `Session.run`.
    """
    return GraphExecutionFunction(inputs, outputs, updates, name, **kwargs)
