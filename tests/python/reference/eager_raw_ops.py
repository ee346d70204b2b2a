"""`tf.raw_ops` in eager mode."""

from reference import rules_raw_ops


def values_and_forms(tf):
    return rules_raw_ops._observe_calls(tf, lambda x: x.numpy())


def ops_without_outputs(tf):
    return tf.raw_ops.NoOp()


def gradients(tf):
    x = tf.constant([1.0, 2.0])
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = tf.raw_ops.Inv(x=x)
    return tape.gradient(y, x).numpy()
