"""What the loops of samplers need of tier 1: indexing, small matrices, calls of NumPy, and work done once."""

import numpy as np
import pytest
from scipy import special

import rtensor as tf

RANDOM = np.random.default_rng(0)


@pytest.fixture
def run(monkeypatch, capsys):
    """The results on a tier, and what `explain` says of the run."""

    def run(function, *arrays, policy="always"):
        monkeypatch.setenv("RTENSOR_JIT", policy)
        inputs = [tf.placeholder(x.dtype, x.shape) for x in arrays]
        outputs, feed = function(*inputs), dict(zip(inputs, arrays, strict=True))
        with tf.Session(config=tf.ConfigProto(intra_op_parallelism_threads=2)) as session:
            results = session.run(outputs, feed)
            tf.explain(outputs, feed, session)
        return results, capsys.readouterr().out

    return run


@pytest.fixture
def compare(run):
    """Check that the whole run is compiled, and gives what NumPy gives."""

    def compare(function, *arrays, tolerance=0):
        (found, report), (expected, _) = run(function, *arrays), run(function, *arrays, policy="never")
        assert "NumPy" not in report
        for one, other in zip(found, expected, strict=True):
            np.testing.assert_allclose(one, other, tolerance, tolerance, strict=True)

    return compare


def repeat(count, step, start):
    return tf.while_loop(lambda i, x: i < count, lambda i, x: (i + 1, step(x)), [0, start])[1]


@pytest.mark.parametrize("width", [1, 19])
def test_gathers_and_their_sums(compare, width):
    def look_up(table, rows):
        flipped, pairs = tf.transpose(table), tf.stack([rows, rows % width], -1)
        picked = [tf.gather(table, rows), tf.gather(flipped, rows, axis=1), tf.gather_nd(table, pairs)]
        sums = tf.unsorted_segment_sum(picked[0], rows - 1, 6), tf.scatter_nd(pairs, picked[2], table.shape)
        return *picked, *sums, tf.gather(table[:2], rows[:2] % width, axis=1, batch_dims=1)

    compare(look_up, RANDOM.integers(-9, 9, (7, width)).astype(np.float32), RANDOM.integers(0, 7, (9000, 5), np.int32))


@pytest.mark.parametrize("shape", [(7,), (7, 3)])
def test_sorted_segments_with_constant_ids(compare, run, shape):
    def reduce(x, ids=(1, 1, 1, 2, 4, 4, 4)):
        results = tf.segment_sum(x, ids), tf.segment_mean(x, ids)
        assert results[0].shape.as_list()[0] is None
        return *results, *tf.gradients(tf.square(results[0]) + results[1], x)

    compare(reduce, RANDOM.normal(size=shape), tolerance=1e-14)
    with pytest.raises(tf.errors.InvalidArgumentError, match="sorted"):
        run(lambda x: tf.segment_sum(x, [0, 2, 1, 2, 2, 2, 2]), np.ones(shape))


@pytest.mark.parametrize("index", [-1, 3])
@pytest.mark.parametrize("use", [tf.gather, lambda x, ids: tf.scatter_nd(ids[:, None], x, [3])])
def test_a_bad_index_is_an_error(run, use, index):
    with pytest.raises(tf.errors.InvalidArgumentError, match=rf"= {index}, which is not in \[0, 3\)"):
        run(use, np.ones(3), np.int32([0, index, 1]))


@pytest.mark.parametrize(
    ("function", "message"),
    [(tf.cholesky, "not positive definite"), (lambda x: tf.matrix_triangular_solve(x, x), "singular")],
)
def test_a_bad_triangle_is_an_error(run, function, message):
    with pytest.raises(tf.errors.InvalidArgumentError, match=message):
        run(function, np.array([[1.0, 0], [2, 0]]))


@pytest.mark.parametrize("shape", [(2, 3, 3), (2, 4), (4, 2)])
def test_diagonals_and_bands(compare, shape):
    def parts(x):
        doubled = 2 * tf.matrix_diag_part(x)
        return tf.matrix_diag(doubled), tf.matrix_set_diag(x, doubled), tf.matrix_band_part(x, 1, 0)

    compare(parts, np.where(RANDOM.random(shape) < 0.2, np.inf, RANDOM.normal(size=shape)))


def test_batches_of_small_products(compare):
    def products(matrix, vectors, many):
        return tf.matmul(matrix, vectors), tf.matmul(matrix, matrix @ vectors, True), tf.matmul(many, many)

    shapes = (1, 200, 6), (2, 3, 6, 1), (7001, 3, 3)
    compare(products, *(RANDOM.integers(-3, 4, shape).astype(np.float64) for shape in shapes))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_special_functions(compare, dtype):
    x = np.concatenate([[0, np.inf, np.nan, 1, 2], np.geomspace(1e-20, 1e20, 60), RANDOM.uniform(0, 12, 60)])
    functions = tf.lgamma, tf.digamma, tf.erf, lambda x: tf.erfc(-x), lambda x: tf.lgamma(-x)
    compare(lambda x: [f(x) for f in functions], x.astype(dtype), tolerance=20 * np.finfo(dtype).eps)


def test_digamma_of_negative_numbers(run):
    x = np.array([-0.5, -7.25, -1e-9, -40.9, -2, -np.inf])
    np.testing.assert_allclose(run(tf.digamma, x)[0], [*special.digamma(x[:4]), np.inf, np.inf], 1e-12)


@pytest.mark.parametrize("size", [5, 1001])
def test_a_loop_draws_the_same_normal_numbers(compare, size):
    def walk(start):
        return [repeat(3, lambda x: x + tf.random_normal([size], dtype=tf.float64, seed=1), start)]

    tf.set_random_seed(1)
    compare(walk, np.zeros(size), tolerance=1e-14)


@pytest.mark.cpu_only
def test_a_loop_calls_numpy_for_ops_without_code(run):
    def step(x):
        noise = tf.truncated_normal([3], dtype=tf.float64, seed=2)
        products = tf.cond(x[0, 0] > 0, lambda: tf.cumprod(tf.transpose(x)[::-1]) / 9, lambda: -x)
        values, places = tf.nn.top_k(x, 2)
        row = tf.slice(x, [places[0, 0], 0], [1, 3])
        return tf.tanh(products) + noise + tf.reduce_sum(values) * row / 9

    def loop(x):
        return repeat(6, step, x)

    start = RANDOM.normal(size=(3, 3))
    (found, report), (expected, _) = run(loop, start), run(loop, start, policy="never")
    np.testing.assert_allclose(found, expected, 1e-9)
    assert "While" not in [line.split()[2] for line in report.splitlines() if "NumPy" in line]
    assert "Cumprod): there is no compiled code" in report


def test_a_called_kernel_that_fails_names_its_op_and_changes_nothing(session):
    x, total = tf.placeholder(tf.float64, [2, 2]), tf.Variable(1.0, dtype=tf.float64)
    end = repeat(4, lambda x: x - 1 + 0 * tf.linalg.lu(x, name="undo")[0], x)
    update = total.assign_add(tf.reduce_sum(end))
    session.run(total.initializer)
    with pytest.raises(tf.errors.InvalidArgumentError, match="while/undo' got a matrix that is not invertible"):
        session.run(update, {x: [[2, 2], [3, 5]]})
    assert session.run(update, {x: [[9, 0], [0, 20]]}) == 14


@pytest.mark.cpu_only
def test_an_assertion_in_a_loop_is_compiled_and_can_fail(run):
    def step(x):
        with tf.control_dependencies([tf.assert_less(x, tf.constant(5.0, tf.float64), message="too far")]):
            return x + 1

    found, report = run(lambda x: repeat(4, step, x), np.zeros(2))
    assert found.tolist() == [4, 4]
    assert "NumPy" not in report
    with pytest.raises(tf.errors.InvalidArgumentError, match="too far"):
        run(lambda x: repeat(4, step, x), np.array([0.0, 3]))


def test_an_assertion_in_a_loop_refuses_a_vector(monkeypatch):
    monkeypatch.setenv("RTENSOR_JIT", "always")
    holds = tf.placeholder(tf.bool)

    def step(x):
        with tf.control_dependencies([tf.Assert(holds, [x])]):
            return x + 1

    count = repeat(3, step, tf.constant(0))
    with tf.Session() as session:
        assert session.run(count, {holds: True}) == 3
        with pytest.raises(tf.errors.InvalidArgumentError, match="needs rank 0"):
            session.run(count, {holds: [True, False]})


def test_a_row_before_the_start_of_a_sequence_is_named_as_it_was_asked_for(monkeypatch):
    monkeypatch.setenv("RTENSOR_JIT", "always")
    first, length = tf.placeholder(tf.int32, []), tf.placeholder(tf.int32, [])
    rows = tf.range(length)
    _, total = tf.while_loop(lambda t, total: t < 0, lambda t, total: (t + 1, total + rows[t]), (first, 0))
    with tf.Session() as session:
        assert session.run(total, {first: -4, length: 4}) == 6
        with pytest.raises(tf.errors.InvalidArgumentError, match="got index -5"):
            session.run(total, {first: -5, length: 4})


@pytest.mark.cpu_only
def test_what_every_turn_shares_is_computed_before_the_loop(run):
    def loop(counts, start):
        return repeat(3, lambda x: repeat(2, lambda y: y * 0.5 + tf.lgamma(counts[::-1] + 1), x), start)

    counts = np.arange(200.0)
    found, report = run(loop, counts, np.zeros(200))
    np.testing.assert_allclose(found, special.gammaln(counts[::-1] + 1) * (2 - 0.5**5), 1e-14)
    assert report.rindex("Lgamma") < report.index("While")


def loss_of_no_such_label(n):
    loss = tf.nn.sparse_softmax_cross_entropy_with_logits(labels=[n + 5], logits=tf.fill([1, 2], tf.to_float(n)))
    return tf.to_int32(loss[0])


@pytest.mark.parametrize(
    "failing", [lambda n: 7 // n, lambda n: 2 ** (n - 1), lambda n: tf.gather([1], [n + 5])[0], loss_of_no_such_label]
)
def test_a_loop_without_turns_runs_nothing_that_can_fail(run, failing):
    assert run(lambda n: repeat(n, lambda x: x + failing(n), 3), np.array(0, np.int32))[0] == 3
