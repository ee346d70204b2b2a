"""`Module`, `TensorSpec` and `vectorized_map`."""

from reference.harness import attempt, floats


def a_module_finds_its_variables(tf):
    class LinearMap(tf.Module):
        def __init__(self, inner=None):
            super().__init__()
            self.inner = inner
            with self.name_scope:
                self.weights = {"w": tf.Variable(1.0, name="w"), "b": [tf.Variable(2.0, False, name="b")]}
            self.again = self.weights["w"]

        @tf.Module.with_name_scope
        def __call__(self, x):
            return x * self.again

    outer = LinearMap([LinearMap()])
    groups = outer.variables, outer.trainable_variables, outer.submodules, [outer(2.0)]
    return [[x.name for x in group] for group in groups], attempt(tf.Module, "no spaces")


def specs(tf):
    spec, other = tf.TensorSpec([None, 2], tf.int32, "x"), tf.TensorSpec.from_tensor(tf.constant([[1, 2]]))
    return [
        repr(spec),
        repr(other),
        repr(spec.most_specific_compatible_type(other)),
        [spec.is_compatible_with(x) for x in (other, tf.zeros([3, 2]), tf.zeros([3, 3], tf.int32))],
        [spec == other, len({spec, tf.TensorSpec.from_spec(spec)})],
    ]


def vectorized_map(tf):
    x, w = tf.placeholder(tf.float32, [None, 2]), tf.Variable(floats(2))

    def per_row(row):
        loss = tf.reduce_sum(tf.square(row[0] * w + row[1]))
        return {"loss": loss, "slope": tf.gradients(loss, w)[0], "sign": row[0] > 0}

    mapped = tf.vectorized_map(per_row, (x, x[:, 0]))
    with tf.Session() as session:
        session.run(w.initializer)
        return str(mapped["slope"].shape), session.run([mapped, tf.gradients(mapped["loss"], x)], {x: floats(3, 2)})
