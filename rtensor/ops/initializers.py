"""Recipes for a variable's first value, to be called with its shape."""

from __future__ import annotations

from typing import Any

from rtensor.core import dtypes
from rtensor.core.dtypes import as_dtype
from rtensor.core.tensor import Tensor, TensorLike
from rtensor.ops import constants

__all__ = ["constant_initializer", "ones_initializer", "zeros_initializer"]


class Initializer:
    """The base of all initialisers. The public attributes of an instance are its constructor's arguments."""

    def __init__(self, dtype: Any = dtypes.float32) -> None:
        self.dtype = as_dtype(dtype)

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Tensor:
        raise NotImplementedError

    def get_config(self) -> dict[str, Any]:
        return {key: value.name if key == "dtype" else value for key, value in vars(self).items() if key[0] != "_"}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Initializer:
        return cls(**config)


class Zeros(Initializer):
    """Starts a variable at 0."""

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Tensor:
        return constants.zeros(shape, dtype or self.dtype)


class Ones(Initializer):
    """Starts a variable at 1."""

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Tensor:
        return constants.ones(shape, dtype or self.dtype)


class Constant(Initializer):
    """Starts a variable at `value`, laid out as `tf.constant` does."""

    def __init__(self, value: Any = 0, dtype: Any = dtypes.float32, verify_shape: bool = False) -> None:
        if isinstance(value, TensorLike):
            raise TypeError(f"constant_initializer takes a number, a list or an array, not the tensor {value.name}.")
        self.value = value
        self._verify_shape = verify_shape
        super().__init__(dtype)

    def __call__(
        self, shape: Any, dtype: Any = None, partition_info: Any = None, verify_shape: bool | None = None
    ) -> Tensor:
        verifies = self._verify_shape if verify_shape is None else verify_shape
        return constants.constant(self.value, dtype or self.dtype, shape, verify_shape=verifies)


zeros_initializer, ones_initializer, constant_initializer = Zeros, Ones, Constant
