"""Classes that stand for tensors, as libraries write them. Each call makes and registers a new one."""

import importlib


def internal(tf, name, theirs, ours):
    """A function that TensorFlow has only under `tensorflow.python`."""
    module = f"rtensor.{ours}" if tf.__name__ == "rtensor" else f"tensorflow.python.{theirs}"
    return getattr(importlib.import_module(module), name)


def wrapper_class(tf, is_registered=True):
    """Like a random variable or a parameter: it holds a tensor, has its dtype and shape, and borrows its operators."""

    class Wrapper:
        __array_priority__ = 100
        name = property(lambda self: "wrapper")
        dtype = property(lambda self: self.held.dtype)
        shape = property(lambda self: self.held.shape)

        def __init__(self, held):
            self.held = held

        def get_shape(self):
            return self.shape

        def _as_graph_element(self):
            return tf.convert_to_tensor(self.held)

    def borrowed(name):
        return lambda self, *others: getattr(tf.Tensor, name)(tf.convert_to_tensor(self), *others)

    for name in tf.Tensor.OVERLOADABLE_OPERATORS - {"__eq__", "__ne__"}:
        setattr(Wrapper, name, borrowed(name))
    if is_registered:
        convert = internal(tf, "internal_convert_to_tensor", "framework.ops", "_dropin.functions")
        tf.register_tensor_conversion_function(
            Wrapper, lambda value, dtype=None, name=None, as_ref=False: convert(value.held, dtype, name, as_ref)
        )
        internal(tf, "register_dense_tensor_like_type", "framework.ops", "_engine.core.conversion")(Wrapper)
    return Wrapper


def plain_class(tf, *functions):
    """It has a number and nothing else. Each function comes with its priority."""

    class Plain:
        def __init__(self, number):
            self.number = number

    def as_constant(value, dtype=None, name=None, as_ref=False):
        return tf.constant(value.number, dtype)

    for function, priority in functions or [(as_constant, 100)]:
        tf.register_tensor_conversion_function(Plain, function, priority)
    return Plain


def operands(tf):
    """Expressions that work in either mode."""
    wrap, plain = wrapper_class(tf), plain_class(tf)
    x = tf.constant([1.0, 2.0], tf.float64)
    w, i = wrap(x * 3), wrap(tf.constant(1))
    yes = wrap(tf.constant(True))
    return [
        [x + w, w + x, 2 * w, w / 2, -w, w[1], x < w, w**w, x - plain(1), x * plain([2, 3])],
        [tf.add(w, 1), tf.square(w), tf.reduce_sum(w), tf.cast(w, tf.int32), tf.cast(w, tf.float64), tf.shape(w)],
        [tf.exp(plain(0.0)), tf.maximum(x, plain(1.5)), tf.zeros([i, 2]), tf.reshape(x, [i, -1]), tf.one_hot(i, 2)],
        [tf.stack([w, x]), tf.concat([w, x], 0), tf.convert_to_tensor([[w, x], [[0, 1], w]]), tf.reduce_max([w, w])],
        [tf.gather(w, i), x[i], tf.where(yes, w, x), tf.matmul([w], [w], transpose_b=True), tf.add_n([w, w])],
        [tf.cond(yes, lambda: w * 2, lambda: x), tf.map_fn(tf.negative, w), tf.nn.softmax(w), tf.ones(plain([2]))],
        tf.while_loop(lambda n, a: n < 3, lambda n, a: [n + 1, a * w], [i, w]),
    ]
