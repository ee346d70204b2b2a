"""Heads for classes: one of two, one of many, or any of many."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from rtensor import nn, sparse
from rtensor._engine.core.dtypes import float32, int32, string
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import constants, gathering, joining, reductions, shapes, strings
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.sparse_tensor import SparseTensor
from rtensor.data.tables import index_table_from_tensor
from rtensor.estimator.export import ClassificationOutput, PredictOutput, RegressionOutput
from rtensor.estimator.heads._checks import aligned, checked_thresholds, checked_vocabulary, in_range
from rtensor.estimator.heads._measures import Measure
from rtensor.estimator.heads.base import SingleHead
from rtensor.math import argmax


class _ClassHead(SingleHead):
    _n_classes: int
    _vocabulary: list[str] | None

    def _ids(self, labels: Any) -> Any:
        """Class numbers, from labels that are names if there is a vocabulary."""
        if isinstance(labels, SparseTensor):
            raise ValueError("This head needs dense labels. For several classes an item, use a multi-label head.")
        if (labels.dtype is string) != bool(self._vocabulary):
            raise ValueError(f"Labels are strings exactly if there is a label_vocabulary, but are {labels.dtype.name}.")
        if not self._vocabulary:
            return in_range(cast(labels, int32) if labels.dtype.is_bool else labels, self._n_classes - 1)
        ids = index_table_from_tensor(self._vocabulary, name="class_id_lookup").lookup(labels)
        return in_range(ids, self._n_classes - 1, "Labels must be in label_vocabulary. Those that are not have id -1:")

    def _names(self) -> Any:
        return convert(self._vocabulary) if self._vocabulary else strings.as_string(constants.range(self._n_classes))

    def _choice(self, logits: Tensor) -> dict[str, Any]:
        """The predictions from a logit for each of the classes, which exclude each other."""
        ids = shapes.expand_dims(argmax(logits, -1), -1)
        return {
            "probabilities": nn.softmax(logits, name="probabilities"),
            "class_ids": ids,
            "classes": gathering.gather(self._names(), ids),
            "all_class_ids": _for_each_item(constants.range(self._n_classes), logits),
            "all_classes": _for_each_item(self._names(), logits),
        }

    def _outputs(self, predictions: dict[Any, Any]) -> Any:
        scores = predictions["probabilities"]
        output = ClassificationOutput(scores, _for_each_item(self._names(), scores))
        return {"serving_default": output, "classification": output, "predict": PredictOutput(predictions)}


def _for_each_item(row: Tensor, batch: Tensor) -> Any:
    return joining.tile(shapes.expand_dims(row, 0), [shapes.shape(batch)[0], 1])


def _ranking_measures(source: str, thresholds: Iterable[float]) -> dict[str, Measure]:
    found = {"auc": Measure("ROC", source), "auc_precision_recall": Measure("PR", source)}
    for threshold in thresholds:
        for kind in ("accuracy", "precision", "recall"):
            found[f"{kind}/positive_threshold_{threshold:g}"] = Measure(kind, source, threshold)
    return found


class BinaryClassHead(_ClassHead):
    """One logit, for a label that is 0 or 1, or one of two names. The loss is the sigmoid's cross-entropy."""

    _collects_losses = False

    def __init__(
        self,
        weight_column: Any = None,
        thresholds: Iterable[float] | None = None,
        label_vocabulary: Any = None,
        loss_reduction: str = "sum_over_batch_size",
        loss_fn: Any = None,
        name: str | None = None,
    ) -> None:
        super().__init__(1, weight_column, loss_reduction, loss_fn, name)
        self._n_classes, self._vocabulary = 2, checked_vocabulary(label_vocabulary, 2)
        self._thresholds = checked_thresholds(thresholds)

    def _predict(self, logits: Tensor) -> dict[str, Any]:
        both = joining.concat([constants.zeros_like(logits), logits], -1)
        return {"logits": logits, "logistic": nn.sigmoid(logits, name="logistic"), **self._choice(both)}

    def _labels(self, labels: Any, logits: Tensor) -> Tensor:
        return cast(aligned(self._ids(labels), logits, [1], "labels"), float32)

    def _losses(self, labels: Tensor, logits: Tensor) -> Any:
        return nn.sigmoid_cross_entropy_with_logits(labels=labels, logits=logits)

    def _measures(self) -> Mapping[str, Measure]:
        return {
            **{kind: Measure(kind, "class_ids") for kind in ("accuracy", "precision", "recall")},
            "prediction/mean": Measure("mean", "logistic"),
            "label/mean": Measure("mean", "labels"),
            "accuracy_baseline": Measure("majority", "labels"),
            **_ranking_measures("logistic", self._thresholds),
        }

    def _outputs(self, predictions: dict[Any, Any]) -> Any:
        return super()._outputs(predictions) | {"regression": RegressionOutput(predictions["logistic"])}


class MultiClassHead(_ClassHead):
    """A logit for each of three or more classes, of which a label is one. The loss is the softmax's cross-entropy."""

    def __init__(
        self,
        n_classes: int,
        weight_column: Any = None,
        label_vocabulary: Any = None,
        loss_reduction: str = "sum_over_batch_size",
        loss_fn: Any = None,
        name: str | None = None,
    ) -> None:
        if n_classes is None or n_classes < 3:
            raise ValueError(f"n_classes must be 3 or more, not {n_classes}. Two classes take a binary head.")
        super().__init__(n_classes, weight_column, loss_reduction, loss_fn, name)
        self._n_classes, self._vocabulary = n_classes, checked_vocabulary(label_vocabulary, n_classes)

    def _predict(self, logits: Tensor) -> dict[str, Any]:
        return {"logits": logits, **self._choice(logits)}

    def _labels(self, labels: Any, logits: Tensor) -> Tensor:
        if not (ids := self._ids(labels)).dtype.is_integer:
            raise ValueError(f"Labels for {self._n_classes} classes must be integers, not {ids.dtype.name}.")
        return aligned(ids, logits, [1], "labels")

    def _losses(self, labels: Tensor, logits: Tensor) -> Any:
        found = nn.sparse_softmax_cross_entropy_with_logits(labels=cast(labels[..., 0], int32), logits=logits)
        return shapes.expand_dims(found, -1)

    def _measures(self) -> Mapping[str, Measure]:
        return {"accuracy": Measure("accuracy", "class_ids")}


class MultiLabelHead(_ClassHead):
    """A logit for each class, of which an item has any number: as a row of 0 and 1, or as sparse ids or names."""

    def __init__(
        self,
        n_classes: int,
        weight_column: Any = None,
        thresholds: Iterable[float] | None = None,
        label_vocabulary: Any = None,
        loss_reduction: str = "sum_over_batch_size",
        loss_fn: Any = None,
        classes_for_class_based_metrics: Iterable[Any] | None = None,
        name: str | None = None,
    ) -> None:
        if n_classes is None or n_classes < 2:
            raise ValueError(f"n_classes must be 2 or more, not {n_classes}.")
        super().__init__(n_classes, weight_column, loss_reduction, loss_fn, name)
        self._n_classes, self._vocabulary = n_classes, checked_vocabulary(label_vocabulary, n_classes)
        self._thresholds = checked_thresholds(thresholds)
        numbers = {label: n for labels in (range(n_classes), self._vocabulary or ()) for n, label in enumerate(labels)}
        chosen = list(classes_for_class_based_metrics or ())
        if unknown := [label for label in chosen if label not in numbers]:
            raise ValueError(f"classes_for_class_based_metrics has {unknown}, which are not among the classes.")
        self._measured = [numbers[label] for label in chosen]

    def _predict(self, logits: Tensor) -> dict[str, Any]:
        return {"logits": logits, "probabilities": nn.sigmoid(logits, name="probabilities")}

    def _labels(self, labels: Any, logits: Tensor) -> Tensor:
        if not isinstance(labels, SparseTensor):
            marks = in_range(labels, 1, "Dense labels must be a 0 or a 1 for each class:")
        elif labels.dtype.is_floating:
            raise ValueError(f"Sparse labels must be integers or strings, not {labels.dtype.name}.")
        else:
            ids = labels.values if labels.dtype.is_integer else self._ids(labels.values)
            marks = cast(sparse.to_indicator(labels._with_values(in_range(ids, self._width - 1)), self._width), "int64")
        return aligned(marks, logits, [self._width], "labels")

    def _losses(self, labels: Tensor, logits: Tensor) -> Any:
        found = nn.sigmoid_cross_entropy_with_logits(labels=cast(labels, float32), logits=logits)
        return reductions.reduce_mean(found, -1, keepdims=True)

    def _measures(self) -> Mapping[str, Measure]:
        found = _ranking_measures("probabilities", self._thresholds)
        for number in self._measured:
            label = self._vocabulary[number] if self._vocabulary else f"class{number}"
            for key, kind in (("probability_mean", "mean"), ("auc", "ROC"), ("auc_precision_recall", "PR")):
                found[f"{key}/{label}"] = Measure(kind, "probabilities", column=number)
        return found
