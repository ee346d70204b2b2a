"""The part of a layer that collects what its calls give besides outputs: losses, updates and metrics."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from rtensor._engine.core import nest
from rtensor._engine.core.conversion import is_tensor
from rtensor._engine.core.dtypes import as_dtype
from rtensor._engine.core.modes import runs_in_order
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import current_graph, graph_of, name_scope
from rtensor._engine.ops import casts, shapes
from rtensor._engine.ops.build import convert
from rtensor.keras import backend
from rtensor.keras.engine import calls
from rtensor.keras.engine.dependents import dependents
from rtensor.keras.engine.node import Connected
from rtensor.keras.engine.tracking import Tracking, distinct


def _as_loss(loss: Any, is_unconditional: bool) -> Any:
    if (loss := loss() if callable(loss) else loss) is not None:
        loss = loss if is_tensor(loss) else convert(loss, as_dtype(backend.floatx()))
        loss._unconditional_loss = is_unconditional
    return loss


def _is_symbolic(x: Any) -> bool:
    """Whether a tensor can be computed after the call that made it, as those of a `tf.function` cannot."""
    graph = getattr(x, "graph", None)
    return graph is not None and (graph.is_for_eager_mode or not graph.building_function)


def penalty(name: str, variable: Any, regularizer: Callable[[Any], Any]) -> Any:
    with name_scope(f"{name}/Regularizer"):
        return regularizer(variable)


class Effects(Tracking, Connected):
    activity_regularizer: Any
    built: bool
    stateful: bool

    def _start_collecting(self) -> None:
        self._losses: list[Any] = []
        self._callable_losses: list[Callable[[], Any]] = []
        self._updates: list[Any] = []
        self._metrics: list[Any] = []
        #: For each call of a metric in a graph: the metric, and its result.
        self._metric_results: list[tuple[Any, Any]] = []

    def _from_layers(self, attribute: str) -> list[Any]:
        return [item for layer in self._layers for item in getattr(layer, attribute, ())]

    # Losses

    @property
    def losses(self) -> list[Any]:
        """Those of the last call in eager mode, or else those of all calls; and the penalties on weights."""
        computed = (loss() for loss in self._callable_losses)
        of_calls = calls.thread.eager_losses.get(self) or self._losses
        return [*of_calls, *(loss for loss in computed if loss is not None), *self._from_layers("losses")]

    def add_loss(self, losses: Any, inputs: Any = None) -> None:
        """Add tensors, or functions that give them, to `losses`."""
        for loss in nest.flatten(losses):
            if callable(loss):
                self._callable_losses.append(functools.partial(_as_loss, loss, inputs is None))
            elif (loss := _as_loss(loss, inputs is None)) is not None:
                (self._add_graph_loss if _is_symbolic(loss) else self._add_eager_loss)(loss)

    def _add_eager_loss(self, loss: Any) -> None:
        if not calls.current_call():
            raise ValueError(
                f"Outside a call of layer {self.name}, a loss that has a value would never change. "
                "Pass a function that computes it."
            )
        calls.thread.eager_losses.setdefault(self, []).append(loss)

    def _add_graph_loss(self, loss: Any) -> None:
        loss._is_from_call = self.built and bool(calls.current_call())
        self._losses.append(loss)

    def _clear_losses(self) -> None:
        if eager_losses := calls.thread.eager_losses:
            for layer in self._nested_layers():
                eager_losses.pop(layer, None)

    def get_losses_for(self, inputs: Any) -> list[Any]:
        """The losses that come of these inputs, or with `None` those that were added without any."""
        chosen = [loss for loss in self.losses if getattr(loss, "_unconditional_loss", True) == (inputs is None)]
        return chosen if inputs is None else dependents(inputs, chosen)

    def _penalize_activity(self, inputs: Any, outputs: Any) -> None:
        with name_scope("ActivityRegularizer"):
            for output in nest.flatten(outputs):
                total = convert(self.activity_regularizer(output))
                self.add_loss(total / casts.cast(shapes.shape(output)[0], total.dtype), inputs)

    # Updates

    @property
    def updates(self) -> list[Any]:
        """The ops that a step of training must run besides the optimiser's."""
        return [*self._updates, *self._from_layers("updates")] if self.trainable or self.stateful else []

    def add_update(self, updates: Any, inputs: Any = None) -> None:
        """Add ops, or functions that make them, to `updates`. In eager mode, run them. `inputs` is not needed."""
        call, made = calls.current_call(), []
        in_order, is_frozen = runs_in_order(), bool(call and call.is_frozen)
        for update in updates if isinstance(updates, list) else [updates]:
            if callable(update) and is_frozen and (in_order or current_graph().is_for_eager_mode):
                continue
            result = update() if callable(update) else update
            made += [x for x in nest.flatten(result) if _is_symbolic(x) or not (in_order or x is None)]
        if not made:
            return
        ops = [x if isinstance(x, Operation) else getattr(x, "op", None) or convert(x).op for x in made]
        conditional = dependents(call.inputs if call else [node.input_tensors for node in self._inbound_nodes], ops)
        for op in ops:
            op._unconditional_update = op not in conditional  # type: ignore[union-attr]
        self._updates += ops

    def get_updates_for(self, inputs: Any) -> list[Any]:
        """The updates that come of these inputs, or with `None` those that come of no call's."""
        chosen = [op for op in self.updates if getattr(op, "_unconditional_update", True) == (inputs is None)]
        return chosen if inputs is None else dependents(inputs, chosen)

    # Metrics

    @property
    def metrics(self) -> list[Any]:
        return distinct([*self._metrics, *self._from_layers("metrics")])

    def add_metric(self, value: Any, aggregation: str | None = None, name: str | None = None) -> None:
        """Have `fit` and `evaluate` report the result of a `Metric`, or with `aggregation="mean"` a tensor's mean."""
        metric = getattr(value, "_metric_obj", None)
        if aggregation not in (None, "mean"):
            raise ValueError(f"The only aggregation of a metric is 'mean', not {aggregation!r}.")
        if metric is None and (name is None or aggregation is None):
            raise ValueError("A metric that is no result of a `Metric` needs a name, and `aggregation='mean'`.")
        if not _is_symbolic(value) and not calls.current_call():
            raise ValueError(f"Outside a call, a metric must be a symbolic tensor, not {value!r}.")
        if metric is None:
            from rtensor.keras.metrics import Mean  # it is a layer, so it imports this module

            known = [each for each in self._metrics if each.name == name]
            metric = known[0] if known else Mean(name=name)
            with graph_of([value]).as_default():
                value = metric(value)
        self._metrics = distinct([*self._metrics, metric])
        if _is_symbolic(value):
            self._metric_results.append((metric, value))
