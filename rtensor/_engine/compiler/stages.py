"""The stages of a group: which nodes can be among them, and which memory the values of branches and loops use.

A body's stages are inlined in the group around it, and its feeds share the memory of the node's inputs. Each value of
a loop's state has one place in memory. A list that has no later reader is written in place.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from functools import partial

from rtensor._engine.compiler import buffers, copies
from rtensor._engine.compiler.cpu import panels
from rtensor._engine.compiler.cpu.product_kernel import Product
from rtensor._engine.compiler.cpu.row_blocks import Phase, RowBlocks, share_rows
from rtensor._engine.compiler.epilogues import Epilogue, with_epilogues
from rtensor._engine.compiler.fuse import Group, whole_group
from rtensor._engine.compiler.ir import NotCompilable
from rtensor._engine.compiler.loops import Step, calls_library
from rtensor._engine.compiler.program import Program
from rtensor._engine.compiler.repeats import Pattern
from rtensor._engine.compiler.scatters import TO_TENSORS
from rtensor._engine.compiler.schedule import Loop, Member, Stage, is_loop_work, nodes_of, schedule
from rtensor._engine.compiler.state_updates import TurnOrder
from rtensor._engine.compiler.transfers import UPLOAD
from rtensor._engine.compiler.writers import WRITERS, writer_for
from rtensor._engine.core import dtypes
from rtensor._engine.core.dims import element_count
from rtensor._engine.passes.graph import Node, Value
from rtensor._engine.passes.views import View, Views, data_inputs, has_elements


def obstacle(kind: type[Program], node: Node, is_in_loop: bool = False) -> str | None:
    """Why the node cannot be in this kind of program, if it cannot."""
    if node.bodies:
        return _obstacle_in_bodies(kind, node, is_in_loop or node.is_loop)
    if is_in_loop and not kind.is_gpu and _can_be_called(node):
        return None
    writer = writer_for(kind, node)
    if not (writer or is_loop_work(node)):
        return "there is no compiled code for this op"
    if not has_elements(node):
        return "a shape is empty, or depends on data"
    allowed = writer.dtypes if writer else dtypes.COMPILED
    allowed = allowed & writer.gpu_dtypes if writer and kind.is_gpu else allowed
    others = [x for x in data_inputs(node) if x.dtype not in dtypes.COMPILED]
    if others := others + [y for y in node.outputs if y.dtype not in allowed]:
        return f"there is no compiled code for {others[0].dtype.name}"
    if writer and not (kind.is_gpu or writer.is_quicker(node)):
        return "NumPy is quicker at this size"
    try:
        if is_loop_work(node) and (node.definition.reduction or calls_library(node)):  # others suit any loop
            kind.check_member(Member.of(node, Views(())))
    except NotCompilable as reason:
        return str(reason)
    return None


def _can_be_called(node: Node) -> bool:
    """Whether compiled code can call the node's NumPy kernel. If the group declines later, the kernel runs again."""
    definition = node.definition
    if definition.kernel is None or definition.writes or (definition.has_effects and not definition.is_repeatable):
        return False
    return all(
        x.is_constant or (x.dtype in dtypes.COMPILED and element_count(x.dims)) for x in node.inputs + node.outputs
    )


def _obstacle_in_bodies(kind: type[Program], node: Node, is_in_loop: bool) -> str | None:
    for body in node.bodies:
        for inner in whole_group(body).nodes:
            if reason := obstacle(kind, inner, is_in_loop):
                return f"{inner.op.name}: {reason}"
    ends = [*node.inputs, *node.outputs, *(x for body in node.bodies for x in (*body.feeds, *body.results) if x)]
    if other := next((x.dtype for x in ends if x.dtype not in dtypes.COMPILED), None):
        return "a list has no fixed size" if other is dtypes.variant else f"there is no compiled code for {other.name}"
    selectors = [node.inputs[0], *filter(None, node.bodies[0].results[:1] if node.is_loop else ())]
    if not all(element_count(x.dims) for x in ends) or any(element_count(x.dims) != 1 for x in selectors):
        return "a shape is empty, or depends on data"
    return None


class Stages:
    """Adds a group to a program. It may write over the values that the group makes, and over the feeds in `given`.

    Only a body is given any, and only a body can have nodes without code.
    """

    def __init__(self, program: Program, group: Group, given: Collection[Value] | None = None) -> None:
        self._called, given = {} if given is None else _without_code(program, group), given or ()
        self._program, self._group, self._views = program, group, group.views
        self._owned = {
            *given,
            *(value for node in group.nodes if node.definition is not UPLOAD for value in node.outputs),
        }
        self._nodes: set[Node | None] = set(group.nodes)
        self._done: set[Node | None] = set()
        self._packed: dict[Node, Product] = {}

    def add_all(self) -> None:
        stages = self._schedule()
        for stage in stages if self._program.is_gpu else with_epilogues(stages, self._group, self._called):
            self._add_with_epilogue(stage) if isinstance(stage, Epilogue) else self._add(stage)

    def _add_with_epilogue(self, epilogue: Epilogue) -> None:
        program, node, readers = self._program, epilogue.node, self._group.readers

        def add_stages() -> None:
            program.epilogue = epilogue
            WRITERS[node.type].write(program, node, self._views)
            program.epilogue = None
            if not epilogue.is_taken:
                program.add_loops([epilogue.loop], readers)

        assert epilogue.place is not None
        program.share(epilogue.product, epilogue.place)
        program.nodes = [node, *nodes_of([epilogue.loop])]
        self._done.update(program.nodes)
        program.add_like_earlier(partial(Pattern, node, self._views, readers, epilogue.loop), add_stages)

    def _schedule(self) -> list[Stage]:
        return schedule(self._group, self._called, fuses_indexing=not self._program.is_gpu)

    def _add(self, stage: Stage) -> None:
        program = self._program
        program.nodes = nodes_of(stage)
        if not (isinstance(stage, Node) or program.is_gpu):
            self._write_over_operands(stage)
        self._done.update(program.nodes)
        pattern = partial(Pattern, stage, self._views, self._group.readers)
        if not isinstance(stage, Node):
            program.add_like_earlier(pattern, partial(program.add_loops, stage, self._group.readers))
        elif stage.bodies:
            self._add_loop(stage) if stage.is_loop else self._add_branches(stage)
        elif stage in self._called:
            program.add_call(stage, self._views, self._called[stage])
        elif stage in self._packed:
            panels.multiply_by_columns(program, self._packed[stage])
        else:
            self._start_from_first_input(stage)
            program.add_like_earlier(pattern, partial(WRITERS[stage.type].write, program, stage, self._views))

    def _start_from_first_input(self, node: Node) -> None:
        if _changes_first_input(node) and node.outputs[0] not in self._group.overwritten:
            program, nodes = self._program, self._program.nodes
            if node.outputs[0] in self._group.copied_for_timing and not program.is_gpu:
                program.nodes = ()
            self._reuse_or_copy(node.outputs[0], node.inputs[0], self._dead_after(node))
            program.nodes = nodes

    def _add_turn(self, state: Sequence[Value], results: Sequence[View]) -> None:
        """Add the body of a loop. Where it can, that makes the next state in the memory of the old."""
        program, stages = self._program, self._schedule()
        shares = None if self._called else share_rows(list(self._packed.values()), program.threads)
        blocks = shares and RowBlocks(self._group, stages, self._packed, rows=shares[0])
        phases = blocks.phases if blocks else [Phase(stages, is_by_rows=False)]
        order = TurnOrder(self._group, phases, blocks.reads_by_rows if blocks else None)
        for feed, result in zip(state, results, strict=True):
            has_other_readers = set(self._group.readers[feed]) != {result.source.node}
            if order.can_overwrite(feed, result) and not (program.is_gpu and has_other_readers):
                program.share(result.source, feed)
        for phase in phases:
            if shares and phase.is_by_rows:
                self._add_by_rows(phase.stages, *shares[1])
            else:
                for stage in phase.stages:
                    self._add(stage)

    def _add_by_rows(self, stages: Sequence[Stage], rows_per_task: int, tasks: int) -> None:
        program = self._program
        program.nodes = [node for stage in stages for node in nodes_of(stage)]
        for stage in stages:
            self._done.update(nodes_of(stage))
            if isinstance(stage, Node):
                self._start_from_first_input(stage)
        with program.by_rows(rows_per_task, tasks):
            for stage in stages:
                if not isinstance(stage, Node):
                    program.add_loops(stage, self._group.readers)
                elif stage in self._packed:
                    panels.multiply(program, self._packed[stage], rows_per_task)
                else:
                    WRITERS[stage.type].write(program, stage, self._views)

    def _write_over_operands(self, stage: list[Loop]) -> None:
        """Give what a loop stores the memory of an operand that it reads for the last time: that is still in cache.

        Both must be the group's own, and the stage must read the operand only element by element.
        """
        program, readers = self._program, self._group.readers
        out_of_order = {view.source for loop in stage for x in loop for view in x.operands if not view.is_whole}
        out_of_order.update(x.lookup.first.source for loop in stage for x in loop if x.lookup)
        out_of_order.update(x.operands[1].source for loop in stage for x in loop if x.sums_segments)  # read twice
        for loop in stage:
            self._done.update(member.node for member in loop)
            step = Step(loop, readers)
            dead = [
                source
                for source in dict.fromkeys(view.source for view in step.reads)
                if source not in out_of_order and self._is_scratch(source) and self._done.issuperset(readers[source])
            ]
            for new in (view.source for view in step.writes if view.dims):
                old = next((value for value in dead if value.dtype is new.dtype), None)
                if old and program.home(new) is new and self._is_scratch(new):
                    program.share(new, old)
                    dead.remove(old)

    def _is_scratch(self, value: Value) -> bool:
        """Whether the value and its memory are for this group's nodes alone."""
        home = self._program.home(value)
        is_made_here = home.node in self._nodes and not (home.is_constant or value.is_constant)
        return is_made_here and self._nodes.issuperset(self._group.readers[value])

    def _dead_after(self, node: Node) -> set[Value]:
        """The inputs whose memory the node may take over, because nothing else will read it."""
        uses = Counter(map(self._views.source, node.inputs))
        return {
            value
            for value in node.inputs
            if (source := self._views.source(value)) in self._owned and not source.is_constant and uses[source] == 1
            if self._done.issuperset(self._group.readers[source]) and self._views[value].is_whole
        }

    def _reuse_or_copy(self, new: Value, old: Value, dead: set[Value]) -> None:
        if old in dead:
            self._program.share(new, self._views.source(old))
        else:
            copies.copy(self._program, View.of(new), self._views[old])

    def _as_whole_arrays(self, values: Sequence[Value]) -> list[Value]:
        """The values, copied where they are views, since a body's feeds are whole arrays."""
        views = map(self._views.__getitem__, values)
        return [(view if view.is_whole else copies.dense_copy(self._program, view)).source for view in views]

    def _copy_all(self, targets: Sequence[View], results: Sequence[View | None]) -> None:
        """Copy each result to its target as if all at once: a result may be stored in the target of another."""
        program = self._program
        taken = {program.home(target.source) for target in targets}
        moves = [
            (target, copies.dense_copy(program, result) if program.home(result.source) in taken else result)
            for target, result in zip(targets, results, strict=True)
            if result and not (result.is_whole and program.home(result.source) is program.home(target.source))
        ]
        for target, result in moves:
            copies.copy(program, target, result)

    def _add_branches(self, node: Node) -> None:
        program, captured, dead = self._program, node.inputs[1:], self._dead_after(node)
        sources, reused = self._as_whole_arrays(captured), set()
        for number, output in enumerate(node.outputs):
            index = _origin_among_inputs(node, number)
            if index is not None and captured[index] in dead and index not in reused and not output.is_constant:
                reused.add(index)
                program.share(output, sources[index])
        for body in program.branches(self._views[node.inputs[0]], node.bodies):
            for feed, source in zip(body.feeds, sources, strict=True):
                program.share(feed, source)
            group = whole_group(body)
            Stages(program, group, [body.feeds[index] for index in reused]).add_all()
            program.nodes = [node]
            self._copy_all(list(map(View.of, node.outputs)), [group.views[x] if x else None for x in body.results])
        program.hold(node.outputs)

    def _add_loop(self, node: Node) -> None:
        program, [body], carried, dead = self._program, node.bodies, node.settings["carried"], self._dead_after(node)
        state, group = body.feeds[:carried], whole_group(body)
        for feed, initial, output in zip(state, node.inputs[1:], node.outputs, strict=False):
            self._reuse_or_copy(feed, initial, dead)
            if not output.is_constant:
                program.share(output, feed)
        for feed, source in zip(body.feeds[carried:], self._as_whole_arrays(node.inputs[1 + carried :]), strict=True):
            program.share(feed, source)
        go, *results = (group.views[value] for value in body.results if value)
        turn = Stages(program, group, state)
        if not program.is_gpu:
            compiled = [inner for inner in group.nodes if inner not in turn._called]
            turn._packed = panels.pack_invariants(program, compiled, group.views, set(body.feeds[carried:]))
        with program.loop(self._views[node.inputs[0]], node.settings["turns"]) as repeat_if:
            if turn._called or not program.add_small_loop(group, state, [go, *results]):
                turn._add_turn(state, results)
                program.nodes = [node]
                if program.home(go.source) in map(program.home, state):
                    go = copies.dense_copy(program, go)
                self._copy_all(list(map(View.of, state)), results)
                repeat_if(go)
            program.hold(state)


def _without_code(program: Program, group: Group) -> dict[Node, str]:
    """The nodes whose NumPy kernels the program has to call, each with the reason."""
    reasons = {node: obstacle(type(program), node) for node in group.nodes if not node.bodies}
    return {node: reason for node, reason in reasons.items() if reason}


def _changes_first_input(node: Node) -> bool:
    """Whether the node's writer expects its output to hold its first input already."""
    return node.definition is buffers.WRITE or node.definition.writes or node.type in TO_TENSORS


def _origin_among_inputs(node: Node, output: int) -> int | None:
    """The captured value that some branch hands on as this output, after writing items to it."""
    for body in node.bodies:
        value = body.results[output]
        while value and (maker := value.node):
            number = maker.outputs.index(value)
            index = number if maker.is_loop else _origin_among_inputs(maker, number)
            if maker.definition is buffers.WRITE:
                value = maker.inputs[0]
            else:
                value = None if index is None else maker.inputs[1 + index]
        if value in body.feeds:
            return body.feeds.index(value)
    return None
