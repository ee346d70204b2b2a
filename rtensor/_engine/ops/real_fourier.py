"""Fourier and cosine transforms of real tensors, written with the complex transforms."""

from __future__ import annotations

import functools
import math
from typing import Any, Protocol

from rtensor._engine.core.dtypes import complex64, float32, int32
from rtensor._engine.core.opdef import Input, OpDef, register, setting
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import as_ints
from rtensor._engine.ops import arithmetic, casts, constants, elementary, fourier, joining, logic, sequences, shapes
from rtensor._engine.ops.build import apply, convert
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.elementwise import documented
from rtensor._engine.ops.gathering import gather


class RealTransform(Protocol):
    def __call__(self, input_tensor: Any, fft_length: Any = None, name: str | None = None) -> Tensor: ...


def resized(x: Tensor, axis: int, size: Any) -> Tensor:
    """`x`, cut or padded with zeros at the end of a negative axis."""
    cut = x[(..., slice(size), *[slice(None)] * (-1 - axis))]
    sizes = shapes.shape(cut)
    before, after = sizes[:axis], sizes[shapes.size(sizes) + axis + 1 :]
    zeros = constants.zeros(joining.concat([before, [size - sizes[axis]], after], 0), x.dtype)
    result = joining.concat([cut, zeros], axis)
    if x._dims:
        dims = list(x._dims)
        dims[axis] = convert(size)._static.integer()
        result.set_shape(dims)
    return result


def _fitted(x: Tensor, sizes: list[Any]) -> Tensor:
    for axis, size in enumerate(sizes, -len(sizes)):
        x = resized(x, axis, size)
    return x


def _forward(rank: int, x: Tensor, lengths: Tensor) -> Tensor:
    sizes = joining.unstack(lengths, rank)
    spectrum = (fourier.fft, fourier.fft2d, fourier.fft3d)[rank - 1](cast(_fitted(x, sizes), complex64))
    return resized(spectrum, -1, sizes[-1] // 2 + 1)


def _inverse(rank: int, x: Tensor, lengths: Tensor) -> Tensor:
    """Each frequency stands for its mirror image too, unless it is its own."""
    *sizes, last = joining.unstack(lengths, rank)
    doubled = 2 * constants.range(last)
    weights = cast(logic.where_v2(doubled > last, 0, logic.where_v2(logic.equal(doubled % last, 0), 1, 2)), complex64)
    return casts.real((fourier.ifft, fourier.ifft2d, fourier.ifft3d)[rank - 1](_fitted(x, [*sizes, last]) * weights))


def _transform(rank: int, is_inverse: bool) -> RealTransform:
    op_type = ("IRFFT" if is_inverse else "RFFT") + (f"{rank}D" if rank > 1 else "")
    given, result = (complex64, float32) if is_inverse else (float32, complex64)
    register(OpDef(
        op_type, (Input("input", given), setting("fft_length", int32)), outputs=(result,),
        decompose=functools.partial(_inverse if is_inverse else _forward, rank),
    ))  # fmt: skip

    def function(input_tensor: Any, fft_length: Any = None, name: str | None = None) -> Tensor:
        with name_scope(name, op_type.lower(), [input_tensor]) as scope:
            x = convert(input_tensor, given)
            x.shape.with_rank_at_least(rank)
            if fft_length is None:
                *sizes, last = joining.unstack(shapes.shape(x)[-rank:], rank)
                fft_length = [*sizes, arithmetic.maximum(2 * (last - 1), 0) if is_inverse else last]
            return apply(op_type, x, fft_length, name=scope)

    summary = "The real signal with these" if is_inverse else "A real signal's"
    return documented(
        function, op_type.lower(), f"{summary} frequencies in {rank}D, without the last axis's negative ones."
    )


rfft, rfft2d, rfft3d = (_transform(rank, is_inverse=False) for rank in (1, 2, 3))
irfft, irfft2d, irfft3d = (_transform(rank, is_inverse=True) for rank in (1, 2, 3))


def dct(
    input: Any, type: int = 2, n: int | None = None, axis: int = -1, norm: str | None = None, name: str | None = None
) -> Any:
    """The discrete cosine transform of type 1, 2 or 3 along the last axis, scaled as SciPy's is."""
    if axis != -1:
        raise NotImplementedError(f"The cosine transform works along axis -1 only, not {axis}.")
    if type not in (1, 2, 3) or norm not in (None, "ortho") or (type == 1 and norm) or (n is not None and n < 1):
        raise ValueError(f"There is no cosine transform with type={type!r}, norm={norm!r} and n={n!r}.")
    with name_scope(name, "dct", [input]):
        x = convert(input, float32)
        x = x if n is None else resized(x, -1, n)
        size = shapes.shape(x)[-1]
        if type == 1:
            return casts.real(rfft(joining.concat([x, x[..., -2:0:-1]], -1)))
        count, numbers = cast(size, float32), constants.range(size)
        angles = cast(numbers, float32) * (math.pi / 2) / count
        turns, is_first = casts.complex(elementary.cos(angles), elementary.sin(angles)), logic.equal(numbers, 0)
        if type == 2:
            y = 2 * casts.real(resized(rfft(x, [2 * size]), -1, size) * casts.conj(turns))
            return y * elementary.rsqrt(logic.where_v2(is_first, 4.0, 2.0) * count) if norm else y
        x = x * elementary.rsqrt(logic.where_v2(is_first, 1.0, 2.0) * count) if norm else x
        return 2 * count * resized(irfft(cast(x, complex64) * turns, [2 * size]), -1, size)


def idct(
    input: Any, type: int = 2, n: int | None = None, axis: int = -1, norm: str | None = None, name: str | None = None
) -> Any:
    """The inverse of `dct`. Unless `norm` is "ortho", only up to a factor."""
    return dct(input, {2: 3, 3: 2}.get(type, type), n, axis, norm, name or "idct")


def _shifted(x: Any, axes: Any, sign: int, name: str) -> Tensor:
    with name_scope(name, values=[x]):
        x = convert(x)
        rank = shapes.rank(x)
        axes = constants.range(rank) if axes is None else convert(as_ints(axes))
        halves = gather(shapes.shape(x), logic.where_v2(axes < 0, axes + rank, axes)) // 2
        return sequences.roll(x, sign * halves, axes)


def fftshift(x: Any, axes: Any = None, name: str | None = None) -> Tensor:
    """A spectrum with the zero frequency moved to its centre."""
    return _shifted(x, axes, 1, name or "fftshift")


def ifftshift(x: Any, axes: Any = None, name: str | None = None) -> Tensor:
    """The inverse of `fftshift`."""
    return _shifted(x, axes, -1, name or "ifftshift")
