"""The recurrent layers that make their own cell."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

from rtensor.keras import regularizers
from rtensor.keras.layers._base import named_arguments
from rtensor.keras.layers.cells import GatedCell, GRUCell, LSTMCell, SimpleRNNCell
from rtensor.keras.layers.rnn import RNN
from rtensor.layers.input_spec import InputSpec


class WithOwnCell(RNN):
    """The arguments that the cell takes go to it, and are properties of the layer too."""

    _cell_class: type[GatedCell]
    _input_rank = 3

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    def __init_subclass__(cls, cell: type[GatedCell] | None = None) -> None:
        if cell is not None:
            cls._cell_class = cell
            for name in inspect.signature(cell).parameters.keys() - {"kwargs"}:
                setattr(cls, name, property(lambda self, name=name: getattr(self.cell, name)))  # type: ignore[misc]

    def _configure(self, arguments: Mapping[str, Any], **fixed: Any) -> None:
        given, taken = named_arguments(arguments), inspect.signature(self._cell_class).parameters
        general = {key: value for key, value in arguments["kwargs"].items() if key != "implementation"}
        self._cell_keys = [key for key in given if key in taken]
        own = {key: given.pop(key) for key in self._cell_keys}
        RNN.__init__(self, self._cell_class(**own, **fixed, dtype=general.get("dtype")), **given, **general)
        self.input_spec = [InputSpec(ndim=self._input_rank)]

    def call(self, inputs: Any, mask: Any = None, training: Any = None, initial_state: Any = None) -> Any:
        return super().call(inputs, mask, training, initial_state)

    def _cell_config(self) -> dict[str, Any]:
        penalty = {"activity_regularizer": regularizers.serialize(self.activity_regularizer)}
        return dict(self.cell._arguments(*self._cell_keys) | penalty)

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Self:
        return cls(**config)


class SimpleRNN(WithOwnCell, cell=SimpleRNNCell):
    """An `RNN` of a `SimpleRNNCell`."""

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
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        recurrent_constraint: Any = None,
        bias_constraint: Any = None,
        dropout: float = 0.0,
        recurrent_dropout: float = 0.0,
        return_sequences: bool = False,
        return_state: bool = False,
        go_backwards: bool = False,
        stateful: bool = False,
        unroll: bool = False,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())


class GRU(WithOwnCell, cell=GRUCell):
    """An `RNN` of a `GRUCell`."""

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
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        recurrent_constraint: Any = None,
        bias_constraint: Any = None,
        dropout: float = 0.0,
        recurrent_dropout: float = 0.0,
        implementation: int = 1,
        return_sequences: bool = False,
        return_state: bool = False,
        go_backwards: bool = False,
        stateful: bool = False,
        unroll: bool = False,
        reset_after: bool = False,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())


class LSTM(WithOwnCell, cell=LSTMCell):
    """An `RNN` of an `LSTMCell`."""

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
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        recurrent_constraint: Any = None,
        bias_constraint: Any = None,
        dropout: float = 0.0,
        recurrent_dropout: float = 0.0,
        implementation: int = 1,
        return_sequences: bool = False,
        return_state: bool = False,
        go_backwards: bool = False,
        stateful: bool = False,
        unroll: bool = False,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())
