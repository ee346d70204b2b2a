"""The picture of a graph, as the columns that R's graphics take."""

from typing import Any

from rtensor._engine.core.graph import Graph
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.tensor import TensorLike
from rtensor._engine.passes.lower import needed_ops
from rtensor._engine.runtime.session import Session
from rtensor._formats.graphs.layout import BOX_HEIGHT, COLOURS, lay_out


def picture(subject: Any, depth: int) -> dict[str, Any]:
    layout = lay_out(_ops(subject), depth)
    if not layout.boxes:
        raise ValueError("The graph is empty, so there is nothing to draw.")
    boxes = {name: [getattr(box, name) for box in layout.boxes] for name in ("label", "kind", "x", "y", "width")}
    return layout._asdict() | {
        "boxes": boxes | {"height": BOX_HEIGHT, "colour": [COLOURS[box.kind] for box in layout.boxes]},
        "arrows": [
            {"x": [x for x, _ in points], "y": [y for _, y in points], "is_control": is_control}
            for points, is_control in layout.arrows
        ],
    }


def _ops(subject: Any) -> list[Operation]:
    if isinstance(subject, Session):
        subject = subject.graph
    if isinstance(subject, Graph):
        return subject.get_operations()
    if isinstance(subject, TensorLike | Operation):
        return needed_ops([subject.graph.as_graph_element(subject)], ())
    raise TypeError(f"plot() draws a graph, a session, a tensor or an op, and not a {type(subject).__name__}.")
