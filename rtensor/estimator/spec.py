"""What a `model_fn` is told, and what it returns."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, Self

from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import GraphKeys, add_to_collection
from rtensor._engine.core.tensor import TensorLike
from rtensor._engine.ops.dependencies import group
from rtensor._engine.ops.shapes import reshape
from rtensor.train.hooks import SessionRunHook
from rtensor.train.scaffold import Scaffold


class ModeKeys:
    """What a graph is built for."""

    TRAIN = "train"
    EVAL = "eval"
    PREDICT = "infer"


_REQUIRED = {ModeKeys.TRAIN: ("train_op", "loss"), ModeKeys.EVAL: ("loss",), ModeKeys.PREDICT: ("predictions",)}


class _Parts(NamedTuple):
    mode: str
    predictions: Any = None
    loss: Any = None
    train_op: Any = None
    eval_metric_ops: Any = None
    export_outputs: Any = None
    training_chief_hooks: Any = None
    training_hooks: Any = None
    scaffold: Any = None
    evaluation_hooks: Any = None
    prediction_hooks: Any = None


def call_with(function: Callable[..., Any], **offered: Any) -> Any:
    """Call `function` with those of the arguments that it names."""
    names = inspect.signature(function).parameters
    return function(**{name: value for name, value in offered.items() if name in names})


def _metric_pair(name: str, metric: Any) -> tuple[Any, Any]:
    """The value and the update op, from themselves or from one of `tf.keras.metrics`."""
    if isinstance(metric, tuple | list) and len(metric) == 2:
        return tuple(metric)
    if not hasattr(metric, "update_state"):
        raise TypeError(f"The metric {name!r} must be a pair from tf.metrics, or one of tf.keras.metrics.")
    if not metric.updates:
        raise ValueError(f"The metric {name!r} measures nothing: call its update_state first.")
    for total in metric.variables:
        add_to_collection(GraphKeys.LOCAL_VARIABLES, total)
    return metric.result(), group(metric.updates)


def checked_hooks(hooks: Iterable[Any] | None) -> tuple[SessionRunHook, ...]:
    found = tuple(hooks or ())
    for hook in found:
        if not isinstance(hook, SessionRunHook):
            raise TypeError(f"Hooks must be SessionRunHook instances, not {hook!r}.")
    return found


class EstimatorSpec(_Parts):
    """A model's ops for one mode. Training needs `loss` and `train_op`, evaluation `loss`, prediction `predictions`."""

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        parts = _Parts(*args, **kwargs)._asdict()
        for name in _REQUIRED.get(parts["mode"], ()):
            if parts[name] is None:
                raise ValueError(f"Missing {name}, which the mode {parts['mode']!r} needs.")
        predictions, loss = parts["predictions"], parts["loss"]
        for tensor in [loss, *(predictions.values() if isinstance(predictions, Mapping) else [predictions])]:
            if not isinstance(tensor, TensorLike | None):
                raise TypeError(f"The loss and the predictions must be tensors, not {tensor!r}.")
        if not isinstance(parts["train_op"], TensorLike | Operation | None):
            raise TypeError(f"train_op must be an op or a tensor, not {parts['train_op']!r}.")
        if loss is not None and loss.shape.ndims != 0:
            if loss.shape.num_elements() not in (None, 1):
                raise ValueError(f"Loss must be scalar, but its shape is {loss.shape}.")
            parts["loss"] = reshape(loss, [])
        parts["eval_metric_ops"] = {name: _metric_pair(name, x) for name, x in (parts["eval_metric_ops"] or {}).items()}
        parts.update({name: checked_hooks(hooks) for name, hooks in parts.items() if name.endswith("hooks")})
        parts["scaffold"] = parts["scaffold"] or Scaffold()
        return super().__new__(cls, **parts)

    def _replace(self, **kwargs: Any) -> Self:
        return type(self)(**self._asdict() | kwargs)


def examples_of(batch: Any) -> Iterable[Any]:
    """The rows of a batch of predictions."""
    if not isinstance(batch, Mapping):
        return list(batch)
    if len({len(rows) for rows in batch.values()}) > 1:
        raise ValueError(f"The predictions differ in length: { {key: len(rows) for key, rows in batch.items()} }.")
    return [dict(zip(batch, values, strict=True)) for values in zip(*batch.values(), strict=True)]
