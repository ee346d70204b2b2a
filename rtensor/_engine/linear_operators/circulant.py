"""Circulant operators, which the Fourier transform makes diagonal."""

from __future__ import annotations

from typing import Any

import numpy as np

from rtensor._engine.control import assertions
from rtensor._engine.core import dtypes
from rtensor._engine.core.shape import TensorShape
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.linear_operators.base import Hint, LinearOperator, adjoint_if, as_parameter, required
from rtensor._engine.linear_operators.batches import sizes_of
from rtensor._engine.linear_operators.diagonal import LinearOperatorDiag
from rtensor._engine.ops import casts, elementary, fourier, joining, shapes
from rtensor._engine.ops.shape_queries import broadcast_static_shape

_TRANSFORMS = {1: (fourier.fft, fourier.ifft), 2: (fourier.fft2d, fourier.ifft2d), 3: (fourier.fft3d, fourier.ifft3d)}


class _Circulant(LinearOperator):
    """A periodic convolution over `block_depth` axes. `spectrum` is the transform of its kernel."""

    block_depth: int

    def _set_up(self, spectrum: Any, dtype: Any, hints: tuple[Hint, Hint, Hint, Hint], name: str) -> None:
        given = as_parameter(spectrum, "spectrum", self.block_depth)
        is_non_singular, is_self_adjoint, is_positive_definite, is_square = hints
        if not given.dtype.is_complex:
            is_self_adjoint = required(is_self_adjoint, "is_self_adjoint cannot be False for a real spectrum.")
        is_square = required(is_square, "A circulant operator is always square.")
        is_wide = given.dtype.base_dtype.real_dtype is dtypes.float64
        self.spectrum = casts.cast(given, dtypes.complex128 if is_wide else dtypes.complex64)
        super().__init__(
            dtype, [self.spectrum], is_non_singular, is_self_adjoint, is_positive_definite, is_square, name
        )

    @property
    def block_shape(self) -> TensorShape:
        return TensorShape(self.spectrum.shape[-self.block_depth :])

    def block_shape_tensor(self) -> Tensor:
        return sizes_of(self.spectrum)[-self.block_depth :]

    def convolution_kernel(self, name: str = "convolution_kernel") -> Tensor:
        with self._name_scope(name):
            return casts.cast(_TRANSFORMS[self.block_depth][1](self.spectrum), self.dtype)

    def assert_hermitian_spectrum(self, name: str = "assert_hermitian_spectrum") -> Any:
        """An op that fails unless the kernel is real, up to rounding."""
        with self._name_scope(name):
            stray = elementary.abs(casts.imag(_TRANSFORMS[self.block_depth][1](self.spectrum)))
            limit = casts.cast(self.domain_dimension_tensor(), stray.dtype) * np.finfo(stray.dtype.as_numpy_dtype).eps
            return assertions.assert_less(stray, limit, message="Spectrum was not Hermitian")

    def _eigenvalues(self) -> LinearOperatorDiag:
        flat = shapes.reshape(self.spectrum, joining.concat([sizes_of(self.spectrum)[: -self.block_depth], [-1]], 0))
        return LinearOperatorDiag(flat)

    def _shape(self) -> TensorShape:
        return TensorShape(self.spectrum.shape[: -self.block_depth]).concatenate([self.block_shape.num_elements()] * 2)

    def _shape_tensor(self) -> Tensor:
        return self._eigenvalues().shape_tensor()

    def _transformed(self, x: Tensor, is_inverse: bool) -> Tensor:
        """The Fourier transform of each column."""
        columns = shapes.matrix_transpose(x)
        sizes = sizes_of(columns)
        blocks = shapes.reshape(columns, joining.concat([sizes[:-1], self.block_shape_tensor()], 0))
        return shapes.matrix_transpose(shapes.reshape(_TRANSFORMS[self.block_depth][is_inverse](blocks), sizes))

    def _convolved(self, method: str, x: Tensor, adjoint: bool) -> Tensor:
        waves = self._transformed(casts.cast(x, self.spectrum.dtype), is_inverse=False)
        result = self._transformed(getattr(self._eigenvalues(), method)(waves, adjoint), is_inverse=True)
        result.set_shape(broadcast_static_shape(self.batch_shape, x.shape[:-2]).concatenate(x.shape[-2:]))
        return casts.cast(result, self.dtype)

    def _matmul(self, x: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return self._convolved("matmul", adjoint_if(adjoint_arg, x), adjoint)

    def _solve(self, rhs: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return self._convolved("solve", adjoint_if(adjoint_arg, rhs), adjoint)

    def _trace(self) -> Tensor:
        return casts.cast(self._eigenvalues().trace(), self.dtype)

    def _determinant(self) -> Tensor:
        return casts.cast(self._eigenvalues().determinant(), self.dtype)

    def _log_abs_determinant(self) -> Tensor:
        return casts.cast(self._eigenvalues().log_abs_determinant(), self.dtype)

    def _assert_non_singular(self) -> Any:
        return self._eigenvalues().assert_non_singular()

    def _assert_positive_definite(self) -> Any:
        return self._eigenvalues().assert_positive_definite()

    def _assert_self_adjoint(self) -> Any:
        return self._eigenvalues().assert_self_adjoint()


class LinearOperatorCirculant(_Circulant):
    """Circulant matrices."""

    block_depth = 1

    def __init__(
        self,
        spectrum: Any,
        input_output_dtype: Any = dtypes.complex64,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = True,
        name: str = "LinearOperatorCirculant",
    ) -> None:
        hints = is_non_singular, is_self_adjoint, is_positive_definite, is_square
        self._set_up(spectrum, input_output_dtype, hints, name)


class LinearOperatorCirculant2D(_Circulant):
    """Circulant matrices of circulant blocks."""

    block_depth = 2

    def __init__(
        self,
        spectrum: Any,
        input_output_dtype: Any = dtypes.complex64,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = True,
        name: str = "LinearOperatorCirculant2D",
    ) -> None:
        hints = is_non_singular, is_self_adjoint, is_positive_definite, is_square
        self._set_up(spectrum, input_output_dtype, hints, name)


class LinearOperatorCirculant3D(_Circulant):
    """Circulant matrices, nested three deep."""

    block_depth = 3

    def __init__(
        self,
        spectrum: Any,
        input_output_dtype: Any = dtypes.complex64,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = True,
        name: str = "LinearOperatorCirculant3D",
    ) -> None:
        hints = is_non_singular, is_self_adjoint, is_positive_definite, is_square
        self._set_up(spectrum, input_output_dtype, hints, name)
