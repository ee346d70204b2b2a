"""Metrics of the `k` classes with the highest scores, against a set of true classes for each item.

Labels are a class for each item, a row of classes, or a `SparseTensor` of them.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from rtensor._engine.core.dtypes import float64, int64
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import arithmetic, constants, joining, logic, ordering, shapes, sparse, state
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.elementwise import documented
from rtensor._engine.ops.reductions import cumsum, reduce_any, reduce_sum
from rtensor._engine.ops.sparse_tensor import SparseTensor, SparseTensorValue
from rtensor.metrics._totals import Metric, measured, metric_scope, new_total
from rtensor.nn.weights import broadcast_weights


class _Sets(NamedTuple):
    """A set of classes for each item: those of the last axis of `classes` where `counts` holds."""

    classes: Tensor
    counts: Tensor

    def distinct(self, class_id: int | None = None) -> _Sets:
        """With each class counted once; or only `class_id`, if that is given."""
        places = constants.range(shapes.shape(self.classes)[-1])
        is_repeat = reduce_any(self._equal_to(self.classes) & (places < places[:, None]), -1)
        counts = self.counts & ~is_repeat
        return _Sets(self.classes, counts if class_id is None else counts & logic.equal(self.classes, class_id))

    def _equal_to(self, classes: Tensor) -> Any:
        return logic.equal(classes[..., None], self.classes[..., None, :]) & self.counts[..., None, :]

    def within(self, other: _Sets) -> _Sets:
        return _Sets(self.classes, self.counts & reduce_any(other._equal_to(self.classes), -1))

    def sizes(self) -> Tensor:
        return reduce_sum(cast(self.counts, float64), -1)


def _guesses(classes: Any) -> _Sets:
    return _Sets(classes := cast(classes, int64), constants.ones_like(classes, bool))


def _truths(labels: Any, guesses: _Sets) -> _Sets:
    if isinstance(labels, SparseTensor | SparseTensorValue):
        labels = SparseTensor.from_value(labels)
        marks = labels._with_values(constants.ones_like(labels.values, bool))
        truths = _Sets(cast(sparse.to_dense(labels), int64), sparse.to_dense(marks))
    else:
        truths = _guesses(labels)
    rows = joining.concat([shapes.shape(guesses.classes)[:-1], [-1]], 0)
    return _Sets(*(shapes.reshape(part, rows) for part in truths))


def _totalled(measure: Callable[..., Any], amounts: Mapping[str, Tensor], given: Mapping[str, Any]) -> Metric:
    """A measure of totals, each of which adds up an amount for each item."""
    totals, updates = [], []
    for name, amount in amounts.items():
        if given["weights"] is not None:
            amount *= broadcast_weights(cast(convert(given["weights"]), float64), amount)
        totals.append(new_total(name, dtype=float64))
        updates.append(state.assign_add(totals[-1], reduce_sum(amount)))
    return measured(measure, totals, updates, given)


def _share(label: str, best: Any, given: Mapping[str, Any]) -> Metric:
    """The hits, as a share of the guesses for "precision", and of the truths for "recall"."""
    class_id, k = given["class_id"], given["k"]
    suffix = f"_at_{'k' if k is None else k}" + ("" if class_id is None else f"_class{class_id}")
    with metric_scope(given["name"], label + suffix, best):
        guesses = _guesses(best).distinct(class_id)
        truths = _truths(given["labels"], guesses).distinct(class_id)
        hits = guesses.within(truths).sizes()
        miss, whole = ("false_positive", guesses) if label == "precision" else ("false_negative", truths)
        amounts = {f"true_positive{suffix}": hits, miss + suffix: whole.sizes() - hits}
        return _totalled(lambda name, right, wrong: arithmetic.div(right, right + wrong, name), amounts, given)


def _pair(label: str, summary: str) -> tuple[Callable[..., Metric], Callable[..., Metric]]:
    def of_scores(
        labels: Any,
        predictions: Any,
        k: int,
        class_id: int | None = None,
        weights: Any = None,
        metrics_collections: Any = None,
        updates_collections: Any = None,
        name: str | None = None,
    ) -> Metric:
        return _share(label, ordering.top_k(predictions, k)[1], locals())

    def of_classes(
        labels: Any,
        predictions_idx: Any,
        k: int | None = None,
        class_id: int | None = None,
        weights: Any = None,
        metrics_collections: Any = None,
        updates_collections: Any = None,
        name: str | None = None,
    ) -> Metric:
        return _share(label, predictions_idx, locals())

    return (
        documented(of_scores, f"{label}_at_k", f"{summary} With a `class_id`, only that class counts."),
        documented(of_classes, f"{label}_at_top_k", f"`{label}_at_k`, given the best classes and not the scores."),
    )


precision_at_k, precision_at_top_k = _pair("precision", "The share of the `k` best classes that are true.")
recall_at_k, recall_at_top_k = _pair("recall", "The share of the true classes that are among the `k` best.")


def average_precision_at_k(
    labels: Any,
    predictions: Any,
    k: int,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """The mean, over the items, of the mean precision at each rank up to `k` that has a true class."""
    given = dict(locals())
    if k < 1:
        raise ValueError(f"k must be 1 or more, not {k}.")
    with metric_scope(name, f"average_precision_at_{k}", predictions):
        guesses = _guesses(ordering.top_k(predictions, k)[1])
        classes, counts = _truths(labels, guesses)
        truths = _Sets(classes, counts & (classes >= 0) & (classes < shapes.shape(predictions, out_type=int64)[-1]))
        hits = cast(guesses.within(truths).counts, float64)
        precisions = cumsum(hits, -1) / constants.range(1, k + 1, dtype=float64)
        means = reduce_sum(precisions * hits, -1) / arithmetic.minimum(truths.sizes(), k)
        amounts = {"max": constants.ones_like(means), "total": means}
        return _totalled(lambda name, count, total: arithmetic.div_no_nan(total, count, name), amounts, given)


sparse_average_precision_at_k, sparse_precision_at_k = average_precision_at_k, precision_at_k
