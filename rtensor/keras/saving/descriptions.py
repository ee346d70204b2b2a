"""What a file says about a model apart from its weights: its layers, and how it was compiled."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from rtensor import logging
from rtensor._engine.core.errors import OpError
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.variables.variable import variable_creator_scope
from rtensor.keras import backend, layers, losses, metrics, optimizers
from rtensor.keras.engine.configs import json_form
from rtensor.keras.optimizers.legacy import TFOptimizer
from rtensor.keras.utils.serialization import CustomObjectScope, get_custom_objects, serialize_keras_object

_OF_BAD_FILES = ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError, OpError


@contextmanager
def loading(path: Any) -> Iterator[None]:
    """Name the file in an error that comes of what it holds, and forget the variables that were made before it."""
    made: list[Any] = []

    def note(create: Callable[..., Any], **options: Any) -> Any:
        made.append(create(**options))
        return made[-1]

    try:
        with variable_creator_scope(note):
            yield
    except BaseException as error:
        backend.forget_variables(made)
        if not isinstance(error, _OF_BAD_FILES):
            raise
        reason = f"its config lacks {error}." if isinstance(error, KeyError) else error
        raise ValueError(f"Cannot load {path}: {reason}") from error


def to_json(config: Any) -> str:
    return json.dumps(config, default=json_form)


def training_config(model: Any) -> dict[str, Any] | None:
    """The arguments of `compile`, if the model has an optimiser with a config."""
    if not model.optimizer:
        return None
    if isinstance(model.optimizer, TFOptimizer):
        logging.warning("An optimizer of tf.train cannot be saved with a model. Compile the model after loading it.")
        return None
    return {
        "loss": model.loss,
        "metrics": model._compile_metrics,
        "weighted_metrics": model._compile_weighted_metrics,
        "sample_weight_mode": model.sample_weight_mode,
        "loss_weights": model.loss_weights,
        "optimizer_config": serialize_keras_object(model.optimizer),
    }


def make_model(config: Any, custom_objects: Any) -> Any:
    model = layers.deserialize(config, custom_objects) if isinstance(config, Mapping) else None
    if not hasattr(model, "compile"):
        raise ValueError("its config is not that of a model.")
    return model


def _objects_in(item: Any, deserialize: Callable[[Any], Any]) -> Any:
    """Other names stay, as `compile` makes something of "accuracy" that depends on the loss."""
    if isinstance(item, Mapping) and not {"class_name", "config"} <= item.keys():
        return {output: _objects_in(inner, deserialize) for output, inner in item.items()}
    if isinstance(item, list):
        return [_objects_in(inner, deserialize) for inner in item]
    is_object = isinstance(item, Mapping) or item in get_custom_objects()
    return deserialize(item) if is_object else item


def compile_from(model: Any, config: Mapping[str, Any], custom_objects: Any) -> None:
    with CustomObjectScope(custom_objects or {}):
        model.compile(
            optimizers.deserialize(config["optimizer_config"]),
            loss=_objects_in(config["loss"], losses.deserialize),
            metrics=_objects_in(config.get("metrics"), metrics.deserialize),
            weighted_metrics=_objects_in(config.get("weighted_metrics"), metrics.deserialize),
            loss_weights=config.get("loss_weights"),
            sample_weight_mode=config.get("sample_weight_mode"),
        )


def make_optimizer_weights(model: Any) -> None:
    """They otherwise come with the first step."""
    if hasattr(model.optimizer, "_create_all_weights"):
        with name_scope("training"), name_scope(model.optimizer._name):
            model.optimizer._create_all_weights(model.trainable_weights)
    else:
        model._make_train_function()
