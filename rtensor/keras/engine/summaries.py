"""The table that `Model.summary` prints."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from rtensor._engine.core import nest
from rtensor.keras.engine.tracking import distinct

_HEADINGS = ["Layer (type)", "Output Shape", "Param #", "Connected to"]


def count_params(weights: Iterable[Any]) -> int:
    """The number of scalars in these variables. One that is listed twice counts once."""
    return sum(variable.shape.num_elements() or 0 for variable in distinct(weights))


def _is_a_chain(model: Any) -> bool:
    if type(model).__name__ == "Sequential" or not model._is_graph_network:
        return True
    nodes = model._topology.nodes
    has_joins = any(len(nest.flatten(node.inbound_layers)) > 1 for node in nodes)
    return not has_joins and len(nodes) == len(model._nodes_by_depth) == len({node.outbound_layer for node in nodes})


def _line(cells: Sequence[Any], ends: Sequence[int]) -> str:
    """A cell that is too long is cut, with a space left before the next."""
    line = ""
    for cell, end in zip(cells, ends, strict=False):
        line = f"{line and line[:-1] + ' '}{cell}"[:end].ljust(end)
    return line


def _rows(model: Any, layer: Any, shows_sources: bool) -> list[list[Any]]:
    cells = [f"{layer.name} ({type(layer).__name__})", getattr(layer, "output_shape", "multiple"), layer.count_params()]
    if not shows_sources:
        return [cells]
    nodes = [node for node in layer._inbound_nodes if node in model._topology.depths]
    sources = [f"{maker.name}[{call}][{index}]" for node in nodes for maker, call, index, _ in node.iterate_inbound()]
    return [[*cells, "".join(sources[:1])], *(["", "", "", source] for source in sources[1:])]


def print_summary(model: Any, line_length: int | None = None, positions: Any = None, print_fn: Any = None) -> None:
    """Pass each line of the table to `print_fn`."""
    is_chain, show = _is_a_chain(model), print_fn or print
    width = int(line_length or (65 if is_chain else 98))
    ends = positions or ([0.45, 0.85, 1.0] if is_chain else [0.33, 0.55, 0.67, 1.0])
    ends = [int(width * end if ends[-1] <= 1 else end) for end in ends]
    lines = [f'Model: "{model.name}"', "_" * width, _line(_HEADINGS[: 3 if is_chain else 4], ends), "=" * width]
    for layer in (layers := model.layers):
        lines += [_line(row, ends) for row in _rows(model, layer, not is_chain)]
        lines.append(("=" if layer is layers[-1] else "_") * width)
    trained = count_params(getattr(model, "_collected_trainable_weights", model.trainable_weights))
    fixed = count_params(model.non_trainable_weights)
    lines += [f"Total params: {trained + fixed:,}", f"Trainable params: {trained:,}"]
    for line in (*lines, f"Non-trainable params: {fixed:,}", "_" * width):
        show(line)
