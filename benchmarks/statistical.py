"""Statistical models in graph mode, on any engine with TensorFlow 1's API. `steps.py` times them."""

import numpy as np
from workloads import normal

LEAPS, LEAP_SIZE = 100, 0.002


def doubles(seed, *shape, scale=1.0):
    return normal(seed, *shape, scale=scale, dtype=np.float64)


def group_ids(rows, groups):
    return np.random.RandomState(5).randint(groups, size=rows).astype(np.int32)


def kalman_data():
    """The starting transition matrix and log variances of both noises; the observation matrix, and the series."""
    start = 0.8 * np.eye(4) + doubles(0, 4, 4, scale=0.05), np.zeros(4), np.zeros(4)
    return start, (np.eye(4) + doubles(1, 4, 4, scale=0.2), doubles(2, 500, 4, 1))


def leapfrog_data():
    """Position and momentum; then the groups, a covariate and the responses."""
    return doubles(0, 89, scale=0.1), doubles(1, 89), group_ids(1000, 85), doubles(2, 1000), doubles(3, 1000)


def process_data():
    """The logarithms of three length scales, of the variance and of the noise; the points, and the responses."""
    x = doubles(0, 300, 3)
    y = np.sin(x).sum(1, keepdims=True) + doubles(1, 300, 1, scale=0.1)
    return (np.zeros(3), np.float64(0), np.float64(-2)), (x, y)


def counts_data():
    """Slopes, intercepts, their log scale and the log dispersion; the covariates, the groups and the counts."""
    counts = np.random.RandomState(1).negative_binomial(3, 0.4, 50_000).astype(np.float64)
    start = np.zeros(8), doubles(2, 500, scale=0.1), np.float64(0), np.float64(0.5)
    return start, (doubles(0, 50_000, 8), group_ids(50_000, 500), counts)


def placeholders(tf, arrays):
    inputs = [tf.placeholder(x.dtype, x.shape) for x in arrays]
    return inputs, dict(zip(inputs, arrays))


def fit(tf, loss, start, data):
    inputs, feed = placeholders(tf, data)
    value = loss(*map(tf.Variable, start), *inputs)
    return [value, tf.train.AdamOptimizer(1e-5).minimize(value)], feed


def kalman(tf):
    """A Kalman filter's likelihood and its gradient: 500 steps of 4 x 4 matrices in a `scan`, with Adam."""

    def loss(transition, log_q, log_r, observation, series):
        q, r = tf.matrix_diag(tf.exp(log_q)), tf.matrix_diag(tf.exp(log_r))

        def step(state, y):
            mean, cov, _ = state
            mean, cov = transition @ mean, tf.matmul(transition @ cov, transition, transpose_b=True) + q
            error, cross = y - observation @ mean, observation @ cov
            spread = tf.matmul(cross, observation, transpose_b=True) + r
            gain = tf.transpose(tf.matrix_solve(spread, cross))
            surprise = tf.log(tf.matrix_determinant(spread)) + tf.reduce_sum(error * tf.matrix_solve(spread, error))
            return mean + gain @ error, cov - gain @ cross, 0.5 * surprise

        start = tf.zeros([4, 1], tf.float64), tf.eye(4, dtype=tf.float64), tf.zeros([], tf.float64)
        return tf.reduce_sum(tf.scan(step, series, start)[2])

    return fit(tf, loss, *kalman_data())


def leapfrog(tf):
    """100 leapfrog steps in a `while_loop`, for a regression on 1,000 rows with intercepts for 85 groups."""
    (position, momentum, groups, x, y), feed = placeholders(tf, leapfrog_data())

    def energy(q):
        mean, log_tau, slope, log_sigma, effects = q[0], q[1], q[2], q[3], q[4:]
        fitted = tf.gather(mean + tf.exp(log_tau) * effects, groups) + slope * x
        misfit = tf.reduce_sum(0.5 * tf.square((y - fitted) * tf.exp(-log_sigma)) + log_sigma)
        return misfit + 0.5 * tf.reduce_sum(tf.square(q))

    def leap(i, q, p):
        q += 0.5 * LEAP_SIZE * p
        p -= LEAP_SIZE * tf.gradients(energy(q), q)[0]
        return i + 1, q + 0.5 * LEAP_SIZE * p, p

    _, q, p = tf.while_loop(lambda i, q, p: i < LEAPS, leap, (0, position, momentum))
    return [energy(q) + 0.5 * tf.reduce_sum(tf.square(p))], feed


def process(tf):
    """A Gaussian process's marginal likelihood on 300 points and its gradient, with Adam."""

    def loss(log_lengths, log_variance, log_noise, x, y):
        z = x * tf.exp(-log_lengths)
        squares = tf.reduce_sum(tf.square(z), 1, keepdims=True)
        distances = squares + tf.transpose(squares) - 2 * tf.matmul(z, z, transpose_b=True)
        noise = tf.exp(log_noise) * tf.eye(int(x.shape[0]), dtype=tf.float64)
        factor = tf.cholesky(tf.exp(log_variance - 0.5 * distances) + noise)
        white = tf.matrix_triangular_solve(factor, y)
        return 0.5 * tf.reduce_sum(tf.square(white)) + tf.reduce_sum(tf.log(tf.matrix_diag_part(factor)))

    return fit(tf, loss, *process_data())


def counts(tf):
    """Negative binomial regression on 50,000 x 8 with 500 random intercepts, with Adam."""

    def loss(slopes, effects, log_scale, log_size, x, groups, y):
        log_mean, size = tf.linalg.matvec(x, slopes) + tf.gather(effects, groups), tf.exp(log_size)
        ways = tf.lgamma(y + size) - tf.lgamma(size) - tf.lgamma(y + 1)
        fits = ways + size * log_size + y * log_mean - (size + y) * tf.log(size + tf.exp(log_mean))
        return tf.reduce_sum(0.5 * tf.square(effects * tf.exp(-log_scale)) + log_scale) - tf.reduce_sum(fits)

    return fit(tf, loss, *counts_data())


WORKLOADS = {f.__name__: f for f in (kalman, leapfrog, process, counts)}
