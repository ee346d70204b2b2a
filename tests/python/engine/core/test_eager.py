"""Eager mode: the tables in `reference/eager_*.py` against TensorFlow 1.15, its switches, and what it keeps."""

import copy
import gc
import subprocess
import sys
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import rtensor as tf
from reference import harness
from support.recordings import assert_same, recording

RULES = [(table, name) for table in harness.tables("eager") for name in harness.rules_of(table)]

eagerly = pytest.mark.usefixtures("eager")


@eagerly
@pytest.mark.parametrize(("table", "name"), RULES)
def test_rule(table, name):
    assert_same(harness.encode(harness.rules_of(table)[name](tf)), recording(table)[name])


def test_it_cannot_start_once_a_graph_has_ops():
    tf.constant(1)
    with pytest.raises(ValueError, match="at program startup"):
        tf.enable_eager_execution()
    assert not tf.executing_eagerly()


@eagerly
def test_a_training_loop_keeps_nothing():
    tf.set_random_seed(1)  # each draw then has a seed of its own
    w = tf.Variable([[1.0], [2.0]])

    def train(steps):
        for _ in range(steps):
            with tf.name_scope("step"), tf.GradientTape() as tape:
                loss = tf.reduce_mean(tf.square(tf.matmul(tf.random_uniform([3, 2]), w) - tf.Variable(1.0)))
            w.assign_sub(0.1 * tape.gradient(loss, w))
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        before, after = train(50), train(300)
    finally:
        tracemalloc.stop()
    graph = tf.get_default_graph()
    assert after - before < 300 * 150  # less than one array a step; Python's own caches are still filling
    assert (graph.collections, graph.unique_name("step")) == ([], "step")


@eagerly
def test_a_tape_holds_only_what_it_may_still_need():
    w = tf.Variable(1.0)
    with tf.GradientTape() as tape:
        middle, unrelated = w * 2, tf.constant(1.0) * 2
        y = middle * middle
    references = [weakref.ref(middle), weakref.ref(unrelated)]
    del middle, unrelated
    assert [reference() is None for reference in references] == [False, True]
    tape.gradient(y, w)
    assert references[0]() is None


@eagerly
def test_a_function_does_not_keep_the_variables_that_it_was_passed():
    traced = []
    double = tf.function(lambda x: traced.append(None) or x * 2)
    variable = tf.Variable(3.0)
    assert ([double(variable).numpy() for _ in range(2)], len(traced)) == ([6, 6], 1)
    assert double(copy.deepcopy(variable)).numpy() == 6
    reference = weakref.ref(variable)
    del variable
    gc.collect()
    assert reference() is None


@eagerly
def test_a_long_tape():
    y = w = tf.Variable(1.0)
    with tf.GradientTape() as tape:
        for _ in range(5000):
            y = y + w
    assert tape.gradient(y, w).numpy() == 5001


@eagerly
def test_threads_share_variables_but_not_tapes():
    w = tf.Variable(np.zeros(10_000))

    def work():
        for _ in range(100):
            w.assign_add(np.ones(10_000))
        return w * 2

    with tf.GradientTape() as tape, ThreadPoolExecutor(4) as pool:
        results = [future.result() for future in [pool.submit(work) for _ in range(4)]]
    assert set(w.numpy()) == {400}
    assert tape.gradient(results, w) is None


@eagerly
def test_overflow_is_quiet_but_numpy_is_left_alone():
    assert np.isinf((tf.constant(1.0) / 0).numpy())
    with pytest.warns(RuntimeWarning):
        np.float32(1) / np.float32(0)


@eagerly
def test_arrays_share_nothing_with_tensors():
    source = np.array([1.0, 2.0])
    x, v, passed = tf.constant(source), tf.Variable(source), tf.identity(source)
    for array in (source, x.numpy(), v.numpy(), np.asarray(x)):
        array[0] = 9
    assert [item.numpy().tolist() for item in (x, v, passed)] == [[1, 2]] * 3


@eagerly
def test_a_literal_zero_keeps_its_sign():
    assert [(1 / tf.convert_to_tensor(zero)).numpy() for zero in (0.0, -0.0)] == [np.inf, -np.inf]


@eagerly
def test_v2_behavior_compares_elements():
    tf.enable_v2_behavior()
    x, w = tf.constant([1, 2]), tf.Variable([1, 3])
    assert [(x == w).numpy().tolist(), (w != 3).numpy().tolist()] == [[True, False], [True, False]]
    assert (x == "text", x in (None,), {w: 1}[w]) == (False, False, 1)
    with tf.Graph().as_default():
        assert tf.Variable(1.0).dtype is tf.float32
    tf.disable_v2_behavior()
    with tf.Graph().as_default():
        assert tf.Variable(1.0).dtype.name == "float32_ref"
    assert (x == w, tf.executing_eagerly()) == (False, False)


@eagerly
def test_v2_spellings():
    from rtensor.compat import v2

    x = v2.constant([[1.0, 2.0]])
    assert v2.gather(x, [1], None, 1).numpy().tolist() == [[2.0]]
    assert v2.shape(v2.zeros_like(input=x), v2.int64).numpy().dtype == np.int64
    assert v2.where(x > 1, x, 0.0).numpy().tolist() == [[0.0, 2.0]]
    assert v2.nn.in_top_k([1], x, 1).numpy().tolist() == [True]
    assert v2.nn.dropout(x, 0.0).numpy().tolist() == [[1.0, 2.0]]
    assert v2.nn.softmax_cross_entropy_with_logits([[0.0, 1.0]], x).numpy() == pytest.approx(np.log1p(np.exp(-1)))
    assert np.abs(v2.random_uniform_initializer()([100])).max() <= 0.05
    samples = [v2.random.set_seed(3) or v2.random.normal([2]).numpy().tolist() for _ in range(2)]
    assert samples[0] == samples[1]
    with pytest.raises(TypeError, match="dimension"):
        v2.argmax(x, dimension=1)
    with pytest.raises(AttributeError, match=r"tf\.compat\.v2\.Session"):
        v2.Session()


@pytest.mark.parametrize(("program", "is_eager"), [
    ("import rtensor.compat.v2 as tf", True),
    ("import rtensor as tf; tf.use_as_tensorflow(); import tensorflow.compat.v2 as tf", False),
    ("import rtensor.compat.v1 as tf; tf.disable_v2_behavior(); tf.compat.v2", False),
    ("import rtensor as tf; tf.no_op(); tf.compat.v2", False),
])  # fmt: skip
def test_the_mode_that_a_program_starts_in(program, is_eager):
    command = [sys.executable, "-c", f"{program}; print(tf.constant(2))"]
    printed = subprocess.check_output(command, text=True, cwd=Path(tf.__file__).parents[1])
    assert printed == ("tf.Tensor(2" if is_eager else 'Tensor("Const:0"') + ", shape=(), dtype=int32)\n"


def test_compat_helpers():
    compat = tf.compat
    texts = [compat.as_text("é".encode()), compat.as_str_any(b"a"), compat.as_str_any(3), compat.path_to_str(Path("a"))]
    assert (compat.as_bytes("é"), texts) == (b"\xc3\xa9", ["é", "a", "3", "a"])
    assert list(map(compat.dimension_value, [*tf.TensorShape([None, 2]), 3])) == [None, 2, 3]
    assert compat.v1.train is tf.train
    with pytest.raises(TypeError, match="got 3"):
        compat.as_bytes(3)


@pytest.mark.usefixtures("eager")
def test_an_eager_variable_is_not_silently_rebound_to_a_tensor():
    weight = tf.Variable(1.0)
    with pytest.raises(RuntimeError, match="assign_sub"):
        weight -= 0.5
