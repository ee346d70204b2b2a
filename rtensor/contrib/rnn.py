"""`tf.contrib.rnn`: the cells of `tf.nn.rnn_cell`, and some more."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from rtensor import nest
from rtensor.contrib._nas_cell import NASCell
from rtensor.contrib.layers._normalization import layer_norm
from rtensor.core.missing import missing_name
from rtensor.core.tensor import Tensor
from rtensor.layers._arguments import ZEROS
from rtensor.layers._input_spec import known_size
from rtensor.nn._cell_base import LayerRNNCell, Wrapper
from rtensor.nn._dense import bias_add
from rtensor.nn._dropout import dropout
from rtensor.nn._embedding import embedding_lookup
from rtensor.nn._recurrence import bidirectional_dynamic_rnn, static_bidirectional_rnn, static_rnn
from rtensor.nn.rnn_cell import (
    BasicLSTMCell,
    BasicRNNCell,
    DeviceWrapper,
    DropoutWrapper,
    GRUCell,
    LSTMCell,
    LSTMStateTuple,
    MultiRNNCell,
    ResidualWrapper,
    RNNCell,
)
from rtensor.ops import initializers, joining, shapes
from rtensor.ops.elementary import sigmoid, tanh
from rtensor.ops.products import matmul
from rtensor.ops.variable_scopes import get_variable, get_variable_scope, variable_scope

__all__ = [
    "BasicLSTMCell", "BasicRNNCell", "DeviceWrapper", "DropoutWrapper", "EmbeddingWrapper", "GRUCell",
    "InputProjectionWrapper", "LSTMBlockCell", "LSTMCell", "LSTMStateTuple", "LayerNormBasicLSTMCell", "LayerRNNCell",
    "MultiRNNCell", "NASCell", "OutputProjectionWrapper", "RNNCell", "ResidualWrapper",
    "stack_bidirectional_dynamic_rnn", "stack_bidirectional_rnn", "static_bidirectional_rnn", "static_rnn",
]  # fmt: skip

__getattr__ = missing_name(__name__)


def _linear(parts: Sequence[Tensor], size: int, has_bias: bool = True) -> Tensor:
    """The parts side by side, through a `kernel` and a `bias` of the open variable scope."""
    width = sum(known_size(part.shape.with_rank(2), 1, get_variable_scope().name) for part in parts)
    kernel = get_variable("kernel", [width, size], parts[0].dtype)
    bias = get_variable("bias", [size], parts[0].dtype, ZEROS) if has_bias else None
    product = matmul(joining.concat(parts, 1) if len(parts) > 1 else parts[0], kernel)
    return product if bias is None else bias_add(product, bias)


class EmbeddingWrapper(Wrapper):
    """A cell that takes ids, and gives their rows of a learnt table to another."""

    def __init__(
        self, cell: Any, embedding_classes: int, embedding_size: int, initializer: Any = None, reuse: Any = None
    ) -> None:
        super().__init__(cell, _reuse=reuse)
        if min(embedding_classes, embedding_size) < 1:
            raise ValueError(f"An embedding needs positive sizes, not {embedding_classes} and {embedding_size}.")
        self._shape, self._initializer = [embedding_classes, embedding_size], initializer

    def call(self, inputs: Any, state: Any) -> Any:  # type: ignore[override]
        limit = math.sqrt(3)  # for a variance of 1
        initializer = self._initializer or get_variable_scope().initializer or initializers.RandomUniform(-limit, limit)
        table = get_variable("embedding", self._shape, nest.flatten(state)[0].dtype, initializer)
        return self.cell(embedding_lookup(table, shapes.reshape(inputs, [-1])), state)


class _Projection(Wrapper):
    def __init__(self, cell: Any, size: int, activation: Any, reuse: Any) -> None:
        super().__init__(cell, _reuse=reuse)
        if size < 1:
            raise ValueError(f"A projection needs a positive size, not {size}.")
        self._size, self._activation = size, activation or (lambda x: x)

    def _project(self, x: Any) -> Any:
        return self._activation(_linear(nest.flatten(x), self._size))


class InputProjectionWrapper(_Projection):
    """A dense layer before a cell. `input_size` is only a hint."""

    def __init__(
        self, cell: Any, num_proj: int, activation: Any = None, input_size: Any = None, reuse: Any = None
    ) -> None:
        super().__init__(cell, num_proj, activation, reuse)

    def call(self, inputs: Any, state: Any) -> Any:  # type: ignore[override]
        return self.cell(self._project(inputs), state)


class OutputProjectionWrapper(_Projection):
    """A dense layer after a cell."""

    def __init__(self, cell: Any, output_size: int, activation: Any = None, reuse: Any = None) -> None:
        super().__init__(cell, output_size, activation, reuse)

    @property
    def output_size(self) -> Any:
        return self._size

    def call(self, inputs: Any, state: Any) -> Any:  # type: ignore[override]
        output, state = self.cell(inputs, state)
        return self._project(output), state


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
        product = _linear([joined], size, has_bias=False)
        gates = joining.split(
            product if self._starts else bias_add(product, get_variable("bias", [size], joined.dtype)), 4, 1
        )
        admit, candidate, keep, show = map(self._normalize, gates, ("input", "transform", "forget", "output"))
        candidate = dropout(self._activation(candidate), self._keep_prob, seed=self._seed)
        memory = self._normalize(memory * sigmoid(keep + self._forget_bias) + sigmoid(admit) * candidate, "state")
        output = self._activation(memory) * sigmoid(show)
        return output, LSTMStateTuple(memory, output)


def _stack(
    run: Callable[..., Any], inputs: Any, cells: list[Any], states: list[Any], scope: Any
) -> tuple[Any, Any, Any]:
    """`run` takes the inputs, two cells and two first states. It gives the outputs and two last states."""
    if not cells[0]:
        raise ValueError("A stack needs at least one pair of cells.")
    lasts = []
    with variable_scope(scope or "stack_bidirectional_rnn"):
        for number, layer in enumerate(
            zip(*cells, *(given or [None] * len(cells[0]) for given in states), strict=True)
        ):
            with variable_scope(f"cell_{number}"):
                inputs, *last = run(inputs, *layer)
            lasts.append(last)
    forward, backward = zip(*lasts, strict=True)
    return inputs, forward, backward


def stack_bidirectional_rnn(
    cells_fw: Any,
    cells_bw: Any,
    inputs: Any,
    initial_states_fw: Any = None,
    initial_states_bw: Any = None,
    dtype: Any = None,
    sequence_length: Any = None,
    scope: Any = None,
) -> tuple[Any, Any, Any]:
    """Layers of `static_bidirectional_rnn`: the top one's outputs, and every layer's last states each way."""

    def run(steps: Any, cell_fw: Any, cell_bw: Any, state_fw: Any, state_bw: Any) -> Any:
        own = get_variable_scope()
        return static_bidirectional_rnn(cell_fw, cell_bw, steps, state_fw, state_bw, dtype, sequence_length, own)

    return _stack(run, inputs, [cells_fw, cells_bw], [initial_states_fw, initial_states_bw], scope)


def stack_bidirectional_dynamic_rnn(
    cells_fw: Any,
    cells_bw: Any,
    inputs: Any,
    initial_states_fw: Any = None,
    initial_states_bw: Any = None,
    dtype: Any = None,
    sequence_length: Any = None,
    parallel_iterations: int | None = None,
    time_major: bool = False,
    scope: Any = None,
    swap_memory: bool = False,
) -> tuple[Any, Any, Any]:
    """Layers of `bidirectional_dynamic_rnn`, each of which takes the two outputs of the one before, side by side."""

    def run(x: Any, cell_fw: Any, cell_bw: Any, state_fw: Any, state_bw: Any) -> Any:
        options = dtype, parallel_iterations, swap_memory, time_major
        outputs, states = bidirectional_dynamic_rnn(cell_fw, cell_bw, x, sequence_length, state_fw, state_bw, *options)
        return joining.concat(outputs, 2), *states

    return _stack(run, inputs, [cells_fw, cells_bw], [initial_states_fw, initial_states_bw], scope)
