"""Gradient tapes, custom gradients and `tf.contrib.eager`."""

from reference.harness import attempt


def _plain(item):
    if isinstance(item, dict):
        return {key: _plain(value) for key, value in item.items()}
    if isinstance(item, (list, tuple)):
        return type(item)(map(_plain, item))
    return item.numpy() if hasattr(item, "numpy") else item


def only_what_is_watched_has_a_gradient(tf):
    x, c, n = tf.constant(3.0), tf.constant(2.0), tf.constant(2)
    w, frozen, unused = tf.Variable(4.0), tf.Variable(5.0, trainable=False), tf.Variable(1.0)
    with tf.GradientTape(persistent=True) as tape:
        tape.watch([x, n])
        middle = x * c
        y = middle * w * frozen * tf.cast(n, tf.float32) + tf.stop_gradient(x)
    sources = {"tensors": (x, c, n, middle), "variables": [w, frozen, unused]}
    alone = [tape.gradient(item, item) for item in (x, c, w)]
    return _plain([tape.gradient(y, sources), tape.gradient(y, [c, unused], unconnected_gradients="zero"), alone])


def watched_variables_in_order_of_creation(tf):
    a, b, c = (tf.Variable(1.0, name=name) for name in "abc")
    with tf.GradientTape() as automatic, tf.GradientTape(watch_accessed_variables=False) as manual:
        manual.watch(b)
        y = c * b * a
    names = [[v.name for v in tape.watched_variables()] for tape in (automatic, manual)]
    return _plain([names, manual.gradient(y, [a, b])])


def a_tape_answers_once(tf):
    w, seen = tf.Variable(3.0), []
    tape = tf.GradientTape()
    for _ in range(2):
        with tape:
            y = w * w
            seen.append(attempt(tape.__enter__))
        seen += [tape.gradient(y, w), attempt(tape.gradient, y, w)]
    return _plain([seen, attempt(tape.watch, 1.0), attempt(tf.GradientTape().reset)])


def higher_orders(tf):
    x = tf.Variable(0.5)
    with tf.GradientTape() as third:
        with tf.GradientTape() as second:
            with tf.GradientTape() as first:
                y = tf.sin(x) * x**2
            dy = first.gradient(y, x)
        d2y = second.gradient(dy, x)
    return _plain([dy, d2y, third.gradient(d2y, x)])


def pausing_and_resetting(tf):
    w = tf.Variable(3.0)
    with tf.GradientTape(persistent=True) as tape:
        forgotten = w * w
        tape.reset()
        with tape.stop_recording():
            hidden = w * w
        with tf.init_scope():
            lifted = w * w
        y = forgotten + hidden + lifted + 2 * w
    return _plain([tape.gradient(item, w) for item in (forgotten, hidden, lifted, y)])


def several_weighted_targets(tf):
    w = tf.Variable([1.0, 2.0])
    with tf.GradientTape() as tape:
        targets = [w * w, tf.reduce_sum(tf.convert_to_tensor([w[0], 2.0, w[1] * w[1]]))]
    return _plain(tape.gradient(targets, w, [tf.constant([1.0, -1.0]), tf.constant(2.0)]))


def a_read_keeps_its_value(tf):
    w = tf.Variable(3.0)
    with tf.GradientTape() as tape:
        y = w * w
        y += w.assign(10.0) * w
    w.assign(100.0)
    return _plain([y, tape.gradient(y, w)])


def gathered_rows_stay_sparse(tf):
    w = tf.Variable([[1.0], [2.0], [3.0]])
    with tf.GradientTape(persistent=True) as tape:
        rows = tf.gather(w, [2, 2]) * tf.gather(w, [0, 0])
        mixed = tf.reduce_sum(rows) + tf.reduce_sum(w)
    sparse = tape.gradient(rows, w)
    dense = [tf.convert_to_tensor(item) for item in (sparse, tape.gradient(mixed, w))]
    return _plain([type(sparse).__name__, sparse.dense_shape, dense])


def jacobians(tf):
    x, w, unused = (
        tf.constant([[1.0, 2.0], [3.0, 4.0]]),
        tf.Variable([[1.0, 0.5, 2.0], [0.0, 1.0, 3.0]]),
        tf.Variable([1.0]),
    )
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(x)
        y = tf.square(tf.matmul(x, w))
        total = tf.reduce_sum(y)
    found = [tape.jacobian(y, [x, w, unused]), tape.batch_jacobian(y, x), tape.jacobian(total, w)]
    zeros = tape.jacobian(y, unused, tf.UnconnectedGradients.ZERO)
    return _plain([found, zeros, attempt(tape.batch_jacobian, y[:, 0], x), attempt(tape.batch_jacobian, y, y[:1])])


def a_hessian_from_two_tapes(tf):
    x = tf.Variable([1.0, 2.0])
    with tf.GradientTape() as outer:
        with tf.GradientTape() as inner:
            y = tf.reduce_sum(x**3) * tf.reduce_sum(x)
        slope = inner.gradient(y, x)
    return _plain(outer.jacobian(slope, x))


def custom_gradients(tf):
    @tf.custom_gradient
    def both(x, y, factor=1.0):
        return (x * y, x + y), lambda of_product, of_sum: (factor * of_product * x * x, None)

    x, y = tf.constant(3.0), tf.constant(2.0)
    with tf.GradientTape() as outer:
        outer.watch(x)
        with tf.GradientTape() as inner:
            inner.watch([x, y])
            results = both(x, y, factor=10.0)
        slopes = inner.gradient(results[0], [x, y])
    return _plain([results, slopes, outer.gradient(slopes[0], x)])


def custom_gradients_of_variables(tf):
    w, x = tf.Variable(2.0), tf.Variable(3.0)
    scaled = tf.custom_gradient(lambda x: (x * w, lambda up, variables=None: (up * 5, [up * 7 * variables[0]])))
    forgetful = tf.custom_gradient(lambda x: (x * w, lambda up: up))
    miscounted = tf.custom_gradient(lambda x: (x * 2, lambda up: (up, up)))
    with tf.GradientTape(persistent=True) as tape:
        y, z = scaled(x), miscounted(x)
    return _plain([tape.gradient(y, [x, w]), attempt(forgetful, x), attempt(tape.gradient, z, x)])


def implicit_gradients(tf):
    tfe = tf.contrib.eager
    w, b = tfe.Variable(2.0, name="w"), tfe.Variable(1.0, name="b")
    value, pairs = tfe.implicit_value_and_gradients(lambda x, power: (b + w * x) ** power)(3.0, power=2)
    named = [(gradient, variable.name) for gradient, variable in pairs + tfe.implicit_gradients(lambda: w * w)()]
    refused = [attempt(tfe.implicit_gradients(f)) for f in (lambda: tf.constant(1.0), lambda: None)]
    return _plain([value, named, refused, tfe.num_gpus()])


def gradients_of_functions(tf):
    tfe, same = tf.contrib.eager, tf.constant(2.0)

    def f(x, y):
        return x**3 * y

    slope = tfe.gradients_function(f, [0])
    return _plain([
        tfe.value_and_gradients_function(f)(2.0, 5.0),
        tfe.gradients_function(f)(same, same),
        tfe.gradients_function(f, ["y"])(2.0, 5.0, dy=tf.constant(-1.0)),
        tfe.gradients_function(lambda x, y: slope(x, y)[0])(2.0, 5.0),
        attempt(slope, 2.0, y=5.0),
    ])  # fmt: skip
