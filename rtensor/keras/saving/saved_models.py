"""A model as a SavedModel: a graph that predicts, an object-based checkpoint, and the configs as assets."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rtensor import logging
from rtensor._engine.core import nest
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.scopes import GraphKeys, get_collection
from rtensor._engine.core.specs import TensorSpec
from rtensor._engine.ops.constants import placeholder
from rtensor._engine.ops.dependencies import group
from rtensor._engine.runtime.session import Session
from rtensor._formats import durable
from rtensor._formats.graphs import model_files, saved_models
from rtensor._formats.paths import local_path
from rtensor._formats.protos.model_messages import SavedModel
from rtensor._formats.protos.schema import declare, message
from rtensor.keras import backend
from rtensor.keras.engine.cloning import clone_model
from rtensor.keras.saving import descriptions
from rtensor.keras.utils.serialization import CustomObjectScope, serialize_keras_object
from rtensor.saved_model import constants
from rtensor.saved_model.signature_constants import DEFAULT_SERVING_SIGNATURE_DEF_KEY
from rtensor.saved_model.signature_def_utils import predict_signature_def
from rtensor.saved_model.tag_constants import SERVING
from rtensor.train import object_graphs
from rtensor.train.saver import Saver

_MODEL_CONFIG = Path(constants.ASSETS_DIRECTORY, "saved_model.json")
_TRAINING_CONFIG = Path(constants.ASSETS_DIRECTORY, "training_config.json")

#: The way to the JSON that TensorFlow's `save_format="tf"` keeps for each object.
_Described = declare(
    message("UserObject", "string metadata = 3"),
    message("Object", "UserObject user_object = 4"),
    message("Objects", "repeated Object nodes = 1"),
    message("DescribedGraph", "Objects object_graph_def = 7"),
    message("Described", "repeated DescribedGraph meta_graphs = 2"),
    package="keras",
).Described


@contextmanager
def _in_a_graph(model: Any, specs: Any) -> Iterator[tuple[Any, dict[str, Any], dict[str, Any]]]:
    """The model or its twin in the default graph, with the named inputs and outputs of a prediction."""
    if specs is None and not model.inputs:
        raise ValueError(f"The shapes of the inputs of {model.name} are not known. Call `fit` or `predict` first.")
    has_config = model._is_graph_network or type(model).__name__ == "Sequential"
    if not has_config and executing_eagerly():
        raise NotImplementedError("In eager mode, a subclassed model cannot be exported. Use `save_weights`.")
    with (Graph() if has_config else backend.get_session(model.weights).graph).as_default():
        if specs is None:
            pairs = zip(model.inputs, model.input_names, strict=True)
            specs = [TensorSpec(x.shape if has_config else [None, *x.shape[1:]], x.dtype, name) for x, name in pairs]
        names = model.input_names or [f"input_{number}" for number in range(1, len(specs) + 1)]
        named = zip(nest.flatten(specs), names, strict=True)
        inputs = {x.name or name: placeholder(x.dtype, x.shape, x.name or name) for x, name in named}
        given = list(inputs.values())
        if has_config:
            with Session().as_default(), backend.learning_phase_scope(0):
                twin = clone_model(model, given)
            outputs = twin.outputs
        else:
            twin, outputs = model, nest.flatten(model(given if len(given) > 1 else given[0], training=False))
        names = model.output_names or [f"output_{number}" for number in range(1, len(outputs) + 1)]
        yield twin, inputs, dict(zip(names, outputs, strict=True))


def _serving_graph(model: Any, specs: Any) -> Any:
    keys = object_graphs.describe(model)[1].keys()
    with _in_a_graph(model, specs) as (twin, inputs, outputs):
        weights = set(map(id, twin.weights))
        variables = {key: x for key, x in object_graphs.describe(twin)[1].items() if id(x) in weights}
        if unsaved := variables.keys() - keys:
            raise ValueError(f"A model that is made from the config of {model.name} has more weights: {unsaved}.")
        states = [
            x.initializer
            for x in get_collection(GraphKeys.GLOBAL_VARIABLES)
            if twin is not model and id(x) not in weights
        ]
        start = group(states, name="initialize_states")
        graph = Saver(variables, allow_empty=True).export_meta_graph(clear_devices=True)
        graph.signature_def[DEFAULT_SERVING_SIGNATURE_DEF_KEY].CopyFrom(predict_signature_def(inputs, outputs))
    graph.collection_def[constants.MAIN_OP_KEY].node_list.value.append(start.name)
    graph.meta_info_def.tags.append(SERVING)
    return graph


def save(model: Any, path: Any, include_optimizer: bool, specs: Any = None, as_text: bool = False) -> None:
    """Nothing is written before all is known, and the file that makes the folder a SavedModel comes last."""
    folder, graph = Path(local_path(path)), _serving_graph(model, specs)
    configs = {_TRAINING_CONFIG: descriptions.training_config(model) if include_optimizer else None}
    try:
        configs[_MODEL_CONFIG] = serialize_keras_object(model)
    except NotImplementedError:
        logging.warning("%s has no config, so its SavedModel can be served, but not loaded as a model.", model.name)
    texts = {name: descriptions.to_json(config) for name, config in configs.items() if config}

    model.save_weights(saved_models.variables_prefix(str(folder)), save_format="tf")
    (folder / constants.ASSETS_DIRECTORY).mkdir(exist_ok=True)
    for name in _MODEL_CONFIG, _TRAINING_CONFIG:
        if name in texts:
            durable.write(str(folder / name), texts[name].encode())
        else:
            durable.remove(str(folder / name))
    file = constants.SAVED_MODEL_FILENAME_PBTXT if as_text else constants.SAVED_MODEL_FILENAME_PB
    whole = SavedModel(saved_model_schema_version=constants.SAVED_MODEL_SCHEMA_VERSION, meta_graphs=[graph])
    model_files.write(str(folder / file), whole, as_text)


def _configs(folder: Path) -> tuple[Any, Any]:
    """Those of the model and of its training."""
    if (folder / _MODEL_CONFIG).exists():
        paths = folder / _MODEL_CONFIG, folder / _TRAINING_CONFIG
        model, training = (json.loads(path.read_bytes()) if path.exists() else None for path in paths)
        return model, training
    graphs = _Described.FromString(saved_models.read(str(folder)).SerializeToString()).meta_graphs
    roots = [node for graph in graphs for node in graph.object_graph_def.nodes[:1]]
    metadata = json.loads(roots[0].user_object.metadata or "{}") if roots else {}
    if "config" not in metadata.get("model_config", {}):
        raise ValueError("it has no config of a Keras model. Its graph can be run after tf.saved_model.loader.load.")
    return metadata["model_config"], metadata.get("training_config")


def load(path: Any, custom_objects: Any, compile: bool) -> Any:
    with descriptions.loading(folder := local_path(path)):
        config, training = _configs(Path(folder))
        model = descriptions.make_model(config, custom_objects)
        if compile and training:
            descriptions.compile_from(model, training, custom_objects)
            descriptions.make_optimizer_weights(model)
        status = model.load_weights(saved_models.variables_prefix(folder))
        unmatched = set(map(id, status._unmatched()))
        if lacking := [weight.name for weight in model.weights if id(weight) in unmatched]:
            raise ValueError(f"it has no values for {lacking}.")
    return model


def export_saved_model(
    model: Any,
    saved_model_path: Any,
    custom_objects: Any = None,
    as_text: bool = False,
    input_signature: Any = None,
    serving_only: bool = False,
) -> None:
    """Write a SavedModel with the tag "serve" and the signature "serving_default", into a new or empty folder."""
    if os.path.isdir(folder := local_path(saved_model_path)) and os.listdir(folder):
        raise AssertionError(f"Export directory already exists, and isn't empty: {folder}")
    with CustomObjectScope(custom_objects or {}):
        save(model, folder, False, input_signature, as_text)


def load_from_saved_model(saved_model_path: Any, custom_objects: Any = None) -> Any:
    """The model that `export_saved_model` wrote. It is not compiled."""
    return load(saved_model_path, custom_objects, compile=False)
