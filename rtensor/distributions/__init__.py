"""`tf.distributions`: densities, samples and moments."""

from rtensor._engine.core.missing import missing_name as _missing_name
from rtensor.distributions._base import FULLY_REPARAMETERIZED, NOT_REPARAMETERIZED, Distribution, kl_divergence
from rtensor.distributions.continuous import Laplace, Normal, StudentT, Uniform
from rtensor.distributions.counts import DirichletMultinomial, Multinomial
from rtensor.distributions.discrete import Bernoulli, Categorical
from rtensor.distributions.gamma import Beta, Dirichlet, Exponential, Gamma

__all__ = [
    "FULLY_REPARAMETERIZED", "NOT_REPARAMETERIZED", "Bernoulli", "Beta", "Categorical", "Dirichlet",
    "DirichletMultinomial", "Distribution", "Exponential", "Gamma", "Laplace", "Multinomial", "Normal", "StudentT",
    "Uniform", "kl_divergence",
]  # fmt: skip

__getattr__ = _missing_name(__name__)
