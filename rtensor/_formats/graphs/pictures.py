"""A graph as an SVG picture, which notebooks show."""

from html import escape

from rtensor._engine.core.graph import Graph
from rtensor._formats.graphs.layout import BOX_HEIGHT, COLOURS, Arrow, Box, lay_out

_PIXELS = 7.5  # per character width
_ARROWHEAD = (
    '<marker id="rtensor-tip" refX="6" refY="3" markerWidth="6" markerHeight="6" orient="auto">'
    '<path d="M0,0 L6,3 L0,6 z" fill="#777"/></marker>'
)


def svg(graph: Graph) -> str:
    layout = lay_out(graph.get_operations())
    width, height = max(layout.width, len(layout.note) + 2), layout.height + 3 * bool(layout.note)
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:.1f} {height:.1f}" width="{width * _PIXELS:.0f}" '
        'style="max-width:100%;background:white" font-family="monospace" font-size="1.6" text-anchor="middle">',
        _ARROWHEAD,
        *map(_arrow, layout.arrows),
        *map(_box, layout.boxes),
        f'<text x="{width / 2:.1f}" y="{height - 1.5:.1f}">{layout.note}</text>' if layout.note else "",
        "</svg>",
    ])  # fmt: skip


def _arrow(arrow: Arrow) -> str:
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in arrow.points)
    dashes = ' stroke-dasharray="0.5"' * arrow.is_control
    style = f'fill="none" stroke="#777" stroke-width="0.15" marker-end="url(#rtensor-tip)"{dashes}'
    return f'<polyline points="{points}" {style}/>'


def _box(box: Box) -> str:
    return (
        f'<rect x="{box.x - box.width / 2:.1f}" y="{box.y - BOX_HEIGHT / 2:.1f}" width="{box.width}" '
        f'height="{BOX_HEIGHT}" fill="{COLOURS[box.kind]}" stroke="#555" stroke-width="0.12"/>'
        f'<text x="{box.x:.1f}" y="{box.y + 0.55:.1f}">{escape(box.label)}</text>'
    )
