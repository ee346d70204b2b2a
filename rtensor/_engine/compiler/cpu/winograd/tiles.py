"""What a convolution and the gradient of its filters share: the tiles, their blocks in memory, and the cost."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Sequence

import numpy as np

from rtensor._engine.compiler import scalars
from rtensor._engine.compiler.copies import dense_copy
from rtensor._engine.compiler.cpu.winograd.transforms import WIDEST_WINDOW, Axis, Matrix, by_columns, transform
from rtensor._engine.compiler.ir import Cell, Index, Pointer, Register, intrinsic, unsigned
from rtensor._engine.compiler.kernel import Kernel
from rtensor._engine.compiler.program import Program, temporary
from rtensor._engine.compiler.windows import padded_copy
from rtensor._engine.core import dtypes
from rtensor._engine.core.dtypes import DType
from rtensor._engine.passes.views import View

#: In vector multiplications: a transformed vector of pixels; one of weights, and of constant weights; and a task.
_PIXEL_COST, _WEIGHT_COST, _CONSTANT_COST, _TASK_WORK = 6, 24, 6, 32_000
#: The method is used if it takes less than this share of a plain convolution's work.
_WORTHWHILE = 0.85
#: Fewer tiles would leave the registers half empty.
_FEWEST_TILES = 12
#: Unused tiles in a block, which keep the vectors for one point out of each other's sets of the cache.
_GAP = 14
#: The words of a tile's place: its image, row and column.
PLACE = 3


class Tiling:
    """The sizes of one convolution, from its result in NHWC and its filters. Channels are counted in whole vectors."""

    def __init__(self, program: Program, result: View, filters: View) -> None:
        self.dtype, self.lanes, self._filters = result.dtype, program.lanes(result.dtype), filters
        self.window, self.pixels = filters.dims[:2], result.dims[:3]
        self.axes = [Axis.of(min(size, WIDEST_WINDOW)) for size in self.window]
        self.points = math.prod(len(axis.inputs) for axis in self.axes)
        self.divisor = math.prod(axis.divisor for axis in self.axes)
        self.steps = [1, *(len(axis.outputs) for axis in self.axes)]
        self.tiles = math.prod(-(-size // step) for size, step in zip(self.pixels, self.steps, strict=True))
        self.inward, self.outward = (-(-size // self.lanes) for size in filters.dims[2:])
        #: The vectors of the result's channels that are computed together.
        self.panel = 2 - self.outward % 2
        self.panels = self.outward // self.panel
        #: The input's channels, and a panel's.
        self.depth, self.width = self.inward * self.lanes, self.panel * self.lanes
        self._weights = self.points * self.depth * self.outward
        self.most_tasks = max(self._weights * self.tiles // _TASK_WORK, 1)

    @property
    def is_worthwhile(self) -> bool:
        plain = math.prod(self.pixels) * math.prod(self._filters.dims[:3]) * self.outward
        pixels = _PIXEL_COST * self.points * self.tiles * (self.inward + self.outward)
        per_weight = self.tiles + (_CONSTANT_COST if self._filters.source.is_constant else _WEIGHT_COST)
        fits = max(self.window) <= WIDEST_WINDOW and self.tiles >= _FEWEST_TILES and plain > _TASK_WORK
        return fits and pixels + self._weights * per_weight < _WORTHWHILE * plain

    def places(self, kernel: Kernel, spare: int = 0) -> Pointer:
        """Where each tile starts. The last is repeated `spare` times."""
        starts = (np.arange(0, size, step) for size, step in zip(self.pixels, self.steps, strict=True))
        places = np.stack(np.meshgrid(*starts, indexing="ij"), -1).reshape(-1, PLACE)
        return kernel.table(np.pad(places, [(0, spare), (0, 0)], "edge"), dtypes.int32)

    def by_panels(self, filters: View) -> View:
        """The first tap of filters with whole vectors of channels, as (panel, input channel, column of the panel)."""
        return filters._replace(dims=(self.panels, self.depth, self.width), strides=(self.width, filters.strides[2], 1))


def in_vectors(program: Program, view: View, axes: int = 1) -> View:
    """The view with whole vectors along its last axes, and with the elements of the very last side by side."""
    lanes = program.lanes(view.dtype)
    margins = [(0, 0)] * (len(view.dims) - axes) + [(0, -size % lanes) for size in view.dims[-axes:]]
    padded = padded_copy(program, view, margins)
    return padded if padded.strides[-1] == 1 else dense_copy(program, padded)


def _own_memory(kernel: Kernel, dtype: DType, tasks: int, size: int) -> Pointer:
    size += -size % 16  # tasks share no line of the cache
    return kernel.output(temporary(dtype, tasks, size)) + kernel.task * kernel.number(size)


class Image:
    """In NHWC. Around it lie zeros; or if some tasks write to it, memory of their own that nothing reads."""

    def __init__(self, kernel: Kernel, view: View, before: Sequence[int] = (), writers: int = 0) -> None:
        self.kernel = kernel
        self._sizes, self._strides = (list(map(kernel.number, x)) for x in (view.dims[1:3], view.strides[:3]))
        self._before: Sequence[Index] = list(map(kernel.number, before)) or (0, 0)
        if writers:
            self._start, self._outside = kernel.output(view), _own_memory(kernel, view.dtype, writers, view.dims[3])
        else:
            self._start, self._outside = kernel.input(view), kernel.table(np.zeros(view.dims[3]), view.dtype)

    def locate(self, place: Pointer, down: int, across: int) -> tuple[Register, Register]:
        """The offset of the pixel at so many rows and columns into a tile, and whether it is in the image."""
        number, row, column = (scalars.cast(place[axis], dtypes.int64) for axis in range(PLACE))
        row, column = row - self._before[0] + down, column - self._before[1] + across
        fits = [unsigned(x) < unsigned(size) for x, size in zip((row, column), self._sizes, strict=True)]
        return number * self._strides[0] + row * self._strides[1] + column * self._strides[2], fits[0] & fits[1]

    def pixel(self, place: Pointer, down: int, across: int) -> Pointer:
        """The channels of that pixel."""
        offset, is_inside = self.locate(place, down, across)
        return (self._start + offset).otherwise(self._outside, unless=is_inside)


class Block:
    """A task's transformed tiles, with the axes (vector of channels, point, tile, lane)."""

    def __init__(self, kernel: Kernel, tiling: Tiling, tasks: int, vectors: int, tiles: int) -> None:
        self._kernel, self._lanes, self._tiles = kernel, tiling.lanes, tiles
        #: From one vector of channels to the next.
        self.stride = (tiling.points * tiles + _GAP) * tiling.lanes
        self._start = _own_memory(kernel, tiling.dtype, tasks, vectors * self.stride)

    def at(self, vector: Index, point: Index, tile: Index) -> Pointer:
        return self._start + vector * self.stride + tile * self._lanes + point * (self._tiles * self._lanes)

    def fill(
        self, matrices: list[Matrix], image: Image, places: Pointer, tiles: Index, vectors: Index, channel: Index = 0
    ) -> None:
        """Transform so many tiles, and so many vectors of their channels from `channel` on."""
        with self._kernel.count(0, tiles) as tile:
            pixels = [image.pixel(places + tile * PLACE, *position) for position in by_columns(matrices)]
            with self._kernel.count(0, vectors) as vector:
                items = ((pixel + (vector * self._lanes + channel)).load(self._lanes) for pixel in pixels)
                for point, item in enumerate(transform(matrices, items)):
                    self.at(vector, point, tile).store(item)


class Sums:
    """A few rows of a panel's products, in registers."""

    def __init__(self, kernel: Kernel, tiling: Tiling, rows: int) -> None:
        self._lanes, self._panel = tiling.lanes, tiling.panel
        zeros = kernel.constant(0, tiling.dtype, tiling.lanes)
        self.cells = [[Cell(zeros) for _ in range(tiling.panel)] for _ in range(rows)]

    def add(self, left: Pointer, left_step: int, right: Pointer, right_step: int) -> None:
        """Add the outer product of an element for each row with a vector for each column."""
        factors = [(right + column * right_step).load(self._lanes) for column in range(self._panel)]
        for row, cells in enumerate(self.cells):
            item = left[row * left_step]
            for factor, cell in zip(factors, cells, strict=True):
                cell.value = intrinsic("fmuladd", item, factor, cell.value)


def require_finite(kernel: Kernel, items: Sequence[Register]) -> None:
    kernel.require(scalars.isfinite(functools.reduce(operator.add, items)))
