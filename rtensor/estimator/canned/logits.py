"""The models of the canned estimators, from features to logits, with TensorFlow's variable names and summaries."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from rtensor import layers, nn, summary
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import joining, shapes
from rtensor._engine.variables.initializers import GlorotUniform
from rtensor._engine.variables.scopes import get_variable_scope, variable_scope
from rtensor.estimator.spec import ModeKeys, call_with
from rtensor.feature_column.columns import counted_as
from rtensor.feature_column.models import linear_model, network_input

#: The ops of TensorFlow's two summaries of a layer, on which the seeds of the next layer depend.
_SUMMARY_OPS = 30


def summarize_layer(x: Tensor, tag: str) -> None:
    with counted_as(_SUMMARY_OPS):
        summary.scalar(f"{tag}/fraction_of_zero_values", nn.zero_fraction(x))
        summary.histogram(f"{tag}/activation", x)


def dnn_logit_fn_builder(
    units: int,
    hidden_units: Iterable[int],
    feature_columns: Any,
    activation_fn: Any,
    dropout: float | None,
    input_layer_partitioner: Any,
    batch_norm: bool,
) -> Callable[[Any, str], Tensor]:
    """A function from features and a mode to logits. Each hidden layer is followed by dropout, then normalisation."""
    if not isinstance(units, int):
        raise ValueError(f"units must be an integer, not {units!r}.")

    def dense(x: Tensor, width: int, activation: Any) -> Any:
        return layers.dense(x, width, activation, kernel_initializer=GlorotUniform(), name=get_variable_scope())

    def logit_fn(features: Any, mode: str) -> Any:
        is_training = mode == ModeKeys.TRAIN
        with variable_scope("input_from_feature_columns", partitioner=input_layer_partitioner):
            x = network_input(features, feature_columns)
        for number, width in enumerate(hidden_units):
            with variable_scope(f"hiddenlayer_{number}", use_resource=True) as scope:
                x = dense(x, width, activation_fn)
                if dropout is not None and is_training:
                    x = layers.dropout(x, dropout, training=True)
                if batch_norm:
                    x = layers.batch_normalization(x, momentum=0.999, training=is_training, name=f"batchnorm_{number}")
            summarize_layer(x, scope.name)
        with variable_scope("logits", use_resource=True) as scope:
            x = dense(x, units, None)
        summarize_layer(x, scope.name)
        return x

    return logit_fn


def linear_logit_fn_builder(units: int, feature_columns: Any, sparse_combiner: str = "sum") -> Callable[[Any], Tensor]:
    """A function from features to the logits of `linear_model`."""

    def logit_fn(features: Any) -> Tensor:
        made: dict[Any, Any] = {}
        logits = linear_model(features, feature_columns, units, sparse_combiner, cols_to_vars=made)
        (bias,) = made.pop("bias")
        if units > 1:
            summary.histogram("bias", bias)
        else:
            summary.scalar("bias", shapes.reshape(bias, []))
        weights = [shapes.reshape(x, [-1]) for variables in made.values() for x in variables]
        summary.scalar("fraction_of_zero_weights", nn.zero_fraction(joining.concat(weights, 0)))
        return logits

    return logit_fn


def call_logit_fn(logit_fn: Callable[..., Any], features: Any, mode: str, params: Any, config: Any) -> Any:
    """Call a function of `features` and any of the other arguments. It must give a tensor, or a dictionary of them."""
    logits = call_with(logit_fn, features=features, mode=mode, params=params, config=config)
    pairs = logits.items() if isinstance(logits, dict) else [("", logits)]
    if not all(isinstance(key, str) and isinstance(x, Tensor) for key, x in pairs):
        raise ValueError(f"logit_fn must return a tensor, or a dictionary from strings to tensors, not {logits!r}.")
    return logits
