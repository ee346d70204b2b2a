"""Rows that only finite differences judge, for the gradients that no recorded row reaches in float64."""

from reference import control_cases
from reference.harness import case, floats

PARTS = {"x": floats(2, 3), "y": floats(3, seed=1)}

STORED = (
    "tf.import_graph_def(tf.GraphDef(node=[dict(name='c', op='Placeholder', attr=dict(dtype=dict(type=2))), "
    "dict(name='d', op='Placeholder', attr=dict(dtype=dict(type=2))), dict(name='e', op='{}Grad', input=['c', 'd'])]), "
    "dict(c=x, d=y), ['e:0'])"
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
    # Only stored graphs have these.
    *(
        case(STORED.format(name), x=floats(3), y=floats(3, seed=1))
        for name in ("Tanh", "Sigmoid", "Sqrt", "Rsqrt", "Reciprocal")
    ),
    # TensorFlow builds other ops for these.
    case("tf.linalg.expm(x)", x=floats(2, 3, 3)),
    case("tf.norm(x, 2, [0, 1])", x=floats(3, 2, 2)),
    case("tf.hessians(tf.sin(x @ x), x)", x=floats(2, 2)),
    case("tf.gradients(tf.nn.max_pool(x, 2, 1, 'SAME') ** 3, x)", x=floats(1, 3, 3, 2)),
    case("tf.gradients(tf.nn.max_pool3d(x, 2, 1, 'SAME') ** 3, x)", x=floats(1, 2, 2, 2, 1)),
]
