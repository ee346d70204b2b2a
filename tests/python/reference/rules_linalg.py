"""Linear algebra where TensorFlow's graph holds control flow, so that only values and shapes can be compared."""

import numpy as np

from reference.harness import attempt, complexes, floats


def _with_gradients(tf, function, *arrays, declared=True):
    inputs = [tf.placeholder(x.dtype, x.shape if declared else [None] * x.ndim) for x in arrays]
    y = function(*inputs)
    with tf.Session() as session:
        return [str(y.shape), session.run([y, tf.gradients(y, inputs, y)], dict(zip(inputs, arrays)))]


def _wide(*shape, seed=0):
    return floats(*shape, seed=seed, dtype=np.float64)


def matrix_exponential(tf):
    batch = _wide(3, 3, 3) * np.reshape([0.01, 0.4, 5], [3, 1, 1])
    with tf.Session() as session:
        values = session.run([tf.linalg.expm(x) for x in (batch, floats(2, 2), complexes(2, 2), floats(0, 0))])
    return [values, _with_gradients(tf, tf.linalg.expm, _wide(2, 2, 2))]


def spectral_norm(tf):
    return [
        _with_gradients(tf, lambda x: tf.norm(x, 2, [-2, -1]), _wide(2, 3, 2))[1],
        _with_gradients(tf, lambda x: tf.norm(x, 2, [2, 0], keepdims=True), _wide(2, 3, 2), declared=False)[1],
    ]


def least_squares_of_sizes_that_only_the_run_knows(tf):
    return [
        _with_gradients(tf, tf.linalg.lstsq, _wide(*shape), _wide(*shape[:-1], 2), *ridge, declared=False)
        for shape in ((2, 4, 2), (2, 3))
        for ridge in ((), (np.array(0.5),))
    ]


def a_long_batch_of_least_squares_is_one_op(tf):
    shapes = ([9000, 4, 2], [7000, 4, 2], [2, 400, 200], [None, 4, 2])
    systems = [(tf.placeholder(tf.float32, shape), tf.placeholder(tf.float32)) for shape in shapes]
    return [tf.linalg.lstsq(*system).op.type for system in systems]


def einsum_sums_over_three_inputs(tf):
    return _with_gradients(tf, lambda *xs: tf.einsum("ij,j,jk->ki", *xs), _wide(2, 3), _wide(3), _wide(3, 4))


def hessians(tf):
    x, w = tf.placeholder(tf.float64, [2, 2]), tf.Variable(_wide(3))
    y = tf.reduce_sum(tf.sin(x @ x)) * tf.reduce_sum(tf.gather(w, [0, 2, 2]) ** 3) + tf.reduce_prod(w)
    scalar = tf.constant(2.0)
    found = [*tf.hessians(y, [x, w]), *tf.hessians([scalar**3, tf.exp(scalar)], scalar)]
    with tf.Session() as session:
        session.run(w.initializer)
        return [session.run(found, {x: _wide(2, 2)}), attempt(tf.hessians, y, scalar)]


def factors_have_named_parts(tf):
    x = tf.eye(2)
    with tf.Session() as session:
        return [session.run(tf.linalg.slogdet(x)), tf.qr(x)._fields, type(tf.svd(x)).__name__]


def norms_have_linalg_names_too(tf):
    x = tf.constant([[3.0, 4.0], [0.0, 12.0]])
    return tf.Session().run([tf.linalg.global_norm([x, x[0]]), tf.linalg.l2_normalize(x, 1)])


def a_triangular_operator(tf):
    operator, x = tf.linalg.LinearOperatorLowerTriangular(floats(3, 3)), floats(3, 3, seed=1)
    results = operator.to_dense(), operator.diag_part(), operator.matmul(x, True), operator.solve(x, adjoint_arg=True)
    return tf.Session().run(results)
