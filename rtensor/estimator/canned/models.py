"""The `model_fn` of each canned estimator."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

from rtensor import train
from rtensor._engine.core.scopes import GraphKeys, control_dependencies, get_collection
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import joining, shapes
from rtensor._engine.ops.dependencies import group
from rtensor._engine.ops.sparse_shapes import convert_to_tensor_or_sparse_tensor
from rtensor._engine.ops.state import assign_add
from rtensor._engine.variables.partitioned import min_max_variable_partitioner
from rtensor._engine.variables.scopes import get_variable, variable_scope
from rtensor.estimator.canned.logits import dnn_logit_fn_builder, linear_logit_fn_builder, summarize_layer
from rtensor.estimator.spec import EstimatorSpec
from rtensor.layers.arguments import ZEROS

ModelFn: TypeAlias = Callable[[Any, Any, str], EstimatorSpec]

_OPTIMIZERS = {"Adagrad": "Adagrad", "Adam": "Adam", "Ftrl": "Ftrl", "RMSProp": "RMSProp", "SGD": "GradientDescent"}
#: TensorFlow's variables here are partitioned, if only in one part, and the names of their slots show it.
_ONE_PART = min_max_variable_partitioner(1)


def get_optimizer_instance(opt: Any, learning_rate: float | None = None) -> Any:
    """One of `tf.train`'s optimisers: from itself, from a function that makes it, or from its name."""
    if isinstance(opt, str):
        if opt not in _OPTIMIZERS or not learning_rate:
            raise ValueError(f"An optimiser's name must be one of {list(_OPTIMIZERS)}, with a rate, not {opt!r}.")
        return getattr(train, f"{_OPTIMIZERS[opt]}Optimizer")(learning_rate)
    if not isinstance(optimizer := opt() if callable(opt) else opt, train.Optimizer):
        raise ValueError(f"A canned estimator needs one of tf.train's optimisers, not {optimizer!r}.")
    return optimizer


def _head_spec(head: Any, features: Any, labels: Any, mode: str, logits: Any, step: Any) -> Any:
    def train_op_fn(loss: Tensor) -> Any:
        return group(step(loss), get_collection(GraphKeys.UPDATE_OPS))

    return head.create_estimator_spec(
        features=features, mode=mode, logits=logits, labels=labels, train_op_fn=train_op_fn
    )


def minimizing_spec(head: Any, features: Any, labels: Any, mode: str, logits: Any, optimizer: Any) -> Any:
    return _head_spec(head, features, labels, mode, logits, lambda x: optimizer.minimize(x, train.get_global_step()))


def _listed(columns: Any) -> list[Any]:
    return list(columns) if isinstance(columns, Iterable) else [] if columns is None else [columns]


class Linear(NamedTuple):
    """The settings of a linear model."""

    columns: Any
    optimizer: Any
    partitioner: Any
    combiner: str

    @contextlib.contextmanager
    def built(self, features: Any, units: int) -> Iterator[tuple[Tensor, str]]:
        """A block in the model's variable scope, with its logits and the scope's name."""
        with variable_scope("linear", partitioner=self.partitioner or _ONE_PART) as scope:
            yield linear_logit_fn_builder(units, self.columns, self.combiner)(features), scope.name


class Deep(NamedTuple):
    """The settings of a network."""

    columns: Any
    optimizer: Any
    partitioner: Any
    hidden_units: Any
    activation: Any
    dropout: float | None
    batch_norm: bool

    @contextlib.contextmanager
    def built(self, features: Any, units: int, mode: str) -> Iterator[tuple[Tensor, str]]:
        logit_fn = dnn_logit_fn_builder(
            units, self.hidden_units, self.columns, self.activation, self.dropout, self.partitioner, self.batch_norm
        )
        with variable_scope("dnn", partitioner=_ONE_PART) as scope:
            yield logit_fn(features, mode), scope.name


def linear_model_fn(head: Any, linear: Linear) -> ModelFn:
    linear = linear._replace(columns=_listed(linear.columns))

    def model_fn(features: Any, labels: Any, mode: str) -> Any:
        with linear.built(features, head.logits_dimension) as (logits, _):
            default = train.FtrlOptimizer(min(0.2, len(linear.columns) ** -0.5))
            optimizer = get_optimizer_instance(linear.optimizer or default, 0.2)
            return minimizing_spec(head, features, labels, mode, logits, optimizer)

    return model_fn


def deep_model_fn(head: Any, deep: Deep) -> ModelFn:
    deep = deep._replace(columns=_listed(deep.columns))

    def model_fn(features: Any, labels: Any, mode: str) -> Any:
        optimizer = get_optimizer_instance(deep.optimizer, 0.05)
        with deep.built(features, head.logits_dimension, mode) as (logits, _):
            return minimizing_spec(head, features, labels, mode, logits, optimizer)

    return model_fn


def combined_model_fn(head: Any, linear: Linear, deep: Deep) -> ModelFn:
    """The sum of the two, of which either may have no columns. Each has its own optimiser."""
    linear, deep = linear._replace(columns=_listed(linear.columns)), deep._replace(columns=_listed(deep.columns))
    if not (linear.columns or deep.columns):
        raise ValueError("Give linear_feature_columns, dnn_feature_columns or both.")
    if deep.columns and not deep.hidden_units:
        raise ValueError("dnn_feature_columns need dnn_hidden_units.")

    def model_fn(features: Any, labels: Any, mode: str) -> Any:
        terms, optimizers = [], {}
        if deep.columns:
            optimizer = get_optimizer_instance(deep.optimizer, 0.001)
            with deep.built(features, head.logits_dimension, mode) as (logits, scope):
                terms.append(logits)
                optimizers[scope] = optimizer
        if linear.columns:
            optimizer = get_optimizer_instance(linear.optimizer, min(0.005, len(linear.columns) ** -0.5))
            with linear.built(features, head.logits_dimension) as (logits, scope):
                summarize_layer(logits, scope)
                terms.append(logits)
                optimizers[scope] = optimizer

        def step(loss: Tensor) -> Any:
            steps = [
                optimizer.minimize(loss, var_list=get_collection(GraphKeys.TRAINABLE_VARIABLES, re.escape(f"{scope}/")))
                for scope, optimizer in optimizers.items()
            ]
            with control_dependencies(steps):
                return assign_add(train.get_global_step(), 1).op

        return _head_spec(head, features, labels, mode, sum(terms[1:], terms[0]), step)

    return model_fn


def baseline_model_fn(head: Any, optimizer: Any) -> ModelFn:
    """The same logits for every item."""

    def model_fn(features: Any, labels: Any, mode: str) -> Any:
        if not isinstance(features, Mapping) or not features:
            raise ValueError(f"A baseline needs a dictionary with a feature, to count the items, not {features!r}.")
        count = shapes.shape(convert_to_tensor_or_sparse_tensor(next(iter(features.values()))))[0]
        with variable_scope("baseline"):
            bias = get_variable("bias", [head.logits_dimension], initializer=ZEROS)
        logits = joining.tile(shapes.expand_dims(bias, 0), [count, 1])
        return minimizing_spec(head, features, labels, mode, logits, get_optimizer_instance(optimizer, 0.3))

    return model_fn
