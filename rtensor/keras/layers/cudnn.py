"""The layers whose weights have cuDNN's layout. They run on any device."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from typing import Any

from rtensor._engine.core.counting import advance
from rtensor.keras import backend
from rtensor.keras.layers.cells import GRUCell, LSTMCell, with_ones
from rtensor.keras.layers.recurrent import WithOwnCell
from rtensor.layers.input_spec import known_size


class _CuDNN(WithOwnCell):
    """The layer has the weights, and each call lends them to a copy of the cell in the usual layout."""

    _OPTIONS = "return_sequences", "return_state", "go_backwards", "stateful", "time_major"

    def _configure(self, arguments: Mapping[str, Any], **fixed: Any) -> None:
        super()._configure(arguments, **fixed)
        advance(1)  # TensorFlow makes a constant

    def _build_cell(self, step_shape: Any) -> None:
        size = self.cell._gates * self.units
        shapes = {"kernel": (known_size(step_shape, -1, self.name), size), "recurrent_kernel": (self.units, size)}
        for name, shape in (shapes | {"bias": (2 * size,)}).items():
            prefix = name.partition("_")[0]
            recipe = {key: getattr(self, f"{prefix}_{key}") for key in ("initializer", "regularizer", "constraint")}
            if name == "bias" and getattr(self.cell, "unit_forget_bias", False):
                recipe["initializer"] = with_ones(self.bias_initializer, 8, 5)
            setattr(self, name, self.add_weight(name, shape, **recipe))

    def get_losses_for(self, inputs: Any = None) -> list[Any]:
        return super().get_losses_for(inputs)

    def _in_usual_layout(self, kernel: Any) -> Any:
        """cuDNN reads the elements of a gate's block in order, as a matrix with a row for each unit."""
        rows, gates = backend.int_shape(kernel)[0], self.cell._gates
        blocks = backend.permute_dimensions(backend.reshape(kernel, [rows, gates, self.units]), [1, 0, 2])
        return backend.transpose(backend.reshape(blocks, [gates * self.units, rows]))

    def _cell_to_run(self) -> Any:
        cell, biases = copy.copy(self.cell), backend.reshape(self.bias, [2, -1])
        cell.kernel, cell.recurrent_kernel = map(self._in_usual_layout, (self.kernel, self.recurrent_kernel))
        cell.bias = biases if isinstance(cell, GRUCell) else backend.sum(biases, 0)
        return cell


class CuDNNGRU(_CuDNN, cell=GRUCell):
    """A `GRU` with `reset_after` and sigmoid gates."""

    def __init__(
        self,
        units: int,
        kernel_initializer: Any = "glorot_uniform",
        recurrent_initializer: Any = "orthogonal",
        bias_initializer: Any = "zeros",
        kernel_regularizer: Any = None,
        recurrent_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        recurrent_constraint: Any = None,
        bias_constraint: Any = None,
        return_sequences: bool = False,
        return_state: bool = False,
        go_backwards: bool = False,
        stateful: bool = False,
        **kwargs: Any,
    ) -> None:
        self._configure(locals(), recurrent_activation="sigmoid", reset_after=True)


class CuDNNLSTM(_CuDNN, cell=LSTMCell):
    """An `LSTM` with sigmoid gates and two biases."""

    def __init__(
        self,
        units: int,
        kernel_initializer: Any = "glorot_uniform",
        recurrent_initializer: Any = "orthogonal",
        bias_initializer: Any = "zeros",
        unit_forget_bias: bool = True,
        kernel_regularizer: Any = None,
        recurrent_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        recurrent_constraint: Any = None,
        bias_constraint: Any = None,
        return_sequences: bool = False,
        return_state: bool = False,
        go_backwards: bool = False,
        stateful: bool = False,
        **kwargs: Any,
    ) -> None:
        self._configure(locals(), recurrent_activation="sigmoid")
