"""A model like another, with new weights."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from rtensor._engine.core import nest
from rtensor.keras.engine.input_layer import Input, InputLayer
from rtensor.keras.engine.model import Model
from rtensor.keras.engine.node import Node, history_of
from rtensor.keras.engine.op_layers import TensorFlowOpLayer
from rtensor.keras.engine.sequential import Sequential


def _from_its_config(layer: Any) -> Any:
    return type(layer).from_config(layer.get_config())


def _new_inputs(model: Any, given: Any) -> list[Any]:
    if given is None:
        return [Input(**layer.get_config()) for layer in model._input_layers]
    if len(tensors := nest.flatten(given)) != max(len(model.inputs), 1):
        raise ValueError(f"Model {model.name} has {len(model.inputs)} inputs, but was given {len(tensors)} tensors.")
    names = model.input_names if model._is_graph_network else ["input"]
    pairs = zip(tensors, names, strict=True)
    return [x if history_of(x) else Input(tensor=x, name=f"input_wrapper_for_{name}") for x, name in pairs]


def clone_model(model: Any, input_tensors: Any = None, clone_function: Callable[[Any], Any] | None = None) -> Any:
    """A functional or Sequential model with the same graph, whose layers `clone_function` makes from the old ones.

    By default they are made from their configs.
    """
    if not (isinstance(model, Sequential) or (isinstance(model, Model) and model._is_graph_network)):
        raise ValueError(f"Only a functional or Sequential model can be cloned, not {model!r}.")
    if not callable(clone_function or _from_its_config):
        raise ValueError(f"clone_function must be a function, not {clone_function!r}.")
    return _clone(model, input_tensors, clone_function)


def _clone(model: Any, input_tensors: Any, clone_function: Any) -> Any:
    twin_of = functools.cache(clone_function or _from_its_config)
    if not model._topology:
        start = [] if input_tensors is None else _new_inputs(model, input_tensors)
        return Sequential([*start, *map(twin_of, model.layers)], model.name)

    inputs = _new_inputs(model, input_tensors)
    if not all(isinstance(x._keras_history.layer, InputLayer) for x in inputs):
        raise ValueError("A model can be cloned onto an Input or a plain tensor, but not onto a layer's output.")

    def apply(node: Node, tensors: Any, arguments: dict[str, Any]) -> Any:
        layer = node.outbound_layer
        is_shared = isinstance(layer, TensorFlowOpLayer) and not clone_function  # it has no weights
        return (layer if is_shared else twin_of(layer))(tensors, **arguments)

    in_clone = model._topology.evaluate(inputs, apply)
    clone: Any = Sequential(name=model.name) if isinstance(model, Sequential) else None
    if clone is None:
        clone = Model(in_clone(model._nested_inputs), in_clone(model._nested_outputs), name=model.name)
    else:
        clone._init_graph_network(inputs, in_clone(model._nested_outputs))
        clone._chain = [inputs[0]._keras_history.layer, *(twin_of(x) for x in model._chain if x in model.layers)]
    clone._topology.extend(in_clone(model._topology.side_outputs()))
    return clone
