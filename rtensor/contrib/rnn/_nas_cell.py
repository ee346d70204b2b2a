"""`tf.contrib.rnn.NASCell`."""

from __future__ import annotations

from typing import Any

from rtensor._engine.ops.activations import relu
from rtensor._engine.ops.bias import bias_add
from rtensor._engine.ops.elementary import sigmoid, tanh
from rtensor._engine.ops.joining import split
from rtensor._engine.ops.products import matmul
from rtensor.layers.arguments import ZEROS
from rtensor.layers.input_spec import known_size
from rtensor.nn.cell_base import LayerRNNCell, LSTMStateTuple

_BRANCHES = 8


class NASCell(LayerRNNCell):
    """The cell that an architecture search found (Zoph and Le, 2017). Its state is like an LSTM's."""

    def __init__(
        self, num_units: int, num_proj: int | None = None, use_bias: bool = False, reuse: Any = None, **kwargs: Any
    ) -> None:
        super().__init__(_reuse=reuse, **kwargs)
        self._num_units, self._num_proj, self._use_bias = num_units, num_proj, use_bias

    @property
    def state_size(self) -> Any:
        return LSTMStateTuple(self._num_units, self.output_size)

    @property
    def output_size(self) -> Any:
        return self._num_proj or self._num_units

    def build(self, inputs_shape: Any) -> None:
        width = _BRANCHES * self._num_units
        self.recurrent_kernel = self.add_weight("recurrent_kernel", [self.output_size, width])
        self.kernel = self.add_weight("kernel", [known_size(inputs_shape, 1, self.name), width])
        if self._use_bias:
            self.bias = self.add_weight("bias", [width], initializer=ZEROS)
        if self._num_proj:
            self.projection_weights = self.add_weight("projection_weights", [self._num_units, self._num_proj])

    def call(self, inputs: Any, state: Any) -> Any:  # type: ignore[override]
        memory, output = state
        recalled, seen = matmul(output, self.recurrent_kernel), matmul(inputs, self.kernel)
        h = split(bias_add(recalled, self.bias) if self._use_bias else recalled, _BRANCHES, 1)
        x = split(seen, _BRANCHES, 1)
        added = tanh(sigmoid(x[0] + h[0]) * relu(x[1] + h[1]))
        kept = tanh(sigmoid(x[2] + h[2]) + relu(x[3] * h[3]))
        product = tanh(tanh(x[4] + h[4]) * sigmoid(x[5] + h[5]))
        total = sigmoid(tanh(x[6] + h[6]) + sigmoid(x[7] + h[7]))
        memory = tanh(added + memory) * kept
        output = tanh(memory * tanh(product + total))
        output = matmul(output, self.projection_weights) if self._num_proj else output
        return output, LSTMStateTuple(memory, output)
