"""Distributions of a vector or a matrix."""

from __future__ import annotations

import math
from typing import Any

from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.constants import ones, ones_like, range
from rtensor._engine.ops.decompositions import cholesky
from rtensor._engine.ops.elementary import log, sqrt, square
from rtensor._engine.ops.matrices import matrix_band_part, matrix_diag, matrix_diag_part
from rtensor._engine.ops.products import matmul
from rtensor._engine.ops.random import random_normal
from rtensor._engine.ops.reductions import reduce_sum
from rtensor._engine.ops.shapes import broadcast_to, shape
from rtensor._engine.ops.solves import matrix_triangular_solve
from rtensor._engine.ops.special import lgamma
from rtensor.distributions._base import Distribution
from rtensor.distributions._standard_normal import LOG_ROOT_TWO_PI
from rtensor.distributions.continuous import Normal


def _log_determinant(triangle: Tensor) -> Tensor:
    return reduce_sum(log(abs(matrix_diag_part(triangle))), -1)


def _inverse(triangle: Tensor) -> Tensor:
    """A product with this broadcasts over any batch of values, which a solve would not."""
    return matrix_triangular_solve(triangle, matrix_diag(ones_like(triangle[..., 0])))


class _Gaussian(Distribution):
    """A vector `loc + L @ z`, for a standard normal `z` and a lower triangle `L`."""

    _event_rank = 1
    loc: Tensor

    def _factor(self) -> Tensor:
        raise NotImplementedError

    def _mean(self) -> Tensor:
        return broadcast_to(self.loc, self._shape())

    _mode = _mean

    def _covariance(self) -> Tensor:
        return matmul(self._factor(), self._factor(), transpose_b=True)

    def _kl_divergence(self, other: _Gaussian) -> Tensor:
        if isinstance(self, MultivariateNormalDiag) and isinstance(other, MultivariateNormalDiag):
            return reduce_sum(self._each._kl_divergence(other._each), -1)
        own, theirs = self._factor(), other._factor()
        inverse, gap = _inverse(theirs), (self._mean() - other._mean())[..., None]
        squares = reduce_sum(square(matmul(inverse, own)), -1) + square(matmul(inverse, gap))[..., 0]
        return reduce_sum(squares - 1, -1) / 2 + _log_determinant(theirs) - _log_determinant(own)


class MultivariateNormalDiag(_Gaussian):
    """Independent normals, whose standard deviations are `scale_diag + scale_identity_multiplier`, or else 1."""

    def __init__(
        self,
        loc: Any = None,
        scale_diag: Any = None,
        scale_identity_multiplier: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "MultivariateNormalDiag",
    ) -> None:
        if loc is None and scale_diag is None:
            raise ValueError("Cannot infer `event_shape` unless `loc` or `scale_diag` is given.")
        if scale_diag is None and scale_identity_multiplier is None:
            scale_identity_multiplier = 1.0
        given = (0.0 if value is None else value for value in (loc, scale_diag, scale_identity_multiplier))
        self.loc, diagonal, multiplier = self._adopt(validate_args, allow_nan_stats, name, *given)
        self._each = Normal(self.loc, abs(diagonal + multiplier[..., None]), validate_args, name=name)
        self._spanning = self._each._spanning

    def _log_prob(self, x: Tensor) -> Tensor:
        return reduce_sum(self._each._log_prob(x), -1)

    def _sample_n(self, count: Tensor, seed: int | None) -> Tensor:
        return self._each._sample_n(count, seed)

    def _factor(self) -> Tensor:
        return matrix_diag(self._stddev())

    def _stddev(self) -> Tensor:
        return self._each.scale * ones(self._shape()[-1:], self.dtype)

    def _entropy(self) -> Tensor:
        return reduce_sum(self._each._entropy(), -1)


class MultivariateNormalTriL(_Gaussian):
    """`loc + scale_tril @ z` for a standard normal `z`. Only the lower triangle is read."""

    def __init__(
        self,
        loc: Any = None,
        scale_tril: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "MultivariateNormalTriL",
    ) -> None:
        if loc is None and scale_tril is None:
            raise ValueError("Must specify `loc`, or the scale or covariance, or both.")
        given = (0.0 if value is None else value for value in (loc, scale_tril))
        self.loc, scale = self._adopt(validate_args, allow_nan_stats, name, *given)
        self._triangle = matrix_diag(ones_like(self.loc)) if scale_tril is None else self._as_triangle(scale)
        self._spanning = [self.loc, self._triangle[..., 0]]

    def _as_triangle(self, matrix: Tensor) -> Tensor:
        return matrix_band_part(matrix, -1, 0)

    def _log_prob(self, x: Tensor) -> Tensor:
        standard = matmul(_inverse(self._triangle), (x - self._mean())[..., None])
        return reduce_sum(-0.5 * square(standard) - LOG_ROOT_TWO_PI, [-2, -1]) - _log_determinant(self._triangle)

    def _sample_n(self, count: Tensor, seed: int | None) -> Tensor:
        standard = random_normal(self._shape(count), dtype=self.dtype, seed=seed)
        return self.loc + matmul(self._triangle, standard[..., None])[..., 0]

    def _factor(self) -> Tensor:
        return self._triangle

    def _variance(self) -> Tensor:
        return reduce_sum(square(self._triangle), -1)

    def _entropy(self) -> Tensor:
        return reduce_sum(ones_like(self._mean()), -1) * (0.5 + LOG_ROOT_TWO_PI) + _log_determinant(self._triangle)


class MultivariateNormalFullCovariance(MultivariateNormalTriL):
    """The normal distribution with this mean and this covariance."""

    def __init__(
        self,
        loc: Any = None,
        covariance_matrix: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "MultivariateNormalFullCovariance",
    ) -> None:
        super().__init__(loc, covariance_matrix, validate_args, allow_nan_stats, name)

    def _as_triangle(self, matrix: Tensor) -> Tensor:
        return cholesky(matrix)


class WishartFull(Distribution):
    """The scatter matrix of `df` normal vectors whose covariance is `scale`.

    With `cholesky_input_output_matrices`, values and results are lower Cholesky factors.
    """

    _event_rank = 2

    def __init__(
        self,
        df: Any,
        scale: Any,
        cholesky_input_output_matrices: bool = False,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "WishartFull",
    ) -> None:
        self.df, scale = self._adopt(validate_args, allow_nan_stats, name, df, scale, positive=[0])
        self._root, self._spanning = self._root_of(scale), [self.df[..., None, None], scale]
        self.cholesky_input_output_matrices = cholesky_input_output_matrices

    def _root_of(self, scale: Tensor) -> Tensor:
        return cholesky(scale)

    def _log_prob(self, x: Tensor) -> Tensor:
        root, scale_root = x if self.cholesky_input_output_matrices else cholesky(x), self._root
        size = cast(shape(x)[-1], self.dtype)
        log_gamma = reduce_sum(lgamma((self.df[..., None] - range(size)) / 2), -1)
        constant = log_gamma + size * (size - 1) * (math.log(math.pi) / 4) + self.df * size * (math.log(2) / 2)
        trace = reduce_sum(square(matmul(_inverse(scale_root), root)), [-2, -1])
        determinants = (self.df - size - 1) * _log_determinant(root) - self.df * _log_determinant(scale_root)
        return determinants - trace / 2 - constant

    def _mean(self) -> Tensor:
        df = self._spanning[0]
        return (sqrt(df) if self.cholesky_input_output_matrices else df) * self.scale()

    def scale(self) -> Tensor:
        return self._root if self.cholesky_input_output_matrices else matmul(self._root, self._root, transpose_b=True)


class WishartCholesky(WishartFull):
    """`WishartFull`, given the lower Cholesky factor of its scale."""

    def __init__(
        self,
        df: Any,
        scale: Any,
        cholesky_input_output_matrices: bool = False,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "WishartCholesky",
    ) -> None:
        super().__init__(df, scale, cholesky_input_output_matrices, validate_args, allow_nan_stats, name)

    def _root_of(self, scale: Tensor) -> Tensor:
        return matrix_band_part(scale, -1, 0)
