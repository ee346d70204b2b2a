"""The ops that stored estimators and detectors use."""

import numpy as np

from reference.harness import case, floats, fractions, strings

PLACES = np.int64([[0, 1], [0, 3], [3, 2], [1, 0]])
X = "tf.SparseTensor(i, v, s)"
SPARSE = {"i": PLACES, "v": floats(4), "s": np.int64([5, 4])}
WORDS = {"i": np.int64([[0, 0], [0, 1], [2, 0]]), "v": strings([b"a", b"bc", b""]), "s": np.int64([3, 2])}
NUMBERS = np.int64([[1, -2], [3, 4], [5, 2**40]])
HALVES = np.float32([[0, 0, 1, 1], [0, 0, 1, 0.5], [1, 1, 0, 0], [2, 2, 3, 3], [3, 2, 4, 3]])


def parts(expression):
    return f"[[y.indices, y.values, y.dense_shape] for y in [{expression}]]"


CASES = [
    *(
        case(parts(f"tf.sparse.reshape({X}, n)"), n=np.int64(shape), **SPARSE)
        for shape in ([2, -1, 2], [20], [3, 7], [-1, -1])
    ),
    case(f"[[y.indices, y.values, e] for y, e in [tf.sparse.fill_empty_rows({X}, d)]]", d=np.float32(7), **SPARSE),
    case(f"tf.sparse.fill_empty_rows({X}, 'z')[0].values", **WORDS),
    case(f"tf.sparse.fill_empty_rows({X}, 0)[1]", **dict(SPARSE, s=np.int64([2, 4]))),
    case(parts(f"tf.sparse.cross([n, {X}])"), n=NUMBERS, **WORDS),
    case(parts(f"tf.sparse.cross([n, {X}])"), n=NUMBERS[:2], **WORDS),
    case(parts(f"tf.sparse.cross([{X}])"), i=np.int64([[0, 0, 1]]), v=strings([b"a"]), s=np.int64([1, 1, 2])),
    case(parts(f"tf.sparse.cross_hashed([{X}, n])"), n=NUMBERS, **WORDS),
    case(parts(f"tf.sparse.cross_hashed([{X}, {X}], 11, 5)"), **WORDS),
    case("tf.image.non_max_suppression(b, s, 9, 0.2)", b=fractions(12, 4), s=floats(12)),
    case("tf.image.non_max_suppression(b, s, 2, 0.9, 0.0)", b=fractions(12, 4), s=floats(12)),
    case("tf.image.non_max_suppression(b, s, 9)", smooth=False, b=HALVES, s=np.float32([5, 4, 3, 2, 1])),
    case("tf.image.non_max_suppression(b, s, 9, 0.0)", smooth=False, b=HALVES, s=np.float32([5, 4, 3, 2, 1])),
    case("tf.image.non_max_suppression(b, s, 9, 2.0)", b=fractions(2, 4), s=floats(2)),
    case("tf.image.non_max_suppression(b, s, 9)", b=fractions(2, 4), s=floats(3)),
]
