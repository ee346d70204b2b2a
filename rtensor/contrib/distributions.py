"""`tf.contrib.distributions`: those of `tf.distributions`, and more."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.distributions._base import (
        Distribution as Distribution, FULLY_REPARAMETERIZED as FULLY_REPARAMETERIZED,
        NOT_REPARAMETERIZED as NOT_REPARAMETERIZED, kl_divergence as kl_divergence,
    )
    from rtensor.distributions.continuous import (
        Cauchy as Cauchy, Laplace as Laplace, Logistic as Logistic, Normal as Normal, StudentT as StudentT,
        Uniform as Uniform,
    )
    from rtensor.distributions.counts import (
        Binomial as Binomial, DirichletMultinomial as DirichletMultinomial, Multinomial as Multinomial,
        NegativeBinomial as NegativeBinomial, Poisson as Poisson,
    )
    from rtensor.distributions.discrete import Bernoulli as Bernoulli, Categorical as Categorical, Mixture as Mixture
    from rtensor.distributions.gamma import (
        Beta as Beta, Chi2 as Chi2, Dirichlet as Dirichlet, Exponential as Exponential, Gamma as Gamma,
        InverseGamma as InverseGamma,
    )
    from rtensor.distributions.multivariate import (
        MultivariateNormalDiag as MultivariateNormalDiag,
        MultivariateNormalFullCovariance as MultivariateNormalFullCovariance,
        MultivariateNormalTriL as MultivariateNormalTriL, WishartCholesky as WishartCholesky,
        WishartFull as WishartFull,
    )
    from rtensor.distributions.percentiles import percentile as percentile
    from rtensor.distributions.triangles import (
        fill_triangular as fill_triangular, fill_triangular_inverse as fill_triangular_inverse,
    )

declare_names(__name__)
