"""`Layer`: a function with weights. The layers of `tf.layers`, the recurrent cells and the models derive from it."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Self

import numpy as np

from rtensor._engine.control.branches import cond
from rtensor._engine.core import dtypes, nest
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.conversion import convert_custom
from rtensor._engine.core.defaults import switches
from rtensor._engine.core.deferred import resume_restore
from rtensor._engine.core.errors import OperatorNotAllowedInGraphError
from rtensor._engine.core.modes import init_scope, runs_in_order
from rtensor._engine.core.scopes import current_graph, name_scope
from rtensor._engine.core.shape import TensorShape
from rtensor._engine.core.specs import TensorSpec
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import casts, dependencies
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.sparse_tensor import SparseTensor
from rtensor._engine.variables.variable import Variable, VariableAggregation, VariableSynchronization
from rtensor.keras import backend, constraints, initializers, regularizers
from rtensor.keras.engine import calls
from rtensor.keras.engine.effects import Effects, penalty
from rtensor.keras.engine.input_spec import InputSpec, check_inputs
from rtensor.keras.engine.naming import snake_case
from rtensor.keras.engine.node import history_of, mask_of
from rtensor.keras.engine.shapes import as_shapes, placeholders_for

_KEYWORDS = {
    "input_shape",
    "input_dim",
    "batch_input_shape",
    "batch_size",
    "weights",
    "activity_regularizer",
    "autocast",
}
_LITERALS = (np.ndarray, float, int)


class Layer(Effects):
    """The base of all layers. A subclass makes its weights in `build`, with `add_weight`, and uses them in `call`."""

    built = False
    stateful = False
    supports_masking = False
    activity_regularizer: Any = None
    #: Whether `call` leaves masks on its outputs, so that `compute_mask` is not needed.
    _compute_output_and_mask_jointly = False
    _branches_on_phase = False
    _input_spec: Any = None

    def __init__(
        self, trainable: bool = True, name: Any = None, dtype: Any = None, dynamic: bool = False, **kwargs: Any
    ) -> None:
        if unknown := kwargs.keys() - _KEYWORDS:
            raise TypeError(f"{type(self).__name__} does not take the arguments {sorted(unknown)}.")
        self._start_tracking()
        self._start_collecting()
        self._inbound_nodes, self._outbound_nodes = [], []
        self._init_set_name(name)
        self._trainable, self._dynamic, self.built = trainable, dynamic, False
        self._dtype = dtypes.as_dtype(dtype).base_dtype.name if dtype else backend.floatx() if switches.v2 else None
        self._autocast = kwargs.get("autocast", switches.v2)
        self._initial_weights = kwargs.get("weights")
        if kwargs.get("activity_regularizer"):
            self.activity_regularizer = regularizers.get(kwargs["activity_regularizer"])
        if kwargs.get("input_dim") is not None:
            kwargs.setdefault("input_shape", (kwargs["input_dim"],))
        if kwargs.get("batch_input_shape") is not None:
            self._batch_input_shape = tuple(kwargs["batch_input_shape"])
        elif kwargs.get("input_shape") is not None:
            self._batch_input_shape = (kwargs.get("batch_size"), *kwargs["input_shape"])

    def _init_set_name(self, name: Any, zero_based: bool = True) -> None:
        self._name = name or backend.unique_object_name(snake_case(type(self).__name__), zero_based=zero_based)

    @property
    def dtype(self) -> str | None:
        """The name of the dtype of the weights. Unless it was given, it is that of the first input."""
        return self._dtype

    _compute_dtype = dtype

    @property
    def dynamic(self) -> bool:
        """Whether `call` works only in eager mode."""
        return self._dynamic

    @property
    def input_spec(self) -> Any:
        return self._input_spec

    @input_spec.setter
    def input_spec(self, value: Any) -> None:
        if not all(isinstance(spec, InputSpec | None) for spec in nest.flatten(value)):
            raise TypeError(f"The input_spec of a layer must be made of InputSpecs, but it is {value!r}.")
        self._input_spec = value

    @property
    def _expects_training_arg(self) -> bool:
        return calls.parameters_of(self.call).takes("training")

    @property
    def _expects_mask_arg(self) -> bool:
        return calls.parameters_of(self.call).takes("mask")

    # What a subclass overrides

    def build(self, input_shape: Any) -> None:
        """Make the weights, given the `TensorShape` of each input."""
        self.built = True

    def call(self, inputs: Any, **kwargs: Any) -> Any:
        """Compute the outputs."""
        return inputs

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        """The mask of the outputs, given that of the inputs."""
        if not self.supports_masking and any(part is not None for part in nest.flatten(mask)):
            raise TypeError(f"Layer {self.name} does not support masking, but was given the mask {mask}.")
        return mask if self.supports_masking else None

    def compute_output_shape(self, input_shape: Any) -> Any:
        """The shape that a call would give. In eager mode, the default finds it by a call on placeholders."""
        if not executing_eagerly() or self.dynamic:
            raise NotImplementedError(f"{type(self).__name__} does not define compute_output_shape.")
        with backend.get_graph().as_default():
            flags = {"training": False} if self._expects_training_arg else {}
            return nest.map_structure(lambda y: y.shape, self(placeholders_for(input_shape, self.dtype), **flags))

    def compute_output_signature(self, input_signature: Any) -> Any:
        """The same, for `TensorSpec`s."""
        specs = nest.flatten(input_signature)
        if not all(isinstance(spec, TensorSpec) for spec in specs):
            raise TypeError(f"The signature must be made of TensorSpecs, but it is {input_signature!r}.")
        shapes = as_shapes(self.compute_output_shape(nest.map_structure(lambda spec: spec.shape, input_signature)))
        return nest.map_structure(lambda shape: TensorSpec(shape, self.dtype or specs[0].dtype), shapes)

    def get_config(self) -> dict[str, Any]:
        """The arguments with which `from_config` makes a layer like this one, without its weights."""
        config: dict[str, Any] = {"name": self.name, "trainable": self.trainable}
        if hasattr(self, "_batch_input_shape"):
            config["batch_input_shape"] = self._batch_input_shape
        config["dtype"] = self.dtype
        if self.dynamic:
            config["dynamic"] = True
        lacking = set(inspect.getfullargspec(type(self).__init__).args[1:]) - {*config, "dynamic"}
        if lacking and type(self).get_config is Layer.get_config:
            raise NotImplementedError(f"{type(self).__name__} must define get_config, to give {sorted(lacking)}.")
        return config

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Self:
        return cls(**config)

    # Weights

    def add_weight(
        self,
        name: str | None = None,
        shape: Any = None,
        dtype: Any = None,
        initializer: Any = None,
        regularizer: Any = None,
        trainable: bool | None = None,
        constraint: Any = None,
        partitioner: Any = None,
        use_resource: bool | None = None,
        synchronization: VariableSynchronization = VariableSynchronization.AUTO,
        aggregation: VariableAggregation = VariableAggregation.NONE,
        **kwargs: Any,
    ) -> Any:
        """A new variable. Floats start by Glorot's uniform rule unless there is an `initializer`, and others at 0."""
        if unknown := kwargs.keys() - {"getter", "collections", "experimental_autocast"}:
            raise TypeError(f"add_weight does not take the arguments {sorted(unknown)}.")
        dtype, trainable = self._weight_dtype(dtype), self._is_trained(trainable, synchronization)
        if initializer is None and not (dtype.is_floating or dtype.is_integer or dtype.is_bool):
            raise ValueError(f"The weight {name} of layer {self.name} needs an initializer, as it is {dtype.name}.")
        if initializer is None:
            initializer = "glorot_uniform" if dtype.is_floating else "zeros"
        variable = kwargs.get("getter", _new_variable)(
            name=name, shape=() if shape is None else shape, dtype=dtype, initializer=initializers.get(initializer),
            trainable=trainable, constraint=constraints.get(constraint), partitioner=partitioner,
            use_resource=use_resource, collections=kwargs.get("collections"), synchronization=synchronization,
            aggregation=aggregation,
        )  # fmt: skip
        full_name = variable.name.rpartition(":")[0]
        if (regularizer := regularizers.get(regularizer)) is not None:
            self.add_loss(functools.partial(penalty, full_name, variable, regularizer))
        return self._own(variable, trainable, name or full_name.rpartition("/")[2])

    def add_variable(self, *args: Any, **kwargs: Any) -> Any:
        """The older name of `add_weight`."""
        return self.add_weight(*args, **kwargs)

    def _weight_dtype(self, given: Any) -> dtypes.DType:
        dtype = dtypes.as_dtype(given or self._dtype or backend.floatx()).base_dtype
        self._dtype = self._dtype or dtype.name
        return dtype

    @staticmethod
    def _is_trained(trainable: bool | None, synchronization: VariableSynchronization) -> bool:
        if trainable and synchronization is VariableSynchronization.ON_READ:
            raise ValueError("A weight with the synchronization ON_READ cannot be trainable.")
        return synchronization is not VariableSynchronization.ON_READ if trainable is None else trainable

    def count_params(self) -> int:
        """The number of scalars in the weights."""
        if not self.built:
            raise ValueError(f"Layer {self.name} has no weights to count until it is built or first called.")
        return sum(variable.shape.num_elements() or 0 for variable in self.weights)

    # Calls

    def __call__(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        """Build the layer if this is its first call, and apply it."""
        if "_inbound_nodes" not in vars(self):
            raise RuntimeError(f"The __init__ of {type(self).__name__} must call that of its base class.")
        flat = nest.flatten(inputs)
        if any(isinstance(x, _LITERALS) for x in flat):
            flat = [convert(x) if isinstance(x, _LITERALS) else x for x in flat]
            inputs = nest.pack_sequence_as(inputs, flat)
        outer, parameters = calls.current_call(), calls.parameters_of(self.call)
        if "training" in kwargs and not parameters.takes("training"):
            training = kwargs.pop("training")
        else:
            training = outer.training if outer and outer.training is not None else _fixed_phase()
        given = dict(zip(parameters.names, args, strict=False), **kwargs)
        training, mask = given.get("training", training), given.get("mask", _masks_of(inputs, flat))
        for name, value in ("training", training), ("mask", mask):
            if value is not None and name not in given and parameters.takes(name):
                kwargs[name] = value

        with _graph_of(flat):
            is_symbolic = not runs_in_order()
            if not outer and is_symbolic:
                _as_layers([flat, given])
            elif not outer:
                self._clear_losses()
            open_calls = calls.thread.open_calls
            open_calls.append(calls.Call(inputs, training, not self.trainable or bool(outer and outer.is_frozen)))
            try:
                with name_scope(self._name_scope(), values=flat):
                    outputs = self._outputs_for(inputs, flat, args, kwargs, is_symbolic)
                    if is_symbolic and flat and all(map(history_of, flat)):
                        outputs = self._connect(inputs, outputs, given)
                    if self.activity_regularizer:
                        self._penalize_activity(inputs, outputs)
                    self._set_masks(inputs, outputs, mask)
            finally:
                open_calls.pop()
        return outputs

    def apply(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        """The older way to call a layer."""
        return self(inputs, *args, **kwargs)

    def _name_scope(self) -> str:
        return self.name

    def _outputs_for(self, inputs: Any, flat: list[Any], args: Any, kwargs: Any, is_symbolic: bool) -> Any:
        if self.input_spec:
            check_inputs(nest.flatten(self.input_spec), flat, self.name)
        self._maybe_build(inputs)
        if is_symbolic and self.dynamic:
            shapes = self.compute_output_shape(nest.map_structure(lambda x: x.shape, inputs))
            return placeholders_for(shapes, self.dtype)
        call = functools.partial(self.call, self._maybe_cast_inputs(inputs), *args)
        try:
            outputs = call(**kwargs)
        except OperatorNotAllowedInGraphError:
            if not (is_symbolic and any(map(history_of, flat)) and type(phase := backend.learning_phase()) is Tensor):
                raise
            outputs = self._in_each_phase(call, kwargs, phase)
        if outputs is None and is_symbolic:
            raise ValueError(f"The `call` of layer {self.name} returned None. It must return tensors.")
        return outputs

    def _in_each_phase(self, call: Callable[..., Any], kwargs: dict[str, Any], phase: Tensor) -> Any:
        """For Python code that branches on the learning phase. A model then calls its layers anew for each mode."""

        def branch(training: bool) -> Any:
            with backend.learning_phase_scope(int(training)), calls.aside(self):
                return call(**{name: training if x is phase else x for name, x in kwargs.items()})

        self._branches_on_phase = True
        return cond(phase, lambda: branch(True), lambda: branch(False), strict=True)

    def _maybe_build(self, inputs: Any) -> None:
        if not self.built:
            flat = nest.flatten(inputs := nest.map_structure(convert_custom, inputs))
            if self._dtype is None and flat and isinstance(getattr(flat[0], "dtype", None), dtypes.DType):
                self._dtype = flat[0].dtype.base_dtype.name
            has_shapes = all(hasattr(x, "shape") for x in flat)
            with init_scope() if current_graph().building_function else nullcontext():
                self._build_at_first_call(nest.map_structure(lambda x: x.shape, inputs) if has_shapes else None)
            self.built = True
            resume_restore(self)
        if self._initial_weights is not None:
            self.set_weights(self._initial_weights)
            self._initial_weights = None

    def _build_at_first_call(self, input_shape: Any) -> None:
        self.build(input_shape)

    def _maybe_cast_inputs(self, inputs: Any) -> Any:
        if not (self._autocast and self._dtype and dtypes.as_dtype(self._dtype).is_floating):
            return inputs

        def cast(x: Any) -> Any:
            is_other_float = isinstance(x, Tensor | SparseTensor) and x.dtype.is_floating and x.dtype != self._dtype
            return casts.cast(x, self._dtype) if is_other_float else x

        return nest.map_structure(cast, inputs)

    def _connect(self, inputs: Any, outputs: Any, arguments: dict[str, Any]) -> Any:
        """Record a node. A tensor has one maker, so an input that is passed on becomes a new tensor."""
        taken = set(map(id, nest.flatten(inputs)))

        def fresh(y: Any) -> Any:
            if id(y) not in taken:
                return y
            with name_scope(self.name):
                copy = dependencies.identity(y)
            if self._compute_output_and_mask_jointly:
                copy._keras_mask = mask_of(y)  # type: ignore[attr-defined]
            return copy

        outputs = nest.map_structure(fresh, outputs)
        self._add_inbound_node(inputs, outputs, arguments)
        return outputs

    def _set_masks(self, inputs: Any, outputs: Any, input_mask: Any) -> None:
        flat = nest.flatten(outputs)
        if self._compute_output_and_mask_jointly or all(mask_of(y) is not None for y in flat):
            masks = list(map(mask_of, flat))
        elif self.supports_masking or type(self).compute_mask is not Layer.compute_mask:
            computed = self.compute_mask(inputs, input_mask)
            masks = [None] * len(flat) if computed is None else nest.flatten(computed)
        else:
            masks = [None] * len(flat)
        for y, mask in zip(flat, masks, strict=False):
            if hasattr(y, "__dict__"):
                y._keras_mask = mask
            if hasattr(mask, "__dict__"):
                mask._keras_history_checked = True  # a mask that is passed by hand makes no layers of its ops


def _fixed_phase() -> bool | None:
    """In eager mode, a learning phase that the program has set is the default of `training`."""
    is_fixed = switches.eager and backend.global_learning_phase_is_set()
    return bool(backend.symbolic_learning_phase()) if is_fixed else None


def _masks_of(inputs: Any, flat: list[Any]) -> Any:
    masks = list(map(mask_of, flat))
    return nest.pack_sequence_as(inputs, masks) if any(mask is not None for mask in masks) else None


def _graph_of(inputs: list[Any]) -> AbstractContextManager[Any]:
    """In eager mode, a call on symbolic tensors adds to their graph."""
    for x in inputs if executing_eagerly() else ():
        if type(x) is Tensor or history_of(x):
            return (getattr(x, "graph", None) or backend.get_graph()).as_default()
    return nullcontext()


def _as_layers(tensors: Any) -> None:
    from rtensor.keras.engine.op_layers import make_op_layers  # they are layers, so it imports this module

    make_op_layers(tensors)


def _new_variable(
    name: str | None,
    shape: Any,
    dtype: dtypes.DType,
    initializer: Any,
    use_resource: bool | None,
    partitioner: Any,
    **options: Any,
) -> Variable:
    start = initializer() if isinstance(initializer, type) else initializer
    sizes = TensorShape(shape)
    return Variable(
        lambda: start(tuple(sizes.as_list()), dtype=dtype), name=name, dtype=dtype,
        use_resource=use_resource is not False, shape=sizes or None, **options,
    )  # fmt: skip
