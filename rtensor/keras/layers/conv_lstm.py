"""The LSTM over sequences of images."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core.shape import TensorShape
from rtensor._engine.ops import constants
from rtensor.keras import backend
from rtensor.keras.backend.shapes import sizes_of
from rtensor.keras.layers.cells import LSTMCell
from rtensor.keras.layers.recurrent import WithOwnCell
from rtensor.layers.arguments import as_sizes, one_of
from rtensor.layers.input_spec import after_windows, known_size


class ConvLSTM2DCell(LSTMCell):
    """An `LSTMCell` whose products are convolutions (Shi et al., 2015)."""

    def __init__(
        self,
        filters: int,
        kernel_size: Any,
        strides: Any = (1, 1),
        padding: str = "valid",
        data_format: str | None = None,
        dilation_rate: Any = (1, 1),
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
        **kwargs: Any,
    ) -> None:
        self._configure(locals())

    def _set_up(self) -> None:
        self.units = self.filters
        super()._set_up()
        for key in ("kernel_size", "strides", "dilation_rate"):
            setattr(self, key, as_sizes(getattr(self, key), 2, key))
        self.padding: str = one_of("padding", self.padding, "valid", "same")
        self._channel_axis = -1 if self.data_format == "channels_last" else -3

    def build(self, input_shape: Any) -> None:
        channels, size = known_size(input_shape, self._channel_axis, self.name), 4 * self.units
        self.kernel = self._add("kernel", (*self.kernel_size, channels, size))
        self.recurrent_kernel = self._add("recurrent_kernel", (*self.kernel_size, self.units, size))
        self.bias = self._add_bias(size) if self.use_bias else None
        self.built = True

    def _input_product(self, x: Any, kernel: Any) -> Any:
        sizes = sizes_of(x)
        images = backend.reshape(x, [-1, *sizes[-3:]])
        found = backend.conv2d(images, kernel, self.strides, self.padding, self.data_format, self.dilation_rate)
        return backend.reshape(found, [*sizes[:-3], *sizes_of(found)[1:]])

    def _recurrent_product(self, x: Any, kernel: Any) -> Any:
        return backend.conv2d(x, kernel, padding="same", data_format=self.data_format)

    def _input_bias(self) -> Any:
        return self.bias if self._channel_axis == -1 else self.bias[:, None, None]


class ConvLSTM2D(WithOwnCell, cell=ConvLSTM2DCell):
    """An `RNN` of a `ConvLSTM2DCell`."""

    _input_rank = 5

    def __init__(
        self,
        filters: int,
        kernel_size: Any,
        strides: Any = (1, 1),
        padding: str = "valid",
        data_format: str | None = None,
        dilation_rate: Any = (1, 1),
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
        return_sequences: bool = False,
        go_backwards: bool = False,
        stateful: bool = False,
        dropout: float = 0.0,
        recurrent_dropout: float = 0.0,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())

    def _output_shapes(self, step_shape: tuple[Any, ...]) -> list[TensorShape]:
        return [after_windows(self.cell, step_shape, self.kernel_size, self.dilation_rate, self.cell.units)]

    def _state_shapes(self, step_shape: tuple[Any, ...]) -> list[Any]:
        return self._output_shapes(step_shape) * 2

    def get_initial_state(self, inputs: Any) -> list[Any]:
        first = inputs[0] if self.time_major else inputs[:, 0]
        sizes = sizes_of(self.cell._input_product(first, self.cell.kernel))
        sizes[self.cell._channel_axis] = self.cell.units
        return [constants.zeros(sizes, inputs.dtype)] * 2
