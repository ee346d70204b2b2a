"""`function`, `vectorized_map` and `while_loop` in eager mode."""

from reference import rules_functions

ALSO_RUNS = rules_functions


def a_function_converts_its_arguments_and_results(tf):
    total = tf.Variable(1.0)

    @tf.function(input_signature=[tf.TensorSpec([None])])
    def add(x):
        total.assign_add(tf.reduce_sum(x))
        return total, 3

    return [[x.numpy() for x in add([1, 2])] for _ in range(2)]


def vectorized_map(tf):
    return [x.numpy() for x in tf.vectorized_map(lambda row: (row * 2, row[0]), tf.constant([[1, 2], [3, 4]]))]


def a_lone_loop_variable_comes_back_as_the_body_gives_it(tf):
    return [
        isinstance(tf.while_loop(lambda i: i < 2, body, [tf.constant(start)], maximum_iterations=limit), list)
        for body, limit in ((lambda i: i + 1, None), (lambda i: [i + 1], None), (lambda i: i + 1, 5))
        for start in (0, 2)
    ]


def each_call_of_a_function_takes_an_element(tf):
    iterator, factor = iter(tf.data.Dataset.range(5)), tf.constant(2, tf.int64)

    @tf.function(autograph=False)
    def total():
        return tf.data.Dataset.range(iterator.get_next()).map(lambda x: x * factor).reduce(factor, tf.add)

    return [total().numpy() for _ in range(4)]


def a_variable_starts_from_the_first_arguments(tf):
    made = []

    @tf.function(autograph=False)
    def inner(x):
        if not made:
            made.append(tf.Variable(x * 2))
        return made[0] + x

    return [inner(tf.constant(x)).numpy() for x in (1.0, 5.0)]
