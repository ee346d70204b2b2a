"""What rows cannot say of `tf.nn`: higher derivatives, sparse gradients and seeded numbers."""

from reference.harness import floats


def _run(tf, fetches, feed=None):
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return session.run(fetches, feed)


def max_pool_has_a_third_derivative(tf):
    x = tf.placeholder(tf.float32, [1, 3, 3, 2])
    found = [tf.nn.max_pool(x, 2, 2, "SAME")]
    for _ in range(3):
        found += tf.gradients(tf.square(found[-1]), x)
    return _run(tf, found, {x: floats(1, 3, 3, 2)})
