"""A list of tensors is cast to another input's dtype only where TensorFlow 1.15 casts it."""

import pytest

import rtensor as tf


def built(call):
    return eval(call, {"tf": tf, "whole": tf.constant(2), "real": tf.constant(2.5), "big": tf.constant(2**33 + 1)})


@pytest.mark.parametrize(
    "call",
    [
        "tf.concat([[1], [real]], 0)",
        "tf.concat([[whole], [big]], 0)",
        "tf.stack([[whole], [real]])",
        "tf.add_n([[whole], [real]])",
        "tf.multiply([real], whole)",
        "tf.matmul([[1]], [[real]])",
        "tf.tensordot([1, 2], [real, real], 1)",
    ],
)
def test_a_list_is_not_truncated_silently(call):
    with tf.Graph().as_default(), pytest.raises(TypeError, match="does not match"):
        built(call)


@pytest.mark.parametrize(
    ("call", "expected"),
    [("tf.multiply(whole, [real])", [4]), ("whole * [real]", [4]), ("tf.concat([[real], tf.shape([0])], 0)", [2, 1])],
)
def test_a_list_follows_a_tensor(call, expected):
    with tf.Graph().as_default(), tf.Session() as session:
        assert session.run(built(call)).tolist() == expected
