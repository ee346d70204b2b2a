"""Drawing a model with Graphviz, through pydot."""

from __future__ import annotations

import itertools
import os
import re
import sys
from typing import Any

from rtensor._engine.core import nest


def _pydot() -> Any:
    try:
        import pydot
    except ModuleNotFoundError:
        raise ImportError("Drawing a model needs Graphviz, and pydot: pip install pydot") from None
    return pydot


def _field(text: Any) -> str:
    """Text as a field of a record, in which these characters would be syntax."""
    return re.sub(r'([\\"{}|<>])', r"\\\1", str(text))


def _shape(layer: Any, attribute: str) -> str:
    return _field(getattr(layer, attribute, "?")).replace("None", "?")


def _label(layer: Any, show_shapes: bool, show_layer_names: bool) -> str:
    name, kind = layer.name, type(layer).__name__
    if inner := getattr(layer, "layer", None):
        name, kind = f"{name}({inner.name})", f"{kind}({type(inner).__name__})"
    title = _field(f"{name}: {kind}" if show_layer_names else kind)
    shapes = f"|{{input:|output:}}|{{{{{_shape(layer, 'input_shape')}}}|{{{_shape(layer, 'output_shape')}}}}}"
    return f'"{title}{shapes if show_shapes else ""}"'


def _add_model(dot: Any, model: Any, expand_nested: bool, *label_options: bool) -> tuple[list[str], list[str]]:
    """Returns the nodes at which it starts, and those at which it ends."""
    pydot, ends = _pydot(), {}
    calls = list(model._topology.depths) if model._is_graph_network else []
    for layer in dict.fromkeys(call.outbound_layer for call in calls) or [model]:
        if expand_nested and layer is not model and getattr(layer, "_is_graph_network", False):
            cluster = pydot.Cluster(str(id(layer)), label=f'"{_field(layer.name)}"', style="dashed", labeljust="l")
            ends[layer] = _add_model(cluster, layer, expand_nested, *label_options)
            dot.add_subgraph(cluster)
        else:
            dot.add_node(pydot.Node(str(id(layer)), label=_label(layer, *label_options)))
            ends[layer] = [str(id(layer))], [str(id(layer))]
    links = ((source, call.outbound_layer) for call in calls for source in nest.flatten(call.inbound_layers))
    for source, target in dict.fromkeys(links):
        for pair in itertools.product(ends[source][1], ends[target][0]):
            dot.add_edge(pydot.Edge(*pair))
    inputs, outputs = (
        [x._keras_history.layer for x in xs] if calls else [model] for xs in (model.inputs, model.outputs)
    )
    return [x for layer in inputs for x in ends[layer][0]], [x for layer in outputs for x in ends[layer][1]]


def model_to_dot(
    model: Any,
    show_shapes: bool = False,
    show_layer_names: bool = True,
    rankdir: str = "TB",
    expand_nested: bool = False,
    dpi: int = 96,
    subgraph: bool = False,
) -> Any:
    """A graph of pydot's with a node for each layer. With `expand_nested`, inner models show their layers."""
    if subgraph:
        dot = _pydot().Cluster(str(id(model)), label=f'"{_field(model.name)}"', style="dashed", labeljust="l")
    else:
        dot = _pydot().Dot(rankdir=rankdir, concentrate=True, **({"dpi": dpi} if dpi else {}))
    dot.set_node_defaults(shape="record")
    _add_model(dot, model, expand_nested, show_shapes, show_layer_names)
    return dot


def plot_model(
    model: Any,
    to_file: Any = "model.png",
    show_shapes: bool = False,
    show_layer_names: bool = True,
    rankdir: str = "TB",
    expand_nested: bool = False,
    dpi: int = 96,
) -> Any:
    """Draw `model_to_dot` in the format of the file's ending. In a notebook, the result shows the picture."""
    path = os.fspath(to_file)
    kind = os.path.splitext(path)[1][1:] or "png"
    model_to_dot(model, show_shapes, show_layer_names, rankdir, expand_nested, dpi).write(path, format=kind)
    display = sys.modules.get("IPython.display")
    return display.Image(filename=path) if display and kind in ("png", "jpg", "jpeg", "gif") else None
