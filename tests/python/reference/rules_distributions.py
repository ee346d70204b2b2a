"""`tf.distributions` and `tf.contrib.distributions`."""

import numpy as np

from reference import harness

_A, _B, _FRACTIONS = np.array([1.5, 3.0]), np.array([[0.5], [2.0], [4.0]]), np.array([0.25, 0.75])
_COVARIANCE = np.array([[2.0, 0.5], [0.5, 1.0]])
_MOMENTS = "mean variance stddev"

#: For each family: its parameters, a value, and the methods that it has beside `log_prob` and `prob`.
FAMILIES = {
    "Normal": ({"loc": _A, "scale": _B}, _FRACTIONS, f"{_MOMENTS} entropy cdf log_cdf kl_divergence sample"),
    "Laplace": ({"loc": _A, "scale": _B}, _FRACTIONS, f"{_MOMENTS} entropy cdf sample"),
    "StudentT": ({"df": _A * 2, "loc": _A, "scale": _B}, _FRACTIONS, _MOMENTS),
    "Uniform": ({"low": -_A, "high": _B}, _FRACTIONS / 2, f"{_MOMENTS} entropy cdf sample"),
    "Gamma": ({"concentration": _A, "rate": _B}, _FRACTIONS, f"{_MOMENTS} entropy cdf sample"),
    "Exponential": ({"rate": _B}, _FRACTIONS, f"{_MOMENTS} entropy cdf"),
    "Beta": ({"concentration1": _A, "concentration0": _A * 2}, _FRACTIONS, f"{_MOMENTS} cdf"),
    "Dirichlet": ({"concentration": _A * _B}, _FRACTIONS, f"{_MOMENTS} sample"),
    "Bernoulli": ({"logits": _A - _B}, [1, 0], f"{_MOMENTS} entropy kl_divergence sample"),
    "Categorical": ({"logits": _A * _B}, [1, 0, 1], "entropy kl_divergence sample"),
    "Poisson": ({"rate": _B}, _A * 2, f"{_MOMENTS} sample"),
    "MultivariateNormalDiag": ({"loc": _A * _B, "scale_diag": _A}, _FRACTIONS, f"{_MOMENTS} entropy kl_divergence"),
    "MultivariateNormalTriL": ({"loc": _A, "scale_tril": _COVARIANCE}, _A * _B, f"{_MOMENTS} entropy sample"),
    "MultivariateNormalFullCovariance": ({"loc": _A * _B, "covariance_matrix": _COVARIANCE}, _FRACTIONS, _MOMENTS),
    "WishartFull": ({"df": 3.0, "scale": _COVARIANCE}, np.eye(2) + 1, "mean"),
}


def _observed(tf, family, given, value, methods):
    kind = getattr(tf.contrib.distributions, family)
    dtype = tf.float32 if family == "StudentT" else tf.float64  # TensorFlow's fails on doubles
    parameters = {name: tf.constant(x, dtype) for name, x in given.items()}
    subject = kind(**parameters)
    other = kind(**{name: 2 * x for name, x in parameters.items()})
    arguments = {"kl_divergence": [other], "sample": [[2, 1], 5]}
    arguments.update(dict.fromkeys(["log_prob", "prob", "cdf", "log_cdf"], (value,)))
    results = {name: getattr(subject, name)(*arguments.get(name, ())) for name in f"log_prob prob {methods}".split()}
    shapes = {name: result.shape.as_list() for name, result in results.items()}
    results["slopes"] = tf.gradients(results["log_prob"], list(parameters.values()))
    sizes = [subject.batch_shape.as_list(), subject.event_shape.as_list()]
    return [tf.Session().run(results), shapes, sizes, harness.describe_signature(kind.__init__)]


def each_family_has_its_formulas(tf):
    return {family: _observed(tf, family, *row) for family, row in FAMILIES.items()}


def a_mixture_weighs_its_components(tf):
    families = tf.contrib.distributions
    components = [families.MultivariateNormalDiag([0.0, 1.0]), families.MultivariateNormalDiag([2.0, 3.0], [1.0, 2.0])]
    mixture = families.Mixture(families.Categorical(probs=[0.25, 0.75]), components)
    return tf.Session().run([mixture.log_prob([[0.5, 1.0], [3.0, 3.0]]), mixture.mean()])


def the_edges_of_a_support_have_their_limits(tf):
    families = tf.distributions
    return tf.Session().run([
        families.Uniform().log_prob([-1.0, 0.0, 1.0, np.nan]),
        families.Exponential(2.0).log_prob(0.0),
        families.Categorical(probs=[0.0, 1.0]).log_prob(1),
        families.StudentT([0.5, 1.5, 3.0], 0.0, 1.0).variance(),
    ])  # fmt: skip


def a_batch_may_have_a_size_that_only_a_run_knows(tf):
    loc = tf.placeholder(tf.float32, [None, 2])
    sample = tf.distributions.Normal(loc, 1.0).sample(3, seed=1)
    return [sample.shape.as_list(), tf.Session().run(sample, {loc: [[0, 10]]})]


def bad_parameters_are_refused(tf):
    return [
        harness.attempt(lambda: tf.Session().run(tf.distributions.Normal(0.0, -1.0, validate_args=True).prob(0.0))),
        harness.attempt(tf.distributions.Bernoulli, logits=0.0, probs=0.5),
    ]
