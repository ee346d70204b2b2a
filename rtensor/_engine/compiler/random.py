"""Random numbers: a Philox block in each lane or thread. Uniform ones have the same bits as on NumPy."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable

import numpy as np

from rtensor._engine.compiler import scalars
from rtensor._engine.compiler.copies import copy, map_elements
from rtensor._engine.compiler.ir import Register, interleave, join
from rtensor._engine.compiler.kernel import Kernel
from rtensor._engine.compiler.nests import Nest
from rtensor._engine.compiler.program import Program, temporary
from rtensor._engine.core import dtypes
from rtensor._engine.core.dtypes import DType
from rtensor._engine.ops.philox import KEY_STEPS, MULTIPLIERS
from rtensor._engine.ops.sampling import RESERVED
from rtensor._engine.passes.graph import Node
from rtensor._engine.passes.views import View, Views

#: For so few blocks, vectors would save less than they cost to compile.
_FEW_BLOCKS = 64


def _halves(x: Register) -> tuple[Register, Register]:
    return scalars.cast(x, dtypes.uint32), scalars.cast(x >> 32, dtypes.uint32)


def _philox(key: Register, stream: Register, positions: Register) -> list[Register]:
    (a, b), (c, d), (key0, key1) = _halves(positions), _halves(stream), _halves(key)
    for step0, step1 in KEY_STEPS.tolist():
        low0, high0 = _halves(scalars.cast(a, dtypes.uint64) * MULTIPLIERS[0])
        low1, high1 = _halves(scalars.cast(c, dtypes.uint64) * MULTIPLIERS[1])
        a, b, c, d = high1 ^ b ^ (key0 + step0), low1, high0 ^ d ^ (key1 + step1), low0
    return [a, b, c, d]


def _uniform(words: list[Register], dtype: DType) -> list[Register]:
    if dtype is dtypes.float64:
        wide = [scalars.cast(word, dtypes.uint64) for word in words]
        words = [wide[0] << 32 | wide[1], wide[2] << 32 | wide[3]]
    one = words[0].code.constant(1, dtype).convert("bitcast", words[0].dtype)
    return [(word & (1 << np.finfo(dtype._numpy).nmant) - 1 | one).convert("bitcast", dtype) - 1 for word in words]


def _normal(words: list[Register], dtype: DType) -> list[Register]:
    uniform, numbers = _uniform(words, dtype), []
    for first, second in zip(uniform[::2], uniform[1::2], strict=True):
        radius = scalars.sqrt(-2 * scalars.log(scalars.maximum(first, 1e-7)))
        angle = scalars.cast(scalars.cast(second, dtypes.float64) * (2 * math.pi), dtype)
        numbers += [scalars.sin(angle) * radius, scalars.cos(angle) * radius]
    return numbers


def _draw(mapping: Callable[..., list[Register]], program: Program, node: Node, views: Views) -> None:
    state, (following, sample) = views[node.inputs[0]], map(View.of, node.outputs)
    dtype, per_block = sample.dtype, 16 // sample.dtype.size
    blocks = math.ceil(sample.size / per_block)
    numbers = temporary(dtype, blocks * per_block) if sample.size % per_block else sample
    firsts = View(numbers.source, (blocks,), (per_block,))

    def draw(nest: Nest) -> None:
        kernel = nest.kernel
        key, stream, start = map(kernel.input(state).__getitem__, range(3))
        offsets = nest.position + join([kernel.index(lane) for lane in range(nest.lanes)])
        items = mapping(_philox(key, stream, start + scalars.cast(offsets, dtypes.uint64)), dtype)
        for place, item in enumerate(items if nest.lanes == 1 else [interleave(items)]):
            nest.pointer(firsts)[place] = item

    map_elements(program, firsts, [], draw, work=100, lanes=int(blocks <= _FEW_BLOCKS))
    if numbers is not sample:
        copy(program, View.of(sample.source, (sample.size,)), numbers.part(slice(sample.size)))
    kernel = Kernel()
    old, new = kernel.input(state), kernel.output(following)
    new[0], new[1], new[2] = old[0], old[1], old[2] + scalars.cast(kernel.number(RESERVED * sample.size), dtypes.uint64)
    program.add_stage([kernel])


write_uniform, write_normal = functools.partial(_draw, _uniform), functools.partial(_draw, _normal)
