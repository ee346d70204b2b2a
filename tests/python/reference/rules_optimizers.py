"""Optimisers: their steps, their slots, and users' subclasses."""

import contextlib
import io

import numpy as np

from reference.harness import attempt, floats
from reference.rules_sessions import _started

BATCHES = [np.int32(rows) for rows in ([0, 2, 0], [1], [], [2, 2, 2, 1], [0])]


def _model(tf, dtype):
    starts = {"w": floats(2, 3), "b": np.array(0.5), "table": floats(4, 3, seed=1)}
    return [tf.Variable(start.astype(dtype), name=name) for name, start in starts.items()]


def _loss(tf, w, b, table, rows, sparse):
    loss = tf.reduce_sum(tf.square(w - b))
    return loss + tf.reduce_sum(tf.square(tf.gather(table, rows) - 1)) if sparse else loss


def _five_steps(tf, optimizer, dtype="float32", sparse=True):
    """Every variable after five steps, on a matrix, a scalar, and a table of which some rows are gathered."""
    (w, b, table), rows = _model(tf, dtype), tf.placeholder(tf.int32, [None])
    train = optimizer.minimize(_loss(tf, w, b, table, rows, sparse))
    session = _started(tf)
    for batch in BATCHES:
        session.run(train, {rows: batch})
    slots = {name: optimizer.get_slot(w, name).name for name in optimizer.get_slot_names()}
    # For a sparse gradient, TensorFlow spells Adam out in small ops.
    updates = [op for op in tf.get_default_graph().get_operations() if "Apply" in op.type]
    return {
        "values": [(var.name, session.run(var)) for var in tf.global_variables()],
        "slots": [optimizer.get_slot_names(), slots, [var.name for var in optimizer.variables()]],
        "trainable": [var.name for var in tf.trainable_variables()],
        "ops": [(op.name, op.type) for op in updates if op.type != "ApplyAdam" or "table" not in op.name],
        "train": [train.name, train.type],
    }


def gradient_descent(tf):
    return _five_steps(tf, tf.train.GradientDescentOptimizer(0.05))


def momentum(tf):
    return _five_steps(tf, tf.train.MomentumOptimizer(0.05, 0.8))


def nesterov_momentum(tf):
    return _five_steps(tf, tf.train.MomentumOptimizer(lambda: 0.05, tf.constant(0.8), use_nesterov=True))


def adam(tf):
    return _five_steps(tf, tf.train.AdamOptimizer(0.1))


def adam_in_float64(tf):
    return _five_steps(tf, tf.train.AdamOptimizer(lambda: 0.1, 0.7, lambda: 0.8, 0.1, name="Mine"), "float64")


def adam_in_float16(tf):
    return _five_steps(tf, tf.train.AdamOptimizer(0.01, 0.5, 0.75, 0.01), "float16", sparse=False)


def adagrad(tf):
    return _five_steps(tf, tf.train.AdagradOptimizer(0.3))


def adagrad_in_float16(tf):
    return _five_steps(tf, tf.train.AdagradOptimizer(0.01, 2), "float16")


def adadelta(tf):
    return _five_steps(tf, tf.train.AdadeltaOptimizer(1, 0.9, 0.01))


def rms_prop(tf):
    return _five_steps(tf, tf.train.RMSPropOptimizer(0.1))


def centered_rms_prop(tf):
    return _five_steps(tf, tf.train.RMSPropOptimizer(0.1, 0.8, 0.5, 0.1, centered=True), "float64")


def ftrl(tf):
    return _five_steps(tf, tf.train.FtrlOptimizer(0.5, l1_regularization_strength=2.0, l2_regularization_strength=0.3))


def ftrl_with_shrinkage(tf):
    options = {"accum_name": "sum", "linear_name": "line", "l2_shrinkage_regularization_strength": 0.2}
    return _five_steps(tf, tf.train.FtrlOptimizer(0.5, -0.3, 0.2, 0.1, 0.3, **options), "float64")


def proximal_gradient_descent(tf):
    return _five_steps(tf, tf.train.ProximalGradientDescentOptimizer(0.05, 2.0, 0.3))


def proximal_adagrad(tf):
    return _five_steps(tf, tf.train.ProximalAdagradOptimizer(0.3, 0.2, 1.5, 0.3))


def dual_averaging(tf):
    return _five_steps(tf, tf.train.AdagradDAOptimizer(0.3, tf.constant(2, tf.int64), 0.2, 0.5, 0.3))


def dual_averaging_counts_steps(tf):
    w, step = tf.Variable(floats(2, 3).astype("float64")), tf.train.get_or_create_global_step()
    optimizer = tf.train.AdagradDAOptimizer(0.5, step, l1_regularization_strength=0.25, l2_regularization_strength=0.5)
    train = optimizer.minimize(tf.reduce_sum(tf.square(w - 1)), step)
    session = _started(tf)
    for _ in range(4):
        session.run(train)
    return [session.run([w, step]), attempt(tf.train.AdagradDAOptimizer, 0.1, step, 0.0)]


def bad_settings(tf):
    train = tf.train
    return [
        attempt(train.AdagradOptimizer, 0.1, 0.0),
        attempt(train.ProximalAdagradOptimizer, 0.1, -1.0),
        attempt(train.FtrlOptimizer, 0.1, 0.5),
        attempt(train.FtrlOptimizer, 0.1, initial_accumulator_value=-1.0),
        attempt(train.FtrlOptimizer, 0.1, l1_regularization_strength=-1.0),
        attempt(train.FtrlOptimizer, 0.1, l2_shrinkage_regularization_strength=-1.0),
        attempt(train.AdamOptimizer, name=""),
    ]


def one_optimizer_applied_twice_shares_its_slots(tf):
    a, b, rate = tf.Variable([1.0, 2.0], name="a"), tf.Variable(3.0, name="b"), tf.placeholder(tf.float32)
    optimizer, other = tf.train.AdamOptimizer(rate), tf.train.AdamOptimizer(0.5)
    before = [optimizer.get_slot(a, "m"), optimizer.get_slot_names(), optimizer.variables()]
    steps = [
        optimizer.apply_gradients([([0.5, -1.0], a), (None, b)]),
        optimizer.apply_gradients(zip([a * b, b], [a, b])),
        other.minimize(b * b, name="last"),
    ]
    session = _started(tf)
    for step in steps * 2:
        session.run(step, {rate: 0.1})
    names = [step.name for step in tf.get_collection(tf.GraphKeys.TRAIN_OP)]
    return [before, names, optimizer.get_slot(a, "x"), [(x.name, session.run(x)) for x in tf.global_variables()]]


def one_optimizer_serves_several_graphs(tf):
    optimizer, found = tf.train.AdamOptimizer(0.5), []
    for name in "ab":
        with tf.Graph().as_default():
            w = tf.Variable(1.0, name=name)
            train = optimizer.minimize(w * w)
            session = _started(tf)
            session.run(train)
            found.append([(x.name, session.run(x)) for x in optimizer.variables()])
    return found + optimizer.variables()


def slots_ignore_the_open_dependencies(tf):
    w, gate = tf.Variable(1.0, name="w"), tf.placeholder(tf.float32)
    with tf.name_scope("train"), tf.control_dependencies([gate]):
        train = tf.train.AdamOptimizer().minimize(w * w)
    return [[x.name for x in tf.global_variables()], attempt(_started(tf).run, train)]


def variables_of_unknown_shape(tf):
    start = tf.placeholder_with_default([1.0, 2.0], None)
    w = tf.Variable(start, validate_shape=False, name="w")
    train = tf.train.MomentumOptimizer(0.1, 0.5).minimize(tf.reduce_sum(w * w))
    run = _started(tf).run
    return [run(train), run(train), run(tf.global_variables())]


def constraints_follow_dense_updates(tf):
    w = tf.Variable([1.0, 2.0], constraint=lambda x: tf.maximum(x, 0.9))
    optimizer = tf.train.MomentumOptimizer(0.25, 0.5)
    train = optimizer.minimize(tf.reduce_sum(w))
    run = _started(tf).run
    return [run(train), run(w), attempt(optimizer.minimize, tf.gather(w, 0))]


def slices_built_by_hand(tf):
    found, rows = [], tf.placeholder(tf.int64, [None])
    for optimizer in (tf.train.GradientDescentOptimizer(0.5), tf.train.AdagradOptimizer(0.5), tf.train.AdamOptimizer()):
        w = tf.Variable([1.0, 2.0, 3.0])
        train = optimizer.apply_gradients([(tf.IndexedSlices(tf.constant([1.0, 2.0]), rows), w)])
        run = _started(tf).run
        found += [run(train, {rows: [2, 2]}), run(w), [attempt(run, train, {rows: [0, bad]}) for bad in (-1, 3)]]
    return found


def mistakes_in_a_call(tf):
    w, n, optimizer = tf.Variable([1.0, 2.0]), tf.Variable(1), tf.train.MomentumOptimizer(0.1, 0.5)
    loss = tf.reduce_sum(w)
    return [
        attempt(optimizer.minimize, tf.constant(1.0)),
        attempt(optimizer.minimize, n * n),
        attempt(optimizer.minimize, loss, var_list=[]),
        attempt(optimizer.minimize, loss, gate_gradients=5),
        attempt(optimizer.minimize, loss, var_list=[loss]),
        attempt(optimizer.apply_gradients, []),
        attempt(optimizer.apply_gradients, [([1.0], w)]),
        attempt(optimizer.apply_gradients, [(np.float64([1, 2]), w)]),
        attempt(tf.train.AdagradOptimizer([0.1, 0.2]).minimize, loss),
        attempt(tf.train.Optimizer(False, "Base").minimize, loss),
    ]


def a_users_subclass(tf):
    class Signs(tf.train.Optimizer):
        def _create_slots(self, var_list):
            self._create_non_slot_variable(1.0, "scale", var_list[0])
            for var in var_list:
                self._zeros_slot(var, "sum", self._name)
                self._get_or_make_slot(var, var.initialized_value(), "start", "Start")
                self._get_or_make_slot_with_initializer(
                    var, tf.ones_initializer(), var.get_shape(), var.dtype.base_dtype, "count", self._name
                )

        def _prepare(self):
            self._scale = self._get_non_slot_variable("scale", tf.get_default_graph())
            self._rate = self._call_if_callable(lambda: 0.1) * self._scale

        def _apply_dense(self, grad, var):
            total = tf.assign_add(self.get_slot(var, "sum"), tf.sign(grad), use_locking=self._use_locking)
            return var.assign(self.get_slot(var, "start") - self._rate * total)

        def _apply_sparse(self, grad, var):
            counted = tf.scatter_add(self.get_slot(var, "count"), grad.indices, 1.0)
            return tf.group(counted, tf.scatter_sub(var, grad.indices, self._rate * tf.sign(grad.values)))

        def _finish(self, update_ops, name_scope):
            with tf.control_dependencies(update_ops):
                return tf.group(self._scale.assign(self._scale / 2), name=name_scope)

    return _five_steps(tf, Signs(False, "Signs"))


def a_subclass_of_adam(tf):
    class Lazy(tf.train.AdamOptimizer):
        def _apply_sparse(self, grad, var):
            rate = self._lr_t * (1 - self._get_beta_accumulators()[0]) * self._beta2_t
            return tf.scatter_sub(var, grad.indices, rate * grad.values)

    return _five_steps(tf, Lazy(0.1))


def slot_names_follow_variable_scopes(tf):
    with tf.variable_scope("model"):
        w = tf.get_variable("w", [2])
        for _ in range(2):
            tf.train.AdamOptimizer().minimize(tf.reduce_sum(w))
    with tf.variable_scope("train"), tf.name_scope("inner"):
        tf.train.RMSPropOptimizer(0.1).minimize(tf.reduce_sum(w))
    for _ in range(2):
        with tf.variable_scope("shared", reuse=tf.AUTO_REUSE):
            tf.train.MomentumOptimizer(0.1, 0.5).minimize(tf.reduce_sum(w))
    with tf.variable_scope("model", reuse=True):
        refused = attempt(tf.train.AdagradOptimizer(0.1).minimize, tf.reduce_sum(w))
    return [[var.name for var in tf.global_variables()], refused]


def resource_variables(tf):
    w, table = tf.Variable([1.0, 2.0], use_resource=True), tf.Variable([3.0, 4.0, 5.0], use_resource=True)
    step = tf.Variable(0, trainable=False, use_resource=True)
    loss = tf.reduce_sum(w * tf.gather(table, [2, 2]))
    trains = [kind(0.1).minimize(loss, step) for kind in (tf.train.AdamOptimizer, tf.train.GradientDescentOptimizer)]
    run = _started(tf).run
    return [[run(train) for train in trains * 2], [(repr(var), run(var)) for var in tf.global_variables()]]


def ftrl_refuses_a_rate_that_reaches_zero(tf):
    w, rate = tf.Variable(1.0), tf.placeholder(tf.float32, [])
    train = tf.train.FtrlOptimizer(rate).minimize(w)
    run = _started(tf).run
    return [(attempt(run, train, {rate: value}), run(w)) for value in (0.5, 0, -1)]


def proximal_adagrad_refuses_bad_settings(tf):
    w, settings = tf.Variable([1.0, 2.0]), [tf.placeholder(tf.float32, []) for _ in range(3)]
    optimizer = tf.train.ProximalAdagradOptimizer(settings[0], 0.1, *settings[1:])
    steps = [optimizer.minimize(w), optimizer.minimize(tf.gather(w, [1]))]
    run = _started(tf).run
    trials = [(0.5, 0, 0), (0, 0, 0), (-1, 0, 0), (np.nan, 0, 0), (0.5, -1, 0), (0.5, 0, -1), (0.5, 0.1, 0.1)]
    feeds = [dict(zip(settings, trial)) for trial in trials]
    return [(attempt(run, step, feed), run(tf.global_variables())) for step in steps for feed in feeds]


def a_constant_rate_of_zero_fails_in_the_run(tf):
    w = tf.Variable(1.0)
    steps = [kind(0.0).minimize(w) for kind in (tf.train.FtrlOptimizer, tf.train.ProximalAdagradOptimizer)]
    run = _started(tf).run
    return [(attempt(run, step), run(w)) for step in steps]


def lazy_adam_and_its_sizes(tf):
    table, ids = tf.Variable(floats(3, 2)), tf.placeholder(tf.int32)
    step = tf.contrib.opt.LazyAdamOptimizer(0.1).minimize(tf.reduce_sum(tf.gather(table, ids) ** 2))
    with tf.Session() as session, contextlib.redirect_stdout(io.StringIO()) as printed:
        session.run(tf.global_variables_initializer())
        for batch in [0, 0, 1], [2]:
            session.run(step, {ids: batch})
        sizes = tf.contrib.slim.model_analyzer.analyze_vars(tf.global_variables(), print_info=True)
        return session.run(tf.global_variables()), sizes, printed.getvalue()


def minimizing_with_scipy(tf):
    x, y, target, losses = tf.Variable(np.ones(2)), tf.Variable(np.float64(0)), tf.placeholder(tf.float64), []
    loss, interface = tf.reduce_sum((x - target) ** 2) + (y - 1) ** 2, tf.contrib.opt.ScipyOptimizerInterface
    bounded = interface(loss, var_to_bounds={x: (-1, [1, 9])}, options={"gtol": 1e-9})
    constrained = interface(loss, equalities=[x[0] + y], inequalities=[1 - x[1]], method="SLSQP", tol=1e-12)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        bounded.minimize(session, {target: 3}, [loss], loss_callback=losses.append)
        first = session.run([x, y])
        constrained.minimize(feed_dict={target: 3})
        return losses[0], first, session.run([x, y])
