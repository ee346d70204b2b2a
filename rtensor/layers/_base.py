"""`tf.layers.Layer`: a Keras layer that makes its variables in a variable scope, and fills the graph's collections."""

from __future__ import annotations

import copy
import functools
from typing import Any

from rtensor._engine.core import nest
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.errors import reject_unsupported
from rtensor._engine.core.modes import init_scope
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import GraphKeys, add_to_collection, get_collection_ref, name_scope
from rtensor._engine.core.tensor import TensorLike
from rtensor._engine.variables.scopes import VariableScope, get_variable, variable_scope
from rtensor._engine.variables.variable import VariableAggregation, VariableSynchronization
from rtensor.keras import backend, initializers, regularizers
from rtensor.keras.engine import layer as keras_layer
from rtensor.keras.engine.calls import parameters_of
from rtensor.keras.engine.effects import penalty
from rtensor.keras.engine.naming import snake_case
from rtensor.keras.engine.node import Node


class Layer(keras_layer.Layer):
    """A subclass makes its variables in `build`, with `add_weight`, and uses them in `call`.

    The layers and variables that are assigned to its attributes do not count among its weights.
    """

    _is_legacy_layer = True
    _tracks_attributes = False

    def __init__(self, trainable: bool = True, name: Any = None, dtype: Any = None, **kwargs: Any) -> None:
        scope, self._reuse = kwargs.pop("_scope", None), kwargs.pop("_reuse", None)
        super().__init__(trainable=trainable, name=name, dtype=dtype, **{"autocast": False} | kwargs)
        self._dtype = self._dtype if dtype else None
        self._scope: VariableScope | None = None
        if scope:
            with variable_scope(scope) as self._scope:
                pass

    def _init_set_name(self, name: Any, zero_based: bool = False) -> None:
        self._name = self._base_name = name
        if not (name and isinstance(name, str)):
            kind = snake_case(type(self).__name__)
            self._name, self._base_name = backend.unique_object_name(kind), name.name if name else kind

    @property
    def scope_name(self) -> str:
        if self._scope is None:
            raise ValueError(f"Layer {self.name} has no variable scope until it is first called.")
        return self._scope.name

    def _name_scope(self) -> str:
        assert self._scope
        return self._scope.original_name_scope

    def _own_scope(self, scope: Any = None) -> variable_scope:
        """A block in the layer's variable scope, which the first use settles. It leaves the name scope as it is."""
        if self._scope is None:
            wanted = self._base_name if scope is None and self._reuse else scope
            with variable_scope(wanted, self._base_name) as self._scope:
                pass
        return variable_scope(self._scope, reuse=self.built or self._reuse, auxiliary_name_scope=False)

    def add_weight(  # type: ignore[override]
        self,
        name: str,
        shape: Any,
        dtype: Any = None,
        initializer: Any = None,
        regularizer: Any = None,
        trainable: bool | None = None,
        constraint: Any = None,
        use_resource: bool | None = None,
        synchronization: VariableSynchronization = VariableSynchronization.AUTO,
        aggregation: VariableAggregation = VariableAggregation.NONE,
        partitioner: Any = None,
        **kwargs: Any,
    ) -> Any:
        """`get_variable` in the layer's scope. A variable that is shared, not new, is not regularised again."""
        kwargs.pop("experimental_autocast", None)
        reject_unsupported("Layer.add_weight", **kwargs)
        dtype, trainable = self._weight_dtype(dtype), self._is_trained(trainable, synchronization) and self.trainable
        existing = get_collection_ref(GraphKeys.GLOBAL_VARIABLES)
        count = len(existing)
        with self._own_scope(), name_scope(self._name_scope()):
            variable = get_variable(
                name, () if shape is None else shape, dtype, initializers.get(initializer), trainable=trainable,
                partitioner=partitioner, use_resource=use_resource, constraint=constraint,
                synchronization=synchronization, aggregation=aggregation,
            )  # fmt: skip
            if regularizer and (executing_eagerly() or len(existing) > count):
                with init_scope():
                    self.add_loss(functools.partial(penalty, name, variable, regularizers.get(regularizer)))
        return self._own(variable, trainable and getattr(variable, "trainable", True), name)

    def add_loss(self, losses: Any, inputs: Any = None) -> None:
        """Add tensors, or functions that give them, to `losses` and to the graph's regularisation losses."""
        tensors, functions = len(self._losses), len(self._callable_losses)
        super().add_loss(losses, inputs)
        if not executing_eagerly():
            for loss in (*self._losses[tensors:], *(compute() for compute in self._callable_losses[functions:])):
                if loss is not None:
                    add_to_collection(GraphKeys.REGULARIZATION_LOSSES, loss)

    def add_update(self, updates: Any, inputs: Any = None) -> None:
        """Add ops, or functions that make them, to `updates` and to the graph's. In eager mode, run them."""
        count = len(self._updates)
        super().add_update(updates, inputs)
        for update in self._updates[count:] if self.trainable else ():
            add_to_collection(GraphKeys.UPDATE_OPS, update)

    def __call__(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        """Build the layer if this is its first call, and apply it. The keyword `scope` says where to build it."""
        with self._own_scope(kwargs.pop("scope", None)) as scope:
            if "scope" in parameters_of(self.call).names:
                kwargs["scope"] = scope
            return super().__call__(inputs, *args, **kwargs)

    def __deepcopy__(self, memo: dict[int, Any]) -> Layer:
        """A copy that shares what belongs to the graph. If it is not built yet, it will make its own variables."""
        twin = memo[id(self)] = copy.copy(self)
        for key, value in vars(self).items():
            memo.update(
                (id(x), x)
                for x in nest.ANY_KEYS.flatten(value)
                if isinstance(x, TensorLike | Operation | VariableScope | Node | functools.partial)
            )
            vars(twin)[key] = copy.deepcopy(value, memo)
        return twin
