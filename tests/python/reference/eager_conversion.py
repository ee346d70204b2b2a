"""A library's own class stands for a tensor in eager mode too."""

from reference import tensor_likes


def as_operands(tf):
    return [[y.numpy() for y in row] for row in tensor_likes.operands(tf)]


def on_a_tape(tf):
    wrap = tensor_likes.wrapper_class(tf)
    v = tf.Variable([1.0, 2.0])
    with tf.GradientTape() as tape:
        y = tf.reduce_sum([tf.square(wrap(v)), wrap(v * 3)])
    return tape.gradient(y, v).numpy()


def in_layers_and_datasets(tf):
    rows = tensor_likes.wrapper_class(tf)(tf.constant([[1.0, 2.0], [3.0, 5.0]]))
    layer = tf.layers.Dense(1, kernel_initializer=tf.ones_initializer())
    return layer(rows).numpy(), [row.numpy() for row in tf.data.Dataset.from_tensor_slices(rows)]
