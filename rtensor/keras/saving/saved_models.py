"""A model as a SavedModel: a graph that predicts, an object-based checkpoint, and the configs as assets."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rtensor import logging
from rtensor._engine.control.tracing import ConcreteFunction
from rtensor._engine.core import nest
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.specs import TensorSpec
from rtensor._engine.core.walks import reachable
from rtensor._engine.ops.constants import placeholder
from rtensor._engine.ops.dependencies import group
from rtensor._engine.ops.state import assign
from rtensor._engine.runtime.session import Session
from rtensor._formats import durable
from rtensor._formats.graphs import model_files, saved_models
from rtensor._formats.paths import local_path
from rtensor._formats.protos.model_messages import SavedModel
from rtensor._formats.protos.schema import declare, message
from rtensor.keras import backend
from rtensor.keras.backend.eager_graph import EagerGraph
from rtensor.keras.engine import calls
from rtensor.keras.engine.cloning import clone_model
from rtensor.keras.engine.sequential import Sequential
from rtensor.keras.saving import descriptions
from rtensor.keras.utils.serialization import CustomObjectScope, serialize_keras_object
from rtensor.saved_model import constants
from rtensor.saved_model.signature_constants import DEFAULT_SERVING_SIGNATURE_DEF_KEY
from rtensor.saved_model.signature_def_utils import predict_signature_def
from rtensor.saved_model.tag_constants import SERVING
from rtensor.train import object_graphs
from rtensor.train.saver import Saver

_DEFAULT = DEFAULT_SERVING_SIGNATURE_DEF_KEY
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


def _placeholders(model: Any, specs: Any) -> dict[str, Any]:
    if specs is None:
        if not model.inputs:
            raise ValueError(f"The shapes of the inputs of {model.name} are not known. Call `fit` or `predict` first.")
        shapes = [x.shape if model._is_graph_network else [None, *x.shape[1:]] for x in model.inputs]
        specs = [TensorSpec(shape, x.dtype) for shape, x in zip(shapes, model.inputs, strict=True)]
    specs = nest.flatten(specs)
    names = model.input_names or [f"input_{number}" for number in range(1, len(specs) + 1)]
    named = {x.name or name: x for x, name in zip(specs, names, strict=True)}
    return {name: placeholder(x.dtype, x.shape, name) for name, x in named.items()}


def _prediction(model: Any, specs: Any, clones: bool) -> tuple[Any, Any]:
    """The model or its clone in the default graph, and the signature of a call of it."""
    given = list((inputs := _placeholders(model, specs)).values())
    if clones:
        with Session().as_default():
            model, names = clone_model(model, given), model.output_names
        outputs = model.outputs
    else:
        nested = nest.pack_sequence_as(model._nested_inputs, given) if model.inputs else _alone(given)
        outputs, names = nest.flatten(model(nested, training=False)), model.output_names
    names = names or [f"output_{number}" for number in range(1, len(outputs) + 1)]
    return model, predict_signature_def(inputs, dict(zip(names, outputs, strict=True)))


def _alone(tensors: list[Any]) -> Any:
    return tensors if len(tensors) > 1 else tensors[0]


def _signature_of(key: str, function: Any) -> Any:
    if getattr(function, "input_signature", None) is not None:
        function = function.get_concrete_function()
    if not isinstance(function, ConcreteFunction):
        raise ValueError(f"The signature {key} must be a concrete function, or a tf.function with `input_signature`.")
    inputs = {x.op.name: placeholder(x.dtype, x.shape, f"{key}_{x.op.name}") for x in function._parameters}
    if not isinstance(outputs := function(*inputs.values()), Mapping):
        outputs = {f"output_{number}": y for number, y in enumerate(nest.flatten(outputs))}
    return predict_signature_def(inputs, outputs)


def _serving_graph(model: Any, specs: Any, signatures: Any) -> Any:
    """A model with a config is made anew in an empty graph. Any other is called, in a graph that has its weights."""
    clones = not signatures and (model._is_graph_network or type(model) is Sequential)
    graph = Graph() if clones else EagerGraph() if executing_eagerly() else backend.get_session(model.weights).graph
    twin, earlier = model, graph.version
    with graph.as_default(), backend.learning_phase_scope(0), calls.aside(model):
        if signatures:
            functions = signatures if isinstance(signatures, Mapping) else {_DEFAULT: signatures}
            served = {key: _signature_of(key, function) for key, function in functions.items()}
        else:
            twin, signature = _prediction(model, specs, clones)
            served = {_DEFAULT: signature}
        sources = reachable(graph.get_operations()[earlier:], lambda op: [x.op for x in op.inputs])
        used = [graph._variables[op] for op in sorted(sources, key=lambda op: op._id) if op in graph._variables]
        needed = set(map(id, [*twin.weights, *used]))
        weights = {key: x for key, x in object_graphs.describe(twin)[1].items() if id(x) in needed}
        if unsaved := weights.keys() - object_graphs.describe(model)[1].keys():
            raise ValueError(f"A model that is made from the config of {model.name} has more weights: {unsaved}.")
        others = needed - set(map(id, weights.values()))
        starts = [x.initializer if clones else assign(x, backend.get_value(x)) for x in used if id(x) in others]
        start = group(starts, name="initialize_states")
        saved = {key: graph.stand_in(x) if isinstance(graph, EagerGraph) else x for key, x in weights.items()}
        exported = Saver(saved, allow_empty=True).export_meta_graph(clear_devices=True)
    for key, signature in served.items():
        exported.signature_def[key].CopyFrom(signature)
    exported.collection_def[constants.MAIN_OP_KEY].node_list.value.append(start.name)
    exported.meta_info_def.tags.append(SERVING)
    return exported


def save(
    model: Any, path: Any, include_optimizer: bool, specs: Any = None, as_text: bool = False, signatures: Any = None
) -> None:
    """Nothing is written before all is known, and the file that makes the folder a SavedModel comes last."""
    folder, graph = Path(local_path(path)), _serving_graph(model, specs, signatures)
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
