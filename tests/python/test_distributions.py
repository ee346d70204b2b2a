"""What recordings of TensorFlow cannot show: the samples whose seeded numbers are not its own."""

import numpy as np
import pytest

import rtensor as tf
from rtensor.contrib import distributions as d


def test_samples_of_a_mixture_have_its_mean_and_its_variance():
    mixture = d.Mixture(d.Categorical(probs=[0.25, 0.75]), [d.Normal(0.0, 1.0), d.Normal(4.0, 1.0)])
    draws = tf.Session().run(mixture.sample(20_000, seed=1))
    np.testing.assert_allclose([draws.mean(), draws.var()], [3, 4], rtol=0.05)


def test_a_missing_formula_is_named():
    with pytest.raises(NotImplementedError, match=r"Categorical\.mean"):
        d.Categorical([0.0, 1.0]).mean()


@pytest.mark.parametrize("family", [d.Multinomial, d.DirichletMultinomial])
def test_tallies_have_their_totals_means_and_variances(family):
    subject = family([2.0, 5.0], [1.0, 2.0, 0.5])
    draws, mean, variance = tf.Session().run([subject.sample(20_000, seed=1), subject.mean(), subject.variance()])
    assert (draws.sum(-1) == [2, 5]).all()
    np.testing.assert_allclose([draws.mean(0), draws.var(0)], [mean, variance], rtol=0.05)
