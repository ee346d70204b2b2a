"""With a graph seed alone, a random op is seeded by the count of ops before it: inside control flow, and after.

Each rule gives, for each of its programs, that count wherever the program notes it, and at its end.
"""

import numpy as np

from reference.harness import attempt
from reference.seeded import op_count, runs

ROWS = np.ones((3, 2), np.float32)


class _Setting:
    """What programs are made of, in a graph of their own."""

    def __init__(self, tf):
        self.tf, self.counts = tf, []
        self.p, self.q, self.r = (tf.placeholder(tf.bool, []) for _ in range(3))
        self.x, self.y = tf.placeholder(tf.float32, [2]), tf.constant([1.0, 2.0])
        self.n, self.v = tf.placeholder(tf.int32, []), tf.Variable([1.0, 2.0])
        self.rows, self.open_rows = tf.placeholder(tf.float32, [3, 2]), tf.placeholder(tf.float32, [None, 2])

    def note(self, value):
        self.counts.append(op_count(self.tf))
        return value

    def loop(self, step, start=None, **options):
        def body(i, a):
            return [i + 1, self.note(step(self.note(a)))]

        start = self.x if start is None else start
        return self.tf.while_loop(lambda i, a: self.note(i < self.n), body, [0, start], **options)[1]

    def cond(self, if_true, if_false, pred=None):
        pred = self.p if pred is None else pred
        return self.tf.cond(pred, lambda: self.note(if_true()), lambda: self.note(if_false()))

    def after(self, ops, make):
        with self.tf.control_dependencies(ops):
            return make()

    def array(self, **options):
        return self.tf.TensorArray(self.tf.float32, 3, **options)


def _counts(tf, **programs):
    found = {}
    for name, program in programs.items():
        with tf.Graph().as_default():
            setting = _Setting(tf)
            setting.note(program(setting))
            found[name] = " ".join(map(str, setting.counts))
    return found


def conds(tf):
    def slices(s):
        return tf.IndexedSlices(s.rows * 2, tf.constant([0, 1, 2]), tf.constant([5, 2]))

    return _counts(
        tf,
        constants=lambda s: s.cond(lambda: tf.constant(1.0), lambda: tf.constant(2.0)),
        literals=lambda s: s.cond(lambda: 1.0, lambda: 2.0),
        passed_through=lambda s: s.cond(lambda: s.x, lambda: s.y),
        captured_once=lambda s: s.cond(lambda: s.x * s.x + s.x, lambda: s.x + s.y),
        used_and_returned=lambda s: s.cond(lambda: (s.x * 2, s.x), lambda: (s.y, s.y)),
        the_predicate=lambda s: s.cond(lambda: s.p, lambda: ~s.p),
        a_variable=lambda s: s.cond(lambda: s.v + 1, lambda: s.v),
        a_variable_decides=lambda s: s.cond(lambda: s.x, lambda: s.y, tf.Variable(True)),
        assignments=lambda s: s.cond(lambda: s.v.assign(s.v + s.x), lambda: s.v.assign_add(s.y)),
        a_new_variable=lambda s: s.cond(lambda: tf.layers.dense(s.rows, 2), lambda: s.rows),
        a_placeholder=lambda s: s.cond(lambda: tf.placeholder(tf.float32, [2]) * 2, lambda: s.x),
        ops=lambda s: s.cond(lambda: tf.group(s.v.assign(s.x)), tf.no_op),
        a_dictionary=lambda s: s.cond(lambda: {"a": s.x, "b": [1, s.n]}, lambda: {"a": s.y * 2, "b": [s.n, 3]}),
        slices=lambda s: s.cond(lambda: slices(s), lambda: slices(s)),
        nested=lambda s: s.cond(lambda: s.cond(lambda: s.x + s.y, lambda: s.x, s.q) + s.y, lambda: s.x),
        nested_on_one_predicate=lambda s: s.cond(lambda: s.x, lambda: s.cond(lambda: s.x, lambda: s.y)),
        under_dependencies=lambda s: s.after([s.v.assign(s.x)], lambda: s.cond(lambda: s.x + 1, lambda: s.y)),
        dependencies_inside=lambda s: s.cond(lambda: s.after([s.y], lambda: s.x + 1), lambda: s.y),
        dropout=lambda s: tf.layers.dropout(s.open_rows, training=s.p),
        batch_normalization=lambda s: tf.layers.batch_normalization(s.open_rows, training=s.p),
    )


def assertions(tf):
    return _counts(
        tf,
        text=lambda s: tf.Assert(s.p, ["no", s.n]),
        floats=lambda s: tf.Assert(s.p, ["no", s.x, s.x, s.y, 1.5]),
        in_a_branch=lambda s: s.cond(lambda: s.after([tf.Assert(s.q, [s.y])], lambda: s.x + s.y), lambda: s.x),
    )


def cases(tf):
    def case(s, count, has_default, **options):
        pairs = [(s.p, lambda: s.note(s.x + s.y)), (s.q, lambda: s.note(s.x)), (s.r, lambda: s.note(s.y * s.x))]
        return tf.case(pairs[:count], (lambda: s.note(s.y + s.v)) if has_default else None, **options)

    programs = {
        f"{count} pairs, default {default}, exclusive {exclusive}": (
            lambda s, count=count, default=default, exclusive=exclusive: case(s, count, default, exclusive=exclusive)
        )
        for count in (1, 2, 3)
        for default in (True, False)
        for exclusive in (True, False)
    }
    return _counts(
        tf,
        two_results=lambda s: tf.case([(s.p, lambda: (s.x, 1)), (s.q, lambda: (s.y, 2))], lambda: (s.x, s.n)),
        in_a_loop=lambda s: s.loop(lambda a: case(s, 3, False, exclusive=True)),
        **programs,
    )


def loops(tf):
    return _counts(
        tf,
        one_variable=lambda s: tf.while_loop(lambda i: i < 3, lambda i: s.note(i + 1), [0]),
        unchanged=lambda s: s.loop(lambda a: a),
        captures=lambda s: s.loop(lambda a: a * s.x + s.y * s.y + tf.cast(s.n, tf.float32)),
        an_outer_result=lambda s: s.loop(lambda a: s.y),
        an_outer_condition=lambda s: tf.while_loop(lambda a: s.p, lambda a: s.note(a * 2), [s.x]),
        a_literal_result=lambda s: s.loop(lambda a: 2.0, 1.0),
        variables=lambda s: s.loop(lambda a: a + s.v + s.v.assign_add(a), s.v),
        a_new_variable=lambda s: s.loop(lambda a: tf.layers.dense(a, 2), s.rows),
        a_structure=lambda s: s.loop(lambda a: {"u": a["w"][0], "w": (a["u"] * 2,)}, {"u": s.x, "w": (s.y,)}),
        a_limit=lambda s: s.loop(lambda a: a * 2, maximum_iterations=5),
        a_tensor_as_limit=lambda s: s.loop(lambda a: a * 2, maximum_iterations=s.n),
        no_gradient=lambda s: s.loop(lambda a: a * 2, back_prop=False),
        invariants=lambda s: s.loop(lambda a: tf.concat([a, a], 0), shape_invariants=[tf.TensorShape(None)] * 2),
        nested=lambda s: s.loop(lambda a: s.loop(lambda b: a + b + s.y, s.y, maximum_iterations=s.n)),
        a_cond_inside=lambda s: s.loop(lambda a: s.cond(lambda: a + s.y, lambda: s.x)),
        in_a_cond=lambda s: s.cond(lambda: s.loop(lambda a: a + s.y), lambda: s.y),
        under_dependencies=lambda s: s.after([s.v.assign(s.x), s.y], lambda: s.loop(lambda a: a * 2 + s.x * s.y)),
        under_a_group=lambda s: s.after([tf.group(s.v.assign(s.x))], lambda: s.loop(lambda a: a * 2)),
        limited_under_dependencies=lambda s: s.after([s.y], lambda: s.loop(lambda a: a * 2, maximum_iterations=4)),
        inner_dependencies=lambda s: s.loop(lambda a: s.after([s.v.assign(a)], lambda: a + 1)),
        outer_dependencies_inside=lambda s: s.loop(lambda a: s.after([s.y], lambda: a + 1)),
    )


def tensor_arrays(tf):
    def read_in_a_loop(s):
        array = s.array().unstack(s.rows)
        return s.loop(lambda a: a + array.read(s.n) + array.read(0))

    return _counts(
        tf,
        items=lambda s: s.note(s.note(s.array()).write(0, [1.0, 2.0])).write(s.n, s.x).read(1),
        growing=lambda s: s.note(s.array(dynamic_size=True).write(5, s.x)).size(),
        rows=lambda s: s.note(s.array().unstack(s.open_rows)).stack(),
        rows_of_an_array=lambda s: s.note(s.array().unstack(ROWS)).size(),
        rows_after_a_write=lambda s: s.array().write(2, s.x).unstack(s.open_rows),
        chosen_rows=lambda s: s.note(s.array().scatter([0, 1, 2], s.rows)).gather([0, 1]),
        parts=lambda s: s.note(s.array().split(s.rows, [1, 1, 1])).identity().concat(),
        written_in_a_loop=lambda s: s.loop(lambda a: a.write(s.n, s.x), s.array()).stack(),
        read_in_a_loop=read_in_a_loop,
        in_a_cond=lambda s: (lambda a: s.cond(lambda: a.write(0, s.x), lambda: a))(s.array()).stack(),
    )


def loops_over_rows(tf):
    def add(s):
        return lambda total, row: s.note(s.note(total) + row * s.y)

    calls = {
        "map_fn": lambda s, rows: tf.map_fn(lambda row: s.note(row * s.y), rows),
        "map_fn of two": lambda s, rows: tf.map_fn(lambda two: s.note(two[0] + two[1]), (rows, rows), tf.float32),
        "nested map_fn": lambda s, rows: tf.map_fn(lambda row: tf.map_fn(lambda a: s.note(a * 2), row), rows),
        "scan": lambda s, rows: tf.scan(add(s), rows),
        "scan from a value": lambda s, rows: tf.scan(add(s), rows, s.x),
        "scan back": lambda s, rows: tf.scan(add(s), rows, reverse=True),
        "scan back from a value": lambda s, rows: tf.scan(add(s), rows, ROWS[0], reverse=True),
        "foldl": lambda s, rows: tf.foldl(add(s), rows),
        "foldl from a value": lambda s, rows: tf.foldl(add(s), rows, s.x),
        "foldr": lambda s, rows: tf.foldr(add(s), rows),
        "foldr from a value": lambda s, rows: tf.foldr(add(s), rows, s.x),
    }
    programs = {
        f"{name}, {rows}": lambda s, call=call, rows=rows: call(s, getattr(s, rows, ROWS))
        for name, call in calls.items()
        for rows in ("rows", "open_rows", "array_rows")
    }
    return _counts(tf, **programs)


def recurrences(tf):
    cells = tf.nn.rnn_cell

    class Noting(cells.GRUCell):
        def call(self, inputs, state):
            return self.setting.note(super().call(self.setting.note(inputs), state))

    def run(s, shape, has_lengths, time_major, function=tf.nn.dynamic_rnn, directions=1):
        inner = Noting(2)
        inner.setting = s
        stacks = [cells.MultiRNNCell([cells.LSTMCell(3), cells.DropoutWrapper(inner, 0.5)]), cells.BasicRNNCell(2)]
        lengths = tf.placeholder(tf.int32, [None]) if has_lengths else None
        x = tf.placeholder(tf.float32, shape)
        return function(*stacks[:directions], x, lengths, dtype=tf.float32, time_major=time_major)

    programs = {
        f"{shape}, lengths {lengths}, time major {major}": lambda s, given=(shape, lengths, major): run(s, *given)
        for shape in ([4, 4, 2], [None, 4, 2], [None, None, 2])
        for lengths in (False, True)
        for major in (False, True)
    }
    return _counts(
        tf, both_ways=lambda s: run(s, [None, 4, 2], True, False, tf.nn.bidirectional_dynamic_rnn, 2), **programs
    )


def variables(tf):
    def resource(s):
        return s.note(tf.Variable([1.0, 2.0], use_resource=True))

    return _counts(
        tf,
        resource_reads=lambda s: (lambda v: [s.note(v + v), s.note(v.value()), v.read_value()])(resource(s)),
        resource_writes=lambda s: (lambda v: [s.note(v.assign(s.x)), s.note(tf.assign_add(v, s.x)) * 2])(resource(s)),
        resource_write_alone=lambda s: resource(s).assign_sub(s.x, read_value=False),
        resource_rows=lambda s: tf.gather(resource(s), [0]),
        resource_in_a_scope=lambda s: tf.get_variable("w", [2], use_resource=True) * 2,
        resource_in_a_loop=lambda s: (lambda v: s.loop(lambda a: s.cond(lambda: a + v, lambda: v * v)))(resource(s)),
        initialized_value=lambda s: s.v.initialized_value(),
        resource_initialized_value=lambda s: resource(s).initialized_value(),
        from_a_variable=lambda s: tf.Variable(s.v * 2),
    )


def imports(tf):
    def stored():
        with tf.Graph().as_default() as graph:
            tf.set_random_seed(1)
            other = _Setting(tf)
            other.loop(lambda a: other.cond(lambda: a + other.v, lambda: other.y))
        return graph.as_graph_def()

    return _counts(
        tf,
        control_flow=lambda s: tf.import_graph_def(stored()),
        failed=lambda s: attempt(tf.import_graph_def, stored(), return_elements=["nothing"]),
    )


def numbers_drawn(tf):
    tf.set_random_seed(3)
    flag = tf.placeholder_with_default(True, [])
    chosen = tf.cond(flag, lambda: tf.random_normal([2]), lambda: tf.random_uniform([2]))
    walked = tf.while_loop(
        lambda a: True, lambda a: a + tf.random_uniform([2]), [chosen], None, 1, maximum_iterations=3
    )
    mapped = tf.map_fn(lambda a: a * tf.random_uniform([]), walked, parallel_iterations=1)
    fetches = [chosen, walked, mapped, tf.random_uniform([2])]
    return runs(tf, fetches, count=2), runs(tf, fetches, {flag: False}, count=1)
