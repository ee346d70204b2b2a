"""What recordings of TensorFlow cannot show: the samples whose seeded numbers are not its own."""

import numpy as np
import pytest

import rtensor as tf
from rtensor.contrib import distributions as d


@pytest.mark.parametrize(
    ("make", "variance"),
    [
        pytest.param(lambda: d.StudentT(10.0, [1.0, 2.0], 2.0), 5, id="StudentT"),
        pytest.param(lambda: d.Exponential(0.5), 4, id="Exponential"),
        pytest.param(lambda: d.Beta(2.0, 2.0), 0.05, id="Beta"),
        pytest.param(lambda: d.MultivariateNormalDiag([1.0, 2.0], scale_identity_multiplier=3.0), 9, id="Diag"),
        pytest.param(
            lambda: d.Mixture(d.Categorical(probs=[0.25, 0.75]), [d.Normal(0.0, 1.0), d.Normal(4.0, 1.0)]),
            4,
            id="Mixture",
        ),
    ],
)
def test_samples_have_the_mean_and_the_variance(make, variance):
    subject = make()
    draws, mean = tf.Session().run([subject.sample(20_000, seed=1), subject.mean()])
    np.testing.assert_allclose(draws.mean(0), mean, atol=4 * (variance / len(draws)) ** 0.5)
    np.testing.assert_allclose(draws.var(0), variance, rtol=0.06)


def test_a_missing_formula_is_named():
    with pytest.raises(NotImplementedError, match=r"Categorical\.mean"):
        d.Categorical([0.0, 1.0]).mean()
