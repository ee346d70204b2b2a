"""Where a functional model starts."""

from __future__ import annotations

from numbers import Integral
from typing import Any

from rtensor._engine.core.dtypes import as_dtype
from rtensor._engine.core.eager import EagerValue
from rtensor._engine.core.shape import TensorShape, as_dims
from rtensor.keras import backend
from rtensor.keras.engine.layer import Layer
from rtensor.keras.engine.node import KerasHistory, Node


class InputLayer(Layer):
    """Holds a new placeholder, or `input_tensor`."""

    def __init__(
        self,
        input_shape: Any = None,
        batch_size: int | None = None,
        dtype: Any = None,
        input_tensor: Any = None,
        sparse: bool = False,
        name: str | None = None,
        ragged: bool = False,
        **kwargs: Any,
    ) -> None:
        if (shape := kwargs.pop("batch_input_shape", None)) is not None and input_shape is not None:
            raise ValueError("An input takes a shape with the batch size or one without, but not both.")
        if kwargs:
            raise ValueError(f"An input does not take the arguments {sorted(kwargs)}.")
        if input_shape is not None:
            shape = (batch_size, *([input_shape] if isinstance(input_shape, Integral) else input_shape))
        if isinstance(input_tensor, EagerValue):
            raise ValueError("An input cannot hold an eager tensor. Call the model on that tensor instead.")
        if input_tensor is not None and dtype and input_tensor.dtype.base_dtype != as_dtype(dtype):
            raise ValueError(f"The input was to be {as_dtype(dtype).name}, but it was given {input_tensor!r}.")
        dtype = dtype or (backend.floatx() if input_tensor is None else input_tensor.dtype)
        super().__init__(dtype=dtype, name=name or f"input_{backend.get_uid('input')}")
        self.built = self.supports_masking = True
        self.sparse, self.ragged, self.is_placeholder = sparse, ragged, input_tensor is None
        self._batch_input_shape: Any = as_dims(TensorShape(shape) if input_tensor is None else input_tensor.shape)
        self.batch_size = batch_size if shape is None else TensorShape(shape).as_list()[0]
        if input_tensor is None:
            with backend.get_graph().as_default():
                input_tensor = backend.placeholder(self._batch_input_shape, None, dtype, sparse, self.name, ragged)
        input_tensor._keras_history, input_tensor._keras_mask = KerasHistory(self, 0, 0), None
        Node(self, [], [], [], [input_tensor], [input_tensor])

    def get_config(self) -> dict[str, Any]:
        return {
            "batch_input_shape": self._batch_input_shape,
            "dtype": self.dtype,
            "sparse": self.sparse,
            "ragged": self.ragged,
            "name": self.name,
        }


def Input(
    shape: Any = None,
    batch_size: int | None = None,
    name: str | None = None,
    dtype: Any = None,
    sparse: bool = False,
    tensor: Any = None,
    ragged: bool = False,
    **kwargs: Any,
) -> Any:
    """A tensor on which layers are called to describe a model. `shape` leaves out the batch; `batch_shape` has it."""
    batch_shape = kwargs.pop("batch_input_shape", kwargs.pop("batch_shape", None))
    if shape is None and batch_shape is None and tensor is None:
        raise ValueError("Input needs a `shape`, which leaves out the batch, or a `tensor`.")
    return InputLayer(
        shape, batch_size, dtype, tensor, sparse, name, ragged, batch_input_shape=batch_shape, **kwargs
    ).output
