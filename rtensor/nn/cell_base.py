"""What every recurrent cell is."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, Self

from rtensor._engine.core import dtypes, nest
from rtensor._engine.core.conversion import is_tensor_like
from rtensor._engine.core.counting import advance
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.shape import TensorShape
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import constants, joining, shapes
from rtensor._engine.ops.build import convert
from rtensor._engine.variables.scopes import get_variable_scope, variable_scope
from rtensor.keras.engine.tracking import has_weights
from rtensor.keras.utils import deserialize_keras_object
from rtensor.layers import Layer


class LSTMStateTuple(NamedTuple):
    """An LSTM's memory and its output."""

    c: Any
    h: Any

    @property
    def dtype(self) -> Any:
        if self.c.dtype != self.h.dtype:
            raise TypeError(f"The state's parts differ in dtype: {self.c.dtype.name} and {self.h.dtype.name}.")
        return self.c.dtype


def _as_sizes(sizes: Any) -> Tensor:
    if is_tensor_like(sizes):
        return shapes.expand_dims(sizes, 0) if convert(sizes)._dims == () else convert(sizes)
    if not (shape := TensorShape(sizes)).is_fully_defined():
        raise ValueError(f"A batch size or a cell's size must be known or a tensor, but one is {sizes!r}.")
    return constants.constant(shape.as_list(), dtypes.int32)


def batch_of_zeros(batch_size: Any, size: Any, dtype: Any) -> Tensor:
    return constants.zeros(joining.concat([_as_sizes(batch_size), _as_sizes(size)], 0), dtype)


def zero_state_tensors(state_size: Any, batch_size: Any, dtype: Any) -> Any:
    """A batch of zeros for each size in a nest."""

    def zeros(size: Any) -> Tensor:
        advance(2 + is_tensor_like(batch_size))  # TensorFlow converts the sizes twice
        return batch_of_zeros(batch_size, size, dtype)

    return nest.map_structure(zeros, state_size)


def check_cell(label: str, cell: Any) -> None:
    lacks = [name for name in ("output_size", "state_size", "zero_state", "__call__") if not hasattr(cell, name)]
    if lacks:
        raise TypeError(f"The argument {label!r} ({cell!r}) is not an RNNCell: it lacks {', '.join(lacks)}.")


class RNNCell(Layer):
    """A step from an input and a state to an output and the next state. Each has the batch as its first axis.

    A subclass defines `state_size`, `output_size` and `call`, which may use `tf.get_variable`.
    """

    @property
    def state_size(self) -> Any:
        """A size or a shape for each tensor of the state, nested as the state is."""
        raise NotImplementedError(f"{type(self).__name__} does not define state_size.")

    @property
    def output_size(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define output_size.")

    def build(self, _: Any) -> None:
        """A cell may leave its variables to `call`."""

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:
        def owned(getter: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
            variable = getter(*args, **kwargs)
            name = variable.name.rpartition(":")[0].removeprefix(f"{self.scope_name}/")
            return self._own(variable, getattr(variable, "trainable", True), name)

        with variable_scope(scope or get_variable_scope(), custom_getter=owned) as opened:
            return super().__call__(inputs, state, scope=opened if scope else None)

    def zero_state(self, batch_size: Any, dtype: Any) -> Any:
        """A state of zeros. `batch_size` may be a tensor."""
        with name_scope(f"{type(self).__name__}ZeroState", values=[batch_size]):
            return zero_state_tensors(self.state_size, batch_size, dtype)

    def get_initial_state(self, inputs: Any = None, batch_size: Any = None, dtype: Any = None) -> Any:
        """`zero_state`, for a batch like `inputs` or else for this size and dtype."""
        if inputs is not None:
            inputs = convert(inputs, dtype and dtypes.as_dtype(dtype), "inputs")
            given = constants.get_static_value(batch_size) if is_tensor_like(batch_size) else batch_size
            if given is not None and not inputs.shape[:1].is_compatible_with([given]):
                raise ValueError(f"get_initial_state got a batch_size of {given}, but inputs of shape {inputs.shape}.")
            batch_size, dtype = inputs.shape.as_list()[0] or shapes.shape(inputs)[0], inputs.dtype
        if batch_size is None or dtype is None:
            raise ValueError("get_initial_state needs `inputs`, or both `batch_size` and `dtype`.")
        return self.zero_state(batch_size, dtype)


class LayerRNNCell(RNNCell):
    """A cell that makes its variables in `build`."""

    def __call__(self, inputs: Any, state: Any, scope: Any = None, *args: Any, **kwargs: Any) -> Any:
        return Layer.__call__(self, inputs, state, *args, scope=scope, **kwargs)


class Wrapper(RNNCell):
    """A cell around another, whose state it has."""

    def __init__(self, cell: Any, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        check_cell("cell", cell)
        self.cell = cell

    @property
    def state_size(self) -> Any:
        return self.cell.state_size

    @property
    def output_size(self) -> Any:
        return self.cell.output_size

    def zero_state(self, batch_size: Any, dtype: Any) -> Any:
        with name_scope(f"{type(self).__name__}ZeroState", values=[batch_size]):
            return self.cell.zero_state(batch_size, dtype)

    @classmethod
    def from_config(cls, config: Mapping[str, Any], custom_objects: Any = None) -> Self:
        """`config` holds that of the inner cell under "cell"."""
        from rtensor.nn import rnn_cell  # its cells import this module

        cell = deserialize_keras_object(config["cell"], vars(rnn_cell), custom_objects, "cell")
        return cls(**{**config, "cell": cell})

    def _parts(self) -> Iterator[list[Any]]:
        if has_weights(self.cell):
            yield [self.cell]
