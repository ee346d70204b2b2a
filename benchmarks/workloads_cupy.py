"""The workloads of `workloads.py` in plain CuPy, one op at a time, with gradients by hand. `gpu.py` runs them."""

import cupy as cp
import numpy as np
from workloads import LARGE_CNN, LARGE_MLP, cnn_layers, labels, layer, normal


def use_gpu():
    """Gives the GPU's name."""
    (cp.ones((2, 2)) @ cp.ones((2, 2))).sum().item()  # so that a missing library or header shows now
    return cp.cuda.runtime.getDeviceProperties(0)["name"].decode()


def train(loss_and_gradients, start, data, rate, adam=True):
    params = [cp.array(value) for value in start]
    moments = [(cp.zeros_like(p), cp.zeros_like(p)) for p in params]
    steps = 0

    def step():
        nonlocal steps
        steps += 1
        size = rate * (1 - 0.999**steps) ** 0.5 / (1 - 0.9**steps)
        value, gradients = loss_and_gradients(params, *map(cp.asarray, data))
        for p, g, (m, v) in zip(params, gradients, moments):
            if adam:
                m += 0.1 * (g - m)
                v += 0.001 * (g * g - v)
                p -= size * m / (cp.sqrt(v) + 1e-8)
            else:
                p -= rate * g
        return value.item()

    return step


# A stage of a net gives its result, and a function from the result's gradient to the input's.


def relu(x):
    return cp.maximum(x, 0), lambda upstream: upstream * (x > 0)


def pool(x):
    rows, height, width, channels = x.shape
    squares = x.reshape(rows, height // 2, 2, width // 2, 2, channels)
    most = squares.max((2, 4))
    spread = np.s_[:, :, None, :, None]
    return most, lambda upstream: (upstream[spread] * (squares == most[spread])).reshape(x.shape)


def as_matrix(x, w):
    """What `w` multiplies: a row for each example, or for each window if `w` is a convolution's."""
    if w.ndim == 2:
        return x.reshape(len(x), -1)
    size, (_, height, width, _) = len(w), x.shape
    padded = cp.pad(x, [(0, 0), (size // 2, size // 2), (size // 2, size // 2), (0, 0)])
    shifted = [padded[:, i : i + height, j : j + width] for i, j in np.ndindex(size, size)]
    return cp.concatenate(shifted, 3).reshape(-1, size * size * x.shape[3])


def weigh(x, w, b, gradients, is_first):
    """A dense layer or a convolution. On the way back, it puts the gradients of `w` and `b` before the others."""
    matrix = as_matrix(x, w)

    def back(upstream):
        flat = upstream.reshape(-1, len(b))
        gradients[:0] = (matrix.T @ flat).reshape(w.shape), flat.sum(0)
        if is_first:
            return None
        turned = w.T if w.ndim == 2 else w[::-1, ::-1].swapaxes(2, 3).reshape(-1, x.shape[3])
        return (as_matrix(upstream, w) @ turned).reshape(x.shape)

    return (matrix @ w.reshape(-1, len(b)) + b).reshape(*x.shape[: w.ndim - 1], -1), back


def classify(layers, rows, rate, adam=True, example=(784,), pool_every=1):
    def loss_and_gradients(p, x, y):
        x, gradients, way_back = x.reshape(rows, *example), [], []
        for count, (w, b) in enumerate(zip(p[::2], p[1::2]), 1):
            x, back = weigh(x, w, b, gradients, is_first=count == 1)
            way_back.append(back)
            for stage in [relu] * (count < len(layers)) + [pool] * (w.ndim == 4 and count % pool_every == 0):
                x, back = stage(x)
                way_back.append(back)
        x = x - x.max(1, keepdims=True)
        log_shares = x - cp.log(cp.exp(x).sum(1, keepdims=True))
        upstream = (cp.exp(log_shares) - y) / rows
        for back in reversed(way_back):
            upstream = back(upstream)
        return (y * log_shares).sum() / -rows, gradients

    data = normal(8, rows, np.prod(example)), labels(rows)
    return train(loss_and_gradients, [x for pair in layers for x in pair], data, rate, adam)


def linear():
    def loss_and_gradients(p, x, y):
        error = p[0] * x + p[1] - y
        return (error * error).mean(), [2 * (error * x).mean(), 2 * error.mean()]

    data = np.float32([1, 2, 3])
    return train(loss_and_gradients, (np.float32([0.3]), np.float32([0.1])), (data, data), 0.001, adam=False)


def glm():
    def loss_and_gradients(p, x, y):
        z = x @ p[0]
        return (cp.logaddexp(0, z) - y * z).mean(), [x.T @ (1 / (1 + cp.exp(-z)) - y) / len(y)]

    data = normal(0, 100_000, 50, dtype=np.float64), (normal(1, 100_000, 1) > 0).astype(np.float64)
    return train(loss_and_gradients, [np.zeros((50, 1))], data, 0.01)


def softmax():
    return classify([layer(0, 784, 10, scale=0)], 100, 0.001, adam=False)


def mlp():
    return classify([layer(0, 784, 256), layer(1, 256, 256), layer(2, 256, 10)], 128, 1e-5)


def cnn():
    kernels, matrices = cnn_layers()
    return classify(kernels + matrices, 64, 1e-5, example=(28, 28, 1))


def large_mlp():
    return classify(LARGE_MLP.layers()[1], LARGE_MLP.rows, 1e-5)


def large_cnn():
    kernels, matrices = LARGE_CNN.layers()
    return classify(kernels + matrices, LARGE_CNN.rows, 1e-5, example=LARGE_CNN.example, pool_every=2)


def likelihood():
    def loss_and_gradients(p, x):
        weight = 1 / (1 + cp.exp(-p[4]))
        log_sds = p[1], p[3]
        scores = [(x - mean) / cp.exp(log_sd) for mean, log_sd in (p[:2], p[2:4])]
        parts = [w * cp.exp(-0.5 * z * z - log_sd) for w, z, log_sd in zip((weight, 1 - weight), scores, log_sds)]
        total = parts[0] + parts[1]
        shares, gradients = [part / total for part in parts], []
        for share, z, log_sd in zip(shares, scores, log_sds):
            gradients += [-(share * z).mean() / cp.exp(log_sd), (share * (1 - z * z)).mean()]
        return -cp.log(total).mean(), [*gradients, weight - shares[0].mean()]

    return train(loss_and_gradients, (-1.0, 0.1, 1.0, 0.2, 0.3), [normal(0, 1_000_000, dtype=np.float64)], 0.001)


def loop():
    start = np.linspace(0.1, 0.9, 16)

    def step():
        s = cp.asarray(start)
        for _ in range(10_000):
            s = s + 0.0001 * s * (1 - s)
        return s.sum().item()

    return step
