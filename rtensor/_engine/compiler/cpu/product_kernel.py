"""The kernel of a matrix product. `products.py` cuts a product into its jobs, and `panels.py` does inside loops."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from rtensor._engine.compiler import scalars
from rtensor._engine.compiler.cpu import machine
from rtensor._engine.compiler.epilogues import Epilogue
from rtensor._engine.compiler.ir import Cell, Index, Pointer, Register, intrinsic
from rtensor._engine.compiler.kernel import Kernel
from rtensor._engine.compiler.products import offsets_along
from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.static import Array
from rtensor._engine.passes.views import View

#: The steps along the depth in a block. There are fewer if each step of the left operand is on another cache line.
_BLOCK, _STRIDED_BLOCK = 1024, 128
#: The most that a block of a panel takes. Where the operands are in cache already, it stays in the first one.
_PANEL_BYTES, _CACHED_PANEL_BYTES = 64 * 1024, 24 * 1024
#: Each job copies its panels of the right operand, which is cheap beside this many rows.
_MOST_ROWS = 384
#: Packed rows take up to this much of each step. With a line more, the steps fall in different sets of a cache.
_STEP_BYTES, _LINE_BYTES = 768, 64
#: From a row's offset and a step of the block to the left operand's element.
_Reader: TypeAlias = Callable[[Register, Register], Register]


class Tile(NamedTuple):
    """The block of results that is in registers at a time."""

    dtype: DType
    rows: int
    columns: int
    lanes: int
    #: Whether the left operand's rows lie side by side, and each block of it is first copied to the stack.
    packs_left: bool = False
    #: Whether the operands are in cache, as they are from turn to turn of a loop, so that nothing prefetches them.
    is_cached: bool = False

    @classmethod
    def of(cls, dtype: DType, columns: int, packs_left: bool = False) -> Tile:
        processor = machine.processor()
        lanes, registers = processor.lanes(dtype), processor.vector_registers
        vectors = min(math.ceil(columns / lanes), registers // 8)
        # Beside the sums there is a row of the right operand and an element of the left. Each row takes a pointer.
        rows = min((registers - vectors - 2) // vectors, 8)
        return cls(dtype, rows, min(columns, vectors * lanes), lanes, packs_left)

    @property
    def pieces(self) -> list[tuple[int, int]]:
        """The first column and the width of each vector in a row."""
        return [(start, min(self.lanes, self.columns - start)) for start in range(0, self.columns, self.lanes)]

    @property
    def is_full(self) -> bool:
        """Whether it has only whole vectors. Any other serves one panel, so its kernel is kept quick to compile."""
        return not self.columns % self.lanes

    @property
    def most_rows(self) -> int:
        """In one job."""
        return _STEP_BYTES // self.dtype.size if self.packs_left else _MOST_ROWS


class Product(NamedTuple):
    """`result = left @ right`, plus `total` if there is one. That lies as `result` does, and may be stored in it."""

    result: View
    left: View
    right: View
    total: View | None = None
    #: `right` as (panel, depth, column), with zeros after its last column. Without it, jobs copy their own panels.
    panels: View | None = None


class Offsets(NamedTuple):
    """Where each row, and each step along the depth, starts in the operands."""

    left_rows: Array
    left_depth: Array
    right_depth: Array
    result_rows: Array

    @classmethod
    def of(cls, product: Product, batch_axes: int = 0) -> Offsets:
        first_depth = len(product.result.dims) - 1
        return cls(
            offsets_along(product.left, batch_axes, first_depth),
            offsets_along(product.left, first_depth, len(product.left.dims)),
            offsets_along(product.right, batch_axes, -1),
            offsets_along(product.result, batch_axes, -1),
        )


class Job(NamedTuple):
    """Three offsets and three ranges: numbers in a kernel's table, and registers in its code."""

    left: Any
    right: Any
    result: Any
    first_row: Any
    last_row: Any
    first_step: Any
    last_step: Any
    first_column: Any
    last_column: Any


def write_product(
    tile: Tile, product: Product, offsets: Offsets, jobs: list[Job], share: int = 1, epilogue: Epilogue | None = None
) -> Kernel:
    """Each task does `share` jobs."""
    kernel, words = Kernel(), len(Job._fields)
    table, count, each = kernel.table([*jobs, jobs[-1]]), kernel.number(len(jobs)), kernel.number(share)
    writer, first = _Writer(kernel, tile, product, offsets, epilogue), kernel.task * each
    with kernel.count(first, scalars.minimum(first + each, count)) as number:
        job, following = (Job(*((table + x * words)[word] for word in range(words))) for x in (number, number + 1))
        with kernel.count(job.first_step, job.last_step, writer.block) as start:
            now, deeper = (writer.first_block(job._replace(first_step=x)) for x in (start, start + writer.block))
            later = _either(deeper.first_step < job.last_step, deeper, writer.first_block(following))
            writer.write_block(now, later, has_begun=start > job.first_step, ends=now.last_step == job.last_step)
    return kernel


def rows_of_tiles(
    kernel: Kernel, first: Index, last: Register, rows: int, is_exact: bool = True
) -> Iterator[tuple[Register, int]]:
    """Open a loop for each height of tile, and give the first row and the height. The last tile may overhang.

    Tiles of 6 rows and up to two of 4 cover any even number exactly, and 4 still keep the multipliers busy.
    """
    position = Cell(kernel.index(first))
    heights = (6, 4) if rows == 6 and is_exact else (rows,)
    for height in heights:
        with kernel.repeat() as leave_if:
            row = position.value
            rest = last - row
            leave_if(rest <= 0 if height == heights[-1] else (rest <= 4) | (rest == 7) | (rest == 8))
            yield row, height
            position.value = row + height


def _either(condition: Register, yes: Job, no: Job) -> Job:
    return Job(*map(condition.select, yes, no))


class _Writer:
    def __init__(
        self, kernel: Kernel, tile: Tile, product: Product, offsets: Offsets, epilogue: Epilogue | None
    ) -> None:
        self._kernel, self._tile, self._line = kernel, tile, _LINE_BYTES // tile.dtype.size
        result, left, right, total, panels = product
        self._left, self._right, self._result = kernel.input(left), kernel.input(panels or right), kernel.output(result)
        self._total = kernel.output(total) if total else None
        # The last tile repeats the last row as often as it needs, and so writes the same results there again.
        self._left_rows, self._result_rows = (
            kernel.table(np.pad(x, (0, tile.rows), "edge")) for x in (offsets.left_rows, offsets.result_rows)
        )
        self._left_depth, self._right_depth = kernel.table(offsets.left_depth), kernel.table(offsets.right_depth)
        self._width = panels.dims[-1] if panels else len(tile.pieces) * tile.lanes
        #: That of panels which are packed already.
        self._depth = kernel.number(panels.dims[1]) if panels else None
        step_bytes = self._width * tile.dtype.size
        if tile.is_cached:
            self.block = _CACHED_PANEL_BYTES // step_bytes
        elif tile.packs_left or left.strides[-1] != 1:
            self.block = _STRIDED_BLOCK
        else:
            self.block = min(_BLOCK, _PANEL_BYTES // step_bytes)
        self._finish = epilogue.open(kernel) if epilogue else None
        self._zeros = kernel.constant(0, tile.dtype, tile.lanes)

    def _on_stack(self, size: int) -> Pointer:
        dtype = self._tile.dtype
        return Pointer(self._kernel, self._kernel.reserve(f"[{size * dtype.size} x i8]"), dtype)

    def first_block(self, job: Job) -> Job:
        return job._replace(last_step=scalars.minimum(job.last_step, job.first_step + self.block))

    def write_block(self, job: Job, later: Job, has_begun: Register, ends: Register) -> None:
        """Meanwhile it prefetches for the block that comes `later`."""
        kernel, tile, steps = self._kernel, self._tile, job.last_step - job.first_step
        tiles = (job.last_row - job.first_row + (tile.rows - 1)).quotient(tile.rows)
        left_at = self._pack_left(job) if tile.packs_left else self._left_in_place(job)
        prefetches = tile.is_full and not tile.is_cached
        if prefetches:
            panels = (job.last_column - job.first_column).quotient(tile.columns)
            fetch_left = self._left_prefetcher(later, tiles * panels)
        with kernel.count(job.first_column, job.last_column, tile.columns) as column:
            panel = self._panel(job, column)
            if prefetches:
                beside = job._replace(first_column=column + tile.columns)
                following = _either(beside.first_column < job.last_column, beside, later)
                fetch_right = self._right_prefetcher(following, tiles)
            for row, height in rows_of_tiles(kernel, job.first_row, job.last_row, tile.rows, is_exact=tile.is_full):
                starts = [job.result + column + (self._result_rows + row)[line] for line in range(height)]
                if prefetches:
                    fetch_right()
                    fetch_left()
                    for start in starts:
                        (self._result + start + (tile.columns - 1)).prefetch()
                if self._total:  # it is as large as a weight, and may not be in cache
                    for start, end in itertools.product(starts, (0, tile.columns - 1)):
                        (self._total + start + end).prefetch()
                self._store(self._multiply(left_at, panel, row, height, steps), starts, has_begun)
                if self._finish:  # row by row from the first cache, since a copy for each sum would compile slowly
                    with kernel.when(ends), kernel.count(row, scalars.minimum(row + height, job.last_row)) as line:
                        offset = job.result + self._result_rows[line] + column
                        self._finish((self._result + offset).load(tile.columns), offset, column)

    def _left_in_place(self, job: Job) -> _Reader:
        return lambda offset, step: (self._left + job.left + offset)[(self._left_depth + job.first_step)[step]]

    def _pack_left(self, job: Job) -> _Reader:
        """In place, steps that are a power of two apart would evict each other from the cache."""
        kernel, lanes, stride = self._kernel, self._tile.lanes, self._tile.most_rows + self._line
        last = scalars.maximum(job.last_row, lanes)  # a job with less than a vector of rows copies others' too
        first = scalars.minimum(job.first_row, last - lanes)
        packed = self._on_stack(self.block * stride) + -first
        with kernel.count(0, job.last_step - job.first_step) as step, kernel.count(first, last, lanes) as row:
            source = self._left + job.left + self._left_depth[job.first_step + step]
            at = scalars.minimum(row, last - lanes)
            (packed + step * stride + at).store((source + at).load(lanes))
        return lambda offset, step: (packed + offset)[step * stride]

    def _panel(self, job: Job, column: Register) -> Pointer:
        """The job's block of the right operand from this column on, with its rows end to end."""
        if self._depth is not None:
            start: Register = job.first_step * self._width
            return self._right + column * self._depth + start
        panel = self._on_stack(self.block * self._width)
        with self._kernel.count(0, job.last_step - job.first_step) as step:
            source = self._right + job.right + column + (self._right_depth + job.first_step)[step]
            for first, lanes in self._tile.pieces:
                (panel + step * self._width + first).store(self._widened((source + first).load(lanes)))
        return panel

    def _in_shares(self, job: Job, count: Register, fetch: Callable[[Register], None]) -> Callable[[], None]:
        """A function that does `fetch` for the next of `count` shares of the job's steps."""
        position, share = Cell(job.first_step), (job.last_step - job.first_step).quotient(count) + 1

        def fetch_share() -> None:
            start = position.value
            with self._kernel.count(start, scalars.minimum(start + share, job.last_step)) as step:
                fetch(step)
            position.value = start + share

        return fetch_share

    def _right_prefetcher(self, later: Job, tiles: Register) -> Callable[[], None]:
        def fetch(step: Register) -> None:
            for at in range(self._tile.columns - 1, -1, -self._line):
                (self._right + later.right + later.first_column + self._right_depth[step] + at).prefetch()

        return self._in_shares(later, tiles, fetch)

    def _left_prefetcher(self, later: Job, tiles: Register) -> Callable[[], None]:
        """Only what is packed needs it. Rows that are read in place are streams, which the processor follows."""

        def fetch(step: Register) -> None:
            with self._kernel.count(later.first_row, later.last_row, self._line) as row:
                (self._left + later.left + self._left_depth[step] + row).prefetch()

        return self._in_shares(later, tiles, fetch) if self._tile.packs_left else lambda: None

    def _multiply(
        self, left_at: _Reader, panel: Pointer, row: Register, height: int, steps: Register
    ) -> list[list[Cell]]:
        tile, offsets = self._tile, [(self._left_rows + row)[line] for line in range(height)]
        sums = [[Cell(self._zeros) for _ in tile.pieces] for _ in offsets]
        with self._kernel.count(0, steps) as step:
            factors = [(panel + step * self._width + first).load(tile.lanes) for first, _ in tile.pieces]
            for offset, cells in zip(offsets, sums, strict=True):
                item = left_at(offset, step)
                for factor, cell in zip(factors, cells, strict=True):
                    cell.value = intrinsic("fmuladd", item, factor, cell.value)
        return sums

    def _store(self, sums: list[list[Cell]], starts: list[Register], has_begun: Register) -> None:
        """With what earlier blocks have summed, or else with the total."""
        places = [
            (start, first, lanes, cell)
            for start, cells in zip(starts, sums, strict=True)
            for (first, lanes), cell in zip(self._tile.pieces, cells, strict=True)
        ]
        earlier = self._result.otherwise(self._total, unless=has_begun) if self._total else self._result
        with self._kernel.block() if self._total else self._kernel.when(has_begun):
            for start, first, lanes, cell in places:
                cell.value += self._widened((earlier + start + first).load(lanes))
        for start, first, lanes, cell in places:
            (self._result + start + first).store(cell.value.shuffle(range(lanes)))

    def _widened(self, x: Register) -> Register:
        """`x` with zeros, as a whole vector."""
        picks = [min(lane, x.lanes) for lane in range(self._tile.lanes)]
        return x if x.lanes == len(picks) else x.shuffle(picks, x.code.constant(0, x.dtype, x.lanes))
