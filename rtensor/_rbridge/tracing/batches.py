"""Grouping like steps that do not depend on each other, so that a loop over observations gives a few vector ops."""

from __future__ import annotations

import collections
from collections.abc import Hashable, Iterator

import numpy as np

from rtensor._rbridge.tracing.tape import Step, Tape

#: Fewer steps than this take more ops to join and part again than they save.
_SMALLEST_BATCH = 6
#: A step with more elements than this is worth its own ops.
_LARGEST_MEMBER = 1000


def batches(tape: Tape) -> Iterator[list[Step]]:
    """Every step once, after the steps that it reads.

    A step runs as late as it can, which collects the work that follows a recursion. It takes along the like steps that
    are as far from the parameters, which collects the work that feeds a recursion.
    """
    steps = tape.steps
    inputs = _inputs(tape)
    depths, heights = [0] * len(steps), [0] * len(steps)
    for i, sources in enumerate(inputs):
        depths[i] = 1 + max((depths[source] for source in sources), default=0)
    for i in reversed(range(len(steps))):
        for source in inputs[i]:
            heights[source] = max(heights[source], heights[i] + 1)

    kinds = list(map(_kind, steps))
    by_depth, by_height = collections.defaultdict(set), collections.defaultdict(set)
    for i, kind in enumerate(kinds):
        by_depth[kind, depths[i]].add(i)
        by_height[kind, heights[i]].add(i)

    done: set[int] = set()
    for i in sorted(range(len(steps)), key=lambda i: -heights[i]):
        if i in done:
            continue
        alike = by_height[kinds[i], heights[i]] | by_depth[kinds[i], depths[i]]
        members = sorted(other for other in alike if inputs[other] <= done)
        if len(members) < _SMALLEST_BATCH:
            members = [i]
        for member in members:
            by_depth[kinds[i], depths[member]].remove(member)
            by_height[kinds[i], heights[member]].remove(member)
        done.update(members)
        yield [steps[member] for member in members]


def _inputs(tape: Tape) -> list[set[int]]:
    """For each step, the positions of those that it reads."""
    makers = np.full(tape.id_count, -1)
    inputs = []
    for i, step in enumerate(tape.steps):
        read = (makers[operand.ids] for operand in step.operands)
        inputs.append({int(maker) for each in read for maker in (each if len(each) == 1 else np.unique(each))} - {-1})
        makers[step.ids] = i
    return inputs


def _kind(step: Step) -> Hashable:
    """What the steps of a batch have in common."""
    lengths = tuple(len(operand.ids) for operand in step.operands)
    if max(len(step.ids), *lengths) > _LARGEST_MEMBER or step.function in ("group_sums", "loop"):
        return step
    are_traced = tuple(bool(operand.ids.any()) for operand in step.operands)
    return step.function, step.settings, are_traced, None if step.is_elementwise else lengths
