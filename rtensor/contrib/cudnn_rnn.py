"""`tf.contrib.cudnn_rnn`: cuDNN's recurrent layers, and the cells that match them. All run on any device.

TensorFlow keeps a layer's weights in one opaque variable, and saves them as those of the cells. Here the layer has the
cells' variables, so checkpoints go both ways.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

from rtensor import nn
from rtensor._engine.core import dtypes
from rtensor._engine.core.errors import reject_unsupported
from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.core.shape import TensorShape
from rtensor._engine.core.values import as_int, one_of
from rtensor._engine.ops import constants, joining, shapes
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.sequences import sequence_mask
from rtensor._engine.variables.initializers import Constant, GlorotUniform
from rtensor.contrib.rnn import GRUCell, LSTMBlockCell
from rtensor.keras import layers as keras_layers
from rtensor.layers import InputSpec, Layer
from rtensor.layers.arguments import ZEROS
from rtensor.layers.flags import choose
from rtensor.layers.input_spec import known_size
from rtensor.nn.gates import gru_step

__all__ = ["CudnnCompatibleGRUCell", "CudnnCompatibleLSTMCell", "CudnnGRU", "CudnnLSTM", "CudnnRNNRelu", "CudnnRNNTanh"]


class CudnnCompatibleLSTMCell(LSTMBlockCell):
    """An LSTM without a forget bias."""

    def __init__(self, num_units: int, reuse: Any = None) -> None:
        super().__init__(num_units, 0.0, reuse=reuse, name="cudnn_compatible_lstm_cell")


class CudnnCompatibleGRUCell(GRUCell):
    """A GRU whose reset gate acts after the product with the state."""

    def __init__(self, num_units: int, reuse: Any = None, kernel_initializer: Any = None) -> None:
        super().__init__(num_units, reuse=reuse, kernel_initializer=kernel_initializer)

    def _add_weights(self, width: int) -> None:
        units, start = self._num_units, self._kernel_initializer
        self._gates = self._add_affine(width, 2, "gates/", start, Constant(1.0))
        rows = {"candidate/input_projection": width - units, "candidate/hidden_projection": units}
        kernels = [self.add_variable(f"{part}/kernel", shape=[rows[part], units], initializer=start) for part in rows]
        biases = [self.add_variable(f"{part}/bias", shape=[units], initializer=ZEROS) for part in rows]
        self._of_input, self._of_state = zip(kernels, biases, strict=True)

    def call(self, inputs: Any, state: Any) -> Any:  # type: ignore[override]
        reset, keep = joining.split(nn.sigmoid(nn.xw_plus_b(joining.concat([inputs, state], 1), *self._gates)), 2, 1)
        logits = nn.xw_plus_b(inputs, *self._of_input) + reset * nn.xw_plus_b(state, *self._of_state)
        output = gru_step(state, keep, logits, self._activation)
        return output, output


def _reordered(x: Any, order: Sequence[int]) -> Any:
    blocks = joining.split(x, len(order), -1)
    return joining.concat([blocks[index] for index in order], -1)


class _Stack(Layer):
    """`num_layers` recurrent layers, with dropout between them. A state is [layers * directions, batch, units]."""

    rnn_mode: str
    _cell_name: str
    _state_count = 1

    def __init__(
        self,
        num_layers: int,
        num_units: int,
        input_mode: str = "linear_input",
        direction: str = "unidirectional",
        dropout: float = 0.0,
        seed: int | None = None,
        dtype: Any = dtypes.float32,
        kernel_initializer: Any = None,
        bias_initializer: Any = None,
        name: str | None = None,
    ) -> None:
        reject_unsupported(type(self).__name__, input_mode=None if input_mode == "linear_input" else input_mode)
        super().__init__(dtype=dtype, name=name)
        self.num_layers, self.num_units, self.input_mode = as_int(num_layers), as_int(num_units), input_mode
        self.direction = one_of("direction", direction, "unidirectional", "bidirectional")
        self.num_dirs, self._dropout, self._seed = 1 + (direction == "bidirectional"), dropout, seed
        self._kernel_start, self._bias_start = kernel_initializer or GlorotUniform(seed), bias_initializer or ZEROS

    def state_shape(self, batch_size: Any) -> tuple[list[Any], ...]:
        """That of the outputs' state, and for an LSTM that of the memories too."""
        return tuple([self.num_layers * self.num_dirs, batch_size, self.num_units] for _ in range(self._state_count))

    def build(self, input_shape: Any) -> None:
        TensorShape(input_shape).assert_has_rank(3)
        self.input_size = width = known_size(input_shape, -1, self.name)
        self.input_spec, self._cell_weights = InputSpec(ndim=3, axes={-1: width}), []
        for depth in range(self.num_layers):
            both = [f"stack_bidirectional_rnn/cell_{depth}/bidirectional_rnn/{way}" for way in ("fw", "bw")]
            paths = both if self.num_dirs == 2 else [f"rnn/multi_rnn_cell/cell_{depth}"]
            self._cell_weights += [self._add_cell(f"{path}/{self._cell_name}", width) for path in paths]
            width = self.num_units * self.num_dirs
        self.built = True

    def _add_affine(self, path: str, widths: Sequence[int], gates: int) -> list[Any]:
        """A kernel and a bias. As in cuDNN, each gate starts with a matrix and a bias for each of the `widths`."""
        units = self.num_units

        def kernel(shape: Any, dtype: Any, partition_info: Any = None) -> Any:
            rows = ([self._kernel_start([units, width], dtype=dtype) for _ in range(gates)] for width in widths)
            return shapes.transpose(joining.concat([joining.concat(blocks, 0) for blocks in rows], 1))

        def bias(shape: Any, dtype: Any, partition_info: Any = None) -> Any:
            return joining.concat(
                [sum(self._bias_start([units], dtype=dtype) for _ in widths) for _ in range(gates)], 0
            )

        return [
            self.add_weight(f"{path}/kernel", [sum(widths), gates * units], initializer=kernel),
            self.add_weight(f"{path}/bias", [gates * units], initializer=bias),
        ]

    def _add_cell(self, path: str, width: int) -> list[Any]:
        return self._add_affine(path, [width, self.num_units], 1)

    def _keras_cell(self, *weights: Any) -> Any:
        return self._lend(keras_layers.SimpleRNNCell, *weights, activation=self.rnn_mode.removeprefix("rnn_"))

    def _lend(self, kind: Any, kernel: Any, bias: Any, **options: Any) -> Any:
        """A cell of Keras's that computes with these tensors. The rows of `kernel` are for the input and the state."""
        cell = kind(self.num_units, name="cell", **options)
        cell.kernel, cell.recurrent_kernel = joining.split(kernel, [-1, self.num_units])
        cell.bias, cell.built = bias, True
        return cell

    def call(  # type: ignore[override]
        self,
        inputs: Any,
        initial_state: Any = None,
        sequence_lengths: Any = None,
        time_major: bool = True,
        training: Any = True,
    ) -> Any:
        if not isinstance(initial_state, tuple | None):
            raise TypeError(f"The initial_state of {self.name} must be a tuple, not {type(initial_state).__name__}.")
        x = convert(inputs) if time_major else shapes.transpose(inputs, [1, 0, 2])
        steps, batch = shapes.shape(x)[0], shapes.shape(x)[1]
        mask = None if sequence_lengths is None else shapes.transpose(sequence_mask(sequence_lengths, steps))
        if initial_state is None:
            starts = [constants.zeros(shape, x.dtype) for shape in self.state_shape(batch)]
        else:
            starts = [convert(state) if time_major else shapes.transpose(state, [1, 0, 2]) for state in initial_state]
        ends = []
        for depth in range(self.num_layers):
            if depth and self._dropout:
                drop = functools.partial(nn.dropout, x, rate=self._dropout, seed=self._seed and self._seed + depth)
                x = choose(training, drop, functools.partial(convert, x))
            sides = []
            for is_backward in range(self.num_dirs):
                index = depth * self.num_dirs + is_backward
                cell, options = self._keras_cell(*self._cell_weights[index]), {"zero_output_for_mask": True}
                loop = keras_layers.RNN(cell, True, True, bool(is_backward), time_major=True, name="loop", **options)
                outputs, *states = loop.call(x, mask, False, [start[index] for start in starts])
                sides.append(shapes.reverse(outputs, [0]) if is_backward else outputs)
                ends.append(states)
            x = joining.concat(sides, -1)
        states = [joining.stack(parts, 0 if time_major else 1) for parts in zip(*ends, strict=True)]
        return x if time_major else shapes.transpose(x, [1, 0, 2]), tuple(states)


class CudnnRNNTanh(_Stack):
    """A stack of `BasicRNNCell`s."""

    rnn_mode, _cell_name = "rnn_tanh", "basic_rnn_cell"


class CudnnRNNRelu(_Stack):
    """A stack of `BasicRNNCell`s with `relu`."""

    rnn_mode, _cell_name = "rnn_relu", "basic_rnn_cell"


class CudnnLSTM(_Stack):
    """A stack of `CudnnCompatibleLSTMCell`s. Its state is the outputs and the memories."""

    rnn_mode, _cell_name, _state_count = "lstm", "cudnn_compatible_lstm_cell", 2

    def _add_cell(self, path: str, width: int) -> list[Any]:
        return self._add_affine(path, [width, self.num_units], 4)

    def _keras_cell(self, *weights: Any) -> Any:
        kernel, bias = (_reordered(x, [0, 2, 1, 3]) for x in weights)
        return self._lend(keras_layers.LSTMCell, kernel, bias, recurrent_activation="sigmoid")


class CudnnGRU(_Stack):
    """A stack of `CudnnCompatibleGRUCell`s."""

    rnn_mode, _cell_name = "gru", "cudnn_compatible_gru_cell"

    def _add_cell(self, path: str, width: int) -> list[Any]:
        return [
            *self._add_affine(f"{path}/gates", [width, self.num_units], 2),
            *self._add_affine(f"{path}/candidate/input_projection", [width], 1),
            *self._add_affine(f"{path}/candidate/hidden_projection", [self.num_units], 1),
        ]

    def _keras_cell(self, *weights: Any) -> Any:
        gates, gate_bias, of_input, input_bias, of_state, state_bias = weights
        gates, gate_bias = _reordered(gates, [1, 0]), _reordered(gate_bias, [1, 0])
        kernel = joining.concat([gates, joining.concat([of_input, of_state], 0)], 1)
        bias = [joining.concat(parts, 0) for parts in ([gate_bias, input_bias], [gate_bias * 0, state_bias])]
        return self._lend(keras_layers.GRUCell, kernel, bias, recurrent_activation="sigmoid", reset_after=True)


declare_names(__name__)
