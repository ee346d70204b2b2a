"""What a head is, and all that the heads for one kind of label have in common."""

from __future__ import annotations

import abc
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from rtensor import keras, losses, summary
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import arithmetic
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.dependencies import group
from rtensor._engine.ops.sparse_shapes import convert_to_tensor_or_sparse_tensor
from rtensor.estimator.heads._checks import aligned, checked_logits, checked_loss_fn
from rtensor.estimator.heads._measures import Measure
from rtensor.estimator.spec import EstimatorSpec, ModeKeys, call_with
from rtensor.feature_column.columns import Batch
from rtensor.feature_column.numeric import NumericColumn, numeric_column
from rtensor.train.steps import get_global_step

#: Keras's names for the reductions of `tf.losses`.
_REDUCTIONS = {
    "sum": losses.Reduction.SUM,
    "auto": losses.Reduction.SUM_OVER_BATCH_SIZE,
    "sum_over_batch_size": losses.Reduction.SUM_OVER_BATCH_SIZE,
}


class Head(abc.ABC):
    """Turns logits into an `EstimatorSpec`."""

    @property
    @abc.abstractmethod
    def name(self) -> str | None: ...

    @property
    @abc.abstractmethod
    def logits_dimension(self) -> int: ...

    @property
    @abc.abstractmethod
    def loss_reduction(self) -> str: ...

    @abc.abstractmethod
    def loss(
        self, labels: Any, logits: Any, features: Any = None, mode: str | None = None, regularization_losses: Any = None
    ) -> Any:
        """The scalar to minimise."""

    @abc.abstractmethod
    def predictions(self, logits: Any, keys: Sequence[str] | None = None) -> dict[Any, Any]:
        """All that the logits predict, or only `keys`."""

    @abc.abstractmethod
    def metrics(self, regularization_losses: Any = None) -> dict[str, Any]:
        """New objects of `tf.keras.metrics`, by name."""

    @abc.abstractmethod
    def update_metrics(
        self,
        eval_metrics: dict[str, Any],
        features: Any,
        logits: Any,
        labels: Any,
        mode: str | None = None,
        regularization_losses: Any = None,
    ) -> dict[str, Any]:
        """Take a batch into what `metrics` gave, and return that."""

    def create_estimator_spec(
        self,
        features: Any,
        mode: str,
        logits: Any,
        labels: Any = None,
        optimizer: Any = None,
        trainable_variables: Any = None,
        train_op_fn: Callable[[Tensor], Any] | None = None,
        update_ops: Any = None,
        regularization_losses: Any = None,
    ) -> EstimatorSpec:
        """The model for one mode. Training needs an `optimizer`, or a function from the loss to an op."""

        def train(loss: Tensor) -> Any:
            with name_scope("training/"):
                return training_op(loss, optimizer, train_op_fn, update_ops, trainable_variables)

        def measure() -> dict[str, Any]:
            extra = {"regularization_losses": regularization_losses}
            return self.update_metrics(self.metrics(**extra), features, logits, labels, **extra)

        return self._spec(features, mode, logits, labels, regularization_losses, train, measure)

    def _spec(
        self,
        features: Any,
        mode: str,
        logits: Any,
        labels: Any,
        penalties: Any,
        train: Callable[[Tensor], Any],
        measure: Callable[[], dict[str, Any]],
    ) -> EstimatorSpec:
        with name_scope(self.name, "head"):
            predictions = self.predictions(logits)
            if mode == ModeKeys.PREDICT:
                return EstimatorSpec(mode, predictions, export_outputs=self._outputs(predictions))
            loss = self.loss(labels, logits, features, mode, penalties)
            if mode == ModeKeys.EVAL:
                return EstimatorSpec(mode, predictions, loss, eval_metric_ops=measure())
            train_op = train(loss)
        with name_scope(""):
            summary.scalar(self._summary_key("loss"), loss)
            if penalties:
                summary.scalar(self._summary_key("regularization_loss"), total(penalties))
        return EstimatorSpec(mode, predictions, loss, train_op)

    def _outputs(self, predictions: dict[Any, Any]) -> Any:
        """The signatures of an export. By default there is one, with all predictions."""
        return None

    def _summary_key(self, key: str) -> str:
        return f"{key}/{self.name}" if self.name else key


def total(penalties: Sequence[Any]) -> Any:
    return arithmetic.add_n([convert(penalty) for penalty in penalties])


def training_op(loss: Tensor, optimizer: Any, train_op_fn: Any, update_ops: Any, variables: Any = None) -> Any:
    if (optimizer is None) == (train_op_fn is None):
        raise ValueError("Training needs exactly one of optimizer and train_op_fn.")
    if optimizer is None:
        step = train_op_fn(loss)
    elif not hasattr(optimizer, "get_updates"):
        step = optimizer.minimize(loss, global_step=get_global_step(), **({"var_list": variables} if variables else {}))
    elif variables:
        step = group(optimizer.get_updates(loss, variables))
    else:
        raise ValueError(f"Keras's optimiser {optimizer!r} needs trainable_variables.")
    return group(step, *update_ops) if update_ops else step


def checked_weight_column(column: Any) -> Any:
    if not isinstance(column, str | NumericColumn | None):
        raise TypeError(f"weight_column must be a feature's name or a numeric_column, not {column!r}.")
    return numeric_column(column) if isinstance(column, str) else column


class SingleHead(Head):
    """A head for one tensor of labels. A subclass says what it predicts, loses and measures."""

    #: Whether each logit has a loss and may have a weight of its own, where otherwise each item has.
    _is_per_logit = False
    #: Whether the collection of losses gets each item's before their total, as in TensorFlow. Hooks read it there.
    _collects_losses = True

    def __init__(self, width: int, weight_column: Any, loss_reduction: str, loss_fn: Any, name: str | None) -> None:
        self._reduction = _REDUCTIONS.get(loss_reduction, loss_reduction)
        if self._reduction == losses.Reduction.NONE or self._reduction not in losses.Reduction.all():
            raise ValueError(f"loss_reduction must be a Reduction that gives a scalar, not {loss_reduction!r}.")
        self._width, self._loss_reduction, self._name = width, loss_reduction, name
        self._weight_column, self._loss_fn = checked_weight_column(weight_column), checked_loss_fn(loss_fn)

    @property
    def name(self) -> str | None:
        return self._name

    @property
    def logits_dimension(self) -> int:
        return self._width

    @property
    def loss_reduction(self) -> str:
        return self._loss_reduction

    @abc.abstractmethod
    def _predict(self, logits: Tensor) -> dict[str, Any]: ...

    @abc.abstractmethod
    def _labels(self, labels: Any, logits: Tensor) -> Tensor:
        """The labels as numbers, checked."""

    @abc.abstractmethod
    def _losses(self, labels: Tensor, logits: Tensor) -> Any: ...

    @abc.abstractmethod
    def _measures(self) -> Mapping[str, Measure]: ...

    def predictions(self, logits: Any, keys: Sequence[str] | None = None) -> dict[Any, Any]:
        with name_scope(None, "predictions"):
            found = self._predict(checked_logits(logits, self._width))
        if unknown := set(keys or ()) - found.keys():
            raise ValueError(f"The head predicts {sorted(found)}, and not {sorted(unknown)}.")
        return {key: found[key] for key in keys or found}

    def _batch(self, features: Any, logits: Any, labels: Any) -> dict[str, Any]:
        """The labels, and the loss and weight of each."""
        if labels is None:
            raise ValueError("Training and evaluation need labels, but input_fn gave only features.")
        logits, width = checked_logits(logits, self._width), self._width if self._is_per_logit else 1
        labels = self._labels(convert_to_tensor_or_sparse_tensor(labels), logits)
        if self._loss_fn:
            given = call_with(self._loss_fn, labels=labels, logits=logits, features=features)
            unweighted = aligned(given, logits, [width], "results of loss_fn")
        else:
            unweighted = self._losses(labels, logits)
        column = self._weight_column
        weights = 1.0 if column is None else aligned(Batch(features)[column], logits, sorted({1, width}), "weights")
        return {"labels": labels, "losses": unweighted, "weights": weights}

    def _reduced(self, batch: Mapping[str, Any]) -> Any:
        if self._collects_losses and not self._loss_fn:
            losses.add_loss(batch["losses"])
        return losses.compute_weighted_loss(batch["losses"], batch["weights"], reduction=self._reduction)

    def loss(
        self, labels: Any, logits: Any, features: Any = None, mode: str | None = None, regularization_losses: Any = None
    ) -> Any:
        loss = self._reduced(self._batch(features, logits, labels))
        return loss + total(regularization_losses) if regularization_losses else loss

    def _named_measures(self) -> dict[str, Measure]:
        found = {"average_loss": Measure("mean", "losses"), **self._measures()}
        return {self._summary_key(key): measure for key, measure in found.items()}

    def metrics(self, regularization_losses: Any = None) -> dict[str, Any]:
        found = {key: measure.metric(key) for key, measure in self._named_measures().items()}
        return found | penalty_metric(self, regularization_losses)

    def update_metrics(  # type: ignore[override]
        self, eval_metrics: dict[str, Any], features: Any, logits: Any, labels: Any, regularization_losses: Any = None
    ) -> dict[str, Any]:
        batch = self.predictions(logits) | self._batch(features, logits, labels)
        for key, measure in self._named_measures().items():
            measure.update(eval_metrics[key], batch)
        if regularization_losses:
            eval_metrics[self._summary_key("regularization_loss")].update_state(total(regularization_losses))
        return eval_metrics


def penalty_metric(head: Head, penalties: Any) -> dict[str, Any]:
    return {head._summary_key("regularization_loss"): keras.metrics.Mean("regularization_loss")} if penalties else {}
