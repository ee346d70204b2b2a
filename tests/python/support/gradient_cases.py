"""Rows that only finite differences judge, for the gradients that no recorded row reaches in float64."""

import numpy as np

from reference import control_cases
from reference.harness import case, floats, fractions

WINDOW = np.int32([1, 2, 2, 1])
PARTS = {"x": floats(2, 3), "y": floats(3, seed=1)}

STORED = (
    "tf.import_graph_def(tf.GraphDef(node=[dict(name='c', op='Placeholder', attr=dict(dtype=dict(type=2))), "
    "dict(name='d', op='Placeholder', attr=dict(dtype=dict(type=2))), dict(name='e', op='{}Grad', input=['c', 'd'])]), "
    "dict(c=x, d=y), ['e:0'])"
)
UNARY = (
    "tf.import_graph_def(tf.GraphDef(node=[dict(name='c', op='Placeholder', attr=dict(dtype=dict(type=2))), "
    "dict(name='e', op='{}', input=['c'])]), dict(c=x), ['e:0'])"
)
OVERWRITE = (
    "tf.import_graph_def(tf.GraphDef(node=["
    "*(dict(name=n, op='Placeholder', attr=dict(dtype=dict(type=t))) for n, t in zip('cdis', [2, 2, 3, 3])), "
    "*(dict(name=n, op='TensorList' + op, input=list(given), attr=dict(element_dtype=dict(type=2), **more)) "
    "for n, op, given, more in [('l', 'FromTensor', 'cs', dict(shape_type=dict(type=3))), "
    "('m', 'SetItem', 'lid', {}), ('e', 'Stack', 'ms', {})])], versions=dict(producer=2000)), "
    "dict(c=x, d=y * y, i=tf.constant(1), s=tf.constant([3])), ['e:0'])"
)

CASES = [
    *control_cases.CASES,
    # Complex numbers, made from real ones and turned back into them.
    *(case(f"tf.{name}(tf.complex(x, y) ** 2)", **PARTS) for name in ("real", "imag", "angle", "abs")),
    case("tf.real(tf.fft(tf.ifft2d(tf.fft3d(tf.complex(x, y)))))", x=floats(2, 2, 3), y=floats(3)),
    case("tf.imag(tf.ifft(tf.fft2d(tf.ifft3d(tf.complex(x, y)))))", x=floats(2, 2, 3), y=floats(3)),
    case("tf.imag(tf.conj(tf.exp(tf.complex(x, y))))", **PARTS),
    case("tf.cast(tf.exp(tf.cast(x, tf.complex128) * (1 + 2j)), tf.float64)", x=floats(3)),
    case("tf.identity_n([x, x * y])", **PARTS),
    case("tf.py_function(lambda x, n, y: (tf.sin(x) * y, n), [x, 1, y], [x.dtype, tf.int32])", **PARTS),
    case("tf.scan(lambda a, b: tf.reshape(tf.py_function(tf.multiply, [a, b], b.dtype), [3]), x, y)", **PARTS),
    case("tf.real(tf.sign(tf.complex(x, y)) * (1 + 2j))", **PARTS),
    # TensorFlow leaves out some of these inputs or outputs.
    case("tf.betainc(a * 9, b * 3, x)", a=fractions(6), b=fractions(6, seed=1), x=fractions(6, seed=2)),
    case("tf.betainc(a, 2 * a, x)", a=fractions(), x=fractions(2, 2)),
    case("tf.zeta(1 + 4 * x, q)", x=fractions(3), q=fractions(2, 1)),
    case("tf.one_hot([[0, 2, 5]], 3, x, y, 1)", x=floats(), y=floats(seed=1)),
    case("tf.linspace(x, y, 4), tf.linspace(x, y, 1)", x=floats(), y=floats(seed=1)),
    case("tf.range(x, 3, y)", x=floats(), y=fractions()),
    case("tf.truncatemod(x * 3.14, y)", **PARTS),
    case("tf.image.hsv_to_rgb(x)", x=floats(12, 3, low=0, high=1)),
    case("tf.nn.fused_batch_norm(x, s, s * s)", x=floats(2, 2, 1, 3), s=floats(3)),
    case("tf.nn.fused_batch_norm(x, s, s * s, data_format='NCHW')", x=floats(2, 3, 1, 2), s=floats(3)),
    case(
        "tf.nn.fused_batch_norm(x, s, s, s * v, v, is_training=False)",
        x=floats(2, 2, 1, 3),
        s=floats(3),
        v=fractions(3),
    ),
    case("tf.distributions.Normal(x, y).quantile(p)", x=floats(), y=fractions(), p=fractions(5)),
    case("tf.distributions.StudentT(5 * n, x, n).cdf([0.0, 0.001, -3])", n=fractions(), x=0.0),
    # Only stored models of TensorFlow 2 have these.
    *(case(UNARY.format(op), x=fractions(5)) for op in ("Erfinv", "Ndtri")),
    case(OVERWRITE, **PARTS),
    # Sparse gradients
    case("tf.gather(tf.concat([x, 2 * x, y[None]], 0), [4, 0, 3, 0])", **PARTS),
    case("tf.gather(tf.concat([x, x[:, :1] * y], -1), [1, 1])", **PARTS),
    case("tf.gather_nd(tf.nn.bias_add(tf.add_n([x, x]), y), [[1], [0], [1]])", **PARTS),
    # Arrays that grow, or of which only a part is read
    *(
        case(
            f"tf.TensorArray(x.dtype, 0, True, infer_shape=False).{filled}.{read}", x=floats(2, 3), y=floats(3, seed=1)
        )
        for filled in (
            "split(tf.reshape(x, [-1]), [3, 3]).write(2, y)",
            "unstack(x).write(2, y)",
            "scatter([1, 0], x).write(2, y)",
            "write(2, y).unstack(x)",
            "write(2, y).split(tf.reshape(x, [-1]), [3, 3])",
        )
        for read in ("concat()", "read(1)", "read(2)", "gather([2, 2])")
    ),
    # Only stored graphs have these.
    *(
        case(STORED.format(name), x=floats(3), y=floats(3, seed=1))
        for name in ("Tanh", "Sigmoid", "Sqrt", "Rsqrt", "Reciprocal")
    ),
    # TensorFlow builds other ops for these.
    case("[tf.math.bessel_i0(x), tf.math.bessel_i1(x)]", x=floats(4)),
    case("tf.linalg.pinv(x)", x=floats(3, 2)),
    case(
        "tf.gradients(tf.raw_ops.MaxPoolV2(input=x, ksize=w, strides=w, padding='SAME') ** 3, x)",
        x=floats(1, 3, 3, 2),
        w=WINDOW,
    ),
    case("tf.linalg.tridiagonal_solve(x + [[0], [5], [0]], y)", x=floats(3, 4), y=floats(4, 2)),
    case("tf.linalg.expm(x)", x=floats(2, 3, 3)),
    case("tf.norm(x, 2, [0, 1])", x=floats(3, 2, 2)),
    case("tf.hessians(tf.sin(x @ x), x)", x=floats(2, 2)),
    case("tf.gradients(tf.nn.max_pool(x, 2, 1, 'SAME') ** 3, x)", x=floats(1, 3, 3, 2)),
    case("tf.gradients(tf.nn.max_pool3d(x, 2, 1, 'SAME') ** 3, x)", x=floats(1, 2, 2, 2, 1)),
]
