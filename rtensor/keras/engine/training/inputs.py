"""How a model that is no graph of layers learns its inputs: from its first call on symbolic tensors, or from data."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from rtensor._engine.core import dtypes, nest
from rtensor._engine.core.defaults import recording_on
from rtensor._engine.core.errors import OperatorNotAllowedInGraphError
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.scopes import get_default_graph
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.sparse_tensor import SparseTensor, SparseTensorValue
from rtensor.keras import backend
from rtensor.keras.engine import calls
from rtensor.keras.engine.dependents import graph_tensors
from rtensor.keras.engine.network import Network
from rtensor.keras.engine.training import arrays, steps
from rtensor.keras.engine.training.forward import new_pass


def _placeholder_for(name: str, value: Any) -> Any:
    """For any number of rows like those of an array. Floats become `floatx`."""
    if isinstance(value, Tensor | SparseTensor) and graph_tensors(value):
        return value
    is_sparse = isinstance(value, SparseTensorValue)
    dtype = dtypes.as_dtype((value.values if is_sparse else value).dtype)
    sizes = (None, *(arrays.shape_of(value)[1:] or [1]))
    return backend.placeholder(sizes, dtype=None if dtype.is_floating else dtype, sparse=is_sparse, name=name)


def _can_take(x: Any, array: Any) -> bool:
    if not isinstance(x, Tensor) or not isinstance(array, np.ndarray):
        return True
    return arrays.fits(array.shape, x._dims) and not (array.dtype.kind == "f" and not x.dtype.is_floating)


def _covering(name: str, old: Any, new: Any) -> Any:
    """A placeholder that takes what either does, or if their ranks differ, what the new one does."""
    if not isinstance(old, Tensor):
        return old
    if old.shape.ndims != new.shape.ndims:
        return new
    sizes = [a if a == b else None for a, b in zip(old.shape.as_list(), new.shape.as_list(), strict=True)]
    return backend.placeholder(sizes, dtype=new.dtype if new.dtype.is_floating else old.dtype, name=name)


class WithInputs(Network):
    _run_eagerly: bool | None = None
    #: Whether each mode calls the model anew, with `training` as a plain truth value.
    _traces_each_mode = False
    #: Whether a call on symbolic tensors has failed in eager mode, where the model can still be run.
    _needs_values = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._feed_inputs, self._feed_input_names, self._nested_inputs = [], [], []
        super().__init__(*args, **kwargs)

    def _forget_functions(self) -> None:
        """Drop what was made for the old inputs and outputs."""

    def _graph(self) -> Graph:
        tensors = graph_tensors(self.inputs)
        return tensors[0].graph if tensors else backend.get_graph()

    def _outputs_for(self, inputs: Any, flat: list[Any], args: Any, kwargs: Any, is_symbolic: bool) -> Any:
        outputs = super()._outputs_for(inputs, flat, args, kwargs, is_symbolic)
        if is_symbolic and not self.inputs and len(calls.thread.open_calls) == 1 and graph_tensors(flat):
            self._set_inputs(inputs, outputs)
        return outputs

    def _set_inputs(self, inputs: Any, outputs: Any = None, training: Any = None) -> None:
        """Take these tensors, or placeholders for these arrays, as the inputs."""
        flat = arrays.DATA.flatten(inputs)
        is_named = isinstance(inputs, Mapping) and len(inputs) == len(flat)
        self.input_names = sorted(inputs) if is_named else [f"input_{n + 1}" for n in range(len(flat))]
        self.inputs = list(map(_placeholder_for, self.input_names, flat))
        self._nested_inputs = arrays.DATA.pack(inputs, self.inputs)
        fed = {name: x for name, x in zip(self.input_names, self.inputs, strict=True) if backend.is_placeholder(x)}
        self._feed_input_names, self._feed_inputs = list(fed), list(fed.values())
        try:
            self.outputs = nest.flatten(self._first_outputs(flat, training) if outputs is None else outputs)
        except BaseException:
            self.inputs, self._feed_inputs, self._feed_input_names = [], [], []
            raise
        self.output_names = [f"output_{n + 1}" for n in range(len(self.outputs))]
        self.built = True
        self._forget_functions()

    def _first_outputs(self, data: list[Any], training: Any) -> Any:
        with self._graph().as_default(), recording_on(()):
            is_eager = get_default_graph().is_for_eager_mode
            if not is_eager and not self._traces_each_mode:
                if training is None and self._expects_training_arg:
                    training = backend.learning_phase()
                try:
                    return self(self._nested_inputs, training=training)
                except OperatorNotAllowedInGraphError:  # such as `if training:`
                    self._traces_each_mode = True
            try:
                return new_pass(self, self.inputs, False).outputs
            except Exception:
                if not is_eager:  # where the model may only need values. Any fault in it comes again below.
                    raise
        values = [
            steps.as_tensor(x[:2], like.dtype)
            for x, like in zip(map(arrays.with_column, data), self.inputs, strict=True)
        ]
        shown, self._needs_values = new_pass(self, values, False).outputs, True
        return [backend.placeholder((None, *y.shape.as_list()[1:]), dtype=y.dtype) for y in shown]

    def _adopt_data(self, x: Any) -> None:
        """Make the inputs such that they can take this data."""
        if type(x) is np.ndarray:
            inputs = self._feed_inputs
            if len(inputs) == 1 and x.ndim > 1 and _can_take(inputs[0], x):
                return
        data = arrays.as_array(x) if arrays.is_literal(x) else arrays.DATA.map(arrays.as_array, x)
        if isinstance(data, list | tuple) and len(data) == 1 and not nest.is_nested(self._nested_inputs or None):
            [data] = data
        given = list(map(arrays.with_column, arrays.DATA.flatten(data)))
        if not self._feed_inputs:
            self._traces_each_mode |= bool(self.inputs)  # the losses of an earlier call belong to its tensors
            self._set_inputs(data)
        elif len(given) == len(self.inputs) and not all(map(_can_take, self.inputs, given)):
            self._widen_inputs(given)

    def _widen_inputs(self, given: list[Any]) -> None:
        """First a call for just these shapes, in which a layer that cannot take them says so."""
        with self._graph().as_default():
            exact = list(map(_placeholder_for, self.input_names, given))
            if not self._wants_eager_steps:
                new_pass(self, exact, False)
            wide = list(map(_covering, self.input_names, self.inputs, exact))
        self._traces_each_mode = True  # the losses and updates of the first call belong to the old inputs
        self.inputs = self._feed_inputs = wide
        self._nested_inputs = nest.pack_sequence_as(self._nested_inputs, wide)
        self._forget_functions()

    @property
    def _wants_eager_steps(self) -> bool:
        return bool(self._run_eagerly or self.dynamic or self._needs_values)
