"""The estimator from before `tf.estimator`, as an adapter to that one. It takes arrays as well as input functions."""

from __future__ import annotations

import inspect
import itertools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from rtensor import estimator as core
from rtensor._engine.core import nest
from rtensor._engine.core.errors import reject_unsupported
from rtensor._engine.core.scopes import get_default_graph
from rtensor._engine.runtime.config import ConfigProto, GPUOptions
from rtensor.contrib.layers import real_valued_column
from rtensor.estimator.spec import call_with, examples_of
from rtensor.train.monitored import UNSET


class NotFittedError(ValueError, AttributeError):
    """The estimator's folder has no checkpoint."""


class RunConfig(core.RunConfig):
    """`tf.estimator.RunConfig`, with the older arguments."""

    def __init__(
        self,
        master: str | None = None,
        num_cores: int = 0,
        log_device_placement: bool = False,
        gpu_memory_fraction: float = 1,
        tf_random_seed: int | None = None,
        save_summary_steps: int | None = 100,
        save_checkpoints_secs: float | None = 0,
        save_checkpoints_steps: int | None = None,
        keep_checkpoint_max: int | None = 5,
        keep_checkpoint_every_n_hours: float = 10000,
        log_step_count_steps: int | None = 100,
        protocol: str | None = None,
        evaluation_master: str = "",
        model_dir: Any = None,
        session_config: Any = None,
        session_creation_timeout_secs: float = 7200,
    ) -> None:
        reject_unsupported("RunConfig", master=master or None, evaluation_master=evaluation_master or None)
        self.tf_config = ConfigProto(
            allow_soft_placement=True, log_device_placement=log_device_placement,
            intra_op_parallelism_threads=num_cores,
            gpu_options=GPUOptions(per_process_gpu_memory_fraction=gpu_memory_fraction),
        )  # fmt: skip
        super().__init__(
            model_dir, tf_random_seed, save_summary_steps, save_checkpoints_steps or UNSET,
            save_checkpoints_secs or UNSET, session_config or self.tf_config, keep_checkpoint_max,
            keep_checkpoint_every_n_hours, log_step_count_steps, protocol=protocol,
            session_creation_timeout_secs=session_creation_timeout_secs,
        )  # fmt: skip


class ModelFnOps(NamedTuple):
    """What a `model_fn` returns, unless that is the triple of predictions, loss and training op."""

    mode: str
    predictions: Any = None
    loss: Any = None
    train_op: Any = None
    eval_metric_ops: Any = None
    output_alternatives: Any = None
    training_chief_hooks: Any = None
    training_hooks: Any = None
    scaffold: Any = None

    def estimator_spec(self, default_serving_output_alternative_key: str | None = None) -> core.EstimatorSpec:
        """The same for `tf.estimator`. An export has one signature, with all predictions."""
        reject_unsupported(
            "ModelFnOps.estimator_spec", default_serving_output_alternative_key=default_serving_output_alternative_key
        )
        return core.EstimatorSpec(**{name: x for name, x in self._asdict().items() if name != "output_alternatives"})


@dataclass(frozen=True)
class MetricSpec:
    """A function of predictions, labels and perhaps weights, and where to find each in a dictionary."""

    metric_fn: Callable[..., Any]
    prediction_key: str | None = None
    label_key: str | None = None
    weight_key: str | None = None

    def create_metric_ops(self, inputs: Any, labels: Any, predictions: Any) -> Any:
        def chosen(given: Any, key: str | None) -> Any:
            if key is None and isinstance(given, Mapping) and len(given) > 1:
                raise ValueError(f"The metric needs a key, to choose among {list(given)}.")
            return (
                given if not isinstance(given, Mapping) else next(iter(given.values())) if key is None else given[key]
            )

        pair = {"predictions": chosen(predictions, self.prediction_key), "labels": chosen(labels, self.label_key)}
        weights = {} if self.weight_key is None else {"weights": inputs[self.weight_key]}
        if next(iter(inspect.signature(self.metric_fn).parameters), "").startswith(("label", "target")):
            return self.metric_fn(pair["labels"], pair["predictions"], **weights)
        return self.metric_fn(*pair.values(), **weights)


def _arrays(data: Any) -> Any:
    return {key: np.asarray(x) for key, x in data.items()} if isinstance(data, Mapping) else np.asarray(data)


def _input(x: Any, y: Any, input_fn: Any, batch_size: int | None, is_training: bool = False) -> Any:
    """Arrays come in one batch unless there is a `batch_size`."""
    if (x is None) == (input_fn is None) or (input_fn and not (y is None and batch_size is None)):
        raise ValueError("Give either input_fn alone, or x with any of y and batch_size.")
    if input_fn:
        return input_fn
    x, y = _arrays(x), None if y is None else _arrays(y)
    size, epochs = batch_size or len(nest.flatten(x)[0]), None if is_training else 1
    return core.inputs.numpy_input_fn(x, y, size, epochs, shuffle=is_training and batch_size is not None)


def _has_source() -> bool:
    """Whether anything in the default graph can run out. If nothing can, its input is one batch."""
    marks = ("IteratorGetNext", "Dequeue", "ReaderRead", "CountUpTo")
    return any(mark in op.type for op in get_default_graph().get_operations() for mark in marks)


class Estimator:
    """Runs `model_fn(features, labels)`, which may also take `mode`, `params`, `config` and `model_dir`."""

    def __init__(
        self,
        model_fn: Any = None,
        model_dir: Any = None,
        config: core.RunConfig | None = None,
        params: Any = None,
        feature_engineering_fn: Any = None,
    ) -> None:
        def spec_fn(features: Any, labels: Any, mode: str, config: Any) -> Any:
            if feature_engineering_fn:
                features, labels = feature_engineering_fn(features, labels)
            offered = {"mode": mode, "params": self.params, "config": config, "model_dir": self.model_dir}
            names = inspect.signature(model_fn).parameters
            made = model_fn(features, labels, **{name: x for name, x in offered.items() if name in names})
            if isinstance(made, core.EstimatorSpec):
                return made
            return (made if isinstance(made, ModelFnOps) else ModelFnOps(mode, *made)).estimator_spec()

        self.params, self._core = params, core.Estimator(spec_fn, model_dir, config)

    @property
    def model_dir(self) -> str:
        return self._core.model_dir

    @property
    def config(self) -> core.RunConfig:
        return self._core.config

    @property
    def model_fn(self) -> Callable[..., Any]:
        return self._core.model_fn

    def get_variable_names(self) -> list[str]:
        return self._core.get_variable_names()

    def get_variable_value(self, name: str) -> Any:
        return self._core.get_variable_value(name)

    def fit(
        self,
        x: Any = None,
        y: Any = None,
        input_fn: Any = None,
        steps: int | None = None,
        batch_size: int | None = None,
        monitors: Any = None,
        max_steps: int | None = None,
    ) -> Self:
        """Train. Each of `monitors` is a `SessionRunHook`."""
        self._core.train(_input(x, y, input_fn, batch_size, is_training=True), monitors, steps, max_steps)
        return self

    def partial_fit(
        self,
        x: Any = None,
        y: Any = None,
        input_fn: Any = None,
        steps: int = 1,
        batch_size: int | None = None,
        monitors: Any = None,
    ) -> Self:
        """`fit`, by default for one step."""
        return self.fit(x, y, input_fn, steps, batch_size, monitors)

    def _check_fitted(self) -> None:
        if not self._core.latest_checkpoint():
            raise NotFittedError(f"There is no trained model in {self.model_dir}.")

    def evaluate(
        self,
        x: Any = None,
        y: Any = None,
        input_fn: Any = None,
        feed_fn: Any = None,
        batch_size: int | None = None,
        steps: int | None = None,
        metrics: Mapping[str, Any] | None = None,
        name: str | None = None,
        checkpoint_path: Any = None,
        hooks: Any = None,
        log_progress: bool = True,
    ) -> dict[str, Any]:
        """The loss, the model's metrics and these, each a `MetricSpec` or a function of predictions and labels."""

        def measure(features: Any, labels: Any, predictions: Any) -> dict[str, Any]:
            specs = {key: x if isinstance(x, MetricSpec) else MetricSpec(x) for key, x in (metrics or {}).items()}
            return {key: spec.create_metric_ops(features, labels, predictions) for key, spec in specs.items()}

        if not checkpoint_path:
            self._check_fitted()
        hooks = [*(hooks or ()), *([core.FeedFnHook(feed_fn)] if feed_fn else ())]
        measured = core.add_metrics(self._core, measure)
        return self._reported(
            measured.evaluate(_input(x, y, input_fn, batch_size), steps, hooks, checkpoint_path, name)
        )

    def _reported(self, results: dict[str, Any]) -> dict[str, Any]:
        return results

    def _predict(self, x: Any, input_fn: Any, batch_size: int | None, keys: Any, as_iterable: bool) -> Any:
        self._check_fitted()
        given, is_stream = _input(x, None, input_fn, batch_size), False

        def watched(mode: str) -> Any:
            nonlocal is_stream
            batch = call_with(given, mode=mode)
            is_stream = x is not None or (as_iterable and (_has_source() or hasattr(batch, "make_one_shot_iterator")))
            return batch

        def batches() -> Iterator[Any]:
            for batch in self._core.predict(watched, keys, yield_single_examples=False):
                yield batch
                if not is_stream:
                    return

        if as_iterable:
            return itertools.chain.from_iterable(map(examples_of, batches()))
        return nest.map_structure(lambda *parts: np.concatenate(parts), *batches())

    def predict(
        self,
        x: Any = None,
        input_fn: Any = None,
        batch_size: int | None = None,
        outputs: Any = None,
        as_iterable: bool = True,
        iterate_batches: bool = False,
    ) -> Any:
        """The prediction for each example, one by one or in arrays. `outputs` chooses among a dictionary's."""
        reject_unsupported("Estimator.predict", iterate_batches=iterate_batches)
        return self._predict(x, input_fn, batch_size, outputs, as_iterable)


class SKCompat:
    """An estimator with the methods of scikit-learn's."""

    def __init__(self, estimator: Estimator) -> None:
        self._estimator = estimator

    def fit(
        self,
        x: Any,
        y: Any,
        batch_size: int = 128,
        steps: int | None = None,
        max_steps: int | None = None,
        monitors: Any = None,
    ) -> Self:
        self._estimator.fit(x, y, None, steps, batch_size, monitors, max_steps)
        return self

    def score(
        self,
        x: Any,
        y: Any,
        batch_size: int = 128,
        steps: int | None = None,
        metrics: Any = None,
        name: str | None = None,
    ) -> dict[str, Any]:
        return self._estimator.evaluate(x, y, batch_size=batch_size, steps=steps, metrics=metrics, name=name)

    def predict(self, x: Any, batch_size: int = 128, outputs: Any = None) -> Any:
        return self._estimator._predict(x, None, batch_size, outputs, as_iterable=False)


def infer_real_valued_columns_from_input(x: Any) -> list[Any]:
    """A column for an array, or one for each of a dictionary's."""
    arrays = found if isinstance(found := _arrays(x), dict) else {"": found}
    return [real_valued_column(key, array[0].size, dtype=array.dtype) for key, array in arrays.items()]
