"""What eager mode brought to graphs: tapes, custom gradients and resource variables."""

import uuid

from reference.harness import attempt, floats


def _run(tf, fetches):
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return session.run(fetches)


def a_tape_records_a_graph(tf):
    x, w = tf.constant([3.0, 1.0]), tf.Variable([2.0, 5.0], use_resource=True)
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(x)
        y = x * x * w * w
    return [[v.name for v in tape.watched_variables()], _run(tf, [tape.gradient(y, [x, w]), tape.jacobian(y, x)])]


def a_custom_gradient_replaces_the_rule(tf):
    @tf.custom_gradient
    def log1pexp(x):
        e = tf.exp(x)
        return tf.log(1 + e), lambda up: up * (1 - 1 / (1 + e))

    x = tf.constant([100.0, 0.0])
    y = log1pexp(x)
    made = [op.name for op in tf.get_default_graph().get_operations()]
    [slope] = tf.gradients(y, x)
    return [made, _run(tf, [y, slope, tf.gradients(slope, x)[0][1]]), attempt(log1pexp, x=x)]


def a_custom_gradient_of_variables(tf):
    w, x = tf.Variable(2.0, use_resource=True), tf.constant(3.0)
    scaled = tf.custom_gradient(lambda x: ([x * w, x], lambda a, b, variables=None: (a * 5 + b, [a * 7])))
    forgetful = tf.custom_gradient(lambda x: (x * w, lambda up: up))
    return [_run(tf, tf.gradients(scaled(x), [x, w])), attempt(forgetful, x)]


def identity_n_passes_gradients(tf):
    x = tf.constant(3.0)
    y, text = tf.identity_n([x, "a"])
    return _run(tf, [y, text, tf.gradients(y * y, x)])


def a_read_of_a_resource_variable_is_a_copy(tf):
    w = tf.Variable([1.0], use_resource=True, name="w")
    before = w.read_value()
    with tf.control_dependencies([before]):
        update = w.assign_add([1.0])
    with tf.control_dependencies([update]):
        both = [before + 0, w + 0]
    return [repr(w), tf.resource_variables_enabled(), _run(tf, both), _run(tf, tf.gradients(before * w, w))]


def scatter_methods(tf):
    w, rows = tf.Variable([1.0, 2.0, 3.0]), tf.IndexedSlices(tf.constant([4.0]), tf.constant([1]))
    by_rows = [getattr(w, f"scatter_{name}")(rows) for name in ("update", "add", "sub", "mul", "div", "min", "max")]
    by_slices = [getattr(w, f"scatter_nd_{name}")([[2]], [5.0]) for name in ("update", "add", "sub")]
    return [[item.name, _run(tf, item)] for item in [*by_rows, *by_slices, tf.Variable(4).count_up_to(9)]]


def init_scope_lifts_dependencies(tf):
    with tf.name_scope("outer"), tf.control_dependencies([tf.no_op()]), tf.init_scope():
        x = tf.constant(1)
    return [x.name, len(x.op.control_inputs)]


def an_eager_function_in_a_graph(tf):
    x, calls = tf.placeholder(tf.float32, [2]), []

    def function(x):
        calls.append(tf.executing_eagerly())
        for _ in range(len(x.numpy())):
            x = tf.sin(x)
        return x, x[0]

    y, first = tf.py_function(function, [x], [tf.float32, tf.float32])
    results = tf.Session().run([y, first, tf.gradients([y * y, first], x)], {x: floats(2)})
    return y.op.type, str(y.shape), results, calls


def overriding_gradients(tf):
    name, graph, x = f"Reverse{uuid.uuid4().hex}", tf.get_default_graph(), tf.constant([-0.4, 2.0])
    tf.RegisterGradient(name)(lambda op, upstream: -upstream * op.inputs[0])
    tf.NoGradient(f"No{name}")
    with graph.gradient_override_map({"Round": "Identity", "Relu": name, "Sin": "Unknown", "Cos": f"No{name}"}):
        ys = [tf.round(x), tf.nn.relu(x), tf.sin(x), tf.cos(x) + x]
        with graph.gradient_override_map({"Add": name}):
            ys += [tf.nn.relu(x), tf.add(x, x)]
    slopes = [attempt(lambda y: tf.Session().run(tf.gradients(3 * y, x)), y) for y in [*ys, tf.nn.relu(x)]]
    return slopes, attempt(tf.RegisterGradient("Relu"), abs)
