"""Filters that start as an isometry, so that very deep stacks of convolutions train (Xiao and others, 2018)."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core import dtypes
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import as_ints
from rtensor._engine.ops import joining, random, shapes
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.contractions import tensordot
from rtensor._engine.ops.products import matmul
from rtensor._engine.variables.initializers import Orthogonal


class _OrthogonalFilter(Orthogonal):
    _ranks: tuple[int, ...]

    def _sizes(self, shape: Any) -> tuple[int, ...]:
        sizes = as_ints(shape)
        if len(sizes) not in self._ranks:
            raise ValueError(f"{type(self).__name__} needs a rank among {self._ranks}, but got the shape {sizes}.")
        if sizes[-2] > sizes[-1]:
            raise ValueError(f"An orthogonal filter cannot have more inputs than outputs, but got the shape {sizes}.")
        return sizes

    def _seed(self, number: int) -> int | None:
        return None if self.seed is None else self.seed + number

    def _rotation(self, size: int, dtype: dtypes.DType, number: int) -> Tensor:
        return Orthogonal(seed=self._seed(number), dtype=dtype)([size, size])

    def _one_tap(self, sizes: tuple[int, ...], dtype: dtypes.DType) -> Tensor:
        rows = self.gain * self._rotation(sizes[-1], dtype, 0)[: sizes[-2]]
        return shapes.reshape(rows, [1] * (len(sizes) - 2) + list(sizes[-2:]))


class ConvolutionDeltaOrthogonal(_OrthogonalFilter):
    """A random orthogonal matrix at the centre of the window, times `gain`, and zeros around it."""

    _ranks = (3, 4, 5)

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Tensor:
        sizes = self._sizes(shape)
        margins = [[(size - 1) // 2, size // 2] for size in sizes[:-2]]
        return joining.pad(self._one_tap(sizes, dtype or self.dtype), [*margins, [0, 0], [0, 0]])


class _SpreadOrthogonal(_OrthogonalFilter):
    """One tap grows by steps. Each moves a random subspace of the channels along one axis, which keeps all norms."""

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Tensor:
        sizes, dtype = self._sizes(shape), dtype or self.dtype
        if len(set(sizes[:-2])) > 1:
            raise ValueError(f"The window must have one size on all axes, but the shape is {sizes}.")
        taps, axes = self._one_tap(sizes, dtype), range(len(sizes))
        for step, axis in enumerate([*axes[:-2]] * (sizes[0] - 1), 1):
            is_moved = random.random_normal(sizes[-1:], seed=self._seed(2 * step - 1)) > 0
            basis = self._rotation(sizes[-1], dtype, 2 * step) * cast(is_moved, dtype)
            moved = tensordot(taps, matmul(basis, basis, transpose_b=True), 1)
            taps = joining.pad(taps - moved, [[0, int(other == axis)] for other in axes])
            taps += joining.pad(moved, [[int(other == axis), 0] for other in axes])
        return taps


class ConvolutionOrthogonal1D(_SpreadOrthogonal):
    """A random filter whose circular convolution of sequences multiplies norms by `gain`."""

    _ranks = (3,)


class ConvolutionOrthogonal2D(_SpreadOrthogonal):
    """A random filter whose circular convolution of images multiplies norms by `gain`."""

    _ranks = (4,)


class ConvolutionOrthogonal3D(_SpreadOrthogonal):
    """A random filter whose circular convolution of volumes multiplies norms by `gain`."""

    _ranks = (5,)
