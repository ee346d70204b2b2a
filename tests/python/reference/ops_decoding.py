"""Ops that align and decode sequences."""

import numpy as np

from reference.harness import case, floats

IDS = np.random.RandomState(0).randint(0, 6, (4, 3, 2)).astype(np.int32)
PARENTS = np.random.RandomState(1).randint(0, 2, (4, 3, 2)).astype(np.int32)
LOGITS = floats(5, 3, 4)
LENGTHS = np.int32([5, 3, 4])
PLACES = "[[0, 0], [0, 1], [0, 2], [1, 0], [2, 0], [2, 1]]"


def loss(options="", labels=(0, 0, 2, 1, 2, 1), lengths=LENGTHS, x=LOGITS):
    expression = f"tf.nn.ctc_loss(tf.SparseTensor({PLACES}, labels, [3, 3]), x, n{options})"
    return case(expression, smooth=False, x=x, labels=np.int32(labels), n=np.int32(lengths))


def decoded(call, lengths=LENGTHS):
    parts = "[(y.indices, y.values, y.dense_shape) for y in paths], scores"
    return case(f"(lambda paths, scores: ({parts}))(*tf.nn.{call})", smooth=False, x=LOGITS, n=np.int32(lengths))


CASES = [
    case("tf.contrib.seq2seq.gather_tree(x, p, n, 5)", x=IDS, p=PARENTS, n=np.int32([9, 0, 3])),
    case("tf.contrib.seq2seq.gather_tree(x, p, n, 5)", x=IDS, p=PARENTS - 1, n=np.int32([4, 4, 4])),
    case("tf.contrib.seq2seq.gather_tree(x, p, n, 5)", x=IDS, p=PARENTS, n=np.int32([4])),
    case("tf.nn.top_k(x, 3)", smooth=False, x=np.stack([np.arange(40) % 38 // 2 * 2, -np.arange(40) // 3])),
    case("tf.nn.top_k(x, 2)", x=floats(2, 24)),
    loss(),
    loss(", True"),
    loss(", False, False"),
    loss(", time_major=False", x=LOGITS.swapaxes(0, 1)),
    loss(lengths=[3, 1, 2]),  # the doubled label needs a fourth step
    loss(lengths=[2, 3, 4]),
    loss(", ignore_longer_outputs_than_inputs=True", lengths=[2, 3, 4]),
    loss(lengths=[6, 3, 4]),
    loss(labels=[0, 3, 3, 1, 2, 1]),
    loss(labels=[3, 0, 2, 1, 2, 1]),
    loss(labels=[-1, 0, 2, 1, 2, 1]),
    decoded("ctc_greedy_decoder(x, n)"),
    decoded("ctc_greedy_decoder(x, n, False)", [5, 0, 1]),
    decoded("ctc_beam_search_decoder(x, n, top_paths=3)"),
    decoded("ctc_beam_search_decoder_v2(x, n, 3, 2)"),
    decoded("ctc_beam_search_decoder(x, n)", [5, 0, 1]),
    decoded("ctc_beam_search_decoder(x, n, 9, 5)", [5, 1, 1]),
]
