"""Models and weights in HDF5. A group for each layer lists its weights in order, and attributes hold the configs."""

from __future__ import annotations

import functools
import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from rtensor import logging
from rtensor._engine.core.static import Array
from rtensor._formats import hdf5
from rtensor._formats.hdf5 import Reader
from rtensor.keras import backend
from rtensor.keras.engine.configs import KERAS_VERSION
from rtensor.keras.saving import descriptions
from rtensor.keras.saving.layouts import Origin, converted, in_file_order
from rtensor.keras.utils.serialization import serialize_keras_object


def _write_origin(group: Any) -> None:
    hdf5.write_text(group, "backend", "tensorflow")
    hdf5.write_text(group, "keras_version", KERAS_VERSION)


def _write_values(group: Any, weights: Sequence[Any], values: Iterator[Array]) -> None:
    """Eager variables may share a name, which datasets cannot."""
    names: dict[str, None] = {}
    for weight in weights:
        names[name := f"{weight.name}_{len(names)}" if weight.name in names else weight.name] = None
        group.create_dataset(name, data=next(values))
    hdf5.write_texts(group, "weight_names", list(names))


def _values_of(layers: Sequence[Any], others: Sequence[Any] = ()) -> Iterator[Array]:
    """From one run, so that they belong to the same step."""
    return iter(backend.batch_get_value([*(x for layer in layers for x in in_file_order(layer)), *others]))


def _write_layers(group: Any, layers: Sequence[Any], values: Iterator[Array]) -> None:
    names = [layer.name for layer in layers]
    if len(set(names)) < len(names):
        raise ValueError(f"A file needs a name of its own for each layer, but they are {names}.")
    _write_origin(group)
    hdf5.write_texts(group, "layer_names", names)
    for layer in layers:
        _write_values(group.require_group(layer.name), in_file_order(layer), values)


def save_weights_to_hdf5_group(f: Any, layers: Sequence[Any]) -> None:
    """Write the weights of some layers into an open group."""
    _write_layers(f, layers, _values_of(layers))


def save_weights(model: Any, target: Any) -> None:
    with hdf5.writing(target) as root:
        save_weights_to_hdf5_group(root, model.layers)


def save_model(model: Any, target: Any, include_optimizer: bool) -> None:
    training = descriptions.training_config(model) if include_optimizer else None
    configs = {"model_config": serialize_keras_object(model), "training_config": training}
    texts = {name: descriptions.to_json(config) for name, config in configs.items() if config}
    state = list(model.optimizer.weights) if training else []
    values = _values_of(model.layers, state)
    with hdf5.writing(target) as root:
        _write_origin(root)
        for name, text in texts.items():
            hdf5.write_text(root, name, text)
        _write_layers(root.create_group("model_weights"), model.layers, values)
        if state:
            _write_values(root.create_group("optimizer_weights"), state, values)


def weights_group(file: Reader) -> Any:
    """That of a file of weights, or of a whole model."""
    if file.texts(file.root, "layer_names"):
        return file.root
    if file.has(file.root, "model_weights"):
        return file.member(file.root, "model_weights")
    if not is_from_keras(file):
        raise file.error("it holds no layers of Keras's.")
    return file.root


def is_from_keras(file: Reader) -> bool:
    has_layers = bool(file.texts(file.root, "layer_names")) or file.has(file.root, "model_weights")
    return has_layers or file.text(file.root, "keras_version") is not None


def stored_layers(file: Reader) -> dict[str, list[Any]]:
    """The datasets of each layer that has weights, in order."""
    group = weights_group(file)
    found = {name: stored_weights(file, file.member(group, name)) for name in file.texts(group, "layer_names")}
    return {name: datasets for name, datasets in found.items() if datasets}


def stored_weights(file: Reader, group: Any) -> list[Any]:
    return [file.dataset(group, name) for name in file.texts(group, "weight_names")]


def _in_todays_order(layer: Any, stored_names: list[str], datasets: list[Any]) -> list[Any]:
    """Frozen weights come last, so freezing a part of an inner model moves them. If all names agree, those decide."""
    names, by_name = [weight.name for weight in in_file_order(layer)], dict(zip(stored_names, datasets, strict=True))
    agree = len(by_name) == len(datasets) and sorted(names) == sorted(by_name)
    return [by_name[name] for name in names] if agree else datasets


def _fitted(
    layer: Any, values: list[Array], origin: Origin, reshape: bool, complain: Callable[[object], None]
) -> Iterator[tuple[Any, Array]]:
    """The weights with their new values. `complain` is called for those that do not fit."""
    try:
        weights, values = in_file_order(layer), converted(layer, values, origin)
        if len(values) != len(weights):
            raise ValueError(f"the layer has {len(weights)} weights, and the file {len(values)}")
    except ValueError as error:
        complain(error)
        return
    for weight, value in zip(weights, values, strict=True):
        if weight.shape.is_compatible_with(value.shape):
            yield weight, value
        elif reshape and weight.shape.num_elements() == value.size:
            yield weight, value.reshape(weight.shape.as_list())
        else:
            complain(f"{weight.name} has the shape {weight.shape}, but the stored one is {value.shape}")


def _pairs(layers: Sequence[Any], names: Sequence[str], by_name: bool) -> list[tuple[Any, str]]:
    """Each layer that is to get weights, with the name under which they are stored."""
    if by_name:
        return [(layer, layer.name) for layer in layers if layer.name in names]
    layers = [layer for layer in layers if in_file_order(layer)]
    if len(layers) != len(names):
        ours = [layer.name for layer in layers]
        odd = [name for name in (*ours, *names) if name not in ours or name not in names]
        raise ValueError(
            f"You are trying to load a weight file containing {len(names)} layers into a model with {len(ours)} "
            f"layers. Only one of the two has {', '.join(odd[:10])}."
        )
    return list(zip(layers, names, strict=True))


def _load_layers(
    file: Reader, layers: Sequence[Any], by_name: bool = False, skip_mismatch: bool = False, reshape: bool = False
) -> None:
    """All is read and checked before any weight changes."""
    group, stored = weights_group(file), stored_layers(file)
    origin = Origin((file.text(group, "keras_version") or "1").startswith("1"), file.text(group, "backend") == "theano")

    def complain(layer: Any, name: str, reason: object) -> None:
        text = f"Layer {layer.name} does not fit the weights of {name}: {reason}."
        if not skip_mismatch:
            raise ValueError(text)
        logging.warning("%s That is skipped.", text)

    assignments: list[tuple[Any, Array]] = []
    for layer, name in _pairs(layers, list(stored), by_name):
        weight_names = file.texts(file.member(group, name), "weight_names")
        values = list(map(file.array, _in_todays_order(layer, weight_names, stored[name])))
        assignments += _fitted(layer, values, origin, reshape, functools.partial(complain, layer, name))
    backend.batch_set_value(assignments)


def _load_into(
    layers: Sequence[Any], source: Any, by_name: bool, skip_mismatch: bool = False, reshape: bool = False
) -> None:
    with hdf5.reading(source) as file, descriptions.loading(file.filename):
        _load_layers(file, layers, by_name, skip_mismatch, reshape)


def load_weights(
    model: Any, source: Any, by_name: bool = False, skip_mismatch: bool = False, reshape: bool = False
) -> None:
    _load_into(model.layers, source, by_name, skip_mismatch, reshape)


def load_weights_from_hdf5_group(f: Any, layers: Sequence[Any]) -> None:
    """Give the layers that have weights those of an open group, in order."""
    _load_into(layers, f, by_name=False)


def load_weights_from_hdf5_group_by_name(f: Any, layers: Sequence[Any], skip_mismatch: bool = False) -> None:
    """Give layers the weights that an open group has under their names."""
    _load_into(layers, f, True, skip_mismatch)


def load_model(source: Any, custom_objects: Any, compile: bool) -> Any:
    with hdf5.reading(source) as file, descriptions.loading(file.filename):
        if (config := file.text(file.root, "model_config")) is None:
            raise ValueError("it holds no model. If it has only weights, make the model, and call its load_weights.")
        model = descriptions.make_model(json.loads(config), custom_objects)
        _load_layers(file, model.layers)
        if compile and (training := file.text(file.root, "training_config")):
            descriptions.compile_from(model, json.loads(training), custom_objects)
            if file.has(file.root, "optimizer_weights"):
                _load_optimizer(file, model)
        elif compile:
            logging.warning("%s has no training configuration, so the model is not compiled.", file.filename)
    return model


def _load_optimizer(file: Reader, model: Any) -> None:
    values = list(map(file.array, stored_weights(file, file.member(file.root, "optimizer_weights"))))
    descriptions.make_optimizer_weights(model)
    try:
        model.optimizer.set_weights(values)
    except ValueError as error:  # as when layers were frozen between compiling and saving
        logging.warning("The optimizer starts afresh, as its state in %s does not fit. %s", file.filename, error)
