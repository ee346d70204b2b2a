"""Tensors that hold their value, and the trace of an op that has run."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

import numpy as np

from rtensor._engine.backend import cpu
from rtensor._engine.core import hooks
from rtensor._engine.core.defaults import stacks, switches
from rtensor._engine.core.dims import Dims, are_compatible
from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.errors import allocating
from rtensor._engine.core.opdef import OpDef
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.origin import blame
from rtensor._engine.core.shape import TensorShape, as_dims
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor, TensorLike

_ids = itertools.count()


def _meaningless(name: str) -> Any:
    def refuse(self: object) -> NoReturn:
        raise AttributeError(f"Tensor.{name} is meaningless when eager execution is enabled.")

    return property(refuse)


def _equality(name: str, if_identical: bool) -> Callable[[EagerValue, object], Any]:
    def compare(self: EagerValue, other: object) -> Any:
        if switches.tensor_equality and other is not None:
            try:
                return hooks.operators[name](self, other)
            except TypeError:
                pass  # such as a string beside numbers
        return (self is other) is if_identical

    return compare


def _as_number(kind: type[Any]) -> Callable[[EagerValue], Any]:
    def convert(self: EagerValue) -> Any:
        if self._value.size != 1:
            raise TypeError(f"Only a tensor with one element can become a number, but this has shape {self.shape}.")
        return kind(self._value.item())

    return convert


class EagerValue(TensorLike):
    """What eager tensors and eager variables share. The array in `_value` is never changed, nor handed out."""

    _value: Array
    _dtype: DType

    op, graph = _meaningless("op"), _meaningless("graph")
    __eq__, __ne__ = _equality("eq", True), _equality("ne", False)
    __hash__ = object.__hash__
    __int__, __float__, __complex__ = _as_number(int), _as_number(float), _as_number(complex)

    @property
    def dtype(self) -> DType:
        return self._dtype

    @property
    def shape(self) -> TensorShape:
        return TensorShape(self._value.shape)

    @property
    def device(self) -> str:
        return cpu.NAME

    @property
    def _dims(self) -> Dims:
        return self._value.shape

    @property
    def _static(self) -> Static:
        return Static(self._value.shape, self._value)

    @allocating
    def numpy(self) -> Any:
        """A copy of the value: an array, or a scalar for rank 0."""
        return self._value.copy() if self._value.ndim else self._value[()]

    def set_shape(self, shape: Any) -> None:
        """Check the shape, which is fully known already."""
        if not are_compatible(self._value.shape, as_dims(shape)):
            raise ValueError(f"Tensor's shape {self.shape} is not compatible with supplied shape {shape}")

    def _summary(self) -> str:
        text = repr(self._value) if self._value.ndim else str(self._value[()])
        return "numpy=" + "\n" * ("\n" in text) + text

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:  # type: ignore[override]
        if copy is False:
            raise ValueError("A tensor cannot share its memory with an array.")
        return np.array(self._value, dtype, order="C")

    def __bool__(self) -> bool:
        return bool(self._value)

    def __index__(self) -> int:
        if self._value.ndim or not self._dtype.is_integer:
            raise TypeError(f"Only an integer scalar can be an index, not {self._dtype.name} of shape {self.shape}.")
        return int(self._value)

    def __len__(self) -> int:
        if not self._value.ndim:
            raise TypeError("Scalar tensor has no `len()`, and cannot be iterated over.")
        return len(self._value)

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))

    def __format__(self, format_spec: str) -> str:
        return format(self._value[()], format_spec)


class EagerTensor(EagerValue, Tensor):  # type: ignore[misc, override]
    """The result of an op in eager mode: an immutable array."""

    name, value_index = _meaningless("name"), _meaningless("value_index")

    def __init__(self, value: Array, dtype: DType) -> None:
        self._value = value
        self._dtype = dtype
        self._id = next(_ids)

    @property
    def ndim(self) -> int:
        return self._value.ndim

    def _as_tensor(self) -> Tensor:
        graphs = stacks.graphs
        return graphs[-1].stand_in(self) if graphs and graphs[-1].building_function else self

    def cpu(self) -> EagerTensor:
        return self

    def consumers(self) -> NoReturn:
        raise NotImplementedError("Tensor.consumers is meaningless when eager execution is enabled.")

    def eval(self, feed_dict: Any = None, session: Any = None) -> NoReturn:
        raise NotImplementedError(
            "eval is not supported when eager execution is enabled, is .numpy() what you're looking for?"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return EagerTensor, (self._value, self._dtype)

    def __str__(self) -> str:
        text = str(self._value[()])
        text = "\n" * ("\n" in text) + text
        return f"tf.Tensor({text}, shape={self.shape}, dtype={self._dtype.name})"

    def __repr__(self) -> str:
        return f"<tf.Tensor: id={self._id}, shape={self.shape}, dtype={self._dtype.name}, {self._summary()}>"


class EagerOperation(Operation):
    """An op that has run, as gradient rules see it. Its outputs do not point back to it, so only a tape keeps it."""

    def __init__(
        self, definition: OpDef, inputs: Sequence[Tensor], attrs: dict[str, Any], outputs: list[Tensor]
    ) -> None:
        self.name = definition.type
        self.inputs = tuple(inputs)
        self.outputs = outputs
        self._definition = definition
        self._attrs = attrs

    def _blame(self, complaint: str, hint: str = "") -> str:
        return blame(self.type, self.name, None, complaint, hint)
