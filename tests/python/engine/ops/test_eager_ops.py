"""Every row of the tables in `reference/ops_*.py`, run eagerly, against what TensorFlow 1.15 gave in a session."""

import numpy as np
import pytest

import rtensor as tf
from reference import harness
from support.recordings import all_cases, assert_same, has_true_gradients, recording

#: Rows for which TensorFlow's eager mode differs from its sessions too.
ONLY_FOR_GRAPHS = {
    "tf.constant(1, name='a b')",  # names are not checked
    "tf.constant(x)",  # a tensor is a value
    "tf.nn.dropout(x, 0.5, [4, 1], 3), tf.nn.dropout(x, 0.5, [tf.shape(x)[1]], 3)",  # equal seeds share one stream
}
CASES = [parameter for parameter in all_cases() if parameter.values[1].expression not in ONLY_FOR_GRAPHS]


def observe(row, with_gradients=False):
    inputs = {name: tf.constant(x) for name, x in row.operands.items()}
    with tf.GradientTape() as tape:
        tape.watch(inputs)
        outputs = harness.leaves(eval(row.expression, dict(inputs, tf=tf, np=np)))
    values = [y.numpy() for y in outputs]
    targets = [y for y in outputs if y.dtype.is_floating or y.dtype.is_complex]
    weights = [np.cos(1 + np.arange(y.shape.num_elements())).reshape(y.shape) for y in targets]
    found = tape.gradient(targets, list(inputs.values()), weights) if targets and with_gradients else []
    gradients = [None if dx is None else tf.convert_to_tensor(dx).numpy() for dx in found]
    return harness.encode(values), harness.encode(gradients)


@pytest.mark.usefixtures("eager")
@pytest.mark.parametrize(("table", "row"), CASES)
def test_values_and_gradients(table, row):
    expected = recording(table)[row.id]["run"]
    tf.enable_tensor_equality()  # so that an op which compares tensors with `==` shows up
    if "error" in expected:
        with pytest.raises((TypeError, ValueError, tf.OpError)):
            observe(row)
        return
    values, _ = observe(row)
    assert_same(values, expected["values"], row.tolerance, "values")
    if has_true_gradients(row, expected):
        _, gradients = observe(row, with_gradients=True)  # as recorded: random ops draw again for the gradients
        assert_same(gradients, expected["gradients"], row.tolerance, "gradients")
