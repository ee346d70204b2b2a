"""Elementwise work that a product or a convolution does on each tile of its result, before that leaves the cache.

Biases, activations, residual sums and frozen normalisations then need no pass over memory, and no stage, of their own.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import TypeAlias

from rtensor._engine.compiler.fuse import Group
from rtensor._engine.compiler.ir import Register
from rtensor._engine.compiler.kernel import Kernel
from rtensor._engine.compiler.loops import Step, calls_library, evaluate
from rtensor._engine.compiler.schedule import Loop, Stage, nodes_of
from rtensor._engine.passes.graph import Node, Value
from rtensor._engine.passes.views import View

_PRODUCTS = ("MatMul", "BatchMatMulV2", "Conv2D", "Conv2DBackpropInput")
#: A smaller result stays in cache anyway, and its product shares one kernel with all others.
_FEWEST_BYTES = 256 * 1024
#: A longer loop is bound by its arithmetic.
_MOST_NODES = 12

#: It takes a vector of the product, with its offset and its first column, and stores the loop's results for it.
Finish: TypeAlias = Callable[[Register, Register, Register], None]


class Epilogue:
    """A loop that is the only reader of a product. The product is stored in `place`, which the loop writes over."""

    def __init__(self, node: Node, loop: Loop, group: Group) -> None:
        self.node, self.loop, self.product = node, loop, node.outputs[0]
        self._step, self._readers = Step(loop, group.readers), group.readers[self.product]
        self.place = next((x.source for x in self._step.writes if x.dtype is self.product.dtype), None)
        #: Whether a kernel has taken the work. If none does, the loop runs as any other.
        self.is_taken = False

    @property
    def is_possible(self) -> bool:
        whole = View.of(self.product)
        own = [view for view in self._step.reads if view.source is self.product]
        return (
            self.place is not None
            and whole.size * whole.dtype.size >= _FEWEST_BYTES
            and set(nodes_of([self.loop])).issuperset(self._readers)
            and all(view.is_whole for view in own)
            and all(view.is_whole or _follows_columns(view, whole.dims[-1]) for view in self._step.reads)
        )

    def fits(self, result: View) -> bool:
        """Whether a kernel that writes this view makes the whole product, by its own columns."""
        return result.source is self.product and result.is_whole and result.dims[-1] == View.of(self.product).dims[-1]

    def open(self, kernel: Kernel) -> Finish:
        """Take the work."""
        self.is_taken = True
        reads = {view: kernel.input(view) for view in self._step.reads if view.source is not self.product}
        writes = {view.source: kernel.output(view) for view in self._step.writes}

        def finish(sums: Register, offset: Register, column: Register) -> None:
            items: dict[Value | View, Register] = {self.product: sums}
            for view, start in reads.items():
                items[view] = (
                    (start + (offset if view.is_whole else column)).load(sums.lanes) if view.strides[-1] else start[0]
                )
            for member in self.loop:
                items.update(evaluate(member.node, [items[x if x in reads else x.source] for x in member.operands]))
            for value, pointer in writes.items():
                (pointer + offset).store(items[value].spread(sums.lanes))

        return finish


def _follows_columns(view: View, columns: int) -> bool:
    """Whether it is one number, or one for each column."""
    return not any(view.strides[:-1]) and (not view.strides[-1] or (view.dims[-1], view.strides[-1]) == (columns, 1))


def _is_plain(loop: Loop) -> bool:
    return len(loop) <= _MOST_NODES and not any(x.reduces or x.lookup or calls_library(x.node) for x in loop)


def with_epilogues(stages: Sequence[Stage], group: Group, called: Collection[Node]) -> list[Stage | Epilogue]:
    """A loop becomes one with the last product that it reads, which waits until the loop's other operands are ready."""
    merged: dict[int, Stage | Epilogue] = dict(enumerate(stages))
    products = {x: n for n, x in enumerate(stages) if isinstance(x, Node) and x.type in _PRODUCTS and x not in called}
    for number, stage in enumerate(stages if products else ()):
        if isinstance(stage, Node) or len(stage) > 1 or stage[0][0].node in group.commits:
            continue
        [loop] = stage
        read = [node for member in loop for view in member.operands if (node := view.source.node) and node in products]
        if read and _is_plain(loop):
            epilogue = Epilogue(max(read, key=products.__getitem__), loop, group)
            if epilogue.is_possible:
                merged[number] = epilogue
                del merged[products[epilogue.node]]
    return list(merged.values())
