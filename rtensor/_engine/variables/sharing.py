"""The variables that `get_variable` has made, by their full names, and the rules for sharing them."""

from __future__ import annotations

import enum
import functools
import inspect
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, TypeVar

from rtensor._engine.core import dtypes
from rtensor._engine.core.defaults import pushed
from rtensor._engine.core.dims import is_known
from rtensor._engine.core.dtypes import DType, as_dtype
from rtensor._engine.core.modes import executing_eagerly_outside_functions, init_scope
from rtensor._engine.core.scopes import (
    GraphKeys,
    add_to_collection,
    add_to_collections,
    colocate_with,
    get_collection_ref,
    name_scope,
)
from rtensor._engine.core.shape import TensorShape
from rtensor._engine.ops import slicing
from rtensor._engine.ops.build import convert
from rtensor._engine.variables import initializers
from rtensor._engine.variables.partitioned import PartitionedVariable, PartitionInfo, places
from rtensor._engine.variables.variable import SaveSliceInfo, Variable

T = TypeVar("T")


class _ReuseMode(enum.Enum):
    AUTO_REUSE = 1


#: As `reuse`: share the variable if it exists, and otherwise make it.
AUTO_REUSE = _ReuseMode.AUTO_REUSE


def per_graph_instance(kind: type[T]) -> T:
    """The default graph's one instance of `kind`. It lives in a collection, so it goes when the graph does."""
    holder: list[T] = get_collection_ref(kind)
    if not holder:
        holder.append(kind())
    return holder[0]


class VariableStore:
    def __init__(self) -> None:
        self._variables: dict[str, Variable] = {}
        self._partitioned: dict[str, PartitionedVariable] = {}

    def get(
        self,
        name: str,
        shape: Any = None,
        dtype: Any = dtypes.float32,
        initializer: Any = None,
        regularizer: Callable[[Variable], Any] | None = None,
        reuse: Any = None,
        trainable: bool | None = None,
        collections: Any = None,
        caching_device: Any = None,
        partitioner: Any = None,
        **options: Any,
    ) -> Any:
        """Find or make a variable. This is the `getter` that a custom getter receives. `options` are `Variable`'s."""
        is_partitioned = partitioner is not None and TensorShape(shape).ndims != 0
        if shape is not None and initializer is not None and not callable(initializer) and not is_partitioned:
            raise ValueError(f"If initializer is a constant, do not specify shape. Variable {name} was given both.")
        shape, dtype = TensorShape(shape), as_dtype(dtype).base_dtype
        if name in self._variables or name in self._partitioned:
            found = self._shared(name, shape, dtype, reuse)
            if isinstance(found, PartitionedVariable) and callable(partitioner):
                _check_partitions(found, partitioner(shape=found.shape, dtype=dtype))
            return found
        if reuse is True:
            raise ValueError(
                f"Variable {name} does not exist, or was not created with tf.get_variable(). "
                "To make it when it is missing, open the variable scope with reuse=tf.AUTO_REUSE."
            )

        def make(name: str, first_value: dict[str, Any]) -> Variable:
            variable = Variable(
                name=name,
                trainable=trainable,
                collections=collections,
                caching_device=caching_device,
                **first_value,
                **options,
            )
            self._keep(name, variable, collections)
            if regularizer:
                _add_penalty(name, variable, regularizer)
            return variable

        if partitioner is not None and initializer is not None and not callable(initializer):
            initializer = convert(initializer)
            shape, dtype = shape.merge_with(initializer.shape), initializer.dtype.base_dtype
        if partitioner is None or shape.ndims == 0:
            return make(name, _first_value(name, shape, dtype, initializer))
        if not (callable(partitioner) and shape.is_fully_defined()):
            raise ValueError(f"{name} needs a callable partitioner and a known shape, not {partitioner!r} and {shape}.")
        partitions, parts = partitioner(shape=shape, dtype=dtype), []
        for number, place in enumerate(places(name, shape.as_list(), partitions)):
            parts.append(make(f"{name}/part_{number}", _first_value_of_part(place, dtype, initializer)))
            parts[-1]._save_slice_info = place
        return self._partitioned.setdefault(name, PartitionedVariable(name, shape, dtype, parts, partitions))

    def _keep(self, name: str, variable: Variable, collections: Any) -> None:
        self._variables[name] = variable

    def _shared(self, name: str, shape: TensorShape, dtype: DType, reuse: Any) -> Variable | PartitionedVariable:
        variable = self._variables[name] if name in self._variables else self._partitioned[name]
        if reuse is False:
            first = variable if isinstance(variable, Variable) else next(iter(variable))
            raise ValueError(
                f"Variable {name} already exists, disallowed. It was made at {first.op._origin}. "
                "To share it, open the variable scope with reuse=True or reuse=tf.AUTO_REUSE. "
                "To start again, call tf.reset_default_graph()."
            )
        clash = f"Trying to share variable {name}, but specified"
        if not shape.is_compatible_with(variable.shape):
            raise ValueError(f"{clash} shape {shape} and found shape {variable.shape}.")
        if dtype is not variable.dtype.base_dtype:
            raise ValueError(f"{clash} dtype {dtype.name} and found dtype {variable.dtype.base_dtype.name}.")
        return variable


class EagerVariableStore(VariableStore):
    """In eager mode, `get_variable` shares variables only within `with store.as_default()`."""

    def as_default(self) -> AbstractContextManager[EagerVariableStore]:
        return pushed(open_stores.eager, self)

    def variables(self) -> list[Variable]:
        return sorted(self._variables.values(), key=lambda variable: variable.name)

    def trainable_variables(self) -> list[Variable]:
        return [variable for variable in self.variables() if variable.trainable]

    def non_trainable_variables(self) -> list[Variable]:
        return [variable for variable in self.variables() if not variable.trainable]

    def _keep(self, name: str, variable: Variable, collections: Any) -> None:
        """Unlike other eager variables, these join collections."""
        super()._keep(name, variable, collections)
        keys = list(collections or [GraphKeys.GLOBAL_VARIABLES])
        add_to_collections(keys + [GraphKeys.TRAINABLE_VARIABLES] * bool(variable.trainable), variable)


class _OpenStores(threading.local):
    def __init__(self) -> None:
        self.eager: list[EagerVariableStore] = []


open_stores = _OpenStores()


def current_store() -> VariableStore:
    """The graph's store. In eager mode it is the innermost open one, or else a new one that nothing keeps."""
    if not executing_eagerly_outside_functions():
        return per_graph_instance(VariableStore)
    return open_stores.eager[-1] if open_stores.eager else VariableStore()


def _check_partitions(variable: PartitionedVariable, wanted: Any) -> None:
    if list(wanted) != variable._partitions:
        raise ValueError(
            f"Trying to reuse partitioned variable {variable.name}, but specified partitions {wanted} "
            f"and found partitions {variable._partitions}."
        )


def _first_value_of_part(place: SaveSliceInfo, dtype: DType, initializer: Any) -> dict[str, Any]:
    if initializer is None or callable(initializer):
        info = PartitionInfo(place.full_shape, place.var_offset)
        return _first_value(place.full_name, TensorShape(place.var_shape), dtype, initializer, info)
    return {"initial_value": slicing.slice(initializer, place.var_offset, place.var_shape)}


def _first_value(
    name: str, shape: TensorShape, dtype: DType, initializer: Any, part: PartitionInfo | None = None
) -> dict[str, Any]:
    """The arguments of `Variable` that settle its first value."""
    if initializer is None:
        if dtype.is_complex:
            raise ValueError(f"An initializer for variable {name} of {dtype.name} is required.")
        initializer = initializers.GlorotUniform if dtype.is_floating else initializers.Zeros
    if inspect.isclass(initializer):
        initializer = initializer()
    if callable(initializer) and is_known(shape._dims):
        recipe = functools.partial(initializer, shape.as_list(), dtype=dtype, partition_info=part)
        return {"initial_value": recipe, "dtype": dtype}
    if callable(initializer) and not accepts(initializer):
        raise ValueError(f"The shape of the new variable {name} must be fully defined, but it is {shape}.")
    return {"initial_value": initializer}


def accepts(function: Callable[..., Any], **arguments: Any) -> bool:
    """Whether `function` can be called with just these arguments."""
    try:
        inspect.signature(function).bind(**arguments)
    except TypeError:
        return False
    return True


def _add_penalty(name: str, variable: Variable, regularizer: Callable[[Variable], Any]) -> None:
    with colocate_with(variable), name_scope(f"{name}/Regularizer/"), init_scope():
        if (penalty := regularizer(variable)) is not None:
            add_to_collection(GraphKeys.REGULARIZATION_LOSSES, penalty)
