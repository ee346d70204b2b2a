"""Loops whose length only a run tells, and steps that are fed many shapes."""

import numpy as np
import pytest

import rtensor as tf
from rtensor._engine.compiler.cpu.compiler import CpuCompiler
from rtensor._engine.runtime import tiers
from support.measures import peak_bytes, python_calls

RANDOM = np.random.default_rng(0)


@pytest.fixture
def open_session(monkeypatch):
    def open_session(policy):
        monkeypatch.setenv("RTENSOR_JIT", policy)
        return tf.Session()

    return open_session


@pytest.fixture
def compiled_groups(monkeypatch):
    groups, compile_group = [], CpuCompiler.compile_group
    monkeypatch.setattr(CpuCompiler, "compile_group", lambda *given: groups.append(1) or compile_group(*given))
    return groups


def growing(**options):
    return tf.TensorArray(tf.float64, 0, dynamic_size=True, clear_after_read=False, **options)


def repeat(count, step, start):
    return tf.while_loop(lambda i, _: i < count, lambda i, x: (i + 1, step(i, x)), (0, start))[1]


def with_gradient(x, count):
    last = repeat(count, lambda i, h: tf.tanh(h * x + 0.5), x)
    return [last, *tf.gradients(last, x)]


def through_arrays(x, count):
    states = tf.scan(lambda h, row: tf.tanh(h + row), tf.cast(tf.range(count), x.dtype)[:, None] * x / 500, x)
    return [states, *tf.gradients(states, x)]


def with_gaps(x, count):
    def step(i, array):
        return tf.cond(i % 3 > 0, lambda: array.write(i + 1, array.read(array.size() - 2) + x), lambda: array)

    return [repeat(count, step, growing(element_shape=[3]).write(1, x)).stack()]


def nested(x, count):
    def step(i, array):
        return repeat(2, lambda j, inner: inner.write(inner.size(), x * tf.cast(i + j, x.dtype)), array)

    return [repeat(count, step, growing()).stack()]


def asserted(x, count):
    def step(i, array):
        with tf.control_dependencies([tf.assert_less(i, 1000)]):
            return array.write(i, x + tf.cast(i, x.dtype))

    return [repeat(count, step, growing()).stack()]


@pytest.mark.parametrize("build", [with_gradient, through_arrays, with_gaps, nested, asserted])
def test_a_fed_length_is_compiled_once_and_calls_no_python_per_turn(open_session, compiled_groups, build):
    x, count = tf.placeholder(tf.float64, [3]), tf.placeholder(tf.int32, [])
    fetches, plain, compiled = build(x, count), open_session("never"), open_session("always")
    groups = []
    for turns in (5, 1, 300, 40):
        feed = {x: RANDOM.normal(size=3), count: turns}
        for found, expected in zip(compiled.run(fetches, feed), plain.run(fetches, feed), strict=True):
            np.testing.assert_allclose(found, expected, 1e-9, 1e-12, strict=True)
        groups.append(len(compiled_groups))
    assert len(set(groups)) == 1
    if build is not with_gaps:  # a list with gaps is handed back item by item
        few, many = (python_calls(lambda n=n: compiled.run(fetches, {x: np.ones(3), count: n})) for n in (30, 300))
        assert many < few + 20


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (lambda i, array: array.write(tf.minimum(i, 20), 1), "already been written"),
        (lambda i, array: array.write(20 - i, 1), "got index -1"),
        (lambda i, array: array.write(i + 1, array.write(i + 50, 1).read(3 * i)), "got index 78"),
    ],
)
def test_a_misused_array_raises_its_error(session, step, message):
    count = tf.placeholder(tf.int32, [])
    rows = repeat(count, lambda i, array: step(i, array), growing(element_shape=[], infer_shape=False))
    with pytest.raises(tf.errors.InvalidArgumentError, match=message):
        session.run(rows.stack(), {count: 30})


def test_each_version_of_an_array_keeps_its_own_items(session):
    def turn(i, array, total):
        one, other = array.write(i, np.float64(1)), array.write(i, np.float64(10))
        return i + 1, one, total + other.read(i) + one.read(i) + array.read(i)

    count = tf.placeholder(tf.int32, [])
    start = 0, tf.TensorArray(tf.float64, count, element_shape=[], clear_after_read=False), np.float64(0)
    _, array, total = tf.while_loop(lambda i, *_: i < count, turn, start)
    for turns in (3, 5):
        np.testing.assert_equal(session.run([array.stack(), total], {count: turns}), [np.ones(turns), 11 * turns])


def test_a_fed_size_that_shapes_a_turn_gets_code_for_each_value(session):
    count, size = tf.placeholder(tf.int32, []), tf.placeholder(tf.int32, [])
    rows = repeat(count, lambda i, array: array.write(i, tf.fill([size], tf.cast(i, tf.float64))), growing()).stack()
    for turns, width in ((3, 2), (4, 5), (2, 0), (5, 2)):
        expected = np.arange(turns)[:, None] * np.ones(width)
        np.testing.assert_array_equal(session.run(rows, {count: turns, size: width}), expected, strict=True)


def test_many_lengths_share_their_heat_and_one_plan(open_session, compiled_groups, monkeypatch, capsys):
    monkeypatch.setattr(tiers, "work_before_compiling", lambda graph, is_warm=False, **_: 1e6 if is_warm else 2e7)
    x = tf.placeholder(tf.float64, [None, None, 2])
    states = tf.scan(lambda h, row: tf.tanh(h + row), x)
    fetches, plain, session = [states, *tf.gradients(states, x)], open_session("never"), open_session("auto")

    def run_all(lengths, rows):
        for length in lengths:
            feed = {x: RANDOM.normal(size=(length, rows, 2))}
            np.testing.assert_allclose(session.run(fetches, feed), plain.run(fetches, feed), 1e-9, 1e-12)
        return len(compiled_groups)

    groups = run_all(range(2, 40), 3)
    tf.explain(fetches, {x: np.ones((39, 3, 2))}, session)
    assert capsys.readouterr().out.startswith("Tier 1: compiled, for any shapes.")
    del compiled_groups[groups:]
    assert run_all(range(40, 120), 3) == groups
    assert groups < run_all(range(2, 40), 4) < 2 * groups


def test_a_rare_batch_size_is_paid_for_by_the_runs_of_a_common_one(open_session, compiled_groups, monkeypatch):
    monkeypatch.setattr(tiers, "work_before_compiling", lambda graph, is_warm=False, **_: 5e6 if is_warm else 1e5)
    monkeypatch.setattr(tiers, "FEW_SHAPES", 0)
    x, session = tf.placeholder(tf.float64, [None, None]), open_session("auto")
    sums = tf.scan(tf.add, x)

    def groups_after(lengths, rows):
        for length in lengths:
            assert session.run(sums, {x: np.ones((length, rows))})[-1].tolist() == [length] * rows
        return len(compiled_groups)

    groups = groups_after(range(20, 30), 3)
    assert 0 < groups == groups_after([30, 31], 4) == groups_after(range(30, 70), 3) < groups_after([32], 4)


@pytest.mark.parametrize(
    "row_of", [lambda x, t: x[:, t], lambda x, t: x[:, -1 - t, :], lambda x, t: tf.gather(x, t, axis=-2)]
)
def test_rows_of_a_sequence_of_any_length_are_read_by_one_loop(open_session, compiled_groups, monkeypatch, row_of):
    monkeypatch.setattr(tiers, "work_before_compiling", lambda graph, is_warm=False, **_: 1e5)
    monkeypatch.setattr(tiers, "FEW_SHAPES", 0)
    x, count = tf.placeholder(tf.float64, [None, None, 2]), tf.placeholder(tf.int32, [])
    total = repeat(count, lambda t, h: h / 2 + row_of(x, t), tf.zeros([tf.shape(x)[0], 2], x.dtype))
    plain, session, groups = open_session("never"), open_session("auto"), []
    for length in range(30, 60):
        feed = {x: RANDOM.normal(size=(3, length, 2)), count: length}
        np.testing.assert_array_equal(session.run(total, feed), plain.run(total, feed), strict=True)
        groups.append(len(compiled_groups))
    assert 0 < groups[10] == groups[-1]
    with pytest.raises(tf.errors.InvalidArgumentError, match="index"):
        session.run(total, {x: np.ones((3, 5, 2)), count: 6})


def test_a_write_far_beyond_the_end_takes_no_room(session):
    count = tf.placeholder(tf.int32, [])
    size = repeat(count, lambda i, array: array.write(i * 10**8, np.float64(1)), growing()).size()
    session.run(size, {count: 1})
    assert peak_bytes(lambda: np.testing.assert_equal(session.run(size, {count: 3}), 2 * 10**8 + 1)) < 10**7


def test_many_batch_sizes_share_their_heat(open_session, monkeypatch, capsys):
    monkeypatch.setattr(tiers, "work_before_compiling", lambda graph, is_warm=False, **_: 1e4 if is_warm else 1e6)
    x, session = tf.placeholder(tf.float64, [None]), open_session("auto")
    y = tf.exp(x) * x
    for size in list(range(1, 21)) * 40:  # each alone would need some 300 runs
        np.testing.assert_allclose(session.run(y, {x: np.ones(size)}), np.full(size, np.e))
    tf.explain(y, {x: np.ones(7)}, session)
    assert capsys.readouterr().out.startswith("Tier 1")


@pytest.mark.parametrize(
    ("step", "blamed"),
    [
        (
            lambda x: tf.to_double(tf.size(tf.py_func(lambda: b"1", [], tf.string, name="it"))) * x,
            "it: it has effects",
        ),
        (lambda x: x + tf.reduce_sum(tf.unique(x, name="it")[0]), "it: its shape depends on data"),
        (lambda x: tf.concat([x, x[:1]], 0, name="it"), "it: its shape changes from turn to turn"),
    ],
)
def test_explain_names_the_op_that_keeps_a_loop_in_python(open_session, capsys, step, blamed):
    x = tf.placeholder(tf.float64, [None])
    tf.explain(repeat(4, lambda i, x: step(x * x) * 2, x), {x: np.ones(3)}, open_session("always"))
    assert f"While (while): while/{blamed}" in capsys.readouterr().out
