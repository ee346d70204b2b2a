"""The part of a model that `compile` sets up: its objective, and a step function for each mode."""

from __future__ import annotations

import logging
from collections.abc import Callable
from typing import Any

from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.errors import reject_unsupported
from rtensor.keras import metrics, optimizers
from rtensor.keras.engine.tracking import distinct
from rtensor.keras.engine.training import steps
from rtensor.keras.engine.training.arrays import shape_of
from rtensor.keras.engine.training.forward import Pass, existing_pass
from rtensor.keras.engine.training.inputs import WithInputs
from rtensor.keras.engine.training.objective import Objective, per_output
from rtensor.keras.engine.training.steps import PREDICT, TEST, TRAIN, Layout, Measurement, Step


def _in_phase(function: Any, mode: str) -> Step:
    if mode == TRAIN and hasattr(function, "inputs"):
        return lambda batch: function([*batch, True] if len(function.inputs) > len(batch) else batch)
    return function  # type: ignore[no-any-return]


class Compiled(WithInputs):
    _TF_MODULE_IGNORED_PROPERTIES = WithInputs._TF_MODULE_IGNORED_PROPERTIES | {
        "loss", "loss_weights", "callback_model", "_compile_metrics", "_compile_weighted_metrics", "_target_tensors",
        "_trainable_at_compile", "_collected_trainable_weights", "_measurements", "_steps", "_function_kwargs",
    }  # fmt: skip

    optimizer: Any = None
    #: What takes a step in each mode, once it has been made. Programs may change or replace these.
    train_function: Any = None
    test_function: Any = None
    predict_function: Any = None

    _objective: Objective | None = None

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._trainable_at_compile: dict[Any, bool] = {}
        self._function_kwargs: dict[str, Any] = {}
        self._forget_functions()
        super().__init__(*args, **kwargs)

    def _forget_functions(self) -> None:
        self.train_function = self.test_function = self.predict_function = None
        self._steps: dict[tuple[str, Layout], Step] = {}
        self._layouts: dict[str, Layout] = {}
        self._reset: Callable[[], None] | None = None
        self._measurements: dict[Layout, Measurement] = {}

    @property
    def _has_one_pass(self) -> bool:
        """Whether the call that gave `outputs` can serve for every mode."""
        if self._traces_each_mode or (self._graph().is_for_eager_mode and not self._is_graph_network):
            return False
        return not any(getattr(layer, "_branches_on_phase", False) for layer in self._nested_layers())

    @property
    def _is_retraced(self) -> bool:
        return self._graph().is_for_eager_mode or not self._has_one_pass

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
        kwargs.pop("experimental_run_tf_function", None)  # it chooses between two of TensorFlow's implementations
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
                self._steps[mode, layout], self._reset = step, None
            setattr(self, attribute, function := self._steps[mode, layout])
            self._layouts[mode] = layout
        step = _in_phase(function, mode)
        if (size := self._fixed_batch_size) is None or not hasattr(function, "inputs"):
            return step
        return lambda batch: (step if shape_of(batch[0])[0] == size else self._loose_step(mode, layout))(batch)

    @property
    def _fixed_batch_size(self) -> int | None:
        dims = getattr(self._feed_inputs[0], "_dims", None) if self._feed_inputs else None
        return dims[0] if dims else None

    def _loose_step(self, mode: str, layout: Layout) -> Step:
        """For a batch of another size than the inputs declare, which works unless a layer relies on that size."""
        if self.stateful:
            raise ValueError(f"The stateful model {self.name} takes only batches of {self._fixed_batch_size} samples.")
        if (key := (f"{mode} on any batch", layout)) not in self._steps:
            self._steps[key] = _in_phase(steps.graph_step(self, mode, layout, ignores_batch_size=True), mode)
        return self._steps[key]

    def _new_step(self, mode: str, layout: Layout) -> Step:
        if mode == TRAIN and isinstance(self.optimizer, list):
            raise ValueError("A model can be trained with only one optimizer.")
        if not self.run_eagerly:
            try:
                return steps.graph_step(self, mode, layout)
            except Exception as error:
                if not executing_eagerly():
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
