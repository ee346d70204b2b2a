"""A float input has its true derivative, or is declared constant, or asking for it is an error."""

import warnings

import numpy as np
import pytest

import rtensor as tf
from engine.ops.test_ops import all_ops
from rtensor._engine.core.opdef import REGISTRY, OpDef
from rtensor._engine.ops.build import add_described
from rtensor._engine.ops.gradient_rules import DroppedGradientWarning, drop_gradient

#: Every input that passes no gradient and says nothing.
CONSTANT_INPUTS = {
    "Floor": "x",
    "Ceil": "x",
    "Rint": "x",
    "Round": "x",
    "FloorDiv": "x y",
    "TruncateDiv": "x y",
    "Range": "limit",
    "ZerosLike": "x",
    "StopGradient": "input",
    "Print": "data",
    "SparseAdd": "thresh",
    "EditDistance": "hypothesis_values truth_values",
    "ResizeBilinearGrad": "original_image",
    "ResizeBicubicGrad": "original_image",
}
#: Every op that passes no gradient and warns.
STOPS = """
    Assign AssignAdd AssignSub ScatterAdd ScatterSub ScatterMul ScatterDiv ScatterNdUpdate ScatterNdAdd ScatterNdSub
    PyFunc PyFuncStateless
"""


def test_only_the_listed_inputs_pass_no_gradient():
    records = all_ops().values()
    assert {each.type: " ".join(each.constant_in) for each in records if each.constant_in} == CONSTANT_INPUTS
    assert all(set(each.constant_in) <= {slot.name for slot in each.signature} for each in records)
    assert {each.type for each in records if each.gradient is drop_gradient} == set(STOPS.split())


def test_every_other_input_without_a_rule_is_an_error():
    for definition in [each for each in all_ops().values() if each.gradient is None]:
        inputs = [tf.placeholder(tf.float32) for _ in definition.signature]
        [y] = add_described(definition, inputs, [(tf.float32, None)], "op").outputs
        for slot, x in zip(definition.signature, inputs, strict=True):
            if slot.name in definition.constant_in:
                assert tf.gradients(y, x) == [None]
                continue
            with pytest.raises(
                LookupError, match=f"{definition.type} '.*' has no gradient for its input '{slot.name}'"
            ):
                tf.gradients(y + x, x)


def test_a_rule_that_forgets_an_input_is_an_error(monkeypatch):
    forgetful = OpDef("Forgetful", ("x", "y"), lambda x, y: x.dims, gradient=lambda op, upstream: (upstream, None))
    monkeypatch.setitem(REGISTRY, "Forgetful", forgetful)
    x, y = tf.constant(1.0), tf.constant(2.0)
    [z] = add_described(forgetful, [x, y], [(tf.float32, ())]).outputs
    assert tf.gradients(z, x) != [None]
    with pytest.raises(LookupError, match="for its input 'y'"):
        tf.gradients(z + y, y)


def by_tape(loss, x):
    with tf.GradientTape() as tape:
        y = loss(x)
    return tape.gradient(y, x)


WAYS = {
    "gradients": lambda loss, x: tf.gradients(loss(x), x)[0],
    "tape": by_tape,
    "hessians": lambda loss, x: tf.hessians(loss(x), x)[0],
    "minimize": lambda loss, x: tf.train.GradientDescentOptimizer(1).minimize(loss(x)),
    "branch": lambda loss, x: tf.gradients(tf.cond(x[0] > 0, lambda: loss(x), lambda: x), x)[0],
    "in a loop": lambda loss, x: tf.map_fn(lambda row: tf.gradients(loss(row * x), x)[0], tf.ones([2, 2])),
    "loop": lambda loss, x: tf.gradients(tf.while_loop(lambda y: y[0] < 9, loss, [x]), x)[0],
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("lacking", [lambda x: tf.polygamma(x, 2.0), tf.random_shuffle], ids=["None", "no rule"])
def test_the_error_comes_only_on_a_path_from_the_sources(way, lacking):
    x = tf.Variable([1.0, 2.0])
    with pytest.raises(LookupError, match="has no gradient for its input"):
        WAYS[way](lambda x: x * x + lacking(x), x)
    for cut in (tf.stop_gradient, tf.floor, lambda x: tf.to_float(tf.to_int32(x)), tf.ones_like):
        assert WAYS[way](lambda x, cut=cut: x * x + lacking(cut(x)), x) is not None
        assert WAYS[way](lambda x, cut=cut: x * x + cut(lacking(x)), x) is not None


@pytest.mark.usefixtures("eager")
def test_an_eager_tape_refuses_too():
    x = tf.Variable([1.0, 2.0])
    with pytest.raises(LookupError, match=r"RandomShuffle.*'value'"):
        by_tape(lambda x: x * x + tf.random_shuffle(x), x)
    assert by_tape(lambda x: x * x + tf.random_shuffle(tf.floor(x)), x).numpy().tolist() == [2, 4]
    assert by_tape(lambda x: (tf.scatter_update(x, [0], x[1:]), x * x)[1], x).numpy().tolist() == [4, 4]


def test_the_outputs_of_control_flow_are_told_apart():
    x, other = tf.constant([1.0]), tf.constant([2.0])
    looped = tf.while_loop(lambda a, b: a[0] < 3, lambda a, b: (2 * a, b + 1), [x, other])
    chosen = tf.cond(x[0] > 0, lambda: (4 * x, other), lambda: (x, -other))
    for varying, fixed in (looped, chosen):
        assert tf.Session().run(tf.gradients(varying + tf.random_shuffle(fixed), x)) == [4]
        with pytest.raises(LookupError):
            tf.gradients(tf.random_shuffle(varying), x)


def test_stop_gradients_cuts_the_path():
    x = tf.constant([1.0, 2.0])
    order = x + 1
    assert tf.Session().run(tf.gradients(x * x + tf.polygamma(order, 2.0), x, stop_gradients=order))[0].tolist() == [
        2,
        4,
    ]


@pytest.mark.parametrize("stop", [lambda x: tf.py_func(np.sin, [x], x.dtype), lambda x: tf.Variable(0.0).assign(x)])
def test_the_stops_of_tensorflow_warn(stop):
    x = tf.constant(3.0)
    with pytest.warns(DroppedGradientWarning):
        assert tf.Session().run(tf.gradients(x * x + stop(x), x)) == [6]
    with warnings.catch_warnings(action="error"):
        tf.gradients(x * x + tf.stop_gradient(stop(x)), x)


def test_a_tape_obeys_an_override():
    def straight_through(x):
        with tf.get_default_graph().gradient_override_map({"Round": "Identity"}):
            return 3 * tf.round(x)

    assert tf.Session().run(by_tape(straight_through, tf.Variable(0.2))) == 3


@pytest.mark.parametrize(
    ("read", "expected"), [("concat()", [1, 1, 1]), ("read(1)", [0, 0, 1]), ("gather([0, 0])", [2, 2, 0])]
)
def test_an_array_of_uneven_items_that_grows(read, expected):
    x = tf.constant([1.0, 2.0, 3.0])
    array = tf.TensorArray(tf.float32, 0, True, infer_shape=False).split(x, [2, 1]).write(3, x * 0)
    y = eval(f"array.{read}", {"array": array})
    assert tf.Session().run(tf.gradients(y, x))[0].tolist() == expected


def test_a_loop_variable_behind_a_stop_has_the_gradient_zero():
    x, y = tf.constant(1.0), tf.constant([2.0, 3.0])
    total, _ = tf.while_loop(lambda x, y: x < 9, lambda x, y: (x + tf.stop_gradient(y[0]), y * y), [x, y])
    of_x, of_y = tf.Session().run(tf.gradients(total, [x, y]))
    assert (of_x, of_y.tolist()) == (1, [0, 0])


@pytest.mark.parametrize(
    "rows",
    [
        "tf.gather_nd(v, [[0], [2]])",
        "tf.gather(tf.concat([v, tf.ones([1, 2])], 0), [0, 2])",
        "tf.gather(tf.concat([tf.ones([3, 1]), v], -1), [0, 2])",
        "tf.gather(tf.cast(v, tf.float64), [0, 2])",
        "tf.gather(tf.add_n([v, tf.ones([3, 2])]), [0, 2])",
        "tf.gather(tf.nn.bias_add(v, [1.0, 2.0]), [0, 2])",
        "tf.gather(tf.ensure_shape(tf.identity_n([v])[0], [3, 2]), [0, 2])",
    ],
)
def test_gradients_that_are_sparse_in_tensorflow(rows):
    v = tf.constant(np.ones((3, 2), np.float32))
    [slices] = tf.Session().run(tf.gradients(eval(rows), v))
    assert (slices.indices.tolist(), slices.values.tolist()) == ([0, 2], [[1, 1], [1, 1]])


#: a, b, x; the derivatives by a and b; and the second derivative by a. From the continued fraction, at 60 digits.
BETAINC = [
    (0.001, 0.5, 4.912851533404243e-97, -1.785135289416e02, 3.941123203992e-03, 3.983647041002e04),
    (0.5, 0.001, 2.5069328542537427e-11, -2.640444958341e-07, 9.986169883098e-06, 7.011781775823e-06),
    (0.5, 3.0, 0.2567723472089895, -4.311290946830e-01, 8.096196789570e-02, -2.652842182982e-02),
    (0.5, 100000.0, 0.0001641931961382189, -4.818080026407e-08, 1.689403759864e-12, -1.828195287606e-07),
    (3.0, 3.0, 2.1544346900318837e-34, -7.707036479747e-99, 7.833333333333e-101, 5.939738630015e-97),
    (3.0, 80.0, 0.05146167550886668, -1.560020634370e-01, 6.702388839426e-03, -5.321393009248e-02),
    (80.0, 0.5, 0.8139232584164864, -2.118234642999e-09, 4.714179821929e-08, 4.493988473795e-10),
    (80.0, 80.0, 0.9851040342172619, -6.814632905144e-101, 3.523067535818e-100, -4.580833726959e-101),
    (80.0, 100000.0, 0.0008734148479264904, -3.087902494284e-02, 2.577784184027e-05, -2.737978476952e-03),
    (100000.0, 3.0, 0.9999638453384878, -6.357319769053e-06, 2.037644491169e-01, 1.027057755604e-10),
    (100000.0, 100000.0, 0.523771025299612, -4.654873755032e-102, 4.881652049444e-102, -2.161794829254e-103),
]


def test_betainc_is_differentiated_far_into_its_tails():
    *inputs, by_a, by_b, twice_by_a = np.array(BETAINC).T
    a, b, x = map(tf.constant, inputs)
    slopes = tf.gradients(tf.betainc(a, b, x), [a, b])
    np.testing.assert_allclose(tf.Session().run(slopes), [by_a, by_b], rtol=1e-10)
    np.testing.assert_allclose(tf.Session().run(tf.gradients(slopes[0], a)), [twice_by_a], rtol=1e-7)


def test_betainc_is_flat_in_its_shapes_at_both_ends():
    a, b = tf.constant(2.0), tf.constant(3.0)
    assert tf.Session().run(tf.gradients(tf.betainc(a, b, [0.0, 1.0]), [a, b])) == [0, 0]
