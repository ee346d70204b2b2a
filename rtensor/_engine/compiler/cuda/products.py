"""Products on a GPU: cuBLAS for matrices, `tiles.cuh` for the windows of a convolution, and plain sums if tiny."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rtensor._engine.backend import cublas
from rtensor._engine.compiler.copies import dense_copy
from rtensor._engine.compiler.cuda.nests import LITTLE_WORK, call, coordinates, least
from rtensor._engine.compiler.cuda.reductions import add_reduction, combine_parts
from rtensor._engine.compiler.ir import Pointer, type_name
from rtensor._engine.compiler.kernel import Kernel
from rtensor._engine.compiler.loops import Reducer
from rtensor._engine.compiler.nests import merged_axes
from rtensor._engine.compiler.products import offsets_along
from rtensor._engine.compiler.program import temporary
from rtensor._engine.core import dtypes
from rtensor._engine.core.static import Array
from rtensor._engine.passes.views import View

if TYPE_CHECKING:
    from rtensor._engine.compiler.cuda.program import GpuProgram


def multiply(program: GpuProgram, result: View, left: View, right: View, batch_axes: int) -> None:
    first_depth = len(result.dims) - 1
    if 1 < math.prod(left.dims[first_depth:]) <= LITTLE_WORK // (2 * result.size):
        _by_sums(program, result, left, right, batch_axes)
        return
    cuts = [(batch_axes, first_depth), (batch_axes, first_depth), (batch_axes, len(right.dims) - 1)]
    views = [result, left, right]
    layouts = list(map(_layout, views, cuts))
    is_plain = len(left.dims) == len(right.dims) == len(result.dims) == batch_axes + 2
    if is_plain:  # a copy is cheap beside the product, as that of a convolution's windows would not be
        views = [view if layout else dense_copy(program, view) for view, layout in zip(views, layouts, strict=True)]
        layouts = list(map(_layout, views, cuts))
    sizes = [result.dims[:batch_axes], result.dims[batch_axes:-1], left.dims[first_depth:], result.dims[-1:]]
    if all(layouts):
        program.add_product(cublas.Product(result.dtype._numpy, *map(math.prod, sizes), *layouts), views)  # type: ignore[arg-type]
    else:
        for index in np.ndindex(*sizes[0]):
            _by_tiles(program, *(view.part((*index, ...)) for view in views))


def _sum_into(result: View) -> Reducer:
    return Reducer(result.dtype, result.dtype, 0, operator.add)


def _by_sums(program: GpuProgram, result: View, left: View, right: View, batch_axes: int) -> None:
    """One block does it, so it can share a launch with its neighbours."""
    rows, depths = len(result.dims) - 1 - batch_axes, len(right.dims) - 1 - batch_axes
    shape, batch = result.dims + right.dims[batch_axes:-1], (slice(None),) * batch_axes
    turned = right.with_axes([*range(batch_axes), -1, *range(batch_axes, batch_axes + depths)])
    factors = [
        left.part((*batch, *[slice(None)] * rows, None, ...)).broadcast_to(shape),
        turned.part((*batch, *[None] * rows, ...)).broadcast_to(shape),
    ]
    target = result.part((..., *[None] * depths)).broadcast_to(shape)
    add_reduction(program, [_sum_into(result)], [target], factors, lambda x: [x.load(factors[0]) * x.load(factors[1])])


def _layout(view: View, cuts: tuple[int, int]) -> cublas.Layout | None:
    """The view as a batch of matrices whose rows start at one axis and columns at another, if cuBLAS can take it."""
    axes = []
    for start, stop in zip((0, *cuts), (*cuts, len(view.dims)), strict=True):
        part = view.with_axes(range(start, stop))
        if len(merged := merged_axes([part])) > 1:
            return None
        axes.append((part.size, sum(part.strides[axis] for axis in merged)))
    (count, stride), *matrix = axes
    for by_columns, ((lines, pitch), (length, step)) in enumerate((matrix, matrix[::-1])):
        pitch = pitch if lines > 1 else length
        if (
            (step == 1 or length == 1)
            and length <= pitch
            and stride >= 0
            and max(count, lines, pitch) <= cublas.LARGEST
        ):
            return cublas.Layout(bool(by_columns), pitch, stride)
    return None


class Tile(NamedTuple):
    """A block's share of the result, each thread's share of that, and the steps in a panel."""

    rows: int
    columns: int
    own_rows: int
    own_columns: int
    depth: int

    def cost(self, rows: int, columns: int, depth: int, parts: int, processors: int) -> float:
        """Roughly, in multiplications of one processor, if the depth is cut into parts that are added up later."""
        blocks = math.ceil(rows / self.rows) * math.ceil(columns / self.columns) * parts
        per_step = self.rows * self.columns * (1 + 2 / self.own_rows + 2 / self.own_columns)  # with its loads
        adding_up = (_LAUNCH + _STORED_TERM * parts * rows * columns / processors) * (parts > 1)
        return math.ceil(blocks / processors) * per_step * (depth / parts + _STEPS_TO_START) + adding_up


#: By the size of an element. Each has at most 128 registers a thread, so that two blocks share a processor.
_TILES = {
    4: [Tile(128, 128, 8, 8, 8), Tile(128, 64, 8, 4, 16), Tile(64, 64, 4, 4, 16), Tile(128, 32, 4, 4, 16)],
    8: [Tile(64, 64, 4, 4, 8), Tile(128, 32, 4, 4, 8)],
}
_TILES = {size: [*tiles, Tile(256, 16, 4, 4, 8)] for size, tiles in _TILES.items()}
_LAUNCH, _STORED_TERM, _STEPS_TO_START = 600_000, 80, 32
_PARTS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256)


def _is_in_runs(view: View, along: Array, *others: Array) -> bool:
    """Whether the offsets `along` come in fours that lie side by side, each of which starts at a multiple of four."""
    if len(along) % 4 or (np.diff(along.reshape(-1, 4)) != 1).any():
        return False
    return not any(np.any(np.mod(starts, 4)) for starts in (np.array(view.offset), along[::4], *others))


def _reading(view: View, lines: Array, steps: Array) -> tuple[int, bool]:
    """The length of the runs in which an operand is read, and whether they go along the depth."""
    along_depth = np.count_nonzero(np.diff(steps[:16]) == 1) >= np.count_nonzero(np.diff(lines[:16]) == 1)
    return 4 if _is_in_runs(view, *((steps, lines) if along_depth else (lines, steps))) else 1, bool(along_depth)


def _by_tiles(program: GpuProgram, result: View, left: View, right: View) -> None:
    first_depth = len(result.dims) - 1
    left_rows, left_steps = offsets_along(left, 0, first_depth), offsets_along(left, first_depth, len(left.dims))
    right_steps, right_columns = offsets_along(right, 0, -1), offsets_along(right, -1, len(right.dims))
    rows, columns, depth = len(left_rows), len(right_columns), len(left_steps)
    choices = ((tile, parts) for tile in _TILES[result.dtype.size] for parts in _PARTS)
    tile, parts = min(choices, key=lambda x: x[0].cost(rows, columns, depth, x[1], program.gpu.processors))
    share = math.ceil(depth / parts / tile.depth) * tile.depth
    blocks = [math.ceil(depth / share), math.ceil(rows / tile.rows), math.ceil(columns / tile.columns)]
    partial = temporary(result.dtype, blocks[0], *result.dims)
    target = partial.with_axes(range(1, len(partial.dims))) if blocks[0] > 1 else result
    result_rows = offsets_along(target, 0, -1)
    extents: Sequence[int] = [depth, rows, *(View.of(view.source).size for view in (target, left, right))]
    offset, kernel = dtypes.int32 if max(extents) < 2**31 - 1024 else dtypes.int64, Kernel()

    def table(offsets: Array, spare: int) -> Pointer:
        return kernel.table(np.pad(offsets, (0, spare)), offset)

    part, down, across = coordinates(kernel, kernel.task, blocks)
    row, column, step = down * tile.rows, across * tile.columns, part * kernel.number(share)
    settings = [
        *tile, *_reading(left, left_rows, left_steps), *_reading(right, right_columns, right_steps),
        4 if _is_in_runs(target, np.arange(columns), result_rows) else 1,
    ]  # fmt: skip
    name = (
        f"multiply_tile<{type_name(result.dtype)}, signed_{type_name(offset)}, {', '.join(f'{x:d}' for x in settings)}>"
    )
    call(
        kernel, name,
        kernel.output(target) + (part * kernel.number(result.size) + column), table(result_rows, tile.rows) + row,
        kernel.input(left), table(left_rows, tile.rows) + row, table(left_steps, 3 * tile.depth) + step,
        kernel.input(right), table(right_columns, tile.columns) + column, table(right_steps, 3 * tile.depth) + step,
        kernel.number(rows) - row, kernel.number(columns) - column,
        least(kernel.number(depth) - step, kernel.number(share)),
    )  # fmt: skip
    program.add_stage([kernel], math.prod(blocks))
    if blocks[0] > 1:
        combine_parts(program, [_sum_into(result)], [result], [partial])
