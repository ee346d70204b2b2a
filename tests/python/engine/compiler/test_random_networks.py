"""The compiled kernels that neural networks need give what NumPy gives, on random sizes and any number of threads."""

import os
from unittest import mock

import numpy as np
import pytest

import rtensor as tf
from rtensor._engine.compiler import epilogues, windows
from rtensor._engine.compiler.cpu import compiler, machine, products
from rtensor._engine.compiler.cpu.winograd.tiles import Tiling
from rtensor._engine.passes.parts import Part

SEEDS = range(int(os.environ.get("RANDOM_NETWORKS", 12)))


class Inputs:
    """Small whole numbers, so that sums are exact in any order."""

    def __init__(self, seed):
        self.random, self.feed = np.random.default_rng(seed), {}
        self.dtype = self.pick([np.float32, np.float32, np.float64])

    def pick(self, items):
        return items[self.random.integers(len(items))]

    def numbers(self, *dims, odd=()):
        values = self.random.integers(-2, 3, dims).astype(self.dtype)
        for number in odd if values.size else ():
            values.flat[self.random.integers(values.size)] = number
        return values

    def fed(self, array):
        placeholder = tf.placeholder(array.dtype, array.shape)
        self.feed[placeholder] = np.asarray(array, order=self.pick("CCF"))
        return placeholder


def outcomes(fetches, feed, policy, threads=1):
    """Of two runs, or their errors; and the variables after them."""
    config, results = tf.ConfigProto(intra_op_parallelism_threads=threads), []
    with mock.patch.dict(os.environ, RTENSOR_JIT=policy), tf.Session(config=config) as session:
        session.run(tf.global_variables_initializer())
        for _ in range(2):
            try:
                results.append(session.run(fetches, feed))
            except tf.errors.InvalidArgumentError as error:
                results.append(type(error).__name__)
        return [x for x in tf.nest.flatten([results, session.run(tf.global_variables())]) if x is not None]


def assert_tiers_agree(fetches, feed, may_decline=False, tolerance=0):
    with mock.patch.object(compiler, "replay", wraps=compiler.replay) as replay:
        alone, shared = (outcomes(fetches, feed, "always", threads) for threads in (1, 3))
    assert may_decline or not replay.called
    for found, again, expected in zip(alone, shared, outcomes(fetches, feed, "never"), strict=True):
        np.testing.assert_array_equal(found, again, strict=True)
        if tolerance and not isinstance(expected, str):
            scale = np.abs(expected[np.isfinite(expected)]).max(initial=1)
            np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance * scale, strict=True)
        else:
            np.testing.assert_array_equal(found, expected, strict=True)


def product(make):
    """Its gradients are the products with a transposed operand."""
    batch, (rows, depth, columns) = make.pick([(), (), (3,)]), make.random.permutation(make.pick(SIZES))
    left, right = (
        make.fed(make.numbers(*batch, rows, depth, odd=[np.nan])),
        make.fed(make.numbers(*batch, depth, columns)),
    )
    upstream = make.fed(make.numbers(*batch, rows, columns))
    return [left @ right, *tf.gradients(left @ right, [left, right], upstream)]


SIZES = [(9, 13, 70), (10, 33, 1100), (20, 200, 150), (15, 64, 401), (98, 130, 290), (14, 40, 2500)]


@pytest.mark.parametrize("seed", SEEDS)
def test_matrix_products(seed):
    assert_tiers_agree(product(make := Inputs(seed)), make.feed)


@pytest.mark.parametrize(("vector_bytes", "registers"), [(16, 32), (64, 32)])
@pytest.mark.cpu_only
def test_products_with_the_tiles_of_other_processors(monkeypatch, vector_bytes, registers):
    other = machine.processor()._replace(vector_bytes=vector_bytes, vector_registers=registers)
    monkeypatch.setattr(machine, "processor", lambda: other)
    make = Inputs(3)
    left, right = make.fed(make.numbers(300, 205)), make.fed(make.numbers(300, 150))
    assert_tiers_agree(tf.matmul(left, right, transpose_a=True), make.feed)


def convolution(make, window, odd=()):
    layout, padding = make.pick(["NHWC", "NHWC", "NCHW"]), make.pick(["SAME", "VALID", [[3, 0], [1, 6]]])
    (inward, outward), sides = make.random.choice([3, 16, 20, 32, 40], 2), make.random.integers(5, 20, 2)
    if not isinstance(padding, str):
        padding = [[0, 0], *padding, [0, 0]] if layout == "NHWC" else [[0, 0], [0, 0], *padding]
    dims = (*sides, inward) if layout == "NHWC" else (inward, *sides)
    image = make.fed(make.numbers(make.pick([1, 2, 7]), *dims, odd=odd))
    filters = make.pick([make.fed, tf.constant])(make.numbers(*window, inward, outward))
    result = tf.nn.conv2d(image, filters, 1, padding, data_format=layout)
    return [result, *tf.gradients(result, [image, filters], make.fed(make.numbers(*result.shape.as_list())))]


@pytest.fixture
def always_winograd(monkeypatch):
    monkeypatch.setattr(Tiling, "is_worthwhile", True)


@pytest.mark.parametrize("seed", SEEDS)
def test_winograd_convolutions(always_winograd, seed):
    make, window = Inputs(seed), [(3, 3), (5, 5), (1, 3), (3, 3), (2, 4), (5, 1)][seed % 6]
    assert_tiers_agree(convolution(make, window), make.feed, tolerance=1e-5 * (max(window) > 3))


@pytest.mark.parametrize(("vector_bytes", "registers"), [(16, 32), (64, 32)])
@pytest.mark.cpu_only
def test_winograd_with_the_tiles_of_other_processors(always_winograd, monkeypatch, vector_bytes, registers):
    other = machine.processor()._replace(vector_bytes=vector_bytes, vector_registers=registers)
    monkeypatch.setattr(machine, "processor", lambda: other)
    assert_tiers_agree(convolution(make := Inputs(3), (3, 3)), make.feed)


@pytest.mark.cpu_only
def test_winograd_with_more_channels_than_stay_in_cache():
    make = Inputs(3)
    image, filters = make.fed(make.numbers(1, 13, 14, 120)), make.numbers(3, 3, 120, 304)
    assert_tiers_agree(tf.nn.conv2d(image, filters, 1, "SAME"), make.feed)


@pytest.mark.parametrize("odd", [np.nan, np.inf])
def test_winograd_leaves_nan_and_inf_where_numpy_has_them(always_winograd, odd):
    assert_tiers_agree(convolution(make := Inputs(0), (3, 3), [odd]), make.feed, may_decline=True)


@pytest.mark.parametrize("window", [3, 5])
def test_a_huge_pixel_does_not_reach_beyond_its_windows(window):
    image = np.zeros((4, 16, 16, 32), np.float32)
    image[:, 6, 9] = 1e20
    fed, filters = tf.placeholder(tf.float32, image.shape), np.random.default_rng(0).random((window, window, 32, 32))
    result = outcomes(tf.nn.conv2d(fed, filters.astype(np.float32), 1, "SAME"), {fed: image}, "always")[0]
    assert np.count_nonzero(result) == 4 * window * window * 32


@pytest.fixture
def taken_epilogues(monkeypatch):
    """Small arrays get what only large ones repay."""
    for module, name in ((epilogues, "_FEWEST_BYTES"), (products, "_UNCACHED_BYTES"), (windows, "_UNCACHED_BYTES")):
        monkeypatch.setattr(module, name, 0)
    with mock.patch.object(epilogues.Epilogue, "open", autospec=True, side_effect=epilogues.Epilogue.open) as taken:
        yield taken


def after_product(make, y, kind):
    """The first three kinds can be epilogues."""
    *dims, columns = y.shape.as_list()
    bias, residual = make.fed(make.numbers(columns)), tf.cumsum(make.fed(make.numbers(*dims, columns)), -1)
    if kind == 0:
        return tf.nn.relu((y - bias) * 2 + residual)
    if kind == 1:
        return [biased := tf.reshape(y, [-1, columns]) + bias, biased > 0, tf.cast(biased, tf.float64) * 3]
    if kind == 2:
        return tf.where(residual > 0, y, tf.square(y))
    return [y + make.fed(make.numbers(*dims, 1)), [y + bias, y], y + y[::-1]][kind - 3]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.cpu_only
def test_epilogues_of_products(taken_epilogues, seed):
    make, kind = Inputs(seed), seed % 6
    (rows, depth, columns), batch = [(70, 1100, 37), (203, 20, 64), (33, 9, 10)][seed // 2 % 3], [3] * (seed % 5 == 1)
    left = make.fed(make.numbers(*batch, rows, depth, odd=[np.nan]))
    layers = [left @ make.pick([make.fed, tf.constant])(make.numbers(*batch, depth, columns)) for _ in range(2)]
    assert_tiers_agree([after_product(make, y, kind) for y in layers], make.feed)
    assert kind < 3 or not taken_epilogues.called
    assert kind >= 3 or depth > rows or taken_epilogues.called  # a long sum is cut, and finished by a stage of its own


@pytest.mark.parametrize("seed", SEEDS[::2])
@pytest.mark.cpu_only
def test_epilogues_of_convolutions(always_winograd, taken_epilogues, seed):
    make, (stride, outward) = Inputs(seed), [(1, 32), (2, 37), (1, 48)][seed // 2 % 3]
    image, filters = make.fed(make.numbers(2, 9, 7, 16)), make.numbers(3, 3, 16, outward)
    result = tf.nn.conv2d(image, make.pick([make.fed, tf.constant])(filters), stride, "SAME")
    assert_tiers_agree(after_product(make, result, seed // 4 % 3), make.feed)
    assert taken_epilogues.called


def some_indices(make, sizes, *dims):
    """With repeats, and whether one is out of range. If `sizes` is a list, there is a column for each."""
    values = make.random.integers(0, sizes, dims + np.shape(sizes)).astype(make.pick([np.int32, np.int64]))
    is_bad = bool(values.size) and make.random.random() < 0.2
    if is_bad:
        values.flat[-1] = make.pick([-1, np.max(sizes)])
    return make.fed(np.asarray(values)), is_bad


def assert_compiled(fetches, feed, capsys):
    with mock.patch.dict(os.environ, RTENSOR_JIT="always"), tf.Session() as session:
        session.run(tf.global_variables_initializer())
        tf.explain(fetches, {key: np.array(x, order="C") for key, x in feed.items()}, session)
    text = capsys.readouterr().out
    assert "on data" not in text
    assert "no compiled code" not in text or "for a GPU" in text  # which leaves a few of these ops to the host


BY_ROWS = [tf.scatter_update, tf.scatter_add, tf.scatter_sub, tf.scatter_mul, tf.scatter_min, tf.scatter_max]
BY_COLUMNS = [
    *(tf.scatter_nd_update, tf.scatter_nd_add, tf.scatter_nd_sub, tf.scatter_div),
    *(tf.tensor_scatter_update, tf.tensor_scatter_add, tf.tensor_scatter_sub),
]


@pytest.mark.parametrize("seed", SEEDS)
def test_scatters(seed, capsys):
    """A bad index in any of them leaves all variables as they were."""
    make, fetches, is_bad, is_empty = Inputs(seed), [], False, False
    for number in range(3 * seed, 3 * seed + 3):
        scatter = (BY_ROWS + BY_COLUMNS)[number % 13]
        make.dtype = make.pick([np.float32, np.float64, np.float32 if scatter is tf.scatter_div else np.int32])
        dims, count = make.pick([(9,), (9, 5), (7, 3, 19), (40, 192)]), make.pick([(), (0,), (11,), (4, 5), (700,)] * 2)
        depth = 0 if scatter in (*BY_ROWS, tf.scatter_div) else make.pick([1, len(dims)])
        indices, is_outside = some_indices(make, list(dims[:depth]) or dims[0], *count)
        odd = [np.nan] * (make.dtype != np.int32)
        updates = make.fed(make.numbers(*count, *dims[max(depth, 1) :], odd=odd))
        target = (make.fed if "tensor" in scatter.__name__ else tf.Variable)(make.numbers(*dims, odd=odd))
        changed = scatter(target, indices, updates)
        fetches.append(make.pick([changed, changed.op, -changed]))
        is_bad, is_empty = is_bad or is_outside, is_empty or count == (0,)
    assert_tiers_agree(fetches, make.feed, may_decline=is_bad)
    if not (is_bad or is_empty):
        assert_compiled(fetches, make.feed, capsys)


OPTIMIZERS = [
    *(tf.train.AdagradOptimizer, tf.train.AdamOptimizer, tf.train.GradientDescentOptimizer, tf.train.RMSPropOptimizer),
    *(tf.train.FtrlOptimizer, lambda rate: tf.train.MomentumOptimizer(rate, 0.9)),
]


@pytest.mark.parametrize("seed", SEEDS)
def test_sparse_optimizer_steps(seed, capsys):
    make = Inputs(seed)
    dims, count = make.pick([(30,), (30, 5), (500, 128)]), make.pick([1, 50, 800, 800]) * (seed != 7)
    rows, is_bad = some_indices(make, dims[0], count)
    gradient = tf.IndexedSlices(make.fed(make.numbers(count, *dims[1:], odd=[np.nan] * (seed % 2))), rows)
    step = OPTIMIZERS[seed % 6](0.5).apply_gradients([(gradient, tf.Variable(make.numbers(*dims)))])
    assert_tiers_agree(step, make.feed, may_decline=is_bad, tolerance=1e-6)
    if count and not is_bad:
        assert_compiled(step, make.feed, capsys)


@pytest.mark.parametrize("seed", SEEDS)
def test_sparse_products(seed, capsys):
    make, flips = Inputs(seed), (bool(seed & 1), bool(seed & 2))
    shape, count, columns = [17, 30], make.pick([1, 40, 3000]) * (seed != 7), make.pick([1, 5, 19, 128, 141])
    (places, is_bad), values = some_indices(make, shape, count), make.fed(make.numbers(count, odd=[np.inf]))
    dense = make.fed(make.numbers(*[shape[not flips[0]], columns][:: -1 if flips[1] else 1], odd=[np.nan]))
    product = tf.sparse_tensor_dense_matmul(tf.SparseTensor(tf.to_int64(places), values, shape), dense, *flips)
    fetches = [product, *tf.gradients(product, [values, dense], make.fed(make.numbers(*product.shape.as_list())))]
    assert_tiers_agree(fetches, make.feed, may_decline=is_bad)
    if count and not is_bad:
        assert_compiled(fetches, make.feed, capsys)


@pytest.mark.parametrize("bad", [(-1, 0), (17, 0), (0, -1), (0, 30), (-(2**63), 0), (2**63 - 1, 2**62)])
@pytest.mark.parametrize("is_flipped", [False, True])
def test_a_bad_entry_is_found_whichever_task_meets_it(bad, is_flipped):
    make = Inputs(0)
    places = np.insert(make.random.integers(0, [17, 30], (3999, 2)), 2000, bad, axis=0)
    matrix = tf.SparseTensor(fed := tf.placeholder(tf.int64, places.shape), make.numbers(4000), [17, 30])
    product = tf.sparse_tensor_dense_matmul(matrix, make.numbers(17 if is_flipped else 30, 128), is_flipped)
    assert outcomes(product, {fed: places}, "always", threads=3) == ["InvalidArgumentError"] * 2


@pytest.mark.parametrize("seed", SEEDS)
def test_sorted_segments_with_fed_ids(seed, capsys):
    make, reduce = Inputs(seed), [tf.segment_sum, tf.segment_mean, tf.segment_max][seed % 3]
    ids = np.sort(make.random.integers(0, 30, make.pick([1, 9, 700]) * (seed != 7))).astype(
        make.pick([np.int32, np.int64])
    )
    if is_bad := seed in (3, 4, 9):
        ids = np.append([-1] if seed == 9 else [2, 31, 1], ids)
    data = make.fed(make.numbers(len(ids), *make.pick([(), (5,), (2, 16)]), odd=[np.nan]))
    fetches = [result := 2 * reduce(data, make.fed(ids)), tf.gradients(result * result, data)]
    assert_tiers_agree(fetches, make.feed, may_decline=is_bad, tolerance=1e-6)
    if is_bad:
        assert outcomes(result, make.feed, "always") == ["InvalidArgumentError"] * 2
    elif len(ids) and reduce is not tf.segment_max:
        assert_compiled(fetches, make.feed, capsys)


def test_the_number_of_segments_may_change_while_the_shapes_stay():
    ids = tf.placeholder(tf.int32, [3])
    means = tf.segment_mean([1.0, 3.0, 5.0], ids) + 1
    with mock.patch.dict(os.environ, RTENSOR_JIT="always"), tf.Session() as session:
        for last in [*range(1, 12), 2]:  # more numbers than get plans of their own
            assert session.run(means, {ids: [0, 0, last]}).tolist() == [3, *[1] * (last - 1), 6]


@pytest.mark.cpu_only
def test_explain_shows_only_the_work_that_a_run_does(capsys):
    table, rows = tf.Variable(np.zeros((1000, 4))), tf.placeholder(tf.float64, [2, 4])
    feed, stages, timed_call = {rows: np.ones((2, 4), order="F")}, [], Part.call
    with mock.patch.dict(os.environ, RTENSOR_JIT="always"), tf.Session() as session:
        session.run(table.initializer)
        with mock.patch.object(Part, "call", lambda part, *call: stages.append(part) or timed_call(part, *call)):
            tf.explain(tf.scatter_add(table, [3, 7], rows).op, feed, session)
    assert "NumPy" not in capsys.readouterr().out
    assert [[op.type for op in part.ops] for part in stages] == [[], ["ScatterAdd"]]  # the copy is nobody's


@pytest.mark.parametrize("seed", SEEDS)
def test_ranks_and_one_hot(seed, capsys):
    make = Inputs(seed)
    dims = [*make.pick([(), (1,), (3, 4), (700,)] if seed != 7 else [(0,)]), make.pick([1, 9, 100])]
    x = make.fed(make.numbers(*dims, odd=[np.nan, np.nan, np.inf, -np.inf]))
    whole = make.fed(make.numbers(*dims).astype(make.pick([np.uint8, np.int32, np.int64])))
    on, off = make.pick([(True, False), (3, -1), (0.5, np.nan)])
    fetches = [
        *(tf.nn.top_k(y, min(make.pick([1, 3, 64]), dims[-1])) for y in (x, whole)),
        *(find(make.pick([x, whole]), make.pick([0, -1]) if dims[0] else -1) for find in (tf.argmax, tf.argmin)),
        tf.one_hot(whole, 2, on, off, axis=make.pick([0, -1, len(dims) - 1])),
    ]
    assert_tiers_agree(fetches, make.feed)
    if dims[0]:
        assert_compiled(fetches, make.feed, capsys)


@pytest.mark.parametrize("seed", SEEDS)
def test_resizing(seed, capsys):
    make = Inputs(seed)
    name = ["bilinear", "nearest_neighbor", "bicubic", "area"][seed % 4]
    old, new = ([make.pick([1, 4, 7, 40]) for _ in range(2)] for _ in range(2))
    images = make.fed(make.numbers(make.pick([1, 3]) * (seed != 7), *old, make.pick([1, 3, 20]), odd=[np.inf, np.nan]))
    flags = make.pick([{}, {"align_corners": True}, {"half_pixel_centers": True}][: 2 if name == "area" else 3])
    fetches = [resized := getattr(tf.image, f"resize_{name}")(images, new, **flags)]
    if name != "area":
        upstream = make.numbers(*resized.shape.as_list(), odd=[np.inf]).astype(resized.dtype.as_numpy_dtype)
        fetches += tf.gradients(resized, images, make.fed(upstream))
    assert_tiers_agree(fetches, make.feed, tolerance=1e-6)
    if seed != 7:
        assert_compiled(fetches, make.feed, capsys)


def test_a_sparse_placeholder_of_any_shape_is_multiplied_in_compiled_code(capsys):
    matrix, dense = tf.sparse_placeholder(tf.float32), np.arange(6, dtype=np.float32).reshape(3, 2)
    product = tf.nn.relu(tf.sparse_tensor_dense_matmul(matrix, dense))
    with mock.patch.dict(os.environ, RTENSOR_JIT="always"), tf.Session() as session:
        for rows in [*range(1, 12), 2]:  # more shapes than get plans of their own
            feed = {matrix: ([[rows - 1, 2]], [2], [rows, 3])}
            np.testing.assert_array_equal(session.run(product, feed), [[0, 0]] * (rows - 1) + [[8, 10]])
        tf.explain(product, feed, session)
        for bad in ([2, 4], [2, 3, 1], [-1, 3], [1, 3]):
            with pytest.raises(tf.errors.InvalidArgumentError):
                session.run(product, {matrix: ([[1, 2]], [2], bad)})
    assert "NumPy" not in capsys.readouterr().out


@pytest.mark.parametrize("last_row", [2, 6])
def test_scatters_in_a_loop(last_row, capsys):
    make = Inputs(0)
    table, rows = tf.Variable(make.numbers(6, 5)), make.fed(np.array([[0, 3], [3, 3], [1, last_row]]))

    def turn(i, copy):
        changed = tf.scatter_add(table, rows[i], copy[:2] + 1)
        return i + 1, tf.tensor_scatter_sub(copy, rows[i][:, None], 2 * changed[2:4])

    fetches = tf.while_loop(lambda i, _: i < 3, turn, (0, make.fed(make.numbers(6, 5))))
    assert_tiers_agree(fetches, make.feed, may_decline=last_row == 6)
    if last_row < 6:
        assert_compiled(fetches, make.feed, capsys)


def test_an_operand_that_is_also_read_out_of_order_is_not_written_over():
    make = Inputs(0)
    x, rows = make.fed(make.numbers(400, 400)), make.fed(make.random.integers(400, size=400))
    readers = [tf.transpose, lambda y: y[::-1], lambda y: y[:, :1], lambda y: tf.gather(y, rows), tf.negative]
    products = [tf.matmul(x, x + number) for number in range(len(readers))]
    assert_tiers_agree([tf.cumsum(y - read(y), 1) for y, read in zip(products, readers, strict=True)], make.feed)
