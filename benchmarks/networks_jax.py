"""The workloads of `networks.py` as an expert would write them in JAX."""

import itertools

import jax
import jax.numpy as jnp
import networks
import numpy as np
from networks import BLOCKS, EPSILON, HEADS, LENGTH, RATE, RESNET_18, SMALL_RESNET, WIDTH, residual_blocks
from workloads_jax import fed, train


def fit(loss, start, data):
    return train(lambda p, *data: loss(iter(p), *data), start, data, RATE)


def dense(p, x):
    return x @ next(p) + next(p)


def cross_entropy(logits, classes):
    return jnp.mean(jax.nn.logsumexp(logits, 1) - jnp.take_along_axis(logits, classes[:, None], 1)[:, 0])


def convolution(x, kernel, stride=1):
    margins = [(len(kernel) // 2,) * 2] * 2
    return jax.lax.conv_general_dilated(x, kernel, (stride, stride), margins, None, None, ("NHWC", "HWIO", "NHWC"))


def max_pool(x, size):
    return jax.lax.reduce_window(x, -jnp.inf, jax.lax.max, (1, size, size, 1), (1, 2, 2, 1), "SAME")


def transformer():
    def loss(p, tokens, targets):
        def normalised(x):
            return jax.nn.standardize(x, epsilon=EPSILON) * next(p) + next(p)

        x = (next(p)[tokens] + next(p)).reshape(-1, WIDTH)
        for _ in range(BLOCKS):
            q, k, v = (y.reshape(-1, LENGTH, HEADS, WIDTH // HEADS) for y in jnp.split(dense(p, normalised(x)), 3, 1))
            x += dense(p, jax.nn.dot_product_attention(q, k, v, is_causal=True).reshape(-1, WIDTH))
            x += dense(p, jax.nn.gelu(dense(p, normalised(x)), approximate=False))
        return cross_entropy(dense(p, normalised(x)), targets.ravel())

    return fit(loss, *networks.transformer_data())


def graph():
    def loss(p, edges, strengths, x, classes):
        def spread(x):
            terms = strengths[:, None] * (x @ next(p))[edges[:, 1]]
            return jax.ops.segment_sum(terms, edges[:, 0], len(x), indices_are_sorted=True) + next(p)

        return cross_entropy(spread(jax.nn.relu(spread(x))), classes)

    return fit(loss, *networks.graph_data())


def embeddings():
    def adagrad(table, squares, ids, terms):
        rows, places = jnp.unique(ids, return_inverse=True, size=len(ids), fill_value=len(table))
        gradient = jax.ops.segment_sum(terms, places, len(ids))
        squares = squares.at[rows].add(gradient**2, mode="drop")
        return table.at[rows].add(-0.001 * gradient * jax.lax.rsqrt(squares[rows]), mode="drop"), squares

    def update(state, users, items, ratings):
        def loss(pair):
            return jnp.sum((jnp.sum(pair[0] * pair[1], 1) - ratings) ** 2)

        value, terms = jax.value_and_grad(loss)((state[0][0][users], state[1][0][items]))
        return value, (adagrad(*state[0], users, terms[0]), adagrad(*state[1], items, terms[1]))

    tables, data = fed(networks.ratings_data())
    state, update = tuple((x, jnp.full_like(x, 0.1)) for x in tables), jax.jit(update, donate_argnums=0)

    def step():
        nonlocal state
        value, state = jax.block_until_ready(update(state, *data))
        return np.asarray(value)

    return step


def unet():
    def loss(p, x, masks):
        def twice(x):
            for _ in range(2):
                x = jax.nn.relu(convolution(x, next(p)) + next(p))
            return x

        skipped = []
        for _ in range(2):
            skipped.append(twice(x))
            x = max_pool(skipped[-1], 2)
        x = twice(x)
        for skip in reversed(skipped):
            x = twice(jnp.concatenate([jax.image.resize(x, (*skip.shape[:3], x.shape[3]), "bilinear"), skip], 3))
        logits = convolution(x, next(p)) + next(p)
        return jnp.mean(jax.nn.softplus(logits) - masks * logits)

    return fit(loss, *networks.unet_data())


def resnet():
    def loss(p, x, classes):
        def convolve(x, stride):
            return jax.nn.standardize(convolution(x, next(p), stride), (0, 1, 2), epsilon=EPSILON) * next(p) + next(p)

        x = residual_blocks(jax.nn.relu(convolve(x, 1)), SMALL_RESNET, convolve, jax.nn.relu)
        return cross_entropy(dense(p, x.mean((1, 2))), classes)

    return fit(loss, *networks.resnet_data())


def inference():
    @jax.jit
    def run(start, image):
        p = iter(start)

        def convolve(x, stride):
            kernel, scale, offset, variance, mean = itertools.islice(p, 5)
            return (convolution(x, kernel, stride) - mean) * (scale * jax.lax.rsqrt(variance + EPSILON)) + offset

        x = residual_blocks(max_pool(jax.nn.relu(convolve(image, 2)), 3), RESNET_18, convolve, jax.nn.relu)
        return dense(p, x.mean((1, 2))).max()

    data = fed(networks.inference_data())
    return lambda: np.asarray(run(*data))
