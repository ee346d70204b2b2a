"""Discrete Fourier transforms of complex tensors, over their last one, two or three axes."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core.dtypes import COMPLEX
from rtensor._engine.core.opdef import Input, OpDef, register
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.static import Array
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import casts, shapes
from rtensor._engine.ops.build import apply
from rtensor._engine.ops.elementwise import Gradients, documented
from rtensor._engine.ops.reductions import reduce_prod
from rtensor._engine.ops.shape_rules import with_rank_from


def _transform(rank: int, is_inverse: bool) -> Any:
    forward = f"FFT{rank}D" if rank > 1 else "FFT"
    op_type, opposite = (f"I{forward}", forward) if is_inverse else (forward, f"I{forward}")

    def kernel(xp: Any, x: Array) -> Any:
        return (xp.fft.ifftn if is_inverse else xp.fft.fftn)(x, axes=range(-rank, 0)) if x.size else x

    def gradient(op: Operation, upstream: Tensor) -> Gradients:
        count = casts.cast(reduce_prod(shapes.shape(upstream)[-rank:]), upstream.dtype)
        return (apply(opposite, upstream) * (1 / count if is_inverse else count),)

    def function(input: Any, name: str | None = None) -> Tensor:
        return apply(op_type, input, name=name)

    register(OpDef(
        op_type, (Input("input", "Tcomplex"),), lambda x: with_rank_from(x, rank, "input"), kernel,
        outputs=("Tcomplex",), dtypes=COMPLEX, gradient=gradient,
    ))  # fmt: skip
    return documented(function, op_type.lower(), f"The {'inverse ' * is_inverse}Fourier transform in {rank}D.")


fft, fft2d, fft3d = (_transform(rank, is_inverse=False) for rank in (1, 2, 3))
ifft, ifft2d, ifft3d = (_transform(rank, is_inverse=True) for rank in (1, 2, 3))
