"""Variables in eager mode, which hold their own value."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NoReturn
from weakref import WeakKeyDictionary

from rtensor._engine.core.defaults import stacks
from rtensor._engine.core.dims import Dims, are_compatible
from rtensor._engine.core.eager import EagerOperation, EagerTensor, EagerValue
from rtensor._engine.core.opdef import REGISTRY
from rtensor._engine.core.scopes import GraphKeys, add_to_collection
from rtensor._engine.core.shape import TensorShape, as_dims
from rtensor._engine.core.static import Array
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import state
from rtensor._engine.ops.build import operand, take_snapshot
from rtensor._engine.variables.variable import Variable


class EagerVariable(EagerValue, Variable):
    """What `tf.Variable` makes in eager mode. An update replaces the array, so earlier reads keep their value."""

    initializer = None  # type: ignore[assignment]
    _is_mutable = True
    #: A session that has changed the variable removes its `_value`, and leaves here a function that fetches it.
    _holder: Callable[[], Array]

    @functools.cached_property
    def _value(self) -> Array:  # type: ignore[override]
        return self._holder()

    @functools.cached_property
    def _traces(self) -> WeakKeyDictionary[Any, dict[Any, Any]]:
        """Those of each `tf.function` that has been passed this variable."""
        return WeakKeyDictionary()

    def __getstate__(self) -> dict[str, Any]:
        kept = {name: item for name, item in vars(self).items() if name not in ("_holder", "_traces")}
        return kept | {"_value": self._value}

    def _create(self, scope: str, initial: Tensor, dims: Dims, validate_shape: bool, collections: list[Any]) -> None:
        if not isinstance(initial, EagerTensor):
            raise TypeError(f"An eager variable cannot start from {initial!r}, which belongs to a graph.")
        initial.set_shape(dims)
        self._value, self._dtype, self._declared, self._shared_name = initial._value, initial.dtype, dims, scope[:-1]
        self._is_resource = True
        if GraphKeys.GLOBAL_STEP in collections:  # any other collection would keep variables alive for ever
            add_to_collection(GraphKeys.GLOBAL_STEP, self)

    @property
    def name(self) -> str:
        return f"{self._shared_name}:0"

    @property
    def shape(self) -> TensorShape:
        return TensorShape(self._declared)

    @property
    def initial_value(self) -> NoReturn:  # type: ignore[override]
        raise RuntimeError("initial_value not supported in EAGER mode.")

    @property
    def _reference(self) -> Any:  # type: ignore[override]
        return self

    def set_shape(self, shape: Any) -> None:
        super().set_shape(shape)
        self._declared = as_dims(self.shape.merge_with(shape))

    def read_value(self) -> Tensor:
        """The value now, or in a traced function, the value when that is called."""
        if stacks.graphs and (stand_in := getattr(stacks.graphs[-1], "stand_in", None)):
            if stacks.graphs[-1].building_function:
                self._reference._notify_tapes()
                return take_snapshot(stand_in(self._reference))
            return stand_in(self._reference)  # type: ignore[no-any-return]
        read = EagerTensor(self._value, self._dtype)
        if stacks.tapes:
            variable = self._reference
            variable._notify_tapes()
            op = EagerOperation(REGISTRY["Identity"], [variable], {}, [read])
            for tape in stacks.tapes:
                tape._record(op)
        return read

    value = initialized_value = _as_tensor = read_value

    def assign(self, value: Any, use_locking: bool = False, name: str | None = None, read_value: bool = True) -> Any:
        """Set the value, and return the variable, or without `read_value` nothing."""
        value = operand(value, self._dtype)
        if value.dtype is not self._dtype:
            raise ValueError(f"Cannot assign {value.dtype.name} to {self.name}, which is {self._dtype.name}.")
        if not are_compatible(self._declared, value._dims):
            raise ValueError(f"Shapes {self.shape} and {value.shape} are incompatible")
        updated = state.assign(self, value, validate_shape=False)
        return updated if read_value else None

    def eval(self, session: Any = None) -> NoReturn:
        raise RuntimeError("Trying to eval in EAGER mode. Use .numpy().")

    def load(self, value: Any, session: Any = None) -> None:
        self.assign(value)

    def _as_graph_element(self) -> Any:
        is_traced = stacks.graphs and stacks.graphs[-1].building_function
        return stacks.graphs[-1].stand_in(self._reference) if is_traced else self._reference

    def _updated(self) -> EagerVariable:
        return _Updated(self)

    def _refuse_in_place(self, other: Any) -> NoReturn:
        raise RuntimeError("An operator such as += cannot change a variable. Use assign, assign_add or assign_sub.")

    __iadd__ = __isub__ = __imul__ = __itruediv__ = __ipow__ = _refuse_in_place

    def __format__(self, format_spec: str) -> str:
        return super().__format__(format_spec) if format_spec else repr(self)

    def __repr__(self) -> str:
        return f"<tf.Variable '{self.name}' shape={self.shape} dtype={self._dtype.name}, {self._summary()}>"


class _Updated(EagerVariable):
    """What an update returns: the same variable under TensorFlow's name for it, and with no op left to run."""

    name = "UnreadVariable"
    op = None  # type: ignore[assignment]

    def __init__(self, variable: EagerVariable) -> None:
        vars(self).update(vars(variable), _variable=variable, _value=None)  # holds no array, which would go stale

    @property
    def _reference(self) -> Any:  # type: ignore[override]
        return vars(self)["_variable"]

    @property
    def _value(self) -> Any:  # type: ignore[override]
        return self._reference._value
