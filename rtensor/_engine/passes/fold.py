"""Constant folding."""

from collections import Counter
from itertools import chain

from rtensor._engine.core.inference import SMALL, infer_values
from rtensor._engine.core.static import Static
from rtensor._engine.passes.graph import PlanGraph


def fold_constants(graph: PlanGraph) -> None:
    """Compute once what depends on constants alone, such as the transpose of a data set held in `tf.constant`.

    Small values are known from the start. A result that is larger than its inputs is left to the run: a block of
    zeros is cheaper to make, or to fuse, than to keep.
    """
    readers = Counter(chain(graph.exits(), chain.from_iterable(node.inputs for node in graph.nodes)))
    for node in graph.nodes:
        if node.inputs and not node.inputs[0].is_constant:
            continue
        arrays = [value.static.value for value in node.inputs if value.static.value is not None]
        if not node.is_checked or len(arrays) < len(node.inputs) or all(value.is_constant for value in node.outputs):
            continue
        shapes, dtypes = [value.dims for value in node.outputs], [value.dtype for value in node.outputs]
        limit = max(SMALL, sum(array.size for array in arrays))
        known = infer_values(node.definition, [x.static for x in node.inputs], node.settings, shapes, dtypes, limit)
        if not known or any(static.value is None for static in known):
            continue
        for value, static in zip(node.outputs, known, strict=True):
            value.describe(static)
            value.node = None  # no pass may look behind it, for those inputs may be gone
        for value in node.inputs:
            readers[value] -= 1
            if not readers[value]:
                value.describe(Static(value.dims))  # let go of it, so that a long chain holds one array at a time
