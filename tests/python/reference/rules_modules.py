"""`Module`, `TensorSpec`, `function` and `vectorized_map`."""

import tempfile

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


def a_checkpoint_saves_a_module(tf):
    outer, inner = tf.Module(), tf.Module()
    inner.weights = [tf.Variable(1.0), tf.Variable(2.0)]
    outer.inner = inner
    checkpoint = tf.train.Checkpoint(model=outer)
    with tempfile.TemporaryDirectory() as folder, tf.Session() as session:
        session.run(tf.global_variables_initializer())
        path = checkpoint.write(f"{folder}/model")
        session.run(inner.weights[1].assign(5.0))
        checkpoint.restore(path).run_restore_ops()
        return [name for name, _ in tf.train.list_variables(path)], session.run(inner.weights[1])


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


def a_function_has_its_effects_in_order(tf):
    total, calls = tf.Variable(1.0, use_resource=True), tf.Variable(0, use_resource=True)

    @tf.function
    def step(x, scale=2.0):
        before = total * 1.0
        total.assign_add(x)
        tf.cond(x > 0, lambda: calls.assign_add(1), lambda: calls.assign_sub(1))
        tf.while_loop(lambda i: i < 3, lambda i: (calls.assign_add(10), i + 1)[1:], [0])
        total.assign(total * scale)
        return {"before": before, "after": total, "constant": 3}

    results = step(tf.constant(2.0), scale=3.0)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return [session.run(results), session.run(results["constant"]), session.run([total, calls])]


def a_method_makes_its_variables_once(tf):
    class Scale(tf.Module):
        weight = None

        @tf.function(input_signature=[tf.TensorSpec([None], tf.float64)])
        def __call__(self, x):
            if self.weight is None:
                self.weight = tf.Variable(3.0, dtype=tf.float64)
            self.weight.assign_add(1.0)
            return x * self.weight

    scale = Scale()
    y = scale([1.0, 2.0])
    with tf.Session() as session:
        session.run(scale.weight.initializer)
        return [session.run(y), session.run(y), attempt(scale, [[1.0]]), attempt(scale, tf.zeros([2]))]


def python_cannot_branch_on_a_tensor(tf):
    return attempt(tf.function(lambda x: x if x > 0 else -x, autograph=False), tf.constant(1.0))
