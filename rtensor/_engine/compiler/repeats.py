"""Telling when a stage repeats an earlier one on other arrays, as those of unrolled steps and equal layers do.

Writing a kernel's text takes far longer than giving a written one new arguments.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from rtensor._engine.compiler.fuse import Readers
from rtensor._engine.compiler.schedule import Loop, Member
from rtensor._engine.core.inference import SMALL
from rtensor._engine.passes.graph import Node, Value
from rtensor._engine.passes.views import View, Views


class Copy:
    """The pattern of a copy between two arrays, of which a stack has one for each of its parts."""

    def __init__(self, target: View, source: View) -> None:
        self.starts = {target.source: target.offset, source.source: source.offset}
        self.key: Hashable = target.dtype, target.dims, target.strides, source.strides


class Pattern:
    """All that decides the kernels of a stage, as a `key` in which the arrays are only numbers.

    Views are placed from the first one of their array, so that a stage on the next row of an array is a repeat too.
    """

    def __init__(
        self, stage: Node | list[Loop], views: Views, readers: Readers, epilogue: Sequence[Member] = ()
    ) -> None:
        self._views, self._numbers = views, dict[Value, int]()
        #: For each array, in order of appearance, the offset of its first view.
        self.starts: dict[Value, int] = {}
        if isinstance(stage, Node):
            values = *stage.inputs, *map(views.source, stage.inputs)  # a writer may look at any constant
            parts: Hashable = self._op(stage), *map(_contents, values), self._loop([x.node for x in epilogue], readers)
        else:
            parts = tuple(self._loop([member.node for member in loop], readers) for loop in stage)
        self.key = parts, *((value.dtype._enum, value.dims, value.is_constant) for value in self.starts)

    def _view(self, value: Value) -> Hashable:
        source, dims, strides, offset = self._views[value]
        start = self.starts.setdefault(source, offset)
        return self._numbers.setdefault(source, len(self._numbers)), dims, strides, offset - start

    def _op(self, node: Node) -> Hashable:
        return node.definition, node.op.type, *node.settings.items(), *map(self._view, node.inputs + node.outputs)

    def _loop(self, nodes: list[Node], readers: Readers) -> Hashable:
        inside = set(nodes)
        return tuple(
            (self._op(node), *_settings_among_inputs(node), *(inside.issuperset(readers[y]) for y in node.outputs))
            for node in nodes
        )


def _settings_among_inputs(node: Node) -> list[Hashable]:
    slots = node.definition.slots(len(node.inputs))
    return [_contents(value) for slot, value in zip(slots, node.inputs, strict=True) if slot.decides_shape]


def _contents(value: Value) -> Hashable:
    array = value.static.value
    return None if array is None else value if array.size > SMALL or array.dtype.hasobject else array.tobytes()
