"""Random ops, initialisers and `get_variable` in eager mode."""

from reference.harness import attempt


def _samples(tf, seed=None):
    made = [
        tf.random_uniform([2], seed=seed),
        tf.random_uniform([2], 0, 100, tf.int32, seed),
        tf.random_normal([3], 1.0, 2.0, tf.float64, seed),
        tf.truncated_normal([], seed=seed),
        tf.random_shuffle([1, 2, 3, 4, 5], seed),
        tf.random.categorical([[0.0, 1.0, 0.5]], 6, seed=seed),
        tf.random_crop(tf.range(20), [2], seed),
        tf.random_gamma([2], 1.5, seed=seed),
        tf.random_poisson([3.0, 40.0], [2], seed=seed),
    ]
    return [x.numpy() for x in made]


def the_global_seed_deals_op_seeds(tf):
    found = []
    for seed in (1, 0, 1, 2**40):
        tf.set_random_seed(seed)
        found += [_samples(tf), tf.get_seed(None), _samples(tf)]
    return found


def ops_with_one_seed_share_a_stream_until_the_global_seed_is_set(tf):
    found = []
    for seed in (None, 3, 3):
        tf.set_random_seed(seed)
        found += [_samples(tf, 7), _samples(tf, 7), tf.random_uniform([3], seed=7).numpy()]
    return found


def unseeded_samples_differ(tf):
    tf.set_random_seed(None)
    return len({tf.random_uniform([4]).numpy().tobytes() for _ in range(3)})


def a_graph_has_its_own_seed(tf):
    tf.set_random_seed(1)
    with tf.Graph().as_default():
        inside = tf.get_seed(None)
        tf.set_random_seed(2)
    return [inside, tf.get_seed(5)]


def tapes_follow_the_parameters_of_samples(tf):
    tf.set_random_seed(1)
    a, b = tf.Variable([0.5, 1.5]), tf.Variable(2.0)
    with tf.GradientTape() as tape:
        total = tf.random_normal([3, 2], a, b) * tf.random_gamma([3], a, b)
    return [x.numpy() for x in tape.gradient(total, [a, b])]


def initializers_give_values(tf):
    tf.set_random_seed(2)
    names = ("glorot_uniform", "he_normal", "identity", "orthogonal", "random_normal", "uniform_unit_scaling", "ones")
    return [getattr(tf.initializers, name)()([2, 3]).numpy() for name in names]


def get_variable_makes_a_new_one_each_time(tf):
    tf.set_random_seed(3)
    made = [tf.get_variable("w", [2]), tf.get_variable("w", [1, 2]), tf.get_variable("n", initializer=[1, 2])]
    with tf.name_scope("ignored"), tf.variable_scope("a", reuse=True, initializer=tf.ones_initializer()) as scope:
        made += [tf.get_variable("w", [2]), tf.get_local_variable("u", [], tf.int32), tf.Variable(1.0, name="v")]
    with tf.variable_scope(None, "layer"):
        made.append(tf.get_variable("w", [1], regularizer=tf.no_regularizer))
    return [[[v.name, v.trainable, v.numpy()] for v in made], str(scope.reuse), tf.global_variables()]


def a_store_shares_variables(tf):
    tf.set_random_seed(4)
    store = tf.contrib.eager.EagerVariableStore()
    with store.as_default(), tf.variable_scope("a"):
        w = tf.get_variable("w", [2], regularizer=tf.reduce_sum)
        tf.get_variable("count", [], trainable=False)
        found = [tf.get_variable("w") is w, attempt(tf.get_variable, "w", [3])]
    groups = [store.variables(), store.trainable_variables(), store.non_trainable_variables(), tf.global_variables()]
    losses = [x.numpy() for x in tf.get_collection(tf.GraphKeys.REGULARIZATION_LOSSES)]
    return [found, [[v.name for v in group] for group in groups], losses, tf.get_variable("a/w", [2]) is w]


def templates_share_variables(tf):
    def scale(name):
        with tf.variable_scope(None, "layer"):
            return tf.get_variable(name, [2]) * 2

    tf.set_random_seed(5)
    templates = []
    for _ in range(2):
        with tf.variable_scope("model"):
            templates.append(tf.make_template("scale", scale, create_scope_now_=True))
    results = [template("w").numpy() for template in templates * 2]
    return [results, [[v.name, v.numpy()] for t in templates for v in t.variables], attempt(templates[0], "other")]
