"""`function` and `vectorized_map`. `eager_functions` runs the same programs in eager mode."""

import numpy as np

from reference.harness import attempt, floats


def _values(tf, *fetches):
    """Those of each fetch in turn, after the variables are initialised."""
    if tf.executing_eagerly():
        return tf.nest.map_structure(lambda x: None if x is None else x.numpy(), list(fetches))
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return list(map(session.run, fetches))


def _variable(tf, value):
    return tf.Variable(value, use_resource=True)


def python_runs_once_for_each_signature(tf):
    traces = []

    @tf.function(autograph=False)
    def scaled(x, factor=2, **options):
        traces.append((str(x.shape), x.dtype.name, factor, tf.executing_eagerly()))
        return x * factor

    one, two = tf.constant(1.0), tf.constant([1.0, 2.0])
    results = [scaled(one), scaled(one + 1, 2), scaled(x=one), scaled(two), scaled(np.float32([3, 4])), scaled(one, 3)]
    results += [scaled(tf.constant(1)), scaled(one, a=1, b=[one]), scaled(one, b=[one + 1], a=1)]
    return traces, _values(tf, results)


def a_signature_of_unknown_rank_is_traced_once(tf):
    shapes = []

    @tf.function(input_signature=[tf.TensorSpec(None)], autograph=False)
    def rank(x):
        shapes.append(str(x.shape))
        return tf.rank(x)

    return shapes, _values(tf, [rank(1.0), rank([[1.0]]), rank(tf.zeros([2]))]), attempt(rank, tf.constant(1))


def variables_are_made_by_the_first_trace_only(tf):
    made, runs = [], []

    @tf.function(autograph=False)
    def once(x):
        runs.append(len(made))
        if not made:
            made.append(tf.Variable(tf.ones([2]) * 3, name="w"))
            made.append(tf.Variable(lambda: tf.zeros([2]) + 1, name="b"))
        return x * made[0] + made[1]

    @tf.function(autograph=False)
    def late(is_late):
        return tf.Variable(1.0) if is_late else 0.0

    results = [once(tf.constant(2.0)), once(tf.constant(3.0)), once(tf.ones([2])), late(False)]
    always = tf.function(lambda: tf.Variable(1.0) + 1, autograph=False)
    return runs, [x.name for x in made], _values(tf, results), attempt(always), attempt(late, True)


def each_object_has_its_own_traces(tf):
    class Scale:
        def __init__(self, start):
            self.start, self.weight = start, None

        @tf.function(autograph=False)
        def __call__(self, x):
            if self.weight is None:
                self.weight = tf.Variable(self.start)
            return x * self.weight

    return _values(tf, [Scale(start)(tf.constant(2.0)) for start in (1.0, 2.0, 3.0)])


def variables_as_arguments_are_told_apart(tf):
    first, second = _variable(tf, 1.0), _variable(tf, 10.0)

    @tf.function(autograph=False)
    def bump(variable):
        before = variable * 1
        variable.assign_add(3.0).assign_sub(2.0)
        variable.assign(variable * 2)
        return before, variable

    return _values(tf, bump(first), bump(second), bump(first))


def effects_in_branches_loops_and_inner_functions_are_in_order(tf):
    total = _variable(tf, 1)
    add = tf.function(lambda n: total.assign_add(n), autograph=False)

    @tf.function(autograph=False)
    def step(n):
        tf.cond(n > 0, lambda: add(n), lambda: total.assign_sub(100))
        seen = total + 0
        tf.while_loop(lambda i: i < 3, lambda i: (total.assign(total * 2), add(i), i + 1)[2:], [0])
        add(n)
        return seen, total

    return _values(tf, step(tf.constant(2)), step(tf.constant(-1)))


def gradients_pass_through_a_function(tf):
    w, x = _variable(tf, floats(2)), tf.constant(floats(2, seed=1))
    shift = x * 2

    @tf.function(autograph=False)
    def model(x):
        y = tf.cond(tf.reduce_sum(x) > 100, lambda: x, lambda: tf.sin(x * w))
        return tf.while_loop(lambda i, y: i < 2, lambda i, y: (i + 1, tf.tanh(y * w + shift)), [0, y])[1]

    model(x)
    with tf.GradientTape() as tape:
        tape.watch([x, shift])
        y = model(x)
    return _values(tf, y, tape.gradient(y, [x, w, shift]))


def a_function_takes_gradients_itself(tf):
    w, c = _variable(tf, floats(3)), tf.constant(2.0)

    @tf.function(autograph=False)
    def slopes(x):
        with tf.GradientTape() as tape:
            y = tf.cond(x > 0, lambda: tf.exp(x * w) * c, lambda: tf.sin(w * x) * c)
            y = tf.while_loop(lambda i, y: i < 2, lambda i, y: (i + 1, tf.sin(y * w)), [0, y])[1]
        return tape.gradient(y, w), tf.gradients(y, [x, c])

    return _values(tf, slopes(tf.constant(0.5)), slopes(tf.constant(-0.5)))


def a_custom_gradient_uses_the_values_of_its_own_call(tf):
    @tf.custom_gradient
    def odd(x):
        slope = x * 10
        return x + 1, lambda upstream: upstream * slope

    twice, x = tf.function(lambda x: odd(odd(x)), autograph=False), tf.constant(2.0)
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = twice(twice(x))
    return _values(tf, y, tape.gradient(y, x))


def an_optimiser_steps_in_a_function(tf):
    w, table = _variable(tf, floats(2)), _variable(tf, floats(3, 2))
    optimizer = tf.train.AdamOptimizer(0.1)

    @tf.function(autograph=False)
    def step(rows):
        optimizer.minimize(lambda: tf.reduce_sum(tf.square(tf.gather(table, rows) * w)), var_list=[w, table])
        return w, table

    return _values(tf, *(step(tf.constant([row, 0])) for row in range(3))), len(optimizer.variables())


def a_concrete_function(tf):
    traces = []

    @tf.function(autograph=False)
    def scaled(x, factor):
        traces.append(factor)
        return x * factor, {"a": x, "none": None}

    concrete = scaled.get_concrete_function(tf.TensorSpec([None]), 3)
    return [
        concrete is scaled.get_concrete_function(tf.TensorSpec([None]), factor=3),
        traces,
        [str(x.shape) for x in (*concrete.inputs, *concrete.outputs)],
        [op.type for op in concrete.graph.get_operations()],
        repr(concrete.structured_input_signature),
        _values(tf, concrete(tf.ones([2]))[0], concrete(x=tf.ones([1]))[1]["a"]),
        [attempt(concrete), attempt(concrete, [1.0])],
    ]


def sparse_tensors_arrays_and_callbacks(tf):
    @tf.function(autograph=False)
    def mixed(sparse):
        rows = tf.map_fn(lambda row: row * 2, tf.sparse.to_dense(sparse))
        return sparse * 2.0, rows, tf.numpy_function(np.flipud, [rows], tf.float32), tf.strings.join(["a", "b"])

    doubled, *others = mixed(tf.SparseTensor([[0, 1]], [3.0], [2, 2]))
    return _values(tf, doubled.values, others)


def a_function_in_a_loop_and_in_a_branch(tf):
    def body(i, total):
        add = tf.function(lambda x: tf.cond(x > 0, lambda: x + i, lambda: i), autograph=False)
        return i + 1, add(add(total))

    return _values(tf, tf.while_loop(lambda i, _: i < 4, body, [tf.constant(0), tf.constant(0)])[1])


def random_ops_draw_anew(tf):
    draw = tf.function(lambda: tf.random.uniform([2], seed=3), autograph=False)
    return _values(tf, draw(), draw()) if tf.executing_eagerly() else _values(tf, *[draw()] * 2)


def bad_functions(tf):
    one = tf.constant(1.0)
    functions = [lambda x: x if x > 0 else -x, lambda x: object(), list]
    return [attempt(tf.function(lambda x, f=f: f(x), autograph=False), one) for f in functions]


def vectorized_map_mixes_batch_rules_and_loops(tf):
    w, x = _variable(tf, floats(3, 2)), tf.constant(floats(4, 2, 3, seed=1))

    def per_row(row):
        with tf.GradientTape() as tape:
            y = tf.nn.softmax(tf.nn.bias_add(tf.matmul(row, w), [1.0, 2.0]))
            loss = tf.reduce_sum(tf.square(y[0])) + tf.reduce_sum(tf.matmul(row, row, transpose_a=True))
        return y, tape.gradient(loss, w), tf.shape(row), w * 2, tf.matmul(w, row, True, True)

    with tf.GradientTape() as tape:
        tape.watch(x)
        mapped = tf.vectorized_map(per_row, x)
        loss = tf.square(mapped[0])
    slope = tape.gradient(loss, x) if tf.executing_eagerly() else tf.gradients(loss, x)
    return [str(y.shape) for y in mapped], _values(tf, mapped, slope)


def vectorized_map_draws_for_each_row(tf):
    [rows] = _values(tf, tf.vectorized_map(lambda x: x + tf.random.uniform([]), tf.zeros([3])))
    return len(set(rows))


def a_concrete_function_takes_tensors_by_name(tf):
    total = tf.function(lambda x, **others: x + 10 * others["b"] + 100 * others["a"], autograph=False)
    spec, one = tf.TensorSpec([]), tf.constant(1.0)
    named = total.get_concrete_function(tf.TensorSpec([], name="y"), b=spec, a=spec)
    plain = total.get_concrete_function(spec, b=spec, a=spec)
    return _values(
        tf, named(y=one, a=one * 2, b=one * 3), plain(x=one, b=one * 2, a=one * 3), total(one, b=one, a=-one)
    )
