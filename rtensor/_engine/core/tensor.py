"""`Tensor`, and the base class that it shares with variables and `IndexedSlices`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn

import numpy as np

from rtensor._engine.core import hooks
from rtensor._engine.core.defaults import session_for
from rtensor._engine.core.dims import Dims, are_compatible, combine
from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.errors import OperatorNotAllowedInGraphError
from rtensor._engine.core.shape import TensorShape, as_dims
from rtensor._engine.core.static import Static

if TYPE_CHECKING:
    from rtensor._engine.core.graph import Graph
    from rtensor._engine.core.operation import Operation

_LITERALS = (int, float, complex, str, bytes, list, tuple, np.ndarray, np.generic)


class SymbolicValueError(NotImplementedError):
    """NumPy was asked to read a tensor, which has no value outside a run."""


def _unary(name: str) -> Callable[[TensorLike], Tensor]:
    return lambda self: hooks.operators[name](self)


def _binary(name: str) -> Callable[[TensorLike, Any], Tensor]:
    return lambda self, other: hooks.operators[name](self, other)


def _both_ways(name: str) -> tuple[Callable[[TensorLike, Any], Tensor], Callable[[TensorLike, Any], Tensor]]:
    def forward(self: TensorLike, other: Any) -> Any:
        try:
            return hooks.operators[name](self, other)
        except TypeError:
            if isinstance(other, (TensorLike, *_LITERALS)) or not hasattr(type(other), f"__r{name}__"):
                raise
            return NotImplemented  # a library's class may know how to combine itself with a tensor

    return forward, lambda self, other: hooks.operators[name](other, self)


def graph_element(value: Any) -> Any:
    """The tensor or op that names `value` in feeds, fetches and dependencies, if it has one; otherwise `value`."""
    method = getattr(value, "_as_graph_element", None)
    element = method() if callable(method) else None
    return value if element is None else element


class TensorLike:
    """What our tensors and variables share. `==` is identity, so that they can be the keys of a feed."""

    __array_priority__ = 100  # so that `array * tensor` comes to us, and NumPy does not loop over it

    __add__, __radd__ = _both_ways("add")
    __sub__, __rsub__ = _both_ways("sub")
    __mul__, __rmul__ = _both_ways("mul")
    __div__, __rdiv__ = _both_ways("div")
    __truediv__, __rtruediv__ = _both_ways("truediv")
    __floordiv__, __rfloordiv__ = _both_ways("floordiv")
    __mod__, __rmod__ = _both_ways("mod")
    __pow__, __rpow__ = _both_ways("pow")
    __matmul__, __rmatmul__ = _both_ways("matmul")
    __and__, __rand__ = _both_ways("and")
    __or__, __ror__ = _both_ways("or")
    __xor__, __rxor__ = _both_ways("xor")
    __lt__, __le__, __gt__, __ge__ = _binary("lt"), _binary("le"), _binary("gt"), _binary("ge")
    __neg__, __abs__, __invert__ = _unary("neg"), _unary("abs"), _unary("invert")
    __getitem__ = _binary("getitem")

    @property
    def op(self) -> Operation:
        return self._as_graph_element().op

    @property
    def dtype(self) -> DType:
        return self._as_graph_element().dtype

    @property
    def name(self) -> str:
        return self._as_graph_element().name

    @property
    def graph(self) -> Graph:
        return self.op.graph

    @property
    def device(self) -> str:
        return self._as_graph_element().device

    @property
    def _is_mutable(self) -> bool:
        """Whether ops can update this."""
        return self._as_graph_element().dtype._is_ref_dtype

    def _as_graph_element(self) -> Tensor:
        """The tensor that names this in feeds, fetches and assignments."""
        raise NotImplementedError

    def _as_tensor(self) -> Tensor:
        """The tensor that ops read."""
        return self._as_graph_element()

    def __iter__(self) -> Iterator[Any]:
        raise OperatorNotAllowedInGraphError(
            f"Cannot iterate over {self.name} while the graph is built. Use tf.unstack, or run it first."
        )

    def __array__(self, dtype: Any = None, copy: Any = None) -> NoReturn:
        raise SymbolicValueError(
            f"Cannot convert a symbolic Tensor ({self.name}) to a numpy array. Get its value from Session.run."
        )


class Tensor(TensorLike):
    """One output of an operation: a symbolic array, which a session can compute."""

    #: Libraries copy these methods to their own classes.
    OVERLOADABLE_OPERATORS: ClassVar[set[str]] = {
        "__abs__", "__add__", "__and__", "__div__", "__eq__", "__floordiv__", "__ge__", "__getitem__", "__gt__",
        "__invert__", "__le__", "__lt__", "__matmul__", "__mod__", "__mul__", "__ne__", "__neg__", "__or__", "__pow__",
        "__radd__", "__rand__", "__rdiv__", "__rfloordiv__", "__rmatmul__", "__rmod__", "__rmul__", "__ror__",
        "__rpow__", "__rsub__", "__rtruediv__", "__rxor__", "__sub__", "__truediv__", "__xor__",
    }  # fmt: skip
    #: For a constant of a narrow float dtype, the value that it was rounded from, if that is worth keeping.
    _source: Any = None
    #: The constant is float32 only because nobody has yet named a dtype for it, so a cast starts from `_source`.
    _awaits_dtype = False
    #: A boolean scalar with a default, such as Keras's learning phase, for each value of which a session makes plans.
    _is_mode = False

    def __init__(self, op: Operation, value_index: int, dtype: DType) -> None:
        self._op = op
        self._dtype = dtype
        self._static = Static(None)
        self._consumers: list[Operation] = []
        self.value_index = value_index

    @property
    def op(self) -> Operation:
        return self._op

    @property
    def dtype(self) -> DType:
        return self._dtype

    @property
    def name(self) -> str:
        return f"{self._op.name}:{self.value_index}"

    @property
    def graph(self) -> Graph:
        return self._op.graph

    @property
    def device(self) -> str:
        return self._op.device

    @property
    def shape(self) -> TensorShape:
        return TensorShape(self._dims)

    @property
    def _dims(self) -> Dims:
        return self._static.dims

    def get_shape(self) -> TensorShape:
        return self.shape

    def set_shape(self, shape: Any) -> None:
        """Add to what is known of the shape. As in TensorFlow, a run checks this only for a fed value."""
        dims, known = as_dims(shape), self._static
        if not are_compatible(known.dims, dims):
            raise ValueError(f"Shapes {self.shape} and {TensorShape(dims)} of {self.name} are not compatible.")
        self._static = Static(combine(known.dims, dims), known.value, known.partial)

    def consumers(self) -> list[Operation]:
        return list(self._consumers)

    def eval(self, feed_dict: Any = None, session: Any = None) -> Any:
        """Compute the value in `session`, or in the default session."""
        return session_for(self, session, "eval").run(self, feed_dict)

    def _as_graph_element(self) -> Tensor:
        return self

    def __bool__(self) -> NoReturn:
        raise OperatorNotAllowedInGraphError(
            f"Using a `tf.Tensor` ({self.name}) as a Python `bool` is not allowed: it has no value until a run. "
            "Write `if t is not None:` to test for a tensor, and tf.where or tf.cond to branch on its value."
        )

    def __len__(self) -> NoReturn:
        raise TypeError(f"len is not defined for the symbolic Tensor {self.name}. Use x.shape or tf.shape(x).")

    def __str__(self) -> str:
        shape = "" if self._dims is None else f", shape={self.shape}"
        device = f", device={self.device}" if self.device else ""
        return f'Tensor("{self.name}"{shape}, dtype={self.dtype.name}{device})'

    def __repr__(self) -> str:
        return f"<tf.Tensor '{self.name}' shape={self.shape} dtype={self.dtype.name}>"
