"""Which values of a loop's next state can be made in the memory of the last, so that no turn has to copy them."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from rtensor._engine.compiler.cpu.row_blocks import Phase
from rtensor._engine.compiler.fuse import Group
from rtensor._engine.compiler.loop_products import ADD_PRODUCT
from rtensor._engine.compiler.schedule import Member
from rtensor._engine.passes.graph import Node, Value
from rtensor._engine.passes.views import View

#: Like fused loops, these keep no hold on the memory of an input, and write their result to memory of its own.
_PLAIN_WRITERS = ("ConcatV2", "HandleStore", "MatMul", "AddProduct")


class TurnOrder:
    """When each node of a turn runs. `reads_by_rows` tells of a node and a value in a phase that goes by rows."""

    def __init__(
        self, body: Group, phases: Sequence[Phase], reads_by_rows: Callable[[Node, Value], bool] | None
    ) -> None:
        self._body, self._reads_by_rows = body, reads_by_rows
        self._members: dict[Node | None, Member] = {}
        #: For each plain node: the stage of the program, and its kernel among those of that stage.
        self._times: dict[Node | None, tuple[int, int]] = {}
        stage_number = kernel_number = 0
        for phase in phases:
            stage_number += 1
            for stage in phase.stages:
                stage_number += not phase.is_by_rows
                if isinstance(stage, Node):
                    kernels = [[stage]] if stage.type in _PLAIN_WRITERS else []
                else:
                    self._members.update((member.node, member) for loop in stage for member in loop)
                    kernels = [[member.node for member in loop] for loop in stage]
                for nodes in kernels:
                    kernel_number += 1
                    self._times.update(dict.fromkeys(nodes, (stage_number, kernel_number)))

    def can_overwrite(self, feed: Value, result: View) -> bool:
        maker, readers = result.source.node, self._body.readers
        if maker is None or maker not in self._times or not result.is_whole or readers[result.source].count(None) > 1:
            return False
        return all(reader and self._is_done(reader, feed, maker) for reader in readers[feed])

    def _is_done(self, reader: Node, feed: Value, maker: Node) -> bool:
        """Whether `reader` has read each element of `feed` by the time that `maker` writes the one in its place."""
        if reader not in self._times:
            return False
        read, written = self._times[reader], self._times[maker]
        if read == written and reader in self._members:  # a step of a loop loads before it stores, but for its sums
            member = self._members[reader]
            is_whole = all(view.is_whole for view in member.operands if view.source is feed)
            return is_whole and not (member.lookup or member.sums_segments or self._members[maker].reduces)
        if read == written:
            return maker.definition is ADD_PRODUCT and feed not in map(self._body.views.source, maker.inputs[:2])
        if read[0] == written[0]:
            return read < written and bool(self._reads_by_rows and self._reads_by_rows(reader, feed))
        return read < written
