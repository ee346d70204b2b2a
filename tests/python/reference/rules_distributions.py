"""`tf.distributions` and `tf.contrib.distributions`."""

import numpy as np

from reference import harness

_A, _B, _FRACTIONS = np.array([1.5, 3.0]), np.array([[0.5], [2.0], [4.0]]), np.array([0.25, 0.75])
_COVARIANCE = np.array([[2.0, 0.5], [0.5, 1.0]])
_OF_A_VALUE = "log_prob prob cdf log_cdf survival_function log_survival_function"
_COMMON = "log_prob prob batch_shape_tensor event_shape_tensor is_scalar_batch is_scalar_event"
_MOMENTS, _ENTROPIES = "mean variance stddev", "entropy kl_divergence cross_entropy"
_SCALAR, _VECTOR = f"{_OF_A_VALUE} {_MOMENTS} sample", f"{_MOMENTS} {_ENTROPIES} mode covariance sample"

#: For each family: its parameters, a value, and the methods that it has beside the common ones.
FAMILIES = {
    "Normal": ({"loc": _A, "scale": _B}, _FRACTIONS, f"{_SCALAR} {_ENTROPIES} mode quantile"),
    "Laplace": ({"loc": _A, "scale": _B}, _FRACTIONS, f"{_SCALAR} entropy mode"),
    "StudentT": ({"df": _A * _B + 2, "loc": _A, "scale": _B}, _FRACTIONS, f"{_SCALAR} entropy mode"),
    "Uniform": ({"low": -_A, "high": _B}, _FRACTIONS / 2, f"{_SCALAR} entropy range"),
    "Gamma": ({"concentration": _A, "rate": _B}, _FRACTIONS, f"{_SCALAR} {_ENTROPIES}"),
    "Exponential": ({"rate": _B}, _FRACTIONS, f"{_SCALAR} {_ENTROPIES}"),
    "Beta": ({"concentration1": _A, "concentration0": _A * 2}, _FRACTIONS, f"{_SCALAR} {_ENTROPIES} mode"),
    "Dirichlet": ({"concentration": _A}, _FRACTIONS, _VECTOR),
    "Bernoulli": ({"logits": _A - _B}, [1, 0], f"{_MOMENTS} {_ENTROPIES} mode sample"),
    "Categorical": ({"logits": _A * _B}, [1, 0, 1], f"{_ENTROPIES} mode cdf sample"),
    "Poisson": ({"rate": _B}, _A * 2, f"{_SCALAR} mode"),
    "MultivariateNormalDiag": ({"loc": _A * _B, "scale_diag": _A}, _FRACTIONS, _VECTOR),
    "MultivariateNormalTriL": ({"loc": _A, "scale_tril": _COVARIANCE}, _A * _B, _VECTOR),
    "MultivariateNormalFullCovariance": ({"loc": _A * _B, "covariance_matrix": _COVARIANCE}, _FRACTIONS, _VECTOR),
    "Logistic": ({"loc": _A, "scale": _B}, _FRACTIONS, f"{_SCALAR} entropy mode"),
    "Cauchy": ({"loc": _A, "scale": _B}, _FRACTIONS, f"{_SCALAR} entropy mode quantile"),
    "Chi2": ({"df": _A * _B}, _FRACTIONS, f"{_SCALAR} {_ENTROPIES}"),
    "InverseGamma": ({"concentration": _A * _B, "rate": _A * _B + 1}, _FRACTIONS, f"{_SCALAR} entropy mode"),
    "Binomial": ({"total_count": _A * 2, "logits": _A - 2}, np.array([3.0, 1.0]), f"{_OF_A_VALUE} {_MOMENTS} mode"),
    "NegativeBinomial": ({"total_count": _A * _B, "logits": _B - _A}, _A * _B * 4, f"{_SCALAR} mode"),
    "Multinomial": ({"total_count": 4.0, "logits": _A * _B}, np.array([1.0, 3.0]), f"{_MOMENTS} covariance"),
    "DirichletMultinomial": (
        {"total_count": 4.0, "concentration": _A * _B},
        np.array([1.0, 3.0]),
        f"{_MOMENTS} covariance",
    ),
    "WishartCholesky": ({"df": 3.0, "scale": np.tril(_COVARIANCE)}, np.eye(2) + 1, "mean scale"),
    "WishartFull": ({"df": 3.0, "scale": _COVARIANCE}, np.eye(2) + 1, "mean scale"),
}


def _observed(tf, family, given, value, methods):
    kind = getattr(tf.contrib.distributions, family)
    dtype = tf.float32 if family == "StudentT" else tf.float64  # TensorFlow's fails on doubles
    parameters = {name: tf.constant(x, dtype) for name, x in given.items()}
    subject = kind(**parameters)
    other = kind(**{name: 2 * x for name, x in parameters.items()})
    arguments = {"kl_divergence": [other], "cross_entropy": [other], "sample": [[2, 1], 5]}
    arguments.update(dict.fromkeys([*_OF_A_VALUE.split(), "quantile"], (value,)))
    results = {name: getattr(subject, name)(*arguments.get(name, ())) for name in f"{_COMMON} {methods}".split()}
    shapes = {name: result.shape.as_list() for name, result in results.items()}
    results["slopes"] = tf.gradients(results["log_prob"], list(parameters.values()))
    sizes = [subject.batch_shape.as_list(), subject.event_shape.as_list()]
    is_smooth = subject.reparameterization_type == tf.distributions.FULLY_REPARAMETERIZED
    return [tf.Session().run(results), shapes, sizes, is_smooth]


def each_family_has_its_formulas(tf):
    return {family: _observed(tf, family, *row) for family, row in FAMILIES.items()}


def a_mixture_weighs_its_components(tf):
    families = tf.contrib.distributions
    components = [families.MultivariateNormalDiag([0.0, 1.0]), families.MultivariateNormalDiag([2.0, 3.0], [1.0, 2.0])]
    mixture = families.Mixture(families.Categorical(probs=[0.25, 0.75]), components)
    statistics = [mixture.mean(), mixture.stddev(), mixture.entropy_lower_bound()]
    return tf.Session().run([mixture.log_prob([[0.5, 1.0], [3.0, 3.0]]), *statistics])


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


def far_tails_keep_their_logarithms(tf):
    x, p = tf.constant([-60.0, -12.0, -3.0, 0.0, 6.0, 60.0], tf.float64), tf.constant([1e-30, 1e-3, 0.4, 0.999])
    double, single = tf.distributions.Normal(np.float64(0), np.float64(1)), tf.distributions.Normal(0.0, 1.0)
    tails = [double.log_cdf(x), double.log_survival_function(x), single.log_cdf(tf.to_float(x)), single.quantile(p)]
    slopes = [tf.gradients(tails[0], x), tf.gradients(tails[-1], p)[0][1:]]
    return tf.Session().run([tails, slopes, single.quantile([0.0, 1.0])])


def an_undefined_statistic_is_nan_or_an_error(tf):
    def observe(allow_nan_stats):
        gamma = tf.distributions.Gamma([0.5, 2.0], 1.0, allow_nan_stats=allow_nan_stats)
        heavy = tf.distributions.StudentT([0.5, 3.0], 0.0, 1.0, allow_nan_stats=allow_nan_stats)
        odd = tf.distributions.Normal(np.nan, 1.0)
        results = [gamma.mode(), gamma.mean(), heavy.mean(), tf.distributions.kl_divergence(odd, odd, allow_nan_stats)]
        return [harness.attempt(tf.Session().run, result) for result in results]

    return [observe(True), observe(False)]


def related_families_have_a_divergence(tf):
    families = tf.contrib.distributions
    diagonal, full = families.MultivariateNormalDiag(_A, _A), families.MultivariateNormalTriL(_A * _B, _COVARIANCE)
    pairs = [(diagonal, full), (full, diagonal), (families.Exponential(2.0), families.Gamma(3.0, 1.0))]
    unrelated = harness.attempt(families.kl_divergence, families.Normal(0.0, 1.0), families.Gamma(1.0, 1.0))
    return [tf.Session().run([families.kl_divergence(*pair) for pair in pairs]), unrelated]


def a_copy_takes_other_parameters(tf):
    original = tf.distributions.Normal(1.0, scale=2.0)
    return [sorted(original.parameters.items()), tf.Session().run(original.copy(loc=5.0).mean())]


def a_subclass_gives_only_its_formulas(tf):
    class Triangular(tf.distributions.Distribution):
        def __init__(self):
            super().__init__(tf.float32, tf.distributions.FULLY_REPARAMETERIZED, False, True)

        def _batch_shape(self):
            return tf.TensorShape([])

        _event_shape = _batch_shape

        def _prob(self, x):
            return 2 * x

        def _sample_n(self, n, seed=None):
            return tf.sqrt(tf.random_uniform([n], seed=seed))

    subject = Triangular()
    results = [subject.log_prob([0.25, 0.5]), subject.sample([2, 2], seed=1), subject.batch_shape_tensor()]
    return [tf.Session().run(results), harness.attempt(subject.mean)]
