"""The plain, GRU and LSTM cells. Each multiplies the input and the state, side by side, by one kernel."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core import dtypes
from rtensor._engine.core.errors import reject_unsupported
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import as_int
from rtensor._engine.ops import constants, joining, slicing
from rtensor._engine.ops.arithmetic import add, multiply
from rtensor._engine.ops.bias import bias_add
from rtensor._engine.ops.elementary import sigmoid, tanh
from rtensor._engine.ops.products import matmul
from rtensor._engine.variables.initializers import Constant
from rtensor.keras import activations, initializers
from rtensor.layers.arguments import ZEROS
from rtensor.layers.input_spec import InputSpec, known_size
from rtensor.nn.cell_base import LayerRNNCell, LSTMStateTuple
from rtensor.nn.gates import clipped, gru_step, lstm_step, next_memory


class _Cell(LayerRNNCell):
    #: The further arguments that a config has. Each is in an attribute of that name, after an underscore.
    _arguments: tuple[str, ...] = ()

    def __init__(self, num_units: int, activation: Any, reuse: Any, name: Any, dtype: Any, **kwargs: Any) -> None:
        super().__init__(_reuse=reuse, name=name, dtype=dtype, **kwargs)
        self._num_units, self._activation = as_int(num_units), activations.get(activation or tanh)
        self.input_spec = InputSpec(ndim=2)

    @property
    def state_size(self) -> Any:
        return self._num_units

    @property
    def output_size(self) -> Any:
        return self._num_units

    def get_config(self) -> dict[str, Any]:
        config = {key: getattr(self, f"_{key}", None) for key in ("num_units", "reuse", *self._arguments)}
        config |= {key: initializers.serialize(value) for key, value in config.items() if key.endswith("initializer")}
        return super().get_config() | config | {"activation": activations.serialize(self._activation)}

    def build(self, input_shape: Any) -> None:
        dtype = dtypes.as_dtype(self.dtype or dtypes.float32)
        if not (dtype.is_floating or dtype.is_complex):
            raise ValueError(f"The cell {self.name} needs inputs of a float type, not {dtype.name}. Use tf.cast.")
        self._add_weights(known_size(input_shape, -1, self.name) + self.output_size)
        self.built = True

    def _add_weights(self, width: int) -> None:
        """`width` is that of an input and an output together."""
        self._kernel, self._bias = self._add_affine(width, 1)

    def _add_affine(self, width: int, gates: int, prefix: str = "", kernel: Any = None, bias: Any = ZEROS) -> list[Any]:
        size = gates * self._num_units
        return [
            self.add_variable(f"{prefix}kernel", shape=[width, size], initializer=kernel),
            self.add_variable(f"{prefix}bias", shape=[size], initializer=bias),
        ]


def _affine(inputs: Any, state: Any, kernel: Any, bias: Any) -> Tensor:
    return bias_add(matmul(joining.concat([inputs, state], 1), kernel), bias)


class BasicRNNCell(_Cell):
    """`activation([input, state] @ kernel + bias)` is the output and the next state."""

    def __init__(
        self,
        num_units: int,
        activation: Any = None,
        reuse: Any = None,
        name: str | None = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(num_units, activation, reuse, name, dtype, **kwargs)

    def call(self, inputs: Any, state: Any) -> Any:  # type: ignore[override]
        output = self._activation(_affine(inputs, state, self._kernel, self._bias))
        return output, output


class GRUCell(_Cell):
    """A gated recurrent unit (Cho et al., 2014). The biases of its gates start at 1."""

    _arguments = "kernel_initializer", "bias_initializer"

    def __init__(
        self,
        num_units: int,
        activation: Any = None,
        reuse: Any = None,
        kernel_initializer: Any = None,
        bias_initializer: Any = None,
        name: str | None = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(num_units, activation, reuse, name, dtype, **kwargs)
        self._kernel_initializer, self._bias_initializer = map(initializers.get, (kernel_initializer, bias_initializer))

    def _add_weights(self, width: int) -> None:
        kernel, bias = self._kernel_initializer, self._bias_initializer
        self._gates = self._add_affine(width, 2, "gates/", kernel, bias or Constant(1.0))
        self._candidate = self._add_affine(width, 1, "candidate/", kernel, bias or ZEROS)

    def call(self, inputs: Any, state: Any) -> Any:  # type: ignore[override]
        reset, keep = joining.split(sigmoid(_affine(inputs, state, *self._gates)), 2, 1)
        output = gru_step(state, keep, _affine(inputs, reset * state, *self._candidate), self._activation)
        return output, output


class _LSTM(_Cell):
    """The gates lie in the order input, candidate, forget, output. The forget bias is not stored."""

    _arguments: tuple[str, ...] = "forget_bias", "state_is_tuple"
    _state_is_tuple: bool

    @property
    def state_size(self) -> Any:
        sizes = LSTMStateTuple(self._num_units, self.output_size)
        return sizes if self._state_is_tuple else sum(sizes)

    def _result(self, memory: Tensor, output: Tensor) -> Any:
        return output, LSTMStateTuple(memory, output) if self._state_is_tuple else joining.concat([memory, output], 1)


class BasicLSTMCell(_LSTM):
    """A long short-term memory without peepholes, clipping or projection."""

    def __init__(
        self,
        num_units: int,
        forget_bias: float = 1.0,
        state_is_tuple: bool = True,
        activation: Any = None,
        reuse: Any = None,
        name: str | None = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(num_units, activation, reuse, name, dtype, **kwargs)
        self._forget_bias, self._state_is_tuple = forget_bias, state_is_tuple

    def _add_weights(self, width: int) -> None:
        self._kernel, self._bias = self._add_affine(width, 4)

    def call(self, inputs: Any, state: Any) -> Any:  # type: ignore[override]
        axis = constants.constant(1)
        memory, output = state if self._state_is_tuple else joining.split(state, 2, axis)
        admit, candidate, keep, show = joining.split(_affine(inputs, output, self._kernel, self._bias), 4, axis)
        logits = admit, add(keep, constants.constant(self._forget_bias, keep.dtype)), candidate
        memory = next_memory(memory, logits, self._activation, lambda _, total: sigmoid(total), multiply, add)
        return self._result(memory, multiply(self._activation(memory), sigmoid(show)))


class LSTMCell(_LSTM):
    """A long short-term memory whose gates may see the memory, and whose output may be projected (Sak et al., 2014)."""

    _arguments = (
        "use_peepholes", "cell_clip", "initializer", "num_proj", "proj_clip", "num_unit_shards", "num_proj_shards",
        *_LSTM._arguments,
    )  # fmt: skip
    _peephole_order = "fio"

    def __init__(
        self,
        num_units: int,
        use_peepholes: bool = False,
        cell_clip: float | None = None,
        initializer: Any = None,
        num_proj: int | None = None,
        proj_clip: float | None = None,
        num_unit_shards: int | None = None,
        num_proj_shards: int | None = None,
        forget_bias: float = 1.0,
        state_is_tuple: bool = True,
        activation: Any = None,
        reuse: Any = None,
        name: str | None = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        reject_unsupported("LSTMCell", num_unit_shards=num_unit_shards, num_proj_shards=num_proj_shards)
        super().__init__(num_units, activation, reuse, name, dtype, **kwargs)
        self._forget_bias, self._state_is_tuple = forget_bias, state_is_tuple
        self._initializer = initializers.get(initializer)
        self._use_peepholes, self._num_proj = use_peepholes, num_proj
        self._cell_clip, self._proj_clip = cell_clip, proj_clip

    @property
    def output_size(self) -> Any:
        return self._num_proj or self._num_units

    def _add_weights(self, width: int) -> None:
        units, initializer = self._num_units, self._initializer
        self._kernel, self._bias = self._add_affine(width, 4, kernel=initializer)
        gates = self._peephole_order if self._use_peepholes else ""
        self._peepholes = {
            gate: self.add_variable(f"w_{gate}_diag", shape=[units], initializer=initializer) for gate in gates
        }
        if self._num_proj:
            self._proj_kernel = self.add_variable(
                "projection/kernel", shape=[units, self._num_proj], initializer=initializer
            )

    def call(self, inputs: Any, state: Any) -> Any:  # type: ignore[override]
        if not self._state_is_tuple:
            parts = (0, self._num_units), (self._num_units, self.output_size)
            state = [slicing.slice(state, [0, start], [-1, size]) for start, size in parts]
        memory, output = state
        admit, candidate, keep, show = joining.split(_affine(inputs, output, self._kernel, self._bias), 4, 1)
        logits = admit, keep + self._forget_bias, candidate, show
        memory, output = lstm_step(memory, logits, self._activation, sigmoid, self._peepholes, self._cell_clip)
        if self._num_proj:
            output = clipped(matmul(output, self._proj_kernel), self._proj_clip)
        return self._result(memory, output)
