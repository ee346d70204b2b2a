"""`Layer`: a function with variables, which it makes in a variable scope of its own at its first call."""

from __future__ import annotations

import copy
import functools
import inspect
import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from rtensor._engine.core import dtypes, nest
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.conversion import convert_custom, is_tensor_like
from rtensor._engine.core.defaults import get_default_session, pushed
from rtensor._engine.core.deferred import resume_restore
from rtensor._engine.core.errors import reject_unsupported
from rtensor._engine.core.modes import init_scope
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import GraphKeys, add_to_collection, get_collection_ref, name_scope
from rtensor._engine.core.tensor import Tensor, TensorLike
from rtensor._engine.ops import casts, shapes
from rtensor._engine.ops.build import convert
from rtensor._engine.variables.scopes import VariableScope, get_variable, variable_scope
from rtensor._engine.variables.variable import Variable, VariableAggregation, VariableSynchronization
from rtensor.layers._dependents import dependents
from rtensor.layers._naming import numbered, snake_case
from rtensor.layers.arguments import as_initializer, as_regularizer
from rtensor.layers.input_spec import check_inputs

#: Keywords of Keras's layers that have no effect on one of `tf.layers`.
_DESCRIPTIVE = {"input_shape", "input_dim", "batch_input_shape", "batch_size", "autocast"}


class _OpenCalls(threading.local):
    def __init__(self) -> None:
        self.training: list[Any] = [None]  # the flag of each call that is under way, which inner layers inherit


_open_calls = _OpenCalls()


@functools.lru_cache(256)
def _parameters(call: Callable[..., Any]) -> list[str]:
    """Those of a `call` method after `self` and the inputs."""
    return list(inspect.signature(call).parameters)[2:]


class Layer:
    """The base of all layers. A subclass makes its variables in `build`, with `add_weight`, and uses them in `call`."""

    def __init__(self, trainable: bool = True, name: Any = None, dtype: Any = None, **kwargs: Any) -> None:
        scope, self._reuse = kwargs.pop("_scope", None), kwargs.pop("_reuse", None)
        self.activity_regularizer = as_regularizer(kwargs.pop("activity_regularizer", None) or None)
        if unknown := kwargs.keys() - _DESCRIPTIVE:
            raise TypeError(f"{type(self).__name__} does not take the arguments {sorted(unknown)}.")
        self.trainable, self.built = trainable, False
        self.input_spec: Any = None
        self._dtype = None if dtype is None else dtypes.as_dtype(dtype).base_dtype.name
        self._name = self._base_name = name
        if not (name and isinstance(name, str)):
            kind = snake_case(type(self).__name__)
            self._name, self._base_name = numbered(kind), name.name if name else kind
        self._own_weights: list[Variable] = []
        self._updates: list[Any] = []
        self._losses: list[Tensor | Callable[[], Any]] = []
        self._input_losses: list[Any] = []
        self._inputs_seen: list[Any] = []
        self._scope: VariableScope | None = None
        if scope:
            with variable_scope(scope) as self._scope:
                pass

    @property
    def name(self) -> str:
        return str(self._name)

    @property
    def dtype(self) -> str | None:
        """The name of the dtype of the variables. Unless it was given, it is that of the first input."""
        return self._dtype

    @property
    def scope_name(self) -> str:
        if self._scope is None:
            raise ValueError(f"Layer {self.name} has no variable scope until it is first called.")
        return self._scope.name

    @property
    def trainable_weights(self) -> list[Variable]:
        return [variable for variable in self._all_weights() if self.trainable and variable.trainable]

    @property
    def non_trainable_weights(self) -> list[Variable]:
        return [variable for variable in self._all_weights() if not (self.trainable and variable.trainable)]

    @property
    def weights(self) -> list[Variable]:
        return self.trainable_weights + self.non_trainable_weights

    variables, trainable_variables, non_trainable_variables = weights, trainable_weights, non_trainable_weights

    @property
    def updates(self) -> list[Any]:
        return list(self._updates) if self.trainable else []

    @property
    def losses(self) -> list[Tensor]:
        found = (loss() if callable(loss) else loss for loss in self._losses)
        return [loss for loss in found if loss is not None]

    def get_losses_for(self, inputs: Any) -> list[Tensor]:
        """The losses that come of these inputs, or with `None` those that were added without any."""
        if inputs is None:
            return [loss for loss in self.losses if loss not in self._input_losses]
        return dependents(inputs, self._input_losses)

    def get_updates_for(self, inputs: Any) -> list[Any]:
        """The updates that come of these inputs, or with `None` those that come of no call's."""
        if inputs is not None:
            return dependents(inputs, self.updates)
        of_calls = dependents(self._inputs_seen, self.updates)
        return [update for update in self.updates if update not in of_calls]

    def compute_output_shape(self, input_shape: Any) -> Any:
        """The shape that a call would give."""
        raise NotImplementedError(f"{type(self).__name__} does not define compute_output_shape.")

    def _all_weights(self) -> list[Variable]:
        return self._own_weights

    def _own(self, variable: Variable) -> Variable:
        if all(variable is not known for known in self._own_weights):
            self._own_weights.append(variable)
            resume_restore(self)
        return variable

    def build(self, input_shape: Any) -> None:
        """Make the variables, given the `TensorShape` of each input."""
        self.built = True

    def call(self, inputs: Any, **kwargs: Any) -> Any:
        """Compute the outputs."""
        return inputs

    def _own_scope(self, scope: Any = None) -> variable_scope:
        """A block in the layer's variable scope, which the first use settles. It leaves the name scope as it is."""
        if self._scope is None:
            wanted = self._base_name if scope is None and self._reuse else scope
            with variable_scope(wanted, self._base_name) as self._scope:
                pass
        return variable_scope(self._scope, reuse=self.built or self._reuse, auxiliary_name_scope=False)

    def add_weight(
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
        reject_unsupported("Layer.add_weight", **kwargs)
        dtype = dtypes.as_dtype(dtype or self._dtype or dtypes.float32).base_dtype
        self._dtype = self._dtype or dtype.name
        if trainable is None:
            trainable = synchronization is not VariableSynchronization.ON_READ
        existing = get_collection_ref(GraphKeys.GLOBAL_VARIABLES)
        count = len(existing)
        with self._own_scope() as scope, name_scope(scope.original_name_scope):
            variable = get_variable(
                name, () if shape is None else shape, dtype, as_initializer(initializer),
                trainable=trainable and self.trainable, partitioner=partitioner, use_resource=use_resource,
                constraint=constraint, synchronization=synchronization, aggregation=aggregation,
            )  # fmt: skip
            if regularizer and (executing_eagerly() or len(existing) > count):
                with init_scope():
                    self.add_loss(functools.partial(_penalty, name, variable, as_regularizer(regularizer)))
        return self._own(variable)

    def add_variable(self, *args: Any, **kwargs: Any) -> Any:
        """The older name of `add_weight`."""
        return self.add_weight(*args, **kwargs)

    def add_loss(self, losses: Any, inputs: Any = None) -> None:
        """Add tensors, or functions that give them, to `losses` and to the graph's regularisation losses."""
        for loss in nest.flatten(losses):
            self._losses.append(loss if loss is None or callable(loss) else convert(loss))
            if not executing_eagerly() and (value := loss() if callable(loss) else self._losses[-1]) is not None:
                add_to_collection(GraphKeys.REGULARIZATION_LOSSES, value)
                self._input_losses += [] if inputs is None else [value]

    def add_update(self, updates: Any, inputs: Any = None) -> None:
        """Add ops, or functions that make them, to `updates` and to the graph's. In eager mode, run them."""
        for update in nest.flatten(updates):
            if executing_eagerly():
                if self.trainable and callable(update):
                    update()
                continue
            made = update() if callable(update) else update
            self._updates.append(made if isinstance(made, Operation) else made.op)
            if self.trainable:
                add_to_collection(GraphKeys.UPDATE_OPS, self._updates[-1])

    def __call__(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        """Build the layer if this is its first call, and apply it. The keyword `scope` says where to build it."""
        parameters = _parameters(type(self).call)
        training = dict(zip(parameters, args, strict=False), **kwargs).get("training", _open_calls.training[-1])
        if "training" not in parameters:
            if "kwargs" not in parameters:
                kwargs.pop("training", None)
        elif training is not None and "training" not in parameters[: len(args)]:
            kwargs["training"] = training
        with self._own_scope(kwargs.pop("scope", None)) as scope, pushed(_open_calls.training, training):
            if "scope" in parameters:
                kwargs["scope"] = scope
            inputs = nest.map_structure(lambda x: convert(x) if isinstance(x, np.ndarray | float | int) else x, inputs)
            with name_scope(scope.original_name_scope):
                self._prepare_for(inputs)
                outputs = self.call(inputs, *args, **kwargs)
                if self.activity_regularizer:
                    self._penalize(inputs, outputs)
        return outputs

    def apply(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        """The older way to call a layer."""
        return self(inputs, *args, **kwargs)

    def _prepare_for(self, inputs: Any) -> None:
        inputs = nest.map_structure(convert_custom, inputs)
        flat = nest.flatten(inputs)
        if executing_eagerly():  # the last call's tensors are stale
            self._losses = [loss for loss in self._losses if callable(loss)]
        else:
            self._inputs_seen += flat
        if self.input_spec:
            check_inputs(nest.flatten(self.input_spec), flat, self.name)
        if not self.built:
            are_tensors = bool(flat) and all(is_tensor_like(x) for x in flat)
            self._dtype = self._dtype or (flat[0].dtype.base_dtype.name if are_tensors else None)
            self.build(nest.map_structure(lambda x: x.shape, inputs) if are_tensors else None)
            self.built = True
            resume_restore(self)

    def _penalize(self, inputs: Any, outputs: Any) -> None:
        with name_scope("ActivityRegularizer"):
            for output in nest.flatten(outputs):
                penalty = self.activity_regularizer(output)
                self.add_loss(penalty / casts.cast(shapes.shape(output)[0], penalty.dtype), inputs)

    def count_params(self) -> int:
        if not self.built:
            raise ValueError(f"Layer {self.name} has no variables to count until it is first called.")
        return sum(variable.shape.num_elements() or 0 for variable in self.weights)

    def get_weights(self) -> list[Any]:
        """The values of `weights`: their own in eager mode, and otherwise those in the default session."""
        return [variable.numpy() if executing_eagerly() else variable.eval() for variable in self.weights]  # type: ignore[attr-defined]

    def set_weights(self, weights: Any) -> None:
        """The inverse of `get_weights`."""
        given, own = [np.shape(value) for value in weights], [variable._ref._dims for variable in self.weights]
        if given != own:
            raise ValueError(f"Layer {self.name} has weights of the shapes {own}, but was given {given}.")
        for variable, value in zip(self.weights, weights, strict=True):
            variable.load(value, get_default_session())

    def __deepcopy__(self, memo: dict[int, Any]) -> Layer:
        """A copy that shares what belongs to the graph. If it is not built yet, it will make its own variables."""
        twin = memo[id(self)] = copy.copy(self)
        for key, value in vars(self).items():
            memo.update(
                (id(x), x)
                for x in nest.ANY_KEYS.flatten(value)
                if isinstance(x, TensorLike | Operation | VariableScope)
            )
            vars(twin)[key] = copy.deepcopy(value, memo)
        return twin


def _penalty(name: str, variable: Variable, regularizer: Callable[[Variable], Any]) -> Any:
    with name_scope(f"{name}/Regularizer"):
        return regularizer(variable)
