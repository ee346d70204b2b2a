"""The functions that take one step of training, testing or predicting, from a list of arrays to a list of arrays."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from rtensor._engine.autodiff.tape import GradientTape
from rtensor._engine.core.conversion import convert_custom
from rtensor._engine.core.counting import uncounted
from rtensor._engine.core.defaults import recording_on
from rtensor._engine.core.dtypes import as_dtype
from rtensor._engine.core.scopes import get_default_graph, name_scope
from rtensor._engine.ops import constants
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.reductions import reduce_mean
from rtensor._engine.ops.sparse_tensor import SparseTensor
from rtensor.keras import backend
from rtensor.keras.engine.training.forward import (
    Pass,
    check_are_repeatable,
    existing_pass,
    inner_tensors_read,
    new_pass,
    trainable_as,
)
from rtensor.keras.metrics import Metric

TRAIN, TEST, PREDICT = "train", "test", "predict"

#: For each fed output, the rank of its targets, and that of its weights or `None`. A step is made for one layout.
Layout = tuple[tuple[int | None, int | None], ...]
Step = Callable[[list[Any]], list[Any]]

#: While a step is made, its layers have other flags, losses and updates than their own.
_tracing = threading.RLock()


class Measurement(NamedTuple):
    """The loss and metrics of a pass in a graph, with the placeholders that they need besides the inputs."""

    targets: list[Any]
    weights: list[Any]
    loss: Any
    metrics: list[Any]


def _results(model: Any, forward: Pass, compiled: list[Any]) -> list[Any]:
    added = model._added_metrics()
    return [*compiled, *(forward.metrics[id(x)] if id(x) in forward.metrics else x.result() for x in added)]


def _as_scalar(loss: Any) -> Any:
    return loss if loss.shape.ndims == 0 else reduce_mean(loss)


def measurement(model: Any, forward: Pass, layout: Layout) -> Measurement:
    targets, weights = [], []
    for head, (rank, weight_rank) in zip(model._objective.fed_heads, layout, strict=True):
        output, target, weight = forward.outputs[head.index], head.target, None
        if target is None:
            sparse = isinstance(output, SparseTensor)
            target = backend.placeholder(ndim=rank, dtype=output.dtype, sparse=sparse, name=f"{head.name}_target")
        if weight_rank:
            weight = backend.placeholder(ndim=weight_rank, name=f"{head.name}_sample_weights")
        targets.append(target)
        weights.append(weight)
    loss, results = model._objective.measure(forward.outputs, targets, weights, forward.losses)
    return Measurement(targets, weights, loss, _results(model, forward, results))


def _for_any_batch(x: Any) -> Any:
    return backend.placeholder((None, *x.shape.as_list()[1:]), dtype=x.dtype, sparse=isinstance(x, SparseTensor))


def _measured_pass(model: Any, mode: str, layout: Layout, inputs: Any) -> tuple[Pass, Measurement | None]:
    """A new pass on `inputs`, or with `None` the existing one."""
    forward = existing_pass(model, mode == TRAIN) if inputs is None else new_pass(model, inputs, mode == TRAIN)
    return forward, None if mode == PREDICT else model._measured(forward, layout)


def _pass_for(model: Any, mode: str, layout: Layout) -> tuple[Pass, Measurement | None]:
    """A loss, a metric or a `Lambda` may hold an inner tensor of the model, which belongs to the existing pass."""
    keeps_phase = mode == PREDICT and not model.optimizer and backend.global_learning_phase_is_set()
    if model._is_retraced and not (keeps_phase and model._has_one_pass):
        start = get_default_graph().version
        found = _measured_pass(model, mode, layout, model.inputs)
        if not (model._is_graph_network and (held := inner_tensors_read(model, start))):
            return found
        if not model._has_one_pass:
            check_are_repeatable(model, held)
            return found
    return _measured_pass(model, mode, layout, None)


def graph_step(model: Any, mode: str, layout: Layout, ignores_batch_size: bool = False) -> Step:
    """A function of Keras's backend. One for training may take the learning phase as a last input."""
    inputs, is_training = list(model._feed_inputs), mode == TRAIN
    with _tracing, model._graph().as_default(), recording_on(()), trainable_as(model._trainable_at_compile):
        if ignores_batch_size:
            loose = {x: _for_any_batch(x) for x in inputs}
            inputs = list(loose.values())
            forward, measured = _measured_pass(model, mode, layout, [loose.get(x, x) for x in model.inputs])
        else:
            forward, measured = _pass_for(model, mode, layout)
        updates = forward.updates
        if measured is None:
            outputs = list(map(convert_custom, forward.outputs))
        else:
            inputs += [*measured.targets, *(weight for weight in measured.weights if weight is not None)]
            outputs = [_as_scalar(measured.loss), *measured.metrics]
        if measured and is_training:
            with name_scope("training"):
                weights = model._collected_trainable_weights
                updates = [
                    *(model.optimizer.get_updates(loss=measured.loss, params=weights) if weights else ()),
                    *updates,
                ]
            if not isinstance(phase := backend.symbolic_learning_phase(), int):
                inputs.append(phase)
        step: Step = backend.function(inputs, outputs, updates, f"{mode}_function", **model._function_kwargs)
        return step


def as_tensor(value: Any, dtype: Any) -> Any:
    if hasattr(value, "tocoo"):
        return backend.variable(value.astype(dtype.as_numpy_dtype))  # which for a sparse matrix is a `SparseTensor`
    return SparseTensor(*value) if isinstance(value, tuple) else convert(value.astype(dtype.as_numpy_dtype), dtype)


def _as_arrays(tensors: Sequence[Any]) -> list[Any]:
    return [x if isinstance(x, SparseTensor) else convert(x).numpy() for x in tensors]  # type: ignore[attr-defined]


def eager_step(model: Any, mode: str, layout: Layout) -> Step:
    """A function that runs the model's Python code for each batch."""
    count = len(model.inputs)

    def step(arrays: list[Any]) -> list[Any]:
        inputs = [as_tensor(value, x.dtype) for value, x in zip(arrays, model.inputs, strict=False)]
        with trainable_as(model._trainable_at_compile), GradientTape(watch_accessed_variables=mode == TRAIN) as tape:
            forward = new_pass(model, inputs, mode == TRAIN)
            if mode == PREDICT:
                return _as_arrays(forward.outputs)
            rest, floatx = iter(arrays[count:]), as_dtype(backend.floatx())
            targets = [as_tensor(next(rest), forward.outputs[x.index].dtype) for x in model._objective.fed_heads]
            weights = [as_tensor(next(rest), floatx) if rank else None for _, rank in layout]
            loss, results = model._objective.measure(forward.outputs, targets, weights, forward.losses)
            trained = model.trainable_weights if mode == TRAIN else []
        if trained:
            gradients = model.optimizer._clipped(tape.gradient(loss, trained))
            model.optimizer.apply_gradients(list(zip(gradients, trained, strict=True)))
        return _as_arrays([_as_scalar(loss), *_results(model, forward, results)])

    return step


def resetting(measures: list[Any]) -> Callable[[], None]:
    """A function that resets these metrics. One run does that for all that are reset in the usual way."""
    usual = [x for x in measures if type(x).reset_states is Metric.reset_states]
    resets = [metric.reset_states for metric in measures if metric not in usual]
    if totals := [variable for metric in usual for variable in metric.variables]:
        with (getattr(totals[0], "graph", None) or backend.get_graph()).as_default(), uncounted():
            zeros = [(x, constants.zeros(x.shape, x.dtype)) for x in totals]
            resets.append(functools.partial(backend.function([], [], zeros), []))

    def reset() -> None:
        for function in resets:
            function()

    return reset
