"""A compiled Keras model as an `Estimator`, which builds a clone of it in each of its graphs."""

from __future__ import annotations

import copy
import functools
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from rtensor import keras
from rtensor._engine.core import nest
from rtensor._engine.core.errors import reject_unsupported
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.constants import placeholder
from rtensor._engine.ops.dependencies import group
from rtensor._engine.ops.sparse_shapes import convert_to_tensor_or_sparse_tensor
from rtensor._engine.ops.state import is_variable_initialized
from rtensor._engine.runtime.session import Session
from rtensor._engine.variables.sets import global_variables_initializer
from rtensor._engine.variables.variable import Variable
from rtensor.estimator import Estimator, EstimatorSpec, ModeKeys, WarmStartSettings
from rtensor.keras import backend
from rtensor.keras.engine.training.forward import existing_pass
from rtensor.keras.engine.training.objective import Objective
from rtensor.keras.optimizers.legacy import TFOptimizer
from rtensor.train import Saver, Scaffold, create_global_step, get_global_step, latest_checkpoint


def _fresh(item: Any) -> Any:
    """The same, but that each model, layer or metric in it is a new one, without weights."""
    if isinstance(item, keras.Model):
        return _unbuilt(item)
    if isinstance(item, keras.layers.Layer):
        return type(item).from_config(item.get_config())
    if isinstance(item, Mapping):
        return {key: _fresh(x) for key, x in item.items()}
    if isinstance(item, list) or type(item) is tuple:
        return (list if isinstance(item, list) else tuple)(map(_fresh, item))
    return item


def _unbuilt(model: Any) -> Any:
    """A subclass's constructor cannot be called again, so its attributes are copied. `build` makes its weights."""
    if model._is_graph_network or isinstance(model, keras.Sequential):
        return keras.models.clone_model(model)
    twin = object.__new__(type(model))
    keras.Model.__init__(twin, name=model.name, trainable=model.trainable)
    of_every_model = {*dir(keras.Model), *vars(twin), *model._TF_MODULE_IGNORED_PROPERTIES}
    for name, value in vars(model).items():
        if isinstance(value, Variable) and not model.built:
            raise ValueError(f"To become an estimator, model {model.name} must make its variable {name} in `build`.")
        if name not in of_every_model and not isinstance(value, Variable):
            setattr(twin, name, _fresh(value))
    return twin


def _in_order(given: Any, names: Sequence[str], what: str) -> list[Any]:
    if isinstance(given, Mapping):
        if missing := set(names) - given.keys():
            raise KeyError(f"The {what} have the keys {list(given)}, but the model needs {sorted(missing)} too.")
        given = [given[name] for name in names]
    tensors = given if isinstance(given, list | tuple) else [given]
    if len(tensors) != len(names):
        raise ValueError(f"The model needs {what} for {list(names)}, but got {len(tensors)}.")
    return [convert_to_tensor_or_sparse_tensor(x) for x in tensors]


def _clone_on(model: Any, features: Any) -> Any:
    if model._is_graph_network:
        pairs = zip(_in_order(features, model.input_names, "features"), model.inputs, strict=True)
        return keras.models.clone_model(model, [cast(x, like.dtype) for x, like in pairs])
    if isinstance(features, Mapping) and features.keys() == set(
        names := [f"input_{n + 1}" for n in range(len(features))]
    ):
        features = [features[name] for name in names] if names[1:] else features[names[0]]
    clone = _unbuilt(model)
    clone(nest.map_structure(convert_to_tensor_or_sparse_tensor, features), training=bool(backend.learning_phase()))
    return clone


def _optimizer_maker(optimizer: Any) -> Callable[[], Any]:
    """A function that gives an optimiser like this one, which counts in the global step."""
    if isinstance(optimizer, TFOptimizer):
        return lambda: TFOptimizer(optimizer.optimizer, get_global_step())
    config = optimizer.get_config()

    def make() -> Any:
        twin = type(optimizer).from_config(copy.deepcopy(config))
        twin.iterations = get_global_step()
        return twin

    return make


def _objective_for(clone: Any, model: Any) -> Objective:
    """Not by `compile`, which would measure placeholders too."""
    for name in ("loss", "loss_weights", "sample_weight_mode", "_compile_metrics", "_compile_weighted_metrics"):
        setattr(clone, name, _fresh(getattr(model, name)))
    clone._target_tensors = None
    return Objective(clone)


def _built_parts(layer: Any) -> Iterator[tuple[tuple[int, ...], list[Any]]]:
    """The values of the weights of a built layer, or else of the built layers in it, with their positions."""
    if layer.built:
        if values := _values_of(layer):
            yield (), values
    elif isinstance(layer, keras.Model):
        for index, inner in enumerate(layer.layers):
            yield from (((index, *position), values) for position, values in _built_parts(inner))


def _starting_from(parts: Mapping[tuple[int, ...], list[Any]], clone: Any) -> Scaffold:
    """A scaffold that gives the clone those values, when there is no checkpoint to restore."""
    pairs: list[tuple[Variable, Any]] = []
    for position, values in parts.items():
        layer = functools.reduce(lambda outer, index: outer.layers[index], position, clone)
        shapes = [tuple(weight.shape.as_list()) for weight in layer.weights]
        if shapes != (built := [value.shape for value in values]):
            raise ValueError(
                f"{layer.name} was built with weights of the shapes {built}, but the features need {shapes}."
            )
        pairs += zip(layer.weights, values, strict=True)

    def load(scaffold: Scaffold, session: Session) -> None:
        for weight, value in pairs:
            weight.load(value, session)

    return Scaffold(init_fn=load)


def _model_fn(model: Any, custom_objects: Mapping[str, Any]) -> Callable[..., EstimatorSpec]:
    make_optimizer = _optimizer_maker(model.optimizer)
    # A model that has seen no input has no first checkpoint, as only the features tell how to build its clone.
    parts = {} if model.inputs else dict(_built_parts(model))

    def model_fn(features: Any, labels: Any, mode: str) -> EstimatorSpec:
        backend.set_learning_phase(int(is_training := mode == ModeKeys.TRAIN))
        weights = None
        if isinstance(features, Mapping) and features.keys() == {"features", "sample_weights"}:
            features, weights = features["features"], features["sample_weights"]
        with keras.utils.custom_object_scope(custom_objects):
            clone = _clone_on(model, features)
            predictions = dict(zip(clone.output_names, clone.outputs, strict=True))
            spec = functools.partial(EstimatorSpec, mode, predictions, scaffold=_starting_from(parts, clone))
            if mode == ModeKeys.PREDICT:
                return spec()
            forward, objective = existing_pass(clone, is_training), _objective_for(clone, model)
            names = [head.name for head in objective.heads]
            targets = _in_order(labels, names, "labels") if names else []
            targets = [
                cast(y, clone.outputs[head.index].dtype) for y, head in zip(targets, objective.heads, strict=True)
            ]
            scales = [None] * len(names) if weights is None else _in_order(weights, names, "sample weights")
            loss, _ = objective.measure(forward.outputs, targets, scales, forward.losses)
            if not is_training:
                metrics = {metric.name: metric for metric in [*objective.metrics, *clone._added_metrics()]}
                return spec(loss, eval_metric_ops=metrics)
            with name_scope("training"):
                steps = make_optimizer().get_updates(loss=loss, params=clone.trainable_weights)
            return spec(loss, group(steps, forward.updates))

    return model_fn


def _values_of(model: Any) -> list[Any] | None:
    """Its weights, unless no session has given them values yet."""
    if (first := next(iter(model.weights), None)) is not None and first.initializer is not None:
        with first.graph.as_default():
            if not backend.session_for(first.graph).run(is_variable_initialized(first)):
                return None
    return list(model.get_weights())


def _first_checkpoint(model: Any, custom_objects: Mapping[str, Any], config: Any) -> WarmStartSettings | None:
    """Save the model's weights under the names that they have in a clone."""
    if not model.inputs:
        return None
    folder, values = os.path.join(config.model_dir, "keras"), _values_of(model)
    with Graph().as_default() as graph, keras.utils.custom_object_scope(custom_objects), Session() as session:
        graph.seed = config.tf_random_seed
        create_global_step()
        backend.set_learning_phase(1)
        if model._is_graph_network:
            clone = keras.models.clone_model(model)
        else:
            clone = _clone_on(model, nest.map_structure(lambda x: placeholder(x.dtype, x.shape), model._nested_inputs))
        if not (path := latest_checkpoint(folder)):
            session.run(global_variables_initializer())
            if values:
                clone.set_weights(values)
            os.makedirs(folder, exist_ok=True)
            path = Saver().save(session, os.path.join(folder, "keras_model.ckpt"))
        return WarmStartSettings(path, [f"{re.escape(weight.name)}$" for weight in clone.weights])


def model_to_estimator(
    keras_model: Any = None,
    keras_model_path: Any = None,
    custom_objects: Mapping[str, Any] | None = None,
    model_dir: Any = None,
    config: Any = None,
    checkpoint_format: str = "saver",
) -> Estimator:
    """An estimator that starts from the model's weights, and has its loss, metrics and optimiser.

    Features and labels may be dictionaries, by the model's `input_names` and `output_names`.
    """
    if (keras_model is None) == (keras_model_path is None):
        raise ValueError("Give exactly one of keras_model and keras_model_path.")
    if checkpoint_format not in ("saver", "checkpoint"):
        raise ValueError(f"checkpoint_format must be 'saver' or 'checkpoint', not {checkpoint_format!r}.")
    reject_unsupported("model_to_estimator", checkpoint_format=checkpoint_format != "saver")
    model = keras.models.load_model(keras_model_path, custom_objects) if keras_model is None else keras_model
    if not model.optimizer:
        raise ValueError(f"Compile model {model.name} before making an estimator of it.")
    model_fn = _model_fn(model, custom_objects or {})
    config = Estimator(model_fn, model_dir, config).config
    return Estimator(model_fn, config=config, warm_start_from=_first_checkpoint(model, custom_objects or {}, config))
