"""The part of a model that `compile` sets up: its inputs, its objective, and a step function for each mode."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from rtensor._engine.core import dtypes, nest
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.defaults import recording_on
from rtensor._engine.core.errors import OperatorNotAllowedInGraphError, reject_unsupported
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.scopes import get_default_graph
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.sparse_tensor import SparseTensor, SparseTensorValue
from rtensor.keras import backend, metrics, optimizers
from rtensor.keras.engine import calls
from rtensor.keras.engine.dependents import graph_tensors
from rtensor.keras.engine.network import Network
from rtensor.keras.engine.tracking import distinct
from rtensor.keras.engine.training import arrays, steps
from rtensor.keras.engine.training.forward import Pass, existing_pass, new_pass
from rtensor.keras.engine.training.objective import Objective, per_output
from rtensor.keras.engine.training.steps import PREDICT, TEST, TRAIN, Layout, Measurement, Step


def _placeholder_for(name: str, value: Any) -> Any:
    """For any number of rows like those of an array. Floats become `floatx`."""
    if isinstance(value, Tensor | SparseTensor) and graph_tensors(value):
        return value
    is_sparse = isinstance(value, SparseTensorValue)
    dtype = dtypes.as_dtype((value.values if is_sparse else value).dtype)
    sizes = (None, *(arrays.shape_of(value)[1:] or [1]))
    return backend.placeholder(sizes, dtype=None if dtype.is_floating else dtype, sparse=is_sparse, name=name)


class Compiled(Network):
    _TF_MODULE_IGNORED_PROPERTIES = Network._TF_MODULE_IGNORED_PROPERTIES | {
        "loss", "loss_weights", "callback_model", "_compile_metrics", "_compile_weighted_metrics", "_target_tensors",
        "_trainable_at_compile", "_collected_trainable_weights", "_measurements", "_steps", "_function_kwargs",
    }  # fmt: skip

    optimizer: Any = None
    #: What takes a step in each mode, once it has been made. Programs may change or replace these.
    train_function: Any = None
    test_function: Any = None
    predict_function: Any = None

    _objective: Objective | None = None
    _run_eagerly: bool | None = None
    #: Whether each mode calls the model anew, with `training` as a plain truth value.
    _traces_each_mode = False
    #: Whether a call on symbolic tensors has failed in eager mode, where the model can still be run.
    _needs_values = False
    _uses_tracing = True

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._trainable_at_compile: dict[Any, bool] = {}
        self._function_kwargs: dict[str, Any] = {}
        self._feed_inputs, self._feed_input_names, self._nested_inputs = [], [], []
        self._forget_functions()
        super().__init__(*args, **kwargs)

    def _forget_functions(self) -> None:
        self.train_function = self.test_function = self.predict_function = None
        self._steps: dict[tuple[str, Layout], Step] = {}
        self._layouts: dict[str, Layout] = {}
        self._reset: Callable[[], None] | None = None
        self._measurements: dict[Layout, Measurement] = {}

    def _graph(self) -> Graph:
        tensors = graph_tensors(self.inputs)
        return tensors[0].graph if tensors else backend.get_graph()

    @property
    def _is_retraced(self) -> bool:
        if self._traces_each_mode or (self._uses_tracing and self._graph().is_for_eager_mode):
            return True
        return any(getattr(layer, "_branches_on_phase", False) for layer in self._nested_layers())

    @property
    def run_eagerly(self) -> bool:
        """Whether each step runs the Python code of the layers, in place of a compiled graph."""
        if self.dynamic and self._run_eagerly is False:
            raise ValueError(f"Model {self.name} has dynamic layers, so `run_eagerly` cannot be False.")
        wanted = self._wants_eager_steps
        if wanted and not executing_eagerly():
            raise ValueError("`run_eagerly` and dynamic layers need `tf.enable_eager_execution()`.")
        return wanted

    @run_eagerly.setter
    def run_eagerly(self, value: bool | None) -> None:
        self._run_eagerly = value
        self._forget_functions()

    # A model that is no graph of layers learns its inputs from its first call on symbolic tensors, or from data.

    def _outputs_for(self, inputs: Any, flat: list[Any], args: Any, kwargs: Any, is_symbolic: bool) -> Any:
        outputs = super()._outputs_for(inputs, flat, args, kwargs, is_symbolic)
        if is_symbolic and not self.inputs and len(calls.thread.open_calls) == 1 and graph_tensors(flat):
            self._set_inputs(inputs, outputs)
        return outputs

    def _set_inputs(self, inputs: Any, outputs: Any = None, training: Any = None) -> None:
        """Take these tensors, or placeholders for these arrays, as the inputs."""
        flat = arrays.DATA.flatten(inputs)
        is_named = isinstance(inputs, Mapping) and len(inputs) == len(flat)
        self.input_names = sorted(inputs) if is_named else [f"input_{n + 1}" for n in range(len(flat))]
        self.inputs = list(map(_placeholder_for, self.input_names, flat))
        self._nested_inputs = arrays.DATA.pack(inputs, self.inputs)
        fed = {name: x for name, x in zip(self.input_names, self.inputs, strict=True) if backend.is_placeholder(x)}
        self._feed_input_names, self._feed_inputs = list(fed), list(fed.values())
        try:
            self.outputs = nest.flatten(self._first_outputs(flat, training) if outputs is None else outputs)
        except BaseException:
            self.inputs = []
            raise
        self.output_names = [f"output_{n + 1}" for n in range(len(self.outputs))]
        self.built = True
        self._forget_functions()

    def _first_outputs(self, data: list[Any], training: Any) -> Any:
        with self._graph().as_default(), recording_on(()):
            is_eager = get_default_graph().is_for_eager_mode
            if not is_eager and not self._traces_each_mode:
                if training is None and self._expects_training_arg:
                    training = backend.learning_phase()
                try:
                    return self(self._nested_inputs, training=training)
                except OperatorNotAllowedInGraphError:  # such as `if training:`
                    self._traces_each_mode = True
            try:
                return new_pass(self, self.inputs, False).outputs
            except Exception:
                if not is_eager:
                    raise
                self._needs_values = True  # a fault in the model will come again below
        values = [
            steps.as_tensor(x[:2], like.dtype)
            for x, like in zip(map(arrays.with_column, data), self.inputs, strict=True)
        ]
        shown = new_pass(self, values, False).outputs
        return [backend.placeholder((None, *y.shape.as_list()[1:]), dtype=y.dtype) for y in shown]

    def _adopt_data(self, x: Any) -> None:
        """Make the inputs such that they can take this data."""
        if type(x) is np.ndarray:
            inputs = self._feed_inputs
            if len(inputs) == 1 and x.ndim > 1 and _can_take(inputs[0], x):
                return
        data = arrays.as_array(x) if arrays.is_literal(x) else arrays.DATA.map(arrays.as_array, x)
        if isinstance(data, list | tuple) and len(data) == 1 and not nest.is_nested(self._nested_inputs or None):
            [data] = data
        given = list(map(arrays.with_column, arrays.DATA.flatten(data)))
        if not self._feed_inputs:
            self._set_inputs(data)
        elif len(given) == len(self.inputs) and not all(map(_can_take, self.inputs, given)):
            self._widen_inputs(given)

    def _widen_inputs(self, given: list[Any]) -> None:
        """First a call for just these shapes, in which a layer that cannot take them says so."""
        with self._graph().as_default():
            exact = list(map(_placeholder_for, self.input_names, given))
            if not self._wants_eager_steps:
                new_pass(self, exact, False)
            wide = list(map(_covering, self.input_names, self.inputs, exact))
        self._traces_each_mode = True  # the losses and updates of the first call belong to the old inputs
        self.inputs = self._feed_inputs = wide
        self._nested_inputs = nest.pack_sequence_as(self._nested_inputs, wide)
        self._forget_functions()

    @property
    def _wants_eager_steps(self) -> bool:
        return bool(self._run_eagerly or self.dynamic or self._needs_values)

    # Compiling

    def compile(
        self,
        optimizer: Any = "rmsprop",
        loss: Any = None,
        metrics: Any = None,
        loss_weights: Any = None,
        sample_weight_mode: Any = None,
        weighted_metrics: Any = None,
        target_tensors: Any = None,
        distribute: Any = None,
        **kwargs: Any,
    ) -> None:
        """Choose how to train. All but `optimizer` may be given for each output, as a list or a dictionary.

        Which weights are trained is settled here. Further keywords are `run_eagerly`, and those of `backend.function`.
        """
        reject_unsupported("Model.compile", distribute=distribute)
        self.run_eagerly = kwargs.pop("run_eagerly", None)
        self._uses_tracing = kwargs.pop("experimental_run_tf_function", True) or not self._is_graph_network
        if self.run_eagerly and target_tensors is not None:
            raise ValueError("A model that runs eagerly cannot take `target_tensors`.")
        is_list = isinstance(optimizer, list | tuple)
        self.optimizer = list(map(optimizers.get, optimizer)) if is_list else optimizers.get(optimizer)
        self.loss, self.loss_weights, self.sample_weight_mode = loss or {}, loss_weights, sample_weight_mode
        self._compile_metrics, self._compile_weighted_metrics = metrics or [], weighted_metrics
        self._target_tensors, self._function_kwargs, self._objective = target_tensors, kwargs, None
        self._trainable_at_compile = {}
        if self.outputs:
            self._compiled()

    def _compiled(self) -> Objective:
        """The objective, which can be made only once the outputs are known."""
        if self._objective is not None:
            return self._objective
        if not self.optimizer:
            raise RuntimeError(
                "You must compile a model before training or testing it: `model.compile(optimizer, loss)`."
            )
        is_graph = not self.run_eagerly and not self._is_retraced
        self._trainable_at_compile = {x: x._trainable for x in self._nested_layers() if hasattr(x, "_trainable")}
        with self._graph().as_default():
            self._objective = objective = Objective(self)
            self._collected_trainable_weights = self.trainable_weights
            try:
                if is_graph:  # so that a loss which does not suit its output fails now
                    self._measured(existing_pass(self, True), self._usual_layout())
                elif not objective.heads and self._is_graph_network and not self.losses:
                    raise ValueError("The model cannot be compiled, because it has no loss to optimize.")
            except BaseException:
                self._objective = None
                raise
        return objective

    @property
    def _is_compiled(self) -> bool:
        return self._objective is not None

    def _usual_layout(self) -> Layout:
        return tuple((self.outputs[head.index].shape.ndims, None) for head in self._compiled().fed_heads)

    def _measured(self, forward: Pass, layout: Layout) -> Measurement:
        """Training and testing share the loss of the model's own outputs."""
        if forward.outputs is not self.outputs:
            return steps.measurement(self, forward, layout)
        if layout not in self._measurements:
            self._measurements[layout] = steps.measurement(self, forward, layout)
        return self._measurements[layout]

    def _usual_measurement(self) -> Measurement:
        layout = self._layouts.get(TRAIN) or self._usual_layout()
        if layout not in self._measurements:
            with self._graph().as_default():
                self._measured(existing_pass(self, True), layout)
        return self._measurements[layout]

    @property
    def total_loss(self) -> Any:
        """The tensor that training makes smaller."""
        return self._usual_measurement().loss

    @property
    def loss_functions(self) -> list[Any]:
        return self._compiled().loss_functions

    @property
    def _loss_weights_list(self) -> list[Any]:
        return per_output("loss_weights", self.loss_weights, self.output_names, 1.0)

    @property
    def sample_weights(self) -> list[Any]:
        return self._usual_measurement().weights

    @property
    def _feed_sample_weights(self) -> list[Any]:
        return [weight for weight in self.sample_weights if weight is not None]

    @property
    def _feed_targets(self) -> list[Any]:
        return self._usual_measurement().targets

    _targets = _feed_targets

    # Metrics

    def _added_metrics(self) -> list[Any]:
        """Those of `add_metric` at any depth, and those among a subclass's attributes."""
        added = (metric for layer in self._nested_layers() for metric in getattr(layer, "_metrics", ()))
        compiled = set(map(id, self._objective.metrics if self._objective else ()))
        held = (x for x in self._layers if isinstance(x, metrics.Metric))
        return [metric for metric in distinct([*held, *added]) if id(metric) not in compiled]

    @property
    def metrics(self) -> list[Any]:
        """Those of `compile`, and then those of `add_metric`."""
        return [*(self._objective.metrics if self._objective else ()), *self._added_metrics()]

    def _reported_metrics(self) -> list[Any]:
        return [*(self._objective.reported if self._objective else ()), *self._added_metrics()]

    @property
    def metrics_names(self) -> list[str]:
        """The names of what `evaluate` gives."""
        return ["loss", *(metric.name for metric in self._reported_metrics())]

    def reset_metrics(self) -> None:
        """Make the metrics forget the batches so far."""
        reset = self._reset or steps.resetting(self._reported_metrics())
        self._reset = reset if self._steps else None  # until there is a step, a call may add metrics
        reset()

    def _checkpoint_edges(self) -> dict[str, Any]:
        return super()._checkpoint_edges() | {"optimizer": self.optimizer}

    # Steps

    def _step(self, mode: str, layout: Layout) -> Step:
        """The function for batches of this layout, which also becomes `train_function` or its like."""
        attribute = f"{mode}_function"
        if (function := getattr(self, attribute)) is None or self._layouts.get(mode, layout) != layout:
            if function is None or (mode, layout) not in self._steps:
                known = self._added_metrics()
                step = self._new_step(mode, layout)
                if self._added_metrics() != known:  # the other steps do not report them all
                    self._forget_functions()
                self._steps[mode, layout] = step
            setattr(self, attribute, function := self._steps[mode, layout])
            self._layouts[mode], self._reset = layout, None
        if mode == TRAIN and hasattr(function, "inputs"):
            return lambda batch: function([*batch, True] if len(function.inputs) > len(batch) else batch)
        return function  # type: ignore[no-any-return]

    def _new_step(self, mode: str, layout: Layout) -> Step:
        if mode == TRAIN and isinstance(self.optimizer, list):
            raise ValueError("A model can be trained with only one optimizer.")
        if not self.run_eagerly:
            try:
                return steps.graph_step(self, mode, layout)
            except Exception as error:
                if not (executing_eagerly() and self._uses_tracing):
                    raise
                # A fault in the model will come again.
                logging.getLogger("tensorflow").info(
                    "Model %s cannot be traced, and runs eagerly: %s", self.name, error
                )
        return steps.eager_step(self, mode, layout)

    def _make_train_function(self) -> None:
        self._step(TRAIN, self._layouts.get(TRAIN) or self._usual_layout())

    def _make_test_function(self) -> None:
        self._step(TEST, self._layouts.get(TEST) or self._usual_layout())

    def _make_predict_function(self) -> None:
        self._step(PREDICT, ())


def _can_take(x: Any, array: Any) -> bool:
    if not isinstance(x, Tensor) or not isinstance(array, np.ndarray):
        return True
    return arrays.fits(array.shape, x._dims) and not (array.dtype.kind == "f" and not x.dtype.is_floating)


def _covering(name: str, old: Any, new: Any) -> Any:
    """A placeholder that takes what either does, or if their ranks differ, what the new one does."""
    if not isinstance(old, Tensor):
        return old
    if old.shape.ndims != new.shape.ndims:
        return new
    sizes = [a if a == b else None for a, b in zip(old.shape.as_list(), new.shape.as_list(), strict=True)]
    return backend.placeholder(sizes, dtype=new.dtype if new.dtype.is_floating else old.dtype, name=name)
