"""What the rules about random numbers and variables look at."""


def runs(tf, fetches, feed=None, count=3):
    """The first few runs of a new session."""
    with tf.Session() as session:
        session.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
        return [session.run(fetches, feed) for _ in range(count)]


def ops_made(tf):
    return " ".join(f"{op.name}:{op.type}" for op in tf.get_default_graph().get_operations())


def variables_made(tf):
    """The graph's ops, and the printed form and first value of each variable."""
    ops, variables = ops_made(tf), tf.global_variables() + tf.local_variables()
    return [ops, [repr(variable) for variable in variables], runs(tf, variables, count=1)]


def op_count(tf):
    """The count of ops that would seed a random op made now."""
    graph = tf.get_default_graph()
    seed, graph.seed = graph.seed, 1
    count = tf.get_seed(None)[1]
    graph.seed = seed
    return count
