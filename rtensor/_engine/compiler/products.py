"""Matrix products as views, for a device to multiply."""

from __future__ import annotations

import functools

import numpy as np

from rtensor._engine.compiler.program import Program
from rtensor._engine.core.static import Array
from rtensor._engine.passes.graph import Node
from rtensor._engine.passes.views import View, Views


def offsets_along(view: View, start: int, stop: int) -> Array:
    """Of each index along the axes from `start` to `stop`, in order."""
    axes = zip(view.dims[start:stop], view.strides[start:stop], strict=True)
    steps = (np.arange(size) * stride for size, stride in axes)
    return functools.reduce(np.add.outer, steps, np.zeros(1, np.int64)).ravel()


def write_matrix_product(program: Program, node: Node, views: Views) -> None:
    result = View.of(node.outputs[0])
    batch = result.dims[:-2]
    operands = []
    for value, is_flipped in zip(node.inputs, node.settings.values(), strict=True):
        view = views[value].broadcast_to(batch + views[value].dims[-2:])
        operands.append(view.with_axes([*range(len(batch)), -1, -2]) if is_flipped else view)
    program.multiply(result, operands[0], operands[1], batch_axes=len(batch))
