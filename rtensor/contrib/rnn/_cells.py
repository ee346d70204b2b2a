"""Kinds of LSTM."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import joining
from rtensor._engine.ops.bias import bias_add
from rtensor._engine.ops.elementary import sigmoid, tanh
from rtensor._engine.variables import initializers
from rtensor._engine.variables.scopes import get_variable, variable_scope
from rtensor.contrib.layers import layer_norm
from rtensor.contrib.rnn.wrappers import linear
from rtensor.nn import dropout
from rtensor.nn.rnn_cell import (
    LSTMCell,
    LSTMStateTuple,
    RNNCell,
)


class LSTMBlockCell(LSTMCell):
    """An `LSTMCell`, which TensorFlow runs as one op."""

    _peephole_order = "ifo"

    def __init__(
        self,
        num_units: int,
        forget_bias: float = 1.0,
        cell_clip: float | None = None,
        use_peephole: bool = False,
        dtype: Any = None,
        reuse: Any = None,
        name: str = "lstm_cell",
    ) -> None:
        limit = cell_clip if cell_clip and cell_clip > 0 else None
        super().__init__(num_units, use_peephole, limit, forget_bias=forget_bias, reuse=reuse, name=name, dtype=dtype)


class LayerNormBasicLSTMCell(RNNCell):
    """An LSTM that normalises its gates and its memory (Ba et al., 2016), and may drop parts of the candidate."""

    def __init__(
        self,
        num_units: int,
        forget_bias: float = 1.0,
        input_size: Any = None,
        activation: Any = tanh,
        layer_norm: bool = True,
        norm_gain: float = 1.0,
        norm_shift: float = 0.0,
        dropout_keep_prob: Any = 1.0,
        dropout_prob_seed: int | None = None,
        reuse: Any = None,
    ) -> None:
        super().__init__(_reuse=reuse)
        self._num_units, self._forget_bias, self._activation = num_units, forget_bias, activation
        self._starts = {"gamma": norm_gain, "beta": norm_shift} if layer_norm else {}
        self._keep_prob, self._seed = dropout_keep_prob, dropout_prob_seed

    @property
    def state_size(self) -> Any:
        return LSTMStateTuple(self._num_units, self._num_units)

    @property
    def output_size(self) -> Any:
        return self._num_units

    def _normalize(self, x: Tensor, scope: str) -> Any:
        with variable_scope(scope):
            for name, start in self._starts.items():
                get_variable(name, [self._num_units], x.dtype, initializers.Constant(start))
        return layer_norm(x, reuse=True, scope=scope) if self._starts else x

    def call(self, inputs: Any, state: Any) -> Any:  # type: ignore[override]
        memory, output = state
        joined, size = joining.concat([inputs, output], 1), 4 * self._num_units
        product = linear([joined], size, has_bias=False)
        gates = joining.split(
            product if self._starts else bias_add(product, get_variable("bias", [size], joined.dtype)), 4, 1
        )
        admit, candidate, keep, show = map(self._normalize, gates, ("input", "transform", "forget", "output"))
        candidate = dropout(self._activation(candidate), self._keep_prob, seed=self._seed)
        memory = self._normalize(memory * sigmoid(keep + self._forget_bias) + sigmoid(admit) * candidate, "state")
        output = self._activation(memory) * sigmoid(show)
        return output, LSTMStateTuple(memory, output)
