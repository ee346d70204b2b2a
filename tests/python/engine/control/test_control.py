"""What no recording shows of control flow: errors, growth, tiers, printing, eager mode and exported graphs."""

import inspect
import subprocess
import sys

import numpy as np
import pytest

import rtensor as tf
from reference import control_cases, harness
from rtensor._engine.core.body import DEEPEST
from rtensor._engine.runtime import plan, tiers
from support.measures import peak_bytes, python_calls
from support.recordings import assert_same, recording


def counted(turns, step, start):
    return tf.while_loop(lambda i, _: i < turns, lambda i, x: (i + 1, step(i, x)), (0, start))[1]


def recurrence(x):
    """The states of a small recurrent network over the rows of `x`, and the gradients of their sum."""
    w = tf.constant(np.eye(4, dtype=np.float32) / 2)
    states = tf.scan(lambda h, row: tf.tanh(h @ w + row), x, tf.zeros_like(x[0]))
    return [states, *tf.gradients(states, [x, w])]


def warm_run(session, build, turns):
    x = tf.placeholder(tf.float32, [turns, 32, 4])
    fetches, feed = build(x), {x: np.ones([turns, 32, 4], np.float32)}
    session.run(fetches, feed)
    return lambda: session.run(fetches, feed)


def second_order(x):
    return tf.gradients(recurrence(x)[1] ** 2, x)


def growing(x):
    array = counted(tf.shape(x)[0], lambda i, a: a.write(i, x[0]), tf.TensorArray(x.dtype, 0, dynamic_size=True))
    return array.stack()


def read_twice(x):
    rows = tf.TensorArray(x.dtype, x.shape[0]).unstack(x)
    return tf.gradients(counted(x.shape[0], lambda i, h: tf.tanh(h * rows.read(i) + rows.read(i // 2)), x[0]), x)


def looked_up(x):
    return tf.gradients(counted(tf.shape(x)[0], lambda i, h: tf.sin(h * tf.gather(x, i)), x[0]), x)[0].op


@pytest.mark.parametrize("measure", [python_calls, peak_bytes])
@pytest.mark.parametrize("build", [recurrence, second_order, growing, looked_up])
def test_ten_times_the_turns_cost_ten_times_as_much(session, build, measure):
    few, many = (measure(warm_run(session, build, turns)) for turns in (40, 400))
    assert many < 13 * few


@pytest.mark.parametrize(
    "build", [recurrence, second_order, read_twice, looked_up, lambda x: tf.map_fn(recurrence, x[None], [x.dtype] * 3)]
)
def test_a_compiled_loop_calls_no_python(monkeypatch, build):
    monkeypatch.setenv("RTENSOR_JIT", "always")
    few, many = (python_calls(warm_run(tf.Session(), build, turns)) for turns in (70, 700))
    assert many <= few + 1  # a larger program may start threads


@pytest.mark.cpu_only
def test_a_loop_keeps_nothing_for_a_gradient_that_is_not_fetched(session):
    x = tf.placeholder(tf.float32, [10_000])
    end = counted(200, lambda i, h: tf.sin(h), x)
    tf.gradients(end, x)
    feed = {x: np.ones(10_000, np.float32)}
    session.run(end, feed)
    assert peak_bytes(lambda: session.run(end, feed)) < 10 * feed[x].nbytes


def test_a_small_loop_is_one_stage_and_another_is_fused_around_what_stays(monkeypatch, capsys):
    monkeypatch.setenv("RTENSOR_JIT", "always")
    x = tf.placeholder(tf.float64, [16])
    for step in (lambda i, s: s + s * tf.reduce_mean(s), lambda i, s: tf.exp(-tf.cumprod(s) * s)):
        tf.explain(counted(5, step, x), {x: np.zeros(16)}, tf.Session())
    small, other = capsys.readouterr().out.split("Tier 1")[1:]
    assert [line for line in small.splitlines() if "Mean" in line and "Less" in line]
    assert "Cumprod): there is no compiled code for this op" in other
    assert [line for line in other.splitlines() if "Exp" in line and "Mul" in line]


@pytest.mark.parametrize("is_known", [True, False])
def test_one_long_run_is_compiled_midway(monkeypatch, is_known):
    x = tf.placeholder(tf.float32, [3000 if is_known else None, 2, 4])
    fetches, feed = recurrence(x), {x: harness.floats(3000, 2, 4)}
    expected = tf.Session().run(fetches, feed)
    monkeypatch.setattr(tiers, "work_before_compiling", lambda graph, is_warm=False, **_: 20 * tiers.work_of(graph))
    turns, explain = [], plan.Plan.__init__

    def watched(self, graph, store):
        explain(self, graph, store)
        self.run = lambda *inputs, run=self.run: turns.append(1) or run(*inputs)

    monkeypatch.setattr(plan.Plan, "__init__", watched)
    for found, wanted in zip(tf.Session().run(fetches, feed), expected, strict=True):
        np.testing.assert_allclose(found, wanted, rtol=1e-3, atol=1e-5)
    assert len(turns) < (10 if is_known else 50)


def test_turns_count_towards_compiling_a_plan(capsys):
    session, x = tf.Session(), tf.placeholder(tf.float64, [16])
    for turns, tier in ((10, "Tier 0"), (12_000, "Tier 1")):
        end = counted(turns, lambda i, s: s + 0.001 * s * (1 - s), x)
        for _ in range(12):
            session.run(end, {x: np.zeros(16)})
        tf.explain(end, {x: np.zeros(16)}, session)
        assert capsys.readouterr().out.startswith(tier)


def test_a_short_loop_loads_no_compiler():
    source = "import sys, rtensor as tf; tf.Session().run(tf.scan(tf.add, tf.ones(500)));"
    source += "sys.exit('llvmlite' in sys.modules)"
    subprocess.run([sys.executable, "-c", source], cwd=harness.FOLDER.parents[2], check=True)


@pytest.mark.parametrize("size", [3, 300])
@pytest.mark.parametrize(
    ("fails", "message"),
    [
        (lambda i, x, a: x[i], "StridedSlice 'while/strided_slice' got index 2000"),
        (lambda i, x, a: tf.gather(x, 1999 - i), "GatherV2 'while/GatherV2' got ind.* -1"),
        (lambda i, x, a: a.read(i), "'while/TensorArrayReadV3' got index 2000, but the array has size 2000"),
        (lambda i, x, a: x[0] // (2000 - i), "FloorDiv 'while/floordiv'"),
    ],
)
def test_an_error_in_a_late_turn_names_the_op_and_changes_nothing(session, size, fails, message):
    x, total = tf.placeholder(tf.int32, [2000, size]), tf.Variable(0)
    rows = tf.TensorArray(tf.int32, 2000).unstack(x)

    def step(i, array):
        with tf.control_dependencies([tf.assign_add(total, 1)]):
            return array.write(i, fails(i, x, rows))

    result = counted(2001, step, tf.TensorArray(tf.int32, 2001)).stack()
    session.run(total.initializer)
    with pytest.raises(tf.errors.InvalidArgumentError, match=message) as caught:
        session.run(result, {x: np.ones([2000, size])})
    assert f"test_control.py, line {inspect.getsourcelines(fails)[1]}" in caught.value.message
    assert session.run(total) == 0


@pytest.mark.parametrize("size", [3, 300])
def test_a_loop_cannot_write_an_item_twice(session, size):
    x = tf.placeholder(tf.float32, [size])
    result = counted(4, lambda i, array: array.write(i % 3, x), tf.TensorArray(x.dtype, 4)).stack()
    with pytest.raises(tf.errors.InvalidArgumentError, match="index 0, because it has already been written"):
        session.run(result, {x: np.ones(size)})


def test_each_version_of_an_array_keeps_its_own_items(session):
    x = tf.placeholder(tf.float32, [])
    first = tf.TensorArray(x.dtype, 3).write(0, x)
    arrays = [counted(2, lambda i, a, k=k: a.write(i + 1, x * k), first) for k in (2, 3)]
    found = session.run([array.stack() for array in (*arrays, first)], {x: 1})
    np.testing.assert_array_equal(found, [[1, 2, 2], [1, 3, 3], [1, 0, 0]])


def test_a_branch_that_is_not_taken_needs_no_value_of_a_variable(session):
    p, unset = tf.placeholder(tf.bool), tf.Variable(1)
    assert session.run(tf.cond(p, lambda: unset + 1, lambda: 0), {p: False}) == 0


def test_the_tensors_of_a_body_are_out_of_reach():
    x, inner = tf.ones(2), []
    result = tf.cond(tf.placeholder_with_default(True, []), lambda: inner.append(x * 2) or inner[0], lambda: x)
    for misuse in (
        lambda: inner[0] + 1,
        lambda: tf.group(inner[0]),
        lambda: tf.gradients(result, inner[0]),
        lambda: tf.Session().run(inner[0]),
    ):
        with pytest.raises(ValueError, match=r"Mul 'cond/mul' is inside a tf.cond(.|\n)*test_control.py, line"):
            misuse()
    with pytest.raises(ValueError, match="may not be fed"):
        tf.Session().run(result, {inner[0]: [0, 0]})


def test_nesting_has_a_limit_and_below_it_costs_no_more_than_a_power():
    def nested(depth, x):
        return tf.map_fn(lambda row: nested(depth - 1, row + 1), x[None])[0] if depth else x

    x = tf.placeholder(tf.float32, [])
    assert tf.Session().run(nested(24, x), {x: 1}) == 25
    with pytest.raises(ValueError, match=f"nested only {DEEPEST} deep"):
        nested(DEEPEST + 1, x)
    many = tf.case([(x < k, lambda k=k: k) for k in range(300)], lambda: -1)
    assert tf.Session().run(many, {x: 250.5}) == 251


def test_tapes_see_through_a_loop_in_a_graph():
    x = tf.constant(2.0)
    with tf.GradientTape() as outer, tf.GradientTape() as inner:
        outer.watch(x)
        inner.watch(x)
        cube = counted(2, lambda i, y: y * x, x)
        slope = inner.gradient(cube, x)
    assert tf.Session().run([slope, outer.gradient(slope, x)]) == [12, 12]


def test_a_gradient_override_holds_inside_a_loop(session):
    def straight_through(x):
        with tf.get_default_graph().gradient_override_map({"Round": "Identity"}):
            return 3 * tf.round(x)

    x = tf.constant([1.3, 2.6])
    assert session.run(tf.gradients(tf.map_fn(straight_through, x), x))[0].tolist() == [3, 3]


def test_a_weight_need_not_fit_the_branch_that_is_not_taken(session):
    x, is_whole = tf.constant([1.0, 2.0, 3.0]), tf.placeholder(tf.bool, [])
    y = tf.cond(is_whole, lambda: x * x, lambda: tf.sin(x[:1]))
    assert session.run(tf.gradients(y, x, [[1.0, 0.0, 2.0]]), {is_whole: True})[0].tolist() == [2, 0, 12]


def test_printing(session, capsys, tmp_path):
    x = tf.placeholder_with_default(np.float32([[1, 2.5], [1 / 3, 4]]), None)
    shown = counted(3, lambda i, y: tf.Print(y, [i, x, "a", True], "turn ", first_n=2), 0)
    session.run(
        [shown, tf.print("<> {}", {"b": tf.range(8), "a": [x, 1]}, tf.constant(["s"]), output_stream=sys.stdout)]
    )
    captured = capsys.readouterr()
    assert captured.err == "".join(f"turn [{i}][[1 2.5][0.333333343...]...][a][1]\n" for i in range(2))
    assert captured.out == """<> {} {'a': [[[1 2.5]\n [0.333333343 4]], 1], 'b': [0 1 2 ... 5 6 7]} ["s"]\n"""
    logged = tf.print(tf.constant("text"), end="!", output_stream=f"file://{tmp_path / 'log'}")
    session.run(logged), session.run(logged)
    assert (tmp_path / "log").read_text() == "text!text!"


def test_a_failed_assertion_shows_its_data(session):
    x = tf.placeholder(tf.float32, name="x")
    with pytest.raises(tf.errors.InvalidArgumentError) as caught:
        session.run(tf.assert_positive(x, message="m"), {x: [1, -2, 3, 4]})
    expected = "assertion failed: [m] [Condition x > 0 did not hold element-wise:] [x (x:0) = ] [1 -2 3...]"
    assert expected in caught.value.message


@pytest.mark.usefixtures("eager")
@pytest.mark.parametrize("row", control_cases.RECORDED, ids=lambda row: row.id)
def test_rows_run_eagerly(row):
    expected = recording("rules_control")["rows_give_values_and_gradients"][row.id]
    inputs = {name: tf.constant(x) for name, x in row.operands.items()}
    with tf.GradientTape() as tape:
        tape.watch(list(inputs.values()))
        outputs = harness.leaves(eval(row.expression, dict(inputs, tf=tf, np=np)))
    assert_same(harness.encode([y.numpy() for y in outputs]), expected["values"])
    targets = [y for y in outputs if y.dtype.is_floating]
    weights = [np.cos(1 + np.arange(y.numpy().size)).reshape(y.shape).astype(np.float32) for y in targets]
    slopes = tape.gradient(targets, list(inputs.values()), weights, "zero") if targets else []
    for slope, wanted in zip(slopes, expected["gradients"], strict=True):
        if wanted is not None:
            assert_same(harness.encode(tf.convert_to_tensor(slope).numpy()), wanted)


@pytest.mark.usefixtures("eager")
def test_eager_assertions_and_arrays_fail_at_once():
    assert tf.assert_less(1, 2) is None
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"x < y did not hold"):
        tf.assert_less(2, 1)
    with pytest.raises(tf.errors.OutOfRangeError, match="size 1 has no index 1"):
        tf.TensorArray(tf.int32, 1).write(1, 0)


def test_a_graph_def_holds_bodies_as_functions():
    x = tf.placeholder(tf.float32, [3])
    tf.gradients(tf.map_fn(lambda e: tf.cond(e > 0, lambda: tf.sin(e), lambda: e * x[0]), x), x)
    graph_def = tf.GraphDef.FromString(tf.get_default_graph().as_graph_def().SerializeToString())
    functions = {function.signature.name: function for function in graph_def.library.function}
    assert "Sin" not in {node.op for node in graph_def.node}
    inner = [node for function in functions.values() for node in function.node_def]
    called = [attr.func.name for node in (*graph_def.node, *inner) for attr in node.attr.values() if attr.func.name]
    assert sorted(called) == sorted(functions)
    assert len(called) == 8
    for function in functions.values():
        known = {item.name for item in (*function.node_def, *function.signature.input_arg)}
        used = [*function.ret.values(), *(name for node in function.node_def for name in node.input)]
        assert {name.lstrip("^").partition(":")[0] for name in used} <= known
