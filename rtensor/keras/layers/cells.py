"""Recurrent cells: each is a step from an input and states to an output and the next states."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

from rtensor import keras
from rtensor._engine.core import nest
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.shape import TensorShape
from rtensor._engine.core.values import as_int
from rtensor._engine.ops import constants, joining
from rtensor._engine.ops.build import convert
from rtensor.keras import backend
from rtensor.keras.engine.layer import Layer
from rtensor.keras.layers._base import Configured, sizes_in
from rtensor.keras.utils.serialization import has_arg
from rtensor.layers.input_spec import known_size
from rtensor.nn.gates import gru_step, lstm_step

Step = Callable[[Any, Any], tuple[Any, Any]]


def zero_states(cell: Any, inputs: Any, batch_size: Any, dtype: Any) -> Any:
    """Nested as the cell's `state_size` is, for a batch like `inputs` or else for this size and dtype."""
    if inputs is not None:
        batch_size, dtype = backend.shape(inputs)[0], inputs.dtype
    if batch_size is None or dtype is None:
        raise ValueError("get_initial_state needs `inputs`, or both `batch_size` and `dtype`.")
    return nest.map_structure(lambda size: constants.zeros([batch_size, *sizes_in(size)], dtype), cell.state_size)


def initial_states(cell: Any, inputs: Any, batch_size: Any, dtype: Any) -> Any:
    if hasattr(cell, "get_initial_state"):
        return cell.get_initial_state(inputs=inputs, batch_size=batch_size, dtype=dtype)
    return zero_states(cell, inputs, batch_size, dtype)


def output_size_of(cell: Any) -> Any:
    size = getattr(cell, "output_size", None)
    return nest.flatten(cell.state_size)[0] if size is None else size


def check_cell(cell: Any) -> None:
    if not (hasattr(cell, "call") and hasattr(cell, "state_size")):
        raise ValueError(f"A recurrent cell needs `call` and `state_size`, but got {cell!r}.")


def build_cell(cell: Any, input_shape: Any, dtype: str | None) -> None:
    if isinstance(cell, Layer) and not cell.built:
        cell._dtype = cell.dtype or (None if dtype == backend.floatx() else dtype)
        cell.build(input_shape)
        cell.built = True


def call_cell(cell: Any, inputs: Any, states: Any, **options: Any) -> tuple[Any, Any]:
    """A step of any cell, with those `options` that it takes. One of `tf.nn` takes a single state without a list."""
    states = states if nest.is_nested(states) else [states]
    given = states[0] if len(states) == 1 and hasattr(cell, "zero_state") else states
    output, states = cell.call(inputs, given, **{key: x for key, x in options.items() if has_arg(cell.call, key)})
    return output, states if nest.is_nested(states) else [states]


class AbstractRNNCell(Layer):
    """A base for cells. A subclass defines `state_size`, `output_size` and `call`."""

    @property
    def state_size(self) -> Any:
        """A size or a shape for each state, without the batch."""
        raise NotImplementedError(f"{type(self).__name__} does not define state_size.")

    @property
    def output_size(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define output_size.")

    def call(self, inputs: Any, states: Any) -> Any:
        """The output and the next states."""
        raise NotImplementedError(f"{type(self).__name__} does not define call.")

    def get_initial_state(self, inputs: Any = None, batch_size: Any = None, dtype: Any = None) -> Any:
        return zero_states(self, inputs, batch_size, dtype)


class DropoutRNNCellMixin:
    """For a cell with the rates `dropout` and `recurrent_dropout`: masks that stay the same until they are reset."""

    dropout: float
    recurrent_dropout: float

    def _masks(self, kind: str) -> dict[bool, Any]:
        """By whether they were made in eager mode."""
        masks: dict[bool, Any] = vars(self).setdefault(f"_{kind}_masks", {})
        return masks

    def _mask(self, kind: str, inputs: Any, training: Any, count: int) -> Any:
        if not (rate := getattr(self, kind)):
            return None
        if (mode := executing_eagerly()) not in (masks := self._masks(kind)):
            ones = backend.ones_like(inputs)
            drawn = [backend.in_train_phase(lambda: backend.dropout(ones, rate), ones, training) for _ in range(count)]
            masks[mode] = drawn if count > 1 else drawn[0]
        return masks[mode]

    def get_dropout_mask_for_cell(self, inputs: Any, training: Any, count: int = 1) -> Any:
        """A mask like `inputs`, or a list of `count` of them, or `None` if the rate is 0."""
        return self._mask("dropout", inputs, training, count)

    def get_recurrent_dropout_mask_for_cell(self, inputs: Any, training: Any, count: int = 1) -> Any:
        """The same, for the state."""
        return self._mask("recurrent_dropout", inputs, training, count)

    def reset_dropout_mask(self) -> None:
        self._masks("dropout").clear()

    def reset_recurrent_dropout_mask(self) -> None:
        self._masks("recurrent_dropout").clear()


class GatedCell(DropoutRNNCellMixin, Configured):
    """A step in two parts. `_project` needs only the input, so a layer does it for all time steps at once."""

    _gates: int
    _channel_axis = -1
    #: With 1, dropout draws a mask for each gate. With 2, the gates share one.
    implementation = 1

    def _set_up(self) -> None:
        self.units: int = as_int(self.units)
        self.state_size: Any = self.units
        self.output_size = self.units
        self.implementation = self.implementation or 1
        self.dropout, self.recurrent_dropout = (min(max(x, 0.0), 1.0) for x in (self.dropout, self.recurrent_dropout))

    def build(self, input_shape: Any) -> None:
        size = self._gates * self.units
        self.kernel = self._add("kernel", (known_size(input_shape, -1, self.name), size))
        self.recurrent_kernel = self._add("recurrent_kernel", (self.units, size))
        self.bias: Any = self._add_bias(size) if self.use_bias else None
        self.built = True

    def _add_bias(self, size: int) -> Any:
        return self._add("bias", [size])

    def get_initial_state(self, inputs: Any = None, batch_size: Any = None, dtype: Any = None) -> Any:
        return zero_states(self, inputs, batch_size, dtype)

    def call(self, inputs: Any, states: Any, training: Any = None) -> Any:
        projected = self._project(inputs, inputs, training)
        return self._stepper(states, training)(projected, states)

    def _in_use(self, masks: Any) -> list[Any]:
        return [] if masks is None else nest.flatten(masks)[: self._gates if self.implementation == 1 else 1]

    def _recurrent_masks(self, states: Any, training: Any) -> list[Any]:
        return self._in_use(self.get_recurrent_dropout_mask_for_cell(states[0], training, self._gates))

    def _multiplier(
        self, product: Callable[[Any, Any], Any], kernel: Any, masks: Sequence[Any]
    ) -> Callable[[Any], Any]:
        """The function that multiplies by `kernel`, each of whose blocks sees the argument through its own mask."""
        kernel = convert(kernel)
        if len(masks) < 2:
            return lambda x: product(x * masks[0] if masks else x, kernel)
        pairs = list(zip(masks, joining.split(kernel, len(masks), -1), strict=True))
        return lambda x: joining.concat([product(x * mask, block) for mask, block in pairs], self._channel_axis)

    def _input_product(self, x: Any, kernel: Any) -> Any:
        return backend.dot(x, kernel)

    _recurrent_product = _input_product

    def _input_bias(self) -> Any:
        return self.bias

    def _project(self, inputs: Any, one_step: Any, training: Any) -> Any:
        """The inputs' share of the gates' logits. They are `one_step`, or have time as a further first axis."""
        masks = self._in_use(self.get_dropout_mask_for_cell(one_step, training, self._gates))
        logits = self._multiplier(self._input_product, self.kernel, masks)(inputs)
        return logits if self.bias is None else logits + self._input_bias()

    def _stepper(self, states: Any, training: Any) -> Step:
        """The rest of a step, as a function of what `_project` gave and of the states."""
        raise NotImplementedError


class SimpleRNNCell(GatedCell):
    """`activation(input @ kernel + state @ recurrent_kernel + bias)` is the output and the next state."""

    _gates = 1

    def __init__(
        self,
        units: int,
        activation: Any = "tanh",
        use_bias: bool = True,
        kernel_initializer: Any = "glorot_uniform",
        recurrent_initializer: Any = "orthogonal",
        bias_initializer: Any = "zeros",
        kernel_regularizer: Any = None,
        recurrent_regularizer: Any = None,
        bias_regularizer: Any = None,
        kernel_constraint: Any = None,
        recurrent_constraint: Any = None,
        bias_constraint: Any = None,
        dropout: float = 0.0,
        recurrent_dropout: float = 0.0,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())

    def _stepper(self, states: Any, training: Any) -> Step:
        recur = self._multiplier(backend.dot, self.recurrent_kernel, self._recurrent_masks(states, training))

        def step(projected: Any, states: Any) -> tuple[Any, Any]:
            output = self.activation(projected + recur(states[0]))
            return output, [output]

        return step


class GRUCell(GatedCell):
    """A gated recurrent unit (Cho et al., 2014). The blocks of its weights are for update, reset and candidate.

    With `reset_after`, the reset gate acts after the product with the state, and that has a bias of its own.
    """

    _gates = 3

    def __init__(
        self,
        units: int,
        activation: Any = "tanh",
        recurrent_activation: Any = "hard_sigmoid",
        use_bias: bool = True,
        kernel_initializer: Any = "glorot_uniform",
        recurrent_initializer: Any = "orthogonal",
        bias_initializer: Any = "zeros",
        kernel_regularizer: Any = None,
        recurrent_regularizer: Any = None,
        bias_regularizer: Any = None,
        kernel_constraint: Any = None,
        recurrent_constraint: Any = None,
        bias_constraint: Any = None,
        dropout: float = 0.0,
        recurrent_dropout: float = 0.0,
        implementation: int = 1,
        reset_after: bool = False,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())

    def _add_bias(self, size: int) -> Any:
        return self._add("bias", [2, size] if self.reset_after else [size])

    def _input_bias(self) -> Any:
        return self.bias[0] if self.reset_after else self.bias

    def _stepper(self, states: Any, training: Any) -> Step:
        masks, sizes = self._recurrent_masks(states, training), [2 * self.units, self.units]
        shared, masks = (masks[0], []) if len(masks) == 1 else (None, masks)
        if self.reset_after:
            recur = self._multiplier(backend.dot, self.recurrent_kernel, masks)
            bias = 0.0 if self.bias is None else self.bias[1]
        else:
            blocks = joining.split(self.recurrent_kernel, sizes, 1)
            recur, propose = (
                self._multiplier(backend.dot, *x) for x in zip(blocks, (masks[:2], masks[2:]), strict=True)
            )

        def step(projected: Any, states: Any) -> tuple[Any, Any]:
            state = states[0] if shared is None else states[0] * shared
            from_input = joining.split(projected, 3, 1)
            from_state = (
                joining.split(recur(state) + bias, 3, 1) if self.reset_after else joining.split(recur(state), 2, 1)
            )
            keep, reset = (self.recurrent_activation(from_input[gate] + from_state[gate]) for gate in (0, 1))
            recalled = reset * from_state[2] if self.reset_after else propose(reset * state)
            output = gru_step(state, keep, from_input[2] + recalled, self.activation)
            return output, [output]

        return step


def with_ones(initializer: Any, blocks: int, chosen: int) -> Callable[..., Any]:
    """An initialiser for a vector of equal blocks, of which one starts at 1."""

    def initialize(shape: Any, *args: Any, **kwargs: Any) -> Any:
        size = sizes_in(shape)[0] // blocks
        before, after = (initializer((size * count,), *args, **kwargs) for count in (chosen, blocks - chosen - 1))
        return joining.concat([before, constants.ones([size], convert(before).dtype), after], 0)

    return initialize


class LSTMCell(GatedCell):
    """A long short-term memory. Its states are the output and the memory.

    The blocks of its weights are for the input gate, the forget gate, the candidate and the output gate.
    """

    _gates = 4

    def __init__(
        self,
        units: int,
        activation: Any = "tanh",
        recurrent_activation: Any = "hard_sigmoid",
        use_bias: bool = True,
        kernel_initializer: Any = "glorot_uniform",
        recurrent_initializer: Any = "orthogonal",
        bias_initializer: Any = "zeros",
        unit_forget_bias: bool = True,
        kernel_regularizer: Any = None,
        recurrent_regularizer: Any = None,
        bias_regularizer: Any = None,
        kernel_constraint: Any = None,
        recurrent_constraint: Any = None,
        bias_constraint: Any = None,
        dropout: float = 0.0,
        recurrent_dropout: float = 0.0,
        implementation: int = 1,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())

    def _set_up(self) -> None:
        super()._set_up()
        self.state_size = [self.units, self.units]

    def _add_bias(self, size: int) -> Any:
        start = with_ones(self.bias_initializer, 4, 1) if self.unit_forget_bias else self.bias_initializer
        return self._add("bias", [size], initializer=start)

    def _peepholes(self) -> dict[str, Any]:
        return {}

    def _stepper(self, states: Any, training: Any) -> Step:
        masks, peepholes = self._recurrent_masks(states, training), self._peepholes()
        recur = self._multiplier(self._recurrent_product, self.recurrent_kernel, masks)

        def step(projected: Any, states: Any) -> tuple[Any, Any]:
            logits = joining.split(projected + recur(states[0]), 4, self._channel_axis)
            memory, output = lstm_step(states[1], logits, self.activation, self.recurrent_activation, peepholes)
            return output, [output, memory]

        return step


class PeepholeLSTMCell(LSTMCell):
    """An `LSTMCell` whose gates see the memory (Gers et al., 2002)."""

    _GATES = "input", "forget", "output"

    def build(self, input_shape: Any) -> None:
        super().build(input_shape)
        for name in (f"{gate}_gate_peephole_weights" for gate in self._GATES):
            setattr(self, name, self.add_weight(name, [self.units], initializer=self.kernel_initializer))

    def _peepholes(self) -> dict[str, Any]:
        return {gate[0]: convert(getattr(self, f"{gate}_gate_peephole_weights")) for gate in self._GATES}


class StackedRNNCells(Layer):
    """One cell made of several, each of which takes the output of the one before."""

    def __init__(self, cells: Any, **kwargs: Any) -> None:
        self.reverse_state_order = kwargs.pop("reverse_state_order", False)
        super().__init__(**kwargs)
        self.cells = list(cells)
        for cell in self.cells:
            check_cell(cell)

    def _in_state_order(self, items: Sequence[Any]) -> tuple[Any, ...]:
        return tuple(reversed(items) if self.reverse_state_order else items)

    @property
    def state_size(self) -> Any:
        return self._in_state_order([cell.state_size for cell in self.cells])

    @property
    def output_size(self) -> Any:
        return output_size_of(self.cells[-1])

    def get_initial_state(self, inputs: Any = None, batch_size: Any = None, dtype: Any = None) -> Any:
        return self._in_state_order([initial_states(cell, inputs, batch_size, dtype) for cell in self.cells])

    def build(self, input_shape: Any) -> None:
        shape = tuple(sizes_in(input_shape[0] if isinstance(input_shape, list) else input_shape))
        for cell in self.cells:
            build_cell(cell, shape, self.dtype)
            shape = (shape[0], *TensorShape(output_size_of(cell)).as_list())
        self.built = True

    def call(self, inputs: Any, states: Any, constants: Any = None, **kwargs: Any) -> Any:
        given, found = self._in_state_order(nest.pack_sequence_as(self.state_size, nest.flatten(states))), []
        for cell, own in zip(self.cells, given, strict=True):
            inputs, own = call_cell(cell, inputs, own, constants=constants, **kwargs)
            found.append(own)
        return inputs, nest.pack_sequence_as(self.state_size, nest.flatten(self._in_state_order(found)))

    def get_config(self) -> dict[str, Any]:
        order = {"reverse_state_order": True} if self.reverse_state_order else {}
        return super().get_config() | {"cells": list(map(keras.layers.serialize, self.cells))} | order

    @classmethod
    def from_config(cls, config: Mapping[str, Any], custom_objects: Any = None) -> Self:
        return cls(**{**config, "cells": [keras.layers.deserialize(cell, custom_objects) for cell in config["cells"]]})
