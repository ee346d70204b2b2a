"""`tf.distributions`: densities, samples and moments."""

from rtensor.core.missing import missing_name as _missing_name
from rtensor.distributions._base import Distribution, kl_divergence
from rtensor.distributions._continuous import Beta, Exponential, Gamma, Laplace, Normal, StudentT, Uniform
from rtensor.distributions._discrete import Bernoulli, Categorical
from rtensor.distributions._multivariate import Dirichlet

__all__ = [
    "Bernoulli", "Beta", "Categorical", "Dirichlet", "Distribution", "Exponential", "Gamma", "Laplace", "Normal",
    "StudentT", "Uniform", "kl_divergence",
]  # fmt: skip

__getattr__ = _missing_name(__name__)
