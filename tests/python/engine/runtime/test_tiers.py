"""When plans are compiled, and what a user can see of a plan."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import threadpoolctl

import rtensor as tf
from rtensor._engine.compiler.cpu import machine
from rtensor._formats.protos.traces import Timeline
from support.measures import peak_bytes
from support.processes import script


def test_a_short_script_loads_no_compiler(tmp_path):
    source = "[train() for _ in range(20)]; print(*{'llvmlite', 'scipy', 'google.protobuf'} & sys.modules.keys())"
    assert script(source, tmp_path, "auto") == []


def test_a_misspelt_policy_is_refused(monkeypatch):
    monkeypatch.setenv("RTENSOR_JIT", "on")
    with pytest.raises(ValueError, match="RTENSOR_JIT must be auto, always or never, not 'on'"):
        tf.Session()


def test_a_hot_plan_is_compiled_by_itself_at_the_same_step_every_time(capsys):
    x = tf.placeholder(tf.float64, [None])
    total, feed = tf.reduce_sum(tf.square(x) + x), {x: np.ones(2_000_000)}

    def runs_on_numpy(session):
        for runs in range(1000):
            tf.explain(total, feed, session)
            if capsys.readouterr().out.startswith("Tier 1"):
                return runs
            assert [session.run(total, feed) for _ in range(20)] == [4e6] * 20
        return None

    assert 1 < runs_on_numpy(tf.Session()) == runs_on_numpy(tf.Session())


def test_a_program_outlives_a_compiler_that_fails(monkeypatch):
    monkeypatch.setattr(machine, "load", lambda text: os.stat("no executable memory"))
    x, session = tf.placeholder(tf.float64, [None]), tf.Session()
    total, feed = tf.reduce_sum(x + x), {x: np.ones(2_000_000)}
    with pytest.warns(UserWarning, match="stays on NumPy") as caught:
        assert {session.run(total, feed) for _ in range(100)} == {4e6}
    assert len(caught) == 1


def test_a_compiled_step_allocates_no_array_of_its_own(monkeypatch):
    monkeypatch.setenv("RTENSOR_JIT", "always")
    w, x = tf.Variable(tf.ones([500, 500])), tf.placeholder(tf.float32, [500, 500])
    step = tf.train.AdamOptimizer().minimize(tf.reduce_sum(tf.tanh(tf.matmul(x, w))))
    feed = {x: np.ones((500, 500), np.float32)}
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        assert warm_peak(session, step, feed) < 20_000


def warm_peak(session, *arguments):
    session.run(*arguments)
    return peak_bytes(lambda: session.run(*arguments))


def test_a_sparse_step_does_not_copy_the_table(session):
    table, rows = tf.Variable(tf.ones([50_000, 10])), tf.placeholder(tf.int32, [None])
    step = tf.train.MomentumOptimizer(0.5, 1).minimize(tf.gather(table, rows))
    session.run(tf.global_variables_initializer())
    assert warm_peak(session, step, {rows: [1, 1, 2]}) < 100_000
    np.testing.assert_array_equal(session.run(table)[:4, 0], [1, -2, -0.5, 1])


def test_a_bad_index_in_one_scatter_keeps_every_update_from_happening(session):
    a, b, c = variables = [tf.Variable(np.zeros(3)) for _ in range(3)]
    row = tf.placeholder(tf.int32, [])
    updates = [tf.scatter_add(a, [0, 1, 2], b), b.assign_add(np.ones(3)), tf.scatter_add(c, row, 1)]
    session.run(tf.global_variables_initializer())
    with pytest.raises(tf.errors.InvalidArgumentError):
        session.run(updates, {row: 3})
    before, *_ = session.run([c[::-1], *updates], {row: 2})
    np.testing.assert_array_equal([before, *session.run(variables)], [[0, 0, 0], [0, 0, 0], [1, 1, 1], [0, 0, 1]])


def test_a_feed_stored_by_columns_is_not_copied(session):
    x, rows = tf.placeholder(tf.float64, [None, 7]), np.arange(700_000.0).reshape(-1, 7)
    total = tf.reduce_sum(tf.matmul(x, np.arange(7.0)[:, None]))
    assert warm_peak(session, total, {x: np.asfortranarray(rows)}) < rows.nbytes / 4
    assert [session.run(total, {x: np.array(rows, order=order)}) for order in "FC"] == [sum(rows @ np.arange(7))] * 2


def test_explain_shows_what_is_fused_and_why_not_and_changes_nothing(session, tier, capsys):
    v = tf.Variable(np.arange(4.0))
    fetches = {"running": tf.cumprod(tf.exp(v) * 2), "step": v.assign_add(np.ones(4))}
    session.run(v.initializer)
    tf.explain(fetches, session=session)
    heading, _, *rows, _ = capsys.readouterr().out.splitlines()
    found = [" ".join(row.split()[1:]) for row in rows]
    if tier == "never":
        assert heading == "Tier 0: NumPy, because RTENSOR_JIT is never."
        assert found == ["NumPy Exp (Exp)", "NumPy Mul (mul)", "NumPy Cumprod (Cumprod)", "NumPy AssignAdd (AssignAdd)"]
    else:
        assert heading == "Tier 1: compiled."
        assert found == [
            "compiled Exp, Mul (mul)",
            "NumPy Cumprod (Cumprod): there is no compiled code for this op",
            "compiled AssignAdd (AssignAdd)",
        ]
    np.testing.assert_array_equal(session.run(v), np.arange(4.0))


def test_a_traced_run_is_a_real_one_and_gives_a_timeline(session):
    v, metadata = tf.Variable(np.eye(3)), tf.RunMetadata()
    step = v.assign_add(tf.matmul(v, v, name="product"), name="step")
    session.run(v.initializer)
    session.run(step, options=tf.RunOptions(), run_metadata=metadata)
    assert not metadata.step_stats.dev_stats
    result = session.run(step, options=tf.RunOptions(trace_level=tf.RunOptions.FULL_TRACE), run_metadata=metadata)
    np.testing.assert_array_equal([result, session.run(v)], [6 * np.eye(3)] * 2)
    _, *events = json.loads(Timeline(metadata.step_stats).generate_chrome_trace_format())["traceEvents"]
    assert [(event["name"], event["args"]["name"]) for event in events] == [
        ("MatMul", "product"),
        ("AssignAdd", "step"),
    ]
    assert events[0]["ts"] + events[0]["dur"] <= events[1]["ts"]
    with pytest.raises(NotImplementedError, match="output_partition_graphs"):
        session.run(step, options=tf.RunOptions(output_partition_graphs=True))


def test_a_product_has_the_same_bits_whichever_thread_runs_it(session):
    a, b = np.random.default_rng(0).standard_normal((2, 512, 512), np.float32)
    x = tf.placeholder(tf.float32)
    with threadpoolctl.threadpool_limits(2, "blas"), ThreadPoolExecutor(1) as pool:
        here, there = session.run(x @ b, {x: a}), pool.submit(session.run, x @ b, {x: a}).result()
    np.testing.assert_array_equal(here, there)


def test_a_product_leaves_the_threads_of_blas_as_they_were(session):
    x = tf.placeholder(tf.float32, [200, 200])
    with threadpoolctl.threadpool_limits(2, "blas"):
        before = threadpoolctl.threadpool_info()
        assert session.run(x @ x, {x: np.ones((200, 200))})[0, 0] == 200
        assert threadpoolctl.threadpool_info() == before
