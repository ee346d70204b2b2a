"""`RNN`: the layer that takes a cell through the steps of sequences."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any, Self

import numpy as np

from rtensor import keras
from rtensor._engine.core import nest
from rtensor._engine.core.counting import advance, uncounted
from rtensor._engine.core.shape import TensorShape
from rtensor.keras import backend
from rtensor.keras.engine.layer import Layer
from rtensor.keras.engine.node import history_of
from rtensor.keras.engine.shapes import as_shapes
from rtensor.keras.layers import cells
from rtensor.keras.layers._base import sizes_in
from rtensor.keras.layers._counting import ops_of_loop
from rtensor.keras.utils.serialization import has_arg
from rtensor.layers.input_spec import InputSpec


def _listed(given: Any) -> Any:
    return given if given is None else list(given) if isinstance(given, list | tuple) else [given]


def _swap_batch_and_time(x: Any) -> Any:
    return backend.permute_dimensions(x, [1, 0, *range(2, len(x.shape))])


def _is_built_in(cell: Any) -> bool:
    return getattr(cell.call, "__func__", None) is cells.GatedCell.call


def without_states(input_shape: Any) -> Any:
    """The shapes of the sequences, from those of inputs that may be a list with states and constants after them."""
    shapes = as_shapes(input_shape)
    return shapes[0] if isinstance(shapes, list) else shapes


class TakesStates(Layer):
    """A layer that may be given first states and constants: by keyword, or in a list after the sequences."""

    supports_masking = True
    _num_constants = 0

    def _separate(self, inputs: Any, initial_state: Any, constants: Any) -> tuple[Any, Any, Any]:
        if not isinstance(inputs, list):
            return inputs, _listed(initial_state), _listed(constants)
        end = len(inputs) - self._num_constants
        return inputs[0], inputs[1:end] or _listed(initial_state), inputs[end:] or _listed(constants)

    def __call__(self, inputs: Any, initial_state: Any = None, constants: Any = None, **kwargs: Any) -> Any:
        inputs, initial_state, constants = self._separate(inputs, initial_state, constants)
        self._num_constants = len(constants) if constants else self._num_constants
        further = [*(initial_state or ()), *(constants or ())]
        if not (further and all(map(history_of, nest.flatten(further)))):
            given = {"initial_state": initial_state, "constants": constants}
            return super().__call__(inputs, **kwargs | {key: value for key, value in given.items() if value})
        # As inputs, they become edges of the model's graph.
        count = len(nest.flatten(inputs))
        self.input_spec = nest.flatten(self.input_spec or [None] * count) + [None] * len(nest.flatten(further))
        try:
            return super().__call__([inputs, *further], **kwargs)
        finally:
            self.input_spec = self.input_spec[:count]

    def _constants_config(self) -> dict[str, Any]:
        return {"num_constants": self._num_constants} if self._num_constants else {}


class RNN(TakesStates):
    """Runs a cell, or a list of cells, over sequences. If it is `stateful`, each batch goes on from the one before."""

    _TF_MODULE_IGNORED_PROPERTIES = Layer._TF_MODULE_IGNORED_PROPERTIES | {"_states"}
    _OPTIONS: tuple[str, ...] = "return_sequences", "return_state", "go_backwards", "stateful", "unroll", "time_major"

    def __init__(
        self,
        cell: Any,
        return_sequences: bool = False,
        return_state: bool = False,
        go_backwards: bool = False,
        stateful: bool = False,
        unroll: bool = False,
        time_major: bool = False,
        **kwargs: Any,
    ) -> None:
        self.zero_output_for_mask = kwargs.pop("zero_output_for_mask", False)
        if (item := (kwargs.pop("input_length", None), kwargs.pop("input_dim", None))) != (None, None):
            kwargs.setdefault("input_shape", item)
        super().__init__(**kwargs)
        self.cell: Any = cells.StackedRNNCells(cell) if isinstance(cell, list | tuple) else cell
        cells.check_cell(self.cell)
        self.return_sequences, self.return_state, self.go_backwards = return_sequences, return_state, go_backwards
        self.stateful, self.unroll, self.time_major = stateful, unroll, time_major
        self.state_spec: Any = None
        self._states: Any = None

    # Shapes

    def _step_shape(self, shape: TensorShape) -> tuple[Any, ...]:
        first, second, *item = shape.as_list()
        return second if self.time_major else first, *item

    def _state_shapes(self, step_shape: tuple[Any, ...]) -> list[Any]:
        """With the batch, and nested as the states are."""
        sizes = _listed(self.cell.state_size)
        return list(nest.map_structure(lambda size: TensorShape([step_shape[0], *sizes_in(size)]), sizes))

    def _output_shapes(self, step_shape: tuple[Any, ...]) -> list[TensorShape]:
        return [TensorShape([step_shape[0], *sizes_in(size)]) for size in nest.flatten(cells.output_size_of(self.cell))]

    def compute_output_shape(self, input_shape: Any) -> Any:
        shape = nest.flatten(without_states(input_shape))[0]
        found = self._output_shapes(step_shape := self._step_shape(shape))
        if self.return_sequences:
            found = [shape[:2].concatenate(output[1:]) for output in found]
        if self.return_state:
            found += nest.flatten(self._state_shapes(step_shape))
        return found if len(found) > 1 else found[0]

    def compute_mask(self, inputs: Any, mask: Any) -> Any:
        kept = nest.flatten(mask)[0] if self.return_sequences else None
        return [kept, *[None] * len(nest.flatten(self.states))] if self.return_state else kept

    def build(self, input_shape: Any) -> None:
        def spec(shape: TensorShape) -> InputSpec:
            batch, *item = self._step_shape(shape)
            leading = [batch if self.stateful else None, None]
            return InputSpec(shape=(*(leading[::-1] if self.time_major else leading), *item))

        shapes = without_states(input_shape)
        if any((shape.ndims or 0) < 3 for shape in nest.flatten(shapes)):
            raise ValueError(f"Layer {self.name} needs inputs with axes for batch, time and features, not {shapes}.")
        specs = list(map(spec, nest.flatten(shapes)))
        self.input_spec = specs + nest.flatten(self.input_spec or [])[len(specs) :]
        self._build_cell(nest.map_structure(self._step_shape, shapes))
        self._built_states = self._state_shapes(self._step_shape(nest.flatten(shapes)[0]))
        self.state_spec = [InputSpec(shape=(None, *sizes_in(x)[1:])) for x in nest.flatten(self._built_states)]
        if self.stateful:
            self.reset_states()
        self.built = True

    def _build_cell(self, step_shape: Any) -> None:
        cells.build_cell(self.cell, step_shape, self.dtype)

    # States

    @property
    def states(self) -> Any:
        """The variables of a stateful layer, or else `None` for each state."""
        return (
            nest.map_structure(lambda _: None, _listed(self.cell.state_size)) if self._states is None else self._states
        )

    @states.setter
    def states(self, states: Any) -> None:
        self._states = states

    def get_initial_state(self, inputs: Any) -> list[Any]:
        """The states from which a batch of sequences starts, unless it is given others."""
        x = nest.flatten(inputs)[0]
        batch = backend.shape(x)[int(self.time_major)]
        return list(_listed(cells.initial_states(self.cell, None, batch, x.dtype)))

    def reset_states(self, states: Any = None) -> None:
        """Set the states of a stateful layer to these arrays, or to zeros."""
        if not self.stateful:
            raise AttributeError(f"Layer {self.name} is not stateful, so it has no states to reset.")
        shapes = nest.flatten(getattr(self, "_built_states", TensorShape(None)))
        if not all(shape.is_fully_defined() for shape in shapes):
            raise ValueError(
                f"The stateful layer {self.name} needs to know the size of its batches. "
                "Give `batch_input_shape` to the first layer, or `batch_shape` to `Input`."
            )
        if nest.flatten(self.states)[0] is None:
            self.states = nest.map_structure(lambda shape: backend.zeros(shape, self.dtype), self._built_states)
            if states is None:
                return
        values = [np.zeros(shape.as_list()) for shape in shapes] if states is None else nest.flatten(states)
        if (given := [list(np.shape(value)) for value in values]) != (wanted := list(map(sizes_in, shapes))):
            raise ValueError(f"Layer {self.name} has states of the shapes {wanted}, but was given {given}.")
        backend.batch_set_value(zip(nest.flatten(self.states), values, strict=True))

    def _check_states(self, states: Any) -> None:
        given = [TensorShape(state.shape) for state in nest.flatten(states)]
        wanted = [spec.shape for spec in self.state_spec or ()]
        if wanted and not (len(given) == len(wanted) and all(map(TensorShape.is_compatible_with, given, wanted))):
            shapes = ", ".join(map(str, given))
            raise ValueError(f"Layer {self.name} has states of the shapes {wanted}, but was given [{shapes}].")

    # The loop

    def call(
        self, inputs: Any, mask: Any = None, training: Any = None, initial_state: Any = None, constants: Any = None
    ) -> Any:
        inputs, states, constants = self._separate(inputs, initial_state, constants)
        if states is not None:
            self._check_states(states)
        else:
            states = list(self.states) if self.stateful else self.get_initial_state(inputs)
        cell, mask = self._cell_to_run(), nest.flatten(mask)[0]
        if training is None and _is_built_in(cell) and (cell.dropout or cell.recurrent_dropout):
            training = backend.learning_phase()
        with uncounted() if _is_built_in(cell) else nullcontext():  # its random ops have seeds of their own
            outputs, states = self._loop(cell, inputs, states, mask, training, constants)
        if _is_built_in(cell):
            advance(ops_of_loop(self, cell, mask is not None))
        if self.stateful:
            self.add_update(list(map(backend.update, nest.flatten(self.states), nest.flatten(states))))
        return [*(outputs if isinstance(outputs, list) else [outputs]), *states] if self.return_state else outputs

    def _loop(self, cell: Any, inputs: Any, states: Any, mask: Any, training: Any, constants: Any) -> tuple[Any, Any]:
        if not self.time_major:
            inputs, mask = nest.map_structure(lambda x: x if x is None else _swap_batch_and_time(x), (inputs, mask))
        if self.unroll and nest.flatten(inputs)[0].shape.as_list()[0] is None:
            raise ValueError(f"To be unrolled, layer {self.name} needs to know the number of time steps.")
        step, inputs = self._prepare(cell, inputs, states, training, constants)
        last, outputs, states = backend.rnn(
            step, inputs, states, self.go_backwards, mask, None, self.unroll, None, True, self.zero_output_for_mask
        )
        if not self.return_sequences:
            return last, states
        return outputs if self.time_major else nest.map_structure(_swap_batch_and_time, outputs), states

    def _cell_to_run(self) -> Any:
        return self.cell

    def _prepare(self, cell: Any, inputs: Any, states: Any, training: Any, constants: Any) -> tuple[cells.Step, Any]:
        """The function for one step, and the sequences that it takes."""
        for part in getattr(cell, "cells", [cell]):
            if isinstance(part, cells.DropoutRNNCellMixin):
                part.reset_dropout_mask()
                part.reset_recurrent_dropout_mask()
        if constants and not has_arg(cell.call, "constants"):
            raise ValueError(f"Layer {self.name} was given constants, but the `call` of its cell takes none.")
        if _is_built_in(cell):
            projected = cell._project(inputs, inputs[0] if cell.dropout else None, training)
            return cell._stepper(states, training), projected
        options = {"training": training} | ({"constants": constants} if constants else {})
        return lambda x, states: cells.call_cell(cell, x, states, **options), inputs

    # Configs

    def _cell_config(self) -> dict[str, Any]:
        return {"cell": keras.layers.serialize(self.cell)}

    def get_config(self) -> dict[str, Any]:
        config = super().get_config() | {key: getattr(self, key) for key in self._OPTIONS} | self._constants_config()
        return config | ({"zero_output_for_mask": True} if self.zero_output_for_mask else {}) | self._cell_config()

    @classmethod
    def from_config(cls, config: Mapping[str, Any], custom_objects: Any = None) -> Self:
        given = {key: value for key, value in config.items() if key not in ("cell", "num_constants")}
        layer = cls(keras.layers.deserialize(config["cell"], custom_objects), **given)
        layer._num_constants = config.get("num_constants") or 0
        return layer
