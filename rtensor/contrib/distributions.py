"""`tf.contrib.distributions`: those of `tf.distributions`, and more."""

from rtensor._engine.core.missing import missing_name as _missing_name
from rtensor.distributions import FULLY_REPARAMETERIZED, NOT_REPARAMETERIZED, Distribution, kl_divergence
from rtensor.distributions.continuous import Cauchy, Laplace, Logistic, Normal, StudentT, Uniform
from rtensor.distributions.counts import Binomial, DirichletMultinomial, Multinomial, NegativeBinomial, Poisson
from rtensor.distributions.discrete import Bernoulli, Categorical, Mixture
from rtensor.distributions.gamma import Beta, Chi2, Dirichlet, Exponential, Gamma, InverseGamma
from rtensor.distributions.multivariate import (
    MultivariateNormalDiag,
    MultivariateNormalFullCovariance,
    MultivariateNormalTriL,
    WishartCholesky,
    WishartFull,
)
from rtensor.distributions.triangles import fill_triangular, fill_triangular_inverse

__all__ = [
    "FULLY_REPARAMETERIZED", "NOT_REPARAMETERIZED", "Bernoulli", "Beta", "Binomial", "Categorical", "Cauchy", "Chi2",
    "Dirichlet", "DirichletMultinomial", "Distribution", "Exponential", "Gamma", "InverseGamma", "Laplace", "Logistic",
    "Mixture", "Multinomial", "MultivariateNormalDiag", "MultivariateNormalFullCovariance", "MultivariateNormalTriL",
    "NegativeBinomial", "Normal", "Poisson", "StudentT", "Uniform", "WishartCholesky", "WishartFull", "fill_triangular",
    "fill_triangular_inverse", "kl_divergence",
]  # fmt: skip

__getattr__ = _missing_name(__name__)
