"""A library's own class stands for a tensor, through `tf.register_tensor_conversion_function`."""

import numpy as np

from reference import tensor_likes
from reference.harness import attempt
from reference.seeded import runs
from reference.tensor_likes import internal, plain_class, wrapper_class


def _giving(make):
    return lambda value, dtype=None, name=None, as_ref=False: make()


def as_operands(tf):
    return runs(tf, tensor_likes.operands(tf), count=1)


def functions_go_by_priority(tf):
    def number(value):
        return _giving(lambda: tf.constant(value))

    declines = _giving(lambda: NotImplemented)
    orders = [
        [(number(1), 100), (number(2), 50)],
        [(number(1), 100), (number(2), 100)],
        [(declines, 10), (number(3), 150)],
        [(declines, 10)],
    ]
    classes = [plain_class(tf, *functions) for functions in orders]
    classes.append(type("Child", (classes[0],), {}))
    results = [attempt(lambda kind=kind: int(tf.get_static_value(tf.convert_to_tensor(kind(0))))) for kind in classes]
    tf.register_tensor_conversion_function((classes[0], classes[1]), number(4), priority=0)
    return results, [int(tf.get_static_value(tf.convert_to_tensor(kind(0)))) for kind in classes[:3]]


def what_a_function_is_told(tf):
    calls, variable = [], tf.Variable([1.0, 2.0])

    def noting(value, dtype=None, name=None, as_ref=False):
        calls.append([dtype and dtype.name, name, as_ref])
        return variable.op.outputs[0] if as_ref else tf.constant(value.number, dtype)

    plain = plain_class(tf, (noting, 100))
    tf.convert_to_tensor(plain(1))
    tf.convert_to_tensor(plain(1), tf.int64, "given")
    tf.convert_to_tensor(plain(1), preferred_dtype=tf.float64)
    tf.convert_to_tensor(plain(1.5), preferred_dtype=tf.int32)
    tf.add(tf.constant(1.0), plain(1))
    tf.gradients(variable * 2, plain(1))
    return calls


def mistakes(tf):
    register, wrap = tf.register_tensor_conversion_function, wrapper_class(tf)
    stubborn = plain_class(tf, (_giving(lambda: tf.constant(1.0)), 100))
    no_tensor = plain_class(tf, (_giving(lambda: 1.0), 100))
    x = tf.constant(1.0)
    return [
        [attempt(register, kind, print) for kind in (3, (dict, 3), int, bool, np.ndarray, np.float32)],
        attempt(register, stubborn, None),
        attempt(tf.convert_to_tensor, stubborn(0), tf.int32),
        attempt(tf.convert_to_tensor, no_tensor(0)),
        attempt(tf.convert_to_tensor, wrap(x), tf.int32),
        attempt(tf.add, tf.constant(1), wrap(x)),
        attempt(tf.square, wrapper_class(tf, is_registered=False)(x)),
        attempt(internal(tf, "register_dense_tensor_like_type", "framework.ops", "_engine.core.conversion"), stubborn),
    ]


def what_is_a_tensor(tf):
    x = tf.constant([1.0])
    claims = type("Claims", (), {"is_tensor_like": True})
    values = [x, tf.Variable(x), tf.IndexedSlices(x, [0]), tf.SparseTensor([[0]], x, [1]), np.ones(1), x.op]
    return [tf.is_tensor(value) for value in (*values, wrapper_class(tf)(x), plain_class(tf)(1), claims())]


def an_unknown_operand_gets_its_turn(tf):
    class Operator:
        def __rmatmul__(self, other):
            return "its own product"

    x = tf.ones([2, 2])
    return x @ Operator(), attempt(lambda: x + Operator()), sorted(tf.Tensor.OVERLOADABLE_OPERATORS)


def in_control_flow(tf):
    wrap = wrapper_class(tf)
    x = tf.constant(2.0)
    chosen = tf.cond(x > 1, lambda: [wrap(x * 2), wrap(x)], lambda: [x, wrap(x * 3)])
    looped = tf.while_loop(lambda a: wrap(a < 10), lambda a: wrap(a * 2), [x])
    written = tf.TensorArray(tf.float32, wrap(tf.constant(1))).write(0, wrap(x)).stack()
    return runs(tf, [chosen, looped, written], count=1)


def in_gradients_and_updates(tf):
    wrap = wrapper_class(tf)
    v, x = tf.Variable([1.0, 2.0]), tf.constant([3.0, 4.0])
    slopes = tf.gradients(wrap(tf.square(wrap(v)) * wrap(x)), [wrap(v), wrap(x)], wrap(x))
    other = tf.Variable(wrap(x))
    return runs(tf, [slopes, tf.assign_add(wrap(other), wrap(x))], count=2)


def in_layers_and_datasets(tf):
    wrap = wrapper_class(tf)
    rows, images = wrap(tf.constant([[1.0, 2.0], [3.0, 5.0]])), wrap(tf.ones([1, 3, 3, 1]))
    ones = tf.ones_initializer()
    dataset = tf.data.Dataset.from_tensor_slices({"x": rows}).map(lambda item: wrap(item["x"] * 2))
    return runs(tf, count=1, fetches=[
        tf.layers.dense(rows, 1, kernel_initializer=ones),
        tf.layers.conv2d(images, 1, 2, kernel_initializer=ones),
        tf.layers.max_pooling2d(images, 2, 1),
        tf.layers.flatten(images),
        tf.layers.dropout(rows),
        tf.layers.batch_normalization(rows),
        tf.losses.mean_squared_error(rows, rows * 2),
        tf.distributions.Normal(rows, 1.0).log_prob(rows),
        dataset.make_one_shot_iterator().get_next(),
    ])  # fmt: skip


def as_feeds_and_fetches(tf):
    wrap = wrapper_class(tf, is_registered=False)
    x = tf.placeholder(tf.float32, [])
    key, fetch = wrap(x), wrap(x * 2)
    with tf.control_dependencies([fetch]):
        waiting = tf.no_op()
    session = tf.Session()
    results = [session.run(fetch, {key: 1.0}), session.run({"a": [fetch, x * 1]}, {(key,): (2.0,)})]
    fetch.held = x * 5
    with tf.Graph().as_default(), tf.name_scope("scope", values=[key]):
        has_joined = tf.get_default_graph() is x.graph
    return results, session.run(fetch, {key: 1.0}), [op.name for op in waiting.control_inputs], has_joined


def fetched_and_fed_in_parts(tf):
    class Interval:
        def __init__(self, low, high):
            self.low, self.high = low, high

    register = internal(tf, "register_session_run_conversion_functions", "client.session", "_engine.runtime.composites")
    functions = (
        lambda x: ([x.low, x.high], lambda values: values[1] - values[0]),
        lambda x, value: [(x.low, -value), (x.high, value)],
    )
    register(Interval, *functions)
    interval = Interval(tf.placeholder(tf.float32), tf.placeholder(tf.float32))
    session = tf.Session()
    results = [session.run(fetches, {interval: 2.0}) for fetches in (interval, [interval.low * 1, {"a": interval}])]
    return results, attempt(register, Interval, *functions)
