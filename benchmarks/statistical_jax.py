"""The workloads of `statistical.py` as an expert would write them in JAX."""

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.linalg import solve_triangular
from jax.scipy.special import gammaln
from statistical import LEAP_SIZE, LEAPS, counts_data, kalman_data, leapfrog_data, process_data
from workloads_jax import fed, train


def kalman():
    def loss(p, observation, series):
        transition, q, r = p[0], jnp.diag(jnp.exp(p[1])), jnp.diag(jnp.exp(p[2]))

        def step(state, y):
            mean, cov = transition @ state[0], transition @ state[1] @ transition.T + q
            error, cross = y - observation @ mean, observation @ cov
            spread = cross @ observation.T + r
            gain = jnp.linalg.solve(spread, cross).T
            surprise = jnp.linalg.slogdet(spread)[1] + jnp.sum(error * jnp.linalg.solve(spread, error))
            return (mean + gain @ error, cov - gain @ cross), 0.5 * surprise

        return jax.lax.scan(step, (jnp.zeros((4, 1)), jnp.eye(4)), series)[1].sum()

    return train(loss, *kalman_data(), 1e-5)


def leapfrog():
    @jax.jit
    def run(position, momentum, groups, x, y):
        def energy(q):
            mean, log_tau, slope, log_sigma, effects = q[0], q[1], q[2], q[3], q[4:]
            fitted = (mean + jnp.exp(log_tau) * effects)[groups] + slope * x
            return jnp.sum(0.5 * ((y - fitted) * jnp.exp(-log_sigma)) ** 2 + log_sigma) + 0.5 * jnp.sum(q**2)

        def leap(i, state):
            q = state[0] + 0.5 * LEAP_SIZE * state[1]
            p = state[1] - LEAP_SIZE * jax.grad(energy)(q)
            return q + 0.5 * LEAP_SIZE * p, p

        q, p = jax.lax.fori_loop(0, LEAPS, leap, (position, momentum))
        return energy(q) + 0.5 * jnp.sum(p**2)

    data = fed(leapfrog_data())
    return lambda: np.asarray(run(*data))


def process():
    def loss(p, x, y):
        z = x * jnp.exp(-p[0])
        squares = jnp.sum(z**2, 1, keepdims=True)
        distances = squares + squares.T - 2 * z @ z.T
        covariance = jnp.exp(p[1] - 0.5 * distances) + jnp.exp(p[2]) * jnp.eye(len(x))
        factor = jnp.linalg.cholesky(covariance, symmetrize_input=False)
        return 0.5 * jnp.sum(solve_triangular(factor, y, lower=True) ** 2) + jnp.sum(jnp.log(jnp.diag(factor)))

    return train(loss, *process_data(), 1e-5)


def counts():
    def loss(p, x, groups, y):
        slopes, effects, log_scale, log_size = p
        log_mean, size = x @ slopes + effects[groups], jnp.exp(log_size)
        ways = gammaln(y + size) - gammaln(size) - gammaln(y + 1)
        fits = ways + size * log_size + y * log_mean - (size + y) * jnp.log(size + jnp.exp(log_mean))
        return jnp.sum(0.5 * (effects * jnp.exp(-log_scale)) ** 2 + log_scale) - jnp.sum(fits)

    return train(loss, *counts_data(), 1e-5)
