"""The workloads of `sequences.py` as an expert would write them in JAX: a `scan`, jitted once for each length.

python sequences_jax.py [NAME ...]
"""

import functools
import json
import sys

import jax
import jax.numpy as jnp
import numpy as np
from sequences import (
    GRU_ROWS,
    GRU_UNITS,
    UNITS,
    WORKLOADS,
    gru_inputs,
    gru_lengths,
    gru_weights,
    lstm_weights,
    ragged_batches,
)
from workloads import measure
from workloads_jax import fed, tree


def train(loss, params, batches, rate=1e-5):
    """A step is a pass of Adam over the batches."""

    @functools.partial(jax.jit, donate_argnums=0)
    def update(state, batch):
        p, m, v, t = state
        value, g = jax.value_and_grad(loss)(p, *batch)
        m, v = tree(lambda m, g: 0.9 * m + 0.1 * g, m, g), tree(lambda v, g: 0.999 * v + 0.001 * g * g, v, g)
        size = (rate * jnp.sqrt(1 - 0.999**t) / (1 - 0.9**t)).astype(jnp.float32)
        return value, (tree(lambda p, m, v: p - size * m / (jnp.sqrt(v) + 1e-8), p, m, v), m, v, t + 1)

    batches = fed(batches)
    state = fed(params), tree(jnp.zeros_like, params), tree(jnp.zeros_like, params), jnp.float64(1)

    def step():
        nonlocal state
        values = []
        for batch in batches:
            value, state = update(state, batch)
            values.append(value)
        return np.mean(jax.block_until_ready((values, state))[0])

    return step


def lstm_lengths():
    def loss(p, x, y):
        def cell(state, row):
            i, j, f, o = jnp.split(jnp.concatenate([row, state[1]], 1) @ p[0] + p[1], 4, 1)
            memory = jax.nn.sigmoid(f + 1) * state[0] + jax.nn.sigmoid(i) * jnp.tanh(j)
            hidden = jax.nn.sigmoid(o) * jnp.tanh(memory)
            return (memory, hidden), hidden

        zeros = jnp.zeros((len(x), UNITS), x.dtype)
        hidden = jax.lax.scan(cell, (zeros, zeros), x.swapaxes(0, 1))[1]
        return -jnp.mean(jnp.sum(y * jax.nn.log_softmax(hidden.mean(0) @ p[2]), 1))

    return train(loss, lstm_weights(), ragged_batches())


def gru_fed():
    def loss(p, x):
        def turn(hidden, row):
            reset, keep = jnp.split(jax.nn.sigmoid(jnp.concatenate([row, hidden], 1) @ p[0]), 2, 1)
            hidden = keep * hidden + (1 - keep) * jnp.tanh(jnp.concatenate([row, reset * hidden], 1) @ p[1])
            return hidden, hidden

        return jnp.mean(jnp.square(jax.lax.scan(turn, jnp.zeros((GRU_ROWS, GRU_UNITS), x.dtype), x)[1] - 0.5))

    return train(loss, gru_weights(), [(gru_inputs()[:length],) for length in gru_lengths()])


if __name__ == "__main__":
    print(json.dumps({name: measure(globals()[name]()) for name in sys.argv[1:] or WORKLOADS}))
