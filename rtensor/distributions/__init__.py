"""`tf.distributions`: densities, samples and moments."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.distributions._base import (
        Distribution as Distribution, FULLY_REPARAMETERIZED as FULLY_REPARAMETERIZED,
        NOT_REPARAMETERIZED as NOT_REPARAMETERIZED, RegisterKL as RegisterKL, kl_divergence as kl_divergence,
    )
    from rtensor.distributions.continuous import (
        Laplace as Laplace, Normal as Normal, StudentT as StudentT, Uniform as Uniform,
    )
    from rtensor.distributions.counts import DirichletMultinomial as DirichletMultinomial, Multinomial as Multinomial
    from rtensor.distributions.discrete import Bernoulli as Bernoulli, Categorical as Categorical
    from rtensor.distributions.gamma import (
        Beta as Beta, Dirichlet as Dirichlet, Exponential as Exponential, Gamma as Gamma,
    )

declare_names(__name__)
