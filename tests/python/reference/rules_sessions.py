"""Feeds, fetches, variables and their order."""

import collections

import numpy as np

from reference.harness import attempt

Pair = collections.namedtuple("Pair", "left right")


def _started(tf):
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    return session


def _ops_of(tf, make):
    graph = tf.get_default_graph()
    start = len(graph.get_operations())
    make()
    return [f"{op.name}:{op.type}" for op in graph.get_operations()[start:]]


def fetches_keep_their_nesting(tf):
    x, op, run = tf.constant([1, 2], name="x"), tf.no_op("op"), tf.Session().run
    ordered = collections.OrderedDict([("b", x), ("a", op)])
    structures = [x[0], op, (x, op), [Pair(x, x)], [(x, x)], {"k": [x, {"j": x}]}, ordered, [], "x:0", "op", ["x:0", x]]
    return [run(item) for item in structures]


def bad_fetches(tf):
    tf.constant(1, name="x")
    with tf.Graph().as_default():
        foreign = tf.constant(1)
    run = tf.Session().run
    return [attempt(run, item) for item in (None, [None], 3.0, np.zeros(2), "y:0", "x:1", foreign)]


def results_are_the_callers_own(tf):
    w, c = tf.Variable([1.0, 2.0]), tf.constant([1.0, 2.0])
    session = _started(tf)
    fetches = [w, c, tf.reshape(w, [2, 1]), w * 1, tf.transpose([c, c])]
    for _ in range(20):
        for result in session.run(fetches):
            result += 10
    return session.run(fetches)


def any_tensor_can_be_fed(tf):
    c, w = tf.constant(2.0, name="c"), tf.Variable(5.0)
    first, second = c * 3, c * 3
    total, run = first + second + w, _started(tf).run
    feeds = [{}, {c: 1}, {first: 0}, {"c:0": 0, w: 0}, {w.value(): 1}]
    return [run(total, feed) for feed in feeds] + [run(w)]


def a_feed_cuts_off_what_is_behind_it(tf):
    x, count = tf.placeholder(tf.int32), tf.Variable(0)
    middle = x + count.assign_add(1)
    with tf.control_dependencies([x]):
        gated = tf.constant(1)
    run = _started(tf).run
    return [run(middle * 2, {middle: 4}), run(count), run(gated, {x: 1}), attempt(run, gated)]


def feeds_are_cast(tf):
    whole, real, text, truth = (tf.placeholder(dtype) for dtype in (tf.int32, tf.float32, tf.string, tf.bool))
    run = tf.Session().run
    feeds = [(whole, 2.7), (whole, np.float64([1.9])), (real, [[1, 2]]), (real, np.arange(4)[::2]), (truth, [0, 2])]
    feeds += [(text, "é"), (text, [b"a\0", "b"]), (text, np.array([["x"]])), (real, range(2)), (real, "1.5")]
    return [run(tf.identity(x), {x: value}) for x, value in feeds]


def bad_feeds(tf):
    x, small = tf.placeholder(tf.float32, [None, 2]), tf.placeholder(tf.int16)
    with tf.Graph().as_default():
        foreign = tf.placeholder(tf.float32)
    run, y = tf.Session().run, x * 2
    values = ([1, 2], [[1, 2, 3]], tf.constant([[1.0, 2.0]]), [["a", "b"]], [[1, 2], [3]])
    feeds = [{}, *({x: value} for value in values), {"nothing:0": 1}, {3: 1}, {foreign: 1}, {y.op: 1}]
    return [attempt(run, y, feed) for feed in feeds] + [attempt(run, small, {small: 40000}), run(y, {x: [[1, 2]]})]


def keys_can_be_tuples(tf):
    state = Pair(tf.placeholder(tf.int32), (tf.placeholder(tf.int32),))
    total, run = state.left + state.right[0], tf.Session().run
    return [run(total, {state: Pair(1, (2,))}), attempt(run, total, {state: Pair(1, (2, 3))})]


def defaults_give_way_to_feeds(tf):
    rate = tf.placeholder_with_default([1.0], [None])
    run = tf.Session().run
    return [
        str(rate.shape),
        run(rate * 2),
        run(rate * 2, {rate: [3, 4]}),
        run(tf.zeros(tf.shape(rate)), {rate: [3, 4]}),
    ]


def shapes_may_change_from_run_to_run(tf):
    x = tf.placeholder(tf.float32)
    y, run = tf.reduce_sum(x * x, -1), tf.Session().run
    return [run(y, {x: np.ones(shape)}) for shape in [(2,)] * 20 + [(3, 2), (1, 1), (0, 2), (2,)]]


def errors_in_constants_wait_for_a_run(tf):
    bad, fine = tf.constant(1) // 0, tf.constant(1)
    run = tf.Session().run
    return [run(fine), attempt(run, bad), attempt(run, tf.group(bad)), run(fine + 1)]


def a_closed_or_empty_session(tf):
    empty = attempt(tf.Session().run, [])
    x = tf.constant(1)
    with tf.Session() as session:
        call = session.make_callable(x + 1)
    return [empty, attempt(session.run, x), attempt(x.eval, session=session), "error" in attempt(call)]


def default_sessions(tf):
    x = tf.placeholder(tf.int32)
    seen = [attempt(x.eval, {x: 1}), attempt(tf.no_op().run), tf.get_default_session()]
    session = tf.Session()
    with session.as_default():
        seen += [(x + 1).eval({x: 1}), tf.no_op().run(), tf.get_default_session() is session]
    interactive = tf.InteractiveSession()
    seen += [(x * 3).eval(feed_dict={x: 2}), session.run(x + 0, {x: 5})]
    interactive.close()
    return [*seen, tf.get_default_session()]


def a_session_block_sets_the_graph(tf):
    graph = tf.Graph()
    with tf.Session(graph=graph):
        return [tf.constant(1).graph is graph, tf.constant(2).eval()]


def callables(tf):
    x, y = tf.placeholder(tf.int32), tf.placeholder(tf.int32)
    session = tf.Session()
    both, constant = session.make_callable({"sum": x + y}, [x, y]), session.make_callable(tf.constant(3))
    return [both(1, 2), both([1], [5]), constant(), attempt(session.make_callable, x, x)]


def a_missing_device_needs_soft_placement(tf):
    with tf.device("/gpu:0"):
        x = tf.constant(1.0) + 1
    config = tf.ConfigProto(allow_soft_placement=True, intra_op_parallelism_threads=1)
    config.gpu_options.allow_growth = True
    return [attempt(tf.Session().run, x), tf.Session(config=config).run(x), attempt(setattr, config, "nothing", 1)]


def device_count_adds_cpus(tf):
    with tf.device("/cpu:1"):
        x = tf.constant(1.0) + 1
    return [attempt(tf.Session().run, x), tf.Session(config=tf.ConfigProto(device_count={"CPU": 2})).run(x)]


def variables_make_the_same_ops(tf):
    w = tf.Variable([1.0, 2.0], name="w")
    makers = [
        lambda: tf.Variable(1), lambda: tf.Variable(tf.zeros([2000]), name="w"),
        lambda: tf.Variable(lambda: tf.ones([2])),
        lambda: w.assign([1, 2]), lambda: tf.assign_add(w, [1, 2]), lambda: w + 1, lambda: w[0].assign(3), w.read_value,
        lambda: tf.reduce_sum(w), lambda: tf.cast(w, tf.float32), lambda: tf.stack([w, w]), lambda: tf.transpose(w),
        tf.global_variables_initializer, tf.initialize_all_variables, tf.report_uninitialized_variables,
        lambda: tf.tuple([w * 2, w * 3]), lambda: tf.group(w, [w + 1]), lambda: tf.zeros_like(w),
    ]  # fmt: skip
    return [_ops_of(tf, make) for make in makers]


def variables_belong_to_the_session(tf):
    w = tf.Variable(1, name="w")
    first, second, third = _started(tf), _started(tf), tf.Session()
    first.run(w.assign(5))
    unset = [attempt(third.run, fetch) for fetch in (w, w + 1, w.assign_add(1))]
    asked = [third.run([tf.is_variable_initialized(w), tf.report_uninitialized_variables()])]
    third.run(w.assign(7))
    return [first.run(w), second.run(w), unset, asked, third.run([w, tf.report_uninitialized_variables()])]


def assignments(tf):
    w = tf.Variable([1.0, 2.0])
    session = _started(tf)
    steps = [
        w.assign([3, 4]),
        w.assign_add([1, 1]),
        tf.assign_sub(w, [0, 2]),
        w[1].assign(9),
        w.assign([0, 1], read_value=False),
    ]
    seen = [session.run(step) for step in steps]
    w.load([7, 8], session)
    refused = [attempt(w.assign, [1, 2, 3]), attempt(w.assign_add, 1), attempt(w.assign, tf.constant([1, 2]))]
    return [seen, w.eval(session), session.run(w.initial_value), refused]


def a_fed_value_is_not_kept_by_reference(tf):
    w, x, array = tf.Variable([0.0, 0.0]), tf.placeholder(tf.float32), np.float32([1, 2])
    session = _started(tf)
    session.run(w.assign(x), {x: array})
    array += 10
    refused = [attempt(session.run, step, {x: [1]}) for step in (w.assign(x), w.assign_add(x))]
    return [refused, session.run(w)]


def a_variable_may_change_shape(tf):
    w = tf.Variable([1], validate_shape=False)
    grow, total = tf.assign(w, tf.concat([w, [2]], 0), validate_shape=False), tf.reduce_sum(w * 2)
    run = _started(tf).run
    return [str(w.shape), [[run(total) for _ in range(20)][-1] + run(tf.size(grow)) for _ in range(3)], run(w)]


def bad_variables(tf):
    x = tf.placeholder(tf.float32, [None])
    return [attempt(tf.Variable), attempt(tf.Variable, x), attempt(tf.Variable, 1.5, dtype=tf.int32)]


def variables_can_start_from_each_other(tf):
    first = tf.Variable([1.0, 2.0])
    second, third = tf.Variable(first * 2 + 1), tf.Variable(first.initialized_value() - 1)
    session = _started(tf)
    seen = session.run([second, third])
    session.run(first.assign([0, 0]))
    session.run(second.initializer)
    return [seen, session.run(second)]


def initializers(tf):
    makers = [
        tf.zeros_initializer(),
        tf.ones_initializer(tf.int32),
        tf.constant_initializer([1, 2]),
        tf.initializers.constant(0.5),
    ]
    return tf.Session().run([make([3]) for make in makers] + [makers[0]([1], tf.float64)])


def a_fetched_variable_is_read_last(tf):
    w = tf.Variable([0])
    step = w.assign_add([1])
    run = _started(tf).run
    return [run([w, step, step]), run([step, w.value()]), run([tf.identity(w), step.op])]


def dependencies_order_reads_and_writes(tf):
    w = tf.Variable([1.0])
    before = w * 1
    with tf.control_dependencies([before]):
        first = w.assign_add([1])
    with tf.control_dependencies([first]):
        between, read = w * 10, w.read_value() + 0.5
    with tf.control_dependencies([between, read]):
        second = w.assign(w * 3)
    run = _started(tf).run
    return [run([between, read, second + 1]) for _ in range(2)]


def two_variables_swap_through_copies(tf):
    a, b = tf.Variable([1.0]), tf.Variable([2.0])
    old_a, old_b = tf.tuple([a + 0.5, b + 0.5])
    run = _started(tf).run
    run(tf.group(a.assign(old_b), b.assign(old_a)))
    return run([a, b])


def py_func_runs_once_per_run(tf):
    calls = []

    def note(x, word):
        calls.append([x.copy(), word])
        return x * 2, np.int64(len(calls))

    doubled, count = tf.py_func(note, [tf.constant([1.0]), "a"], [tf.float32, tf.int64])
    run = tf.Session().run
    results = [run([doubled + doubled, count]), run(count), run(doubled.op)]
    return [results, calls, str(doubled.shape), doubled.name]


def py_func_results_and_errors(tf):
    def raiser(error):
        def fail():
            raise error

        return fail

    run = tf.Session().run
    fine = [
        tf.py_func(lambda: "é", [], tf.string),
        tf.py_func(lambda: 1.5, [], tf.float64, stateful=False),
        tf.py_func(list, [], []),
    ]
    wrong = [tf.py_func(lambda: 1.5, [], tf.float32), tf.py_func(lambda: (1, 2), [], tf.int64)]
    raising = [
        tf.py_func(raiser(error), [], [])
        for error in (ValueError(), KeyError(), StopIteration(), NotImplementedError())
    ]
    return [attempt(run, fetch) for fetch in fine + wrong + raising]


def gradients_add_up_and_stop(tf):
    x, y, k = tf.constant(3.0), tf.constant(2.0), tf.constant(2)
    z = x * y
    loss = z * x + tf.stop_gradient(x) + tf.floor(x) + tf.cast(k, tf.float32)
    found = [
        tf.gradients(loss, [x, y, z, k]), tf.gradients([loss, z], x, grad_ys=[2.0, None]), tf.gradients(x, x),
        tf.gradients(loss, [x, z], stop_gradients=[z]), tf.gradients(y, x),
        tf.gradients(y, x, unconnected_gradients="zero"),
        tf.gradients(tf.gradients(loss, x), x),
    ]  # fmt: skip
    run = tf.Session().run
    return [[None if gradient is None else run(gradient) for gradient in row] for row in found]


def gather_has_sparse_gradients(tf):
    table = tf.Variable(np.ones((4, 2), np.float32))
    (gradient,) = tf.gradients(tf.gather(table, [2, 0, 2]) * [1.0, 3.0], table)
    run = _started(tf).run
    return [type(gradient).__name__, run(gradient), run(tf.convert_to_tensor(gradient))]


def gradient_descent(tf):
    x, y = tf.placeholder(tf.float32), tf.placeholder(tf.float32)
    w, b, step = tf.Variable([0.3]), tf.Variable([0.1]), tf.Variable(0, trainable=False)
    loss = tf.reduce_mean(tf.square(w * x + b - y))
    train = tf.train.GradientDescentOptimizer(0.05).minimize(loss, global_step=step)
    run = _started(tf).run
    for _ in range(30):
        run(train, {x: [1, 2, 3], y: [2, 4, 6]})
    return [run([w, b, step]), train.name, attempt(tf.train.GradientDescentOptimizer(0.1).minimize, tf.constant(1.0))]


def asserting_that_variables_are_initialized(tf):
    nothing = tf.assert_variables_initialized()
    first, second = tf.Variable([1.0]), tf.Variable(2)
    one, both = tf.assert_variables_initialized([first]), tf.assert_variables_initialized()
    with tf.Session() as session:
        session.run(first.initializer)
        before = [attempt(session.run, x) for x in (one, both, both.op)]
        session.run(second.initializer)
        return nothing, before, session.run(both)


def an_op_can_be_marked_as_not_fetchable(tf):
    x, graph = tf.constant(1), tf.get_default_graph()
    y = x + 1
    graph.prevent_fetching(x.op)
    return [graph.is_fetchable(x), graph.is_fetchable(y)], [attempt(tf.Session().run, each) for each in (x, y)]


def a_shared_name_holds_within_a_container(tf):
    def queue(container):
        with tf.container(container):
            return tf.FIFOQueue(3, tf.int32, shared_name="shared")

    first, same, other = map(queue, "aab")
    with tf.Session() as session:
        session.run(first.enqueue(1))
        return session.run([same.size(), other.size()]), other.queue_ref.op.get_attr("container")


def a_loop_can_enqueue(tf):
    queue = tf.FIFOQueue(9, tf.int32, shapes=[()])
    count = tf.while_loop(lambda i: i < 3, lambda i: tf.tuple([i + 1], control_inputs=[queue.enqueue(i)]), [0])
    with tf.Session() as session:
        return session.run(count), sorted(session.run(queue.dequeue_many(3)))


def a_variable_of_version_2_is_a_resource(tf):
    variable = tf.compat.v2.Variable(1.0, True, True, None, "named")
    before = variable.read_value()
    with tf.control_dependencies([before]):
        after = variable.assign_add(1.0).read_value()
    with tf.Session() as session:
        session.run(variable.initializer)
        return variable.name, isinstance(tf.Variable(1), tf.compat.v2.Variable), session.run([before, after])


def sparse_tensors_pass_through_branches_and_loops(tf):
    flag, values = tf.placeholder(tf.bool, []), tf.constant([1.0, 2.0])
    start = tf.SparseTensor([[0, 1], [1, 0]], values, [2, 2])
    chosen = tf.cond(flag, lambda: start, lambda: tf.SparseTensor([[1, 1]], values[:1] * 3, [2, 2]))
    _, grown = tf.while_loop(lambda i, x: i < 2, lambda i, x: (i + 1, tf.sparse.concat(0, [x, start])), [0, chosen])
    slope = tf.gradients(tf.square(chosen.values), values)[0]
    with tf.Session() as session:
        return [session.run([tf.sparse.to_dense(grown), tf.convert_to_tensor(slope)], {flag: x}) for x in (True, False)]


def sizes_of_two_integer_types(tf):
    rows, columns = tf.constant(2, tf.int64), tf.constant(3)
    return tf.Session().run([tf.zeros([rows, columns]), tf.fill([rows, columns], 7)])


def large_constants_are_known_through_a_few_ops(tf):
    numbers = tf.cast(tf.concat([tf.range(90), tf.fill([70], 2)], 0), tf.float32)
    return tf.get_static_value(numbers).sum(), tf.get_static_value(tf.concat([numbers, tf.placeholder("float")], 0))


def a_tuple_keeps_rows_sparse(tf):
    [rows] = tf.tuple([tf.IndexedSlices(tf.constant([1.0]), tf.constant([3]))])
    return type(rows).__name__, tf.Session().run([rows.values, rows.indices])


def the_squared_difference_of_complex_numbers(tf):
    return tf.Session().run(tf.squared_difference(tf.constant([1 + 3j, 2j]), tf.constant([-1 + 1j])))


def functions_that_keep_zero_take_sparse_tensors(tf):
    x = tf.SparseTensor([[0], [2]], [4.0, 0.25], [3])
    functions = tf.abs, tf.negative, tf.sign, tf.square, tf.sqrt, tf.tanh, tf.erf
    return tf.Session().run([tf.sparse.to_dense(function(x)) for function in functions])
