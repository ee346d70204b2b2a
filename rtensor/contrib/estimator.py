"""`tf.contrib.estimator`: heads for the `*Estimator` classes, and additions to an estimator."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from rtensor import estimator as core
from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.ops.clipping import clip_by_global_norm
from rtensor.estimator.heads import streaming
from rtensor.estimator.heads.streaming import StreamingHead
from rtensor.losses import Reduction
from rtensor.train import Optimizer

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.estimator._receivers import (
        build_raw_supervised_input_receiver_fn as build_raw_supervised_input_receiver_fn,
        build_supervised_input_receiver_fn_from_input_fn as build_supervised_input_receiver_fn_from_input_fn,
    )
    from rtensor.estimator.canned.logits import (
        call_logit_fn as call_logit_fn, dnn_logit_fn_builder as dnn_logit_fn_builder,
        linear_logit_fn_builder as linear_logit_fn_builder,
    )
    from rtensor.estimator.extenders import add_metrics as add_metrics, forward_features as forward_features

__all__ = [
    "binary_classification_head", "clip_gradients_by_norm", "export_all_saved_models", "export_saved_model_for_mode",
    "logistic_regression_head", "multi_class_head", "multi_head", "multi_label_head", "poisson_regression_head",
    "regression_head",
]
# fmt: on

_MEAN = Reduction.SUM_OVER_BATCH_SIZE


def binary_classification_head(
    weight_column: Any = None,
    thresholds: Iterable[float] | None = None,
    label_vocabulary: Any = None,
    loss_reduction: str = _MEAN,
    loss_fn: Any = None,
    name: str | None = None,
) -> StreamingHead:
    """See `tf.estimator.BinaryClassHead`."""
    return streaming.binary_head(weight_column, thresholds, label_vocabulary, loss_reduction, loss_fn, name)


def multi_class_head(
    n_classes: int,
    weight_column: Any = None,
    label_vocabulary: Any = None,
    loss_reduction: str = _MEAN,
    loss_fn: Any = None,
    name: str | None = None,
) -> StreamingHead:
    """See `tf.estimator.MultiClassHead`."""
    return streaming.multi_class_head(n_classes, weight_column, label_vocabulary, loss_reduction, loss_fn, name)


def multi_label_head(
    n_classes: int,
    weight_column: Any = None,
    thresholds: Iterable[float] | None = None,
    label_vocabulary: Any = None,
    loss_reduction: str = _MEAN,
    loss_fn: Any = None,
    classes_for_class_based_metrics: Iterable[Any] | None = None,
    name: str | None = None,
) -> StreamingHead:
    """See `tf.estimator.MultiLabelHead`."""
    settings = weight_column, thresholds, label_vocabulary, loss_reduction, loss_fn, classes_for_class_based_metrics
    return StreamingHead(core.MultiLabelHead(n_classes, *settings, name))


def regression_head(
    weight_column: Any = None,
    label_dimension: int = 1,
    loss_reduction: str = _MEAN,
    loss_fn: Any = None,
    inverse_link_fn: Any = None,
    name: str | None = None,
) -> StreamingHead:
    """See `tf.estimator.RegressionHead`."""
    return streaming.regression_head(weight_column, label_dimension, loss_reduction, loss_fn, inverse_link_fn, name)


def poisson_regression_head(
    weight_column: Any = None,
    label_dimension: int = 1,
    loss_reduction: str = _MEAN,
    compute_full_loss: bool = True,
    name: str | None = None,
) -> StreamingHead:
    """See `tf.estimator.PoissonRegressionHead`."""
    head = core.PoissonRegressionHead(label_dimension, weight_column, loss_reduction, compute_full_loss, name)
    return StreamingHead(head)


def logistic_regression_head(
    weight_column: Any = None, loss_reduction: str = _MEAN, name: str | None = None
) -> StreamingHead:
    """See `tf.estimator.LogisticRegressionHead`."""
    return StreamingHead(core.LogisticRegressionHead(weight_column, loss_reduction, name))


def multi_head(heads: Iterable[StreamingHead], head_weights: Iterable[float] | None = None) -> StreamingHead:
    """See `tf.estimator.MultiHead`."""
    return StreamingHead(core.MultiHead([head.head for head in heads or ()], head_weights))


class _Clipping(Optimizer):
    def __init__(self, optimizer: Optimizer, clip_norm: Any) -> None:
        super().__init__(False, f"ClipByNorm{optimizer.get_name()}")
        self._optimizer, self._clip_norm = optimizer, clip_norm

    def compute_gradients(self, *args: Any, **kwargs: Any) -> Any:
        return self._optimizer.compute_gradients(*args, **kwargs)

    def apply_gradients(self, grads_and_vars: Any, global_step: Any = None, name: str | None = None) -> Any:
        gradients, variables = zip(*grads_and_vars, strict=True)
        clipped, _ = clip_by_global_norm(gradients, self._clip_norm)
        return self._optimizer.apply_gradients(list(zip(clipped, variables, strict=True)), global_step, name)

    def get_slot(self, var: Any, name: str) -> Any:
        return self._optimizer.get_slot(var, name)

    def get_slot_names(self) -> list[str]:
        return self._optimizer.get_slot_names()

    def variables(self) -> list[Any]:
        return self._optimizer.variables()


def clip_gradients_by_norm(optimizer: Optimizer, clip_norm: Any) -> Optimizer:
    """The optimiser, with its gradients scaled down so that their global norm is at most `clip_norm`."""
    return _Clipping(optimizer, clip_norm)


def export_all_saved_models(
    estimator: core.Estimator,
    export_dir_base: Any,
    input_receiver_fn_map: Mapping[str, Any],
    assets_extra: Mapping[str, Any] | None = None,
    as_text: bool = False,
    checkpoint_path: Any = None,
) -> bytes:
    """See `Estimator.experimental_export_all_saved_models`."""
    return estimator.experimental_export_all_saved_models(
        export_dir_base, input_receiver_fn_map, assets_extra, as_text, checkpoint_path
    )


def export_saved_model_for_mode(
    estimator: core.Estimator,
    export_dir_base: Any,
    input_receiver_fn: Any,
    assets_extra: Mapping[str, Any] | None = None,
    as_text: bool = False,
    checkpoint_path: Any = None,
    mode: str = core.ModeKeys.PREDICT,
) -> bytes:
    """See `Estimator.export_saved_model`."""
    return estimator.export_saved_model(
        export_dir_base, input_receiver_fn, assets_extra, as_text, checkpoint_path, mode
    )


declare_names(__name__)
