"""What recordings of TensorFlow cannot show: the samples whose seeded numbers are not its own."""

import numpy as np
import pytest
import scipy.stats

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


@pytest.mark.parametrize(
    ("family", "parameters", "possible", "impossible"),
    [
        ("Poisson", [2.0], 3.0, -1.0),
        ("Binomial", [3.0, 0.0], 3.0, 4.0),
        ("NegativeBinomial", [3.0, 0.0], 4.0, 0.5),
        ("Multinomial", [3.0, [0.0, 0.0]], [1.0, 2.0], [1.0, 1.0]),
        ("DirichletMultinomial", [3.0, [1.0, 1.0]], [1.0, 2.0], [4.0, -1.0]),
    ],
)
def test_validate_args_checks_counts(family, parameters, possible, impossible):
    x = tf.placeholder(tf.float32)
    log_prob = getattr(tf.contrib.distributions, family)(*parameters, validate_args=True).log_prob(x)
    assert tf.Session().run(log_prob, {x: possible}) < 0
    with pytest.raises(tf.errors.InvalidArgumentError, match="cannot be a draw"):
        tf.Session().run(log_prob, {x: impossible})


def test_students_t_keeps_its_digits_in_the_centre_and_in_the_upper_tail():
    t, points = tf.distributions.StudentT(*np.float64([4, 0, 1])), np.array([-1e-9, 0.0099, 0.0101, 1e6])
    found = tf.Session().run([t.cdf(points), t.survival_function(points)])
    np.testing.assert_allclose(found, [scipy.stats.t.cdf(points, 4), scipy.stats.t.sf(points, 4)], rtol=1e-12)
