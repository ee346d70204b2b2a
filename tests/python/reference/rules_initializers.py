"""The initialisers give TensorFlow's numbers from as many ops, so the graph's seed alone settles them all."""

import numpy as np

from reference.harness import attempt
from reference.seeded import ops_made, runs, variables_made


def _variables(tf, initializers, shapes, dtype=None):
    tf.set_random_seed(1)
    for row, initializer in enumerate(initializers):
        for column, shape in enumerate(shapes):
            tf.get_variable(f"v{row}_{column}", shape, dtype, initializer)
    return variables_made(tf)


def plain_initializers(tf):
    initializers = [
        tf.random_uniform_initializer(),
        tf.random_uniform_initializer(-0.1, 0.1, seed=3),
        tf.random_normal_initializer(1.0, 0.02),
        tf.truncated_normal_initializer(stddev=0.1),
        tf.initializers.random_normal,
        tf.constant_initializer([1, 2]),
        tf.zeros_initializer,
        tf.ones_initializer(),
    ]
    return _variables(tf, initializers, [[2, 3]])


def scaling_follows_the_shape(tf):
    initializers = [tf.variance_scaling_initializer(3.0, mode) for mode in ("fan_in", "fan_out", "fan_avg")]
    initializers.append(tf.uniform_unit_scaling_initializer(1.43))
    return _variables(tf, initializers, [[], [3], [2, 3], [2, 1, 2, 3], [0, 2]])


def named_scalings(tf):
    names = ("glorot_normal", "glorot_uniform", "he_normal", "he_uniform", "lecun_normal", "lecun_uniform")
    distributions = ("normal", "Uniform", "truncated_normal", "untruncated_normal")
    initializers = [getattr(tf.initializers, name)() for name in names]
    initializers += [tf.initializers.variance_scaling(distribution=name, seed=2) for name in distributions]
    return _variables(tf, initializers, [[2, 3]], tf.float64)


def orthogonal_matrices(tf):
    initializers = [tf.orthogonal_initializer(), tf.initializers.orthogonal(2.0, seed=1)]
    return _variables(tf, initializers, [[3, 3], [4, 2], [2, 4], [2, 2, 3], [1, 1]], tf.float64)


def identity_matrices(tf):
    return _variables(tf, [tf.initializers.identity(), tf.initializers.identity(0.5)], [[2, 2], [2, 3], [3, 1]])


def initializers_called_by_hand(tf):
    tf.set_random_seed(2)
    made = [
        tf.glorot_uniform_initializer()((2, 2)),
        tf.glorot_normal_initializer(seed=1)(tf.TensorShape([2, 2]), tf.float16),
        tf.random_uniform_initializer(0, 10, dtype=tf.int64)([3]),
        tf.truncated_normal_initializer(dtype=tf.float64)(np.array([2])),
    ]
    w = tf.Variable(tf.initializers.he_normal()([2, 2]))
    return [ops_made(tf), runs(tf, [made, w], count=2)]


def configurations(tf):
    kinds = ["random_uniform", "random_normal", "truncated_normal", "uniform_unit_scaling", "variance_scaling"]
    initializers = [getattr(tf.initializers, kind)(seed=4) for kind in [*kinds, "glorot_normal", "he_uniform"]]
    copies = [type(initializer).from_config(initializer.get_config()) for initializer in initializers]
    return [[type(copy).__name__, sorted(copy.get_config().items())] for copy in copies]


def bad_initializers(tf):
    return [
        attempt(tf.random_normal_initializer, dtype=tf.int32),
        attempt(tf.variance_scaling_initializer, 0.0),
        attempt(tf.variance_scaling_initializer, mode="FAN_IN"),
        attempt(tf.variance_scaling_initializer, distribution="cauchy"),
        attempt(tf.orthogonal_initializer(), [3]),
        attempt(tf.initializers.identity(), [2, 2, 2]),
        attempt(tf.get_variable, "a", [2], tf.int32, tf.random_uniform_initializer()),
        attempt(tf.get_variable, "b", [2], tf.int32, tf.truncated_normal_initializer()),
    ]
