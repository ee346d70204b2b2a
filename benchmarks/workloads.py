"""Graph-mode workloads, timed per `Session.run` on any engine with TensorFlow 1's API.

    python workloads.py rtensor|tensorflow [NAME ...]

Prints one JSON object: for each workload, the median microseconds per step after warm-up, the seconds to
the end of the first step, and the value after five steps, on which engines must agree; for rtensor, the tier too.
"""

import contextlib
import importlib
import io
import json
import statistics
import sys
import time
from typing import NamedTuple

import numpy as np


def normal(seed, *shape, scale=1.0, dtype=np.float32):
    return (np.random.RandomState(seed).standard_normal(shape) * scale).astype(dtype)


def labels(rows):
    return np.eye(10, dtype=np.float32)[np.random.RandomState(9).randint(10, size=rows)]


def layer(seed, *shape, scale=0.03):
    """Starting weights, with their biases."""
    return normal(seed, *shape, scale=scale), np.zeros(shape[-1], np.float32)


def cnn_layers():
    """The convolutions and the dense layers of `cnn`, for the peers."""
    kernels = [layer(0, 5, 5, 1, 32, scale=0.05), layer(1, 5, 5, 32, 64, scale=0.05)]
    return kernels, [layer(2, 3136, 128), layer(3, 128, 10)]


class Net(NamedTuple):
    """The sizes of a classifier: its batch, its convolutions and then its dense layers."""

    rows: int
    #: The shape of one example.
    example: tuple
    kernels: list
    matrices: list

    @property
    def columns(self):
        return int(np.prod(self.example))

    def layers(self):
        """The convolutions' layers, and the dense ones."""
        shapes = self.kernels + self.matrices
        pairs = [layer(seed, *shape, scale=np.prod(shape[:-1]) ** -0.5) for seed, shape in enumerate(shapes, 10)]
        return pairs[: len(self.kernels)], pairs[len(self.kernels) :]


LARGE_MLP = Net(2048, (784,), [], [(784, 4096), *[(4096, 4096)] * 3, (4096, 10)])
LARGE_CNN = Net(
    256,
    (32, 32, 3),
    [(3, 3, 3, 64), (3, 3, 64, 64), (3, 3, 64, 128), (3, 3, 128, 128), (3, 3, 128, 256), (3, 3, 256, 256)],
    [(4096, 512), (512, 10)],
)


def classify(tf, optimizer, logits, x, rows):
    y = tf.placeholder(tf.float32, [None, 10])
    loss = tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits_v2(labels=y, logits=logits))
    return [loss, optimizer.minimize(loss)], {x: normal(8, rows, int(x.shape[1])), y: labels(rows)}


def linear(tf):
    """The tutorials' regression: all overhead."""
    x, y = tf.placeholder(tf.float32), tf.placeholder(tf.float32)
    w, b = tf.Variable([0.3]), tf.Variable([0.1])
    loss = tf.reduce_mean(tf.square(w * x + b - y))
    data = np.array([1, 2, 3], np.float32)
    return [loss, tf.train.GradientDescentOptimizer(0.001).minimize(loss)], {x: data, y: data}


def glm(tf):
    """Full-batch logistic regression, 100,000 x 50 doubles: memory bound."""
    x, y = tf.placeholder(tf.float64, [None, 50]), tf.placeholder(tf.float64, [None, 1])
    w = tf.Variable(np.zeros((50, 1)))
    loss = tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(labels=y, logits=tf.matmul(x, w)))
    feed = {x: normal(0, 100_000, 50, dtype=np.float64), y: (normal(1, 100_000, 1) > 0).astype(np.float64)}
    return [loss, tf.train.AdamOptimizer(0.01).minimize(loss)], feed


def softmax(tf):
    """Softmax regression on a batch of 100 images."""
    x = tf.placeholder(tf.float32, [None, 784])
    logits = tf.matmul(x, tf.Variable(tf.zeros([784, 10]))) + tf.Variable(tf.zeros([10]))
    return classify(tf, tf.train.GradientDescentOptimizer(0.001), logits, x, 100)


def dense(tf, x, seed, rows, columns):
    return tf.matmul(x, tf.Variable(normal(seed, rows, columns, scale=0.03))) + tf.Variable(tf.zeros([columns]))


def mlp(tf):
    """784-256-256-10 with Adam, batch 128."""
    x = tf.placeholder(tf.float32, [None, 784])
    hidden = tf.nn.relu(dense(tf, tf.nn.relu(dense(tf, x, 0, 784, 256)), 1, 256, 256))
    return classify(tf, tf.train.AdamOptimizer(1e-5), dense(tf, hidden, 2, 256, 10), x, 128)


def cnn(tf):
    """Two 5x5 convolutions with pooling and two dense layers, batch 64."""
    x = tf.placeholder(tf.float32, [None, 784])
    image = tf.reshape(x, [-1, 28, 28, 1])
    for seed, (channels, filters) in enumerate([(1, 32), (32, 64)]):
        kernel = tf.Variable(normal(seed, 5, 5, channels, filters, scale=0.05))
        image = tf.nn.relu(tf.nn.conv2d(image, kernel, [1, 1, 1, 1], "SAME") + tf.Variable(tf.zeros([filters])))
        image = tf.nn.max_pool(image, [1, 2, 2, 1], [1, 2, 2, 1], "SAME")
    hidden = tf.nn.relu(dense(tf, tf.reshape(image, [-1, 3136]), 2, 3136, 128))
    return classify(tf, tf.train.AdamOptimizer(1e-5), dense(tf, hidden, 3, 128, 10), x, 64)


def likelihood(tf):
    """Maximum likelihood of a two-part normal mixture on a million doubles: elementwise chains."""
    x = tf.placeholder(tf.float64, [None])
    m1, s1, m2, s2, mix = (tf.Variable(v, dtype=tf.float64) for v in (-1.0, 0.1, 1.0, 0.2, 0.3))

    def density(mean, log_sd):
        return tf.exp(-0.5 * tf.square((x - mean) / tf.exp(log_sd)) - log_sd)

    weight = tf.sigmoid(mix)
    loss = -tf.reduce_mean(tf.log(weight * density(m1, s1) + (1 - weight) * density(m2, s2)))
    return [loss, tf.train.AdamOptimizer(0.001).minimize(loss)], {x: normal(0, 1_000_000, dtype=np.float64)}


def loop(tf):
    """A 10,000-step recurrence on 16 doubles in `while_loop`."""
    start = tf.placeholder(tf.float64, [16])
    _, end = tf.while_loop(lambda i, s: i < 10_000, lambda i, s: (i + 1, s + 0.0001 * s * (1 - s)), (0, start))
    return [tf.reduce_sum(end)], {start: np.linspace(0.1, 0.9, 16)}


def lstm(tf):
    """128 LSTM units over the 28 rows of an image in `dynamic_rnn`, with Adam, batch 64."""
    x = tf.placeholder(tf.float32, [None, 784])
    cell = tf.nn.rnn_cell.LSTMCell(128, initializer=tf.constant_initializer(normal(0, 156, 512, scale=0.05)))
    _, state = tf.nn.dynamic_rnn(cell, tf.reshape(x, [-1, 28, 28]), dtype=tf.float32)
    return classify(tf, tf.train.AdamOptimizer(1e-5), dense(tf, state.h, 1, 128, 10), x, 64)


def large(tf, net):
    x = tf.placeholder(tf.float32, [None, net.columns])
    hidden, (kernels, matrices) = tf.reshape(x, [-1, *net.example]), net.layers()
    for count, (w, b) in enumerate(kernels, 1):
        hidden = tf.nn.relu(tf.nn.conv2d(hidden, tf.Variable(w), [1, 1, 1, 1], "SAME") + tf.Variable(b))
        if count % 2 == 0:
            hidden = tf.nn.max_pool(hidden, [1, 2, 2, 1], [1, 2, 2, 1], "SAME")
    hidden = tf.reshape(hidden, [-1, net.matrices[0][0]])
    for w, b in matrices:
        logits = tf.matmul(hidden, tf.Variable(w)) + tf.Variable(b)
        hidden = tf.nn.relu(logits)
    return classify(tf, tf.train.AdamOptimizer(1e-5), logits, x, net.rows)


def large_mlp(tf):
    """For a GPU, with Adam: 0.65 TFLOP of products."""
    return large(tf, LARGE_MLP)


def large_cnn(tf):
    """For a GPU, with Adam and pooling after every second convolution: 0.24 TFLOP."""
    return large(tf, LARGE_CNN)


#: Those that every peer has. TensorFlow 2 has dropped the cells that `lstm` needs.
WORKLOADS = {f.__name__: f for f in (linear, glm, softmax, mlp, cnn, likelihood, loop)}


def measure(step, warm_s=3.0, timed_s=1.5):
    """Time `step`, which returns the workload's value."""
    start = time.perf_counter()
    step()
    first = time.perf_counter() - start
    value = [step() for _ in range(4)][-1]
    times = []
    for seconds in (warm_s, timed_s):
        times, end = [], time.perf_counter() + seconds
        while len(times) < 5 or time.perf_counter() < end:
            start = time.perf_counter()
            step()
            times.append(time.perf_counter() - start)
    return {"us": round(statistics.median(times) * 1e6, 1), "first_s": round(first, 3), "value": float(value)}


def load(engine):
    tf = importlib.import_module(engine)
    if engine == "tensorflow":
        tf = tf.compat.v1
        tf.disable_v2_behavior()
    return tf


@contextlib.contextmanager
def started(tf, name, device=None, config=None):
    """The workload's fetches and feed, with its session as the default one."""
    with tf.Graph().as_default(), tf.Session(config=config) as session:
        with tf.device(device):
            fetches, feed = globals()[name](tf)
        session.run(tf.global_variables_initializer())
        yield session, fetches, feed


def explanation(tf, fetches, feed):
    with contextlib.redirect_stdout(io.StringIO()) as text:
        tf.explain(fetches, feed)
    return text.getvalue()


def tier(tf, fetches, feed):
    return int(explanation(tf, fetches, feed)[len("Tier ")])


def time_workload(tf, name):
    with started(tf, name) as (session, fetches, feed):
        result = measure(lambda: session.run(fetches, feed)[0])
        return dict(result, tier=tier(tf, fetches, feed)) if hasattr(tf, "explain") else result


if __name__ == "__main__":
    engine = load(sys.argv[1])
    print(json.dumps({name: time_workload(engine, name) for name in sys.argv[2:] or WORKLOADS}))
