"""`parameterized_truncated_normal` follows SciPy's distribution, far into the tails."""

import numpy as np
from scipy import stats

import rtensor as tf
from rtensor.distributions.truncated import parameterized_truncated_normal


def test_each_row_has_its_own_bounds():
    low, high = np.array([-1, 2, 40, -np.inf, -np.inf]), np.array([2, np.inf, 41, -30, np.inf])
    sample = parameterized_truncated_normal([5, 2000], 1.0, 2.0, 1 + 2 * low, 1 + 2 * high, tf.float64, seed=1)
    for row, a, b in zip(tf.Session().run(sample), low, high, strict=True):
        assert stats.kstest(row, stats.truncnorm(a, b, 1, 2).cdf).pvalue > 0.01
