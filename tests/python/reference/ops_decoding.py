"""Ops that decode sequences."""

import numpy as np

from reference.harness import case

IDS = np.random.RandomState(0).randint(0, 6, (4, 3, 2)).astype(np.int32)
PARENTS = np.random.RandomState(1).randint(0, 2, (4, 3, 2)).astype(np.int32)

CASES = [
    case("tf.contrib.seq2seq.gather_tree(x, p, n, 5)", x=IDS, p=PARENTS, n=np.int32([9, 0, 3])),
    case("tf.contrib.seq2seq.gather_tree(x, p, n, 5)", x=IDS, p=PARENTS - 1, n=np.int32([4, 4, 4])),
    case("tf.contrib.seq2seq.gather_tree(x, p, n, 5)", x=IDS, p=PARENTS, n=np.int32([4])),
]
