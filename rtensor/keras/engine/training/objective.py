"""What `compile` makes of its arguments: for each output a loss and metrics, and from those the total loss."""

from __future__ import annotations

import itertools
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from rtensor._engine.core.conversion import is_tensor
from rtensor._engine.core.defaults import switches
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.casts import cast
from rtensor.keras import backend, losses, metrics
from rtensor.keras.engine.node import mask_of
from rtensor.keras.losses.classes import LossFunctionWrapper
from rtensor.keras.losses.weighting import ReductionV2, fitted_weights
from rtensor.keras.metrics.means import MeanMetricWrapper

#: The metrics that depend on the loss: what they are reported as, and the end of their functions' names.
_SHORTHANDS = {
    "accuracy": ("acc", "accuracy"), "acc": ("acc", "accuracy"),
    "crossentropy": ("ce", "crossentropy"), "ce": ("ce", "crossentropy"),
}  # fmt: skip


def per_output(label: str, given: Any, names: Sequence[str], default: Any = None) -> list[Any]:
    """A value for each output, from a dictionary by their names, a list, or one value for all."""
    if isinstance(given, Mapping):
        if unknown := given.keys() - set(names):
            raise ValueError(f"Unknown entries in `{label}`: {sorted(unknown)}. The outputs are {list(names)}.")
        return [given.get(name, default) for name in names]
    if not isinstance(given, list | tuple):
        return [default if given is None else given] * len(names)
    if len(given) != len(names):
        raise ValueError(f"`{label}` has {len(given)} entries, but it needs one for each of the outputs {list(names)}.")
    return list(given)


def _as_loss(given: Any) -> Any:
    """A callable object is taken to weight and reduce for itself, like a `Loss`."""
    loss = losses.get(given)
    if loss is None or not hasattr(loss, "__name__"):
        return loss
    return LossFunctionWrapper(loss, ReductionV2.SUM_OVER_BATCH_SIZE, loss.__name__)


@dataclass
class Head:
    """An output that has a loss."""

    #: Its place among all outputs.
    index: int
    name: str
    loss: Any
    loss_weight: Any
    is_temporal: bool
    #: A tensor that takes the place of fed targets.
    target: Any
    metrics: list[Any] = field(default_factory=list)
    weighted_metrics: list[Any] = field(default_factory=list)
    #: In a model with several outputs, the running mean of the loss.
    mean_loss: Any = None

    @property
    def is_fed(self) -> bool:
        return self.target is None or backend.is_placeholder(self.target)

    def has_loss(self, *functions: Any) -> bool:
        return getattr(self.loss, "fn", None) in functions


class Objective:
    def __init__(self, model: Any) -> None:
        names = model.output_names
        is_config = isinstance(model.loss, Mapping) and "class_name" in model.loss
        self.loss_functions = list(map(_as_loss, per_output("loss", [model.loss] if is_config else model.loss, names)))
        for name in names if isinstance(model.loss, Mapping) and model.loss and not is_config else ():
            if name not in model.loss:
                logging.getLogger("tensorflow").warning("Output %s has no loss, so it will take no targets.", name)
        if not isinstance(model.loss_weights, list | tuple | Mapping | None):
            raise TypeError(f"`loss_weights` must be a list or a dictionary, not {model.loss_weights!r}.")
        modes = per_output("sample_weight_mode", model.sample_weight_mode, names)
        if unknown := set(modes) - {None, "samplewise", "temporal"}:
            raise ValueError(f'`sample_weight_mode` must be None or "temporal", not {unknown.pop()!r}.')
        targets = model._target_tensors
        columns = zip(
            itertools.count(), names, self.loss_functions, per_output("loss_weights", model.loss_weights, names, 1.0),
            [mode == "temporal" for mode in modes],
            per_output("target_tensors", [targets] if is_tensor(targets) else targets or None, names),
        )  # fmt: skip
        self.heads = [head for head in itertools.starmap(Head, columns) if head.loss is not None]
        self.fed_heads = [head for head in self.heads if head.is_fed]
        self.metrics: list[Any] = []
        self._add_metrics(model)

    def _add_metrics(self, model: Any) -> None:
        names = model.output_names
        plain = _metrics_per_output("metrics", model._compile_metrics, names)
        weighted = _metrics_per_output("weighted_metrics", model._compile_weighted_metrics, names)
        taken = {"loss", *(metric.name for metric in model._added_metrics())}
        for head in self.heads:
            for given, made, prefix in (plain, head.metrics, ""), (weighted, head.weighted_metrics, "weighted_"):
                for item in given[head.index]:
                    metric, name = _as_metric(item, head, model.outputs[head.index])
                    name = (f"{head.name}_" if len(names) > 1 else "") + ("" if switches.v2 else prefix) + name
                    numbered = (f"{name}_{number}" for number in itertools.count(1))
                    metric._name = next(x for x in itertools.chain([name], numbered) if x not in taken)
                    taken.add(metric.name)
                    made.append(metric)
                    self.metrics.append(metric)
            if len(names) > 1:
                head.mean_loss = metrics.Mean(name=f"{head.name}_loss")

    @property
    def reported(self) -> list[Any]:
        """The metrics whose results `measure` gives."""
        return [*(head.mean_loss for head in self.heads if head.mean_loss), *self.metrics]

    def measure(
        self, outputs: Sequence[Any], targets: Sequence[Any], weights: Sequence[Any], other_losses: Sequence[Any]
    ) -> tuple[Any, list[Any]]:
        """The total loss, and the results of `reported` with this batch counted.

        There are targets, and weights or `None`, for each of `fed_heads`.
        """
        fed = {head.index: pair for head, *pair in zip(self.fed_heads, targets, weights, strict=True)}
        terms, results = [], {}
        for head in self.heads:
            output, (target, weight) = outputs[head.index], fed.get(head.index, (head.target, None))
            mask = None if mask_of(output) is None else cast(mask_of(output), output.dtype)
            if mask is not None:
                weight = mask if weight is None else fitted_weights(weight, mask) * mask
            with name_scope("loss"), name_scope(f"{head.name}_loss"):
                loss = head.loss(target, output, sample_weight=weight)
                if head.mean_loss:
                    results[id(head.mean_loss)] = head.mean_loss(loss)
                terms.append(
                    loss if type(head.loss_weight) is float and head.loss_weight == 1 else head.loss_weight * loss
                )
            for group, scale in (head.metrics, mask), (head.weighted_metrics, weight):
                for metric in group:
                    with name_scope("metrics"), name_scope(metric.name.replace("<", "").replace(">", "")):
                        results[id(metric)] = metric(target, output, sample_weight=scale)
        if not (terms := [*terms, *map(convert, other_losses)]):
            raise ValueError("The model cannot be compiled, because it has no loss to optimize.")
        with name_scope("loss"):
            total = sum((cast(term, terms[0].dtype) for term in terms[1:]), terms[0])
        return total, [results[id(metric)] for metric in self.reported]


def _metrics_per_output(label: str, given: Any, names: Sequence[str]) -> list[list[Any]]:
    if not isinstance(given, list | tuple | Mapping | None):
        raise TypeError(f"`{label}` must be a list or a dictionary, not {given!r}.")
    if isinstance(given, Mapping) or any(isinstance(item, list | tuple) for item in given or ()):
        return [list(x) if isinstance(x, list | tuple) else [x] for x in per_output(label, given, names, [])]
    if len(names) == 1:
        return [list(given or ())]
    return [[_own_copy(item) for item in given or ()] for _ in names]


def _own_copy(metric: Any) -> Any:
    return type(metric).from_config(metric.get_config()) if isinstance(metric, metrics.Metric) else metric


def _as_metric(given: Any, head: Head, output: Any) -> tuple[Any, str]:
    """A `Metric`, and its name before any prefix."""
    if isinstance(given, str) and given in _SHORTHANDS:
        name, ending = _SHORTHANDS[given]
        is_single = bool(output.shape.ndims) and output.shape.as_list()[-1] == 1
        if is_single or head.has_loss(losses.binary_crossentropy):
            kind = "binary"
        else:
            kind = "sparse_categorical" if head.has_loss(losses.sparse_categorical_crossentropy) else "categorical"
        found = metrics.get(f"{kind}_{ending}")
    else:
        found = metrics.get(given)
        name = getattr(found, "name", None) or getattr(found, "__name__", type(found).__name__)
    name = given if switches.v2 and isinstance(given, str) else name
    return found if isinstance(found, metrics.Metric) else MeanMetricWrapper(found, name=name), name
