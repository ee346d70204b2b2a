"""Where the boxes and arrows go in a picture of a graph.

A name scope is one box. Data flows downwards, through rows of boxes, each near those that it is joined to. Lengths
are in character widths.
"""

from __future__ import annotations

import itertools
import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from rtensor._engine.core.operation import Operation

MOST_BOXES = 120
BOX_HEIGHT = 3.4
_ROW_PITCH, _GAP, _LONGEST_LABEL = 7.0, 2.0, 28
_SWEEPS = 4

Kind = Literal["input", "variable", "constant", "op", "scope"]
Point = tuple[float, float]

_KINDS: dict[str, Kind] = {
    "Placeholder": "input", "PlaceholderWithDefault": "input", "VariableV2": "variable", "Const": "constant",
}  # fmt: skip
COLOURS: dict[Kind, str] = {
    "input": "#cfe8cf", "variable": "#fde3b8", "constant": "#f0f0f0", "op": "#ffffff", "scope": "#d3e2f4",
}  # fmt: skip


@dataclass(eq=False)
class Box:
    """`x` and `y` are its centre. A box without a label is a place where an arrow passes through a row."""

    label: str = ""
    kind: Kind = "op"
    row: int = 0
    x: float = 0.0
    neighbours: list[Box] = field(default_factory=list, repr=False)

    @property
    def y(self) -> float:
        return _GAP + BOX_HEIGHT / 2 + self.row * _ROW_PITCH

    @property
    def width(self) -> float:
        return len(self.label) + 3.0 if self.label else 0.0


class Arrow(NamedTuple):
    points: list[Point]
    is_control: bool


class Layout(NamedTuple):
    boxes: list[Box]
    arrows: list[Arrow]
    width: float
    height: float
    #: Says how many boxes were left out, if any were.
    note: str


def lay_out(ops: Sequence[Operation], depth: int = 1) -> Layout:
    """The picture of these ops, which are in order of creation. Scopes that lie `depth` deep stay closed."""
    groups = _groups(ops, depth)
    shown = dict(itertools.islice(groups.items(), MOST_BOXES))
    boxes = {name: Box(_shortened(name), _kind(name, members)) for name, members in shown.items()}
    links = _links({op: boxes[name] for name, members in shown.items() for op in members})
    _choose_rows(list(boxes.values()), list(links))
    routes = {_route(source, target): is_control for (source, target), is_control in links.items()}
    everything = list(dict.fromkeys(itertools.chain(boxes.values(), *routes)))
    _spread(everything)
    return Layout(
        list(boxes.values()),
        [Arrow(_points(route), is_control) for route, is_control in routes.items()],
        width=max((box.x + box.width / 2 for box in everything), default=0.0) + _GAP,
        height=max((box.y + BOX_HEIGHT / 2 for box in everything), default=0.0) + _GAP,
        note=f"The first {len(shown)} of {len(groups)} boxes." if len(shown) < len(groups) else "",
    )


def _groups(ops: Sequence[Operation], depth: int) -> dict[str, list[Operation]]:
    """The ops of each box, in the order in which boxes are finished. A variable keeps its own ops at any depth."""
    variables = {op.name for op in ops if op.type == "VariableV2"}
    groups: dict[str, list[Operation]] = {}
    for op in ops:
        scopes = list(itertools.accumulate(op.name.split("/")[:depth], "{}/{}".format))
        name = next((scope for scope in scopes if scope in variables), scopes[-1])
        groups[name] = groups.pop(name, [])
        groups[name].append(op)
    return groups


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_LABEL else "..." + name[3 - _LONGEST_LABEL :]


def _kind(name: str, members: list[Operation]) -> Kind:
    return next((_KINDS.get(op.type, "op") for op in members if op.name == name), "scope")


def _links(box_of: dict[Operation, Box]) -> dict[tuple[Box, Box], bool]:
    """For each pair of joined boxes, the source first, whether they are joined by control dependencies alone."""
    links: dict[tuple[Box, Box], bool] = {}
    for op, target in box_of.items():
        sources = [(other, True) for other in op.control_inputs] + [(x.op, False) for x in op.inputs]
        for other, is_control in sources:
            if (source := box_of.get(other, target)) is not target:
                links[source, target] = is_control and links.get((source, target), True)
    return links


def _choose_rows(boxes: list[Box], links: list[tuple[Box, Box]]) -> None:
    """Each box goes below its sources. Closed scopes can form cycles, and then some arrows point upwards."""
    above: dict[Box, set[Box]] = {box: set() for box in boxes}
    below: dict[Box, set[Box]] = {box: set() for box in boxes}
    for source, target in links:
        below[source].add(target)
        above[target].add(source)
    placed: list[Box] = []
    waiting = dict.fromkeys(boxes)
    while waiting:
        box = next((box for box in waiting if above[box].isdisjoint(waiting)), next(iter(waiting)))
        del waiting[box]
        box.row = max((other.row + 1 for other in (above[box] | below[box]) - waiting.keys()), default=0)
        placed.append(box)
    for box in reversed(placed):
        if below[box] and not above[box]:  # an input sits just above its first use
            box.row = min(other.row for other in below[box]) - 1


def _route(source: Box, target: Box) -> tuple[Box, ...]:
    step = 1 if target.row > source.row else -1
    route = (source, *(Box(row=row) for row in range(source.row + step, target.row, step)), target)
    for first, second in itertools.pairwise(route):
        first.neighbours.append(second)
        second.neighbours.append(first)
    return route


def _spread(boxes: list[Box]) -> None:
    """Sweep down and up, moving each box towards its neighbours in the row before."""
    by_row = defaultdict(list)
    for box in boxes:
        by_row[box.row].append(box)
    rows = [by_row[row] for row in sorted(by_row)]
    for direction in (1, -1) * _SWEEPS + (1,):
        for row in rows[::direction]:
            wishes = {}
            for box in row:
                pulls = [other.x for other in box.neighbours if other.row == box.row - direction]
                wishes[box] = statistics.fmean(pulls or [box.x])
            _pack(sorted(row, key=wishes.__getitem__), wishes)
    left = min((box.x - box.width / 2 for box in boxes), default=0.0)
    for box in boxes:
        box.x += _GAP - left


def _pack(row: list[Box], wishes: dict[Box, float]) -> None:
    """As near to the wishes as is possible without overlap: runs of boxes that collide move as one."""
    gaps = (first.width / 2 + _GAP + second.width / 2 for first, second in itertools.pairwise(row))
    offsets = list(itertools.accumulate(gaps, initial=0.0))
    runs: list[tuple[float, int]] = []  # the mean shift of each run, and its length
    for box, offset in zip(row, offsets, strict=True):
        shift, count = wishes[box] - offset, 1
        while runs and runs[-1][0] >= shift:
            other, length = runs.pop()
            shift, count = (shift * count + other * length) / (count + length), count + length
        runs.append((shift, count))
    shifts = (shift for shift, count in runs for _ in range(count))
    for box, offset, shift in zip(row, offsets, shifts, strict=True):
        box.x = offset + shift


def _points(route: Sequence[Box]) -> list[Point]:
    half = BOX_HEIGHT / 2 if route[-1].row > route[0].row else -BOX_HEIGHT / 2
    return [(box.x, box.y + side) for box in route for side in (-half, half)][1:-1]
