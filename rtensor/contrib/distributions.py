"""`tf.contrib.distributions`: those of `tf.distributions`, and more."""

from rtensor.core.missing import missing_name as _missing_name
from rtensor.distributions._base import FULLY_REPARAMETERIZED, NOT_REPARAMETERIZED, Distribution, kl_divergence
from rtensor.distributions._continuous import Laplace, Normal, StudentT, Uniform
from rtensor.distributions._discrete import Bernoulli, Categorical, Mixture, Poisson
from rtensor.distributions._gamma import Beta, Dirichlet, Exponential, Gamma
from rtensor.distributions._multivariate import (
    MultivariateNormalDiag,
    MultivariateNormalFullCovariance,
    MultivariateNormalTriL,
    WishartFull,
)

__all__ = [
    "FULLY_REPARAMETERIZED", "NOT_REPARAMETERIZED",
    "Bernoulli", "Beta", "Categorical", "Dirichlet", "Distribution", "Exponential", "Gamma", "Laplace", "Mixture",
    "MultivariateNormalDiag", "MultivariateNormalFullCovariance", "MultivariateNormalTriL", "Normal", "Poisson",
    "StudentT", "Uniform", "WishartFull", "kl_divergence",
]  # fmt: skip

__getattr__ = _missing_name(__name__)
